"""Configures a CMake project as the user has: with their switches and their downloads."""

import os
import re
import shlex
from functools import cached_property
from pathlib import Path

from git_reaper.languages.c.ctest import CONFIGURE
from git_reaper.records.text import decode
from git_reaper.sandbox.environment import EnvironmentPart

_SWITCH = re.compile(r"^(?!CMAKE_|FETCHCONTENT_)(\w+:BOOL=\w+)\r?$", re.M)
_SOURCE = re.compile(r"^CMAKE_HOME_DIRECTORY:INTERNAL=(.*?)\r?$", re.M)


class CMakeEnvironment(EnvironmentPart):
    @cached_property
    def _cache(self) -> Path | None:
        """Return the settings file of the user's latest build that has tests."""
        if "CMakeLists.txt" not in self.shared.files:
            return None
        root = self.shared.root
        lists = (root.glob(f"{depth}CTestTestfile.cmake") for depth in ("", "*/", "*/*/"))
        caches = (file.with_name("CMakeCache.txt") for found in lists for file in found)
        own = (cache for cache in caches if cache.is_file() and _configures(cache, root))
        return max(own, key=os.path.getmtime, default=None)

    @cached_property
    def _downloads(self) -> list[Path]:
        """Return the sources that FetchContent has downloaded."""
        found = self._cache.parent.glob("_deps/*-src") if self._cache else ()
        return sorted(folder for folder in found if folder.resolve() == folder)

    def moves(self) -> dict[Path, Path]:
        return {folder: folder for folder in self._downloads}

    def borrowed(self) -> list[Path]:
        return self._downloads

    def watched(self) -> list[Path]:
        return [self._cache, *self._downloads] if self._cache else []

    def command(self, command: str) -> str:
        if not (self._cache and command.startswith(f"{CONFIGURE} && ")):
            return command
        values = _SWITCH.findall(decode(self._cache.read_bytes()))
        for folder in self._downloads:
            name = folder.name.removesuffix("-src").upper()
            values.append(f"FETCHCONTENT_SOURCE_DIR_{name}={folder}")
        options = shlex.join(f"-D{value}" for value in values)
        return f"{CONFIGURE} {options}{command.removeprefix(CONFIGURE)}"


def _configures(cache: Path, root: Path) -> bool:
    source = _SOURCE.search(decode(cache.read_bytes()))
    return source is not None and Path(source[1]).resolve() == root.resolve()
