"""Builds compiled modules from the tree under test, so that no stale build judges it."""

import shlex
from dataclasses import replace
from pathlib import Path

from git_reaper.checks.job import Job
from git_reaper.checks.manifests import Manifests
from git_reaper.checks.stacks import positions_in
from git_reaper.languages.python.environment import PythonEnvironment
from git_reaper.languages.python.extensions import (
    Build,
    Extensions,
    left_behind,
    module_of,
    own_setuptools,
)
from git_reaper.languages.python.imports import only_runs_python
from git_reaper.records.text import listed, without_colour
from git_reaper.repo.files import remove
from git_reaper.sandbox.layout import Link, restore
from git_reaper.sandbox.sandbox import Completed

CANNOT_REBUILD = "Cannot rebuild"
_SECONDS = 1800
_LARGEST_MODULE = 1 << 30
_OLDEST_PYTHON = (3, 10)  # that reaper's own setuptools runs on


def lend_extensions(job: Job) -> Completed | None:
    """Give the job's commands the build of its tree. If there is none, return the failure."""
    python = job.sandbox.environment.part(PythonEnvironment)
    failure = None
    stale = left_behind(job.scratch.store, python.first_tree, job.tree)
    if stale and only_runs_python(job.check.command):
        failure = _cannot(stale, "git does not ignore it", "")
    for extensions in python.extensions:
        key = extensions.key(job.tree)
        build = extensions.users_build if extensions.fits(job.tree) else python.builds.get(key)
        if build is None:
            extensions.lend({})
            build = python.builds[key] = _build(job, python, extensions)
        if isinstance(build, Completed):
            # A command with more steps may have a way of its own to build.
            if CANNOT_REBUILD not in build.output or only_runs_python(job.check.command):
                failure = build
            build = {}
        extensions.lend(build)
    return failure


def _build(job: Job, python: PythonEnvironment, extensions: Extensions) -> Build | Completed:
    manifests, folder = Manifests(job.scratch.store, job.tree), extensions.folder
    if manifests.has(folder, "setup.py"):
        setup = "setup.py"
    elif "ext-modules" in manifests.text(folder, "pyproject.toml"):
        setup = "-c 'import setuptools; setuptools.setup()'"
    else:
        return _cannot(list(extensions.lent), "only setuptools projects can be rebuilt", "")
    output = job.sandbox.tmp / job.temporary("")
    options = ["--force", f"--build-lib={output}/lib", f"--build-temp={output}/temp"]
    done = job.sandbox.run(
        f"python {setup} build_ext {shlex.join(options)}",
        timeout=_SECONDS,
        folder=folder,
        env={"CYTHON_FORCE_REGEN": "1"},  # a checkout's times say nothing of what is newer
        prepend=_with_setuptools(python, folder),
    )
    build = _keep(job, extensions, output / "lib")
    remove(output)
    # A `setup.py` may go on without a module that does not compile.
    sources = extensions.sources(job.tree)
    said = without_colour(done.output)
    errors = "\n".join(line for line in said.splitlines() if "warning" not in line)
    blamed = [place for place in job.frames(positions_in(errors), folder) if place.path in sources]
    lacking = set(map(module_of, extensions.lent)) - set(map(module_of, build))
    if not blamed:  # the tree may have no such module
        lacking &= set(map(module_of, sources))
    if done.status == 0 and build and not lacking:
        return build
    if blamed and "Python.h: No such file" not in said:
        return replace(done, status=1, output=said)
    return _cannot(list(extensions.lent), "`build_ext` did not make it", said)


def _keep(job: Job, extensions: Extensions, output: Path) -> Build:
    """Copy the modules to where no command can change them."""
    kept = job.scratch.cache / "extensions" / extensions.key(job.tree)
    kept.mkdir(parents=True, exist_ok=True)
    build = {}
    files = (file for file in output.rglob("*") if file.suffix in (".so", ".pyd"))
    for number, file in enumerate(sorted(files, key=lambda file: len(file.parts))):
        module = module_of(file.relative_to(output).as_posix())
        data = job.sandbox.read_tmp(str(file), _LARGEST_MODULE)
        for name in extensions.lent:
            if data and f"/{module_of(name)}".endswith(f"/{module}"):
                build[name] = kept / str(number)
                build[name].write_bytes(data)
    return build


def _with_setuptools(python: PythonEnvironment, folder: str) -> dict[str, str]:
    """Installers build with a current setuptools, which they leave out of the environment."""
    interpreter = python.interpreter_for(folder)
    if not interpreter or interpreter.version < _OLDEST_PYTHON:
        return {}
    links = python.shared.scratch.cache / "python" / "setuptools"
    restore(links, {path.name: Link(str(path)) for path in own_setuptools()})
    return {"PYTHONPATH": str(links)}


def _cannot(modules: list[str], why: str, output: str) -> Completed:
    last = output.strip().rpartition("\n")[2]
    cause = f"{CANNOT_REBUILD} {listed(modules)}, whose sources differ from your build's: {why}"
    return Completed(1, f"{output}\n{cause} ({last})." if last else f"{cause}.", 0)
