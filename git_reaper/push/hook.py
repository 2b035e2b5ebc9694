"""The pre-push hook's decision. A push that was checked before imports only what stands here."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from git_reaper.app.opening import open_project
from git_reaper.app.project import Project
from git_reaper.errors import Interruption, ReaperError
from git_reaper.masking import scanner
from git_reaper.push import cache, install
from git_reaper.push.deadline import BackgroundCall, OutOfTime
from git_reaper.push.destination import Destination
from git_reaper.push.secret_search import presentable, search
from git_reaper.records.findings import PushReport
from git_reaper.records.text import one_line
from git_reaper.repo.repository import Repository
from git_reaper.settings import Settings

if TYPE_CHECKING:
    from git_reaper.journal.recorder import Watcher

Watching = Callable[[], AbstractContextManager["Watcher"]]

_WRAP_UP_SECONDS = 3  # to record a report, or to end a cancelled run


class HookResult(NamedTuple):
    report: PushReport
    stops: bool
    project: Project | None = None
    remedy: str = ""  # the command to run if the search for secrets did not finish


def before_push(remote: str, url: str, lines: str, watching: Watching) -> HookResult:
    """A push goes ahead only once all of it is searched for secrets. No later fault stops it."""
    hook = _Hook()
    try:
        hook.search(remote, url, lines)
    except Exception as error:
        return hook.unsearched(error)
    try:
        hook.examine(watching)
    except Exception as error:
        if not hook.report.secrets:
            hook.report.unchecked.append(f"Everything but the history: {hook.cause(error)}")
            hook.report.unfinished = [scope.range for scope in hook.report.code_scopes]
            hook.report.time_limited = isinstance(error, OutOfTime)
        hook.report.run = ""
    return hook.result()


class _Hook:
    def __init__(self) -> None:
        self.report = PushReport()
        self._settings = Settings.from_config([])
        self._project: Project | None = None
        self._began = time.monotonic()

    @property
    def _deadline(self) -> float:
        return self._began + self._settings.pre_push_budget

    def search(self, remote: str, url: str, lines: str) -> None:
        repository = BackgroundCall(self._open).result(self._deadline)
        if self._settings.pre_push == "off":
            return
        destination = Destination(remote, url, min(self._settings.pre_push_budget / 3, 60))
        work = BackgroundCall(lambda: search(repository, destination, lines, self.report))
        # The rules are compiled once after an upgrade. Cut short, that would start anew each time.
        paused = time.monotonic()
        scanner.load()
        self._began += time.monotonic() - paused
        work.result(self._deadline)

    def examine(self, watching: Watching) -> None:
        report, deadline = self.report, self._deadline
        if not (report.code_scopes or report.findings):
            return
        if report.secrets:
            report.unchecked.append("The files and tests: a secret comes first.")
            deadline = min(deadline, time.monotonic() + _WRAP_UP_SECONDS)
        project = self._project = BackgroundCall(open_project).result(deadline)
        if not report.secrets and (
            known := BackgroundCall(lambda: self._recall(project)).result(deadline)
        ):
            self.report = known
            return
        with watching() as watcher:
            work = BackgroundCall(lambda: self._inspect(project, watcher))
            try:
                work.result(deadline)
            except KeyboardInterrupt:
                watcher.cancel()
                work.ends_by(time.monotonic() + _WRAP_UP_SECONDS)
                raise

    def result(self) -> HookResult:
        report = presentable(self.report)
        stopping = report.confirmed if self._settings.pre_push == "block" else report.secrets
        return HookResult(report, bool(stopping), self._project)

    def unsearched(self, error: Exception) -> HookResult:
        report = presentable(self.report)
        report.unchecked.append(f"The search for secrets did not finish: {self.cause(error)}")
        remedy = "git reaper doctor"
        if isinstance(error, OutOfTime):
            seconds = max(600, math.ceil(10 * self._settings.pre_push_budget))
            remedy = f"git -c reaper.prePushBudget={seconds} push  # with the same arguments"
        return HookResult(report, True, remedy=remedy)

    def cause(self, error: Exception) -> str:
        if isinstance(error, OutOfTime):
            return f"the budget of {self._settings.pre_push_budget:g} s ran out."
        if isinstance(error, ReaperError):
            return one_line(str(error), 2000)
        return f"{type(error).__name__} in reaper."

    def _open(self) -> Repository:
        repository = Repository.discover(Path.cwd())
        for name, value in repository.config(r"^reaper\.prepush"):
            with suppress(ReaperError):  # a bad setting is reported after the search
                chosen = Settings.from_config([(name, value)]).model_dump(exclude_unset=True)
                self._settings = self._settings.model_copy(update=chosen)
        install.upgrade(repository)
        return repository

    def _recall(self, project: Project) -> PushReport | None:
        return cache.recall(project, project.settings(), self.report)

    def _inspect(self, project: Project, watcher: "Watcher") -> None:
        from git_reaper.push.check import new_report
        from git_reaper.push.inspection import inspect_searched
        from git_reaper.records.results import Outcome
        from git_reaper.records.runs import RunRequest

        run = new_report(project, presentable(self.report).scopes, RunRequest())
        self.report.run = run.id
        deadline = self._deadline - min(_WRAP_UP_SECONDS, self._settings.pre_push_budget / 4)
        inspect_searched(project, run, self.report, watcher, deadline)
        if run.outcome is Outcome.INTERRUPTED:
            raise Interruption(run.summary)
