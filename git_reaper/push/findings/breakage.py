"""Tests that fail at the tip and not on the remote, each with the commit and hunk to blame."""

import math
import time

from git_reaper.checks.hampered import hampered
from git_reaper.checks.report import Report
from git_reaper.checks.runner import CheckRunner
from git_reaper.checks.testfiles import is_test_path
from git_reaper.journal.tables import CACHE
from git_reaper.locate.culprit import find_culprit
from git_reaper.push.findings.difference import Difference
from git_reaper.push.findings.nearest_tests import nearest_tests
from git_reaper.records.base import Record
from git_reaper.records.findings import Finding, PushReport
from git_reaper.records.results import Result, checks_key
from git_reaper.records.suspects import Culprit
from git_reaper.records.text import listed
from git_reaper.verify.comparison import ReportPair, paired_cases
from git_reaper.verify.flakes import Reruns, invites_chance

RUN_SHARE = 0.8  # of the time that is left; the rest is for comparing failures with the remote
BLAME_SECONDS = 120.0  # where no budget says how long the search may take
MOST_CULPRITS = 5


class SuiteTime(Record):
    seconds: float  # of the last whole run
    finished: bool


class Breakage:
    """It writes to the report as it learns, because the time may run out at any step."""

    def __init__(
        self, check_runner: CheckRunner, difference: Difference, report: PushReport
    ) -> None:
        self._check_runner = check_runner
        self._difference = difference
        self._report = report
        self._scope, self._store, self._tree = difference.scope, difference.store, difference.tree
        self._reruns = Reruns(check_runner)
        self._judged: set[str] = set()
        self._passed: set[str] = set()
        recorder = check_runner.recorder
        self._times = recorder.journal.table(recorder.run.project, f"{CACHE}suite", SuiteTime)
        self._key = checks_key(check_runner.checks)

    def examine(self) -> Report | None:
        """Return the tip's results, or None if the whole suite did not finish."""
        whole = self._check_runner.recorded(self._tree)
        if not whole:
            first = self._run(nearest) if (nearest := self._first()) else Report(tree=self._tree)
            self._judge(first)
            whole = first if first.timed_out else self._run(None)
            self._times.put(
                self._key, SuiteTime(seconds=whole.seconds, finished=not whole.timed_out)
            )
        self._judge(whole)
        if whole.timed_out:
            done = f"{len(self._passed):,} passed in the time"
            stuck = listed([r.id for r in whole.failures if r.hung and r.kind == "test"])
            running = f", and {stuck} was still running" if stuck else ""
            self._report.unchecked.append(f"The rest of the tests: {done}{running}.")
            return None
        self._note_lost(whole)
        old = self._report.already_failing
        if any(result.kind == "load" and result.id in old for result in whole.failures):
            self._report.unchecked.append("Tests that do not load, on the remote or here.")
        return whole

    def _left(self) -> float:
        left = self._check_runner.recorder.seconds_left()
        return math.inf if left is None else max(left, 0.1)

    def _run(self, only: list[str] | None) -> Report:
        timeout = None if self._left() == math.inf else self._left() * RUN_SHARE
        return self._check_runner.run(self._tree, only, timeout=timeout)

    def _first(self) -> list[str]:
        """Tests that run ahead run twice, which pays only if the suite may not fit the time."""
        last = self._times.get(self._key)
        if self._left() == math.inf or (last and last.finished and last.seconds < self._left() / 2):
            return []
        return nearest_tests(self._difference, 1 / 2 if last else 1 / 3)

    def _judge(self, results: Report) -> None:
        passed = {result.id for result in results.passes if result.kind == "test"}
        if passed - self._passed:
            self._report.passed = (self._report.passed or 0) + len(passed - self._passed)
        self._passed |= passed
        self._report.skipped = max(self._report.skipped, results.tests_skipped)
        self._note_hampered(results)
        # What was running when the time ended has not failed.
        failures = [r for r in results.failures if not (results.timed_out and r.hung)]
        failures = [result for result in failures if result.id not in self._judged]
        self._judged.update(result.id for result in failures)
        if not failures:
            return
        pending = _finding(failures, "fails, but was not compared with the remote")
        self._report.findings.append(pending)
        broken = self._steady(self._new(failures))
        self._report.findings.remove(pending)
        if broken:
            self._blame(broken)

    def _new(self, failures: list[Result], whole: bool = False) -> list[Result]:
        for base in filter(None, (*self._scope.bases, self._scope.replaces)):
            if failures:
                names = [result.id for result in failures]
                before = self._check_runner.run(self._store.tree_of(base), None if whole else names)
                after = Report(tree=self._tree, results={r.id: r for r in failures})
                failed = before.keeping({r.id: r for r in before.failures}, before.whole)
                cases = paired_cases(failed, after, self._reruns.volatile)
                old = ReportPair(before, after, (), names, cases).other_failures
                self._report.already_failing += old
                failures = [result for result in failures if result.id not in old]
        return failures

    def _note_hampered(self, results: Report) -> None:
        """What the sandbox hampers is no better at the remote's commit, and so is not checked."""
        causes = hampered(results, self._check_runner.sandbox, self._store)
        causes = {name: cause for name, cause in causes.items() if name not in self._judged}
        for cause in dict.fromkeys(causes.values()):
            names = listed([name for name in causes if causes[name] == cause])
            self._report.unchecked.append(f"{names}: {cause}")
        self._judged.update(causes)

    def _steady(self, failures: list[Result]) -> list[Result]:
        """Leave out what flips on the remote too, or only once in many runs."""
        reruns, tree = self._reruns, self._tree
        wary = invites_chance(self._store, tree, failures)
        flaky = reruns.unsteady(tree, [r.id for r in failures if not r.hung], wary)
        made_flaky: set[str] = set()
        if flaky and self._scope.base:
            made_flaky = reruns.made_flaky(self._store.tree_of(self._scope.base), tree, flaky)
        self._report.flaky += sorted(flaky - made_flaky)
        if made_flaky:
            flipping = [result for result in failures if result.id in made_flaky]
            self._report.findings.append(self._unblamed(flipping, "newly fails some of the time"))
        failures = [result for result in failures if result.id not in flaky]
        # Alone or by its id, such a test shows nothing on the remote.
        if any(
            "passed" in reruns.seen(tree, r.id) or r.family in reruns.volatile for r in failures
        ):
            return self._new(failures, whole=True)
        return failures

    def _blame(self, broken: list[Result]) -> None:
        findings, deadline = self._report.findings, time.monotonic() + BLAME_SECONDS
        top = f"{self._check_runner.scratch.path}/"
        broken = [r.model_copy(update={"message": r.message.replace(top, "")}) for r in broken]
        start = len(findings)
        findings.append(self._unblamed(broken))
        paths = [frame.path for frame in reversed(broken[0].frames) if not is_test_path(frame.path)]
        for _ in range(MOST_CULPRITS):
            left = self._left() * RUN_SHARE
            seconds = deadline - time.monotonic() if left == math.inf else left
            ends = self._scope.tip, self._scope.base
            culprit = find_culprit(
                self._check_runner, self._store, [broken[0].id], *ends, seconds, paths
            )
            if not culprit or culprit.commit not in self._scope.commits:
                return
            # The commit is named at once, since the time may end while the others are tried.
            own, broken = broken[:1], broken[1:]
            findings[start:] = self._divided(culprit, own, broken)
            own += self._explained(culprit, broken)
            broken = [result for result in broken if result not in own]
            findings[start:] = self._divided(culprit, own, broken)
            if not broken:
                return
            start += 1

    def _divided(self, culprit: Culprit, own: list[Result], rest: list[Result]) -> list[Finding]:
        blamed = self._located(_blamed(own, culprit), own[0])
        return [blamed, self._unblamed(rest)] if rest else [blamed]

    def _located(self, finding: Finding, failure: Result) -> Finding:
        """An added line in the traceback says more than a hunk that is only a guess."""
        if finding.culprit and not finding.culprit.undone:
            for frame in reversed(failure.frames):
                if frame.line in self._difference.added_lines(frame.path):
                    finding.culprit, finding.path, finding.line = None, frame.path, frame.line
                    break
        return finding

    def _explained(self, culprit: Culprit, others: list[Result]) -> list[Result]:
        """Return those that fail at the culprit's commit, and not without its hunk."""
        if not (names := [result.id for result in others]):
            return []
        with_it = self._check_runner.run(self._store.tree_of(culprit.commit), names)
        without = self._check_runner.run(
            culprit.undone or self._store.tree_of(f"{culprit.commit}^"), names
        )
        return [r for r in others if with_it.status(r.id) == "failed" != without.status(r.id)]

    def _unblamed(self, broken: list[Result], how: str = "newly fails") -> Finding:
        finding = _finding(broken, how)
        finding.level = "confirmed"
        finding.commit = self._scope.tip if len(self._scope.commits) == 1 else ""
        return finding

    def _note_lost(self, after: Report) -> None:
        """Settings can switch off tests whose files have not changed."""
        base = self._scope.base
        if (
            len(self._scope.bases) == 1
            and base
            and (before := self._check_runner.recorded(self._store.tree_of(base)))
        ):
            edited = {change.old_path for change in self._difference.changes}
            gone = (r for r in ReportPair(before, after).lost if r.path not in edited)
            families = {result.family for result in after.passes}
            lost = [r.id for r in gone if not after.blocker(r) and r.family not in families]
            if lost:
                text = f"no longer run: {listed(lost)}"
                self._report.findings.append(Finding(kind="weakened", text=text, tests=lost))


def _finding(failures: list[Result], verdict: str) -> Finding:
    names, first = [result.id for result in failures], failures[0]
    text = f"{verdict}: {listed(names)}"
    return Finding(kind="test", text=text, tests=names, detail=first.message[:2000])


def _blamed(failures: list[Result], culprit: Culprit) -> Finding:
    finding = _finding(failures, "breaks")
    finding.text = f"commit {culprit.commit[:7]} breaks {listed(finding.tests)}"
    finding.level, finding.culprit = "confirmed", culprit
    finding.commit, finding.subject = culprit.commit, culprit.subject
    finding.path, finding.line = culprit.path, culprit.start
    return finding
