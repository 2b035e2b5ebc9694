"""Every report of one check, so that no question is put to it twice."""

import hashlib
from collections import defaultdict
from collections.abc import Callable

from git_reaper.checks.manifests import within
from git_reaper.checks.report import Report
from git_reaper.journal.tables import RecordTable
from git_reaper.records.results import Check, Result
from git_reaper.records.text import encode

FORMAT = 2  # of stored reports; raise it when ids or their meaning change


class ResultCache:
    def __init__(
        self, check: Check, table: RecordTable[Report], environment: Callable[[str], str]
    ) -> None:
        self.check = check
        self.known: dict[str, Result] = {}  # the first result seen under each id
        self.measured: dict[str, Result] = {}  # the same, without what `learn` was told
        self.timed: Report | None = None  # the first whole run
        self.working: set[str] = set()  # shared by its jobs
        self._table = table
        self._environment = environment  # describes what a tree is run in
        self._reports: dict[str, list[Report]] = defaultdict(list)
        self._asked: dict[str, set[str]] = defaultdict(set)

    @property
    def has_run(self) -> bool:
        return any(self._reports.values())

    def load(self, tree: str) -> Report | None:
        """Fetch what an earlier run stored for this tree, the first time that it comes up."""
        stored = None if tree in self._reports else self._table.get(self._key(tree))
        self._reports.setdefault(tree, [])
        if stored:
            self.add(stored)
        return stored

    def answer(self, tree: str, wanted: list[Result] | None) -> Report | None:
        reports = self._reports.get(tree, [])
        if whole := next((report for report in reversed(reports) if report.whole), None):
            return whole
        if wanted is not None and self._asked[tree].issuperset(result.id for result in wanted):
            return Report.joined(tree, reports)
        return None

    def sightings(self, tree: str, name: str, whole: bool | None = None) -> list[str]:
        reports = (r for r in self._reports.get(tree, []) if whole in (None, r.whole))
        return [status for report in reports if (status := report.status(name))]

    def add(self, report: Report, asked: list[Result] | None = None) -> None:
        self._reports[report.tree].append(report)
        self._asked[report.tree].update(result.id for result in asked or ())
        self.measured = report.results | self.measured
        self.learn(report)

    def add_partial(self, report: Report) -> None:
        """Tracing, or a caller's haste, can fail a sound test, which says nothing about it."""
        kept = {
            name: result
            for name, result in report.results.items()
            if result.passed or (not result.hung and "failed" in self.sightings(report.tree, name))
        }
        self.add(report.keeping(kept, whole=False))

    def learn(self, report: Report) -> None:
        self.known = report.results | self.known
        if report.whole and not self.timed:
            self.timed = report

    def store(self, report: Report) -> None:
        self._table.put(self._key(report.tree), report)

    def forget(self, tree: str) -> None:
        self._table.remove(self._key(tree))

    def drop(self, outdated: Callable[[str], object]) -> None:
        """Let the check run again on these trees."""
        for tree in list(filter(outdated, self._reports)):
            del self._reports[tree]
            self._asked.pop(tree, None)

    def resolve(self, name: str) -> Result | None:
        """Return what a name selects in this check: a result, or a stand-in for a new one."""
        check = str(self.check)
        if name == f"$ {check}":
            return Result(id=name, status="skipped", kind="load", check=check)
        return self.known.get(name)

    def guess(self, name: str) -> Result | None:
        """Stand for a test, file or folder that no check has reported yet."""
        suite, separator, _ = name.partition("::")
        if self.check.kind != "test" or not within(suite, self.check.folder):
            return None
        return Result(id=name, status="skipped", suite=suite, kind="test" if separator else "load")

    def _key(self, tree: str) -> str:
        parts = (FORMAT, self.check.to_json(), self._environment(tree), tree)
        return hashlib.sha256(encode(repr(parts))).hexdigest()
