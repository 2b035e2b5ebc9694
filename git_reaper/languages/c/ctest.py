"""Finds a CMake project's tests, and reads what CTest prints."""

import os
import re
import shlex

from git_reaper.checks import diagnostics
from git_reaper.checks.job import Job, clipped
from git_reaper.checks.manifests import Manifests
from git_reaper.checks.stacks import headline, places_in
from git_reaper.languages.toolchain import Commands, Runner
from git_reaper.records.results import Result
from git_reaper.sandbox.sandbox import Sandbox

_BUILD = '"$TMPDIR/build"'
CONFIGURE = f"cmake -S . -B {_BUILD}"
_COMMAND = f"{CONFIGURE} && cmake --build {_BUILD} && ctest --test-dir {_BUILD} --no-tests=error"
REFUSALS = [
    r"  (?:Could NOT find |CMake \S+ or higher is required|No CMAKE_\w+_COMPILER could be).*",
    r"  Could not find a package configuration file provided by.*",
]
_MOST_NAMES = 100
_LAST_LINES = 12
_ENABLES_TESTS = re.compile(r"(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\b)")
_ENTRY = re.compile(
    r"^ *\d+/\d+ Test +#\d+: (?P<name>.+?) \.+[ *]*(?P<status>[A-Z].*?)"
    r" +(?P<seconds>[\d.]+) sec$"
    r"(?P<output>(?:\n(?! +Start +\d+: | *\d+/\d+ Test +#|\d+% tests passed).*)*)",
    re.M,
)


def test_commands(manifests: Manifests, _: Sandbox) -> Commands:
    if _ENABLES_TESTS.search(manifests.text("", "CMakeLists.txt")):
        yield _COMMAND, ""


def run(job: Job) -> list[Result]:
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count() or 1))
    variables = {"CTEST_OUTPUT_ON_FAILURE": "1", "CMAKE_BUILD_PARALLEL_LEVEL": jobs}
    done = job.execute(job.check.command + _filter(job), variables)
    if done.truncated:  # the list of tests may not be whole
        return []
    results = [_result(job, entry) for entry in _ENTRY.finditer(job.output)]
    if done.status != 0 and not results and (errors := diagnostics.read(job, warnings=False)):
        return [diagnostics.not_compiled(job, errors)]
    return results


def _filter(job: Job) -> str:
    names = [result.id for result in job.only or []]
    plain = all(re.fullmatch(r"[\w./:-]+", name) for name in names)
    if not (plain and 0 < len(names) <= _MOST_NAMES and job.check.command == _COMMAND):
        job.only = None
        return ""
    pattern = "|".join(name.replace(".", r"\.") for name in names)
    return f" --no-tests=ignore -R {shlex.quote(f'^({pattern})$')}"


def _result(job: Job, entry: re.Match[str]) -> Result:
    result = Result(id=entry["name"], status="passed", seconds=float(entry["seconds"]))
    if entry["status"].startswith("Skipped") or "Disabled" in entry["status"]:
        result.status, result.message = "skipped", entry["status"]
    elif entry["status"] != "Passed":
        result.status, result.hung = "failed", entry["status"] == "Timeout"
        result.detail = clipped(entry["output"])
        result.frames = job.frames(places_in(result.detail))
        result.message = headline(result.detail) or entry["status"]
        lines = [line[:200] for line in result.detail.splitlines() if line.strip()]
        if len(lines) > 1 and not result.frames:  # then the headline is only a guess
            result.message += "\n".join(["\nThe output ends:", *lines[-_LAST_LINES:]])
    return result


CTEST = Runner("ctest", "ctest", run)
