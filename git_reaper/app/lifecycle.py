"""A run's life: its place in the journal, the things that it works with, and its ending."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from git_reaper.app.project import Project
from git_reaper.app.secrets import learn_secrets
from git_reaper.app.stopped_command import with_conflicts
from git_reaper.checks.detect import choose_checks
from git_reaper.checks.logs import localised, shows_failure
from git_reaper.checks.runner import CheckRunner
from git_reaper.errors import Interruption, ReaperError, Remedy, UsageError
from git_reaper.index.index import Index
from git_reaper.journal.recorder import Recorder, Watcher
from git_reaper.model.gateway import Gateway
from git_reaper.records.events import Ended
from git_reaper.records.goal import Goal
from git_reaper.records.results import Outcome
from git_reaper.records.runs import UNREPRODUCED, Kind, Run, RunRequest
from git_reaper.records.snapshots import Snapshot
from git_reaper.records.text import listed
from git_reaper.repo.notes import write_digest
from git_reaper.repo.retention import pin, unpin
from git_reaper.repo.scratch.scratch import Scratch
from git_reaper.repo.snapshot import take_snapshot
from git_reaper.sandbox import installs
from git_reaper.sandbox.sandbox import Sandbox
from git_reaper.settings import Settings
from git_reaper.strategies.context import RunContext
from git_reaper.verify.goal import topic_of
from git_reaper.verify.reproduce import reproduce_log
from git_reaper.verify.summary import announcement

MAX_TASK_CHARACTERS = 100_000


def new_run(project: Project, kind: Kind, request: RunRequest, log: str = "") -> Run:
    """Check the request and take the snapshot. From here on, the user's edits do not matter."""
    settings = project.settings().overridden(request.flags)
    learn_secrets(project.repository, settings)
    if len(request.task) > MAX_TASK_CHARACTERS:
        raise UsageError(
            f"A task holds at most {MAX_TASK_CHARACTERS:,} characters.",
            Remedy("Put a long log in --file.", page="Paste only its failing part."),
        )
    if not log and re.fullmatch(r"(?:\s*<?https?://\S+)+\s*", request.task):
        raise UsageError(
            "That is only an address, and git reaper fetches nothing.",
            Remedy(
                "Pipe the text in, as with `gh issue view URL | git reaper fix -`.",
                page="Paste the text itself.",
            ),
        )
    journal, repository = project.journal, project.repository
    run = journal.new_run(kind, repository.key, repository.root, request)
    with project.store.in_use():
        if request.revises:
            run.snapshot = _inherited_snapshot(project, run)
        else:
            run.snapshot = _own_snapshot(project, run)
        journal.save(run)
    if log:
        request.log = journal.store_text(
            run.id, localised(log, project.store.files(run.snapshot.tree))
        )
        journal.save(run)
    project.just_searched = run.id, settings
    return run


def _own_snapshot(project: Project, run: Run) -> Snapshot:
    snapshot = take_snapshot(project.store, run.id)
    try:
        return with_conflicts(project, run, snapshot) if run.kind == "fix" else snapshot
    except ReaperError:
        discard(project, run)
        raise


def _inherited_snapshot(project: Project, run: Run) -> Snapshot:
    earlier = project.find(run.request.revises)
    assert earlier.snapshot
    findings = earlier.goal.findings if earlier.goal else []
    run.goal = Goal(targets=earlier.targets, findings=findings, whole_task=False, source="text")
    run.checks, run.conflicts = earlier.checks, earlier.conflicts
    if run.stop:
        run.goal.source = "conflicts"
    run.installs = installs.inherit(project.journal, earlier, run)
    pin(project.repository, run.id, earlier.snapshot.head)
    return earlier.snapshot


@contextmanager
def live_run(project: Project, run: Run, watcher: Watcher | None = None) -> Iterator[Recorder]:
    """Record a run as live until the block ends. An interruption is an outcome, not an error."""
    settings = project.settings().overridden(run.request.flags)
    if project.just_searched != (run.id, settings):  # it walks the whole work tree
        learn_secrets(project.repository, settings)
    project.just_searched = None
    recorder = Recorder(project.journal, run, watcher, settings.time_limit)
    with project.journal.claim(run.id), project.store.in_use():
        run.outcome, run.summary, run.remedy, run.cancelled = None, "", None, False
        recorder.save()
        try:
            yield recorder
        except BaseException as error:
            if isinstance(error, UsageError) and _is_untouched(run):
                discard(project, run)  # or it would hide the latest real run
                raise
            note_interruption(run, error)
            _close(project, recorder)
            if not isinstance(error, Interruption | KeyboardInterrupt):
                raise
        else:
            _close(project, recorder)


def note_interruption(run: Run, error: BaseException) -> None:
    run.outcome = Outcome.INTERRUPTED
    run.cancelled = isinstance(error, KeyboardInterrupt)
    run.remedy = error.remedy if isinstance(error, ReaperError) else None
    if run.cancelled:
        run.summary = "The run was cancelled."
    else:
        run.summary = str(error) if isinstance(error, ReaperError) else f"It crashed: {error!r}"


@contextmanager
def open_context(project: Project, recorder: Recorder) -> Iterator[RunContext]:
    """Lease a scratch tree at the run's snapshot, and set up everything that works on it."""
    run, store = recorder.run, project.store
    settings = project.settings().overridden(run.request.flags)
    assert run.snapshot
    with ExitStack() as stack:
        model = stack.enter_context(Gateway(settings, recorder))
        if run.kind != "check" and run.request.task and run.outcome is None:
            model.warm()
        # A manifest with conflict markers says nothing of the checks or their environment.
        tree = run.conflicts.ours.tree if run.conflicts else run.snapshot.tree
        start = run.snapshot.model_copy(update={"tree": tree})
        scratch = stack.enter_context(Scratch.lease(store, start))
        sandbox = stack.enter_context(Sandbox.open(scratch, settings, recorder))
        _settle_checks(run, settings, scratch, sandbox)
        check_runner = CheckRunner(scratch, sandbox, run.checks, recorder, settings)
        index = Index(store, scratch, recorder)
        yield RunContext(
            settings, recorder, store, run.snapshot, scratch, sandbox, check_runner, index, model
        )


@contextmanager
def reopen_context(
    project: Project, run: Run, watcher: Watcher | None = None
) -> Iterator[RunContext]:
    """Open the context of a run that has ended, to test again. Its outcome stays as it is."""
    learn_secrets(project.repository, project.settings().overridden(run.request.flags))
    recorder = Recorder(project.journal, run, watcher)
    with project.journal.claim(run.id), open_context(project, recorder) as context:
        yield context


def fix_goal(context: RunContext) -> Goal:
    """Run the checks on the snapshot, then store and announce what the run must achieve."""
    run, baseline = context.run, context.baseline
    run.goal = goal = context.verifier.goal
    compare_log(context)
    context.recorder.save()
    for line in announcement(goal, baseline.report.failures, baseline.new, baseline.since):
        context.recorder.notice(line)
    return goal


def compare_log(context: RunContext) -> None:
    """Record whether the checks fail here as the pasted log says that they did."""
    if context.run.reproduced is None and shows_failure(context.log):
        names = [result.id for result in reproduce_log(context.baseline, context.log)]
        context.run.reproduced = bool(names)
        context.recorder.notice(
            f"The log's failure reproduces: {listed(names)}." if names else UNREPRODUCED
        )


def _settle_checks(run: Run, settings: Settings, scratch: Scratch, sandbox: Sandbox) -> None:
    """Once there are targets, the checks that they belong to stay the same."""
    if run.kind != "ask" and not (run.checks and (run.targets or run.proposal)):
        topic = topic_of(run.request.task)
        typed_in = run.request.folder if run.request.flags.get("test") else ""
        run.checks = choose_checks(settings, scratch.store, scratch.tree, sandbox, topic, typed_in)


def _is_untouched(run: Run) -> bool:
    """A detached run's error has nowhere to go but the journal, so such a run is kept."""
    return not (run.detached or run.tried or run.proposal or run.usage.model_calls)


def _close(project: Project, recorder: Recorder) -> None:
    run = recorder.run
    run.outcome = run.outcome or Outcome.FAILED
    if run.reproduced is False:
        run.summary = f"{UNREPRODUCED} {run.summary}"
    recorder.save()
    recorder.emit(Ended(outcome=run.outcome, summary=run.summary))
    write_digest(project.store, run, project.journal.events(run.id))


def discard(project: Project, run: Run) -> None:
    project.journal.delete(run.id)
    unpin(project.repository, [run.id])
