"""Runs planned edits in forks of one warm test process, inside the sandbox."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate

from git_reaper.checks.job import Job
from git_reaper.checks.report import Report
from git_reaper.checks.runner import CheckRunner
from git_reaper.languages.python.rebuild import lend_extensions
from git_reaper.languages.python.runner import launch
from git_reaper.records.results import Check, Result
from git_reaper.strategies.failures import failing_line
from git_reaper.strategies.search.edits.catalogue import Mutant

BUDGET = 5.0  # CPU seconds for each worker
LOAD_FACTOR = 4  # on a busy machine, the budget may take this many times as long
MOST_WORKERS = 4
MOST_TARGETS = 12
MOST_GUARDS = 150
GUARD_SECONDS = 0.6


@dataclass
class Findings:
    tried: int = 0
    leads: list[Mutant] = field(default_factory=list)  # the most natural first
    misses: list[tuple[Mutant, str]] = field(default_factory=list)  # each with the test it breaks


def try_edits(
    check_runner: CheckRunner,
    tree: str,
    baseline: Report,
    check: Check,
    targets: Sequence[Result],
    trials: list[Mutant],
) -> Findings:
    job = check_runner.job(check, tree)
    job.timeouts.command = BUDGET * LOAD_FACTOR + 10 + min(baseline.seconds, 20)
    check_runner.recorder.activity("trying small edits")
    return _findings(run_forks(job, _plan(job, baseline, targets, trials)), trials)


def run_forks(job: Job, plan: dict[str, object]) -> str:
    """Return what the forks report, as lines of JSON."""
    lend_extensions(job)
    start, stream = launch(job, forks=True), job.temporary(".jsonl")
    plan = plan | {"root": str(job.root), "stream": str(job.sandbox.tmp / stream)}
    env = start.env | {"REAPER_TRIALS": job.write(job.temporary(".json"), json.dumps(plan))}
    job.execute(start.command, env, start.prepend)
    return job.collect(stream)


def planned_edit(number: int, trial: Mutant, fresh_import: bool = False) -> dict[str, object]:
    return {
        "number": number,
        "path": trial.path,
        "first": trial.first,
        "last": trial.last,
        "lines": trial.new.split("\n")[:-1],
        "odds": trial.odds,
        "unit": None if trial.fresh_import or fresh_import else trial.site.unit,
    }


def _plan(
    job: Job, baseline: Report, targets: Sequence[Result], trials: list[Mutant]
) -> dict[str, object]:
    passing = {r.id: r for r in baseline.passes if r.check == str(job.check)}
    targets = sorted(targets, key=lambda result: result.seconds)[:MOST_TARGETS]
    near = {result.suite for result in targets}
    groups: dict[tuple[str, ...], int] = {}
    by_site: dict[int, int] = {}
    for site in {id(trial.site): trial.site for trial in trials}.values():
        covering = [passing[test] for test in sorted(site.tests) if test in passing]
        if not site.unit and not covering:
            covering = [result for result in passing.values() if result.suite in near]
        by_site[id(site)] = groups.setdefault(_affordable(covering, near), len(groups))
    seconds = {test: passing[test].seconds for group in groups for test in group}
    before = _before(baseline, targets)
    seconds |= {result.id: result.seconds for result in before}
    unloaded = any(result.kind == "load" for result in targets)
    return {
        "budget": BUDGET,
        "time_limit": BUDGET * LOAD_FACTOR,
        "workers": 1 if job.sandbox.exclusive else min(os.cpu_count() or 1, MOST_WORKERS),
        "targets": [_name(result) for result in targets],
        "seconds": seconds | {_name(r): 0 if r.hung else r.seconds for r in targets},
        "guards": list(groups),
        "before": [result.id for result in before],
        "errors": {r.id: _signature(r) for r in targets if r.kind == "test" and not r.hung},
        "trials": [
            planned_edit(number, trial, unloaded) | {"guards": by_site[id(trial.site)]}
            for number, trial in enumerate(trials)
        ],
    }


def _before(baseline: Report, targets: Sequence[Result]) -> list[Result]:
    """Return the quick passing tests that ran before a target in its class or file."""
    results = list(baseline.results.values())
    ids = {target.id for target in targets}
    last = {_group(result): at for at, result in enumerate(results) if result.id in ids}
    earlier = [r for at, r in enumerate(results) if r.passed and at < last.get(_group(r), 0)]
    spent = accumulate(result.seconds for result in earlier)
    return [result for result, total in zip(earlier, spent, strict=True) if total < BUDGET]


def _group(result: Result) -> str:
    return result.id.partition("[")[0].rpartition("::")[0]


def _signature(failure: Result) -> list[object]:
    """Return the type of a failure's error, and the line that its test had reached."""
    return list(filter(None, [failure.message.partition(":")[0], failing_line(failure)]))


def _name(result: Result) -> str:
    return result.suite if result.kind == "load" else result.id


def _affordable(tests: list[Result], near: set[str]) -> tuple[str, ...]:
    """Return the tests beside the targets first, as far as time allows; the verifier runs all."""
    tests = sorted(tests, key=lambda test: (test.suite not in near, test.seconds))[:MOST_GUARDS]
    spent = accumulate(test.seconds for test in tests)
    return tuple(
        sorted(t.id for t, total in zip(tests, spent, strict=True) if total <= GUARD_SECONDS)
    )


def _findings(stream: str, trials: list[Mutant]) -> Findings:
    findings = Findings()
    leads: dict[int, Mutant] = {}
    for line in stream.splitlines():
        with suppress(ValueError, TypeError, LookupError):  # the project's code can write here too
            match json.loads(line):
                case {"lead": int(number)}:
                    leads[number] = replace(trials[number])
                case {"near": int(number), "breaks": str(test)}:
                    findings.misses.append((trials[number], test))
                case {"compared": int(number), "moved": float(moved), "dead": int(dead)}:
                    # A right fix leaves the passing tests' paths alone, and no code stranded.
                    leads[number].odds *= (1 - 0.7 * moved) * (0.4 if dead else 1)
                case {"tried": int(count)}:
                    findings.tried = count
    findings.leads = _ranked(leads.values())
    return findings


def _ranked(leads: Iterable[Mutant]) -> list[Mutant]:
    """If any of several names or texts will do, the edit only switches something off."""
    distinct = {(t.path, t.first, t.new): t for t in sorted(leads, key=lambda t: t.odds)}.values()
    alike = Counter((trial.site.node, trial.kind) for trial in distinct)
    for trial in distinct:
        trial.odds /= alike[trial.site.node, trial.kind] if trial.kind in ("name", "text") else 1
    return sorted(distinct, key=lambda trial: -trial.odds)
