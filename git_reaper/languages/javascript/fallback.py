"""Keeps a script that refuses reaper's options from counting as a failing test."""

from collections.abc import Callable, Mapping

from git_reaper.checks import junit, tap
from git_reaper.checks.job import Job
from git_reaper.records.results import Result

UNATTENDED = {"CI": "true"}  # no watching for changes, and no writing of snapshots


def first_that_reports(job: Job, ways: Mapping[str, Callable[[], list[Result]]]) -> list[Result]:
    """Try each way to ask for a report. If all fail without one, the plain command decides.

    Once a way has given a report, it is the only one tried, and its failures are the project's.
    """
    working = [name for name in ways if name in job.working]
    for name in working or ways:
        if results := ways[name]():
            job.working.add(name)
        if results or job.runs[-1].status == 0 or job.runs[-1].timed_out:
            return results
    if working or job.tracing:
        return []
    job.only = None
    job.execute(job.check.command, UNATTENDED)
    return junit.written(job) or tap.printed(job)
