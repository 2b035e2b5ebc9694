"""Runs `cargo test` and reads what the test harness prints."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator

from git_reaper.checks import diagnostics
from git_reaper.checks.job import Job, clipped
from git_reaper.checks.stacks import headline, places_in, positions_in
from git_reaper.records.results import Result

_BINARY = re.compile(
    r"^ +(?:Running .*[/\\]([\w-]+?)-[0-9a-f]+(?:\.exe)?\)?|Doc-tests (\S+))$", re.M
)
_TEST = re.compile(
    r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. "
    r"(?s:(?!\ntest ).)*?\b(ok|FAILED|ignored)\b(?:,.*)?$",  # a test's own output may come between
    re.M,
)
_REPORT = re.compile(r"^---- (.+) stdout ----\n((?s:.)*?)(?=^---- |^failures:$|\Z)", re.M)
_PANIC = re.compile(r"panicked at .*\n((?:(?!stack backtrace:|note: ).+\n)*)")
_RUN = re.compile(r"^running \d+ tests?$", re.M)
_FAILED = re.compile(r"^error: \w+ failed, to rerun pass .(?:-p (?P<package>[\w-]+))?", re.M)
_CAUSE = re.compile(r"thread '(.+)'.* has overflowed its stack|test (\S+) has been running.*")
_PLAIN_COMMAND = re.compile(
    r"cargo (?:\+\S+ )?test"
    r"(?: --(?:workspace|all|locked|offline|release|all-features|all-targets|lib|tests))*"
)
_MOST_NAMES = 500


def run(job: Job) -> list[Result]:
    command = re.sub(r" (?:-q|--quiet|--no-fail-fast)(?!\S)", "", job.check.command)
    filters = _filters(job, command)
    command = re.sub(r"\bcargo (?:\+\S+ )?test\b", r"\g<0> --no-fail-fast", command)
    done = job.execute(command + filters, _variables())
    parts = _BINARY.split(job.output)
    binaries = zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    results = [
        r for crate, doc, text in binaries for r in _binary(job, crate or f"{doc}-doc", text)
    ]
    if "error: could not compile" in parts[0]:
        return [diagnostics.not_compiled(job, diagnostics.read(job, warnings=False))]
    if done.status == 0 and not results:
        return [Result(id=job.whole_id, status="passed", kind="load")]
    return results


def _variables() -> dict[str, str]:
    """Ask for the stack of a panic only. In an error value, one changes what tests compare."""
    errors = os.environ.get("RUST_LIB_BACKTRACE", os.environ.get("RUST_BACKTRACE", "0"))
    return {"RUST_BACKTRACE": "1", "RUST_LIB_BACKTRACE": errors, "CARGO_TERM_COLOR": "never"}


def _filters(job: Job, command: str) -> str:
    wanted = job.only or []
    plain = all(result.kind == "test" for result in wanted)
    if not (plain and 0 < len(wanted) <= _MOST_NAMES and _PLAIN_COMMAND.fullmatch(command)):
        job.only = None
        return ""
    # Rustdoc splits a filter at its spaces, so a doctest can only be asked for by part of its name.
    exact = "" if any(result.suite.endswith("-doc") for result in wanted) else "--exact "
    names = (re.sub(r"(?: -)?(?: \(\d+\))?$", "", r.id.partition("::")[2]) for r in wanted)
    return f" -- {exact}{shlex.join(dict.fromkeys(name.split()[-1] for name in names))}"


def _binary(job: Job, suite: str, text: str) -> Iterator[Result]:
    failed = _FAILED.search(text)
    folder = _package_folder(job, failed["package"] if failed else None)
    # A stack's paths start from the package, and those in messages from the workspace.
    text = text.replace(" at ./", f" at {posixpath.relpath(f'/{folder}', f'/{job.check.folder}')}/")
    reports = dict(_REPORT.findall(text))
    runs = _RUN.split(text)[1:]  # rustdoc makes one for the doctests that it merges, and another
    rows = [row for run in runs for row in _TEST.findall(run.partition("\nfailures:\n")[0])]
    # A doctest is named after its line, which moves; only the order of lines is kept.
    for name, word in sorted(rows, key=lambda row: _line_of(row[0])):
        result = Result(
            id=f"{suite}::{re.sub(r' [(]line [0-9]+[)]', '', name)}", status="passed", suite=suite
        )
        if suite.endswith("-doc"):
            result.path, result.line = job.locate(name.partition(" - ")[0]) or "", _line_of(name)
        if word == "FAILED":
            _fail(job, result, reports.get(name, ""))
            _find_definition(job, result, name, folder)
        elif word == "ignored":
            result.status = "skipped"
        yield result
    unfinished = any("\ntest result: " not in run for run in runs)
    if unfinished or (failed and not any(word == "FAILED" for _, word in rows)):
        yield _died(job, suite, text, folder)
    elif not (runs or job.only or job.runs[-1].timed_out):  # a program with `harness = false`
        yield Result(id=suite, status="passed", kind="load", suite=suite)


def _package_folder(job: Job, package: str | None) -> str:
    """Cargo names the package only in a workspace."""
    found = job.scratch.grep(f"^name *= *.{package}[\"']", job.check.folder) if package else []
    paths = (match.path for match in found if posixpath.basename(match.path) == "Cargo.toml")
    return next(map(posixpath.dirname, paths), job.check.folder)


def _died(job: Job, suite: str, text: str, folder: str) -> Result:
    """Stand for a test program that failed, and reported no failing test."""
    died = Result(id=suite, status="failed", kind="load", suite=suite)
    _fail(job, died, text)
    died.hung = job.runs[-1].timed_out and not _FAILED.search(text)
    if cause := _CAUSE.search(text):
        died.message = cause[0]
        _find_definition(job, died, cause[1] or cause[2], folder)
    elif died.hung:
        died.message = "Hang: the tests did not finish"
    return died


def _line_of(name: str) -> int:
    line = re.search(r"\(line (\d+)\)", name)
    return int(line[1]) if line else 0


def _fail(job: Job, result: Result, report: str) -> None:
    panic, said = _PANIC.search(report), report.partition("stack backtrace:")[0]
    result.status, result.detail = "failed", clipped(said)
    result.message = panic[1].strip() if panic else headline(report)
    result.frames = job.frames([*places_in(report), *positions_in(said)])


def _find_definition(job: Job, result: Result, name: str, folder: str) -> None:
    function = re.escape(name.rpartition("::")[2])
    matches = [] if result.path else job.scratch.grep(rf"fn {function} *\(", folder)
    seen = {frame.path for frame in result.frames}
    for match in sorted(matches, key=lambda match: match.path not in seen)[:1]:
        result.path, result.line = match.path, match.line
