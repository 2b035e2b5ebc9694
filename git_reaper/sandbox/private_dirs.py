"""The private folders that commands write to, beside the scratch tree."""

import hashlib
import os
import stat
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from git_reaper.errors import EnvironmentFault
from git_reaper.folders import cache_folder, data_folder
from git_reaper.records.text import encode
from git_reaper.repo.files import remove
from git_reaper.sandbox.layout import Content, Link, Node, nest, restore
from git_reaper.sandbox.policy import Policy

_GIT_CONFIG = Content(b"[user]\nname = git reaper\nemail = reaper@example.invalid\n")


@dataclass(frozen=True)
class PrivateDirs:
    """Checks have one set and a model's commands another, so that neither can touch the other's."""

    home: Path
    tmp: Path
    caches: Path  # kept from run to run

    @classmethod
    def prepare(cls, own: Path, name: str) -> Self:
        tag = hashlib.sha256(encode(str(own / name))).hexdigest()[:10]
        private_dirs = cls(own / name / "home", _temporary_top() / tag, own / name / "caches")
        remove(private_dirs.tmp)  # a killed run leaves it behind
        for folder in (private_dirs.home, private_dirs.tmp, private_dirs.caches):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return private_dirs

    def reset_home(self, layout: Node) -> None:
        """Tools take settings from here, so nothing that one command leaves may reach the next."""
        restore(self.home, layout)


def home_layout(policy: Policy, files: Mapping[str, Node] = {}) -> Node:
    """Describe a home folder with these files, and a link to each readable part of the user's."""
    home = Path.home().resolve()
    shown = [path for path, access in policy.rules.items() if access == "read"]
    own = cache_folder(), data_folder()
    paths = (p for p in (*shown, *policy.links) if home in p.parents)
    paths = (path for path in paths if not any(map(path.is_relative_to, own)))
    links: dict[tuple[str, ...], Node] = {p.relative_to(home).parts: Link(str(p)) for p in paths}
    made = {tuple(name.split("/")): node for name, node in files.items()}
    return nest({(".gitconfig",): _GIT_CONFIG, **made, **links})


def _temporary_top() -> Path:
    """The path is short, since tests make sockets in it and their names hold about 100 bytes."""
    if sys.platform == "win32":
        return Path(tempfile.gettempdir(), "reaper").resolve()
    system = "/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir()
    top = Path(system).resolve() / f"reaper-{os.getuid()}"
    top.mkdir(mode=0o700, exist_ok=True)
    status = top.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise EnvironmentFault(f"{top} is not a private folder of yours. Have it removed.")
    return top
