"""The lines that each JavaScript or TypeScript test runs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import resources

from git_reaper.checks.job import Job

SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")


def lend(job: Job, name: str) -> str:
    """Put one of this folder's scripts where the check can load it, and return its path."""
    return job.write(name, resources.files(__package__).joinpath(name).read_text("utf-8"))


def preload(job: Job, name: str) -> str:
    """Return the option that has Node load one of this folder's scripts first."""
    return f"--require={json.dumps(lend(job, name), ensure_ascii=False)}"


@contextmanager
def traced(job: Job, *node_options: str) -> Iterator[dict[str, str]]:
    """Yield the variables for a command. If the job asks for a trace, it has one afterwards."""
    if not job.tracing:
        yield {"NODE_OPTIONS": job.extended("NODE_OPTIONS", *node_options)}
        return
    name = job.temporary(".jsonl")
    yield {
        "NODE_OPTIONS": job.extended("NODE_OPTIONS", *node_options, preload(job, "tracer.cjs")),
        "REAPER_ROOT": str(job.root),
        "REAPER_TRACE": str(job.sandbox.tmp / name),
        "REAPER_SETUP": lend(job, "vitest_setup.mjs"),
        # nyc rewrites the files that it measures, and may leave no map to their lines.
        "NYC_CONFIG_OVERRIDE": json.dumps({"exclude": ["**"]}),
    }
    for row in job.collect(name).split("\n"):
        with suppress(ValueError, TypeError, KeyError):  # a process died in the middle of a record
            record = json.loads(row)
            test = f"{job.locate(record['file'])}::{record['name']}" if record["file"] else ""
            paths = {file: job.locate(file) for file in {file for file, _ in record["lines"]}}
            lines = [(path, line) for file, line in record["lines"] if (path := paths[file])]
            job.trace.setdefault(test, []).extend(lines)
