"""Tells a check that cannot start from one that finds a bug."""

import re

from git_reaper.checks.job import Job
from git_reaper.errors import Remedy, UsageError
from git_reaper.languages.all_toolchains import toolchains
from git_reaper.records.results import Result
from git_reaper.records.text import one_line

_ADVICE = "Install what is missing, or name the right command with"
_REFUSALS = [
    r"(?:\S*sh|env|g?make(?:\[\d+\])?): .*(?:not found|No such file or directory).*",
    r"\S*sh: .*(?:Permission denied|[Ss]yntax error|unexpected EOF|cannot open|can't cd).*",
    r".*(?:No rule to make target '[\w-]+'\. |no makefile found).*",
]


def require_start(job: Job, results: list[Result]) -> None:
    """Raise if the command never reached the project's code."""
    done = job.runs[-1]
    if done.status == 0 or done.timed_out or any(r.id != job.whole_id for r in results):
        return
    if reason := job.sandbox.explain(job.output):
        raise UsageError(f"`{job.check}` cannot run. {reason}")
    patterns = [*_REFUSALS, *(line for toolchain in toolchains() for line in toolchain.refusals)]
    advised = [pair for toolchain in toolchains() for pair in toolchain.advised_refusals.items()]
    for pattern, advice in [*advised, ("|".join(patterns), _ADVICE)]:
        if refusal := re.search(f"^(?:{pattern})", job.output, re.M):
            raise _cannot_start(job, refusal.groupdict().get("cause") or refusal[0], advice)
    if done.status in (126, 127):
        raise _cannot_start(job, job.output[-300:], _ADVICE)


def _cannot_start(job: Job, cause: str, advice: str) -> UsageError:
    return UsageError(
        f"`{one_line(str(job.check))}` cannot start: {one_line(cause, 300).rstrip('.')}.",
        Remedy(
            f"{advice} --test or `git config reaper.test`.", f"{advice} `git config reaper.test`."
        ),
    )
