"""`git reaper fix` and `git reaper resume`."""

from typing import Annotated

from typer import Argument, Option

from git_reaper.app.opening import open_project
from git_reaper.cli import options
from git_reaper.cli.foreground import read_log, see_through
from git_reaper.errors import UsageError
from git_reaper.records.runs import RunRequest


def fix(
    task: Annotated[
        list[str] | None, Argument(metavar="[TASK]", help="What to do. `-` reads a log.")
    ] = None,
    test: options.TestOption = None,
    target: Annotated[
        list[str] | None,
        Option(metavar="ID", help="A failing test to clear, its file, or `new`; repeatable."),
    ] = None,
    strategy: Annotated[
        str,
        Option(metavar="A,B", help="Of search, rewrite and agent. Default: those that suit."),
    ] = "",
    report: Annotated[
        str | None, Option("--from", metavar="RUN", help="Mend what this `check` report found.")
    ] = None,
    carry: Annotated[
        str | None,
        Option(metavar="RUN", help="Move this run's series onto the current code."),
    ] = None,
    update_tests: options.UpdateTestsOption = False,
    file: options.FileOption = None,
    model: options.ModelOption = None,
    endpoint: options.EndpointOption = None,
    think: options.ThinkOption = None,
    max_steps: options.MaxStepsOption = None,
    time_limit: options.TimeLimitOption = None,
    yes: options.YesOption = False,
    detach: options.DetachOption = False,
    as_json: options.JsonOption = False,
) -> int:
    """Do a task in a scratch tree, and return patches with proof.

    With no task, make the failing checks pass; in a stopped merge or rebase, resolve its conflicts.
    Your repository does not change until you accept.
    """
    from git_reaper.app.fix import prepare

    project = open_project()
    words, log = read_log(task or [], file)
    request = RunRequest(
        task=words,
        folder=project.folder,
        targets=target or [],
        strategies=[name.strip() for name in strategy.split(",") if name.strip()],
        update_tests=update_tests,
        download=yes,
    )
    request.add_flags(options.flags(model, endpoint, think, max_steps, time_limit) | {"test": test})
    if carry is not None:
        from git_reaper.app.carry import prepare_carry

        if report is not None or target or log:
            raise UsageError("A carried series keeps its goal. Give no --from, --target or log.")
        carried = prepare_carry(project, project.find(carry), request)
        return see_through(project, carried, as_json, detach)
    if report is not None:
        from git_reaper.push.check import request_from_report

        request = request_from_report(project, project.find(report, "check"), request)
    return see_through(project, prepare(project, request, log), as_json, detach)


def resume(
    run: options.RunArgument = None,
    message: Annotated[
        str, Option("--message", "-m", metavar="HINT", help="Advice for the model.")
    ] = "",
    install: Annotated[
        bool | None,
        Option("--install/--no-install", help="Approve or decline the dependency that it awaits."),
    ] = None,
    model: options.ModelOption = None,
    endpoint: options.EndpointOption = None,
    think: options.ThinkOption = None,
    max_steps: options.MaxStepsOption = None,
    time_limit: options.TimeLimitOption = None,
    yes: options.YesOption = False,
    detach: options.DetachOption = False,
    as_json: options.JsonOption = False,
) -> int:
    """Continue a run from its last checkpoint, with another model or a hint if you like.

    No completed step runs again. The step and time limits start afresh.
    """
    from git_reaper.app.resume import reopen

    project = open_project()
    flags = options.flags(model, endpoint, think, max_steps, time_limit)
    reopened = reopen(project, project.find(run), flags, yes, install)
    return see_through(project, reopened, as_json, detach, message.strip())
