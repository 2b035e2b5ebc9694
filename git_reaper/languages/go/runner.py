"""Runs `go test` and reads its verbose output. Flags go through GOFLAGS, to pass any wrapper."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain
from typing import Literal

from git_reaper.checks.job import MOST_RESTARTS, Job, clipped
from git_reaper.checks.stacks import headline, places_in, positions_in
from git_reaper.languages.go import tracing
from git_reaper.records.results import Frame, Result

_PACKAGE_END = re.compile(r"^(ok  |FAIL|\?   )\t(\S+)(.*)$", re.M)
_EVENT = re.compile(
    r"(?:=== (RUN|CONT|NAME|PAUSE)|--- (PASS|FAIL|SKIP):) +(\S+)(?: \(([\d.]+)s\))?$"
)
_BINARY_END = re.compile(r"^(?:PASS|FAIL)\n(?:coverage: .*\n)?", re.M)
_STARTED = re.compile(r"^=== RUN .*\n", re.M)
_CRASH = re.compile(r"^(?:panic: |fatal error: |runtime: goroutine stack).*", re.M)
_BUILD_ERRORS = re.compile(r"^# .*\n(?:(?!# |FAIL|ok  |\?   |=== ).*\n)+", re.M)
_STATUS: dict[str, Literal["passed", "failed", "skipped"]] = {
    "PASS": "passed",
    "FAIL": "failed",
    "SKIP": "skipped",
}
_MOST_NAMES = 500


def run(job: Job) -> list[Result]:
    """A panic or an exit ends its package's run, so start again without the tests to blame."""
    flags = ["-v", "-count=1", *_selection(job)]
    flags.append(f"-timeout={job.timeouts.command * 0.4 + 1:.0f}s")
    if job.tracing:
        return _traced(job, flags)
    results: dict[str, Result] = {}
    fatal: list[Result] = []
    for _ in range(MOST_RESTARTS):
        skip = [f"-skip={_pattern(fatal)}"] if fatal else []
        done = job.execute(job.check.command, {"GOFLAGS": job.extended("GOFLAGS", *flags, *skip)})
        found = [(result, last) for result, last in _read(job) if result.id not in results]
        results |= {result.id: result for result, _ in found}
        crashed = [result for result, last in found if last]
        if done.timed_out or not crashed or any(result.hung for result in crashed):
            break
        fatal += crashed
    _find_definitions(job, results.values())
    return list(results.values())


def _traced(job: Job, flags: list[str]) -> list[Result]:
    more, variables = tracing.start(job, _pattern(job.only) if job.only else ".")
    job.execute(job.check.command, variables | {"GOFLAGS": job.extended("GOFLAGS", *flags, *more)})
    results = [result for result, _ in _read(job)]
    tracing.collect(job, results, cache(partial(_folder, job)))
    _find_definitions(job, results)
    return results


def _selection(job: Job) -> list[str]:
    if job.only is None or len(job.only) > _MOST_NAMES or any(r.kind != "test" for r in job.only):
        job.only = None
        return []
    return [f"-run={_pattern(job.only)}"]


def _top_name(result: Result) -> str:
    return result.id.partition("::")[2].partition("/")[0]


def _pattern(results: Iterable[Result]) -> str:
    names = {name for result in results if (name := _top_name(result)).isidentifier()}
    return f"^({'|'.join(sorted(names))})$"


def _read(job: Job) -> Iterator[tuple[Result, bool]]:
    """Yield each result, and whether it is a test that ended its package's run."""
    output, start = job.output, 0
    for end in _PACKAGE_END.finditer(output):
        package, text, start = end[2], output[start : end.start()], end.end()
        tests = list(_tests(job, package, text))
        yield from tests
        whole = Result(id=package, status="passed", kind="load", suite=package)
        if end[1] != "FAIL" and not tests:
            yield whole, False
        elif end[1] == "FAIL" and not any(test.failed for test, _ in tests):
            detail = _build_errors(output, package) if "failed]" in end[3] else text
            yield _failed(job, whole, detail or output), False


def _build_errors(output: str, package: str) -> str:
    """A package with no errors of its own imports one of those that have some."""
    errors = _BUILD_ERRORS.findall(output)
    own = [text for text in errors if re.match(rf"# \[?{re.escape(package)}(_test)?[]\s]", text)]
    return "".join(own or errors)


def _tests(job: Job, package: str, text: str) -> Iterator[tuple[Result, bool]]:
    tests: dict[str, Result] = {}
    printed: dict[str, list[str]] = defaultdict(list)
    ended, current = set(), ""
    crash = _crash(text)
    for line in _BINARY_END.sub("", text[:crash]).split("\n"):
        event = _EVENT.search(line)
        # What a test logs is indented, and may quote the run of another.
        if not event or (line.startswith(" ") if event[1] else event[3] not in tests):
            printed[current].append(line)
            continue
        current = event[3]
        test = tests.setdefault(
            current, Result(id=f"{package}::{current}", status="failed", suite=package)
        )
        if event[2]:
            test.status, test.seconds = _STATUS[event[2]], float(event[4] or 0)
            ended.add(current)
    died = crash < len(text) or (current and current not in ended)
    for name, test in tests.items():
        running = bool(died) and name.split("/")[0] == current.split("/")[0]
        if died and not running and name not in ended:
            continue  # it was only waiting its turn
        own = "\n".join(printed[name]).strip()
        if test.status == "skipped":
            test.message = clipped(own)
        elif test.failed:
            cases = (other for other in tests if other.startswith(f"{name}/"))
            said = own or "\n".join(line for c in cases if tests[c].failed for line in printed[c])
            _failed(job, test, f"{said}\n{text[crash:] if running else ''}")
        yield test, running and test.failed


def _crash(text: str) -> int:
    """Return where the report of a crash starts, or the end. Tests log panics that they survive."""
    lines = (_BINARY_END.finditer(text), _STARTED.finditer(text))
    alive = max((line.end() for line in chain(*lines)), default=0)
    crash = _CRASH.search(text, alive)
    return crash.start() if crash else len(text)


def _failed(job: Job, result: Result, detail: str) -> Result:
    folder, crash = _folder(job, result.suite), _CRASH.search(detail)
    result.status, result.detail = "failed", clipped(detail)
    said = [
        line.strip() for line in result.detail.splitlines() if not line.startswith(("#", "FAIL"))
    ]
    result.message = crash[0] if crash else "\n".join(said[:8]).strip() or headline(detail)
    result.hung = "panic: test timed out" in detail
    places = positions_in(detail)[::-1]
    start = folder if result.kind == "test" else None
    result.frames = _goroutine(job, detail) if crash else job.frames(places, start)
    return result


def _goroutine(job: Job, dump: str) -> list[Frame]:
    """Return the first stack that is in the project's code, and not just waiting in a test."""
    stacks = [job.frames(places_in(block)) for block in dump.split("\ngoroutine ")[1:]]
    working = (stack for stack in stacks if stack and not stack[-1].path.endswith("_test.go"))
    return next(working, None) or next(filter(None, stacks), [])


def _folder(job: Job, package: str) -> str:
    module = re.search(
        r"^\W*module\s+\"?([^\s\"]+)", job.source(posixpath.join(job.check.folder, "go.mod")), re.M
    )
    inside = package.removeprefix(module[1]).lstrip("/") if module else ""
    return posixpath.join(job.check.folder, inside).rstrip("/")


def _find_definitions(job: Job, results: Iterable[Result]) -> None:
    matches = job.scratch.grep(r"^func (Test|Example|Fuzz)", job.check.folder, limit=200_000)
    defined = {(posixpath.dirname(m.path), m.text[5:].partition("(")[0]): m for m in matches}
    folders: dict[str, str] = {}
    for result in results:
        if result.suite not in folders:
            folders[result.suite] = _folder(job, result.suite)
        if match := defined.get((folders[result.suite], _top_name(result))):
            result.path, result.line = match.path, match.line
