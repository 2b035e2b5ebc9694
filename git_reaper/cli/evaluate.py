"""`git reaper eval`."""

import sys
from typing import Annotated

from typer import Option

from git_reaper.app.eval.scores import table, totals_by
from git_reaper.app.output import shown_line
from git_reaper.cli import options, screen
from git_reaper.cli.progress import LiveProgress, progress
from git_reaper.journal.recorder import Watcher
from git_reaper.records.runs import RunRequest


def evaluate(
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A model as for `fix`, or `none`; repeatable."),
    ] = None,
    from_history: Annotated[
        int | None,
        Option(min=1, max=1000, metavar="N", help="Make N tasks from your own commits."),
    ] = None,
    show_tests: Annotated[
        bool,
        Option("--show-tests", help="Give the runs the judge's tests, as failing tests to fix."),
    ] = False,
    strategy: Annotated[
        str, Option(metavar="A,B", help="Use only these of search, rewrite and agent.")
    ] = "",
    endpoint: options.EndpointOption = None,
    think: options.ThinkOption = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For each run. Default: 600.")
    ] = None,
    yes: options.YesOption = False,
    as_json: options.JsonOption = False,
) -> int:
    """Give the same tasks to several models, and judge them by tests that they never see.

    Each run has a fresh copy. Your repository, runs and memory stay as they are.

    --from-history looks through the last 1,000 commits for those that change code and tests
    together, in at most 20 files, where a test fails without the code. The judge runs the commit's
    tests on the model's code, with today's installed packages. If your commit messages are too
    vague to serve as tasks, add --show-tests. The model could read the answer if the sandbox is
    off, or if newer code is installed or lent to it.

    A false claim is a run that reported success and that the judge failed. Seconds per fix counts
    the time of failed runs too. The exit status is 0 whatever the scores, and --json prints
    `models`, `runs`, `skipped` and `complete`.
    """
    from git_reaper.app.eval.contest import Contest

    strategies = strategy.replace(",", " ").split()
    requests = {name: RunRequest(strategies=strategies, download=yes) for name in model or [""]}
    for name, request in requests.items():
        request.add_flags(options.flags(name or None, endpoint, think, time_limit=time_limit))
    complete = False
    with progress() as shown:
        # A log gets a line for each run, and a terminal each step too.
        watcher = shown if isinstance(shown, LiveProgress) else Watcher()
        contest = Contest([*requests.values()], watcher, lambda text: _say(shown, text), show_tests)
        try:
            contest.hold(from_history)
            complete = True
        except KeyboardInterrupt:
            _say(shown, "Stopped. These are the runs that had ended.")
    columns = totals_by(contest.scores)
    if as_json:
        runs = [score.model_dump() for score in contest.scores]
        screen.print_json(
            {"complete": complete, "models": columns, "runs": runs, "skipped": contest.skipped}
        )
    elif columns:
        print(table(columns))
    return 0 if complete else 130


def _say(watcher: Watcher, text: str) -> None:
    if isinstance(watcher, LiveProgress):
        watcher.live.console.print(shown_line(text, 600), style="bold")
    else:
        print(shown_line(text, 600), file=sys.stderr, flush=True)
