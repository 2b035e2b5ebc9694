"""Reads the complaints of type checkers, linters and compilers from their usual output."""

import re
import time
from collections.abc import Iterator

from git_reaper.checks.job import Job, clipped
from git_reaper.checks.stacks import headline
from git_reaper.languages.all_toolchains import linters
from git_reaper.records.results import Frame, Result
from git_reaper.records.text import one_line

PLACE = r"(?P<path>[^\s:][^:\n]*?\.\w+):(?P<line>\d+)"
INDENTED = r"(?:\n[ \xa0]+(?!\S+:\d+:\d+ - )\S.*)*"
# A heading, then an arrow to the place, then an excerpt
_ARROW = (
    r"^(?:(?P<level>error|warning)(?:\[(?P<code>[\w-]+)\])?: "
    r"|(?P<rule>[A-Z]+\d+|[a-z]+(?:-[a-z0-9]+)+(?=:)):? (?:\[\*\] )?)"
    rf"(?P<text>.*)\n *--> {PLACE}:\d+(?:\n.+)*"
)
# `file:line: text`, which most tools print or can print
_ONE_LINE = (
    rf"^(?:vet: )?{PLACE}(?::\d+)*: (?!note:)"
    r"(?:(?:fatal )?(?P<level>error|warning)(?:\[\w+\])?: )?"
    r"(?:(?P<rule>[A-Z]+\d+) (?:\[\*\] )?)?(?P<text>.*?)(?:  \[(?P<code>[\w-]+)\])?$"
    r"(?:\n.*:\d+: note: .*|\n\t.*)*"
)
_SCRIPT = r"(?:type|lint|check|build|tsc)[\w:-]*"
_LABEL = re.compile(rf"([\w./@-]+) {_SCRIPT}: |[\w@/-]+:{_SCRIPT}: ")  # pnpm's, and Turborepo's


def run(job: Job) -> list[Result]:
    """The check's own result passes if it looked at everything, whatever it found."""
    job.only = None
    caches = {x.cache_variable: job.sandbox.tmp / x.name for x in linters() if x.cache_variable}
    done = job.execute(job.check.command, {name: str(path) for name, path in caches.items()})
    if any(path.exists() for path in caches.values()):
        # Such a cache misses an edit of the same size that is written in the same second.
        time.sleep(max(0, int(job.began) + 1.02 - time.time()))
    found = read(job, warnings=job.check.runner == "warnings")
    gave_up = any(re.search(linter.gave_up, job.output) for linter in linters() if linter.gave_up)
    syntax_error = "|".join(linter.syntax_error for linter in linters() if linter.syntax_error)
    stoppers = [result for result in found if gave_up or re.search(syntax_error, result.message)]
    for result in stoppers:
        result.kind, result.suite = "load", ""
    if stoppers or done.timed_out or done.out_of_memory or (done.status != 0 and not found):
        return stoppers
    return [*found, Result(id=job.whole_id, status="passed", kind="load")]


def read(job: Job, warnings: bool) -> list[Result]:
    found: dict[tuple[str, str], Result] = {}
    for folder, text in _by_package(job.output).items():
        for fields, detail in _matches(text):
            path = job.locate(fields["path"], folder or None) or job.sandbox.relative(
                fields["path"]
            )
            if path and (warnings or fields.get("level") != "warning"):
                # A file that is built twice, as for its tests, draws the same complaint twice.
                found.setdefault((path, detail), _result(path, fields, detail))
    return sorted(found.values(), key=lambda result: (result.path, result.line))


def not_compiled(job: Job, errors: list[Result]) -> Result:
    """Stand for the tests that these errors of the compiler kept from being built."""
    result = Result(id=job.whole_id, status="failed", kind="load")
    result.message = "\n".join(error.message for error in errors[:5]) or headline(job.output)
    result.detail = clipped("\n\n".join(error.detail for error in errors) or job.output)
    result.frames = job.frames(frame for error in reversed(errors) for frame in error.frames)
    return result


def _by_package(output: str) -> dict[str, str]:
    """Take off the labels that workspace runners put before each line."""
    lines: dict[str, list[str]] = {}
    for line in output.split("\n"):
        label = _LABEL.match(line)
        lines.setdefault((label and label[1]) or "", []).append(line[label.end() if label else 0 :])
    return {folder: "\n".join(own) for folder, own in lines.items()}


def _matches(text: str) -> Iterator[tuple[dict[str, str], str]]:
    for linter in (linter for linter in linters() if linter.section):
        for file in re.finditer(linter.section, text, re.M):
            for row in re.finditer(linter.complaint, file["rows"], re.M):
                yield row.groupdict("") | {"path": file["path"]}, " ".join(row[0].split())
    own = [linter.complaint for linter in linters() if linter.complaint and not linter.section]
    for pattern in (re.compile(each, re.M) for each in (_ARROW, *own, _ONE_LINE)):
        yield from ((match.groupdict(""), match[0]) for match in pattern.finditer(text))
        text = pattern.sub("", text)


def _result(path: str, fields: dict[str, str], detail: str) -> Result:
    """The id has no line number, so that it stays the same when lines move."""
    text, line = fields["text"].strip(), int(fields["line"])
    code = fields.get("code") or fields.get("rule")
    message = f"{text.removesuffix(f' ({code})')} [{code}]" if code else text
    steady = re.sub(r"\b(lines? |\.\w+:)\d+(?::\d+)?", r"\1N", message)
    return Result(
        id=f"{path}: {one_line(steady, 300)}",
        status="failed",
        kind="diagnostic",
        message=message,
        detail=clipped(detail),
        frames=[Frame(path=path, line=line)],
        path=path,
        line=line,
        suite=path,
    )
