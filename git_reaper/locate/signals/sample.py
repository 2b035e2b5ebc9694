"""Runs the code that a task quotes, to see which of the project's code it reaches."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from git_reaper.checks.job import Timeouts
from git_reaper.checks.report import Report
from git_reaper.checks.run_check import run_check
from git_reaper.checks.runner import CheckRunner, coverage_of
from git_reaper.languages.source import syntax_of
from git_reaper.locate.signals.tracing import LONGEST_TRACE, Coverage, tests_to_trace
from git_reaper.masking.masker import mask
from git_reaper.records.results import Result
from git_reaper.sandbox.mechanisms import UNCONFINED

if TYPE_CHECKING:
    from markdown_it.token import Token

SAMPLE_SECONDS = 2.0  # of CPU time; the stack of a sample that hangs says where


@dataclass(frozen=True)
class Sample:
    failure: Result  # its frames are those of the error that it met, if it met one
    coverage: Coverage  # its own, and that of passing tests


def without_samples(task: str) -> str:
    """A code sample uses many names that the task is not about."""
    if "\n" not in task:
        return task
    blocks = [t.map for t in _markdown(task) if t.type in ("fence", "code_block")]
    inside = {number for block in blocks if block for number in range(*block)}
    return "\n".join(line for number, line in enumerate(task.split("\n")) if number not in inside)


def run_sample(runner: CheckRunner, baseline: Report, test_file: str, task: str) -> Sample | None:
    """Add it to a test file, in a tree that is not kept, and trace it beside the passing tests.

    A task may be a stranger's text, so this happens only where it can reach nothing.
    """
    if runner.sandbox.mechanism in UNCONFINED or runner.sandbox.exclusive:
        return None
    neighbour = next((result for result in baseline.passes if result.path == test_file), None)
    check = next((c for c in runner.checks if neighbour and str(c) == neighbour.check), None)
    if not (neighbour and check and (test := syntax_of(test_file).sample_test(_texts(task)))):
        return None
    store, name = runner.scratch.store, f"{neighbour.suite}::{test.name}"
    data = (store.read(baseline.tree, test_file) or b"") + test.code.encode()
    sample = Result(id=name, status="failed", path=test_file, suite=neighbour.suite)
    known = baseline.results | {name: sample}
    job = runner.job(check, store.with_files(baseline.tree, {test_file: data}))
    limits = Timeouts(6 * LONGEST_TRACE, LONGEST_TRACE, {name: SAMPLE_SECONDS})
    chosen = [known[test_id] for test_id in tests_to_trace(baseline, [sample])]
    job = replace(job, only=chosen, tracing=True, timeouts=limits)
    runner.recorder.activity("running the task's sample")
    failure = next((result for result in run_check(job) if result.id == name), None)
    return Sample(failure, coverage_of(job.trace)) if failure else None


def _markdown(text: str) -> list["Token"]:
    from markdown_it import MarkdownIt  # slow to load, and most tasks are one plain line

    return MarkdownIt().disable("blockquote").parse(text)  # `>>>` starts a session


def _texts(task: str) -> list[str]:
    """Return each block, paragraph and span of code, in order."""
    spans = (
        [token, *(child for child in token.children or () if child.type == "code_inline")]
        for token in _markdown(mask(task))
    )
    return [token.content for group in spans for token in group if token.content]
