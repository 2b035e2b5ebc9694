"""`git reaper gc`."""

from typing import Annotated

from typer import Option

from git_reaper.app.gc import RUN_DAYS, TREE_DAYS, collect, free_cache
from git_reaper.app.opening import open_project
from git_reaper.cli.options import JsonOption
from git_reaper.cli.screen import print_json
from git_reaper.records.text import counted

_AGE_HELP = f"The age at which things go. Default: {TREE_DAYS} for trees, {RUN_DAYS} for runs."


def gc(
    days: Annotated[
        int | None, Option("--older-than", metavar="DAYS", min=0, max=36500, help=_AGE_HELP)
    ] = None,
    any_age: Annotated[bool, Option("--all", help="The same as --older-than 0.")] = False,
    pending: Annotated[
        bool, Option("--pending", help="Also delete old series that still wait for you.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", "-n", help="Only say what would go.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Free old scratch trees, build caches and runs. Live runs and waiting series stay.

    It also removes damaged journal rows and the old data of repositories that no longer exist.
    With under 100 MB free, every idle scratch tree goes. You can interrupt it at any point.

    --json prints `runs`, `scratch_trees`, `bytes`, `kept_pending`, `damaged` and `dry_run`.
    """
    days = 0 if any_age else days
    freed = free_cache(days, dry_run)  # first, since a full disk keeps the journal from opening
    freed = collect(open_project(), days, pending, dry_run, so_far=freed)
    if as_json:
        print_json(freed.model_dump())
        return
    what = f"{counted(len(freed.runs), 'run')} and {counted(freed.scratch_trees, 'scratch tree')}"
    print(f"{'Would free' if dry_run else 'Freed'} {what}: {freed.bytes / 1e6:,.1f} MB.")
    if freed.damaged:
        verb = "Would remove" if dry_run else "Removed"
        print(f"{verb} {counted(freed.damaged, 'damaged record')} from the journal.")
    if freed.kept_pending:
        names = ", ".join(freed.kept_pending)
        print(f"Kept the series that wait ({names}). Reject them, or add --pending.")
