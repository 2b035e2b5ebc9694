"""Runs the checks on a tree, and never twice unless asked to."""

import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from git_reaper.checks.cache import ResultCache
from git_reaper.checks.commands import expanded, tools_in
from git_reaper.checks.hampered import hampered, leave_out, left_out_prefixes, questionable
from git_reaper.checks.job import Job, Timeouts, Trace
from git_reaper.checks.manifests import Manifests, within
from git_reaper.checks.report import Report
from git_reaper.checks.run_check import run_check, runners_for
from git_reaper.checks.startup import require_start
from git_reaper.checks.timeouts import timeouts_for
from git_reaper.checks.withheld import needed_variables
from git_reaper.journal.recorder import Recorder
from git_reaper.journal.tables import CACHE
from git_reaper.records.events import Checked
from git_reaper.records.results import Check, Result
from git_reaper.records.text import without_colour
from git_reaper.repo.scratch.scratch import Scratch
from git_reaper.sandbox.sandbox import Sandbox
from git_reaper.settings import Settings

SLOW = 20.0  # seconds, from which a suite is run whole as seldom as possible
LONGEST_OUTPUT = 100_000
Coverage = dict[str, dict[str, set[int]]]
Names = Collection[str] | None  # of tests, test files or folders; None for everything
Wanted = list[Result] | None


class CheckRunner:
    def __init__(
        self,
        scratch: Scratch,
        sandbox: Sandbox,
        checks: list[Check],
        recorder: Recorder,
        settings: Settings,
    ) -> None:
        self.scratch = scratch
        self.sandbox = sandbox
        self.checks = checks
        self.recorder = recorder
        self.settings = settings
        self.given_up = False  # a whole run was abandoned as too slow
        self._table = recorder.journal.table(recorder.run.project, f"{CACHE}results", Report)
        self._by_check: dict[str, ResultCache] = {}
        self._traces: dict[tuple[str, frozenset[str] | None], Trace] = {}

    @property
    def slow(self) -> bool:
        timed = [cache.timed for cache in self._caches() if cache.timed]
        hung = sum(r.seconds for report in timed for r in report.failures if r.hung)
        return self.given_up or sum(report.seconds for report in timed) - hung > SLOW

    @property
    def known(self) -> list[Result]:
        """Return each result that any run has given, as it was first seen."""
        return [result for cache in self._caches() for result in cache.known.values()]

    def run(
        self, tree: str, only: Names = None, fresh: bool = False, timeout: float | None = None
    ) -> Report:
        """Run the checks, or answer from the record. This may leave any tree checked out."""
        parts = []
        for cache, wanted in self._selections(only):
            report = None if fresh else self._answer(cache, tree, wanted)
            report = report or self._execute(
                cache, self._job(cache, tree, wanted, timeout), timeout
            )
            parts.append(report if wanted is None else report.narrowed(wanted))
        return Report.joined(tree, parts, whole=only is None)

    def recorded(self, tree: str) -> Report | None:
        """Return the tree's whole report if no check has to run for it."""
        parts = [part for cache in self._caches() if (part := self._answer(cache, tree, None))]
        return Report.joined(tree, parts, whole=True) if len(parts) == len(self.checks) else None

    def sightings(self, tree: str, name: str, whole: bool | None = None) -> list[str]:
        """Return a test's status in each run on this tree, or in each whole or selective one."""
        each = [cache.sightings(tree, name, whole) for cache in self._caches()]
        # Where two checks run the test, the one that fails it decides.
        return max(each, key=lambda statuses: ("failed" in statuses, len(statuses)), default=[])

    def learn(self, report: Report) -> None:
        """Take the names and timings of an earlier run, to select tests and to set limits."""
        for cache in self._caches():
            own = {
                name: r for name, r in report.results.items() if r.check in ("", str(cache.check))
            }
            cache.learn(report.keeping(own, whole=True))

    def forget(self, tree: str) -> None:
        """Drop a stored report that may reflect the machine and not the code."""
        for cache in self._caches():
            cache.forget(tree)

    def renew(self) -> None:
        """Set aside the results that a newly installed package may change."""
        for cache in self._caches():
            cache.drop(self.sandbox.installs_for)
        self._traces.clear()

    def coverage(self, tree: str, only: Names = None, timeout: float | None = None) -> Coverage:
        return coverage_of(self.trace(tree, only, timeout))

    def trace(self, tree: str, only: Names = None, timeout: float | None = None) -> Trace:
        """Return each test's lines in the order that they last ran; import time is under ""."""
        if only is None and self.slow:
            only = [r.id for r in self.known if "failed" in self.sightings(tree, r.id)]
        names = None if only is None else frozenset(only)
        for (traced_tree, traced), trace in self._traces.items():
            if traced_tree == tree and (traced is None or (names is not None and names <= traced)):
                return trace if names is None else _part(trace, names)
        trace = {}
        for cache, wanted in self._selections(only):
            if _is_traceable(cache):
                job = self._job(cache, tree, wanted, timeout, tracing=True)
                self._execute(cache, job, timeout)
                trace |= {test: trace.get(test, []) + lines for test, lines in job.trace.items()}
        return self._traces.setdefault((tree, names), trace)

    def job(self, check: Check, tree: str) -> Job:
        """Check the tree out, for a caller that starts the check in a way of its own."""
        return self._job(self._cache(check), tree, None, None)

    def runs_checks(self, command: str) -> bool:
        """Say whether a command is one of the checks, or starts a test runner or a linter."""
        manifests = Manifests(self.scratch.store, self.scratch.tree)
        given = any(check.command in command for check in self.checks)
        return given or bool(tools_in(expanded(command, manifests, "")))

    def _caches(self) -> list[ResultCache]:
        return [self._cache(check) for check in self.checks]

    def _cache(self, check: Check) -> ResultCache:
        if str(check) not in self._by_check:
            self._by_check[str(check)] = ResultCache(check, self._table, self._environment)
        return self._by_check[str(check)]

    def _environment(self, tree: str) -> str:
        parts = self.sandbox.fingerprint, self.settings.command_timeout, self.settings.leave_out
        return " ".join(map(str, (*parts, *self.sandbox.installs_for(tree))))

    def _selections(self, only: Names) -> Iterator[tuple[ResultCache, Wanted]]:
        """Give each check its own part of a selection."""
        caches = self._caches()
        unseen = [name for name in only or () if not any(a.resolve(name) for a in caches)]
        for cache in caches:
            own = [*map(cache.resolve, only or ()), *map(cache.guess, unseen)]
            if only is None or any(own):
                yield cache, None if only is None else list(filter(None, own))

    def _answer(self, cache: ResultCache, tree: str, wanted: Wanted) -> Report | None:
        if stored := cache.load(tree):
            self._announce(cache.check, stored, cached=True)
        return cache.answer(tree, wanted)

    def _job(
        self,
        cache: ResultCache,
        tree: str,
        wanted: Wanted,
        timeout: float | None,
        tracing: bool = False,
    ) -> Job:
        self.scratch.checkout(tree)
        limits = timeouts_for(
            cache.timed, cache.measured.values(), self.settings.command_timeout, tracing
        )
        limits.command = timeout or limits.command
        job = Job(
            cache.check, self.sandbox, self.scratch, tree, limits, _selection(wanted), tracing
        )
        job.left_out, job.working = left_out_prefixes(self.settings.leave_out), cache.working
        return job

    def _execute(self, cache: ResultCache, job: Job, timeout: float | None) -> Report:
        self.recorder.activity(f"running {job.check}")
        results = run_check(job)
        complaints = [job.output, *(result.detail for result in results if result.failed)]
        if job.runs[-1].status and self.sandbox.make_packages_writable("\n".join(complaints)):
            return self._execute(cache, self._again(job, job.only), timeout)
        if not cache.has_run:
            require_start(job, results)
        report = self.report_of(job, leave_out(results, job.left_out))
        if not job.tracing:
            self._note_needs(cache, job, report)
        if job.tracing or (report.timed_out and timeout):
            report.whole = False
            cache.add_partial(report)
        else:
            cache.add(report, job.only)
        # What a service holds is no part of the key, so only a slow run is worth the risk.
        lasting = (
            report.whole and not report.timed_out and (self.slow or not self.sandbox.exclusive)
        )
        if lasting and not hampered(report, self.sandbox, self.scratch.store):
            cache.store(report)
        self._announce(job.check, report)
        return report

    def _again(self, job: Job, only: Wanted) -> Job:
        self.scratch.checkout(job.tree)
        return replace(job, only=only, runs=[], began=time.time())

    def _note_needs(self, cache: ResultCache, job: Job, report: Report) -> None:
        """Mark the failures and skips that a withheld variable causes. Each is tried only once."""

        def rerun(wanted: list[Result], variables: Mapping[str, str]) -> list[Result]:
            again = self._again(job, _selection(wanted))
            limit = min(job.timeouts.command, 30 + 2 * job.seconds)
            again.variables, again.timeouts = variables, Timeouts(limit, limit)
            return run_check(again)

        unpassed = [result for result in questionable(report) if not result.hung]
        new = [result for result in unpassed if result.id not in cache.measured]
        needs = needed_variables(job, new, rerun)
        for result in unpassed:
            first = cache.measured.get(result.id)
            same = first.needs if first and first.status == result.status else ""
            result.needs = " ".join(needs.get(result.id, [])) or same

    def report_of(self, job: Job, results: list[Result]) -> Report:
        changes = self.scratch.store.changes(job.tree, self.scratch.checkpoint())
        return Report(
            tree=job.tree,
            results={result.id: result for result in results},
            output=without_colour("\n".join(run.output for run in job.runs)[-LONGEST_OUTPUT:]),
            seconds=job.seconds,
            whole=job.only is None,
            timed_out=job.runs[-1].timed_out,
            rewritten={c.old_path: c.new_blob for c in changes if c.status != "A"},
        )

    def _announce(self, check: Check, report: Report, cached: bool = False) -> None:
        self.recorder.emit(
            Checked(
                command=str(check),
                tree=report.tree,
                whole=report.whole,
                passed=report.tests_passed,
                failed=len(report.failures),
                seconds=report.seconds,
                cached=cached,
            )
        )


def coverage_of(trace: Trace) -> Coverage:
    coverage: Coverage = {}
    for test, lines in trace.items():
        for path, line in lines:
            coverage.setdefault(test, {}).setdefault(path, set()).add(line)
    return coverage


def _selection(wanted: Wanted) -> Wanted:
    return wanted if wanted and all(r.suite or r.kind == "test" for r in wanted) else None


def _is_traceable(cache: ResultCache) -> bool:
    endings = tuple(ending for runner in runners_for(cache.check) for ending in runner.traces)
    if cache.check.runner == "exit":
        return any(result.path.endswith(endings) for result in cache.known.values())
    return bool(endings)


def _part(trace: Trace, names: frozenset[str]) -> Trace:
    files = [name for name in names if "::" not in name]
    return {
        test: lines
        for test, lines in trace.items()
        if not test or test in names or any(within(test.partition("::")[0], f) for f in files)
    }
