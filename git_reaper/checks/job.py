"""One run of one check: what a runner is asked for, and what it works with."""

import os
import posixpath
import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from git_reaper.records.results import Check, Frame, Result
from git_reaper.records.text import decode, encode, without_colour
from git_reaper.repo.scratch.scratch import Scratch
from git_reaper.sandbox.files import Files
from git_reaper.sandbox.sandbox import Completed, Sandbox

LARGEST_REPORT = 64 << 20
MOST_RESTARTS = 20  # after tests that take their process down
LONGEST_DETAIL = 12_000
Trace = dict[str, list[tuple[str, int]]]  # the lines that each test ran, the most recent last


@dataclass
class Timeouts:
    """How long a command may take, and how much CPU time a test may, in seconds."""

    command: float
    test: float
    tests: Mapping[str, float] = field(default_factory=dict)


@dataclass
class Job:
    check: Check
    sandbox: Sandbox
    scratch: Scratch
    tree: str  # checked out already
    timeouts: Timeouts
    only: list[Result] | None = None  # a runner that cannot select sets this back to None
    tracing: bool = False
    variables: Mapping[str, str] = field(default_factory=dict)  # for every command
    left_out: tuple[str, ...] = ()  # how the ids start, with `::` after them, that need not run
    working: set[str] = field(default_factory=set)  # the ways to start the check that gave reports
    trace: Trace = field(default_factory=dict)
    runs: list[Completed] = field(default_factory=list)
    output: str = ""  # of the last run, as plain text
    began: float = field(default_factory=time.time)

    @property
    def root(self) -> Path:
        return self.scratch.path

    @property
    def whole_id(self) -> str:
        """Return the id of a result that stands for the whole check."""
        return f"$ {self.check}"

    @cached_property
    def files(self) -> Mapping[str, object]:
        return self.scratch.store.files(self.tree)

    @property
    def seconds(self) -> float:
        return sum(run.seconds for run in self.runs)

    def source(self, path: str) -> str:
        return decode(self.scratch.store.read(self.tree, path) or b"")

    def execute(
        self, command: str, env: Mapping[str, str] = {}, prepend: Mapping[str, str] = {}
    ) -> Completed:
        left = max(self.timeouts.command - self.seconds, 0.1)
        folder, env = self.check.folder, {**self.variables, **env}
        done = self.sandbox.run(command, timeout=left, folder=folder, env=env, prepend=prepend)
        self.runs.append(done)
        self.output = without_colour(done.output).replace("\r\n", "\n")
        return done

    def extended(self, variable: str, *options: str) -> str:
        """Return the user's value of a variable such as GOFLAGS, with more options."""
        return " ".join([os.environ.get(variable, ""), *options]).strip()

    def temporary(self, suffix: str) -> str:
        """Return a name in the sandbox's temporary folder that no earlier report has."""
        return f"check-{secrets.token_hex(6)}{suffix}"

    def write(self, name: str, text: str) -> str:
        Files(self.sandbox.tmp).write(name, encode(text))
        return str(self.sandbox.tmp / name)

    def collect(self, name: str) -> str:
        """Read a report from the temporary folder, and remove it."""
        data = self.sandbox.read_tmp(name, LARGEST_REPORT)
        if data is not None:
            (self.sandbox.tmp / name).unlink(missing_ok=True)
        return decode(data or b"")

    def locate(self, path: str, folder: str | None = None) -> str | None:
        """Return the repository's file that a tool means by this path."""
        path = path.removeprefix("file://")
        if posixpath.isabs(path) or path[1:3] == ":\\":
            found = self.sandbox.relative(path)
            return found if found in self.files else None
        start = self.check.folder if folder is None else folder
        for guess in (posixpath.normpath(posixpath.join(start, path)), posixpath.normpath(path)):
            if guess in self.files:
                return guess
        same_name = self._by_name.get(posixpath.basename(path), [])
        endings = [file for file in same_name if file.endswith(f"/{path.removeprefix('./')}")]
        return endings[0] if len(endings) == 1 else None

    def frames(self, places: Iterable[Frame], folder: str | None = None) -> list[Frame]:
        """Keep the places that are in the repository, each once."""
        found = {
            (path, place.line): Frame(path=path, line=place.line, symbol=place.symbol)
            for place in places
            if (path := self.locate(place.path, folder))
        }
        return list(found.values())

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for path in self.files:
            names.setdefault(posixpath.basename(path), []).append(path)
        return names


def clipped(text: str) -> str:
    half = LONGEST_DETAIL // 2
    return text.strip() if len(text) <= LONGEST_DETAIL else f"{text[:half]}\n[...]\n{text[-half:]}"
