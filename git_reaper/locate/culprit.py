"""The commit, and the hunk in it, that broke some tests."""

import math
import time
from collections.abc import Collection, Sequence
from contextlib import suppress

from git_reaper.checks.report import Report
from git_reaper.checks.runner import CheckRunner
from git_reaper.checks.testfiles import is_test_path
from git_reaper.errors import UsageError
from git_reaper.languages.source import language_of
from git_reaper.records.findings import Finding
from git_reaper.records.results import Result
from git_reaper.records.suspects import Culprit
from git_reaper.repo.diff import FileDiff, Hunk, apply_hunks, changed_lines, file_diffs
from git_reaper.repo.store import Commit, Store
from git_reaper.verify.comparison import ReportPair

MOST_COMMITS = 256  # to look back through for a good one
HANG_SECONDS = 30.0


class _OutOfTime(Exception):
    pass


class _Trials:
    """Runs the tests on other trees for as long as the budget lasts."""

    def __init__(
        self,
        check_runner: CheckRunner,
        tests: Collection[str],
        seconds: float,
        runs: int,
        sure: bool,
    ) -> None:
        self._runs = runs  # these are made however long they take
        self._check_runner = check_runner
        self._tests = list(tests)
        self._deadline = time.monotonic() + seconds
        self._hang_seconds = max(seconds, HANG_SECONDS) if runs else seconds
        self._sure = sure  # every one of the tests once passed
        self.known: dict[str, bool | None] = {}

    def passes(self, tree: str) -> bool | None:
        """Return None if the tests are not there, or cannot run."""
        if tree not in self.known:
            self.known[tree] = self._try(tree)
        return self.known[tree]

    def _try(self, tree: str) -> bool | None:
        self._runs -= 1
        if (left := math.inf if self._runs >= 0 else self._deadline - time.monotonic()) <= 0:
            raise _OutOfTime
        try:
            report = self._check_runner.run(
                tree, only=self._tests, timeout=min(left, self._hang_seconds)
            )
        except UsageError:
            return None
        if report.timed_out and left <= self._hang_seconds:
            raise _OutOfTime
        if not self._sure and (once := [t for t in self._tests if report.status(t) == "passed"]):
            self._tests, self._sure = once, True  # the others may have a cause of their own
        if passed := not report.timed_out and self._judged(report):
            self._hang_seconds = min(self._hang_seconds, 10 + 4 * report.seconds)
        return passed

    def _judged(self, report: Report) -> bool | None:
        if any(r.id in self._tests or r.kind == "load" for r in report.failures):
            return False
        known = {result.id: result for result in self._check_runner.known}
        targets = [known.get(name) or Result(id=name, status="failed") for name in self._tests]
        # Other failures count as old ones, so that a file need only load, and not pass whole.
        before = report.keeping({result.id: result for result in report.failures}, whole=False)
        return None if ReportPair(before, report, targets).remaining else True


def find_culprit(
    check_runner: CheckRunner,
    store: Store,
    tests: Collection[str],
    bad: str,
    good: str | None,
    seconds: float,
    likely: Sequence[str] = (),
    kept: Collection[str] = (),
    runs: int = 0,
) -> Culprit | None:
    """Bisect for tests that fail at `bad`. The scratch tree is left on some other tree.

    With no `good` commit, one is looked for. Changes to the `likely` paths are tried first. The
    `kept` paths stay as they are at `bad`, so that a new test can be tried on old code. The
    first `runs` are made even after the `seconds`, so that load changes nothing.
    """
    search = _Search(
        store, _Trials(check_runner, tests, seconds, runs, sure=bool(good)), bad, likely, kept
    )
    with suppress(_OutOfTime):
        if (commit := search.commit(bad, good)) and (culprit := search.hunk(commit)):
            culprit.last_passed = search.last_passed
            return culprit
    return None


def reported_culprit(
    store: Store, findings: Sequence[Finding], failures: Sequence[Result], head: str
) -> Culprit | None:
    """Return what a report has proven about these failures, unless its commit was rewritten."""
    failing = {failure.id for failure in failures}
    for finding in findings:
        culprit = finding.culprit
        if culprit and culprit.undone and failing.intersection(finding.tests):
            needed = {culprit.commit, culprit.undone}
            stored = store.present(needed) == needed
            if stored and store.repository.is_ancestor(culprit.commit, head):
                return culprit
    return None


class _Search:
    def __init__(
        self, store: Store, trials: _Trials, bad: str, likely: Sequence[str], kept: Collection[str]
    ) -> None:
        self._store = store
        self._trials = trials
        self._likely = list(likely)
        self.last_passed: str | None = None
        files = store.files(store.tree_of(bad)) if kept else {}
        self._kept = {path: files[path] for path in kept if path in files}
        trials.known[self._tree(bad)] = False

    def commit(self, bad: str, good: str | None) -> Commit | None:
        """Step n of the line is `bad` less n commits."""
        revisions, limit = (f"{good}..{bad}", -1) if good else (bad, MOST_COMMITS)
        line = self._store.log(revisions, (), limit, True)
        if not (line := [commit for commit in line if commit.parents]):
            return None
        steps = [bad, *(commit.parents[0] for commit in line)]
        hinted = [n for n, commit in enumerate(line) if set(commit.files) & set(self._likely)]
        if not (span := (0, len(line)) if good else self._gallop(steps, hinted)):
            return None
        guilty = line[n := self._bisect(steps, *span, hinted)]
        # `good` need not be on the line.
        if self._passes(steps[n + 1]) is False:
            return None
        seen = (step for step in steps[n + 1 :] if self._trials.known.get(self._tree(step)))
        self.last_passed = next(seen, None)
        if len(guilty.parents) == 2 and self._passes(guilty.parents[1]) is False:
            with suppress(_OutOfTime):
                return self.commit(guilty.parents[1], guilty.parents[0]) or guilty
        return guilty

    def hunk(self, commit: Commit) -> Culprit | None:
        """Undo half of the hunks at a time. If no single one is to blame, name the likeliest."""
        old, new = self._tree(commit.parents[0]), self._tree(commit.oid)
        diffs = file_diffs(self._store, old, new)
        hunks = dict(enumerate([(d, hunk) for d in diffs for hunk in d.hunks], 1))
        suspects = sorted(hunks, key=lambda number: self._unlikeliness(hunks[number][0]))
        undone = old
        with suppress(_OutOfTime):
            while len(suspects) > 1:
                for part in _parts(suspects):
                    tree = apply_hunks(self._store, old, new, hunks.keys() - set(part))
                    if self._trials.passes(tree):
                        suspects, undone = part, tree
                        break
                else:
                    break
        proven = len(suspects) == 1 and self._trials.known.get(undone)
        return _culprit(commit, *hunks[suspects[0]], undone if proven else None) if hunks else None

    def _gallop(self, steps: list[str], hinted: list[int]) -> tuple[int, int] | None:
        """Go back in growing strides. Return the last step that fails and the first that passes."""
        stops = [n + 1 for n in hinted] or list(range(1, len(steps)))
        strides = {stops[min(3**power, len(stops)) - 1] for power in range(7)}
        failing = 0
        for step in sorted({1, *strides}):
            if self._passes(steps[step]):
                return failing, step
            if self._passes(steps[step]) is False:
                failing = step
        return None

    def _bisect(self, steps: list[str], failing: int, passing: int, hinted: list[int]) -> int:
        while passing - failing > 1:
            sides = sorted({s for n in hinted for s in (n, n + 1) if failing < s < passing})
            middle = sides[len(sides) // 2] if sides else (failing + passing) // 2
            if self._passes(steps[middle]) is False:
                failing = middle
            else:
                passing = middle
        return failing

    def _passes(self, commit: str) -> bool | None:
        return self._trials.passes(self._tree(commit))

    def _tree(self, commit: str) -> str:
        tree = self._store.tree_of(commit)
        return self._store.with_files(tree, self._kept) if self._kept else tree

    def _unlikeliness(self, diff: FileDiff) -> tuple[int, bool, bool]:
        path = diff.change.path
        return [*self._likely, path].index(path), is_test_path(path), not language_of(path)


def _parts(numbers: list[int]) -> list[list[int]]:
    """Hunks that need each other can spoil both halves, so each is then tried alone."""
    middle = len(numbers) // 2
    return [numbers[:middle], numbers[middle:], *([number] for number in numbers)]


def _culprit(commit: Commit, diff: FileDiff, hunk: Hunk, undone: str | None) -> Culprit:
    lines = changed_lines(hunk)
    text = "".join(line.removesuffix("\n") + "\n" for line in hunk.lines)
    return Culprit(
        commit=commit.oid,
        subject=commit.subject,
        path=diff.change.path,
        start=min(lines, default=0),
        end=max(lines, default=0),
        diff=f"{hunk.header}\n{text}" if hunk.lines else "",
        undone=undone,
    )
