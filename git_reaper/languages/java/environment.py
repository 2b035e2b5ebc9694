"""Gives Maven and Gradle a private home, with the user's downloads in it to read."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from git_reaper.languages.java import gradle, maven
from git_reaper.records.results import Result
from git_reaper.sandbox.environment import EnvironmentPart
from git_reaper.sandbox.ignored_files import lendable
from git_reaper.sandbox.layout import Content, Copy, Link, Node

GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_NOTICE = re.compile(r"Picked up JAVA_TOOL_OPTIONS: .*-Duser\.home")
_WRAPPER_JARS = {
    "gradlew": "gradle/wrapper/gradle-wrapper.jar",
    "mvnw": ".mvn/wrapper/maven-wrapper.jar",
}


class JavaEnvironment(EnvironmentPart):
    @cached_property
    def _lent(self) -> dict[str, Path]:
        """Return what of the user's goes into the private home, by its path there."""
        if not self._has_build:
            return {}
        lent = {
            ".m2/repository": maven.local_repository(),
            ".m2/toolchains.xml": maven.users_folder() / "toolchains.xml",
            ".m2/wrapper/dists": maven.wrapper_downloads(),
        }
        # Gradle writes lock files beside these, so their parents are private.
        unpacked = [folder for folder, _ in gradle.distributions()]
        jdks = filter(Path.is_dir, gradle.users_folder().glob("jdks/*"))
        lent |= {_in_gradle_home(folder): folder for folder in (*unpacked, *jdks)}
        return {name: path for name, path in lent.items() if os.path.exists(path)}

    @cached_property
    def _has_build(self) -> bool:
        return bool(self.shared.folders_with(["pom.xml", *GRADLE_FILES]))

    def supplies(self) -> dict[str, Node]:
        """Many projects have git ignore all jars, and so the wrapper's."""
        jars = (
            posixpath.join(folder, jar)
            for script, jar in _WRAPPER_JARS.items()
            for folder in self.shared.folders_with([script])
        )
        return {jar: Copy(file) for jar, file in lendable(self.shared, jars).items()}

    def borrowed(self) -> Iterator[Path]:
        yield from self._lent.values()
        if self._has_build:
            yield gradle.users_folder() / "caches/modules-2"

    def watched(self) -> list[Path]:
        return list(self._lent.values())

    def package_folders(self) -> list[Path]:
        repository = self._lent.get(".m2/repository")
        return [repository.resolve()] if repository else []

    def home_files(self, caches: Path) -> dict[str, Node]:
        if not self._has_build:
            return {}
        with suppress(FileExistsError):
            (caches / "gradle").mkdir()
        return {
            **{name: Link(str(path)) for name, path in self._lent.items()},
            **{_in_gradle_home(mark): Content(b"") for _, mark in gradle.distributions()},
            ".gradle/caches": Link(str(caches / "gradle")),
            ".gradle/init.gradle": Content(b"gradle.startParameter.offline = true\n"),
            ".m2/settings.xml": Content(maven.lent_settings()),
        }

    def derived_variables(self, given: Mapping[str, str]) -> dict[str, str]:
        if not self._has_build:
            return {}
        home, tmp = given["HOME"], given["TMPDIR"]
        options = {
            # Java pays no heed to HOME and TMPDIR.
            "JAVA_TOOL_OPTIONS": f'-Duser.home="{home}" -Djava.io.tmpdir="{tmp}"',
            "GRADLE_OPTS": "-Dorg.gradle.daemon=false",
            "MAVEN_OPTS": "-Daether.syncContext.named.factory=rwlock-local",  # no lock files
        }
        values = {name: f"{given.get(name, '')} {more}".strip() for name, more in options.items()}
        values |= {"GRADLE_USER_HOME": f"{home}/.gradle", "MAVEN_USER_HOME": f"{home}/.m2"}
        downloads = gradle.users_folder() / "caches"
        if "GRADLE_RO_DEP_CACHE" not in given and os.path.isdir(downloads / "modules-2"):
            values["GRADLE_RO_DEP_CACHE"] = str(downloads)
        return values

    def explain(self, failure: Result) -> str | None:
        if failure.kind == "test" and _NOTICE.search(failure.message):
            return "It sees Java's notice of the options that keep it out of your home folder."
        unknown = re.search(r"Could not get unknown property '(\w+)'", failure.message)
        if unknown and gradle.user_sets(name := unknown[1]):
            cause = f"The build needs {name} from your gradle.properties, which is withheld"
            setting = f"reaper.env ORG_GRADLE_PROJECT_{name}=unused"
            return f"{cause}. Give it a value with `git config --add {setting}`."
        return None


def credentials() -> Iterator[Path]:
    """These may lie outside the home folder, or be links that lead out of it."""
    for name in ("gradle.properties", "init.d", "init.gradle", "init.gradle.kts", "daemon"):
        yield gradle.users_folder() / name
    for name in ("settings.xml", "settings-security.xml"):
        yield maven.users_folder() / name


def _in_gradle_home(path: Path) -> str:
    return f".gradle/{path.relative_to(gradle.users_folder()).as_posix()}"
