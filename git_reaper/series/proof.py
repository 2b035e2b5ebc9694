"""Finds what the checks say of each patch."""

import time
from collections.abc import Sequence
from itertools import chain, pairwise

from git_reaper.checks.report import Report
from git_reaper.checks.runner import CheckRunner
from git_reaper.languages.source import language_of
from git_reaper.records.results import Outcome, Verdict
from git_reaper.records.runs import Run
from git_reaper.records.series import Patch, Proposal
from git_reaper.records.text import one_line
from git_reaper.repo.diff import apply_hunks
from git_reaper.repo.store import Conflict
from git_reaper.series.hunks import PatchHunk, diff_hunks
from git_reaper.series.messages import plain_message, subject_and_body
from git_reaper.series.steps import touched
from git_reaper.series.strays import restored
from git_reaper.verify.comparison import ReportPair
from git_reaper.verify.verifier import Verifier

PROBE_SECONDS = 15
STEP_SECONDS = 60  # a longer suite is not run again only to split a series
MOST_PROBED_HUNKS = 12
MOST_NAMED = 6


class Prover:
    """Runs the checks on parts of a series, unless the run was interrupted."""

    def __init__(self, run: Run, verifier: Verifier, check_runner: CheckRunner) -> None:
        assert run.snapshot
        self.roots = [str(check_runner.scratch.path), run.root]  # no message may name these
        self._snapshot = run.snapshot
        uncommitted = run.snapshot.commit if run.snapshot.dirty else None
        self._culprits = [
            s.culprit for s in run.suspects if s.culprit and s.culprit.commit != uncommitted
        ]
        self._interrupted = run.outcome is Outcome.INTERRUPTED
        self._resolves = bool(run.stop)  # without a hunk, its markers would be back
        self._verifier = verifier
        self._check_runner = check_runner
        self._store = check_runner.scratch.store

    def prove(self, proposal: Proposal, patches: Sequence[Patch]) -> None:
        """Give the patches their evidence, and a message to any that lacks one. Commit them."""
        self._attribute_targets(proposal.verdict, patches)
        quick = not (self._interrupted or self._resolves) and self._verifier.baseline.quick
        if proposal.verdict.outcome is Outcome.VERIFIED and quick:
            self._find_unneeded(proposal.verdict, patches)
        parent, old = self._snapshot.commit, self._snapshot.tree
        for patch in patches:
            tree = self._store.tree_of(patch.commit)
            patch.evidence = _evidence(patch.clears)
            if not (patch.intent and patch.subject):
                message = plain_message(self._store, old, tree, patch, self._culprits)
                patch.subject, patch.body = subject_and_body(message, self.roots)
            parent = patch.commit = self._store.commit(tree, parent, patch.message())
            old = tree

    def passes(self, tree: str, tip: str) -> bool:
        """Say whether the checks are seen to fail nothing here that they do not fail at the tip."""
        if not self._check_runner.checks:
            return True
        here = self._whole_report(tree)
        if here is None or here.timed_out:
            return False
        final = self._check_runner.recorded(tip) or Report(tree=tip)
        return all(final.status(result.id) == "failed" for result in here.failures)

    def _whole_report(self, tree: str) -> Report | None:
        baseline = self._verifier.baseline
        if self._interrupted or not baseline.whole or baseline.seconds > STEP_SECONDS:
            return self._check_runner.recorded(tree)
        return self._compare(tree, [], whole=True).after

    def _compare(self, tree: str, targets: list[str], whole: bool) -> ReportPair:
        baseline, wanted = self._verifier.baseline, set(targets)
        only = None if whole else wanted
        # Half a change can loop for ever.
        after = self._check_runner.run(tree, only, timeout=3 * baseline.seconds + 10)
        known = [result for result in self._check_runner.known if result.id in wanted]
        return ReportPair(baseline, after, known, only)

    def _attribute_targets(self, verdict: Verdict, patches: Sequence[Patch]) -> None:
        """Give each cleared target to the patch from which it passes for good."""
        waiting = list(verdict.cleared)
        for patch, earlier in zip(reversed(patches), [*reversed(patches[:-1]), None], strict=True):
            already: list[str] = []
            if earlier and waiting:
                if self._interrupted:
                    break
                tree = self._store.tree_of(earlier.commit)
                already = self._passing(verdict, tree, waiting)
            patch.clears = [name for name in waiting if name not in already]
            waiting = [name for name in waiting if name in already]

    def _passing(self, verdict: Verdict, tree: str, targets: list[str]) -> list[str]:
        """A new test is run on this tree's source, even if a later patch brings it."""
        passing = self._compare(tree, targets, whole=False).cleared
        if new := [name for name in targets if name in verdict.added and name not in passing]:
            tests = self._verifier.test_files(verdict.tree)
            later = [path for path in touched(self._store, tree, verdict.tree) if path in tests]
            if later:
                with_tests = restored(self._store, tree, verdict.tree, later)
                passing += self._compare(with_tests, new, whole=False).cleared
        return passing

    def _find_unneeded(self, verdict: Verdict, patches: Sequence[Patch]) -> None:
        """Take each hunk out in turn, and mark those that no check misses."""
        trees = self._store.trees_of([self._snapshot.commit, *(patch.commit for patch in patches)])
        hunks = [diff_hunks(self._store, *pair, n) for n, pair in enumerate(pairwise(trees), 1)]
        tests = self._verifier.test_files(verdict.tree)
        probed = [
            hunk
            for hunk in chain.from_iterable(hunks)
            if language_of(hunk.path) and hunk.path not in tests
        ]
        if not 1 < len(probed) <= MOST_PROBED_HUNKS:
            return
        deadline = time.monotonic() + PROBE_SECONDS
        for hunk in probed:
            if time.monotonic() < deadline and self._is_unneeded(verdict, trees, hunks, hunk):
                patches[hunk.patch - 1].unneeded.append(hunk.number)

    def _is_unneeded(
        self, verdict: Verdict, trees: list[str], hunks: list[list[PatchHunk]], hunk: PatchHunk
    ) -> bool:
        old, new = trees[hunk.patch - 1 : hunk.patch + 1]
        others = {other.number for other in hunks[hunk.patch - 1]} - {hunk.number}
        try:
            tree = self._store.merge(new, trees[-1], apply_hunks(self._store, old, new, others))
        except Conflict:
            return False
        if not self._holds(verdict, tree):
            return False
        # Of a file that no check reads, the checks say nothing.
        return not self._holds(verdict, self._store.with_files(tree, {hunk.path: None}))

    def _holds(self, verdict: Verdict, tree: str) -> bool:
        baseline = self._verifier.baseline
        # Where starting the runner is most of a run, trying the targets first saves nothing.
        targets_first = baseline.seconds > 2 * baseline.failing_seconds
        for whole in (False, True) if targets_first else (True,):
            found = self._compare(tree, verdict.targets, whole)
            if {*found.cleared} != {*verdict.targets} or found.regressed:
                return False
        return True


def _evidence(cleared: list[str]) -> str:
    lines = [f"  {one_line(name, 400)}" for name in cleared[:MOST_NAMED]]
    if len(cleared) > MOST_NAMED:
        lines.append(f"  and {len(cleared) - MOST_NAMED:,} more")
    return "\n".join(["Failed without this patch, passing with it:", *lines]) if lines else ""
