"""`fix`: reproduce, locate, let the strategies propose, and make a series of the best."""

from importlib import import_module

from git_reaper.app import memory
from git_reaper.app.conflicts.resolve import resolve
from git_reaper.app.conflicts.series import make_resolved_series
from git_reaper.app.lifecycle import fix_goal, live_run, new_run, note_interruption, open_context
from git_reaper.app.locate import find_suspects
from git_reaper.app.project import Project
from git_reaper.app.proposals import better, doubted, outcome_of, with_lead_first
from git_reaper.app.review.next_version import keep_drops_out, starting_series
from git_reaper.errors import ReaperError, UsageError
from git_reaper.journal.recorder import Watcher
from git_reaper.records.goal import Origin
from git_reaper.records.results import Outcome
from git_reaper.records.runs import Run, RunRequest
from git_reaper.records.series import Proposal, Series
from git_reaper.records.text import listed, one_line
from git_reaper.series.examples import recent_subjects
from git_reaper.strategies.context import RunContext
from git_reaper.strategies.protocol import STRATEGIES, Stalled, Strategy, StrategyInput
from git_reaper.verify.findings import with_reproductions

SUBJECTS_SHOWN = 3


def fix(
    project: Project, request: RunRequest, watcher: Watcher | None = None, log: str = ""
) -> Run:
    return execute(project, prepare(project, request, log), watcher)


def prepare(project: Project, request: RunRequest, log: str = "") -> Run:
    check_strategies(request)
    return new_run(project, "fix", request, log)


def check_strategies(request: RunRequest) -> None:
    if unknown := [name for name in request.strategies if name not in STRATEGIES]:
        raise UsageError(f"{unknown[0]!r} is not a strategy. Choose from {', '.join(STRATEGIES)}.")


def execute(project: Project, run: Run, watcher: Watcher | None = None, hint: str = "") -> Run:
    """Take a run from wherever it stands to an outcome."""
    with live_run(project, run, watcher) as recorder, open_context(project, recorder) as context:
        try:
            (resolve if run.conflicts else _work)(project, context, hint)
        except (ReaperError, KeyboardInterrupt) as error:
            note_interruption(run, error)
            recorder.relax()
            if run.conflicts:
                make_resolved_series(project, context)
            else:
                make_series(context)
            raise
        memory.learn_from(project, run)
    return run


def _work(project: Project, context: RunContext, hint: str) -> None:
    run = context.run
    context.recorder.phase("reproduce", "; ".join(map(str, run.checks)) or "no checks were found")
    if left_out := context.snapshot.left_out:
        names = one_line(", ".join(left_out))
        why = "too large, unreadable or a repository with no commit"
        context.recorder.notice(f"Left out of the snapshot, as {why}: {names}.")
    goal = fix_goal(context)
    if goal.whole_task and not goal.targets:
        verdict = context.verifier.verify(context.snapshot.tree, Origin(strategy="none"))
        run.outcome, run.summary = verdict.outcome, verdict.summary
        return
    context.model.warm()
    if not run.suspects:
        context.recorder.phase("locate")
        run.suspects = find_suspects(context)
        context.recorder.save()
    stalled, explanation = False, ""
    try:
        explanation = _propose(project, context, hint)
    except Stalled:
        stalled = True
    context.recorder.relax()
    if run.proposal and run.proposal.verdict.passes and context.sample:
        crash = context.sample.new_crash(run.proposal.verdict.tree)
        run.proposal = doubted(goal, run.proposal, crash) if crash else run.proposal
    make_series(context)
    _conclude(context, stalled, explanation)


def _propose(project: Project, context: RunContext, hint: str) -> str:
    """Give each strategy its turn, and keep the best proposal as soon as it is made.

    Return what the model said if it finished without a change.
    """
    explanation = ""
    run, knowledge, servers = context.run, memory.recall(project), project.servers()
    for name in _plan(context, hint):
        if name != "search" and not context.model.available():
            break
        if name == "rewrite" and not run.request.strategies and context.model.info.native_tools:
            continue  # the short form is for a model that cannot call tools
        context.recorder.phase(name)
        strategy: Strategy = import_module(STRATEGIES[name]).propose
        last = run.request.strategies[-1:] == [name]
        paths = [suspect.path for suspect in run.suspects[:3]]
        subjects = recent_subjects(context.store, context.snapshot.head, paths, SUBJECTS_SHOWN)
        given = StrategyInput(_starting_tree(context), last, hint, knowledge, servers, subjects)
        for offered in strategy(context, given):
            explanation = offered.summary if offered.verdict.unchanged else ""
            proposal = keep_drops_out(context, offered)
            run.proposal = better(context.verifier.goal, run.proposal, proposal)
            if run.targets and proposal.lead and not proposal.verdict.lacks_only_finish:
                run.suspects = with_lead_first(run.suspects, proposal.lead)
            context.recorder.save()
        settled = name == "agent" or (run.verdict and run.verdict.outcome.succeeded)
        run.tried = list(STRATEGIES) if settled else [*run.tried, name]
        context.recorder.save()
        if settled:
            break
    return explanation


def _plan(context: RunContext, hint: str) -> list[str]:
    request, verifier = context.run.request, context.verifier
    untested = ["rewrite", "agent"] if context.sample else ["agent"]  # these need no failure
    # Only the agent reads advice or edits tests.
    if hint or request.revises or request.update_tests or verifier.goal.findings:
        names = ["agent"]
    elif request.strategies:
        names = [name for name in request.strategies if verifier.failures or name in untested]
    elif verifier.targets:
        names = list(STRATEGIES)
    else:  # no tokens go to failures before a model has said that they belong to the task
        names = ["search", "agent"] if verifier.failures else untested
    return [name for name in dict.fromkeys(names) if name not in context.run.tried]


def _starting_tree(context: RunContext) -> str:
    """Build on a series under revision, or on a sound fix of the goal's targets or sample."""
    run = context.run
    if series := starting_series(context):
        return context.store.tree_of(series.patches[-1].commit)
    rewritten = run.proposal and run.proposal.origin.strategy == "rewrite"
    for_the_task = run.targets or (rewritten and not context.verifier.failures)
    if for_the_task and run.verdict and run.verdict.lacks_only_finish:
        return run.verdict.tree
    return with_reproductions(context.store, context.snapshot.tree, context.verifier.goal.findings)


def make_series(context: RunContext) -> None:
    """Tidy the run's proposal, and give the run its series if anything of substance changed."""
    run = context.run
    run.series = _series(context, run.proposal) if run.proposal else None
    run.disposition = "pending" if run.series else None


def _series(context: RunContext, proposal: Proposal) -> Series | None:
    from git_reaper.series.build import build_series
    from git_reaper.series.proof import Prover
    from git_reaper.series.strays import without_strays

    run, store, recorder = context.run, context.store, context.recorder
    recorder.phase("series")
    verifier, interrupted = context.verifier, run.outcome is Outcome.INTERRUPTED
    left_out: list[str] = []
    if not interrupted:
        proposal, left_out = without_strays(store, verifier, run.request, proposal)
    earlier = recorder.journal.get(run.request.revises) if run.request.revises else None
    before, tip = earlier.series if earlier else None, proposal.verdict.tree
    patches = before.patches if before else []
    same_code = bool(patches) and tip == store.tree_of(patches[-1].commit)
    same_words = proposal.summary.strip() in {"", *(patch.message().strip() for patch in patches)}
    if tip == context.snapshot.tree or (same_code and same_words):
        run.proposal = None
        return None
    if same_code:
        recorder.notice("This version changes a message, and no code.")
    run.proposal = proposal
    prover, start = Prover(run, verifier, context.check_runner), starting_series(context)
    series, unused = build_series(store, run, start, verifier.test_files(tip), prover)
    series.left_out = left_out
    for message in unused:
        recorder.notice(f"No patch is left for your message: {message}")
    if earlier and earlier.disposition == "pending" and not interrupted:
        earlier.disposition = "superseded"
        recorder.journal.save(earlier)
    return series


def _conclude(context: RunContext, stalled: bool, explanation: str) -> None:
    run, verdict = context.run, context.run.verdict
    run.outcome = outcome_of(run.proposal, stalled)
    reasons = [verdict.summary if verdict else "No change was found."]
    if run.outcome is Outcome.STALLED:
        reasons.insert(0, "The model's steps stopped adding information.")
    if verdict and verdict.passes and context.sample:
        reasons.append(context.sample.sentence(verdict.tree))
    if not run.outcome.succeeded:
        if context.model.absence:
            reasons.append(str(context.model.absence))
        elif not run.tried and not stalled:
            reasons.append(
                "No test fails and no sample in the task runs, so use the agent strategy."
            )
    if not run.series and (submodules := list(context.store.gitlinks(context.snapshot.tree))):
        reasons.append(
            f"Code in submodules ({listed(submodules)}) was not searched. "
            "If the fault is there, run `git reaper fix` inside the submodule."
        )
    if explanation.strip() and not run.series:
        reasons.append(f"The model says, unchecked: {one_line(explanation, 1000)}")
    run.summary = " ".join(reasons)
