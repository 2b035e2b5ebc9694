#!/usr/bin/env python3
"""Where the function that a real fix changed stands among the suspects. No model is used.

    localise_fixes.py CLONES HALF [--cases FILE] [--run | --python PYTHON] [--no-coverage]

CLONES holds a clone of each repository in FILE, and HALF is `tuning` or `unseen`.
Each case is the parent of a fix, with no history. The task is the fix's message and changelog
entry, less the function's name unless it is public and the fix's tests spell it. "With a sample"
adds the lines of those tests, as a report might quote the code that goes wrong.

With --run, the fix's tests are run instead, and there is no task. Set each clone up first, as its
contributors do. FILE gives its command under "commands", where {files} stands for the fix's test
files and {folders} for their folders. --python runs them with that Python's pytest. The tests
that fail before the fix and pass after it are the targets. Each case is traced once, and the
trace is kept in CLONES/.traces. --no-coverage ranks each case again, without its trace.
"""

import argparse
import json
import os
import pickle
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from git_reaper.app.lifecycle import new_run, reopen_context
from git_reaper.app.opening import open_project
from git_reaper.checks.commands import check_for
from git_reaper.checks.job import Timeouts, Trace
from git_reaper.checks.manifests import Manifests
from git_reaper.checks.report import Report
from git_reaper.checks.run_check import run_check
from git_reaper.checks.runner import CheckRunner
from git_reaper.checks.testfiles import TestFiles, is_test_path
from git_reaper.index.index import Index
from git_reaper.languages.source import language_of
from git_reaper.locate.suspects import Locator
from git_reaper.records.results import Result
from git_reaper.records.runs import RunRequest
from git_reaper.records.snapshots import Snapshot
from git_reaper.records.suspects import Suspect
from git_reaper.strategies.context import RunContext

MANIFEST = Path(__file__).resolve().parent / "bugcases" / "fixes.json"
CHANGELOG = re.compile(r"(?i)change|history|news|release")
TRAILER = re.compile(r"(?m)^[\w-]+-by:.*|https?://\S+|:(?:issue|pr|user):`.*?`")
LIMIT = 40.0  # seconds for one run of a fix's test files
PYTEST = "-m pytest -q -p no:cacheprovider -o addopts= -o filterwarnings= -o minversion=7 {files}"


@dataclass
class Fix:
    context: RunContext
    command: str | None  # runs the tests; without it, the case is put in prose
    commit: str
    path: str
    function: str

    def added(self, paths: list[str]) -> str:
        ends = f"{self.commit}^", self.commit
        diff = self.context.store.git("diff", "-U0", *ends, "--", *paths) if paths else b""
        return "\n".join(re.findall(r"(?m)^\+(?!\+\+)(.*)", diff.decode(errors="replace")))

    def changed(self) -> list[str]:
        trees = self.context.store.trees_of([f"{self.commit}^", self.commit])
        return [change.path for change in self.context.store.changes(*trees)]

    def unfixed(self) -> str:
        """Return the fix's tree, with its tests but without its change to the source."""
        store = self.context.store
        before, after = store.trees_of([f"{self.commit}^", self.commit])
        return store.with_files(after, {self.path: store.read(before, self.path)})

    def test_paths(self) -> list[str]:
        return [path for path in self.changed() if is_test_path(path) and path != self.path]

    def tasks(self) -> dict[str, str]:
        message = self.context.store.git("log", "-1", "--format=%B", self.commit).decode()
        entry = self.added([path for path in self.changed() if CHANGELOG.search(path)])
        prose = TRAILER.sub("", f"{message}\n{entry}")
        sample = re.sub(r"(?m)^\s*(?:def test|class |@|#).*", "", self.added(self.test_paths()))
        name = self.function.rpartition(".")[2]
        if name.startswith("_") or not re.search(rf"\b{name}\b", sample):
            prose = re.sub(rf"\b{name}\b", "", prose)
        return {"prose": prose, "with a sample": f"{prose}\n```\n{sample[:1000]}\n```"}

    def rank(self, suspects: list[Suspect]) -> int | None:
        for rank, suspect in enumerate(suspects, 1):
            if suspect.path == self.path and f"{suspect.symbol}.".startswith(f"{self.function}."):
                return rank
        return None


class Replay(CheckRunner):
    """Answers from a trace that was made earlier."""

    def __init__(self, tree: str, trace: Trace) -> None:
        self.scratch: Any = SimpleNamespace(tree=tree)
        self.sandbox: Any = SimpleNamespace(mechanism="off")  # so no task's sample is run
        self.recorder: Any = SimpleNamespace(run=SimpleNamespace(request=RunRequest()))
        self._trace = trace
        self.checks, self.given_up = [], False

    def trace(self, tree: str, only: Any = None, timeout: float | None = None) -> Trace:
        return {t: run for t, run in self._trace.items() if only is None or not t or t in only}


def traced(fix: Fix, command: str) -> tuple[Report, list[Result], Trace]:
    store, runner = fix.context.store, fix.context.check_runner
    fixed, tree = store.tree_of(fix.commit), fix.unfixed()
    files = [p for p in fix.test_paths() if language_of(p) and p in store.files(fixed)]
    folders = sorted({f"./{posixpath.dirname(path)}" for path in files})
    command = command.format(files=shlex.join(files), folders=shlex.join(folders))
    check = check_for(command, Manifests(store, tree))
    job = replace(runner.job(check, tree), tracing=True, timeouts=Timeouts(LIMIT * 5, LIMIT / 4))
    report = runner.report_of(job, run_check(job))
    if not (failures := [result for result in report.failures if result.kind == "test"]):
        return report, [], {}
    again = replace(runner.job(check, fixed), only=failures, timeouts=job.timeouts)
    passed = {result.id for result in run_check(again) if result.passed}
    return report, [result for result in failures if result.id in passed], job.trace


def locator(fix: Fix, report: Report, targets: list[Result], trace: Trace, task: str) -> Locator:
    context, tree = fix.context, report.tree
    root = context.store.commit(tree, None, "The case")
    index = Index(context.store, context.scratch, context.recorder)
    index.history = []
    if len(index.authored(tree)) > 400:  # only then are the files on disk searched
        context.scratch.checkout(tree)
    verifier: Any = SimpleNamespace(
        baseline=report,
        failures=targets,
        goal=SimpleNamespace(targets=targets),
        test_files=lambda: TestFiles.of(report.keeping(report.results, whole=False)),
    )
    snapshot = Snapshot(head=root, branch=None, tree=tree, commit=root)
    return Locator(snapshot, verifier, Replay(tree, trace), index, task, "")


def trials(fix: Fix, traces: Path, no_coverage: bool) -> Iterator[tuple[str, Locator]]:
    if not fix.command:
        report = Report(tree=fix.context.store.tree_of(f"{fix.commit}^"), whole=False)
        for kind, task in fix.tasks().items():
            yield kind, locator(fix, report, [], {}, task)
        return
    if not (kept := traces / fix.commit).exists():
        kept.write_bytes(pickle.dumps(traced(fix, fix.command)))
    report, targets, trace = pickle.loads(kept.read_bytes())
    if not targets:
        print(f"{fix.commit} is left out: no test goes from failing to passing", flush=True)
        return
    report.tree, report.seconds = fix.unfixed(), 0
    for result in report.results.values():
        result.seconds = 0  # the times are those of a traced run
    yield "failing test", locator(fix, report, targets, trace, "")
    if no_coverage:
        yield "no coverage", locator(fix, report, targets, {}, "")


def fixes(clones: Path, args: argparse.Namespace) -> Iterator[Fix]:
    os.environ |= {"XDG_DATA_HOME": f"{clones}/.data", "XDG_CACHE_HOME": f"{clones}/.cache"}
    cases = json.loads(args.cases.read_text())
    for name, rows in cases[args.half].items():
        command = args.python and f"PYTHONPATH=src {args.python} {PYTEST}"
        command = cases["commands"][name] if args.run else command
        project = open_project(clones / name.partition("/")[2])
        run = new_run(project, "fix", RunRequest(flags={"test": ["true"], "model": "none"}))
        with reopen_context(project, run) as context:
            yield from (Fix(context, command, *row.split()) for row in rows[: args.most])


def summary(kind: str, ranks: list[int | None]) -> str:
    counts = {most: sum(bool(rank and rank <= most) for rank in ranks) for most in (1, 5, 10)}
    shares = (f"top {most}: {count} ({count / len(ranks):.0%})" for most, count in counts.items())
    return f"{kind}: {len(ranks)} cases, {', '.join(shares)}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clones", type=Path)
    parser.add_argument("half", choices=["tuning", "unseen"])
    parser.add_argument("--cases", type=Path, default=MANIFEST, metavar="FILE")
    tests = parser.add_mutually_exclusive_group()
    tests.add_argument("--run", action="store_true", help="locate from failing tests")
    tests.add_argument("--python", help="locate from failing tests, run by this Python")
    parser.add_argument("--no-coverage", action="store_true", help="also rank without the trace")
    parser.add_argument("--most", type=int, default=100, help="cases from each repository")
    args = parser.parse_args()
    if args.run and "commands" not in json.loads(args.cases.read_text()):
        parser.error(f"{args.cases} gives no commands. For Python's cases, use --python.")
    (traces := args.clones.resolve() / ".traces").mkdir(exist_ok=True)
    ranks = defaultdict(list)
    for fix in fixes(args.clones.resolve(), args):
        for kind, case in trials(fix, traces, args.no_coverage):
            ranks[kind].append(rank := fix.rank(case.suspects()))
            print(f"{fix.commit} {kind:14} {rank or '-':>2} {fix.path} {fix.function}", flush=True)
    for kind in ranks:
        print(summary(kind, ranks[kind]))


if __name__ == "__main__":
    main()
