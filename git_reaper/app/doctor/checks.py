"""A brief run of the project's checks for `doctor`. It leaves no run and no ref behind."""

from collections.abc import Iterator
from contextlib import ExitStack

from git_reaper.app.project import Project
from git_reaper.checks.detect import choose_checks
from git_reaper.checks.hampered import hampered, refusals
from git_reaper.checks.manifests import Manifests
from git_reaper.checks.report import Report
from git_reaper.checks.runner import CheckRunner
from git_reaper.errors import UsageError
from git_reaper.journal.recorder import Recorder, Watcher
from git_reaper.languages.all_toolchains import toolchains
from git_reaper.records.diagnosis import Diagnosis
from git_reaper.records.events import Event
from git_reaper.records.results import Check
from git_reaper.records.runs import RunRequest
from git_reaper.records.text import one_line
from git_reaper.repo.scratch.scratch import Scratch
from git_reaper.repo.snapshot import current_state
from git_reaper.sandbox.sandbox import Sandbox
from git_reaper.settings import Settings

TRIAL_SECONDS = 10


class _Unrecorded(Recorder):
    def emit(self, event: Event) -> None:
        pass


def try_checks(project: Project, settings: Settings, watcher: Watcher) -> Iterator[Diagnosis]:
    repository = project.repository
    run = project.journal.new_run("check", repository.key, repository.root, RunRequest())
    recorder = _Unrecorded(project.journal, run, watcher)
    with ExitStack() as stack:
        stack.enter_context(project.store.in_use())
        scratch = stack.enter_context(Scratch.lease(project.store, current_state(project.store)))
        sandbox = stack.enter_context(Sandbox.open(scratch, settings, recorder))
        manifests = Manifests(project.store, scratch.tree)
        yield _environment(sandbox, manifests)
        checks = choose_checks(settings, project.store, scratch.tree, sandbox)
        for check in checks:
            yield from _try(check, CheckRunner(scratch, sandbox, [check], recorder, settings))
    if not checks:
        text = "None was found, so no change can be verified."
        yield Diagnosis.note("checks", text, "Name one with `git config reaper.test COMMAND`.")


def _environment(sandbox: Sandbox, manifests: Manifests) -> Diagnosis:
    """Ask the project's toolchains for their versions, as a check would find them."""
    commands = filter(None, (each.version_command(manifests, sandbox) for each in toolchains()))
    done = {command.split()[0]: sandbox.run(command, timeout=TRIAL_SECONDS) for command in commands}
    if missing := [program for program, result in done.items() if result.status]:
        text = f"{', '.join(missing)} does not start where the checks run."
        return Diagnosis.note("environment", text, "Install it, and put it on PATH.")
    versions = [f"{program}: {one_line(result.output, 60)}" for program, result in done.items()]
    return Diagnosis(
        topic="environment", text="; ".join(versions) or "no known toolchain is needed"
    )


def _try(check: Check, check_runner: CheckRunner) -> Iterator[Diagnosis]:
    try:
        check_runner.sandbox.check_imports(check.command)
        report = check_runner.run(check_runner.scratch.tree, timeout=TRIAL_SECONDS)
    except UsageError as error:
        yield Diagnosis.of("checks", error)
        return
    origin = "reaper.test" if check_runner.settings.test else "detected"
    text = f"{check} ({origin}): {_results(report)}"
    causes = hampered(report, check_runner.sandbox, check_runner.scratch.store)
    for refusal in refusals(report, causes):
        cause, _, remedy = str(refusal).partition(". ")
        yield Diagnosis(
            topic="checks",
            status="problem",
            text=f"{text}. {cause}.",
            remedy=remedy,
            exit=refusal.exit_code,
        )
    if not causes and report.timed_out:
        yield Diagnosis.note(
            "checks", f"{text}.", "Only a full run can show whether the sandbox hampers the rest."
        )
    elif not causes and report.failures and not report.tests_passed:
        said = one_line(report.failures[0].message)
        remedy = "If your own command works, name it with `git config reaper.test COMMAND`."
        yield Diagnosis.note("checks", f"{text}. No test passes: {said}", remedy)
    elif not causes:
        yield Diagnosis(topic="checks", text=text)


def _results(report: Report) -> str:
    if report.timed_out:
        return f"it starts, and was stopped after {TRIAL_SECONDS} s"
    if not report.per_test:
        return f"it {'fails' if report.failures else 'passes'}, and gives only an exit status"
    counts = f"{len(report.passes):,} passed, {len(report.failures):,} failed"
    skipped = sum(result.status == "skipped" for result in report.results.values())
    return f"{counts}, {skipped:,} skipped" if skipped else counts
