"""`resume`: continue a run from its last checkpoint."""

from git_reaper.app.conversations import turn_table
from git_reaper.app.project import Project
from git_reaper.errors import Refusal, Remedy, UsageError
from git_reaper.journal.recorder import Watcher
from git_reaper.records.results import Outcome
from git_reaper.records.runs import Flags, Run


def resume(project: Project, run: Run, watcher: Watcher | None = None, hint: str = "") -> Run:
    """Return the run that has the result. Only a turn of a chat may go on to another."""
    # Each kind loads only its own code, so that it starts sooner.
    if turn := turn_table(project, run).get(""):
        from git_reaper.app import chat

        return chat.execute(project, run, turn, watcher, hint)
    if run.kind == "ask":
        from git_reaper.app import ask

        return ask.execute(project, run, watcher, hint)
    from git_reaper.app import fix

    return fix.execute(project, run, watcher, hint)


def reopen(
    project: Project, run: Run, flags: Flags, download: bool = False, install: bool | None = None
) -> Run:
    """Check that a run can go on, and give it new flags, such as another model."""
    _require_unfinished(run)
    if project.review(run).original:  # the agent's last checkpoint lacks the edits
        raise Refusal(
            f"Resuming would lose your edits to run {run.id}.",
            Remedy(
                f"Build on them with `git reaper revise {run.id} -m FEEDBACK`, "
                f"or undo them in `git reaper review {run.id}`.",
                "Build on them with a revision, or undo them.",
                button="revise",
                run=run.id,
            ),
        )
    if install is not None:
        if not run.awaiting:
            raise UsageError(f"Run {run.id} has asked for no install. Resume it without the flag.")
        run.awaiting.approved = install
    run.request.add_flags(flags)
    run.request.download |= download
    project.settings().overridden(run.request.flags)
    if run.outcome is not Outcome.INTERRUPTED and "agent" in run.tried:
        run.tried.remove("agent")
    if run.outcome is not Outcome.INTERRUPTED and run.request.strategies:
        run.request.strategies.append("agent")
    return run


def _require_unfinished(run: Run) -> None:
    if run.kind == "check":
        raise UsageError(
            f"Run {run.id} is a report.", Remedy("Make a new one with `git reaper check`.")
        )
    if run.outcome is None:
        raise Refusal(
            f"Run {run.id} is still going.",
            Remedy(f"Watch it with `git reaper show -f {run.id}`.", button="open", run=run.id),
        )
    if run.disposition in ("accepted", "superseded"):
        raise UsageError(
            f"Run {run.id} is {run.disposition}.", Remedy("Start a new `git reaper fix`.")
        )
    if run.outcome.succeeded and not (run.answer and not run.answer.complete):
        revise = f"Change its series with `git reaper revise {run.id} -m FEEDBACK`."
        remedy = Remedy(revise, button="revise", run=run.id)
        raise UsageError(
            f"Run {run.id} ended as {run.outcome}; nothing is left to do.",
            remedy if run.series else Remedy("Start a new one."),
        )
