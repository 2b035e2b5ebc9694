"""The record of accepts, kept in step with the repository even across a crash."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from git_reaper.app.accept.accepted import accepted_table
from git_reaper.app.project import MOVING, Project
from git_reaper.errors import EnvironmentFault, ReaperError, Refusal, UsageError
from git_reaper.folders import data_folder
from git_reaper.journal.tables import RecordTable
from git_reaper.records.acceptance import Move, Pending, RunStatus
from git_reaper.records.runs import Run
from git_reaper.repo import notes
from git_reaper.repo.changes import named
from git_reaper.repo.moving import recovery
from git_reaper.repo.moving.hooks import Listener
from git_reaper.repo.moving.move import HalfDone, clear_move, perform
from git_reaper.repo.moving.swapping import SavedMeanwhile
from git_reaper.repo.repository import Repository
from git_reaper.repo.retention import keep
from git_reaper.repo.store import Store

_PENDING = "move"
_PAUSES = (0.05, 0.5)  # seconds for another program to finish a save


class Busy(Refusal):
    """Another process is accepting, undoing or cleaning up."""


@contextmanager
def exclusively(project: Project, wait: float = 2) -> Iterator[str | None]:
    """Hold off other accepts in this repository, after ending any that a crash cut short."""
    lock = FileLock(data_folder("locks") / f"{project.repository.key}.accept")
    try:
        held = lock.acquire(timeout=wait)
    except Timeout:
        raise Busy("Another accept, undo or gc is going in this repository. Wait for it.") from None
    with held:
        yield _end_pending(project)


def recover(project: Project) -> str | None:
    """Finish or drop an accept or undo that was cut short. Return a line for the user if so."""
    if not _pending(project).keys():
        return None
    try:
        with exclusively(project, wait=0) as news:
            return news
    except Busy:
        return None
    except (ReaperError, OSError) as error:  # other commands must still work
        return f"An accept or undo was cut short, and cannot be finished yet: {error}"


def execute(project: Project, pending: Pending, listen: Listener) -> Pending:
    """Make a move, and return it as it was made. The caller holds `exclusively`."""
    pending.branch_last = True
    _failure_mark(project).unlink(missing_ok=True)
    try:
        _perform(project, pending, listen)
    except KeyboardInterrupt:
        if news := _end_pending(project):
            listen(news)
        raise
    except HalfDone:
        raise
    except (ReaperError, OSError) as error:
        with suppress(OSError):
            _failure_mark(project).touch()
        with suppress(ReaperError, OSError):  # the next command clears up instead
            _drop_failed(project, project.store, pending, listen)
        if isinstance(error, OSError):
            cause = f"Cannot write the change: {error}. Nothing was changed."
            raise EnvironmentFault(f"{cause} Put that right, and try again.") from error
        raise
    try:
        _clear_up(project, project.store, pending.acceptance.run, pending.move, listen)
        settle(project, pending)
    except (ReaperError, OSError) as error:
        listen(f"The change is made. The next `git reaper` command will record it: {error}")
    return pending


def _perform(project: Project, pending: Pending, listen: Listener) -> None:
    """A save that comes in between is merged in by the next attempt."""

    def record(move: Move) -> None:
        if pending.undo:
            pending.undo = move
        else:
            pending.acceptance.move = move
        run = project.journal.get(pending.acceptance.run)
        if run and run.snapshot:
            needed = {*pending.acceptance.move.trees, *move.trees, move.head.new}
            keep(project.store, run.snapshot, needed)
        _pending(project).put(_PENDING, pending)

    planned = pending.move
    for pause in _PAUSES:
        with suppress(SavedMeanwhile):
            perform(project.store, planned, record)
            return
        _clear_up(project, project.store, pending.acceptance.run, pending.move, listen)
        time.sleep(pause)
    perform(project.store, planned, record)


def _clear_up(project: Project, store: Store, run_id: str, move: Move, listen: Listener) -> None:
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
    kept = project.journal.folder(run_id) / "replaced" / name
    if saved := clear_move(store, move, kept):
        listen(f"You saved {named(saved)} as it was replaced. That version is in {kept}.")


def _failure_mark(project: Project) -> Path:
    """This empty file says that the pending move was taken back. A full disk has room for it."""
    return data_folder("locks") / f"{project.repository.key}.failed"


def _drop_failed(project: Project, store: Store, pending: Pending, listen: Listener) -> None:
    _clear_up(project, store, pending.acceptance.run, pending.move, listen)
    _pending(project).remove(_PENDING)
    _failure_mark(project).unlink(missing_ok=True)


def settle(project: Project, pending: Pending) -> None:
    """Write down a move that has been made. Doing so twice does no harm."""
    acceptance = pending.acceptance
    if not pending.undo:
        accepted_table(project).put(acceptance.id, acceptance)
    else:
        accepted_table(project).remove(acceptance.id)
    if run := project.journal.get(acceptance.run):
        if not pending.undo and not acceptance.remaining:
            run.disposition = "accepted"
        elif pending.undo and run.disposition == "accepted":
            run.disposition = "pending"
        _settle_status(run, pending)
        project.journal.save(run)
    if not pending.undo:
        notes.write_proofs(project.store, acceptance, run)
    _pending(project).remove(_PENDING)


def _settle_status(run: Run, pending: Pending) -> None:
    """A closed run has the status of what landed. An undo gives it back its own."""
    status, verdict = pending.acceptance.replaces, pending.acceptance.proof.verdict
    if not (status and verdict and run.proposal and run.series):
        return
    if not pending.undo:
        status = RunStatus(outcome=verdict.outcome, summary=verdict.summary, verdict=verdict)
    run.outcome, run.summary = status.outcome, status.summary
    run.proposal.verdict, run.series.untested = status.verdict, status.untested


def _end_pending(project: Project) -> str | None:
    if not (pending := _pending(project).get(_PENDING)):
        return None
    notices: list[str] = []
    if store := store_at(project, Path(pending.move.root)):
        if _failure_mark(project).exists():
            _drop_failed(project, store, pending, notices.append)
            return " ".join(notices) or None

        def clear_up(move: Move) -> None:
            _clear_up(project, store, pending.acceptance.run, move, notices.append)

        found = recovery.resume(store, pending, clear_up)
    else:
        found = recovery.Found(made=recovery.branch_has_moved(project.repository, pending.move))
    if found.made:
        settle(project, pending)
    else:
        _pending(project).remove(_PENDING)
    return " ".join([_describe(pending, found), *notices])


def store_at(project: Project, root: Path) -> Store | None:
    """The move may have been in another linked work tree, which may have gone since."""
    try:
        repository = Repository.discover(root)
    except UsageError:
        return None
    same = (repository.root, repository.common_dir) == (root, project.repository.common_dir)
    return Store(repository) if same else None


def _describe(pending: Pending, found: recovery.Found) -> str:
    verb, run = "undo" if pending.undo else "accept", pending.acceptance.run
    start = f"The {verb} of run {run} was cut short"
    again = f"`git reaper {verb} {run}`"
    if pending.acceptance.worktree and not pending.undo:
        again = f"`git reaper accept {run} --worktree`"
    if found.made and not found.lacking:
        return f"{start}, and is now finished."
    if found.made:
        where = f"your later work stays in {named(found.lacking)}, which may lack its change"
        return f"{start}. It is recorded as done, but {where}. See `git diff HEAD`."
    if found.taken_out:
        cause = f"a later commit took its change out of {named(found.taken_out)}"
        return f"{start}, and {cause}. Repeat it with {again}."
    if not found.holding:
        return f"{start}, and your files hold none of it. Repeat it with {again}."
    part = f", but not in {named(found.lacking)}" if found.lacking else ""
    held = f"Its change is in {named(found.holding)}{part}"
    return f"{start}, and made no commit. {held}. Finish it with {again}."


def _pending(project: Project) -> RecordTable[Pending]:
    return project.table(MOVING, Pending)
