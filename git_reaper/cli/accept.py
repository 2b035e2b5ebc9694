"""`git reaper accept`, `undo` and `reject`."""

import re
import sys
from typing import Annotated

from typer import Argument, Option

from git_reaper.app.accept import accept as accepting
from git_reaper.app.accept import reject as rejecting
from git_reaper.app.accept import undo as undoing
from git_reaper.app.accept.resolution import next_step
from git_reaper.app.opening import open_project
from git_reaper.app.output import shown_line
from git_reaper.app.project import Project
from git_reaper.cli.options import JsonOption, UpdateTestsOption
from git_reaper.cli.progress import progress
from git_reaper.cli.screen import interactive, print_json
from git_reaper.errors import Refusal, UsageError
from git_reaper.records.acceptance import Acceptance, Choice, Proof
from git_reaper.records.runs import Run
from git_reaper.records.text import counted

SeriesArgument = Annotated[
    str | None,
    Argument(metavar="[RUN]", help="A run's id or a prefix of it. Default: the series that waits."),
]


def accept(
    run: SeriesArgument = None,
    patches: Annotated[
        list[int] | None, Option("--patch", metavar="N", help="Only this patch; repeatable.")
    ] = None,
    hunks: Annotated[
        list[str] | None, Option("--hunk", metavar="N.M", help="Hunk M of patch N; repeatable.")
    ] = None,
    worktree: Annotated[
        bool, Option("--worktree", help="Change your files, and commit nothing.")
    ] = False,
    squash: Annotated[bool, Option("--squash", help="Make one commit of it all.")] = False,
    fixup: Annotated[
        str | None,
        Option("--fixup", metavar="COMMIT", help="Make one fixup! commit, for git's autosquash."),
    ] = None,
    message: Annotated[
        str | None,
        Option("--message", "-m", metavar="TEXT", help="Make one commit, with this message."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Take a series that is not proven.")] = False,
    update_tests: UpdateTestsOption = False,
    no_retest: Annotated[
        bool, Option("--no-retest", help="Run no checks on a subset or a moved branch.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Commit a series to your branch. Your uncommitted work stays as it is.

    --json prints `run`, `branch`, `head`, `patches`, `remaining_hunks`, `outcome`, `summary`,
    `tested_tree`, `tested_again`, `with_uncommitted_tests`, `fixup`, `continue`, `install` and
    `worktree`.
    """
    choice = Choice(
        patches=patches or [],
        hunks=[_hunk_number(text) for text in hunks or []],
        worktree=worktree,
        force=force,
        update_tests=update_tests,
        verify=not no_retest,
        squash=squash,
        fixup=fixup,
        message=message,
    )
    project = open_project()
    chosen = _series(project, run, "accept")
    with progress() as watcher:
        acceptance = accepting.accept(project, chosen, choice, watcher)
    if as_json:
        print_json(accepting.acceptance_json(acceptance))
    else:
        print_acceptance(project, acceptance)


def undo(
    run: Annotated[
        str | None,
        Argument(metavar="[RUN]", help="A run's id or a prefix of it. Default: the last accepted."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Take back an accept. Pushed commits, or ones under later work, get a revert commit.

    In --json, `undone` says how: `reset` (the branch moved back), `revert`, `files` (after
    --worktree), `conflict` (it is back), or `nothing` (the change was already gone).
    """
    project = open_project()
    with progress() as watcher:
        done = undoing.undo(project, project.find(run) if run else None, watcher)
    report = undoing.undo_json(done)
    if as_json:
        print_json(report)
        return
    tip = done.move.head.new[:12]
    place = "in your files" if done.acceptance.worktree else "on your branch"
    how = {
        "files": "Took the change out of your files.",
        "conflict": "Brought the conflict back, in your files and the index.",
        "reset": f"Moved {_branch(done.move.branch)} back to {tip}.",
        "revert": f"Reverted with the new commit {tip}, so that no history is rewritten.",
        "nothing": f"The change was no longer {place}.",
    }
    resolved = report["undone"] == "conflict"
    again = (
        f"git reaper accept {done.acceptance.run}" if resolved else _accept_command(done.acceptance)
    )
    if not (done.acceptance.proof.holds or project.find(done.acceptance.run).exit_code == 0):
        again += " --force"
    elif (verdict := done.acceptance.proof.verdict) and verdict.consented:
        again += " --update-tests"
    effect = "resolves it again" if resolved else "brings it back"
    print(f"{how[report['undone']]} `{again}` {effect}.")


def reject(
    run: SeriesArgument = None,
    reason: Annotated[
        str, Option("--message", "-m", metavar="REASON", help="Why. Later runs are told.")
    ] = "",
    as_json: JsonOption = False,
) -> None:
    """Turn a series down."""
    project = open_project()
    rejected = rejecting.reject(project, _series(project, run, "reject"), reason)
    remembered = bool(reason.strip())
    if as_json:
        print_json({"run": rejected.id, "disposition": "rejected", "remembered": remembered})
    else:
        print(f"Rejected run {rejected.id}." + (" The reason is remembered." if remembered else ""))


def print_acceptance(project: Project, acceptance: Acceptance) -> None:
    stages = acceptance.move.stages
    if stages and acceptance.move.index:
        print("Wrote and staged the resolution, and committed nothing:")
    elif acceptance.worktree:
        print("Changed your files, and committed nothing:")
    else:
        print(f"Committed to {_branch(acceptance.move.branch)}:")
    for patch in acceptance.commits or acceptance.patches:
        shared = [p for p in acceptance.patches if p.commit and p.commit == patch.commit] or [patch]
        hunks = counted(sum(len(each.hunks) for each in shared), "hunk")
        part = "" if all(each.whole for each in shared) else f" ({hunks})"
        print(f"  {patch.commit[:12]} {shown_line(patch.subject)}{part}".replace("   ", "  ", 1))
    print(_tested(acceptance.proof))
    for command in acceptance.installs:
        print(f"It needs a new dependency. Install it with `{shown_line(command, 2000)}`.")
    if acceptance.remaining:
        left = counted(acceptance.remaining, "hunk")
        print(f"{left} left: `{_accept_command(acceptance)}` takes the rest.")
    if target := acceptance.fixup:
        start = f"{target[:12]}~" if project.repository.resolve(f"{target}~") else "--root"
        print(f"`git rebase -i --autosquash --autostash {start}` folds it in.")
    if stages:
        print(next_step(project.store, stages))
    print(f"`git reaper undo {acceptance.run}` takes this back.")


def _accept_command(acceptance: Acceptance) -> str:
    return f"git reaper accept {acceptance.run}" + (" --worktree" if acceptance.worktree else "")


def _tested(proof: Proof) -> str:
    if not proof.verdict:
        return "Not tested in this form."
    how = "Tested again" if proof.again else "Exactly as tested"
    extra = ", with your uncommitted tests" if proof.uncommitted_tests else ""
    return f"{how}{extra}: {proof.verdict.outcome}. {shown_line(proof.verdict.explanation, 400)}"


def _branch(ref: str | None) -> str:
    return shown_line(ref.removeprefix("refs/heads/")) if ref else "the detached HEAD"


def _hunk_number(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([0-9]{1,9})\.([0-9]{1,9})", text)):
        raise UsageError(f"--hunk cannot be {text!r}. Give a patch and its hunk, such as 1.2.")
    return int(found[1]), int(found[2])


def _series(project: Project, prefix: str | None, verb: str) -> Run:
    runs = [project.find(prefix)] if prefix else accepting.pending_runs(project)
    if len(runs) == 1:
        return runs[0]
    if not interactive():
        names = ", ".join(
            f"{run.id} ({run.outcome}: {shown_line(run.title, 40)})" for run in runs[:10]
        )
        raise UsageError(f"Several series are waiting: {names}. Name one: `git reaper {verb} RUN`.")
    for number, run in enumerate(runs, 1):
        print(f"{number:>3}  {run.id}  {run.outcome}  {shown_line(run.title, 55)}", file=sys.stderr)
    print(f"Which one to {verb}? [1-{len(runs)}] ", end="", file=sys.stderr, flush=True)
    answers = {key: run for n, run in enumerate(runs, 1) for key in (str(n), run.id)}
    if chosen := answers.get(sys.stdin.readline().strip()):
        return chosen
    raise Refusal(f"No series was chosen. Give its number, or run `git reaper {verb} RUN`.")
