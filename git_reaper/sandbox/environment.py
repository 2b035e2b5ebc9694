"""The project's real environment, lent to the scratch tree."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from git_reaper.languages.all_toolchains import toolchains
from git_reaper.records.results import Result
from git_reaper.repo.replica import lender_of
from git_reaper.repo.scratch.scratch import Scratch
from git_reaper.sandbox.included import folders_of, included
from git_reaper.sandbox.layout import Link, Node, restore
from git_reaper.sandbox.relocation import Relocation, named_paths
from git_reaper.settings import Settings


class EnvironmentPart:
    """One language's share of the environment. A language overrides what it has to lend."""

    def __init__(self, shared: Environment) -> None:
        self.shared = shared

    def moves(self) -> dict[Path, Path]:
        """Return where paths of the user's lead. One that stays where it is leads to itself."""
        return {}

    def prepare(self) -> None:
        """Build what lies outside the scratch tree, at first and whenever the installs change."""

    def supplies(self) -> dict[str, Node]:
        """Describe what goes into the scratch tree, by path."""
        return {}

    def cache_links(self) -> dict[str, str]:
        """Return the paths in the scratch tree that lead to a private cache, with its name."""
        return {}

    def borrowed(self) -> Iterable[Path]:
        """Return all of the user's that commands read."""
        return ()

    def watched(self) -> Iterable[Path]:
        """Return the paths that change when the user installs or edits a package."""
        return ()

    def package_folders(self) -> Iterable[Path]:
        """Return the lent folders that commands may want to write to."""
        return ()

    def copy_packages(self) -> bool:
        """Supply copies of those folders from now on. Say whether that is new."""
        return False

    def programs(self, folder: str) -> Iterable[Path]:
        """Return what goes first in PATH for a command in this folder."""
        return ()

    def variables(self, folder: str) -> dict[str, str]:
        return {}

    def derived_variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """Return the variables that are made from a command's others, such as its HOME."""
        return {}

    def home_files(self, caches: Path) -> dict[str, Node]:
        """Describe what goes into a command's home folder, by path."""
        return {}

    def command(self, command: str) -> str:
        return command

    def explain(self, failure: Result) -> str | None:
        """If the failure comes from how this part differs from the user's own, say so."""
        return None


Part = TypeVar("Part", bound=EnvironmentPart)


class Environment:
    def __init__(self, scratch: Scratch, settings: Settings, plugins: Path) -> None:
        repository = lender_of(scratch.store.repository)
        self.root = repository.root
        self.work_trees = {self.root}
        if repository.common_dir.name == ".git":
            self.work_trees.add(repository.common_dir.parent)
        self.files: Collection[str] = scratch.store.files(scratch.tree).keys()
        self._folders = folders_of(self.files)
        self.scratch = scratch
        self.plugins = plugins
        self.installs: list[Path] = []
        self.commands = settings.test
        self.named = named_paths(settings.test)
        self.included = included(self.root, settings.include, self.files)
        self.parts = [each.environment(self) for each in toolchains() if each.environment]
        self._links = {name: to for part in self.parts for name, to in part.cache_links().items()}
        self._prepare()
        self._neighbours = self._link_neighbours()

    def part(self, kind: type[Part]) -> Part:
        return next(part for part in self.parts if isinstance(part, kind))

    @cached_property
    def relocation(self) -> Relocation:
        """Where a path of the user's leads. Installed packages stay where they are."""
        moves = dict.fromkeys(self.work_trees, self.scratch.path)
        moves |= {path: path for path in (self.scratch.cache, self.scratch.path)}
        for part in self.parts:
            moves |= part.moves()
        return Relocation(moves)

    def overlay(self, installs: list[Path]) -> None:
        """Lay these installs, and no others, over the user's packages."""
        if installs != self.installs:
            self.installs = installs
            self._prepare()

    @property
    def package_folders(self) -> list[Path]:
        return [folder for part in self.parts for folder in part.package_folders()]

    def copy_packages(self) -> bool:
        """Replace the links to the user's packages with copies. Say whether that is new."""
        copied = [part for part in self.parts if part.copy_packages()]
        if copied:
            self._supplies = self._describe_supplies()
        return bool(copied)

    def command(self, command: str) -> str:
        """Point a command that was written for the user's work tree at the scratch tree."""
        for part in self.parts:
            command = part.command(command)
        return self.relocation.command(command)

    def borrowed(self) -> Iterator[Path]:
        """Yield all of the user's that commands read."""
        yield from self._neighbours
        yield from (p for p in self.named if self.relocation.path(p) == p and not p.is_socket())
        yield from (path for part in self.parts for path in part.borrowed())

    def supply(self, caches: Path) -> None:
        """Put everything lent in its place, undoing whatever a command has done to it."""
        links = {name: Link(str(caches / cache)) for name, cache in self._links.items()}
        for name, node in (self._supplies | links).items():
            path = self.scratch.path / name
            if Path(os.path.realpath(path.parent)) == path.parent and _can_be_folder(path.parent):
                path.parent.mkdir(parents=True, exist_ok=True)
                restore(path, node)

    def home_files(self, caches: Path) -> dict[str, Node]:
        return {name: node for part in self.parts for name, node in part.home_files(caches).items()}

    def explain(self, failure: Result) -> str | None:
        return next(filter(None, (part.explain(failure) for part in self.parts)), None)

    def stamps(self) -> list[tuple[str, int, int]]:
        """Return values that change when the user installs a package or edits what is lent."""
        watched = (path for part in self.parts for path in part.watched())
        present = filter(os.path.exists, (*watched, *self.included.sources))
        return [(str(path), path.stat().st_mtime_ns, path.stat().st_size) for path in present]

    def folders_with(self, names: Collection[str]) -> set[str]:
        ends = tuple(names)
        found = (posixpath.split(path) for path in self.files if path.endswith(ends))
        return {folder for folder, name in found if name in names}

    def is_ignored(self, folder: str) -> bool:
        return folder not in self.files and folder not in self._folders

    def _prepare(self) -> None:
        for part in self.parts:
            part.prepare()
        self._supplies = self._describe_supplies()
        self.scratch.supply([*self._supplies, *self._links])

    def _describe_supplies(self) -> dict[str, Node]:
        supplies = {name: node for part in self.parts for name, node in part.supplies().items()}
        taken = tuple(f"{name}/" for name in supplies)
        wanted = self.included.copies.items()
        return supplies | {name: node for name, node in wanted if not f"{name}/".startswith(taken)}

    def _link_neighbours(self) -> list[Path]:
        """An included `../library` has that name from the scratch tree too."""
        links = [
            self.scratch.path.with_name(path.name)
            for path in self.included.borrowed
            if path.parent == self.root.parent and path.name != self.scratch.path.name
        ]
        for link in links:
            restore(link, Link(str(self.root.with_name(link.name))))
        return links


def _can_be_folder(path: Path) -> bool:
    """A command may have put anything in the way. The next checkout clears it."""
    nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
