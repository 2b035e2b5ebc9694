"""The files that say which packages a build uses, where the project leaves them out of git."""

import posixpath
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from git_reaper.repo.objects import parents_of
from git_reaper.sandbox.environment import Environment, EnvironmentPart
from git_reaper.sandbox.layout import Copy, Node


class IgnoredFiles(EnvironmentPart):
    """Lends copies of the user's files with these names, from beside a manifest or above it."""

    manifest: str
    names: tuple[str, ...]

    def supplies(self) -> dict[str, Node]:
        return {path: Copy(source) for path, source in self._sources.items()}

    def watched(self) -> Iterable[Path]:
        return self._sources.values()

    @cached_property
    def _sources(self) -> dict[str, Path]:
        shared = self.shared
        owners = shared.folders_with([self.manifest])
        folders = {folder for owner in owners for folder in ("", owner, *parents_of(owner))}
        paths = (posixpath.join(folder, name) for folder in sorted(folders) for name in self.names)
        return lendable(shared, paths)


def lendable(shared: Environment, paths: Iterable[str]) -> dict[str, Path]:
    """Return the user's own file for each of these paths that git ignores."""
    sources = {path: shared.root / path for path in paths if shared.is_ignored(path)}
    return {path: source for path, source in sources.items() if _is_plain_file(source)}


def _is_plain_file(path: Path) -> bool:
    """A link could lead to something that commands must not read."""
    return path.is_file() and not path.is_symlink()
