"""`search`: try small edits on the most suspect lines of Python, with no model."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from itertools import accumulate

from git_reaper.checks.testfiles import TestFiles
from git_reaper.journal.recorder import Recorder
from git_reaper.locate.signals.tracing import trace
from git_reaper.records.doubts import Doubt
from git_reaper.records.events import Attempt
from git_reaper.records.goal import Origin
from git_reaper.records.results import Check, Result
from git_reaper.records.series import Proposal
from git_reaper.records.suspects import Suspect
from git_reaper.records.text import counted, one_line
from git_reaper.repo.store import Store
from git_reaper.strategies.candidates import attempt_at, change_between, judge, own_suspects
from git_reaper.strategies.context import RunContext
from git_reaper.strategies.failures import finding
from git_reaper.strategies.protocol import StrategyInput
from git_reaper.strategies.search.edits.catalogue import Mutant, MutantCatalogue
from git_reaper.strategies.search.edits.values import Hints
from git_reaper.strategies.search.forked_runs import BUDGET, try_edits
from git_reaper.strategies.search.leads import LastPassing, copied_value, reverted_purpose
from git_reaper.verify.verifier import Verifier

MOST_VERIFIED = 4
MOST_RIVALS = 5
MOST_NEIGHBOURS = 12
STYLE_BYTES = 200_000


def propose(context: RunContext, given: StrategyInput) -> Iterator[Proposal]:
    store, verifier, tree = context.store, context.verifier, context.snapshot.tree
    leads = _Leads(store, verifier, context.recorder)
    editable = own_suspects(verifier, context.run.suspects)
    suspects = [suspect for suspect in editable if suspect.path.endswith(".py")]
    check, targets = _python_targets(context.check_runner.checks, verifier.failures)
    if not (check and suspects and hasattr(os, "fork")):
        yield from leads.undo_culprit(editable)
        return
    hints = Hints([target.message for target in targets[:4]])
    failing = [target.id for target in targets]
    coverage = trace(context.check_runner, verifier.baseline, verifier.failures)
    catalogue = MutantCatalogue(
        _sources(store, tree, verifier.test_files(), suspects), coverage, failing, hints
    )
    if not (trials := catalogue.trials(suspects)):
        return
    findings = try_edits(
        context.check_runner,
        context.snapshot.tree,
        context.verifier.baseline,
        check,
        targets,
        trials,
    )
    history = LastPassing.of(store, tree, context.run.suspects)
    if proposal := leads.best(findings.leads, findings.tried, history):
        yield proposal
        return
    for trial, test in findings.misses[:2]:
        change = change_between(*leads.versions(trial))
        result = f"The targets pass, but it breaks {one_line(test)}."
        attempt = attempt_at("search", trial.site.suspect, change, result)
        attempt.broke = test
        context.recorder.emit(attempt)
    result = f"None of {counted(findings.tried, 'small edit')} passed the tests."
    if not findings.tried:
        result = "No small edit could be tried: the targets did not run in a forked process."
    context.recorder.emit(Attempt(strategy="search", result=result))
    if not findings.tried:
        yield from leads.undo_culprit(editable)


def _python_targets(
    checks: list[Check], failures: list[Result]
) -> tuple[Check | None, list[Result]]:
    """Return a check that runs Python tests, and its targets if one is quick enough to repeat."""
    for check in checks:
        own = [f for f in failures if f.check == str(check) and _is_python(f, check)]
        if any(failure.hung or failure.seconds < BUDGET / 2 for failure in own):
            return check, own
    return None, []


def _is_python(failure: Result, check: Check) -> bool:
    probed = check.runner in ("pytest", "unittest") or failure.path.endswith(".py")
    return probed and failure.kind in ("test", "load")


def _sources(
    store: Store, tree: str, tests: TestFiles, suspects: Sequence[Suspect]
) -> dict[str, bytes]:
    """Return the suspects' files, and some beside them to learn the project's style from."""
    files = store.files(tree)
    paths = list(dict.fromkeys(suspect.path for suspect in suspects))
    folder = posixpath.dirname(paths[0])
    beside = (p for p in files if p.endswith(".py") and posixpath.dirname(p) == folder)
    others = [path for path in beside if path not in paths and path not in tests]
    wanted = [*paths, *others[:MOST_NEIGHBOURS]]
    blobs = store.read_blobs([files[path].blob for path in wanted])
    data = [blobs[files[path].blob] for path in wanted]
    sized = zip(wanted, data, accumulate(map(len, data)), strict=True)
    return {path: text for path, text, total in sized if path in paths or total < STYLE_BYTES}


class _Leads:
    """Verifies edits of the snapshot, and records what came of each."""

    def __init__(self, store: Store, verifier: Verifier, recorder: Recorder) -> None:
        self._store, self._verifier, self._recorder = store, verifier, recorder
        self._tree = verifier.baseline.tree

    def best(self, leads: list[Mutant], tried: int, history: LastPassing) -> Proposal | None:
        """Return the first lead that passes every check. Those that history supports go first."""
        supported = [lead for lead in leads if history.supports(lead)]
        supported.sort(key=lambda lead: bool(copied_value(lead, self._verifier.failures, history)))
        leads = [*supported, *(lead for lead in leads if lead not in supported)]
        for index, lead in enumerate(leads[:MOST_VERIFIED]):
            origin = self._origin(lead, leads[index + 1 :], history)
            place = lead.site.suspect.model_copy(update={"lines": [lead.first]})
            if proposal := self._verified(place, *self.versions(lead), origin, tried):
                return proposal
        return None

    def _origin(self, lead: Mutant, others: Sequence[Mutant], history: LastPassing) -> Origin:
        doubts = copied_value(lead, self._verifier.failures, history)
        supported = history.supports(lead)
        if lead.kind == "undo" or (supported and not lead.new):
            doubts += reverted_purpose(lead.path, *self.versions(lead))
        if supported and not history.restores(lead):
            apart = (o for o in others if o.kind != "undo" and o.site.node is not lead.site.node)
            if rival := next(filter(history.supports, apart), None):
                doubts.append(Doubt(kind="rival", path=rival.path, detail=str(rival)))
        return Origin(
            strategy="search",
            by_trial=True,
            in_history=supported,
            rivals=[str(other) for other in others[:MOST_RIVALS]],
            doubts=doubts,
        )

    def undo_culprit(self, suspects: list[Suspect]) -> Iterator[Proposal]:
        """Try the one edit that needs no knowledge of the language."""
        suspect = next((s for s in suspects if s.previous is not None), None)
        if not suspect:
            return
        old = self._store.read(self._tree, suspect.path) or b""
        new = suspect.restored(old)
        doubts = reverted_purpose(suspect.path, old, new)
        origin = Origin(strategy="search", by_trial=True, in_history=True, doubts=doubts)
        if proposal := self._verified(suspect, old, new, origin):
            yield proposal

    def _verified(
        self, lead: Suspect, old: bytes, new: bytes, origin: Origin, tried: int | None = None
    ) -> Proposal | None:
        """Return the edit if it passes. Models see its text only if it can stand alone."""
        tree = self._store.with_files(self._tree, {lead.path: new})
        # Where edits were `tried`, the forks have run the likeliest failures already.
        verdict = judge(self._verifier, tree, origin, thorough=tried is not None)
        attempt = attempt_at("search", lead, change_between(old, new), finding(verdict))
        if verdict.passes and tried is not None:
            attempt.result = f"Found among {counted(tried, 'small edit')}. {attempt.result}"
        attempt.broke = verdict.regressed[0].id if verdict.regressed else ""
        attempt.withheld = verdict.passes and not verdict.lacks_only_finish
        self._recorder.emit(attempt)
        return Proposal(origin=origin, verdict=verdict, lead=lead) if verdict.passes else None

    def versions(self, trial: Mutant) -> tuple[bytes, bytes]:
        data = self._store.read(self._tree, trial.path) or b""
        return data, trial.applied(data)
