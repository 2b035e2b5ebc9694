"""Everything that a strategy works with."""

from dataclasses import dataclass
from functools import cached_property

from git_reaper.checks.runner import CheckRunner
from git_reaper.index.index import Index
from git_reaper.journal.recorder import Recorder
from git_reaper.locate.related import nearest_test_file
from git_reaper.model.gateway import Gateway
from git_reaper.records.runs import Run
from git_reaper.records.snapshots import Snapshot
from git_reaper.repo.scratch.scratch import Scratch
from git_reaper.repo.store import Store
from git_reaper.sandbox.sandbox import Sandbox
from git_reaper.settings import Settings
from git_reaper.verify.baseline import Baseline
from git_reaper.verify.conflicts import conflict_verifier
from git_reaper.verify.reproduce import reproduce
from git_reaper.verify.task_sample import TaskSample, task_sample, with_report
from git_reaper.verify.verifier import Verifier


@dataclass
class RunContext:
    settings: Settings
    recorder: Recorder
    store: Store
    snapshot: Snapshot
    scratch: Scratch
    sandbox: Sandbox
    check_runner: CheckRunner
    index: Index
    model: Gateway

    @property
    def run(self) -> Run:
        return self.recorder.run

    @property
    def task(self) -> str:
        return self.run.request.task

    @cached_property
    def log(self) -> str:
        key = self.run.request.log
        return self.recorder.journal.text(self.run.id, key) if key else ""

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline(self.check_runner, self.snapshot)

    @cached_property
    def verifier(self) -> Verifier:
        """The first use runs the checks on the snapshot."""
        if self.run.conflicts:
            return conflict_verifier(self.check_runner, self.snapshot)
        goal = reproduce(self.baseline, self.run.request, self.log, self.run.goal)
        return Verifier(self.check_runner, self.baseline, goal)

    @cached_property
    def sample(self) -> TaskSample | None:
        """Return the code that the task quotes, if it was seen to run one of the suspects."""
        verifier, suspects = self.verifier, self.run.suspects
        if not any(suspect.in_sample for suspect in suspects):
            return None
        near = nearest_test_file(self.index, self.snapshot.tree, verifier.test_files(), suspects)
        report = with_report(self.task, self.log)
        return task_sample(self.check_runner, verifier.baseline, near, report) if near else None
