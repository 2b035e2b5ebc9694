"""The entry point. It loads only the command that was asked for, and handles every error once."""

import gc
import importlib
import io
import json
import os
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, NoReturn

from git_reaper import __version__
from git_reaper.cli.commands import COMMANDS, SCANNING, overview
from git_reaper.errors import EnvironmentFault, ReaperError, UsageError

if TYPE_CHECKING:
    from typer._click import Command


def main() -> NoReturn:
    gc.set_threshold(20_000)  # most objects come from imports, and stay
    # Unless it is kept from it, httpx loads its own command line, with click, rich and Pygments.
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        status = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except ReaperError as error:
        status = _report(error)
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except OSError as error:
        status = _report(EnvironmentFault(f"{error}. Put that right, and try again."))
    sys.exit(status)


def _dispatch(arguments: list[str]) -> int:
    name, *rest = arguments or ["-h"]
    if name == "help" and rest:
        name, rest = rest[0], [*rest[1:], "-h"]
    if name in ("-h", "--help", "help"):
        print(overview())
    elif name in ("--version", "version"):
        print("git reaper", __version__)
    elif name in COMMANDS:
        return _run(name, rest)
    else:
        import difflib

        close = difflib.get_close_matches(name, COMMANDS, 1)
        advice = f"Did you mean `{close[0]}`?" if close else "See `git reaper -h`."
        raise UsageError(f"{name!r} is not a command. {advice}")
    return 0


def _run(name: str, arguments: list[str]) -> int:
    gc.disable()
    if name in SCANNING and {"-h", "--help"}.isdisjoint(arguments):
        from git_reaper.masking import scanner

        scanner.start_loading()
    import typer

    try:
        command = load(name)
        gc.freeze()  # no collection need look at the modules again, not even the one at exit
        gc.enable()
        status = command.main(arguments, f"git reaper {name}", standalone_mode=False)
    except typer.TyperException as error:
        problem = getattr(error, "format_message", error.__str__)().rstrip(".")
        raise UsageError(f"{problem}. See `git reaper {name} -h`.") from None
    except typer.Abort:
        return 130
    return status if isinstance(status, int) else 0


def load(name: str) -> "Command":
    """Return a command's parser. The table names a function, or a Typer with subcommands."""
    import typer

    module, attribute = COMMANDS[name].target.split(":")
    target = getattr(importlib.import_module(f"git_reaper.cli.{module}"), attribute)
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    if isinstance(target, typer.Typer):
        app.add_typer(target, name=name)
        command = typer.main.get_group(app).commands[name]
    else:
        app.command(name)(target)
        command = typer.main.get_command(app)
    command.context_settings["help_option_names"] = ["-h", "--help"]
    return command


def parsers() -> "Iterator[tuple[tuple[str, ...], Command]]":
    """Yield every command and subcommand with its words, for completion and the manual."""
    for name in COMMANDS:
        yield (name,), (command := load(name))
        for word, subcommand in getattr(command, "commands", {}).items():
            yield (name, word), subcommand


def _report(error: ReaperError) -> int:
    from git_reaper.app.output import shown_line

    message = shown_line(str(error), 2000)
    print(f"git reaper: {message}", file=sys.stderr)
    if "--json" in sys.argv:
        print(json.dumps({"error": message, "exit": error.exit_code}))
    return error.exit_code
