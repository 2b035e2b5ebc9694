"""Makes sure that Python tests load the scratch tree's code, and not another copy of it."""

import os
import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from git_reaper.records.text import one_line
from git_reaper.sandbox.environment import Environment
from git_reaper.sandbox.relocation import words

_PYTHON_PROGRAM = re.compile(r"(python|pypy)[\d.]*|pytest|py\.test|coverage|nose2|django-admin")
_MARK = "reaper-origin:"
_FIND = f"""\
import importlib.util, sys
if sys.argv[1] == "script" and not sys.path[0]:
    del sys.path[0]
for name in sys.argv[2:]:
    spec = importlib.util.find_spec(name)
    if spec and spec.origin:
        print("{_MARK}" + spec.origin)"""


def probe(command: str, packages: Collection[str], python: str) -> str | None:
    """Return a command that prints where this one's Python would find the packages."""
    given = words(command)
    names = [name for name in packages if name.isidentifier()]
    at = next((i for i, w in enumerate(given) if _PYTHON_PROGRAM.fullmatch(Path(w).name)), None)
    if at is None or not names or any(re.search(r"[;&|<>$`]", word) for word in given[: at + 1]):
        return None
    program = given[at]
    start = "module" if "-m" in given[at : at + 3] or "manage.py" in given else "script"
    if not Path(program).name.startswith(("python", "pypy")):
        program = str(Path(program).with_name("python")) if os.path.dirname(program) else python
    return shlex.join(["env", *given[:at], program, "-c", _FIND, start, *names])


def only_runs_python(command: str) -> bool:
    """Say whether a command has no step of its own in which it could build anything."""
    names = (Path(word).name for word in words(command))
    return not re.search(r"[;&\n]", command) and any(map(_PYTHON_PROGRAM.fullmatch, names))


def origins(output: str) -> list[str]:
    return re.findall(f"^{_MARK}(.+)$", output, re.MULTILINE)


def foreign(
    loaded: Iterable[str], environment: Environment, packages: Mapping[str, Path]
) -> str | None:
    scratch = environment.scratch.path
    for name in loaded:
        path = Path(os.path.realpath(scratch / name))
        if _is_copy(path, environment, packages) and not path.is_relative_to(scratch):
            return (
                f"The tests would load {one_line(str(path))} and not the code under repair, so"
                " their results would mean nothing. Install the project with `pip install -e .`"
                " and take other copies off PYTHONPATH, or start the test command with"
                " `env PYTHONPATH=src`."
            )
    return None


def _is_copy(path: Path, environment: Environment, packages: Mapping[str, Path]) -> bool:
    for tree in filter(str(path).startswith, map(str, environment.work_trees)):
        if path.is_relative_to(tree) and path.relative_to(tree).as_posix() in environment.files:
            return True
    if packages.keys().isdisjoint(path.parts):
        return False
    return any(
        (packages[folder.name] / path.relative_to(folder.parent)).is_file()
        for folder in path.parents
        if folder.name in packages and not (folder.parent / "__init__.py").exists()
    )
