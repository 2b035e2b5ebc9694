"""`git reaper export`."""

import sys
from typing import Annotated

from typer import Option

from git_reaper.app.opening import open_project
from git_reaper.app.review import export as exporting
from git_reaper.cli.options import JsonOption, RunArgument
from git_reaper.cli.screen import print_json
from git_reaper.records.text import inert


def export(
    run_id: RunArgument = None,
    uncommitted: Annotated[
        bool,
        Option("--uncommitted", help="Export even where the patches quote your uncommitted work."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Print a series as an mbox, for `git am` or `git send-email`.

    `git am` drops a leading `[area]` from a subject unless you give it --keep-non-patch.
    """
    project = open_project()
    run = project.find(run_id, "fix")
    done = exporting.export(project, run, uncommitted)
    for caution in done.cautions:
        print(f"git reaper: {caution}", file=sys.stderr)
    if as_json:
        print_json({"run": run.id, "mbox": done.mbox, "cautions": done.cautions})
    else:
        sys.stdout.buffer.write((inert(done.mbox) if sys.stdout.isatty() else done.mbox).encode())
