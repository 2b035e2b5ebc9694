"""The commands that work on a run in the state that it is in."""

from collections.abc import Iterator

from git_reaper.app.project import Project
from git_reaper.app.review.decisions import ReviewDecisions
from git_reaper.records.results import Outcome
from git_reaper.records.runs import Run
from git_reaper.verify.decide import lacks_only_consent

Steps = Iterator[tuple[str, str]]  # a command without its run, and what it does


def next_commands(project: Project, run: Run, shown: bool = False) -> dict[str, str]:
    """Each command with what it does. After `show`, that one is not among them."""
    return {f"git reaper {name} {run.id}": why for name, why in _steps(project, run, shown)}


def _steps(project: Project, run: Run, shown: bool) -> Steps:
    if run.outcome is None:
        yield from [("show -f", "follow it"), ("stop", "end it")]
    elif run.disposition not in ("accepted", "superseded") and not project.review(run).original:
        yield from _resuming(run)
    if not shown and (run.series or run.suspects):
        yield "show", "read the patches" if run.series else "see all the evidence"
    if run.disposition == "pending" and run.outcome:
        yield from _deciding(ReviewDecisions(project, run))
    elif run.disposition == "accepted":
        yield "undo", "take it back"
    elif run.outcome is Outcome.FAILED and run.usage.model_calls:
        yield "trace", "see what the model did"


def _resuming(run: Run) -> Steps:
    if run.awaiting:
        yield "resume --install", "approve the dependency, and go on"
        yield "resume --no-install", "go on without it"
    elif run.outcome in (Outcome.INTERRUPTED, Outcome.STALLED):
        yield "resume", "go on from here"
    elif run.outcome is Outcome.UNPROVEN and "agent" not in run.tried:
        named = " --model MODEL" if run.request.flags.get("model") == "none" else ""
        yield f"resume{named}", "let a model look for a fix of its own"


def _deciding(decisions: ReviewDecisions) -> Steps:
    run, dropped = decisions.run, decisions.labels("drop")
    assert run.outcome and run.series
    yield "review", "choose, edit and comment, hunk by hunk"
    if len(dropped) + len(decisions.landed) == len(decisions.hunks):
        yield "reject", "close it, since you dropped what is left"
    elif run.series.untested:
        yield "accept", "test your edits, and commit"
    elif run.stop and run.outcome.succeeded:
        yield "accept", f"write and stage it, for `git {run.stop.command} --continue`"
    elif run.outcome.succeeded:
        yield "accept", "test and commit what you have not dropped" if dropped else "commit"
    else:
        if not decisions.landed:
            yield "revise -m FEEDBACK", "try again"
        yield from _accepting_unproven(run)
    if decisions.landed:
        yield "undo", "take back what you have accepted"


def _accepting_unproven(run: Run) -> Steps:
    if not (proposal := run.proposal):
        return
    verdict = proposal.verdict
    partial = verdict.cleared and verdict.remaining and verdict.complete
    if lacks_only_consent(verdict):
        yield "accept --update-tests", "commit, with the changed tests"
    elif verdict.passes and proposal.origin.by_trial:
        yield "accept --force", "commit it, if you have read it and agree"
    elif partial and not (verdict.regressed or verdict.doubts):
        yield "accept --force", "commit what is fixed so far"
