"""Maven: the user's downloads and settings, and the options that get a report of every test."""

import os
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

from git_reaper.checks.job import Job
from git_reaper.errors import UsageError
from git_reaper.languages.java import runner
from git_reaper.languages.toolchain import Runner
from git_reaper.records.results import Result

_PROGRAM = r"mvnw?"
# Maven uses a download only if it knows the repository that it came from, by its id.
_LENT_SETTINGS = {
    "mirrors": ("mirror",),
    "mirror": ("id", "mirrorOf", "url"),
    "profiles": ("profile",),
    "profile": ("id", "activation", "repositories", "pluginRepositories"),
    "settings": ("mirrors", "profiles", "activeProfiles", "pluginGroups"),
}


def users_folder() -> Path:
    return Path.home() / ".m2"


def wrapper_downloads() -> Path:
    return Path(os.environ.get("MAVEN_USER_HOME") or users_folder(), "wrapper/dists")


def local_repository() -> Path:
    options = " ".join(os.environ.get(name, "") for name in ("MAVEN_OPTS", "MAVEN_ARGS"))
    if given := re.findall(r"-Dmaven\.repo\.local=(/\S+)", options):
        return Path(given[-1])
    named = _users_settings().findtext("localRepository", "").strip()
    named = named.replace("${user.home}", str(Path.home())).replace("${env.", "${")
    return Path(os.path.expandvars(named) or users_folder() / "repository")


def lent_settings() -> bytes:
    """Return the user's settings, offline, and without the parts that can hold a password."""
    settings = _users_settings()
    settings.attrib.clear()
    for element in list(settings.iter()):
        if kept := _LENT_SETTINGS.get(element.tag):
            element[:] = [child for child in element if child.tag in kept]
    for url in settings.iter("url"):
        url.text = "https://offline.invalid/"
    ElementTree.SubElement(settings, "localRepository").text = str(local_repository())
    ElementTree.SubElement(settings, "offline").text = "true"
    written: bytes = ElementTree.tostring(settings)
    return written


def _users_settings() -> ElementTree.Element:
    file = users_folder() / "settings.xml"
    if not os.path.isfile(file):
        return ElementTree.Element("settings")
    try:
        settings = ElementTree.parse(file).getroot()
    except (ElementTree.ParseError, OSError, ValueError, LookupError) as error:
        raise UsageError(f"Cannot read Maven's settings in {file}: {error}. Correct it.") from None
    for element in settings.iter():
        element.tag = element.tag.rpartition("}")[2]
    return settings


def run(job: Job) -> list[Result]:
    def options(classes: list[str]) -> str:
        # Otherwise a failing test keeps the modules after it from being tested.
        words = ["--batch-mode", "--offline", "--fail-at-end", "-Dmaven.test.failure.ignore=true"]
        words += ["-DtrimStackTrace=false", "-DdisableXmlReport=false"]
        if classes:
            words += ["-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"]
            words.append("-Dtest=" + ",".join(name.replace(".", "/") for name in classes))
        return shlex.join(words)

    return runner.run(job, _PROGRAM, options)


MAVEN = Runner("maven", _PROGRAM, run, runner.takes_options(_PROGRAM))
