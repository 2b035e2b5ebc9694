"""Makes a push's report: secrets first and whole, then the rest for as long as there is time."""

import copy
import time
from collections.abc import Iterator
from contextlib import contextmanager

from git_reaper.app.lifecycle import live_run, open_context
from git_reaper.app.project import Project
from git_reaper.checks.testfiles import BY_NAME, TestFiles
from git_reaper.errors import Interruption, ReaperError, TimeLimit
from git_reaper.journal.recorder import Recorder, Watcher
from git_reaper.masking.masker import mask, masker
from git_reaper.push import cache
from git_reaper.push.commits import as_sent
from git_reaper.push.findings.breakage import Breakage
from git_reaper.push.findings.damage import damage
from git_reaper.push.findings.difference import Difference
from git_reaper.push.findings.history import HistorySearch
from git_reaper.push.findings.references import dangling
from git_reaper.push.findings.uncovered import changed_statements, uncovered
from git_reaper.push.findings.weakening import weakening
from git_reaper.push.notes import add_findings
from git_reaper.push.secret_search import presentable
from git_reaper.records.findings import Finding, PushReport, Scope
from git_reaper.records.results import Outcome
from git_reaper.records.runs import Run
from git_reaper.records.text import listed, one_line
from git_reaper.repo.snapshot import snapshot_of
from git_reaper.strategies.context import RunContext


def inspect(project: Project, run: Run, scopes: list[Scope], watcher: Watcher | None) -> Run:
    """Search the history whole, and then give the rest the run's time limit."""
    report = PushReport(run=run.id, scopes=scopes)
    with _inspecting(project, run, report, watcher) as inspection:
        inspection.search_history()
        inspection.examine()
    return run


def inspect_searched(
    project: Project,
    run: Run,
    report: PushReport,
    watcher: Watcher,
    deadline: float,
) -> None:
    """Go on with the hook's report, which has the findings about history."""
    with _inspecting(project, run, report, watcher) as inspection:
        if not report.secrets:
            inspection.end_by(deadline)
            inspection.examine()


@contextmanager
def _inspecting(
    project: Project, run: Run, report: PushReport, watcher: Watcher | None
) -> Iterator["_Inspection"]:
    store, project = as_sent(project.store), copy.copy(project)
    project.store = store
    with live_run(project, run, watcher) as recorder:
        inspection = _Inspection(project, recorder, report)
        try:
            yield inspection
        finally:
            report = inspection.conclude()
    add_findings(project.store, run, report)


class _Inspection:
    def __init__(self, project: Project, recorder: Recorder, report: PushReport) -> None:
        self._project = project
        self._recorder = recorder
        self._report = report
        self._settings = project.settings().overridden(recorder.run.request.flags)
        self._watched: list[str] = []
        self._repeatable = False  # the same push would get the same report
        report.unfinished = [scope.range for scope in report.code_scopes]

    def search_history(self) -> None:
        recorder, began = self._recorder, time.monotonic()
        limit, recorder.time_limit = recorder.time_limit, None
        recorder.phase("secrets")
        history = HistorySearch(self._project.store, recorder.heartbeat)
        self._report.findings += history.findings(self._report.scopes)
        recorder.time_limit = limit and limit + time.monotonic() - began

    def end_by(self, deadline: float) -> None:
        self._recorder.time_limit = 0
        spent = -(self._recorder.seconds_left() or 0)
        self._recorder.time_limit = spent + deadline - time.monotonic()

    def examine(self) -> None:
        self._report.time_limited = self._recorder.time_limit is not None
        self._repeatable = True
        try:
            for scope in self._report.code_scopes:
                self._examine(scope)
        except BaseException:
            self._repeatable = False
            raise

    def conclude(self) -> PushReport:
        run, report = self._recorder.run, presentable(self._report)
        cache.reports(self._project, run.id).put("", report)
        if report.confirmed:
            run.outcome = Outcome.FAILED
        else:
            run.outcome = Outcome.UNPROVEN if report.unfinished else Outcome.CLEAN
        run.summary, run.request.task = report.summary, f"Check {report.title}"
        if self._repeatable:
            cache.remember(self._project, self._settings, report, self._watched)
        return report

    def _examine(self, scope: Scope) -> None:
        recorder, store = self._recorder, self._project.store
        of = f" of {scope.name}" if len(self._report.code_scopes) > 1 else ""
        earlier = len(self._report.unchecked)
        with self._step(f"The files and tests{of}"):
            difference = Difference(store, scope, recorder.heartbeat)
            for data in difference.blobs.values():
                masker().scan(data)  # so that a hunk's context is masked too
            recorder.run.snapshot = snapshot_of(store, scope.tip, recorder.run.id)
        if len(self._report.unchecked) > earlier:
            return
        with self._step(f"Some of the changed files{of}"), self._share(0.5):
            for find in (damage, dangling, weakening):
                for finding in find(difference):
                    if finding not in self._report.findings:
                        self._report.findings.append(finding)
        recorder.phase("tests")
        files_done = len(self._report.unchecked) == earlier
        with self._step(f"The tests{of}"), open_context(self._project, recorder) as context:
            if self._test(context, difference, of) and files_done:
                self._report.unfinished.remove(scope.range)
        if self._settings.pre_push_review and self._settings.model != "none":
            with self._step(f"The model's review{of}"):
                self._review(difference)

    def _test(self, context: RunContext, difference: Difference, of: str) -> bool:
        """Tell whether the work is done, so that more time would add nothing."""
        report, check_runner = self._report, context.check_runner
        self._watched += context.sandbox.watched()
        if not check_runner.checks:
            report.unchecked.append(
                f"The tests{of}: none were found. Set reaper.test to name them."
            )
            return True
        earlier, blamed_earlier = len(report.unchecked), len(report.confirmed)
        whole = Breakage(check_runner, difference, report).examine()
        finished = len(report.unchecked) == earlier
        unblamed = list(_without_culprit(report.confirmed[blamed_earlier:], difference.scope))
        report.unchecked += unblamed
        if unblamed and report.time_limited and difference.scope.base:
            finished = False
        if context.sandbox.exclusive or report.flaky or len(report.unchecked) > earlier:
            self._repeatable = False
        tests = TestFiles.of(whole) if whole else BY_NAME
        if self._settings.pre_push_coverage and (
            statements := changed_statements(difference, tests)
        ):
            with self._step(f"Coverage{of}"):
                self._recorder.phase("coverage")
                # Left to itself, the runner traces only the failures of a slow suite.
                only = list(whole.results) if whole and check_runner.slow else None
                if coverage := whole and check_runner.coverage(difference.tree, only):
                    report.findings += uncovered(statements, coverage)
                else:
                    report.unchecked.append(f"Coverage{of}: it needs a whole run of Python tests.")
        return finished

    def _review(self, difference: Difference) -> None:
        from git_reaper.push.review import review

        self._recorder.phase("review")
        with open_context(self._project, self._recorder) as context:
            review(context, difference, self._report)
            if context.model.absence:
                self._settings.pre_push_review = False

    @contextmanager
    def _step(self, what: str) -> Iterator[None]:
        """A step that cannot finish is named in the report, and the next one gets its turn."""
        try:
            yield
        except ReaperError as error:
            late = isinstance(error, TimeLimit)
            if isinstance(error, Interruption) and not late:
                self._recorder.heartbeat()  # raises again if the user has stopped the run
            reason = "the time ran out." if late else one_line(mask(str(error)), 500)
            self._report.unchecked.append(f"{what}: {reason}")
            self._repeatable = False

    @contextmanager
    def _share(self, part: float) -> Iterator[None]:
        """Keep some of the time for the steps that follow."""
        limit, left = self._recorder.time_limit, self._recorder.seconds_left()
        if limit is not None and left is not None:
            self._recorder.time_limit = limit - left * (1 - part)
        try:
            yield
        finally:
            self._recorder.time_limit = limit


def _without_culprit(broken: list[Finding], scope: Scope) -> Iterator[str]:
    reason = "no commit was found on which it passes"
    if scope.base:
        reason = "the search ran out of time, or no single commit is to blame"
    for finding in broken:
        if not finding.commit:
            yield f"Which commit breaks {listed(finding.tests)}: {reason}."
