"""Reaper's private objects, seen together with the user's."""

import io
import tempfile
import threading
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from git_reaper.errors import Refusal, UsageError
from git_reaper.folders import cache_folder, data_folder
from git_reaper.records.text import decode, encode
from git_reaper.repo import objects
from git_reaper.repo.answers import RecentAnswers, is_object_id
from git_reaper.repo.changes import LOG_FORMAT, Change, Commit, Conflict, parse_changes, parse_log
from git_reaper.repo.git import GitFailed, as_lines, configured, fields, line, quoted, terminated
from git_reaper.repo.objects import EXECUTABLE, FILE, FOLDER, GITLINK, SYMLINK, Entry, parents_of
from git_reaper.repo.repository import Repository
from git_reaper.repo.shared_lock import SharedLock

__all__ = ["Change", "Commit", "Conflict", "Entry", "Store"]

Edits = Mapping[str, bytes | Entry | None]

OBJECTS = "objects"

_LISTINGS_KEPT = 8
_FEW_OBJECTS = 20  # more at once are a pass over the project, which is not repeated soon
_DIFF = [
    *configured("core.quotePath=false", "diff.suppressBlankEmpty=false"),
    *("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"),
]
_MERGE = [
    *configured("merge.directoryRenames=false", "merge.renormalize=false"),
    *("merge-tree", "--write-tree", "-z", "--no-messages"),
]


class _Listing(NamedTuple):
    files: dict[str, Entry]
    gitlinks: dict[str, Entry]


class Store:
    """Whatever is written here stays out of the user's repository, and so out of any push."""

    def __init__(self, repository: Repository, folder: Path | None = None) -> None:
        self.repository = repository
        self.objects = folder or data_folder(OBJECTS, repository.key)
        self.variables = {
            "GIT_OBJECT_DIRECTORY": str(self.objects),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted(repository.objects),
        }
        self.lock = SharedLock(f"{self.objects.name}.objects")
        self._listings: dict[str, _Listing] = {}
        self._listing_lock = threading.Lock()
        self._answers = RecentAnswers()

    def git(self, *args: str, stdin: bytes | None = None, ok: Collection[int] = (0,)) -> bytes:
        return self.repository.git(*args, stdin=stdin, env=self.variables, ok=ok)

    def in_use(self) -> AbstractContextManager[None]:
        """Keep `gc` from freeing any object, even one that the journal does not name yet."""
        return self.lock.shared()

    def forget_answers(self) -> None:
        """A diff also depends on attributes and settings, which may change while a server runs."""
        self._answers = RecentAnswers()

    def submodule(self, path: str) -> "Store | None":
        repository = self.repository.submodule(path)
        return Store(repository, self.objects) if repository else None

    @property
    def empty_tree(self) -> str:
        return self._write_tree({})

    def tree_of(self, commit: str) -> str:
        return self.trees_of([commit])[0]

    def trees_of(self, commits: Sequence[str]) -> list[str]:
        names = (f"{commit}^{{tree}}" for commit in commits)
        return line(self._about(commits, "rev-parse", *names)).split()

    def present(self, ids: Iterable[str]) -> set[str]:
        answers = decode(self.git("cat-file", "--batch-check=%(objectname)", stdin=as_lines(ids)))
        return {answer for answer in answers.splitlines() if " " not in answer}

    def files(self, tree: str) -> dict[str, Entry]:
        """Return a tree's files and links, without its submodules. The result is shared."""
        return self._listing(tree).files

    def gitlinks(self, tree: str) -> dict[str, Entry]:
        return self._listing(tree).gitlinks

    def read(self, tree: str, path: str) -> bytes | None:
        entry = self.files(tree).get(path)
        return self.read_blobs([entry.blob]).get(entry.blob) if entry else None

    def read_blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        return self._read(ids, b"blob")

    def read_commits(self, ids: Iterable[str]) -> dict[str, bytes]:
        return self._read(ids, b"commit")

    def changes(self, old: str, new: str, renames: bool = True) -> list[Change]:
        options = ("-z", "-M" if renames else "--no-renames")
        raw = self._about([old, new], *_DIFF, *options, old, new, "--")
        return list(parse_changes(fields(raw)))

    def diff(
        self, old: str, new: str, paths: Sequence[str] = (), context: int = 3, binary: bool = False
    ) -> bytes:
        options = ["-p", "-M", f"-U{context}", *(["--binary"] if binary else [])]
        return self._about([old, new], *_DIFF, *options, old, new, "--", *paths)

    def with_files(self, tree: str, edits: Edits) -> str:
        """Return the tree with these paths written, or deleted for None. Bytes keep the mode."""
        for path in edits:
            if {"", ".", "..", ".git"} & set(path.lower().split("/")) or "\0" in path:
                raise Refusal(f"Git cannot hold the path {path!r}. Choose another name.")
        folders = {"", *(folder for path in edits for folder in parents_of(path))}
        bodies = self._read((f"{tree}:{folder}" for folder in folders), b"tree")
        algorithm = self.repository.object_format
        entries = {
            f: objects.parse_tree(bodies.get(f"{tree}:{f}", b""), algorithm) for f in folders
        }
        for path, content in edits.items():
            folder, _, name = path.rpartition("/")
            self._put(entries[folder], name, content)
        for path in sorted(folders - {""}, key=len, reverse=True):
            folder, _, name = path.rpartition("/")
            if entries[path]:
                entries[folder][name] = Entry(FOLDER, self._write_tree(entries[path]))
            elif name in entries[folder] and entries[folder][name].mode == FOLDER:
                del entries[folder][name]
        return self._write_tree(entries[""])

    def commit(self, tree: str, parent: str | None, message: str) -> str:
        """Write a private commit. Accepting makes the real ones, as the user."""
        who = f"git reaper <reaper@localhost> {int(time.time())} +0000"
        parents = [f"parent {parent}"] if parent else []
        text = message.replace("\0", "").rstrip("\n")
        lines = [f"tree {tree}", *parents, f"author {who}", f"committer {who}", "", text, ""]
        return self._write("commit", encode("\n".join(lines)))

    def merge(self, base: str, ours: str, theirs: str) -> str:
        """Return `ours` with what changed from `base` to `theirs`. All three are trees.

        A merge driver may drop a side and report success. Here that side is the user's uncommitted
        work or a tested fix, so no driver runs, not even git's own `union`.
        """
        tree, unmerged = self.merge_with_markers(base, ours, theirs)
        if unmerged:
            raise Conflict(list(dict.fromkeys(row.partition("\t")[2] for row in unmerged)))
        return tree

    def merge_with_markers(
        self, base: str, ours: str, theirs: str, style: str = "merge", marker_size: int = 7
    ) -> tuple[str, list[str]]:
        """Return the tree that git would check out, and its rows of `ls-files --unmerged`."""
        if base in (ours, theirs) or ours == theirs:
            return theirs if base == ours else ours, []
        command = [*configured(f"merge.conflictStyle={style}"), *_MERGE]
        # Before git 2.40, the only way to name a merge's base is to make it the sides' parent.
        parent = self.commit(base, None, "base")
        sides = [self.commit(tree, parent, "side") for tree in (ours, theirs)]
        with tempfile.TemporaryDirectory(dir=cache_folder("tmp")) as name:
            _make_driverless_git_folder(Path(name), self.repository.object_format, marker_size)
            env = self.variables | {"GIT_DIR": name}
            try:
                output = self.repository.git(*command, *sides, env=env, ok=(0, 1))
            except GitFailed:
                # A partial clone fetches the files that it lacks only through its own git folder.
                for side in sides:
                    self.git("diff-tree", "-r", "--shortstat", side)
                output = self.repository.git(*command, *sides, env=env, ok=(0, 1))
        if not output:
            raise GitFailed(_MERGE, 1, b"")
        tree, *unmerged = fields(output)
        return tree, [row for row in unmerged if row]

    def log(
        self, rev: str, paths: Sequence[str] = (), limit: int = 20, first_parent: bool = False
    ) -> list[Commit]:
        """Return history, the newest first. Each commit lists all of its files."""
        if rev.startswith("-"):
            raise UsageError(f"{rev!r} is not a revision. Name a commit or a range.")
        options = ["-z", f"--format={LOG_FORMAT}", f"--max-count={limit}", "--encoding=UTF-8"]
        options += ["--name-only", "--full-diff", "--root", "--no-renames", "--no-show-signature"]
        options += ["--diff-merges=first-parent"]
        options += ["--first-parent"] if first_parent else []
        log = self.git(*configured("log.follow=false"), "log", *options, rev, "--", *paths)
        return list(parse_log(fields(log)))

    def _about(self, names: Sequence[str], *args: str) -> bytes:
        """Ask git about the named objects, unless it has answered that lately."""
        if (answer := self._answers.get(args)) is None:
            answer = self.git(*args)
            if all(map(is_object_id, names)):
                self._answers.put(args, answer)
        return answer

    def _listing(self, tree: str) -> _Listing:
        with self._listing_lock:
            listing = self._listings.pop(tree, None) or self._list(tree)
            self._listings[tree] = listing
            if len(self._listings) > _LISTINGS_KEPT:
                del self._listings[next(iter(self._listings))]
            return listing

    def _list(self, tree: str) -> _Listing:
        """Trees in one run differ little, so each listing is made from the last."""
        if self._listings:
            with suppress(GitFailed):  # `gc` may have freed the last one
                return self._list_from(next(reversed(self._listings)), tree)
        rows = (row.partition("\t") for row in fields(self.git("ls-tree", "-rz", tree)))
        files = {path: Entry(about[:6], about.rpartition(" ")[2]) for about, _, path in rows}
        links = [path for path, entry in files.items() if entry.mode == GITLINK]
        return _Listing(files, {path: files.pop(path) for path in links})

    def _list_from(self, last: str, tree: str) -> _Listing:
        files, gitlinks = (dict(part) for part in self._listings[last])
        changes = self.changes(last, tree, renames=False)
        for change in changes:
            if change.status in "DT":
                del (gitlinks if change.old_mode == GITLINK else files)[change.path]
            if change.new:
                (gitlinks if change.new_mode == GITLINK else files)[change.path] = change.new
        if any(change.status in "AT" for change in changes):
            files = dict(sorted(files.items()))
        return _Listing(files, gitlinks)

    def _read(self, names: Iterable[str], kind: bytes) -> dict[str, bytes]:
        """Return the objects of one kind, by the name asked for."""
        known = {name: self._answers.get((kind, name)) for name in names}
        fresh = self._read_anew([name for name, body in known.items() if body is None], kind)
        for name, body in fresh.items() if len(fresh) <= _FEW_OBJECTS else ():
            if is_object_id(name.partition(":")[0]):
                self._answers.put((kind, name), body)
        return {name: body for name, body in (known | fresh).items() if body is not None}

    def _read_anew(self, asked: list[str], kind: bytes) -> dict[str, bytes]:
        if not asked:
            return {}
        output = io.BytesIO(
            self.git("cat-file", "--batch", "--buffer", "-z", stdin=terminated(asked))
        )
        found = {}
        for name in asked:
            header = output.readline().split()
            if len(header) == 3 and header[2].isdigit() and b":" not in header[0]:
                body = output.read(int(header[2]))
                output.readline()
                if header[1] == kind:
                    found[name] = body
            elif header[0].startswith(encode(name.partition(":")[0] + ":")):
                for _ in range(name.count("\n")):  # "NAME missing" spans as many lines as NAME
                    output.readline()
        return found

    def _put(self, entries: dict[str, Entry], name: str, content: bytes | Entry | None) -> None:
        if isinstance(content, bytes):
            kept = name in entries and entries[name].mode in (EXECUTABLE, SYMLINK)
            content = Entry(entries[name].mode if kept else FILE, self._write("blob", content))
        if content:
            entries[name] = content
        elif name in entries and entries[name].mode != FOLDER:
            del entries[name]

    def _write_tree(self, entries: dict[str, Entry]) -> str:
        return self._write("tree", objects.format_tree(entries))

    def _write(self, kind: str, body: bytes) -> str:
        return objects.write_loose(self.objects, self.repository.object_format, kind, body)


def _make_driverless_git_folder(folder: Path, object_format: str, marker_size: int) -> None:
    """Only a git folder's own `info/attributes` overrules every other attributes file."""
    for name in ("refs", "info"):
        (folder / name).mkdir()
    (folder / "HEAD").write_bytes(b"ref: refs/heads/none\n")
    (folder / "info" / "attributes").write_bytes(b"* merge conflict-marker-size=%d\n" % marker_size)
    config = f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {object_format}\n"
    (folder / "config").write_bytes(config.encode())
