"""`gc`: frees old scratch trees, runs and caches."""

import secrets
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from git_reaper.app.accept import acceptances
from git_reaper.app.accept.accepted import in_force
from git_reaper.app.conversations import chat_table
from git_reaper.app.memory import recall
from git_reaper.app.project import ACCEPTED, Project
from git_reaper.errors import Refusal
from git_reaper.folders import cache_folder, data_folder
from git_reaper.journal.journal import Journal
from git_reaper.journal.tables import RecordTable
from git_reaper.records.acceptance import Acceptance
from git_reaper.records.base import Record
from git_reaper.records.results import Outcome
from git_reaper.records.runs import Run
from git_reaper.records.snapshots import Snapshot
from git_reaper.repo import identity, notes, retention
from git_reaper.repo.files import remove, size_of
from git_reaper.repo.git import GitFailed
from git_reaper.repo.pruning import prune
from git_reaper.repo.scratch.scratch import POOLS, try_lock
from git_reaper.repo.store import OBJECTS

DAY = 24 * 60 * 60
TREE_DAYS = 7
RUN_DAYS = 30
FULL_DISK_BYTES = 100 * 10**6  # with less than this free, idle trees go at any age
_STARTING_SECONDS = 600  # a run is prepared first, and only then has a process that claims it
_DISCARDED = "discarded"


class Freed(Record):
    runs: list[str] = []
    scratch_trees: int = 0
    bytes: int = 0  # of scratch trees, build caches and private objects
    kept_pending: list[str] = []  # old enough to go, but their series waits
    damaged: int = 0  # rows of the journal
    dry_run: bool = False


def free_cache(days: float | None = None, dry_run: bool = False) -> Freed:
    """Free every project's idle trees. This needs no space, and not even the journal."""
    freed, now = Freed(dry_run=dry_run), time.time()
    _free_trees(freed, now - DAY * _tree_days(days))
    for leftover in cache_folder().glob("tmp/*"):
        if _changed(leftover) < now - DAY:
            _free(freed, leftover)
    return freed


def collect(
    project: Project,
    days: float | None = None,
    pending: bool = False,
    dry_run: bool = False,
    so_far: Freed | None = None,
) -> Freed:
    """Free the cache, unless `so_far` says so, then old runs of this project and deleted ones."""
    freed, now = so_far or free_cache(days, dry_run), time.time()
    journal, key = project.journal, project.repository.key
    journal.damage.quiet = True
    before = now - DAY * (RUN_DAYS if days is None else days)
    with acceptances.exclusively(project):
        _free_runs(journal, key, freed, before, pending)
        _free_deleted_projects(project, freed, before, pending)
        _free_damaged(project, freed)
        if not dry_run:
            journal.empty_caches(key, before)
            freed.bytes += free_objects(project, 0 if days == 0 else _STARTING_SECONDS)
            _free_refs(project, freed, now - _STARTING_SECONDS)
    for folder in data_folder().glob("runs/*"):  # a kill can leave one without its run
        if _changed(folder) < now - _STARTING_SECONDS and not journal.has(folder.name):
            _free(freed, folder)
    return freed


def _tree_days(days: float | None) -> float:
    if days is not None:
        return days
    return 0 if shutil.disk_usage(cache_folder()).free < FULL_DISK_BYTES else TREE_DAYS


def _free_trees(freed: Freed, before: float) -> None:
    """A tree is renamed before it is deleted, so that no run is ever given half of one."""
    pools = cache_folder() / POOLS
    for rest in pools.glob(f"*/{_DISCARDED}-*"):
        _free(freed, rest)
    for slot in list(pools.glob("*/[0-9]*/")):
        if slot.is_dir() and _changed(slot) <= before and (lock := try_lock(slot)):
            try:
                if not freed.dry_run:
                    slot = slot.rename(slot.with_name(f"{_DISCARDED}-{secrets.token_hex(4)}"))
            except FileNotFoundError:  # another gc has taken it
                continue
            finally:
                lock.release()
            _free(freed, slot)
            freed.scratch_trees += 1


def _free_runs(journal: Journal, key: str, freed: Freed, before: float, pending: bool) -> None:
    needed = {a.run for a in _accepted(journal, key).all().values() if a.time >= before}
    for run in journal.each_run(key):  # the newest first, so a kept series keeps its versions
        old = run.started + run.seconds < before and run.id not in needed and not _is_starting(run)
        if old and run.disposition == "pending" and not pending:
            freed.kept_pending.append(run.id)
        elif old and _drop(journal, run, freed.dry_run):
            freed.runs.append(run.id)
            continue
        if run.request.revises:
            needed.add(run.request.revises)


def _is_starting(run: Run) -> bool:
    unclaimed = run.outcome is Outcome.INTERRUPTED and not run.seconds
    return unclaimed and time.time() - run.started < _STARTING_SECONDS


def _drop(journal: Journal, run: Run, dry_run: bool) -> bool:
    try:
        with journal.claim(run.id):
            if journal.get(run.id) != run and run.outcome is not Outcome.INTERRUPTED:
                return False  # it has changed since it was judged
            if not dry_run:
                _delete(journal, run.project, run.id)
    except Refusal:  # it is live
        return False
    return True


def _free_damaged(project: Project, freed: Freed) -> None:
    """Read all that the project has stored, and remove what cannot be read."""
    journal = project.journal
    for run in journal.each_run(project.repository.key):
        journal.events(run.id)
        journal.read_tables(run.id)
        project.review(run)
    journal.read_tables(project.repository.key)
    recall(project)
    chat_table(project).all()
    freed.damaged = journal.damage.count()
    freed.runs += sorted(journal.damage.runs)
    if not freed.dry_run:
        journal.damage.remove_events_and_entries()
        for run_id in journal.damage.runs:
            _delete(journal, project.repository.key, run_id)


def _delete(journal: Journal, key: str, run_id: str) -> None:
    table = _accepted(journal, key)
    for acceptance in table.all().values():
        if acceptance.run == run_id:
            table.remove(acceptance.id)
    journal.delete(run_id)


def _accepted(journal: Journal, key: str) -> RecordTable[Acceptance]:
    return journal.table(key, ACCEPTED, Acceptance)


def _free_refs(project: Project, freed: Freed, before: float) -> None:
    """Go by what the journal lacks, which covers a run that was killed before it was saved."""
    gone = {
        name: marker.commit
        for name, marker in retention.pins(project.repository).items()
        if (name in freed.runs or marker.time < before) and not project.journal.has(name)
    }
    notes.remove_notes(project.repository, gone.values())
    retention.unpin(project.repository, gone)


def free_objects(project: Project, grace: float) -> int:
    """Return the bytes freed. A run that is going may need anything, so then everything stays."""
    store = project.store
    with store.lock.alone() as alone, suppress(Refusal, GitFailed):
        if alone:
            clock = data_folder("locks") / f"{project.repository.key}.gc"
            time.sleep(0.02)  # files are stamped by a clock that ticks more coarsely than this
            clock.touch()
            size = size_of(store.objects)
            prune(store, _needs(project), clock.stat().st_mtime - grace)
            return max(size - size_of(store.objects), 0)
    return 0


def _needs(project: Project) -> Iterator[tuple[Snapshot, set[str]]]:
    for_undo: dict[str, set[str]] = defaultdict(set)
    for acceptance in in_force(project):
        for_undo[acceptance.run].update(acceptance.move.trees)
    for run in project.journal.each_run(project.repository.key):
        if project.journal.is_live(run.id):
            raise Refusal(f"Run {run.id} is still going.")
        tips = retention.tips_of(run, project.journal.events(run.id)) | for_undo[run.id]
        tips |= project.review(run).objects
        if run.snapshot:
            yield run.snapshot, tips


def _free_deleted_projects(project: Project, freed: Freed, before: float, pending: bool) -> None:
    """Memory and chats stay, since the repository may only be out of sight."""
    journal = project.journal
    stores = (folder.name for folder in data_folder(OBJECTS).iterdir())
    for key in dict.fromkeys([*journal.ownership.projects(), *identity.recorded_keys(), *stores]):
        if _still_exists(key, journal):
            continue
        _free_runs(journal, key, freed, before, pending)
        if not freed.dry_run:
            journal.empty_caches(key, before)
        if key not in journal.ownership.projects() or freed.dry_run:
            if all(run.id in freed.runs for run in journal.each_run(key)):
                _free(freed, data_folder(OBJECTS) / key)
            if not (freed.dry_run or journal.ownership.entries(key)):
                identity.forget(key)


def _still_exists(key: str, journal: Journal) -> bool:
    if identity.home_of(key):
        return identity.still_exists(key)
    # It has not been opened since the first release.
    return any(Path(run.root).exists() for run in journal.runs(key))


def _free(freed: Freed, path: Path) -> None:
    freed.bytes += size_of(path)
    if not freed.dry_run:
        with suppress(FileNotFoundError):  # another gc is deleting it too
            remove(path)


def _changed(path: Path) -> float:
    try:
        return path.lstat().st_mtime
    except FileNotFoundError:  # its owner has just removed it
        return float("inf")
