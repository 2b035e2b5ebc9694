"""How Java projects are tested: with Maven or Gradle, through the project's wrapper if it can."""

import posixpath
import re
from pathlib import Path

from git_reaper.checks.configuration import SettingsFile
from git_reaper.checks.manifests import Manifests, outermost, within
from git_reaper.languages.java import gradle, maven
from git_reaper.languages.java.environment import GRADLE_FILES, JavaEnvironment, credentials
from git_reaper.languages.java.runner import REFUSALS, SOURCE_ENDINGS
from git_reaper.languages.toolchain import Commands, Host, Stack, Toolchain
from git_reaper.sandbox.sandbox import Sandbox

_VERSION = "java --version 2>/dev/null || java -version"  # Java 8 knows only the second
_TEST_SOURCE = re.compile(r"(?:^|/)src/test/")
_DISTRIBUTION = re.compile(r"^distributionUrl\s*[=:].*/(.+?)(?:-bin)?\.zip\s*$", re.M)
_TEST_PLUGIN = r"(?s)<artifactId>maven-(?:surefire|failsafe)-plugin<.*?</plugin>"
_TEST_BLOCK = r"(?m)^([ \t]*)((?:test|tasks\b.*\b[Tt]est\b.*?) *\{(?:.*\}|(?s:.*?)^\1\}))"


def _test_commands(manifests: Manifests, sandbox: Sandbox) -> Commands:
    for folder in _builds(manifests):
        prefers_gradle = manifests.has(folder, "gradlew") and not manifests.has(folder, "mvnw")
        if manifests.has(folder, "pom.xml") and not prefers_gradle:
            tool = "mvn", ".mvn/wrapper/maven-wrapper.properties", maven.wrapper_downloads()
        else:
            tool = "gradle", "gradle/wrapper/gradle-wrapper.properties", gradle.wrapper_downloads()
        yield f"{_program(manifests, sandbox, folder, *tool)} test", folder


def _builds(manifests: Manifests) -> list[str]:
    """A build below the top counts if it has tests, and is not the shell of a mobile app."""
    folders = outermost(manifests.folders_with("pom.xml", *GRADLE_FILES))
    if folders in ([], [""]):
        return folders
    tests = [p for p in manifests.paths if p.endswith(SOURCE_ENDINGS) and _TEST_SOURCE.search(p)]
    tested = (folder for folder in folders if any(within(test, folder) for test in tests))
    return [folder for folder in tested if posixpath.basename(folder) != "android"]


def _program(
    manifests: Manifests, sandbox: Sandbox, folder: str, name: str, properties: str, downloads: Path
) -> str:
    """A wrapper that has never downloaded its version is not what the user builds with."""
    wrapper = manifests.store.files(manifests.tree).get(posixpath.join(folder, f"{name}w"))
    wanted = _DISTRIBUTION.search(manifests.text(folder, properties))
    ready = wanted and any((downloads / f"{wanted[1]}{end}").is_dir() for end in ("", "-bin"))
    if not wrapper or (not ready and sandbox.which(name)):
        return name
    return f"sh {name}w" if wrapper.mode == "100644" else f"./{name}w"


def _settings(file: SettingsFile) -> list[object]:
    if not re.search(r"\b(?:mvn|gradle)w?\b", file.commands):
        return []
    if file.name == "pom.xml":
        return ["".join(plugin.split()) for plugin in re.findall(_TEST_PLUGIN, file.text)]
    if file.name.endswith((".gradle", ".gradle.kts")):
        return [block.split() for _, block in re.findall(_TEST_BLOCK, file.text)]
    names = ("mvnw", "gradlew", "maven.config", "jvm.config", "junit-platform.properties")
    return [file.text] if file.name in names else []


TOOLCHAIN = Toolchain(
    runners=[maven.MAVEN, gradle.GRADLE],
    test_commands=_test_commands,
    version_command=lambda files, _: _VERSION if _builds(files) else None,
    settings=_settings,
    stacks=[
        Stack(
            r"at (?:[\w.@-]*/){0,2}(?P<symbol>[\w.$<>]+)"
            r"\((?P<path>\w+\.(?:java|kt|groovy|scala)):(?P<line>\d+)\)"
        )
    ],
    advised_refusals=REFUSALS,
    host=Host(
        programs=("java", "mvn", "gradle"),
        home_folders=".jdks .m2/repository .sdkman Library/Java/JavaVirtualMachines",
        path_variables="JAVA_HOME GRADLE_RO_DEP_CACHE",
        credentials=credentials,
    ),
    environment=JavaEnvironment,
)
