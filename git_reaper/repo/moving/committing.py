"""Real commits, as the user would make them. They stay private until a move publishes them."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from git_reaper.errors import Refusal, UsageError
from git_reaper.records.snapshots import Snapshot
from git_reaper.records.text import encode
from git_reaper.repo.git import GitFailed, configured, line
from git_reaper.repo.moving.hooks import HookRunner, Listener, has_commit_hooks
from git_reaper.repo.moving.move import UserState
from git_reaper.repo.repository import Repository, is_true
from git_reaper.repo.store import Store


class CommitDraft(NamedTuple):
    tree: str
    message: str


def require_identity(repository: Repository) -> None:
    try:
        for role in ("AUTHOR", "COMMITTER"):
            repository.git("var", f"GIT_{role}_IDENT")
    except GitFailed:
        remedy = "Set it with `git config user.name NAME` and `git config user.email ADDRESS`."
        raise UsageError(f"Git has no identity to commit with. {remedy}") from None


def make_commits(
    store: Store, state: UserState, drafts: Sequence[CommitDraft], listen: Listener
) -> list[str]:
    """Commit each draft on the one before. Hooks may change its tree and its message."""
    signing = is_true(dict(store.repository.config(r"^commit\.gpgsign$")).get("commit.gpgsign", ""))
    head = Snapshot(head=state.head, branch=state.branch, tree=state.committed, commit=state.head)
    with ExitStack() as stack:
        hooks = None
        if has_commit_hooks(store.repository):
            hooks = stack.enter_context(HookRunner.open(store, head, listen))
        commits, drafted, tree = [state.head], state.committed, state.committed
        for draft in drafts:
            tree = draft.tree if tree == drafted else _carried(store, tree, drafted, draft.tree)
            drafted, message = draft
            if hooks:
                tree, message = hooks.run(commits[-1], tree, message)
            commits.append(_commit(store, commits[-1], CommitDraft(tree, message), signing))
    return commits[1:]


def _carried(store: Store, tree: str, old: str, new: str) -> str:
    """Keep a hook's earlier corrections. It sees the files that change here once more."""
    return store.with_files(tree, {c.path: c.new for c in store.changes(old, new, renames=False)})


def _commit(store: Store, parent: str, draft: CommitDraft, signing: bool) -> str:
    if not draft.message.strip():
        raise Refusal("A hook left the commit message empty, so nothing was changed. Check it.")
    args = [*configured("i18n.commitEncoding=UTF-8"), "commit-tree", draft.tree, "-p", parent]
    try:
        return line(store.git(*args, *(["-S"] if signing else []), stdin=encode(draft.message)))
    except GitFailed as error:
        if not signing:
            raise
        remedy = "Nothing was changed. Get `git commit -S` working, and try again."
        raise Refusal(f"The commit could not be signed: {error.complaint}. {remedy}") from error
