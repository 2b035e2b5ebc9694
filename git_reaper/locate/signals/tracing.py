"""Per-test coverage, for as much of the suite as is worth the wait."""

from collections.abc import Mapping, Sequence

from git_reaper.checks.report import Report
from git_reaper.checks.runner import CheckRunner
from git_reaper.index.terms import terms
from git_reaper.records.results import Result

Coverage = Mapping[str, Mapping[str, set[int]]]

SLOWEST_TEST = 10.0
MOST_FAILURES = 20
# Tests are chosen by count, so that load does not change the choice. Only where that many are
# too slow to wait for is the next count taken.
TRACED_COUNTS = (400, 40, 4)
LONGEST_TRACE = 10.0  # seconds that the chosen tests took without tracing


def trace(check_runner: CheckRunner, baseline: Report, failures: Sequence[Result]) -> Coverage:
    """Tracing would multiply the wait for a slow or hanging test, whose stack has to do."""
    tests = [f for f in failures if f.kind == "test" and not f.hung and f.seconds <= SLOWEST_TEST]
    if not tests:
        return {}
    chosen = tests_to_trace(baseline, tests)
    ran = [r for r in baseline.results.values() if r.kind == "test" and r.status != "skipped"]
    whole = baseline.whole and len(chosen) == len(ran) and not check_runner.slow
    return check_runner.coverage(baseline.tree, None if whole else chosen)


def tests_to_trace(baseline: Report, failures: Sequence[Result]) -> list[str]:
    """Return some failures, and the passing tests most like them."""
    failing = _one_of_each_first(sorted(failures, key=lambda result: result.id))[:MOST_FAILURES]
    chosen = _affordable(failing)
    words = terms(" ".join(chosen))

    def distance(result: Result) -> tuple[bool, int, int, str]:
        # Go traces a test with its subtests, so these must not crowd out the other tests.
        subtest = result.id.startswith(f"{result.family}/") and result.family in baseline.results
        gaps = (abs(result.line - f.line) for f in failing if f.path == result.path)
        return subtest, -len(terms(result.id) & words), min(gaps, default=10**6), result.id

    passing = [r for r in baseline.passes if r.kind == "test" and r.seconds <= SLOWEST_TEST]
    return chosen + _affordable(sorted(passing, key=distance))


def _one_of_each_first(results: Sequence[Result]) -> list[Result]:
    """The many cases of one test must not crowd out the other tests."""
    firsts = {result.family: result.id for result in reversed(results)}
    return sorted(results, key=lambda result: firsts[result.family] != result.id)


def _affordable(results: Sequence[Result]) -> list[str]:
    for count in (*TRACED_COUNTS, 1):
        if sum(result.seconds for result in results[:count]) <= LONGEST_TRACE:
            return [result.id for result in results[:count]]
    return []
