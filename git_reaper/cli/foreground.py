"""Sees a run through at the command line: its input, its progress and its result."""

import select
import sys

from git_reaper.app import detach as detaching
from git_reaper.app.project import Project
from git_reaper.app.run_json import run_json
from git_reaper.cli.progress import progress
from git_reaper.cli.screen import print_json
from git_reaper.errors import Interruption, UsageError
from git_reaper.records.results import Outcome
from git_reaper.records.runs import Run
from git_reaper.records.text import saved_text, without_colour

MAX_LOG_BYTES = 32 * 2**20
PIPE_WAIT = 0.2  # seconds; for a slower producer, the user writes `-`


def read_log(words: list[str], file: str | None) -> tuple[str, str]:
    """Return the task and the pasted log, which comes from a file or from standard input."""
    task = " ".join(word for word in words if word != "-").strip()
    if file is None and ("-" in words or _input_is_waiting()):
        file = "-"
    if file is None:
        return task, ""
    try:
        with open(0 if file == "-" else file, "rb", closefd=file != "-") as stream:
            data = stream.read(MAX_LOG_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. Check --file.") from None
    if len(data) > MAX_LOG_BYTES:
        raise UsageError(f"A log holds at most {MAX_LOG_BYTES >> 20} MiB. Pass its failing part.")
    return task, without_colour(saved_text(data)).strip()


def see_through(
    project: Project, run: Run, as_json: bool, detach: bool = False, hint: str = ""
) -> int:
    if detach:
        return _leave(project, run, as_json, hint)
    from git_reaper.app.resume import resume

    with progress() as watcher:
        run = resume(project, run, watcher, hint)
    return print_outcome(project, run, as_json)


def print_outcome(project: Project, run: Run, as_json: bool) -> int:
    barren = not (run.usage.model_calls or run.series or run.cancelled)
    if run.outcome is Outcome.INTERRUPTED and barren and not as_json:
        raise Interruption(f"{run.summary} (`git reaper resume {run.id}` continues this run.)")
    if as_json:
        print_json(run_json(project, run))
        return run.exit_code
    from git_reaper.cli import result  # only now, so that the run starts sooner

    if run.kind == "ask":
        result.print_answer(project, run)
    else:
        from git_reaper.cli import reviewing

        result.print_result(project, run)
        if not run.cancelled:
            reviewing.offer_review(project, run)
    return run.exit_code


def _leave(project: Project, run: Run, as_json: bool, hint: str) -> int:
    run = detaching.detach(project, run, hint)
    if as_json:
        print_json(run_json(project, run))
    else:
        print(f"Run {run.id} goes on in the background.")
        print(f"Watch it with `git reaper show --follow {run.id}`.")
        print(f"End it with `git reaper stop {run.id}`.")
    return 0


def _input_is_waiting() -> bool:
    """A script may leave a pipe open and never write to it, so a silent one is not waited for."""
    if sys.stdin is None or sys.stdin.isatty() or sys.platform == "win32":
        return False
    return bool(select.select([sys.stdin], [], [], PIPE_WAIT)[0])
