"""The `agent` strategy: Sentinel's task to change the code, with the verifier as its judge."""

import time
from collections.abc import Iterator, Sequence

from git_reaper.checks.detect import LINTER_TOPICS, linter_checks
from git_reaper.checks.manifests import Manifests
from git_reaper.checks.runner import SLOW
from git_reaper.errors import ReaperError, TimeLimit, UsageError
from git_reaper.records.events import Observation
from git_reaper.records.goal import Origin
from git_reaper.records.messages import ToolCall
from git_reaper.records.results import Outcome, Result, Verdict
from git_reaper.records.series import Proposal
from git_reaper.strategies.agent import prompts
from git_reaper.strategies.agent.evidence import Evidence
from git_reaper.strategies.agent.loop import Sentinel, StepLimit
from git_reaper.strategies.agent.opening import brief, only_facts
from git_reaper.strategies.agent.quick_checks import quick_check, read_by_checks
from git_reaper.strategies.agent.state import AgentState, ToolError
from git_reaper.strategies.agent.survivors import unseen_survivors
from git_reaper.strategies.agent.tools import (
    commands,
    dependencies,
    history,
    notes,
    reading,
    writing,
)
from git_reaper.strategies.agent.tools.external import external_tools
from git_reaper.strategies.agent.tools.tool import Tool, by_name
from git_reaper.strategies.context import RunContext
from git_reaper.strategies.editing import ended_view
from git_reaper.strategies.excerpts import listed
from git_reaper.strategies.failures import failures_text, verdict_text
from git_reaper.strategies.project_notes import commit_style
from git_reaper.strategies.protocol import Stalled, StrategyInput
from git_reaper.strategies.rewrite.drafts import on_tree
from git_reaper.strategies.rewrite.merge import spliced
from git_reaper.strategies.rewrite.regions import Passage
from git_reaper.strategies.rewrite.samples import whole_function
from git_reaper.verify.decide import decide_again
from git_reaper.verify.verifier import Verifier

UNRUN_TESTS = ("skipped_test", "uncollected_test")
REFUSALS = 2  # a model that still says it is done, on the same tree, has no more to give


def propose(context: RunContext, given: StrategyInput) -> Iterator[Proposal]:
    """Work from the given tree, or from the last checkpoint."""
    state = AgentState(context, given.start)
    task, evidence = _task(context, given), None
    if not state.transcript.pinned:
        evidence = _first_look(state, context.verifier)
        rewritten = "rewrite" in context.run.tried and given.start != state.snapshot.tree
        if rewritten and context.sample and not context.verifier.failures:
            task += "\n\n" + prompts.ADD_ITS_TEST.format(
                sample=context.sample.sentence(given.start)
            )
            state.scratch.checkout(state.tree)
        if failing := _failing_after_review(state, context.verifier):
            evidence.add_test(failing[0])
            text = failures_text(failing, state.room // 3)
            task += "\n\n" + prompts.FAILING_IN_REVISION.format(text=text)
    yield from work(context, given, state, Fixing(state, context), task, evidence)


def work(
    context: RunContext,
    given: StrategyInput,
    state: AgentState,
    agent_task: "Fixing",
    task: str,
    evidence: Evidence | None = None,
) -> Iterator[Proposal]:
    brief(state, agent_task, task, given.hint, given.knowledge, evidence)
    with external_tools(state, given.servers) as external:
        agent_task.tools |= external
        try:
            for _ in _steps(state, agent_task, context):
                yield from agent_task.take_proposals()
        except (Stalled, ReaperError, KeyboardInterrupt) as ending:
            agent_task.wrap_up(state, ending)
            yield from agent_task.take_proposals()
            raise
    yield from agent_task.take_proposals()  # a resumed run may end in the step that was cut off


def _steps(state: AgentState, agent_task: "Fixing", context: RunContext) -> Iterator[None]:
    """A conversation that stalls gets one fresh start."""
    sentinel, limit = Sentinel(state, agent_task, context.model), context.settings.max_steps
    try:
        yield from sentinel.steps(limit)
    except Stalled:
        evidence = _first_look(state, context.verifier)
        sentinel.start_afresh(only_facts(state, agent_task, evidence), evidence.shown)
        yield from sentinel.steps(limit)


def _first_look(state: AgentState, verifier: Verifier) -> Evidence:
    evidence = Evidence(state, verifier.test_files(), afresh=True)
    if state.run.request.revises and state.tree != state.snapshot.tree:
        return evidence  # the suspects are for the first task; feedback quotes its own lines
    suspects = on_tree(state.store, state.run.suspects, state.snapshot.tree, state.tree)
    if verifier.failures:
        if not verifier.targets:  # the failures may have nothing to do with the task
            evidence.add_named(suspects)
        evidence.add_test(verifier.failures[0])
        evidence.add_suspects(suspects, verifier.failures[0])
    else:
        evidence.add_task(suspects)
    return evidence


def _failing_after_review(state: AgentState, verifier: Verifier) -> list[Result]:
    request = state.run.request
    if not request.revises or state.tree == state.snapshot.tree:
        return []
    origin = Origin(strategy="agent", update_tests=request.update_tests)
    verdict = verifier.verify(state.tree, origin, thorough=False)
    state.scratch.checkout(state.tree)
    return [*verdict.regressed, *verdict.remaining]


def _task(context: RunContext, given: StrategyInput) -> str:
    request = context.run.request
    unstated = (
        prompts.DEFAULT_TASK
        if context.verifier.goal.whole_task or not context.log
        else prompts.LOG_TASK
    )
    task = prompts.TASK.format(task=context.task or unstated)
    if request.update_tests:
        task += f"\n{prompts.MAY_UPDATE_TESTS}"
    earlier = context.recorder.journal.get(request.revises) if request.revises else None
    if earlier and earlier.series:
        messages = (f"- {patch.subject}\n{patch.body}".rstrip() for patch in earlier.series.patches)
        return f"{task}\n\n" + prompts.MESSAGES.format(text="\n".join(messages))
    return f"{task}\n\n{commit_style(given.subjects)}".rstrip()


def _about_doubts(verdict: Verdict) -> str:
    uncollected = all(doubt.kind == "uncollected_test" for doubt in verdict.doubts)
    return prompts.UNCOLLECTED if uncollected else prompts.DOUBTED


class Fixing:
    def __init__(self, state: AgentState, context: RunContext) -> None:
        several_calls = context.model.info.native_tools
        self.instructions = f"{prompts.FIX}\n{prompts.BATCH}" if several_calls else prompts.FIX
        self.done = False
        self._state = state
        self._verifier, self._sample = context.verifier, context.sample
        self._command_timeout = context.settings.command_timeout
        self._verdict: Verdict | None = None
        self._seconds = 0.0  # what the latest checks after a reply took
        self._reported = ""
        self._tested_tree = ""
        self._subject = ""  # given with an edit in the latest reply
        self._proposals: list[Proposal] = []
        tools = [
            *reading.TOOLS,
            *writing.TOOLS,
            # A step that was cut off at an install is safe to repeat.
            Tool.of(self.run, prompts.RUN, repeatable=True, outside=not state.run.awaiting),
            Tool.of(self.run_checks, prompts.RUN_CHECKS, repeatable=True),
            history.GIT,
            notes.NOTE,
            notes.COMMIT,
            Tool.of(self.finish, prompts.FINISH),
        ]
        if context.verifier.goal.whole_task:  # an edit can end such a run, with no `finish`
            tools.append(Tool.of(self.edit_file, prompts.EDIT_WITH_SUBJECT))
        self.tools = by_name(tools)

    def take_proposals(self) -> list[Proposal]:
        taken, self._proposals = self._proposals, []
        return taken

    def status(self, state: AgentState, room: int) -> str:
        if self._verdict and self._verdict.tree == state.tree:
            return verdict_text(self._verdict, room)
        verifier, parts = self._verifier, [self._goal(state, room)]
        if (others := verifier.other_failures) and verifier.goal.whole_task:
            names = listed([result.id for result in others], room // 5, ", ")
            parts.append(prompts.FAILING_BEFORE.format(names=names))
        elif others:
            share = room // 3 if verifier.targets else room
            parts.append(prompts.PERHAPS_FAILING.format(text=failures_text(others, share)))
        return "\n".join(parts)

    def _goal(self, state: AgentState, room: int) -> str:
        targets = self._verifier.targets
        if not targets:
            names = listed([check.command for check in state.check_runner.checks], room, "; ")
            untested = state.tree == state.snapshot.tree and not self._verifier.failures
            wording = prompts.NO_TARGET if untested else prompts.CHECKS
            return wording.format(commands=names) if names else prompts.NO_CHECKS
        if state.tree != state.snapshot.tree:
            return f"These must pass: {listed([target.id for target in targets], room, ', ')}"
        return prompts.FAILING.format(text=failures_text(targets, room))

    def open_items(self, state: AgentState) -> list[str]:
        if state.tree == state.snapshot.tree:
            return [
                "no file has been changed yet",
                *self._to_pass(self._verifier.goal.targets),
            ]
        if not (verdict := self._verdict) or verdict.tree != state.tree:
            checked = self._tested_tree == state.tree
            return [prompts.ACT_ON_CHECKS if checked else "your change is untested (run_checks)"]
        failing = [result.id for result in [*verdict.regressed, *verdict.remaining]]
        return self._to_pass(failing) or ["call finish if the whole task is done"]

    def after_change(self, state: AgentState, before: str) -> Observation | None:
        """Unless the checks are slow, they cost less than the call that would ask for them."""
        if self._verdict and self._verdict.tree == state.tree:
            return None
        self.done = False
        paths = [change.path for change in state.store.changes(before, state.tree)]
        if not (state.check_runner.checks and read_by_checks(state, paths)) or self._seconds > SLOW:
            return None
        began = time.monotonic()
        if self._verifier.goal.whole_task:
            seen: Observation | None = self._report(state, self.judge(state), state.room // 2)
        else:
            seen = quick_check(state, self._verifier)
        self._seconds, self._subject = time.monotonic() - began, ""
        self._tested_tree = state.tree if seen else ""
        if seen and seen.text == self._reported:
            return Observation(text=prompts.SAME_RESULTS)
        self._reported = seen.text if seen else ""
        return seen

    def read_prose(self, text: str) -> ToolCall | None:
        """Small models often answer with the corrected function, though they have tools."""
        state = self._state
        for suspect in state.run.suspects[:3] if self._verifier.targets else ():
            data = state.store.read(state.snapshot.tree, suspect.path) or b""
            passage, source = Passage(suspect, data), state.source_if_any(suspect.path)
            unchanged = source and passage.text in ended_view(source.data)
            if unchanged and (hunks := whole_function(passage, text)):
                change = {"old": passage.text, "new": spliced(passage.text, hunks)}
                return ToolCall(name="edit_file", arguments={"path": suspect.path, **change})
        return None

    def wrap_up(self, state: AgentState, ending: BaseException) -> None:
        """Judge the work of a run that stalls or meets a limit, so that it keeps a series."""
        if state.tree == state.snapshot.tree:
            return
        if isinstance(ending, TimeLimit) and not state.check_runner.slow:
            state.recorder.relax()
            self.judge(state)
        elif isinstance(ending, Stalled | StepLimit):
            self.judge(state)

    def edit_file(
        self, state: AgentState, path: str, old: str, new: str, subject: str = ""
    ) -> Observation:
        self._subject = subject or self._subject
        return writing.edit_file(state, path, old, new)

    def judge(self, state: AgentState, thorough: bool = False) -> Verdict:
        """Propose the tree as it stands, and return the verdict that finishing would earn."""
        verifier = self._verifier
        verdict = verifier.verify(state.tree, self._origin(state, finished=False), thorough)
        state.scratch.checkout(state.tree)
        self._propose(state, verdict, finished=False, summary=self._subject)
        self.done = verdict.outcome is Outcome.VERIFIED  # the targets were the whole task
        self._verdict = decide_again(verifier.goal, verdict, self._origin(state, finished=True))
        return self._verdict

    def run(self, state: AgentState, command: str) -> Observation:
        if [command.strip()] == [check.command for check in state.check_runner.checks]:
            return self.run_checks(state)
        if wanted := dependencies.requested(state, command):
            return dependencies.install(state, wanted)
        usual = max(commands.TIMEOUT_SECONDS, 3 * self._verifier.baseline.seconds)
        return commands.run(state, command, self._command_timeout or usual)

    def run_checks(self, state: AgentState, also: str = "") -> Observation:
        diagnostics = self._add_linters(state, also) if also else ""
        verdict = self._judge_thoroughly(state)
        seen = self._report(state, verdict, state.room * 2 // 3)
        seen.text = f"{diagnostics}\n{seen.text}".lstrip()
        seen.fact = verdict.summary.partition("\n")[0]
        if details := [r.detail for r in [*verdict.regressed, *verdict.remaining] if r.detail]:
            seen.full = state.recorder.store_text("\n\n".join(details))
            seen.text += "\n" + prompts.WHOLE_REPORT.format(step=state.transcript.step + 1)
        return seen

    def finish(self, state: AgentState, summary: str) -> Observation:
        refusals = state.transcript.finishes[state.tree]
        verdict = self._judge_thoroughly(state) if refusals < REFUSALS else self.judge(state, True)
        objection = self._objection(state, verdict, refusals)
        objection = objection or unseen_survivors(state, self._verifier, verdict)
        if objection and refusals < REFUSALS:
            seen = Observation(text=prompts.NOT_DONE.format(evidence=objection), ok=False)
            return self._with_broken_test(state, verdict, seen)
        self.done = True
        self._propose(state, verdict, finished=True, summary=summary or self._subject)
        return Observation(text=verdict.explanation)

    def _add_linters(self, state: AgentState, word: str) -> str:
        """Make the project's linters part of the checks, and return their complaints."""
        if (topic := next((topic for topic in LINTER_TOPICS if topic == word), None)) is None:
            raise ToolError(prompts.NO_SUCH_CHECKS.format(names=", ".join(LINTER_TOPICS)))
        checks = linter_checks(topic, Manifests(state.store, state.snapshot.tree), warnings=True)
        if not checks:
            raise ToolError(prompts.NO_LINTER.format(topic=topic))
        try:
            self._verifier.add_checks(checks)
            report = state.check_runner.run(state.tree, [f"$ {check}" for check in checks])
        except UsageError as error:
            raise ToolError(str(error)) from None
        finally:
            state.scratch.checkout(state.tree)
        found = [r for r in report.failures if r.diagnostic] or report.failures
        rows = [f"{r.path}:{r.line}: {r.message}" if r.path else r.detail for r in found]
        return listed(rows, state.room // 2) if rows else prompts.NO_COMPLAINTS

    def _judge_thoroughly(self, state: AgentState) -> Verdict:
        """Run every check, unless a target that still fails makes the rest pointless."""
        if self._verifier.targets and (verdict := self.judge(state)).remaining:
            return verdict
        return self.judge(state, thorough=True)

    def _objection(self, state: AgentState, verdict: Verdict, refusals: int) -> str:
        if verdict.unchanged:
            advice = f"{prompts.NOTHING_CHANGED}\n{self.status(state, state.room // 3)}"
            if self._verifier.targets:
                return advice
            return "" if refusals else f"{advice}\n{prompts.NOTHING_NEEDED}"
        evidence = verdict_text(verdict, state.room * 2 // 3)
        if verdict.remaining or verdict.regressed:
            advice = _about_doubts(verdict) if verdict.doubts and not verdict.remaining else ""
            return "" if advice and refusals else f"{evidence}\n{advice}".rstrip()
        if refusals:
            return ""
        if state.transcript.trees.get(state.tree) == 0:
            return prompts.NOTHING_OF_ITS_OWN
        unrun = any(doubt.kind in UNRUN_TESTS for doubt in verdict.doubts)
        if unrun or (verdict.doubts and self._verifier.targets):
            return f"{evidence}\n{_about_doubts(verdict)}"
        crash = self._sample.new_crash(state.tree) if self._sample else None
        state.scratch.checkout(state.tree)
        return crash.sentence if crash else ""

    def _report(self, state: AgentState, verdict: Verdict, room: int) -> Observation:
        advice = prompts.ALL_PASS if verdict.outcome is Outcome.VERIFIED and not self.done else ""
        text = f"Checks: {verdict_text(verdict, room)}\n{advice}".rstrip()
        return self._with_broken_test(state, verdict, Observation(text=text))

    def _with_broken_test(
        self, state: AgentState, verdict: Verdict, seen: Observation
    ) -> Observation:
        if verdict.regressed:
            evidence = Evidence(state, self._verifier.test_files())
            evidence.add_test(verdict.regressed[0])
            seen.text = f"{seen.text}\n{evidence.text}".rstrip()
            seen.shown, seen.hashes = evidence.shown, evidence.hashes
        return seen

    def _origin(self, state: AgentState, finished: bool) -> Origin:
        consent = state.run.request.update_tests
        return Origin(strategy="agent", finished=finished, update_tests=consent)

    def _propose(
        self, state: AgentState, verdict: Verdict, finished: bool, summary: str = ""
    ) -> None:
        self._proposals.append(
            Proposal(
                origin=self._origin(state, finished),
                verdict=verdict,
                summary=summary,
                steps=list(state.transcript.steps),
                authored=sorted(state.authored),
            )
        )

    @staticmethod
    def _to_pass(tests: Sequence[str]) -> list[str]:
        return [f"{test} must pass" for test in tests[:3]]
