"""The lines that each Go test runs, from one coverage profile for each."""

import posixpath
import re
from collections.abc import Callable, Collection
from importlib import resources

from git_reaper.checks.job import Job
from git_reaper.records.results import Result

_TEST = re.compile(r"^test\t(.*)\t(.*)\n", re.M)
_BLOCK = re.compile(r"^(.+)/([^/\n]+\.go):(\d+)\.\d+,(\d+)\.\d+ \d+ \d+$", re.M)
_TRACE = "go-trace"


def start(job: Job, pattern: str) -> tuple[list[str], dict[str, str]]:
    """Return the flags and variables that trace the tests whose names match the pattern."""
    script = resources.files(__package__).joinpath("each_test.sh").read_text("utf-8")
    wrapper = job.write("each_test.sh", script)
    (job.sandbox.tmp / "each_test.sh").chmod(0o700)
    job.write(_TRACE, "")
    flags = ["-p=1", "-cover", "-coverpkg=./...", f"-exec={wrapper}"]
    return flags, {"REAPER_TRACE": str(job.sandbox.tmp / _TRACE), "REAPER_TESTS": pattern}


def collect(job: Job, results: Collection[Result], folder_of: Callable[[str], str]) -> None:
    """Fill in the job's trace. `folder_of` gives a package's folder in the repository."""
    ids = {(folder_of(r.suite), r.id.partition("::")[2]): r.id for r in results}
    _, *parts = _TEST.split(job.collect(_TRACE))
    for place, name, profile in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        folder = posixpath.dirname(job.sandbox.relative(f"{place}/file") or "")
        if test := ids.get((folder, name)):
            job.trace[test] = [
                (path, line)
                for package, file, first, last in _BLOCK.findall(profile)
                if (path := posixpath.join(folder_of(package), file)) in job.files
                for line in range(int(first), int(last) + 1)
            ]
    # A test that fails through one of its cases also runs all the code of those that pass.
    cases = [result.id for result in results if result.failed and job.trace.get(result.id)]
    for test in cases:
        if any(case.startswith(f"{test}/") for case in cases):
            del job.trace[test]
