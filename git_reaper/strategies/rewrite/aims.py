"""What a rewrite must achieve: that failing tests pass, or else that the task's sample changes."""

from dataclasses import dataclass

from git_reaper.checks.runner import CheckRunner
from git_reaper.records.goal import Origin
from git_reaper.records.results import Outcome, Result, Verdict
from git_reaper.records.text import one_line
from git_reaper.strategies.candidates import judge
from git_reaper.verify.comparison import ReportPair
from git_reaper.verify.task_sample import MOST_TOLD, SampleStep, TaskSample
from git_reaper.verify.verifier import Verifier

REWRITTEN = Origin(strategy="rewrite")


@dataclass
class FailingTests:
    verifier: Verifier
    check_runner: CheckRunner

    @property
    def failures(self) -> list[Result]:
        return self.verifier.failures

    def clears(self, tree: str) -> bool:
        names = [failure.id for failure in self.failures]
        report = self.check_runner.run(tree, names)
        return not ReportPair(self.verifier.baseline, report, self.failures, names).remaining

    def judge(self, tree: str, thorough: bool = False) -> Verdict:
        return judge(self.verifier, tree, REWRITTEN, thorough)


@dataclass
class ChangedSample:
    """An edit cannot be the fix while the sample crashes, or gives what it gave before.

    Whether its new results are the wanted ones is for the agent and the user to say.
    """

    verifier: Verifier
    sample: TaskSample

    @property
    def failures(self) -> list[Result]:
        return self._failures(self.verifier.baseline.tree)

    def clears(self, tree: str) -> bool:
        return not self._failures(tree)

    def judge(self, tree: str, thorough: bool = False) -> Verdict:
        remaining = self._failures(tree)
        if remaining and not thorough:
            return Verdict(tree=tree, outcome=Outcome.UNPROVEN, remaining=remaining, complete=False)
        verdict = judge(self.verifier, tree, REWRITTEN, thorough)
        return verdict.model_copy(update={"remaining": [*verdict.remaining, *remaining]})

    def _failures(self, tree: str) -> list[Result]:
        steps = self.sample.steps(tree)
        if crashes := [step for step in steps if step.crashes]:
            return list(map(_failure, crashes))
        changes = self.sample.changes(tree)
        if unrun := [new for _, new in changes if new.error and not new.frames]:
            return list(map(_failure, unrun))
        if any(not old.raises_like(new) for old, new in changes):
            return []
        # Only the task says which of these results is the wrong one.
        told = [step for step in steps if step.telling][-MOST_TOLD:] or steps[-1:]
        if len(told) == 1:
            return [_failure(told[0])]
        message = "; ".join(f"`{one_line(s.code)}` gives {one_line(s.result)}" for s in told)
        frames = next((step.frames for step in told if step.frames), [])
        return [Result(id="the report's code", status="failed", message=message, frames=frames)]


Aim = FailingTests | ChangedSample


def _failure(step: SampleStep) -> Result:
    message = step.result if step.error else f"It gives {step.result}"
    return Result(id=one_line(step.code), status="failed", message=message, frames=step.frames)
