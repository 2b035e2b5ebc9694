"""`git reaper check`."""

from typing import Annotated, Literal

from typer import Argument, Option

from git_reaper.app.opening import open_project
from git_reaper.app.project import Project
from git_reaper.app.run_json import run_json
from git_reaper.cli import options
from git_reaper.cli.findings import FEW, markdown_lines, next_line, terminal_lines
from git_reaper.cli.progress import progress
from git_reaper.cli.screen import Screen, page, print_json, write
from git_reaper.push import check as checking
from git_reaper.records.results import Outcome
from git_reaper.records.runs import Run, RunRequest

EVERY = 10_000


def check(
    revisions: Annotated[
        str | None,
        Argument(metavar="[RANGE]", help="Such as main..HEAD. Default: what is not pushed."),
    ] = None,
    test: options.TestOption = None,
    coverage: Annotated[bool, Option(help="Report changed lines that no test runs.")] = True,
    review: Annotated[bool, Option(help="Have the model review the diff.")] = True,
    model: options.ModelOption = None,
    endpoint: options.EndpointOption = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="Report on what is done in this time.")
    ] = None,
    yes: options.YesOption = False,
    form: Annotated[
        Literal["text", "markdown"], Option("--format", help="Markdown suits a CI summary.")
    ] = "text",
    as_json: options.JsonOption = False,
) -> int:
    """Report on the commits that a push would send: broken tests, secrets and more.

    Uncommitted work plays no part. The exit status is 1 if a finding is confirmed.

    --json prints `findings`, `already_failing`, `flaky`, `unchecked`, `passed`, `summary` and
    `next`.
    """
    project, request = open_project(), RunRequest(download=yes)
    request.add_flags(options.flags(model, endpoint, time_limit=time_limit) | {"test": test})
    request.add_flags({"pre_push_coverage": coverage, "pre_push_review": review})
    with progress() as watcher:
        run = checking.check(project, revisions, watcher, request)
    if as_json:
        print_json(run_json(project, run))
    elif form == "markdown":
        write(markdown_lines(checking.report_of(project, run)))
    else:
        write(_lines(project, run, FEW))
    return 0 if run.outcome is Outcome.UNPROVEN else run.exit_code


def print_report(project: Project, run: Run) -> None:
    """Print a stored report whole."""
    page(project, _lines(project, run, EVERY))


def _lines(project: Project, run: Run, most: int) -> list[str]:
    screen, report = Screen.of(project), checking.report_of(project, run)
    if run.outcome in (None, Outcome.INTERRUPTED):
        state = f"Run {run.id} is {run.outcome or 'running'}. {run.summary}"
        found = terminal_lines(screen, report, most) if report.findings else []
        return [*found, *screen.prose(state), next_line(screen, "git reaper check")]
    lines = list(terminal_lines(screen, report, most))
    if report.next_command or (report.scopes and not report.confirmed):
        untested = report.unchecked and report.passed is None
        otherwise = "git reaper doctor" if untested else "git push"
        lines.append(next_line(screen, report.next_command or otherwise))
    return lines
