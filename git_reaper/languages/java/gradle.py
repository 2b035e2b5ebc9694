"""Gradle: the user's downloads, and the script that gets a report of every test."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from git_reaper.checks.job import Job
from git_reaper.languages.java import runner
from git_reaper.languages.toolchain import Runner
from git_reaper.records.results import Result
from git_reaper.records.text import decode

_PROGRAM = r"gradlew?"
# Tests run anew each time, and a failing one does not keep the tasks after it from running.
_INIT_SCRIPT = """\
def classes = '{classes}'.tokenize()
gradle.taskGraph.whenReady {{ graph ->
    graph.allTasks.findAll {{ it instanceof Test }}.each {{ task ->
        task.ignoreFailures = true
        task.failFast = false
        task.outputs.upToDateWhen {{ false }}
        task.outputs.cacheIf {{ false }}
        task.reports.junitXml.required.set(true)
        if (classes) {{
            task.filter.failOnNoMatchingTests = false
            task.exclude {{ file ->
                !file.directory && !classes.any {{ file.path.replace('/', '.').startsWith(it) }}
            }}
        }}
    }}
}}
"""


def users_folder() -> Path:
    return Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle")


def wrapper_downloads() -> Path:
    return users_folder() / "wrapper/dists"


def distributions() -> Iterator[tuple[Path, Path]]:
    """Yield each Gradle that a wrapper has unpacked, with the file that marks it as complete."""
    for mark in sorted(wrapper_downloads().glob("*/*/*.ok")):
        yield from ((folder, mark) for folder in mark.parent.iterdir() if folder.is_dir())


def user_sets(name: str) -> bool:
    file = users_folder() / "gradle.properties"
    text = decode(file.read_bytes()) if file.is_file() else ""
    return re.search(rf"^\W*{re.escape(name)}[ =:]", text, re.M) is not None


def run(job: Job) -> list[Result]:
    def options(classes: list[str]) -> str:
        script = job.write("reaper.init.gradle", _INIT_SCRIPT.format(classes=" ".join(classes)))
        return shlex.join(["--offline", "--continue", "--init-script", script])

    return runner.run(job, _PROGRAM, options)


GRADLE = Runner("gradle", _PROGRAM, run, runner.takes_options(_PROGRAM))
