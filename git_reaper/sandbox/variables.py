"""The environment variables that commands get."""

import fnmatch
import os
import re
from collections.abc import Mapping
from pathlib import Path

from git_reaper.errors import UsageError
from git_reaper.languages.all_toolchains import hosts
from git_reaper.masking.values import is_secret
from git_reaper.records.text import one_line

# These describe the user's desktop, shell, repository or folders, which commands do not have.
_HOST_ONLY = re.compile(
    r"(GIT|XDG|SSH|GPG|DBUS|TMUX|WAYLAND|SUDO)(_.*)?|DISPLAY|XAUTHORITY|(OLD)?PWD|(BASH_)?ENV"
    r"|FORCE_COLOR|CLICOLOR_FORCE|PYTEST_CURRENT_TEST"
)
# These differ from one terminal to the next, and no test depends on them.
_PASSING = re.compile(
    r"_|SHLVL|COLUMNS|LINES|STY|WINDOWID|.*_(PID|PANE)"
    r"|(.*_)?(COLOR|I|X|WEZ)?TERM(INAL|INATOR|INFO|CAP)?(_.*)?|(KITTY|ALACRITTY|ZELLIJ)_.*"
    r"|(.*_)?(WINDOW|TAB|PANE|PROFILE|STARTUP|INVOCATION|TILIX)_ID"
)
_UNATTENDED = {
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
}


def of_user() -> dict[str, str]:
    """Return the user's variables, without secrets and those that describe the host."""
    return {
        name: value
        for name, value in os.environ.items()
        if not (is_secret(name, value) or _HOST_ONLY.fullmatch(name))
    }


def inherited(online: bool) -> dict[str, str]:
    """Return those, set up for work with nobody watching."""
    dropped = {name for host in hosts() for name in host.dropped}
    values = {
        name: value
        for name, value in of_user().items()
        if name not in dropped and (online or not name.lower().endswith("_proxy"))
    }
    for host in hosts():
        values |= host.unattended
        if not online:
            values |= host.offline
    return values | _UNATTENDED


def requested(entries: list[str]) -> dict[str, str]:
    """Read `reaper.env`: NAME or a pattern passes variables on, and NAME=VALUE sets one."""
    chosen: dict[str, str] = {}
    for entry in entries:
        name, sets, value = entry.partition("=")
        if not re.fullmatch(r"[\w.-]+" if sets else r"[\w.*-]+", name):
            problem = f"reaper.env cannot name {one_line(name)!r}"
            raise UsageError(f"{problem}. Give one NAME or NAME=VALUE for each value.")
        passed = {key: os.environ[key] for key in fnmatch.filter(os.environ, name)}
        chosen |= {name: value} if sets else passed
    return chosen


def telling(given: Mapping[str, str], chosen: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return the variables on which a check's result may depend."""
    return sorted(
        item for item in given.items() if item[0] in chosen or not _PASSING.fullmatch(item[0])
    )


def private_folders(home: Path, tmp: Path, caches: Path) -> dict[str, str]:
    folders = {"HOME": home, "USERPROFILE": home, "TMPDIR": tmp, "TMP": tmp, "TEMP": tmp}
    folders |= {name: caches / folder for host in hosts() for name, folder in host.caches.items()}
    return {name: str(folder) for name, folder in folders.items()}


def prepended(variables: Mapping[str, str], first: Mapping[str, str]) -> dict[str, str]:
    joined = {n: os.pathsep.join(filter(None, (v, variables.get(n)))) for n, v in first.items()}
    return {**variables, **joined}
