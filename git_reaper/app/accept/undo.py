"""`undo`: takes back an accept, and keeps whatever the user has done since."""

from pathlib import Path

from git_reaper.app.accept import acceptances
from git_reaper.app.accept.accept import listener
from git_reaper.app.accept.accepted import in_force
from git_reaper.app.accept.resolution import reopening_move
from git_reaper.app.project import Project
from git_reaper.errors import Refusal, Remedy, UsageError
from git_reaper.journal.recorder import Watcher
from git_reaper.records.acceptance import Acceptance, Move, Pending, TreeChange
from git_reaper.records.runs import Run
from git_reaper.records.text import one_line
from git_reaper.repo.changes import Conflict, named
from git_reaper.repo.moving.committing import CommitDraft, make_commits, require_identity
from git_reaper.repo.moving.hooks import Listener, after_commit
from git_reaper.repo.moving.move import UserState, applied_to, user_state
from git_reaper.repo.sharing import may_be_shared
from git_reaper.series.privacy import public


def undo(project: Project, run: Run | None = None, watcher: Watcher | None = None) -> Pending:
    """Take back the run's last accept; with no run, the last one in this work tree."""
    with acceptances.exclusively(project):
        acceptance = _last(project, run)
        listen = listener(watcher or Watcher(), project.find(acceptance.run))
        try:
            done = acceptances.execute(project, _plan(project, acceptance, listen), listen)
        except Conflict as conflict:
            cause = f"Your later work in {named(conflict.paths)} overlaps the accepted change."
            way = "take the change out by hand" if acceptance.worktree else "use `git revert`"
            raise Refusal(f"{cause} Nothing was changed. Set that work aside, or {way}.") from None
    if done.reverts:
        after_commit(project.repository, listen)
    return done


def undo_json(done: Pending) -> dict[str, str]:
    head, files = done.move.head, done.move.files
    moved = "revert" if done.reverts else "reset" if head.new != head.old else "nothing"
    how = "files" if done.acceptance.worktree and files.new != files.old else moved
    how = "conflict" if done.move.stages else how
    return {"run": done.acceptance.run, "undone": how, "head": head.new}


def _last(project: Project, run: Run | None) -> Acceptance:
    found = in_force(project, run)
    if here := [a for a in found if a.move.root == str(project.repository.root)]:
        return here[-1]
    if stranded := [a for a in found if not acceptances.store_at(project, Path(a.move.root))]:
        return stranded[-1]  # its work tree is gone, so any other may undo it
    if found:
        raise UsageError(f"The last accept was in {found[-1].move.root!r}. Undo it there.")
    subject = f"Nothing of run {run.id}" if run else "Nothing here"
    raise UsageError(
        f"{subject} has been accepted, so there is no undo.", Remedy("See `git reaper list`.")
    )


def _plan(project: Project, acceptance: Acceptance, listen: Listener) -> Pending:
    if acceptance.move.stages:
        return Pending(acceptance=acceptance, undo=reopening_move(project.store, acceptance.move))
    repository, made, state = project.repository, acceptance.move, user_state(project.store)
    move = Move(
        root=str(repository.root),
        branch=state.branch,
        head=TreeChange(old=state.head, new=state.head),
        index=made.index and made.index.reversed(),
        files=made.files.reversed(),
        reason=f"reaper: undo {acceptance.run}",
    )
    same_tree = made.root == move.root
    if acceptance.worktree:
        return Pending(acceptance=acceptance, undo=move if same_tree else _no_change(move, state))
    if state.branch != made.branch and not repository.is_ancestor(made.head.new, state.head):
        if not ((made.branch or same_tree) and repository.resolve(made.branch or made.head.new)):
            return Pending(acceptance=acceptance, undo=_no_change(move, state))
        where = made.branch.removeprefix("refs/heads/") if made.branch else made.head.new[:12]
        raise Refusal(f"The commits are on {where}, not here. Switch to it, and undo again.")
    at_tip = (state.head, state.branch) == (made.head.new, made.branch)
    if at_tip and not may_be_shared(repository, acceptance.commits[0].commit, made.branch):
        move.head.new = made.head.old
        return Pending(acceptance=acceptance, undo=move)
    move.head.new = _revert(project, acceptance, state, move, listen)
    return Pending(acceptance=acceptance, undo=move, reverts=move.head.new != state.head)


def _no_change(move: Move, state: UserState) -> Move:
    """The change went away with its work tree or branch, so the series is only reopened."""
    files = TreeChange(old=state.files, new=state.files)
    return move.model_copy(update={"index": None, "files": files})


def _revert(
    project: Project, acceptance: Acceptance, state: UserState, move: Move, listen: Listener
) -> str:
    """Return a new commit that takes the change out, and make the move follow it."""
    store, made = project.store, acceptance.move
    if not store.present([made.head.old, made.head.new]) >= {made.head.old, made.head.new}:
        raise Refusal("The accepted commits were rewritten and are gone. Use `git revert`.")
    after, before = store.trees_of([made.head.new, made.head.old])
    tree = store.merge(after, state.committed, before)
    change = TreeChange(old=state.committed, new=tree)
    tip = state.head  # if the user has taken the commits out already, their files stay as they are
    if tree != state.committed:
        require_identity(project.repository)
        for present in (state.staged, state.files):  # a conflict must come before any hook
            applied_to(store, present, change)
        [tip] = make_commits(
            store, state, [CommitDraft(tree, _message(project, acceptance))], listen
        )
    move.index = move.files = TreeChange(old=state.committed, new=store.tree_of(tip))
    return tip


def _message(project: Project, acceptance: Acceptance) -> str:
    """One commit is named as git names it. Several are named by what they were for."""
    commits, run = acceptance.commits, project.find(acceptance.run)
    title = public(commits[0].subject if len(commits) == 1 else run.title, [run.root])
    title = one_line(title.strip().partition("\n")[0], 200 if len(commits) == 1 else 63)
    lines = [f"This reverts commit {patch.commit}." for patch in reversed(commits)]
    return "\n".join([f'Revert "{title}"', "", *lines, ""])
