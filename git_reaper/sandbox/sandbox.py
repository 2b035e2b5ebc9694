"""Runs the project's commands in the scratch tree: confined, supervised and supplied."""

import hashlib
import os
import shlex
import shutil
import stat
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self, TypedDict, Unpack

from git_reaper.journal.recorder import Recorder
from git_reaper.languages.all_toolchains import hosts, toolchains
from git_reaper.masking.values import is_secret
from git_reaper.records.dependencies import Install
from git_reaper.records.text import encode, one_line
from git_reaper.repo.files import remove
from git_reaper.repo.replica import withheld_from
from git_reaper.repo.scratch.scratch import Scratch
from git_reaper.sandbox import installs, mechanisms, variables
from git_reaper.sandbox.causes import Causes
from git_reaper.sandbox.environment import Environment
from git_reaper.sandbox.files import FileRefused, Files
from git_reaper.sandbox.installing import (
    Installation,
    home_variables,
    installation_for,
    without_credentials,
)
from git_reaper.sandbox.layout import Node, contents, restore
from git_reaper.sandbox.network import Network, ServiceLock
from git_reaper.sandbox.policy import Policy, closed_policy
from git_reaper.sandbox.private_dirs import PrivateDirs, home_layout
from git_reaper.sandbox.process import Completed, Running
from git_reaper.sandbox.toolchains import toolchain_folders, toolchain_variables
from git_reaper.settings import Settings

__all__ = ["Completed", "Running", "Sandbox"]


class Options(TypedDict, total=False):
    folder: str
    env: Mapping[str, str]
    prepend: Mapping[str, str]  # goes first in path lists such as PYTHONPATH
    by_model: bool  # a model wrote the command, so it is kept apart from the checks


class Sandbox:
    """Any thread may use it."""

    def __init__(self, scratch: Scratch, settings: Settings, recorder: Recorder) -> None:
        self._scratch = scratch
        self._settings = settings
        self._recorder = recorder
        self._network = Network.parse(settings.network)
        self._requested = variables.requested(settings.env)
        self.mechanism: str = mechanisms.choose(settings.sandbox)
        self.exclusive = self._network.shared
        self._consent = mechanisms.Consent(self.mechanism, recorder)
        self._service_lock = ServiceLock(self._network, scratch.store.repository.key, recorder)
        self._checks = PrivateDirs.prepare(scratch.cache, "checks")
        self._model = PrivateDirs.prepare(scratch.cache, "model")
        self.tmp = self._checks.tmp
        self._plugins = self.tmp / "python"
        self._plugins.mkdir()
        (scratch.cache / "python").mkdir(exist_ok=True)
        self.environment = Environment(scratch, settings, self._plugins)
        self._lock = threading.Lock()
        self._live: Counter[PrivateDirs] = Counter()

    @classmethod
    @contextmanager
    def open(cls, scratch: Scratch, settings: Settings, recorder: Recorder) -> Iterator[Self]:
        sandbox = cls(scratch, settings, recorder)
        try:
            yield sandbox
        finally:
            remove(sandbox._checks.tmp)
            remove(sandbox._model.tmp)

    def run(self, command: str, *, timeout: float, **options: Unpack[Options]) -> Completed:
        """Run a shell command in the scratch tree."""
        if problem := self._unrunnable(command, options.get("folder", "")):
            return Completed(126, problem, 0)
        started = self.start(command, timeout=timeout, **options)
        with self._service_lock.among_threads(), started as running:
            return running.wait()

    @contextmanager
    def start(
        self, command: str, *, timeout: float, **options: Unpack[Options]
    ) -> Iterator[Running]:
        self._consent.require()
        self._recorder.heartbeat()
        folder = options.get("folder", "")
        private_dirs = self._model if options.get("by_model") else self._checks
        self._overlay()
        if private_dirs is self._checks:
            command = self.environment.command(command)
        values = self._variables(folder, private_dirs) | dict(options.get("env", {}))
        values = variables.prepended(values, options.get("prepend", {}))
        policy = self._policy_for(private_dirs)
        limits = timeout, self._settings.memory_limit, self._recorder.heartbeat
        with (
            self._service_lock.among_runs(),
            self._occupied(private_dirs),
            mechanisms.launch(self.mechanism, command, values, policy, self._network) as launch,
            Running(launch, self._scratch.path / folder, *limits) as running,
        ):
            yield running

    def install(self, install: Install, folder: Path, timeout: float) -> Completed:
        """Run the package manager with the network, and leave the packages in `folder`."""
        self._consent.require()
        self._overlay()
        private_dirs = PrivateDirs.prepare(self._scratch.cache, "install")
        self.environment.supply(private_dirs.caches)
        job = installation_for(install)(install, folder, self.environment)
        try:
            done = self._run_installer(job, private_dirs, timeout)
        finally:
            job.gather()
            remove(private_dirs.tmp)
        return replace(done, output=without_credentials(done.output))

    def installs_for(self, tree: str) -> list[Path]:
        """Return the folders of the run's own packages that this tree declares."""
        recorder = self._recorder
        return installs.folders_for(recorder.journal, recorder.run, self._scratch.store, tree)

    def read_tmp(self, name: str, limit: int) -> bytes | None:
        """Return up to `limit` bytes of a file that a check wrote, unless a link leads to it."""
        path = self.tmp / name
        if Path(os.path.realpath(path)) != path or not path.is_relative_to(self.tmp):
            return None
        careful = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
        with (
            suppress(OSError),
            open(path, "rb", opener=lambda file, flags: os.open(file, flags | careful)) as stream,
        ):
            status = os.fstat(stream.fileno())
            if stat.S_ISREG(status.st_mode):
                return stream.read(min(limit, status.st_size))
        return None

    def relative(self, path: str) -> str | None:
        """Return the repository path for one seen in output, or None if it is outside."""
        path = self.environment.relocation.text(path.removeprefix("file://"))
        full = Path(os.path.normpath(self._scratch.path / path))
        if self._scratch.path not in full.parents:
            return None
        return full.relative_to(self._scratch.path).as_posix()

    def which(self, program: str) -> str | None:
        self._overlay()
        with self._lock:
            if not self._live.total():
                self.environment.supply(self._checks.caches)
        if os.path.dirname(program):
            program = self.environment.relocation.text(str(self._scratch.path / program))
        return shutil.which(program, path=self._variables("", self._checks)["PATH"])

    @cached_property
    def fingerprint(self) -> str:
        names = ["make", *(name for host in hosts() for name in host.programs)]
        programs = filter(None, map(shutil.which, names))
        parts = [
            self.environment.stamps(),
            [(os.path.realpath(program), os.stat(program).st_mtime_ns) for program in programs],
            variables.telling(self._inherited | self._requested, self._requested),
            self.withheld,
            (self.mechanism, self._network, self._settings.memory_limit),
        ]
        return hashlib.sha256(encode(repr(parts))).hexdigest()[:16]

    @cached_property
    def withheld(self) -> list[str]:
        """Return the names of the user's secret variables that commands do not get."""
        given = self._inherited | self._requested
        secret = (n for n, value in os.environ.items() if value and is_secret(n, value))
        return sorted(name for name in secret if name not in given)

    def watched(self) -> list[str]:
        """Return the paths that change when the user installs a package or edits what is lent."""
        return [path for path, _, _ in self.environment.stamps()]

    def check_imports(self, command: str) -> None:
        """Raise unless the command takes the project's code from the scratch tree."""
        for toolchain in toolchains():
            toolchain.check_imports(command, self)

    def explain(self, output: str, source: str = "") -> str | None:
        """If confinement or a missing ignored file seems to be why a check failed, say so."""
        return self._causes.explain(output, source)

    def make_packages_writable(self, output: str) -> bool:
        """If a command could not write to lent packages, copy them. Say whether to run it again.

        This is for machines that cannot lay a layer over the folder, since a copy takes time.
        """
        folders = self.environment.package_folders
        fixed = [path for path in folders if not mechanisms.can_layer(self.mechanism, path)]
        refused = self._causes.refused_packages(output) if fixed else []
        if not any(path.is_relative_to(folder) for path in refused for folder in fixed):
            return False
        with self._lock:
            return self.environment.copy_packages()

    @cached_property
    def _causes(self) -> Causes:
        confined = self.mechanism not in mechanisms.UNCONFINED
        policy = self._policy_for(self._checks) if confined else None
        given = self._variables("", self._checks)
        return Causes(self._scratch, policy, self._network, given, self.mechanism)

    def _overlay(self) -> None:
        with self._lock:
            self.environment.overlay(self.installs_for(self._scratch.tree))

    def _run_installer(
        self, job: Installation, private_dirs: PrivateDirs, timeout: float
    ) -> Completed:
        values = toolchain_variables() | variables.inherited(online=True) | job.users_variables()
        values |= variables.private_folders(
            private_dirs.home, private_dirs.tmp, private_dirs.caches
        )
        values = job.prepare(private_dirs.tmp, values)
        policy = self._policy_for(private_dirs)
        policy.grant([*job.settings(), self._plugins])
        policy.grant([job.destination], "write")
        private_dirs.reset_home(home_layout(policy))
        script, online = job.script(private_dirs.tmp), Network(everything=True)
        limits = timeout, self._settings.memory_limit, self._recorder.heartbeat
        with (
            mechanisms.launch(self.mechanism, script, values, policy, online) as launch,
            Running(launch, self._scratch.path / job.install.folder, *limits) as running,
        ):
            return running.wait()

    def _unrunnable(self, command: str, folder: str) -> str | None:
        try:
            size = len(encode(command))
            present = (self._scratch.path / Files(self._scratch.path).normalise(folder)).is_dir()
        except (FileRefused, UnicodeError) as error:
            return f"The command cannot run: {error}"
        if "\0" in command or size > mechanisms.MAX_COMMAND_BYTES:
            limit = f"{mechanisms.MAX_COMMAND_BYTES:,} bytes"
            return f"A command cannot hold a NUL or be over {limit}. Put it in a file and run that."
        return None if present else f"The folder {one_line(shlex.quote(folder))} does not exist."

    @contextmanager
    def _occupied(self, private_dirs: PrivateDirs) -> Iterator[None]:
        with self._lock:
            self._scratch.path.chmod(0o755)
            self.environment.supply(private_dirs.caches)
            plugins = contents(self._plugins)
            if not self._live[private_dirs]:
                private_dirs.reset_home(self._homes[private_dirs])
            self._live[private_dirs] += 1
        try:
            yield
        finally:
            with self._lock:
                self._live[private_dirs] -= 1
                if not self._live.total():  # every Python that checks start imports from here
                    restore(self._plugins, plugins)

    @cached_property
    def _inherited(self) -> dict[str, str]:
        online = self._network.everything or self.mechanism in mechanisms.UNCONFINED
        return toolchain_variables() | variables.inherited(online)

    @cached_property
    def _relocated(self) -> dict[str, str]:
        relocate = self.environment.relocation.text
        return {name: relocate(value) for name, value in self._inherited.items()}

    def _variables(self, folder: str, private_dirs: PrivateDirs) -> dict[str, str]:
        values = self._relocated | variables.private_folders(
            private_dirs.home, private_dirs.tmp, private_dirs.caches
        )
        values |= {n: self.environment.relocation.text(v) for n, v in self._requested.items()}
        values |= home_variables(self.environment.installs)
        programs: list[Path] = []
        for part in self.environment.parts:
            programs += part.programs(folder)
            values |= part.variables(folder)
            values |= part.derived_variables(values)
        values["PWD"] = str(self._scratch.path / folder)
        return variables.prepended(values, {"PATH": os.pathsep.join(map(str, programs))})

    @cached_property
    def _policy(self) -> Policy:
        repository = self._scratch.store.repository
        policy = closed_policy([*self.environment.work_trees, repository.common_dir])
        policy.hide([self.tmp.parent, *withheld_from(repository)])
        policy.show(
            [*toolchain_folders(self._relocated | self._requested), *self.environment.borrowed()]
        )
        policy.grant(self.environment.included.borrowed)
        policy.grant([*self._scratch.readable, self._scratch.cache / "python"])
        policy.redirect(self.environment.root, self._scratch.path)
        return policy

    @cached_property
    def _homes(self) -> dict[PrivateDirs, Node]:
        return {
            each: home_layout(self._policy, self.environment.home_files(each.caches))
            for each in (self._checks, self._model)
        }

    def _policy_for(self, private_dirs: PrivateDirs) -> Policy:
        policy = self._policy.copy()
        policy.grant(self.environment.installs)
        packages = filter(policy.shows_all, self.environment.package_folders)
        policy.layered = [path for path in packages if mechanisms.can_layer(self.mechanism, path)]
        policy.grant(
            [self._scratch.path, private_dirs.home, private_dirs.tmp, private_dirs.caches], "write"
        )
        return policy
