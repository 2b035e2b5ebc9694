"""Runs pytest and unittest with the probe, however the command starts them."""

import json
import os
import re
import shlex
from dataclasses import dataclass, field, replace
from importlib import resources

from git_reaper.checks import junit
from git_reaper.checks.job import MOST_RESTARTS, Job, clipped
from git_reaper.checks.stacks import places_in
from git_reaper.languages.python.environment import PythonEnvironment
from git_reaper.languages.python.rebuild import lend_extensions
from git_reaper.languages.toolchain import Runner
from git_reaper.records.results import Result

PLUGIN = "reaper_probe.for_pytest"
_SETS_PATH = re.compile(r"(?<![\w$])PYTHONPATH=")
_DUMP = re.compile(r"Timeout \([\d:.]+\)!|Fatal Python error: .*")


@dataclass
class ProbeCommand:
    command: str
    env: dict[str, str]
    prepend: dict[str, str]


@dataclass
class ProbeStream:
    """What the probe has said so far, over every start of the command."""

    results: dict[str, Result] = field(default_factory=dict)
    planned: set[str] = field(default_factory=set)
    unfinished: dict[str, Result] = field(default_factory=dict)
    modules: set[str] = field(default_factory=set)
    heard: bool = False


def launch(job: Job, forks: bool = False) -> ProbeCommand:
    """Return how to start the check with the probe in it, to report results or to try edits.

    The sandbox removes the probe after the command, so launch again for the next.
    """
    package = "probe.forks" if forks else "probe"
    for name in {"probe", package}:
        for file in resources.files(f"{__package__}.{name}").iterdir():
            if file.name.endswith(".py"):
                job.write(
                    f"python/reaper_{name.replace('.', '/')}/{file.name}", file.read_text("utf-8")
                )
    startup = "from reaper_probe import startup\nstartup.start()\n"
    if forks and job.check.runner != "pytest":
        startup += "from reaper_probe.forks import for_unittest\nfor_unittest.install()\n"
    job.write("python/sitecustomize.py", startup)
    folder = str(job.sandbox.tmp / "python")
    command = _SETS_PATH.sub(lambda _: f"PYTHONPATH={shlex.quote(folder)}:", job.check.command)
    plugins = filter(None, [os.environ.get("PYTEST_PLUGINS"), f"reaper_{package}.for_pytest"])
    unittest = "" if job.check.runner == "pytest" else "1"
    env = {"PYTEST_PLUGINS": ",".join(plugins), "REAPER_UNITTEST": unittest}
    return ProbeCommand(command, env, {"PYTHONPATH": folder})


def run(job: Job) -> list[Result]:
    """Start again after a test that took the process down, so that the others get results."""
    if failure := lend_extensions(job):
        job.runs.append(failure)
        job.output, job.only = failure.output, None
        return []
    stream = ProbeStream()
    for _ in range(MOST_RESTARTS):
        start, name = launch(job), job.temporary(".jsonl")
        done = job.execute(start.command, start.env | _plan(job, stream, name), start.prepend)
        _read(job, stream, job.collect(name))
        if not stream.heard:
            return _without_probe(job)
        lost = _fail_unfinished(job, stream)
        waiting = stream.planned - stream.results.keys() or any(r.kind == "load" for r in lost)
        if done.timed_out or not lost or not waiting or "" in stream.results:
            break
    job.sandbox.environment.part(PythonEnvironment).refuse_copies(sorted(stream.modules))
    return [_named(job, result) for result in stream.results.values()]


def _plan(job: Job, stream: ProbeStream, name: str) -> dict[str, str]:
    plan = {
        "root": str(job.root),
        "stream": str(job.sandbox.tmp / name),
        "only": None if job.only is None else [result.id for result in job.only],
        "done": list(stream.results),
        "left_out": job.left_out,
        "trace": job.tracing,
        "limit": job.timeouts.test,
        "limits": dict(job.timeouts.tests),
    }
    return {"REAPER_PROBE": job.write("plan.json", json.dumps(plan))}


def _read(job: Job, stream: ProbeStream, text: str) -> None:
    for line in text.split("\n"):
        try:
            _take(job, stream, line)
        except (ValueError, TypeError, KeyError):  # a process died in the middle of a record
            continue


def _take(job: Job, stream: ProbeStream, line: str) -> None:
    record = json.loads(line)
    stream.heard = True
    if "begin" in record:
        stream.unfinished[record["begin"]["id"]] = Result.model_validate(record["begin"])
    elif "result" in record:
        result = Result.model_validate(record["result"])
        stream.unfinished.pop(result.id, None)
        earlier = stream.results.get(result.id)
        if (result.kind == "test" or not result.passed) and not (earlier and earlier.failed):
            result.frames = job.frames(result.frames) or job.frames(places_in(result.detail))
            stream.results[result.id] = result
    elif "traced" in record:
        lines = [(path, line) for path, line in record["lines"] if path in job.files]
        job.trace.setdefault(record["traced"], []).extend(lines)
    else:
        stream.planned.update(record.get("planned", []))
        stream.modules.update(record.get("modules", []))


def _fail_unfinished(job: Job, stream: ProbeStream) -> list[Result]:
    """Fail the tests that began and never ended."""
    lost, stream.unfinished = list(stream.unfinished.values()), {}
    done, dump = job.runs[-1], _DUMP.search(job.output)
    hung = done.timed_out or (dump is not None and dump[0].startswith("Timeout"))
    cause = dump[0] if dump else "out of memory" if done.out_of_memory else f"status {done.status}"
    for result in lost:
        result.status, result.hung = "failed", hung
        result.message = "Hang: it did not finish" if hung else f"The process died: {cause}"
        result.detail = clipped(job.output[dump.start() if dump else -2000 :])
        result.frames = job.frames(places_in(result.detail))
        stream.results[result.id] = result
    return lost


def _named(job: Job, result: Result) -> Result:
    result.detail = result.detail or result.message
    result.id = result.id or job.whole_id
    return result


def _without_probe(job: Job) -> list[Result]:
    """Something between the command and pytest dropped the probe, or there is no pytest."""
    job.only = None
    lost_plugin = PLUGIN in job.output and "Error importing plugin" in job.output
    if not lost_plugin:
        return []
    name = job.temporary(".xml")
    options = f"--junitxml={job.sandbox.tmp / name}"
    extra = "--continue-on-collection-errors --maxfail=0 -o junit_family=xunit1"
    job.execute(job.check.command, {"PYTEST_ADDOPTS": f"{shlex.quote(options)} {extra}"})
    return junit.read(job, job.collect(name))


PYTEST = Runner("pytest", r"py\.?test", run, direct=True, traces=(".py",), no_tests_status=5)
UNITTEST = replace(
    PYTEST,
    name="unittest",
    command=r"(?:unittest|(?:manage\.py|django-admin|django) +test)",
    implicit=True,
)
