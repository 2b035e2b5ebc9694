"""The tests that answer a reply's edits, where only `finish` needs the whole suite."""

from collections.abc import Sequence

from git_reaper.checks.report import Report
from git_reaper.checks.testfiles import is_test_path, related_tests
from git_reaper.languages.source import language_of
from git_reaper.locate.suspects import locate_failures
from git_reaper.records.events import Observation
from git_reaper.records.results import Result
from git_reaper.strategies.agent import prompts
from git_reaper.strategies.agent.evidence import Evidence
from git_reaper.strategies.agent.state import AgentState
from git_reaper.strategies.failures import failures_text
from git_reaper.verify.verifier import Verifier

_DOCUMENTS = (".md", ".rst", ".adoc")


def read_by_checks(state: AgentState, paths: Sequence[str]) -> bool:
    """A document is read only where it holds a test, as a doctest file does."""
    tested = {result.path for result in state.check_runner.known}
    return any(path in tested or not path.endswith(_DOCUMENTS) for path in paths)


def quick_check(state: AgentState, verifier: Verifier) -> Observation | None:
    """Run the known failures and the test files that changed or lie nearest to the changes."""
    changes = state.store.changes(state.snapshot.tree, state.tree)
    changed = [change.path for change in changes if change.new_blob]
    known = {result.path for result in state.check_runner.known if result.kind == "test"}
    tests = [path for path in changed if path in known or _holds_tests(state, path)]
    names = [*(failure.id for failure in verifier.failures), *tests]
    if not names:
        return None
    report = state.check_runner.run(state.tree, [*names, *related_tests(known, changed)])
    state.scratch.checkout(state.tree)
    unrelated = {r.id for r in verifier.baseline.failures} - set(names)
    failing = [result for result in report.failures if result.id not in unrelated]
    only_tests = all(path in tests or is_test_path(path) for path in changed)
    if not failing:
        wording = prompts.SHOWS_NO_FAULT if only_tests else prompts.SOME_PASS
        return Observation(text=wording.format(count=report.tests_passed))
    evidence = _evidence(state, verifier, report, failing, only_tests)
    text = prompts.SOME_FAIL.format(text=failures_text(failing, min(state.room // 2, 1500)))
    text = f"{text}\n\n{evidence.text}".rstrip()
    return Observation(text=text, shown=evidence.shown, hashes=evidence.hashes)


def _holds_tests(state: AgentState, path: str) -> bool:
    return bool(language_of(path) and related_tests([path], [path]))


def _evidence(
    state: AgentState, verifier: Verifier, report: Report, failing: list[Result], only_tests: bool
) -> Evidence:
    """A new test that fails on unchanged code shows where the fault is."""
    evidence = Evidence(state, verifier.test_files())
    new = [result for result in failing if result.id not in {f.id for f in verifier.failures}]
    if new and only_tests:
        task = state.run.request.task
        suspects = locate_failures(state.check_runner, state.index, report, new, task)
        evidence.add_suspects(suspects, new[0])
    elif new:
        evidence.add_test(new[0])
    return evidence
