"""Runs the code that a task quotes. What it gives is a fact, but nobody knows what it should."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from git_reaper.checks.job import Job, Timeouts
from git_reaper.checks.report import Report
from git_reaper.checks.run_check import run_check
from git_reaper.checks.runner import CheckRunner
from git_reaper.languages.source import syntax_of
from git_reaper.languages.syntax import SAMPLE_REPORT
from git_reaper.masking.masker import mask
from git_reaper.records.base import Record
from git_reaper.records.doubts import Doubt
from git_reaper.records.results import Check, Frame, Result
from git_reaper.records.text import encode, one_line, without_addresses
from git_reaper.sandbox.mechanisms import UNCONFINED

if TYPE_CHECKING:
    from markdown_it.token import Token

MOST_TEXT = 8000  # characters of the task
SAMPLE_SECONDS = 2.0  # of CPU time; the stack of a sample that hangs says where
MOST_TOLD = 4


class SampleStep(Record):
    """One statement, and what came of it."""

    code: str
    value: str = ""  # what it printed, and then its value
    error: str = ""
    deliberate: bool = False  # the error comes from a statement that is there to raise it
    frames: list[Frame] = []  # the error's, in the project's code

    @property
    def crashes(self) -> bool:
        return bool(self.frames) and not self.deliberate

    @property
    def telling(self) -> bool:
        """It is no import or literal, and no prose that happens to parse."""
        return bool(self.frames) or (bool(self.value) and "(" in self.code)

    @property
    def result(self) -> str:
        return without_addresses(self.error or self.value).strip() or "nothing"

    def raises_like(self, other: "SampleStep") -> bool:
        """Say whether both end in the same kind of error, however it is worded."""
        kinds = {(step.error.partition(":")[0], step.deliberate) for step in (self, other)}
        return bool(self.error) and len(kinds) == 1


class _Report(Record):
    steps: list[SampleStep]


@dataclass
class TaskSample:
    """It runs as one more test at the end of a test file, in a tree that is not kept."""

    runner: CheckRunner
    baseline: Report
    check: Check
    test: Result
    code: str
    _steps: dict[str, list[SampleStep]] = field(default_factory=dict)  # by tree

    def job(self, tree: str, timeouts: Timeouts, beside: Sequence[Result] = ()) -> Job:
        store, path = self.runner.scratch.store, self.test.path
        data = (store.read(tree, path) or b"") + encode(self.code)
        job = self.runner.job(self.check, store.with_files(tree, {path: data}))
        variables = {**job.variables, SAMPLE_REPORT: str(job.sandbox.tmp / SAMPLE_REPORT)}
        limits = replace(timeouts, tests={self.test.id: SAMPLE_SECONDS})
        return replace(job, only=[self.test, *beside], timeouts=limits, variables=variables)

    def run(self, job: Job) -> tuple[Result | None, list[SampleStep]]:
        """Return the test's failure too, whose frames are those of the deepest error."""
        self.runner.recorder.activity("running the task's sample")
        failure = next((result for result in run_check(job) if result.id == self.test.id), None)
        try:
            steps = _Report.from_json(job.collect(SAMPLE_REPORT)).steps
        except ValueError:  # it hung, died or did not load
            error, frames = (failure.message, failure.frames) if failure else ("no result", [])
            steps = [SampleStep(code="the sample", error=error, frames=frames)]
        for step in steps:
            step.frames = [f for f in job.frames(step.frames) if f.path != self.test.path]
        return failure, steps

    def steps(self, tree: str) -> list[SampleStep]:
        if tree not in self._steps:
            self._steps[tree] = self._fresh_steps(tree)
        return self._steps[tree]

    @cached_property
    def steady(self) -> bool:
        """Results that hold a time or a random number say nothing about a change."""
        tree = self.baseline.tree
        return [s.result for s in self.steps(tree)] == [s.result for s in self._fresh_steps(tree)]

    def changes(self, tree: str) -> list[tuple[SampleStep, SampleStep]]:
        """Return the steps whose results differ, as on the snapshot and as on this tree."""
        return [(old, new) for old, new in self._pairs(tree) if old.result != new.result]

    def new_crash(self, tree: str) -> Doubt | None:
        for old, new in self.changes(tree):
            if new.crashes and not old.error:
                return Doubt(kind="sample_crash", detail=f"{_quoted(new)} gives {_told(new)}")
        return None

    def sentence(self, tree: str) -> str:
        """Results that stay are told too, since one of them may be what the task complains of."""
        if not (changes := self.changes(tree)):
            return "The task's sample gives the same results as before."
        if not self.steady:
            return "The task's sample gives other results on each run, so it shows nothing."
        told = [
            f"{_quoted(new)} gave {_told(old)} and now gives {_told(new)}" for old, new in changes
        ]
        same = (new for old, new in self._pairs(tree) if old.result == new.result)
        told += [f"{_quoted(step)} still gives {_told(step)}" for step in same if step.telling]
        if len(told) > MOST_TOLD:
            told[MOST_TOLD:] = [f"and {len(told) - MOST_TOLD} more"]
        return f"In the task's sample, {'; '.join(told)}."

    def _pairs(self, tree: str) -> list[tuple[SampleStep, SampleStep]]:
        return list(zip(self.steps(self.baseline.tree), self.steps(tree), strict=False))

    def _fresh_steps(self, tree: str) -> list[SampleStep]:
        seconds = 10 * (self.baseline.failing_seconds + SAMPLE_SECONDS)
        return self.run(self.job(tree, Timeouts(seconds, SAMPLE_SECONDS)))[1]


def _quoted(step: SampleStep) -> str:
    return f"`{one_line(step.code, 80)}`"


def _told(step: SampleStep) -> str:
    return one_line(step.result, 100).rstrip(".")


def task_sample(
    runner: CheckRunner, baseline: Report, test_file: str, task: str
) -> TaskSample | None:
    """A task may be a stranger's text, so its code runs only where it can reach nothing."""
    if runner.sandbox.mechanism in UNCONFINED or runner.sandbox.exclusive:
        return None
    neighbour = next((result for result in baseline.passes if result.path == test_file), None)
    check = next((c for c in runner.checks if neighbour and str(c) == neighbour.check), None)
    if not (neighbour and check and (made := syntax_of(test_file).sample_test(_texts(task)))):
        return None
    name = f"{neighbour.suite}::{made.name}"
    test = Result(id=name, status="failed", path=test_file, suite=neighbour.suite)
    return TaskSample(runner, baseline, check, test, made.code)


def with_report(task: str, log: str) -> str:
    """Text that was piped in may be a bug report. A long one is a log, whose code is no sample."""
    return f"{task}\n\n{log}".strip("\n") if len(log) <= MOST_TEXT else task


def without_samples(task: str) -> str:
    """A code sample uses many names that the task is not about."""
    if "\n" not in task:
        return task
    blocks = [t.map for t in _markdown(task) if t.type in ("fence", "code_block")]
    inside = {number for block in blocks if block for number in range(*block)}
    return "\n".join(line for number, line in enumerate(task.split("\n")) if number not in inside)


def _markdown(text: str) -> list["Token"]:
    from markdown_it import MarkdownIt  # slow to load, and most tasks are one plain line

    return MarkdownIt().disable("blockquote").parse(text)  # `>>>` starts a session


def _texts(task: str) -> list[str]:
    """Return each block, paragraph and span of code, in order."""
    spans = (
        [token, *(child for child in token.children or () if child.type == "code_inline")]
        for token in _markdown(mask(task[:MOST_TEXT]))
    )
    return [token.content for group in spans for token in group if token.content]
