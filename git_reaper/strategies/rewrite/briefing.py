"""The failing tests: what `rewrite` tells a model of them, and which code they reach."""

import re
import textwrap
from collections.abc import Sequence

from git_reaper.checks.testfiles import TestFiles, is_test_path
from git_reaper.index.index import Index
from git_reaper.languages.source import language_of
from git_reaper.locate.signals.tracing import Coverage
from git_reaper.records.results import Frame, Result
from git_reaper.records.suspects import Suspect
from git_reaper.records.text import inert, one_line
from git_reaper.repo.store import Store
from git_reaper.strategies.editing import view_lines
from git_reaper.strategies.excerpts import LINE_WIDTH, shortened
from git_reaper.strategies.failing_tests import failing_test
from git_reaper.strategies.failures import ERROR_ROOM, error_of, short_name
from git_reaper.strategies.rewrite import prompts

TASK_ROOM = 1200  # in characters
_ABSENT = re.compile(
    r"ImportError|ModuleNotFoundError|has no attribute|is not a function|Cannot find module"
    r"|does not provide an export|undefined|cannot find|unresolved import|no method named"
)


def reaches(failure: Result, suspect: Suspect, coverage: Coverage) -> bool:
    lines = {frame.line for frame in failure.frames if frame.path == suspect.path}
    lines |= coverage.get(failure.id, {}).get(suspect.path, set())
    return any(suspect.start <= line <= suspect.end for line in lines)


def wants_new_code(failure: Result) -> bool:
    """Does the test itself use something that does not exist?"""
    last = failure.frames[-1].path if failure.frames else failure.path
    absent = _ABSENT.search(failure.message) and "NoneType" not in failure.message
    in_test = last == failure.path if failure.path else is_test_path(last)
    return bool(absent) and in_test and "assert" not in failure.message.lower()


def briefing(
    index: Index, tests: TestFiles, task: str, tree: str, failures: Sequence[Result]
) -> str:
    """Return the task, the plainest failure with its test, and a line on a different one."""
    report = prompts.TASK.format(task=shortened(inert(task.strip()), TASK_ROOM))
    first, *others = sorted(failures, key=lambda f: (not f.frames, len(f.message) > ERROR_ROOM))
    lines = [test_text(index, tests, tree, first), prompts.ERROR.format(message=error_of(first))]
    if first.frames and first.frames[-1].path not in tests:
        lines += _raised(index.store, tree, first.frames[-1])
    if other := next((f for f in others if error_of(f) != error_of(first)), None):
        name = short_name(other)
        lines.append(prompts.ALSO.format(name=name, message=one_line(error_of(other), 120)))
    if task:
        lines.insert(0, f"{report}\n")
    return "\n".join(lines)


def _lines(store: Store, tree: str, path: str) -> list[str]:
    return view_lines(store.read(tree, path) or b"") if path else []


def _raised(store: Store, tree: str, frame: Frame) -> list[str]:
    place = frame.symbol or frame.path
    source = _lines(store, tree, frame.path)[frame.line - 1 : frame.line]
    return [prompts.RAISED.format(symbol=place, line=one_line(line, 120)) for line in source]


def test_text(index: Index, tests: TestFiles, tree: str, failure: Result) -> str:
    if not (test := failing_test(index, tests, tree, failure)):
        return prompts.NO_TEST.format(name=one_line(failure.id))
    lines = (shortened(test.source.lines[number - 1], LINE_WIDTH) for number in test.body)
    arguments = failure.id.partition("[")[2].removesuffix("]")
    return prompts.TEST.format(
        case=f" for {one_line(arguments, 100)}" if arguments else "",
        language=language_of(test.source.path),
        code=textwrap.dedent("\n".join(lines)).strip("\n"),
    )
