"""Runs node:test, Jest, Vitest, Mocha and AVA, and reads their reports."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Literal

from git_reaper.checks import junit, tap
from git_reaper.checks.commands import expanded, starts
from git_reaper.checks.job import Job, clipped
from git_reaper.checks.manifests import Manifests
from git_reaper.checks.stacks import headline, places_in, positions_in
from git_reaper.languages.javascript.fallback import UNATTENDED, first_that_reports
from git_reaper.languages.javascript.packages import script_names, scripts_of
from git_reaper.languages.javascript.tracing import SUFFIXES, lend, preload, traced
from git_reaper.languages.toolchain import Runner
from git_reaper.records.base import Record
from git_reaper.records.results import Result
from git_reaper.records.text import without_colour
from git_reaper.sandbox.quoting import shell_words

_OPERATOR = re.compile(r"[;&|<>#\n]")
# Before version 10, `pnpm test` refuses the options that `pnpm run test` passes on.
_PNPM_TEST = re.compile(r"\b(pnpm(?: +-s| +--silent)*) +(?:test|t|tst)(?!\S)")
_PROGRAMS = {  # the file that Node starts for each runner
    "jest": r"/bin/(jest|react-scripts)\.js$",
    "vitest": r"/vitest/vitest\.mjs$",
    "mocha": r"/mocha/bin/_?mocha(\.js)?$",
    "ava": r"/ava/entrypoints/cli\.m?js$",
}


class NodeTest(Record):
    names: list[str]
    file: str
    line: int
    status: Literal["passed", "failed", "skipped"]
    group: bool
    why: str
    message: str
    stack: str
    stderr: str
    milliseconds: float


class JestTest(Record):
    ancestorTitles: list[str] = []
    title: str
    status: str
    failureMessages: list[str] | None = None
    duration: float | None = None
    location: dict[str, int] | None = None


class JestFile(Record):
    name: str
    status: str
    message: str | None = None
    assertionResults: list[JestTest] = []


class JestReport(Record):
    testResults: list[JestFile]


def run_node(job: Job) -> list[Result]:
    return first_that_reports(job, {"reporter": partial(_run_node_with_reporter, job)})


def _run_node_with_reporter(job: Job) -> list[Result]:
    job.only, name = None, job.temporary(".jsonl")
    reporters = {
        "spec": "stdout",
        Path(lend(job, "node_reporter.mjs")).as_uri(): str(job.sandbox.tmp / name),
    }
    options = (
        f"--test-reporter={r} --test-reporter-destination={json.dumps(to, ensure_ascii=False)}"
        for r, to in reporters.items()
    )
    with traced(job, *options) as variables:
        job.execute(job.check.command, UNATTENDED | variables)
    lines = job.collect(name).split("\n")[:-1]
    try:
        tests = [NodeTest.from_json(line) for line in lines]
    except ValueError:
        return []
    # A suite speaks for itself only when it is skipped, or its own code or a hook fails.
    own = (t for t in tests if not t.group or (t.status != "passed" and t.why != "subtestsFailed"))
    return [result for test in own for result in _node_result(job, test)]


def _node_result(job: Job, test: NodeTest) -> Iterator[Result]:
    path = job.locate(test.file) or ""
    result = Result(id=f"{path}::{' > '.join(test.names)}", status=test.status, suite=path)
    result.path, result.line, result.seconds = path, test.line, test.milliseconds / 1000
    whole_file = len(test.names) == 1 and job.locate(test.names[0]) == path
    if whole_file:  # it has no tests of its own: it is a plain script, or it did not load
        result.id, result.kind = path, "load" if result.failed else "test"
    if result.failed:
        _describe(job, result, test.stderr if whole_file else test.stack or test.message)
        result.message = result.message if whole_file else test.message.strip()
    elif not result.passed:
        result.message = test.message
    yield result


def run_jest(job: Job) -> list[Result]:
    options = ["--json", "--testLocationInResults", "--watchAll=false", "--outputFile={}"]
    return _run_with_report(job, options, [re.escape(path) for path in _files(job)])


def run_vitest(job: Job) -> list[Result]:
    options = ["--run", "--reporter=default", f"--reporter={lend(job, 'vitest_reporter.mjs')}"]
    return _run_with_report(job, options, _files(job))


def run_mocha(job: Job) -> list[Result]:
    job.only = None  # a file on the command line would only join those in its settings
    options = ["--no-bail", f"--reporter={lend(job, 'mocha_reporter.cjs')}"]
    return _run_with_report(job, options, [])


def run_ava(job: Job) -> list[Result]:
    inside = partial(_run_from_inside, job, ["--no-fail-fast"], preload(job, "ava_reporter.cjs"))
    return first_that_reports(job, {"inside": inside})


def _files(job: Job) -> list[str]:
    if job.only is None or not all(result.suite for result in job.only):
        job.only = None
    return sorted({posixpath.relpath(r.suite, job.check.folder or ".") for r in job.only or ()})


def _run_with_report(job: Job, options: list[str], files: list[str]) -> list[Result]:
    manifests, ways = Manifests(job.scratch.store, job.tree), {}
    if _is_last_step(job.check.command, job.check.folder, manifests):
        ways["appended"] = partial(_run_with_appended, job, options, files, manifests)
    return first_that_reports(job, ways | {"inside": partial(_run_from_inside, job, options)})


def _run_with_appended(
    job: Job, options: list[str], files: list[str], manifests: Manifests
) -> list[Result]:
    name, folder = job.temporary(".json"), job.check.folder
    command = _PNPM_TEST.sub(r"\1 run test", job.check.command)
    words = [option.replace("{}", str(job.sandbox.tmp / name)) for option in options]
    if files:
        words += ["--passWithNoTests", *(f"./{f}" if f.startswith("-") else f for f in files)]
    # Each npm on the way takes the options for its own, unless `--` precedes them.
    separators = [
        "--"
        for step in _last_steps(command, folder, manifests)
        if re.search(r"\bnpm (?!exec)", step) and " -- " not in step
    ]
    return _reported(job, f"{command} {shell_words([*separators, *words])}", name, {})


def _run_from_inside(job: Job, options: list[str], *node_options: str) -> list[Result]:
    """Run the command as it is, and give the runner its options as its process starts."""
    job.only = None
    runner = {"pattern": _PROGRAMS[job.check.runner], "options": options}
    name, variables = job.temporary(".json"), {"REAPER_RUNNER": json.dumps(runner)}
    node_options = (preload(job, "runner_options.cjs"), *node_options)
    results = _reported(job, job.check.command, name, variables, *node_options)
    return results or junit.written(job) or tap.printed(job)


def _reported(
    job: Job, command: str, name: str, variables: dict[str, str], *node_options: str
) -> list[Result]:
    """Each line of the files whose names start with `name` is a report in Jest's form."""
    variables = variables | UNATTENDED | {"REAPER_REPORT": str(job.sandbox.tmp / name)}
    with traced(job, *node_options) as tracing:
        job.execute(command, variables | tracing)
    texts = [job.collect(path.name) for path in sorted(job.sandbox.tmp.glob(f"{name}*"))]
    try:
        reports = [JestReport.from_json(line) for line in "\n".join(texts).split("\n") if line]
    except ValueError:
        return []
    files = (file for report in reports for file in report.testResults)
    return [result for file in files for result in _jest_results(job, file)]


def _jest_results(job: Job, file: JestFile) -> Iterator[Result]:
    path = job.locate(file.name) or job.sandbox.relative(file.name) or file.name
    for test in file.assertionResults:
        name = " > ".join([*filter(None, test.ancestorTitles), test.title])
        result = Result(id=f"{path}::{name}", status="skipped", suite=path, path=path)
        result.line, result.seconds = (
            (test.location or {}).get("line", 0),
            (test.duration or 0) / 1000,
        )
        if test.status == "passed":
            result.status = "passed"
        elif test.status == "failed":
            _describe(job, result, "\n".join(test.failureMessages or []))
            result.message = re.split(r"\n +at ", result.detail)[0].strip()
        yield result
    if file.status == "failed" and all(test.status != "failed" for test in file.assertionResults):
        result = Result(id=path, status="failed", kind="load", suite=path, path=path)
        _describe(
            job, result, (file.message or "").replace("Test suite failed to run", "").strip(" ●\n")
        )
        result.frames = result.frames or job.frames(positions_in(job.output))
        yield result


def _describe(job: Job, result: Result, report: str) -> None:
    report = without_colour(report)
    result.status, result.message = "failed", headline(report)
    result.detail = clipped(
        re.sub(r"(?m)^ +at .*(?:node_modules|node:|<anonymous>\)).*\n?", "", report)
    )
    places = places_in(report)
    if result.kind == "load":  # a syntax error's place is above the stack
        places += positions_in(report.partition("\n    at ")[0])
    result.frames = job.frames(places)


def _has_no_reporter(command: str, folder: str, manifests: Manifests) -> bool:
    return "--test-reporter" not in expanded(command, manifests, folder)


def _last_steps(command: str, folder: str, manifests: Manifests) -> list[str]:
    """Return the command's last step, then the last step of each script that this leads to."""
    steps, scripts = [re.split(r"&&|;", command)[-1]], dict(scripts_of(manifests, folder))
    while (names := script_names(steps[-1], scripts)) and names[0] in scripts:
        steps.append(re.split(r"&&|;", scripts.pop(names[0]))[-1])
    return steps


def _is_last_step(command: str, folder: str, manifests: Manifests) -> bool:
    """Options that follow the command reach only the last step of its script."""
    steps = _last_steps(command, folder, manifests)
    known = any(starts(steps[-1], runner) for runner in (JEST, VITEST, MOCHA))
    return known and not any(map(_OPERATOR.search, steps))


def _keeps_node_options(command: str, folder: str, manifests: Manifests) -> bool:
    text = expanded(command, manifests, folder)
    return "NODE_OPTIONS=" not in text or "$NODE_OPTIONS" in text


def _takes_options(command: str, folder: str, manifests: Manifests) -> bool:
    return any(way(command, folder, manifests) for way in (_is_last_step, _keeps_node_options))


NODE = Runner(
    "node", r"(?:node|tsx) (?:[^;&|\n]* )?--test", run_node, _has_no_reporter, traces=SUFFIXES
)
JEST = Runner(
    "jest", r"(?:jest(?:\.js)?|react-scripts +test)", run_jest, _takes_options, traces=SUFFIXES
)
VITEST = Runner("vitest", "vitest", run_vitest, _takes_options, traces=SUFFIXES)
MOCHA = Runner("mocha", "_?mocha", run_mocha, _takes_options, traces=SUFFIXES)
AVA = Runner("ava", "ava", run_ava, _keeps_node_options)
RUNNERS = [NODE, JEST, VITEST, MOCHA, AVA]
