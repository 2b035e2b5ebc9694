"""Runs, their events and their long texts."""

import hashlib
import json
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from git_reaper.errors import EnvironmentFault, Refusal, Remedy, UsageError
from git_reaper.folders import data_folder
from git_reaper.journal.damage import Damage
from git_reaper.journal.database import Database, journal_file
from git_reaper.journal.ownership import Ownership
from git_reaper.journal.tables import CACHE, R, RecordTable
from git_reaper.masking.sealing import from_row, seal, to_row, unseal
from git_reaper.records.activity import Activity
from git_reaper.records.base import Record
from git_reaper.records.events import EVENT_KINDS, Event
from git_reaper.records.results import Outcome
from git_reaper.records.runs import Disposition, Kind, Run, RunRequest


class Journal:
    """One for each user, holding every project."""

    def __init__(self) -> None:
        self._database = Database(journal_file())
        self.damage = Damage(self._database)
        self.ownership = Ownership(self._database)

    def close(self) -> None:
        self._database.close()

    def table(self, owner: str, name: str, kind: type[R]) -> RecordTable[R]:
        return RecordTable(self._database, self.damage, owner, name, kind)

    def read_tables(self, owner: str) -> None:
        """Read all of an owner's entries but its caches, so that damaged ones are noted."""
        sql = "SELECT DISTINCT shelf FROM shelves WHERE owner = ? AND shelf NOT GLOB ?"
        for (name,) in self._database.query(sql, owner, f"{CACHE}*"):
            self.table(owner, name, Record).all()

    def empty_caches(self, owner: str, before: float) -> None:
        sql = "DELETE FROM shelves WHERE owner = ? AND shelf GLOB ? AND stored < ?"
        self._database.query(sql, owner, f"{CACHE}*", before)

    def new_run(self, kind: Kind, project: str, root: Path, request: RunRequest) -> Run:
        """Return a run with an unused id. It is stored when first saved."""
        while self.has(name := secrets.token_hex(3)):
            pass
        place = str(root)
        return Run(
            id=name, kind=kind, project=project, root=place, started=time.time(), request=request
        )

    def save(self, run: Run) -> None:
        self._database.query(
            "INSERT INTO runs (id, project, kind, disposition, record) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE "
            "SET disposition = excluded.disposition, record = excluded.record",
            *(run.id, run.project, run.kind, run.disposition, to_row(run)),
        )

    def delete(self, run_id: str) -> None:
        with self._database.transaction():
            self._database.query("DELETE FROM shelves WHERE owner = ?", run_id)
            self._database.query("DELETE FROM runs WHERE id = ?", run_id)
        self._lock_path(run_id).unlink(missing_ok=True)
        self.stop_request(run_id).unlink(missing_ok=True)
        self.set_activity(run_id, None)
        shutil.rmtree(self.folder(run_id), ignore_errors=True)

    def folder(self, run_id: str) -> Path:
        """Return the place for a run's own files, which go when the run does."""
        return data_folder("runs") / run_id

    def has(self, run_id: str) -> bool:
        return bool(self._database.query("SELECT 1 FROM runs WHERE id = ?", run_id))

    def get(self, run_id: str) -> Run | None:
        return next(iter(self._select("id = ?", run_id)), None)

    def runs(
        self,
        project: str,
        limit: int = -1,
        kind: Kind | None = None,
        disposition: Disposition | None = None,
    ) -> list[Run]:
        """Return a project's runs, the newest first."""
        where = "project = ?1 AND (?2 IS NULL OR kind = ?2) AND (?3 IS NULL OR disposition = ?3)"
        sql = f"{where} ORDER BY number DESC LIMIT ?4"
        return self._select(sql, project, kind, disposition, limit)

    def each_run(self, project: str) -> Iterator[Run]:
        """Yield a project's runs, the newest first, and hold only one at a time."""
        sql = "SELECT id FROM runs WHERE project = ? ORDER BY number DESC"
        return filter(None, (self.get(name) for (name,) in self._database.query(sql, project)))

    def find(self, project: str, prefix: str | None = None, kind: Kind | None = None) -> Run:
        """Return the run that a unique prefix names; with none, the latest of this kind."""
        if prefix:
            where = "substr(id, 1, length(?2)) = ?2 LIMIT 5"
        else:
            where = "(?2 IS NULL OR kind = ?2) ORDER BY number DESC LIMIT 1"
        wanted = prefix.encode(errors="replace").decode() if prefix else kind
        found = self._rows(f"project = ?1 AND {where}", project, wanted)
        if not found and not prefix:
            raise UsageError("This repository has no such run yet. Start with `git reaper fix`.")
        if not found:
            remedy = Remedy("See `git reaper list`.", "It may have been cleaned away.")
            raise UsageError(f"No run here starts with {prefix!r}.", remedy)
        if len(found) > 1:
            names = ", ".join(name for name, _ in found)
            raise UsageError(f"Several runs start with {prefix!r}: {names}. Give more of the id.")
        [(name, record)] = found
        try:
            return self._settled(Run.from_json(from_row(record.decode())))
        except ValueError:
            remedy = Remedy("Name another run, or remove this one with `git reaper gc`.")
            raise EnvironmentFault(f"Run {name} is damaged in the journal.", remedy) from None

    def append(self, run_id: str, event: Event) -> None:
        event.at = time.time()
        sql = "INSERT INTO events (run, kind, record) VALUES (?, ?, ?) RETURNING seq"
        [(event.seq,)] = self._database.query(sql, run_id, type(event).__name__, to_row(event))

    def events(self, run_id: str, *kinds: type[Event], after: int = 0) -> list[Event]:
        names = json.dumps([kind.__name__ for kind in kinds] or list(EVENT_KINDS))
        rows = self._database.query(
            "SELECT seq, kind, CAST(record AS BLOB) FROM events WHERE run = ? AND seq > ? "
            "AND kind IN (SELECT value FROM json_each(?)) ORDER BY seq",
            *(run_id, after, names),
        )
        events = []
        for seq, kind, record in rows:
            try:
                events.append(EVENT_KINDS[kind].from_json(from_row(record.decode())))
                events[-1].seq = seq
            except ValueError:
                self.damage.note_event(run_id, seq)
        return events

    def store_text(self, run_id: str, text: str) -> str:
        """Keep a long or repeated text once, and return its key."""
        data = seal(text).encode("utf-8", "surrogatepass")
        key = hashlib.sha256(data).hexdigest()[:16]
        if not self._database.query("SELECT 1 FROM texts WHERE run = ? AND key = ?", run_id, key):
            sql = "INSERT OR IGNORE INTO texts VALUES (?, ?, ?)"
            self._database.query(sql, run_id, key, zlib.compress(data, 1))
        return key

    def text(self, run_id: str, key: str) -> str:
        sql = "SELECT body FROM texts WHERE run = ? AND key = ?"
        try:
            [(body,)] = self._database.query(sql, run_id, key)
            return unseal(zlib.decompress(body).decode("utf-8", "surrogatepass"))
        except (ValueError, TypeError, zlib.error):
            cause = f"A text of run {run_id} is damaged in the journal."
            raise EnvironmentFault(f"{cause} Start a new run.") from None

    @contextmanager
    def claim(self, run_id: str) -> Iterator[None]:
        """Mark the run as live. The system drops the mark if this process dies."""
        try:
            held = FileLock(self._lock_path(run_id), thread_local=False).acquire(timeout=0.5)
        except Timeout:
            raise Refusal(f"Run {run_id} is still going. Wait for it, or stop it.") from None
        with held:
            self.stop_request(run_id).unlink(missing_ok=True)
            self.set_activity(run_id, None)
            try:
                yield
            finally:
                self.set_activity(run_id, None)

    def set_activity(self, run_id: str, activity: Activity | None) -> None:
        """It changes with each token, so it is kept in a file, which wakes no database reader."""
        file = self._lock_path(run_id).with_suffix(".activity")
        with suppress(OSError):  # the run matters more than the news of it
            if activity is None:
                file.unlink()
            else:
                file.with_suffix(".new").write_text(activity.to_json())
                file.with_suffix(".new").replace(file)

    def activity(self, run_id: str) -> Activity | None:
        with suppress(OSError, ValueError):
            return Activity.from_json(self._lock_path(run_id).with_suffix(".activity").read_text())
        return None

    def stop_request(self, run_id: str) -> Path:
        """Return the file whose presence ends the run, from any process."""
        return self._lock_path(run_id).with_suffix(".stop")

    def is_live(self, run_id: str) -> bool:
        try:
            with FileLock(self._lock_path(run_id), timeout=0.02, poll_interval=0.005):
                return False
        except Timeout:
            return True

    def _lock_path(self, run_id: str) -> Path:
        return self._live_folder / run_id

    @cached_property
    def _live_folder(self) -> Path:
        return data_folder("live")

    def _rows(self, where: str, *values: object) -> list[tuple[str, bytes]]:
        # As bytes, because SQLite's module fails the whole query on one row that is not UTF-8.
        sql = f"SELECT id, CAST(record AS BLOB) FROM runs WHERE {where}"
        return self._database.query(sql, *values)

    def _select(self, where: str, *values: object) -> list[Run]:
        runs = []
        for name, record in self._rows(where, *values):
            try:
                runs.append(self._settled(Run.from_json(from_row(record.decode()))))
            except ValueError:
                self.damage.note_run(name)
        return runs

    def _settled(self, run: Run) -> Run:
        """A run that has no outcome and no process was killed."""
        if run.outcome is None and not self.is_live(run.id):
            # It may have ended since it was read.
            for (record,) in self._database.query("SELECT record FROM runs WHERE id = ?", run.id):
                run = Run.from_json(from_row(record))
            if run.outcome is None:
                run.outcome, run.summary = Outcome.INTERRUPTED, "Its process ended abruptly."
        return run
