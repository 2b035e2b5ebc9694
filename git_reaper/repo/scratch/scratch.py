"""Scratch trees: pooled copies of the project, outside the repository."""

import io
import itertools
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from filelock import BaseFileLock, FileLock, Timeout

from git_reaper.errors import EnvironmentFault, UsageError
from git_reaper.folders import cache_folder
from git_reaper.records.snapshots import Snapshot
from git_reaper.records.text import decode, encode
from git_reaper.repo import git
from git_reaper.repo.files import make_parents
from git_reaper.repo.git import GitFailed, fields, terminated
from git_reaper.repo.repository import QUIET, Repository
from git_reaper.repo.retention import cut_lost_history
from git_reaper.repo.scratch.mirror import Mirror
from git_reaper.repo.scratch.throwaway import Throwaway
from git_reaper.repo.store import Store

POOLS = "scratch"

_GREP = [
    *git.configured("grep.column=false", "grep.fullName=true"),
    *("grep", "-nIz", "--no-color", "--no-textconv", "--no-recurse-submodules"),
]


class Match(NamedTuple):
    path: str
    line: int
    text: str


def try_lock(slot: Path) -> BaseFileLock | None:
    """Return the held lock of a slot in a pool, or None if it is in use."""
    lock = FileLock(f"{slot}.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


class Scratch:
    def __init__(self, store: Store, snapshot: Snapshot, slot: Path) -> None:
        self.store = store
        self.tree = snapshot.tree
        self.path = slot / "tree" / _folder_name(store.repository)
        self.cache = slot / "cache"  # for build caches, which outlast the lease
        self._slot = slot
        self._record = slot / "supplied"
        self.supplied = set(fields(self._record.read_bytes()) if self._record.exists() else ())
        self.cache.mkdir(parents=True, exist_ok=True)
        slot.touch()  # `gc` goes by when a slot was last leased
        self._mirror = Mirror(store, self.path, slot / "index", snapshot)
        self._throwaway = Throwaway(store, snapshot, self.path, slot / "staged")
        self.readable = self._throwaway.alternates
        self.checkout(snapshot.tree, staged=True)

    @classmethod
    @contextmanager
    def lease(cls, store: Store, snapshot: Snapshot) -> Iterator[Self]:
        """Yield the first free tree of the project's pool, checked out at the snapshot."""
        pool = cache_folder(POOLS, store.repository.key)
        slots = (pool / str(number) for number in itertools.count())
        slot, lock = next((slot, lock) for slot in slots if (lock := try_lock(slot)))
        try:
            with store.in_use():
                cut_lost_history(store, snapshot.head)
                yield cls(store, snapshot, slot)
        finally:
            lock.release()

    def supply(self, paths: Iterable[str]) -> None:
        """Name what is put here beside the tree. It is never swept, and enters no checkpoint.

        What an earlier lease supplied stays if it is named again, and goes if it is not.
        """
        earlier, self.supplied = self.supplied, {path.rstrip("/") for path in paths}
        if earlier - self.supplied:
            self._reset(self.tree)
        for path in self.supplied:
            make_parents(self.path, path)
        self._record.write_bytes(terminated(self.supplied))
        self._throwaway.rebuild(self.supplied)

    def checkout(self, tree: str, staged: bool = False) -> None:
        """Leave exactly this tree and what is supplied. Ignored files go too.

        To a command's git, what differs from the last `staged` tree is unstaged.
        """
        self._reset(tree)
        if staged:
            shutil.copy2(self._slot / "index", self._slot / "staged")
        self._throwaway.rebuild(self.supplied)

    def checkpoint(self, paths: Sequence[str] | None = None) -> str:
        """Return the tree that is on disk, looking only at `paths` if they are given."""
        if paths is None or paths:
            self.tree = self._mirror.record(self.tree, paths or (), self.supplied)
        return self.tree

    def grep(
        self, pattern: str, path: str = "", fixed: bool = False, limit: int = 200
    ) -> list[Match]:
        """Search the files of the last checkpoint, with a Perl-style pattern or a fixed text."""
        if "\0" in pattern + path:
            raise UsageError("A search cannot hold a NUL character. Leave it out.")
        rest = [f"--max-count={limit}", "-e", pattern, "--", path or "."]
        try:
            try:
                return self._matches(["-F" if fixed else "-P", *rest], limit)
            except GitFailed as error:
                if "USE_LIBPCRE" not in error.output:
                    raise
                return self._matches(["-E", *rest], limit)
        except GitFailed as error:
            raise UsageError(f"Cannot search: {error.complaint}. Correct the pattern.") from None

    def count_matches(self, words: Sequence[str]) -> dict[str, int]:
        """Return how many lines of each file hold any of the words, in either case."""
        if not words:
            return {}
        asked = encode("\n".join(words))
        output = self._mirror.files.git(*_GREP, "-ciF", "-f", "-", stdin=asked, ok=(0, 1))
        return {path: int(n) for path, n in re.findall(r"([^\0]+)\0(\d+)\n", decode(output))}

    def _matches(self, options: list[str], limit: int) -> list[Match]:
        files = self._mirror.files
        args = [*QUIET, *files.options, *_GREP, *options]
        env = self.store.repository.environment(files.variables)
        with git.started(args, self.path, env) as process:
            assert isinstance(process.stdout, io.BufferedReader)
            matches = list(itertools.islice(_parse_matches(process.stdout), limit))
            if not matches and (errors := process.communicate()[1]) and process.returncode > 1:
                raise GitFailed(args, process.returncode, errors)
        return matches

    def _reset(self, tree: str) -> None:
        spared = [".git", *self.supplied]
        try:
            try:
                self._mirror.reset(tree, spared)
            except (GitFailed, OSError):
                # A killed run can leave the index damaged. Without one, git writes every file.
                for index in self._slot.glob("index*"):
                    index.unlink(missing_ok=True)
                self._mirror.reset(tree, spared)
        except OSError as error:
            cause = f"Cannot write the scratch tree {self.path}: {error.strerror}."
            raise EnvironmentFault(f"{cause} Free it with `git reaper gc --all`.") from error
        self.tree = tree


def _folder_name(repository: Repository) -> str:
    """The folder has the project's name, which some tools take for the package's."""
    home = repository.common_dir
    return re.sub(r"[^\w.-]", "_", home.parent.name if home.name[0] == "." else home.name) or "_"


def _parse_matches(output: Iterable[bytes]) -> Iterator[Match]:
    row = b""
    for part in output:
        row += part
        if row.count(0) >= 2:  # else the newline was in the path
            path, number, text = decode(row).split("\0", 2)
            yield Match(path, int(number), text.rstrip("\r\n"))
            row = b""
