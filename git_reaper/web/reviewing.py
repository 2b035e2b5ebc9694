"""Calls on a series."""

from git_reaper.app.accept import accept as accepting
from git_reaper.app.accept import reject as rejecting
from git_reaper.app.accept import undo as undoing
from git_reaper.app.accept.accepted import in_force
from git_reaper.app.carry import prepare_carry
from git_reaper.app.detach import detach
from git_reaper.app.project import Project
from git_reaper.app.review import amend
from git_reaper.app.review.decisions import ReviewDecisions
from git_reaper.app.review.readable import file_facts, readable
from git_reaper.app.review.revise import prepare_revision
from git_reaper.app.run_json import detailed_json, hunk_json, since_last_version
from git_reaper.errors import Refusal
from git_reaper.records import acceptance
from git_reaper.records.messages import Json
from git_reaper.records.review import Choice
from git_reaper.records.runs import Run, RunRequest
from git_reaper.series.hunks import PatchHunk, commits_of
from git_reaper.web.wire import Calls, PageWatcher


def series(project: Project, run: Run) -> Json:
    decisions = ReviewDecisions(project, run)
    report = detailed_json(project, run)
    shown = _as_shown(project, decisions.hunks)
    for patch in report["patches"]:
        patch["hunks"] = [hunk | shown.pop(0) for hunk in patch["hunks"]]
    if difference := since_last_version(project, run):
        report["since_last_version"] = _as_shown(project, difference)
    return report | {
        "resolves": run.stop and run.stop.command,
        "tip": commits_of(run)[-1],
        "untested": bool(run.series and run.series.untested),
        "review": decisions.to_json(),
        "first_lines": {hunk.label: hunk.line for hunk in decisions.hunks},
        "landed": sorted(decisions.landed),
        "accepts": [accepting.acceptance_json(each) for each in in_force(project, run)],
    }


def choose(project: Project, run: Run, hunks: list[str], choice: Choice | None) -> None:
    ReviewDecisions(project, run).choose(hunks, choice)


def comment(project: Project, run: Run, text: str, hunk: str | None = None) -> None:
    ReviewDecisions(project, run).comment(text, hunk)


def withdraw(project: Project, run: Run, text: str, path: str, line: int) -> None:
    decisions = ReviewDecisions(project, run)
    decisions.withdraw(
        [c for c in decisions.review.comments if (c.text, c.path, c.line) == (text, path, line)]
    )


def reword(project: Project, run: Run, patch: int, message: str) -> None:
    amend.reword(project, run, patch, message)


def verify(project: Project, run: Run, watcher: PageWatcher) -> None:
    amend.verify_again(project, run, watcher)


def restore(project: Project, run: Run) -> None:
    amend.restore(project, run)


def revise(project: Project, run: Run, message: str) -> str:
    return detach(project, prepare_revision(project, run, message, {})).id


def carry(project: Project, run: Run) -> str:
    return detach(project, prepare_carry(project, run, RunRequest())).id


def accept(
    project: Project,
    run: Run,
    watcher: PageWatcher,
    hunks: list[tuple[int, int]],
    worktree: bool = False,
    squash: bool = False,
    fixup: str | None = None,
) -> Json:
    dropped = ReviewDecisions(project, run).labels("drop")
    if any(f"{patch}.{hunk}" in dropped for patch, hunk in hunks):
        raise Refusal("A hunk was dropped since this page showed it. Look at the series again.")
    choice = acceptance.Choice(hunks=hunks, worktree=worktree, squash=squash, fixup=fixup)
    done = accepting.accept(project, run, choice, watcher)
    return accepting.acceptance_json(done) | {"notices": watcher.notices}


def undo(project: Project, run: Run, watcher: PageWatcher) -> Json:
    return undoing.undo_json(undoing.undo(project, run, watcher)) | {"notices": watcher.notices}


def reject(project: Project, run: Run, reason: str) -> None:
    rejecting.reject(project, run, reason)


def _as_shown(project: Project, hunks: list[PatchHunk]) -> list[Json]:
    return [
        hunk_json(shown) | {"facts": list(file_facts(shown.file)), "converted": shown is not hunk}
        for hunk, shown in zip(hunks, readable(project.store, hunks), strict=True)
    ]


CALLS: Calls = [
    *(series, choose, comment, withdraw, reword, verify, restore, revise),
    *(accept, carry, undo, reject),
]
