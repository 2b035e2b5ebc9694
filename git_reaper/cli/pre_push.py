"""The pre-push hook's answer to git, and what it prints."""

import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING

from git_reaper.cli.findings import next_line, terminal_lines
from git_reaper.cli.screen import Screen, write
from git_reaper.errors import ReaperError
from git_reaper.push.deadline import leave_if_blocked
from git_reaper.push.hook import HookResult, before_push
from git_reaper.records.text import decode

if TYPE_CHECKING:
    from git_reaper.journal.recorder import Watcher

STOP = 10


def answer(remote: str, url: str = "") -> int:
    try:
        result = before_push(remote, url, decode(sys.stdin.buffer.read()), _watching)
        with suppress(OSError, ReaperError):  # the decision stands, though nobody can read it
            write(_lines(result), sys.stderr)
        status = STOP if result.stops else 0
    except KeyboardInterrupt:
        status = STOP
    leave_if_blocked(status)
    return status


def _lines(result: HookResult) -> list[str]:
    report = result.report
    if not (report.scopes or report.findings or report.unchecked):
        return []
    screen = Screen.of(result.project) if result.project else Screen({}, 80)
    lines = list(terminal_lines(screen, report))
    if result.stops:
        lines += screen.prose("The push is stopped. `git push --no-verify` overrides that.", "bad")
    command = report.next_command or result.remedy
    if not command and report.unchecked and not report.secrets:
        command = "git reaper doctor"
    elif not command and report.findings and report.run:
        command = f"git reaper show {report.run}"
    return [*lines, next_line(screen, command)] if command else lines


def _watching() -> AbstractContextManager["Watcher"]:
    """Git's lines are on standard input, so nothing can be asked, and no model is downloaded."""
    from git_reaper.cli.progress import progress
    from git_reaper.journal.recorder import Watcher

    return progress() if sys.stderr.isatty() else nullcontext(Watcher())
