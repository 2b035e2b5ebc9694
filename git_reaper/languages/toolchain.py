"""What reaper needs to know to run a language's checks. Each language gives only what it has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from git_reaper.checks.configuration import SettingsFile
    from git_reaper.checks.job import Job
    from git_reaper.checks.manifests import Manifests
    from git_reaper.records.results import Result, Topic
    from git_reaper.sandbox.environment import EnvironmentPart
    from git_reaper.sandbox.installing import Installation
    from git_reaper.sandbox.sandbox import Sandbox

Commands = Iterable[tuple[str, str]]  # each with the folder that it runs in


@dataclass(frozen=True)
class Runner:
    """A test runner whose results reaper can read."""

    name: str  # stored in each check
    command: str  # a pattern for the words that start it
    run: Callable[[Job], list[Result]]
    # Given a command, its folder and the project: will reaper's options reach the runner?
    readable: Callable[[str, str, Manifests], bool] = lambda *_: True
    direct: bool = False  # a command that names it is sure to start no linter
    traces: tuple[str, ...] = ()  # the endings of the files whose lines it can trace
    implicit: bool = False  # it reports from inside any command, so it is tried on unknown ones
    no_tests_status: int | None = None


@dataclass(frozen=True)
class Linter:
    """A type checker, linter or compiler. All but the name and the topics are patterns."""

    name: str
    command: str
    topics: tuple[Topic, ...]
    complaint: str = ""  # where checks/diagnostics.py does not know the format
    section: str = ""  # where complaints are listed under a file: its `path`, then its `rows`
    gave_up: str = ""  # in the output, when it did not look at everything
    syntax_error: str = ""  # in a complaint that hides the others
    cache_variable: str = ""  # names a cache that trusts times to the second


@dataclass(frozen=True)
class Stack:
    """A pattern for one frame of a stack trace, with `path`, `line` and perhaps `symbol`."""

    frame: str
    outermost_first: bool = False
    loose: bool = False  # other languages' frames match it too, so it is tried last


@dataclass(frozen=True)
class Host:
    """What a toolchain takes from the user's machine, and the variables that steer it."""

    programs: tuple[str, ...] = ()  # a new version of one sets recorded results aside
    home_folders: str = ""  # those that commands may read, with spaces between them
    path_variables: str = ""  # these name more such folders
    usual_folders: Callable[[], Mapping[str, Path]] = dict  # by variable, as HOME is another
    credentials: Callable[[], Iterable[Path]] = tuple  # hidden, even inside those folders
    dropped: tuple[str, ...] = ()  # the variables that commands never get
    unattended: Mapping[str, str] = field(default_factory=dict)
    offline: Mapping[str, str] = field(default_factory=dict)
    caches: Mapping[str, str] = field(default_factory=dict)  # each variable's private folder


@dataclass(frozen=True)
class Toolchain:
    runners: Sequence[Runner] = ()
    linters: Sequence[Linter] = ()
    test_commands: Callable[[Manifests, Sandbox], Commands] = lambda *_: ()
    linter_commands: Callable[[Manifests, Topic], Commands] = lambda *_: ()
    version_command: Callable[[Manifests, Sandbox], str | None] = lambda *_: None
    # The texts of the project's scripts that a command starts in a folder.
    scripts: Callable[[str, str, Manifests], Iterable[str]] = lambda *_: ()
    # The parts of a file that decide what the checks run and accept.
    settings: Callable[[SettingsFile], list[object]] = lambda _: []

    stacks: Sequence[Stack] = ()
    library_paths: str = ""  # a pattern for the folders that hold other people's code
    refusals: Sequence[str] = ()  # patterns for the lines that say that a command cannot start
    # More such patterns, each with the next step, which the way to name a command completes.
    advised_refusals: Mapping[str, str] = field(default_factory=dict)
    missing_package: str = ""  # a pattern for an import's failure, whose group is the name
    declaring_files: str = ""  # a pattern for the files that would ask for that package

    host: Host = Host()
    environment: type[EnvironmentPart] | None = None
    # Raises if a command would load another copy of the project's code.
    check_imports: Callable[[str, Sandbox], None] = lambda *_: None
    installation: type[Installation] | None = None
    # Names the installer that a folder's project uses, where the language has several.
    choose_installer: Callable[[Manifests, str], str | None] = lambda *_: None
