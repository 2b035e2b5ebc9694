"""Finds the compiled modules of a project, and lends the build that belongs to a tree's sources."""

import hashlib
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import distribution
from pathlib import Path

from git_reaper.checks.manifests import upwards, within
from git_reaper.languages.python.interpreters import Interpreter, installed_from
from git_reaper.records.text import encode
from git_reaper.repo.store import Store
from git_reaper.sandbox.environment import Environment
from git_reaper.sandbox.layout import Copy

_SOURCE = re.compile(
    r"(?:\.(?:[chi]|cc|hh|[ch]pp|[ch]xx|inc|inl|cuh?|pyx|px[di]|f|f90|pyf|rs|s|zig)"
    r"(?:\.(?:in|tp|src))?|(?:^|/)(?:setup\.py|meson\.build|CMakeLists\.txt|Cargo\.(?:toml|lock)))$",
    re.IGNORECASE,
)
_TAGGED = re.compile(r"\.(?:cpython-|cp\d|pypy|abi3)[^/]*$")
Build = Mapping[str, Path]  # each module's file, by the repository path that it is lent at


@dataclass
class Extensions:
    """The compiled modules that the user has built of one project."""

    shared: Environment
    folder: str
    users_build: Build

    def __post_init__(self) -> None:
        self.lent = {name: Copy(file) for name, file in self.users_build.items()}
        self._users_sources = self.sources(self.shared.scratch.tree)
        self.lend(self.users_build if self.fits(self.shared.scratch.tree) else {})

    def sources(self, tree: str) -> dict[str, str]:
        """Return the blob of each file that the build may depend on."""
        files = self.shared.scratch.store.files(tree)
        own = (path for path in files if within(path, self.folder) and _SOURCE.search(path))
        return {path: files[path].blob for path in own}

    def key(self, tree: str) -> str:
        return hashlib.sha256(encode(repr((self.folder, self.sources(tree))))).hexdigest()[:16]

    def fits(self, tree: str) -> bool:
        """Say whether the user's own build was made from this tree's sources."""
        return self.sources(tree) == self._users_sources and self._up_to_date

    def lend(self, build: Build) -> None:
        """Have the next commands find these files, and no other build of the modules."""
        for name, copy in self.lent.items():
            source = build.get(name, self.shared.scratch.cache / "not built")
            if source != copy.source:
                copy.source, copy.written = source, ()

    @cached_property
    def _up_to_date(self) -> bool:
        """The run may have started from another commit than the user's files are at."""
        try:
            built = min(file.stat().st_mtime_ns for file in self.users_build.values())
            blobs = self.shared.scratch.store.read_blobs(self._users_sources.values())
            files = {self.shared.root / path: blob for path, blob in self._users_sources.items()}
            return all(
                file.stat().st_mtime_ns <= built
                and file.read_bytes().splitlines() == blobs[blob].splitlines()
                for file, blob in files.items()
            )
        except OSError:
            return False


def find_extensions(
    shared: Environment, interpreters: Mapping[str, Interpreter], packages: Mapping[str, Path]
) -> Iterator[Extensions]:
    """`interpreters` has that of each project, by the project's folder."""
    if not any(map(_SOURCE.search, shared.files)):
        return
    for folder, interpreter in interpreters.items():
        modules = dict(_installed(shared, folder, interpreter, packages))
        modules |= _in_place(shared, folder, interpreter)
        own = {
            name: file
            for name, file in modules.items()
            if next(filter(interpreters.__contains__, upwards(name)), None) == folder
            # Where Python source has been compiled, the source itself serves.
            if name not in shared.files and f"{module_of(name)}.py" not in shared.files
        }
        if own:
            yield Extensions(shared, folder, own)


def left_behind(store: Store, start: str, tree: str) -> list[str]:
    """Return the modules in the tree itself that are as at the start, unlike their source."""
    old, new = store.files(start), store.files(tree)
    kept = [p for p in new if p.endswith((".so", ".pyd")) and new[p] == old.get(p)]
    changed = (p for p in new if kept and new[p] != old.get(p) and _SOURCE.search(p))
    modules = set(map(module_of, changed))
    return [path for path in kept if module_of(path) in modules and _TAGGED.search(path)]


def own_setuptools() -> list[Path]:
    """Return the folders of reaper's setuptools, which builds are lent."""
    own = distribution("setuptools")
    tops = {file.parts[0] for file in own.files or ()}
    return [Path(str(own.locate_file(name))) for name in sorted(tops)]


def module_of(path: str) -> str:
    """Return a file's path without any of its endings."""
    folder, name = posixpath.split(path)
    return posixpath.join(folder, name.partition(".")[0])


def _is_extension(name: str, interpreter: Interpreter) -> bool:
    version = "".join(map(str, interpreter.version))
    return bool(re.search(rf"\.(?:(?:cpython-|cp|pypy){version}\D[^./]*|abi3)\.(?:so|pyd)$", name))


def _in_place(shared: Environment, folder: str, interpreter: Interpreter) -> dict[str, Path]:
    python = (path for path in shared.files if path.endswith(".py") and within(path, folder))
    places = {folder, posixpath.join(folder, "src"), *map(posixpath.dirname, python)}
    return {
        posixpath.join(place, name): shared.root / place / name
        for place in sorted(places)
        if os.path.isdir(shared.root / place)
        for name in os.listdir(shared.root / place)
        if _is_extension(name, interpreter)
    }


def _installed(
    shared: Environment, folder: str, interpreter: Interpreter, packages: Mapping[str, Path]
) -> Iterator[tuple[str, Path]]:
    """Yield the modules that an install put among the environment's packages."""
    for origin, package in installed_from(interpreter, shared.root):
        place = origin.relative_to(shared.root).as_posix().removeprefix(".")
        if shared.is_ignored(place):  # an archive, which tox and `build` make at the top
            place = ""
        for file in (package.files or ()) if place == folder else ():
            home = packages.get(file.parts[0], shared.scratch.path / folder)
            known = len(file.parts) == 1 or file.parts[0] in packages
            if known and _is_extension(file.name, interpreter):
                name = (home / file).relative_to(shared.scratch.path).as_posix()
                yield name, Path(file.locate())
