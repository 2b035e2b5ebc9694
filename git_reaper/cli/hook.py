"""`git reaper hook`."""

from pathlib import Path
from textwrap import indent
from typing import Annotated

from typer import Argument, Typer

from git_reaper.cli.options import JsonOption
from git_reaper.cli.screen import print_json
from git_reaper.push import install as push_hook
from git_reaper.push.install import HookState
from git_reaper.records.text import inert
from git_reaper.repo.repository import Repository

app = Typer(help="Install or remove the pre-push hook.")


@app.command()
def install(as_json: JsonOption = False) -> None:
    """Check each push from this repository. Other hooks and tracked files stay as they are."""
    from git_reaper.masking import scanner

    state = push_hook.install(Repository.discover(Path.cwd()))
    scanner.load()  # compiles the rules now, so that the first push does not wait
    if as_json:
        print_json(state.model_dump())
    elif state.active:
        print(inert(f"Pushes are checked, through {state.place}."))
        print("Only a secret stops one. For more: `git config reaper.prePush block`.")
    else:
        print(inert(_instructions(state)))


@app.command()
def uninstall(as_json: JsonOption = False) -> None:
    """Remove all that `install` wrote."""
    left = push_hook.uninstall(Repository.discover(Path.cwd()))
    if as_json:
        print_json({"active": False, "still_named_in": [str(file) for file in left]})
        return
    print("The pre-push hook is removed.")
    for file in left:
        print(inert(f"{file} still names reaper. That file is yours, so delete its entry there."))


@app.command()
def run(
    remote: Annotated[str, Argument(help="The remote's name.")],
    url: Annotated[str, Argument(help="The URL that the push goes to.")] = "",
) -> int:
    """What the hook runs, with git's lines on standard input. Exit 10 means: stop the push."""
    from git_reaper.cli.pre_push import answer

    return answer(remote, url)


def _instructions(state: HookState) -> str:
    if state.addition != push_hook.LINE:
        step = f"Add this to {state.place}, and run `lefthook install`"
    elif Path(state.place).exists():
        step = f"Add this line at the top of the shell script {state.place}, below any #! line"
    else:
        step = f"Create {state.place} as an executable shell script (#!/bin/sh) with this line"
    cause = "Pushes are not checked yet: reaper does not edit hooks that are not its own."
    return f"{cause}\n{step}:\n\n{indent(state.addition, '    ')}"
