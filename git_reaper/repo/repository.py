"""The user's repository."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from git_reaper.errors import EnvironmentFault, UsageError
from git_reaper.records.text import decode
from git_reaper.repo import git
from git_reaper.repo.git import GitFailed, fields, line
from git_reaper.repo.identity import identify

OLDEST_GIT = (2, 38)

# No hook fires, and nothing is written beside what was asked for.
QUIET = [
    "--literal-pathspecs",
    "--no-optional-locks",
    *git.configured(
        f"core.hooksPath={os.devnull}",
        "hook.reference-transaction.enabled=false",
        "hook.post-index-change.enabled=false",
        "hook.post-checkout.enabled=false",
        "core.fsmonitor=false",
        "core.splitIndex=false",
        "core.safecrlf=false",
        "core.ignoreStat=false",
        "submodule.recurse=false",
        "gc.auto=0",
        "maintenance.auto=false",
    ),
]
_PLACES = (
    ["--show-toplevel"],
    ["--git-dir"],
    ["--git-common-dir"],
    ["--git-path", "objects"],
    ["--show-prefix"],
    ["--show-object-format"],
)


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path
    common_dir: Path
    objects: Path
    prefix: str  # the folder asked from, without a final slash; empty at the top
    object_format: str

    @classmethod
    def discover(cls, folder: Path) -> Self:
        """GIT_DIR and its kin are honoured for the current folder, which they describe."""
        if not folder.is_dir():
            raise UsageError(f"{str(folder)!r} is not a folder. Name a git work tree.")
        _check_version(folder)
        env = dict(os.environ) if folder.samefile(os.curdir) else git.environment()
        try:
            return cls._located(folder, env)
        except GitFailed as error:
            remedy = "Run this in a project's work tree, or start one with `git init`."
            if "dubious ownership" in error.complaint:
                remedy = "If you trust it, add it to git's safe.directory setting."
            raise UsageError(
                f"No git work tree can be used here: {error.complaint}. {remedy}"
            ) from None

    def submodule(self, path: str) -> Self | None:
        """Return the repository that is checked out at this path, if there is one."""
        folder = self.root / path
        try:
            found = (folder / ".git").exists() and self._located(folder, git.environment())
        except GitFailed:
            return None
        return found if found and found.root == folder else None

    @classmethod
    def _located(cls, folder: Path, env: Mapping[str, str]) -> Self:
        def ask(*options: str) -> str:
            return line(git.run(["rev-parse", "--path-format=absolute", *options], folder, env))

        answers = ask(*(word for place in _PLACES for word in place)).split("\n")
        if len(answers) != len(_PLACES):  # a path holds a newline
            answers = [ask(*place) for place in _PLACES]
        root, git_dir, common_dir, objects = (Path(answer).resolve() for answer in answers[:4])
        return cls(root, git_dir, common_dir, objects, answers[4].rstrip("/"), answers[5])

    @cached_property
    def key(self) -> str:
        """The name under which this repository's data is stored, wherever it is moved to."""
        return identify(self.common_dir)

    @property
    def index(self) -> Path:
        return self.git_dir / "index"

    def hooks_folder(self) -> Path:
        return Path(self.ask("rev-parse", "--path-format=absolute", "--git-path", "hooks"))

    def environment(self, extra: Mapping[str, str] | None = None) -> dict[str, str]:
        place = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.root)}
        return {**git.environment(), **place, "GIT_TERMINAL_PROMPT": "0", **(extra or {})}

    def git(
        self,
        *args: str,
        stdin: bytes | None = None,
        env: Mapping[str, str] | None = None,
        ok: Collection[int] = (0,),
        detached: bool = False,
    ) -> bytes:
        variables = self.environment(env)
        folder = Path(variables["GIT_WORK_TREE"])
        return git.run([*QUIET, *args], folder, variables, stdin, ok, detached)

    def ask(self, *args: str) -> str:
        """Return the answer to a question about settings, which QUIET would distort."""
        return line(git.run(args, self.root, self.environment(), ok=(0, 1)))

    def config(self, pattern: str = r"^reaper\.") -> list[tuple[str, str]]:
        entries = self.ask("config", "-z", "--get-regexp", pattern).split("\0")[:-1]
        return list(map(git.config_entry, entries))

    def head(self) -> str:
        if commit := self.resolve("HEAD"):
            return commit
        raise UsageError("This branch has no commit yet. Make one with `git commit` first.")

    def branch(self) -> str | None:
        return line(self.git("symbolic-ref", "-q", "HEAD", ok=(0, 1))) or None

    def resolve(self, rev: str) -> str | None:
        """Return the commit that a revision names."""
        peeled = rev if rev.startswith(":/") else f"{rev}^{{commit}}"
        found = self.git("rev-parse", "-q", "--verify", "--end-of-options", peeled, ok=(0, 1, 128))
        return line(found) if re.fullmatch(rb"[0-9a-f]+\n", found) else None

    def is_ancestor(self, commit: str, of: str) -> bool:
        return line(self.git("merge-base", commit, of, ok=(0, 1, 128))) == commit

    def ignored(self) -> list[str]:
        options = ("--others", "--ignored", "--exclude-standard", "--directory")
        paths = fields(self.git("ls-files", "-z", *options))
        # A folder that merely holds nothing but ignored files is listed ahead of those files.
        following = zip(paths, [*paths[1:], ""], strict=False)
        return [p for p, after in following if not (p.endswith("/") and after.startswith(p))]

    def identity(self) -> tuple[str, str]:
        """Return the author's name and address; a placeholder if git knows none."""
        ident = decode(self.git("var", "GIT_AUTHOR_IDENT", ok=(0, 128)))
        found = re.match(r"(.*) <(.*)>", ident)
        return (found[1], found[2]) if found else ("git reaper", "reaper@localhost")

    def pager(self) -> str | None:
        chosen = dict(self.config(r"^pager\.reaper$")).get("pager.reaper", "true")
        if not is_true(chosen):
            return None
        if chosen.lower() in ("true", "yes", "on", "1") or "GIT_PAGER" in os.environ:
            chosen = self.ask("var", "GIT_PAGER")
        return None if chosen in ("", "cat") else chosen

    def editor(self) -> str:
        if editor := line(self.git("var", "GIT_EDITOR", ok=(0, 1, 128))):
            return editor
        raise UsageError("No editor is set. Name one with `git config core.editor COMMAND`.")

    def colour(self, is_tty: bool) -> bool:
        automatic = is_tty and not os.environ.get("NO_COLOR")
        return self.ask("config", "--get-colorbool", "color.diff", str(automatic)) == "true"


def is_true(value: str) -> bool:
    return value.lower() not in ("", "false", "no", "off", "0")


def _check_version(folder: Path) -> None:
    version = git.git_version(folder)
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        needed = ".".join(map(str, OLDEST_GIT))
        raise EnvironmentFault(f"This is {version}, which is too old. Install {needed} or later.")
