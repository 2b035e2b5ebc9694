"""Runs a Maven or Gradle build, and reads the JUnit reports that it writes."""

import re
from collections.abc import Callable
from pathlib import Path

from git_reaper.checks import junit
from git_reaper.checks.job import Job, clipped
from git_reaper.checks.manifests import Manifests
from git_reaper.checks.stacks import headline, places_in
from git_reaper.records.results import Frame, Result

SOURCE_ENDINGS = (".java", ".kt", ".groovy", ".scala")
_NOT_DOWNLOADED = [
    r"\[(?:ERROR|FATAL)\] .*(?:in offline mode|The repository system is offline).*",
    r".*No cached (?:version|resource) .* for offline mode.*",
    r"Plugin \[id: .*\] was not found in any of the following sources.*",
    r"Downloading \S+/gradle-\S+\.zip(?=\s+Exception in thread)|(?:wget|curl): Failed to fetch .*",
]
_NOT_INSTALLED = [
    r".*(?:Cannot find a Java installation|No matching toolchains found|SDK location not found).*",
    r"(?:ERROR: |Error: |The )JAVA_HOME .*",
    r"Error: Could not find or load main class org\.(?:gradle|apache\.maven)\.wrapper.*",
]
_OLD_GRADLE = r"Initialization script '.*reaper\.init\.gradle' line: \d+"
REFUSALS = {  # each with the next step
    "|".join(_NOT_DOWNLOADED): "Builds run offline. Run the tests once yourself, to download what"
    " they need, or name another command with",
    "|".join(_NOT_INSTALLED): "Install what is missing, or name another command with",
    _OLD_GRADLE: "Use Gradle 6.2 or later, or name another command with",
}

_MOST_CLASSES = 200
_BUILD_OUTPUT = {"classes", "test-classes", "resources"}  # where a test's own XML files are copied
_WHOLE_CLASS = ("", "initializationError", "classMethod", "executionError")
# A build that is told to go on after failing tests says these things, and succeeds.
_TESTS_FAILED = re.compile(r"^(?:\[ERROR\] There are test failures|There were failing tests)", re.M)
_TESTS_DIED = re.compile(r"The forked VM terminated without.*|There was a timeout .*fork", re.M)
_COMPILER_ERROR = re.compile(
    r"^(?:\[ERROR\] |e: (?:file://)?|(?=.*: error: ))"
    r"(?P<path>/.+?\.(?:java|kt)):\[?(?P<line>\d+)[\d,:\]]* (?:error: )?(?P<text>.*)",
    re.M,
)
_BUILD_ERROR = re.compile(
    r"^(?:\[ERROR\] Failed to execute .*|\* What went wrong:\n((?:.+\n)+))", re.M
)


def takes_options(program: str) -> Callable[[str, str, Manifests], bool]:
    """Options cannot reach a build that a script or a make target starts."""
    return lambda command, *_: _start_of(program).search(command) is not None


def run(job: Job, program: str, options: Callable[[list[str]], str]) -> list[Result]:
    """`options` gives what to add to the command to test some classes, or with none, all."""
    classes = _selected_classes(job, program)
    added = options(classes)
    done = job.execute(_start_of(program).sub(lambda m: f"{m[0]} {added}", job.check.command))
    results = [_placed(job, result) for result in junit.written(job, _is_report)]
    if done.timed_out:
        return results
    if done.status != 0 and re.search(f"^(?:{'|'.join(REFUSALS)})", job.output, re.M):
        job.only = None
        return []  # the modules that did run are no baseline
    unreported = _TESTS_FAILED.search(job.output) and not any(r.failed for r in results)
    if done.status != 0 or unreported or _TESTS_DIED.search(job.output):
        return [*results, _build_failure(job)]
    if {r.id for r in job.only or [] if r.kind == "test"} - {r.id for r in results}:
        job.only = None  # some versions leave nested classes out of a selection
        return run(job, program, options)
    return results


def _start_of(program: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|[;&|(])\s*(?:(?:\w+=\S*|sh|bash) +)*(?:[\w./-]*/)?{program}(?!\S)")


def _selected_classes(job: Job, program: str) -> list[str]:
    classes = sorted({_outer_class(result) for result in job.only or []})
    plain = re.fullmatch(rf"(?:sh |\./)?{program} test", job.check.command)
    if plain and 0 < len(classes) <= _MOST_CLASSES and all(_source_of(job, c) for c in classes):
        return classes
    job.only = None
    return []


def _is_report(file: Path) -> bool:
    return file.name.startswith("TEST-") and _BUILD_OUTPUT.isdisjoint(file.parts[-3:-1])


def _outer_class(result: Result) -> str:
    return result.id.partition("::")[0].partition("$")[0]


def _source_of(job: Job, name: str) -> str:
    if not re.fullmatch(r"[\w.]+", name):
        return ""
    paths = (job.locate(name.replace(".", "/") + ending) for ending in SOURCE_ENDINGS)
    return next(filter(None, paths), "")


def _placed(job: Job, result: Result) -> Result:
    """Reports name classes, and traces name files without their folders."""
    group, _, name = result.id.partition("::")
    if path := _source_of(job, _outer_class(result)):
        result.path = result.suite = path
    if result.failed:
        result.frames = job.frames(map(_in_package, places_in(result.detail)))
        if name in (*_WHOLE_CLASS, group):
            result.kind = "load"
    return result


def _in_package(frame: Frame) -> Frame:
    package = frame.symbol.split(".")[:-2]
    return frame.model_copy(update={"path": "/".join([*package, frame.path])})


def _build_failure(job: Job) -> Result:
    errors = list(_COMPILER_ERROR.finditer(job.output))
    lines = dict.fromkeys(f"{job.locate(e['path']) or e['path']}: {e['text']}" for e in errors)
    stated = _TESTS_DIED.search(job.output) or _BUILD_ERROR.search(job.output)
    summary = stated[stated.lastindex or 0].strip() if stated else headline(job.output)
    return Result(
        id=job.whole_id,
        status="failed",
        kind="load",
        message="\n".join(list(lines)[:5]) or summary,
        detail=clipped(job.output[errors[0].start() if errors else 0 :]),
        frames=job.frames(Frame(path=e["path"], line=int(e["line"])) for e in reversed(errors)),
    )
