"""The project's Python environments, each behind a thin one that leads to the scratch tree."""

import hashlib
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from git_reaper.checks.manifests import Manifests
from git_reaper.errors import UsageError
from git_reaper.languages.python import imports, interpreters
from git_reaper.languages.python.extensions import (
    Build,
    Extensions,
    find_extensions,
    own_setuptools,
)
from git_reaper.languages.python.interpreters import Interpreter
from git_reaper.languages.python.thin_venv import ThinVenv
from git_reaper.records.text import encode
from git_reaper.repo.files import remove
from git_reaper.repo.replica import Replica
from git_reaper.repo.store import Store
from git_reaper.sandbox.environment import Environment, EnvironmentPart
from git_reaper.sandbox.included import folders_of, watched
from git_reaper.sandbox.layout import Copy, Link, Node
from git_reaper.sandbox.relocation import Relocation, words
from git_reaper.sandbox.sandbox import Completed, Sandbox

PYTHON = "python"  # in an install's folder: a virtual environment with only the new packages
_INSTALLABLE = ("pyproject.toml", "setup.py", "setup.cfg")
_PYTHON_PROJECT = (*_INSTALLABLE, "requirements.txt", "manage.py")
# Where setuptools-scm, hatch-vcs and the like are told to write the version at an install.
_VERSION_FILE = re.compile(r"""\b(?:write_to|version[_-]file)["']? *[=:] *["']([\w./-]+\.py)["']""")
_NOT_THE_PRODUCT = {"test", "tests", "testing", "doc", "docs", "examples", "scripts", "benchmarks"}


def python_name(sandbox: Sandbox) -> str:
    """A name, not a path, so that a recorded command serves in any scratch tree."""
    in_venv = sandbox.environment.part(PythonEnvironment).venv_for("")
    return "python" if in_venv or not sandbox.which("python3") else "python3"


def check_imports(command: str, sandbox: Sandbox) -> None:
    python = sandbox.environment.part(PythonEnvironment)
    if probe := imports.probe(command, python.packages, python_name(sandbox)):
        python.refuse_copies(imports.origins(sandbox.run(probe, timeout=60).output))


def venv_variables(venv: ThinVenv) -> dict[str, str]:
    return dict.fromkeys(("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"), str(venv.path))


class PythonEnvironment(EnvironmentPart):
    def __init__(self, shared: Environment) -> None:
        super().__init__(shared)
        named = (word for command in shared.commands for word in words(command))
        self._named = self._uncommitted(interpreters.venvs_named(shared.root, named))
        self._local = self._local_venvs() | self._named
        self._interpreters = self._find_interpreters()
        self.venvs: dict[Interpreter, ThinVenv] = {}
        self.first_tree = shared.scratch.tree
        self.builds: dict[str, Build | Completed] = {}  # of compiled modules, by their sources
        remove(shared.scratch.cache / "extensions")

    def moves(self) -> dict[Path, Path]:
        moves = {interpreter.prefix: interpreter.prefix for interpreter in self._interpreters}
        for interpreter in self._interpreters:
            if interpreter.virtual:
                moves[interpreter.prefix] = self._stand_in(interpreter)
                moves |= {site: site for site in interpreter.sites}
        return moves

    def prepare(self) -> None:
        venvs = (self._thin_venv(each, self.shared.installs) for each in self._interpreters)
        self.venvs = {venv.interpreter: venv for venv in venvs if venv.needed}
        for venv in self.venvs.values():
            venv.build()

    def supplies(self) -> dict[str, Node]:
        ignored = filter(self.shared.is_ignored, self._local)
        venvs = {name: Link(str(self._stand_in(self._local[name]))) for name in ignored}
        built = {name: copy for each in self.extensions for name, copy in each.lent.items()}
        return {**venvs, **built, **self._version_files}

    def borrowed(self) -> Iterator[Path]:
        for interpreter in self._interpreters:
            yield from self._thin_venv(interpreter, []).borrowed()
        if self.extensions:
            yield from own_setuptools()

    def watched(self) -> Iterator[Path]:
        for interpreter in self._interpreters:
            yield from (interpreter.executable, *interpreter.sites)
        for path in sorted({path for venv in self.venvs.values() for path in venv.others}):
            yield from watched(path)
        yield from (file for each in self.extensions for file in each.users_build.values())
        yield from (copy.source for copy in self._version_files.values())

    def programs(self, folder: str) -> list[Path]:
        return [venv.programs] if (venv := self.venv_for(folder)) else []

    def variables(self, folder: str) -> dict[str, str]:
        return venv_variables(venv) if (venv := self.venv_for(folder)) else {}

    def command(self, command: str) -> str:
        installed = {
            path: venv.programs / path.name
            for interpreter, venv in self.venvs.items()
            for path in self.shared.named
            if not interpreter.virtual and path.parent in interpreter.programs
            if (venv.programs / path.name).exists()
        }
        return Relocation(installed).command(command) if installed else command

    def refuse_copies(self, loaded: Iterable[str]) -> None:
        """Raise if one of these loaded files is another copy of the project's code."""
        if problem := imports.foreign(loaded, self.shared, self.packages):
            raise UsageError(problem)

    @cached_property
    def packages(self) -> dict[str, Path]:
        """Return what installing the project would make importable, with each one's folder."""
        tops = self.shared.folders_with(_INSTALLABLE)
        tops = {top for top in tops if _NOT_THE_PRODUCT.isdisjoint(top.split("/"))}
        sources = {posixpath.join(top, name).rstrip("/") for top in tops for name in ("", "src")}
        packages = map(posixpath.split, sorted(self.shared.folders_with(["__init__.py"]) - sources))
        return {
            name: self.shared.scratch.path / folder
            for folder, name in packages
            if folder in sources and name not in _NOT_THE_PRODUCT | sys.stdlib_module_names
        }

    @cached_property
    def extensions(self) -> list[Extensions]:
        folders = sorted(self.shared.folders_with(_INSTALLABLE))
        projects = {folder: found for folder in folders if (found := self.interpreter_for(folder))}
        return list(find_extensions(self.shared, projects, self.packages))

    @cached_property
    def _version_files(self) -> dict[str, Copy]:
        manifests = Manifests(self.shared.scratch.store, self.shared.scratch.tree)
        names = (
            posixpath.normpath(posixpath.join(folder, name))
            for folder in manifests.folders_with(*_INSTALLABLE)
            for name in _VERSION_FILE.findall(manifests.text(folder, *_INSTALLABLE))
        )
        # A repository must not name some other ignored file, which may hold secrets.
        files = {n: self.shared.root / n for n in names if "version" in posixpath.basename(n)}
        return {
            name: Copy(file)
            for name, file in files.items()
            if self.shared.is_ignored(name) and file.is_file() and file.resolve() == file
            if file.is_relative_to(self.shared.root)
        }

    def venv_for(self, folder: str) -> ThinVenv | None:
        interpreter = self.interpreter_for(folder)
        return self.venvs.get(interpreter) if interpreter else None

    def spare_venv(self, folder: str, install: Path) -> ThinVenv | None:
        """Describe an environment that has what `folder` has, and takes new packages itself."""
        if not (interpreter := self.interpreter_for(folder)):
            return None
        venv = self._thin_venv(interpreter, self.shared.installs)
        venv.path = self._layer(install, interpreter)
        return venv

    def interpreter_for(self, folder: str) -> Interpreter | None:
        """Return that of the nearest project around a folder, or else the main one."""
        for place in (Path(folder), *Path(folder).parents)[:-1]:
            for name, interpreter in self._local.items():
                if Path(name).parent == place:
                    return interpreter
        return next(iter(self._interpreters), None)

    def _local_venvs(self) -> dict[str, Interpreter]:
        folders = {"", *self.shared.folders_with(_PYTHON_PROJECT)}
        return self._uncommitted(interpreters.venvs_in(self.shared.root, folders))

    def _uncommitted(self, found: dict[str, Interpreter]) -> dict[str, Interpreter]:
        """One that is committed is left out: a cloned repository must not open up any folder."""
        store = self.shared.scratch.store
        if found and isinstance(store.repository, Replica):  # it may have been committed since
            store = Store(store.repository.lender)
        elif all(map(self.shared.is_ignored, found)):
            return found
        committed = store.files(store.tree_of(store.repository.head()))
        taken = {*committed, *folders_of(committed)}
        return {name: venv for name, venv in found.items() if name not in taken}

    def _find_interpreters(self) -> list[Interpreter]:
        """The main one comes first."""
        found = [*interpreters.named_by(self.shared.named), *self._named.values()]
        found += [venv for name, venv in self._local.items() if "/" not in name]
        uses_python = any(path.endswith(".py") for path in self.shared.files)
        nested = list(self._local.values())
        if not found and len(nested) != 1 and uses_python:
            found += filter(None, [self._usual_interpreter()])
        return list(dict.fromkeys((*found, *nested)))

    def _usual_interpreter(self) -> Interpreter | None:
        """Someone who has only ever run tox or nox has the dependencies nowhere else."""
        usual = interpreters.usual_interpreter(self.shared.root)
        made = self._uncommitted(interpreters.tox_venvs_in(self.shared.root))
        if not made or (usual and interpreters.is_set_up_for(usual, self.shared.root)):
            return usual
        return next(iter(made.values()))

    def _stand_in(self, interpreter: Interpreter) -> Path:
        return (
            self.shared.scratch.cache
            / "python"
            / hashlib.sha256(encode(str(interpreter.prefix))).hexdigest()[:8]
        )

    def _layer(self, install: Path, interpreter: Interpreter) -> Path:
        return install / PYTHON / self._stand_in(interpreter).name

    def _thin_venv(self, interpreter: Interpreter, installs: list[Path]) -> ThinVenv:
        path = self._stand_in(interpreter)
        layers = [self._layer(install, interpreter) for install in installs]
        layers = [layer for layer in layers if (layer / interpreter.library).is_dir()]
        modules = self.packages | {
            posixpath.basename(name): self.shared.scratch.path / each.folder
            for each in self.extensions
            for name in each.lent
            if posixpath.dirname(name) == each.folder
        }
        return ThinVenv(
            interpreter, path, self.shared.relocation, modules, self.shared.plugins, layers
        )
