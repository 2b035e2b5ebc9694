"""The one place where git is started."""

import os
import subprocess
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from git_reaper.errors import EnvironmentFault
from git_reaper.records.text import decode, encode, one_line

# `git -c` settings are not here: they belong to the command that the user typed.
_LOCAL_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "IMPLICIT_WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH", "NAMESPACE"),
        *("GRAFT_FILE", "SHALLOW_FILE", "REPLACE_REF_BASE", "INTERNAL_SUPER_PREFIX", "CONFIG"),
        *("LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"),
        *("DIFF_OPTS", "EXTERNAL_DIFF", "ATTR_SOURCE", "NOTES_REF"),
    )
)


class GitFailed(EnvironmentFault):
    def __init__(self, args: Sequence[str], status: int, stderr: bytes) -> None:
        self.output = decode(stderr).strip()
        lines = self.output.splitlines() or [f"exit status {status}"]
        errors = (line for line in lines if line.startswith(("fatal: ", "error: ")))
        first = one_line(next(errors, lines[-1]), 300)
        self.complaint = first.removeprefix("fatal: ").rstrip(".")  # git's words, with no remedy
        command = next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
        remedy = "Check the repository with `git status`, and the disk's free space."
        super().__init__(f"git {command} failed: {self.complaint}. {remedy}")


def environment() -> dict[str, str]:
    """Return this process's environment without what ties git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}


def configured(*settings: str) -> list[str]:
    return [word for setting in settings for word in ("-c", setting)]


@contextmanager
def started(
    args: Sequence[str], folder: Path, env: Mapping[str, str], detached: bool = False
) -> Iterator["subprocess.Popen[bytes]"]:
    """Yield a running git. A detached one is out of reach of signals to this process's group."""
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            ["git", *args],
            cwd=folder,
            env=env,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=detached,
        )
    except OSError as error:
        cause = f"Cannot start git in {str(folder)!r}: {error.strerror}."
        raise EnvironmentFault(f"{cause} Check that folder, and that git is on PATH.") from error
    with process:
        try:
            yield process
        finally:
            process.terminate()  # unlike a kill, this lets git remove its lock files


def run(
    args: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    stdin: bytes | None = None,
    ok: Collection[int] = (0,),
    detached: bool = False,
) -> bytes:
    with started(args, folder, env, detached) as process:
        output, errors = process.communicate(stdin)
    if process.returncode not in ok:
        raise GitFailed(args, process.returncode, errors or output)
    return output


def git_version(folder: Path) -> str:
    return line(run(["version"], folder, environment()))


def line(output: bytes) -> str:
    return decode(output).removesuffix("\n")


def fields(output: bytes) -> list[str]:
    """Split the output of `-z`."""
    return decode(output).split("\0")[:-1]


def terminated(items: Collection[str]) -> bytes:
    """Join input for `-z`."""
    return encode("".join(f"{item}\0" for item in items))


def as_lines(items: Iterable[str]) -> bytes:
    """Join input for `--stdin`."""
    return encode("".join(f"{item}\n" for item in items))


def config_entry(field: str) -> tuple[str, str]:
    """Split a field of `config -z`. A key with no value is true."""
    key, has_value, value = field.partition("\n")
    return key, value if has_value else "true"


def quoted(text: Path | str) -> str:
    """Quote for a list of alternates or a config file."""
    escaped = str(text).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
