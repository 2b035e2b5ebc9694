"""Finds the Python environments that a project uses."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import Distribution
from pathlib import Path
from urllib.request import url2pathname

import platformdirs

from git_reaper.records.text import decode, encode

PROGRAMS = "Scripts" if os.name == "nt" else "bin"
_VENV_NAMES = (".venv", "venv", "env", ".env")
_TEST_VENV = re.compile(r"(?:py|py3\d*|3\.\d+|(?:hatch-)?tests?|unit)(?![a-z])")
_DESCRIBE = """\
import json, site, sys
sites = [site.getusersitepackages(), *site.getsitepackages()]
print(json.dumps([sys.executable, sys.prefix, sites, "%d.%d.%d" % sys.version_info[:3]]))"""


@dataclass(frozen=True)
class Interpreter:
    prefix: Path
    executable: Path  # the real program, outside any virtual environment
    sites: tuple[Path, ...]
    library: Path  # where a virtual environment keeps its packages, from its top
    config: str  # pyvenv.cfg
    programs: tuple[Path, ...]  # folders of console scripts
    virtual: bool = True
    shimmed: bool = False  # found through a version manager's script

    @property
    def version(self) -> tuple[int, ...]:
        found = re.search(r"^version\w* *= *(\d+)\.(\d+)", self.config, re.MULTILINE)
        return tuple(map(int, found.groups())) if found else ()


def venv_at(prefix: Path) -> Interpreter | None:
    python = prefix / PROGRAMS / ("python.exe" if os.name == "nt" else "python")
    if not (os.path.isfile(prefix / "pyvenv.cfg") and os.path.exists(python)):
        return None
    sites = (*prefix.glob("lib/*/site-packages"), *prefix.glob("Lib/site-packages"))
    if not sites:
        return None
    config = decode((prefix / "pyvenv.cfg").read_bytes())
    library = sites[0].relative_to(prefix)
    return Interpreter(prefix, python.resolve(), sites, library, config, (python.parent,))


def venvs_in(root: Path, folders: Iterable[str]) -> dict[str, Interpreter]:
    """Return the virtual environments in these folders of a work tree, by repository path."""
    names = (Path(folder, name).as_posix() for folder in sorted(folders) for name in _VENV_NAMES)
    return {name: venv for name in names if (venv := venv_at(root / name))}


def venvs_named(root: Path, words: Iterable[str]) -> dict[str, Interpreter]:
    """Return those whose programs a command names by a path from the top of the work tree."""
    paths = (Path(os.path.normpath(word)) for word in words)
    inside = (path for path in paths if not path.is_absolute() and ".." not in path.parts)
    names = (p.parents[1] for p in inside if p.parent.name == PROGRAMS and len(p.parts) > 2)
    return {name.as_posix(): venv for name in names if (venv := venv_at(root / name))}


def tox_venvs_in(root: Path) -> dict[str, Interpreter]:
    """Return those that tox and nox have made to run tests in, the most recent first."""
    made = (path for tool in (".tox", ".nox") for path in (root / tool).glob("*/pyvenv.cfg"))
    folders = (path.parent for path in _recent_first(made))
    return {
        folder.relative_to(root).as_posix(): venv
        for folder in folders
        if _TEST_VENV.match(folder.name) and (venv := venv_at(folder))
    }


def installed_from(interpreter: Interpreter, root: Path) -> Iterator[tuple[Path, Distribution]]:
    """Yield what was installed from a folder or an archive in this work tree, with that path."""
    for site in interpreter.sites:
        for record in site.glob("*.dist-info/direct_url.json"):
            if url := re.search(r'"url": *"file://([^"]+)"', decode(record.read_bytes())):
                origin = Path(os.path.realpath(url2pathname(url[1])))
                if origin.is_relative_to(root):
                    yield origin, Distribution.at(record.parent)


def is_set_up_for(interpreter: Interpreter, root: Path) -> bool:
    """Say whether the user chose this environment, or installed the project into it."""
    chosen = interpreter.prefix in _managed(root) or (interpreter.prefix / "conda-meta").is_dir()
    return chosen or any(installed_from(interpreter, root))


def named_by(paths: Iterable[Path]) -> list[Interpreter]:
    """Return the environments of the programs that a test command names."""
    found = []
    for path in paths:
        if path.parent.name == PROGRAMS:
            conda = os.path.isdir(path.parent.parent / "conda-meta")
            plain = (conda or path.name.startswith("python")) and os.access(path, os.X_OK)
            python = path.with_name("python") if conda else path
            found.append(venv_at(path.parent.parent) or (plain and _installed(python, path.parent)))
    return [interpreter for interpreter in found if interpreter]


def usual_interpreter(root: Path) -> Interpreter | None:
    """Return the one that the user's shell or package manager would choose in `root`."""
    for prefix in _managed(root):
        if venv := venv_at(prefix):
            return venv
    python = _on_path(root)
    return (venv_at(python.parent.parent) or _installed(python, root)) if python else None


def _managed(root: Path) -> Iterator[Path]:
    for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"):
        if os.path.isabs(value := os.environ.get(name, "")):
            yield Path(value)
    digest = hashlib.sha256(encode(os.path.normcase(root.resolve()))).digest()
    code = base64.urlsafe_b64encode(digest).decode()[:8]
    cache = os.environ.get("POETRY_CACHE_DIR") or platformdirs.user_cache_dir("pypoetry", False)
    poetry = Path(os.environ.get("POETRY_VIRTUALENVS_PATH") or Path(cache, "virtualenvs"))
    yield from _recent_first(poetry.glob(f"*-{code}-py*"))
    data = os.environ.get("HATCH_DATA_DIR") or platformdirs.user_data_dir("hatch", False)
    hatch = _recent_first(Path(data).glob(f"env/virtual/*/{code}/*"))
    yield from (prefix for prefix in hatch if _TEST_VENV.match(prefix.name))
    yield from (prefix for prefix in hatch if prefix.name == prefix.parents[1].name)  # the default


def _recent_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(filter(os.path.exists, paths), key=os.path.getmtime, reverse=True)


def _on_path(root: Path) -> Path | None:
    """It is run unconfined, so it is never a program that the repository supplies."""
    conda = [os.path.join(p, "bin") for p in [os.environ.get("CONDA_PREFIX")] if p]
    for folder in map(Path, (*conda, *os.get_exec_path())):
        ours = folder.is_relative_to(root) and not (folder.parent / "conda-meta").is_dir()
        for name in ("python3", "python") if folder.is_absolute() and not ours else ():
            if found := shutil.which(name, path=folder):
                return Path(found)
    return None


def _installed(python: Path, folder: Path) -> Interpreter | None:
    """Ask it, in the folder where a version manager's shim would choose the version."""
    arguments = [str(python), "-ISc", _DESCRIBE]
    try:
        answer = subprocess.check_output(
            arguments, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=20
        )
        executable, prefix, sites, version = json.loads(answer)
    except (OSError, subprocess.SubprocessError, ValueError):
        return None
    real = Path(executable).resolve()
    library = "Lib" if os.name == "nt" else f"lib/python{version.rpartition('.')[0]}"
    config = f"home = {real.parent}\ninclude-system-site-packages = false\nversion = {version}\n"
    programs = (Path.home() / ".local/bin", Path("/usr/local/bin"), Path(executable).parent)
    present = tuple(filter(os.path.isdir, map(Path, sites)))
    packages = Path(library, "site-packages")
    shimmed = python.resolve() != real
    return Interpreter(Path(prefix), real, present, packages, config, programs, False, shimmed)
