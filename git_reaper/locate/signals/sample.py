"""Traces the code that a task quotes, to see which of the project's code it reaches."""

from dataclasses import dataclass

from git_reaper.checks.job import Timeouts
from git_reaper.checks.runner import coverage_of
from git_reaper.locate.signals.tracing import LONGEST_TRACE, Coverage, tests_to_trace
from git_reaper.records.results import Result
from git_reaper.verify.task_sample import TaskSample


@dataclass(frozen=True)
class SampleTrace:
    failure: Result  # its frames are those of the error that it met, if it met one
    coverage: Coverage  # its own, and that of passing tests


def trace_sample(sample: TaskSample) -> SampleTrace | None:
    baseline = sample.baseline
    names = tests_to_trace(baseline, [sample.test])
    passing = [baseline.results[name] for name in names if name != sample.test.id]
    job = sample.job(baseline.tree, Timeouts(6 * LONGEST_TRACE, LONGEST_TRACE), passing)
    job.tracing = True
    failure, _ = sample.run(job)
    return SampleTrace(failure, coverage_of(job.trace)) if failure else None
