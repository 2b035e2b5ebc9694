"""Git's locks on the user's index and branch.

Each is held by a git that waits on its input, so it is released even if reaper is killed.
"""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from git_reaper.errors import Refusal
from git_reaper.records.acceptance import Move
from git_reaper.records.text import encode
from git_reaper.repo import git
from git_reaper.repo.git import GitFailed
from git_reaper.repo.repository import QUIET, Repository

_WAIT_SECONDS = 1  # an editor's `git status` holds the index for a moment


class Locked(Refusal):
    """Git will not give up a lock just now."""


@contextmanager
def locked_index(repository: Repository) -> Iterator[None]:
    """Keep every other git from writing the index. The holder itself never writes it."""
    lock = Path(f"{repository.index}.lock")
    _await_release(lock)
    args = [*QUIET, "checkout-index", "--index", "-z", "--stdin"]
    with git.started(args, repository.root, repository.environment(), detached=True) as process:
        assert process.stderr
        # Git complains of this path once it has the lock, and writes no index after a complaint.
        _send(process, b".git\0")
        errors = b""
        for line in iter(process.stderr.readline, b""):
            if line.startswith(b"git checkout-index: .git "):
                yield
                return
            errors += line
    if lock.exists() or b"index.lock': File exists" in errors:
        remedy = "Wait for it; if none is running, delete that file."
        raise Locked(f"Another git is using the index: {str(lock)!r} exists. {remedy}")
    raise GitFailed(["checkout-index"], process.returncode, errors)


@contextmanager
def locked_head(repository: Repository, move: Move) -> Iterator[Callable[[], None]]:
    """Hold HEAD and its branch at the old commit. Yield a function that moves them."""
    args = ["update-ref", "-m", move.reason, "--stdin"]
    old, new = move.head.old, move.head.new
    update = f"update HEAD {new} {old}\n" if new != old else ""
    with git.started(args, repository.root, repository.environment(), detached=True) as process:
        assert process.stdout
        _send(process, encode(f"start\n{update}prepare\n"))
        prepared = b"prepare: ok\n" in iter(process.stdout.readline, b"")
        if (repository.branch(), repository.head()) != (move.branch, old):
            raise Refusal("Your branch moved meanwhile, so nothing was changed. Try again.")
        if not prepared:
            reason = GitFailed(args, 1, process.communicate()[1]).complaint
            raise Locked(f"Git will not move your branch: {reason}. Put that right, and try again.")
        yield lambda: _finish(process, args, b"commit\n")


def await_orphans(repository: Repository) -> None:
    """Give the gits of a killed reaper a moment to finish or give up."""
    _await_release(Path(f"{repository.index}.lock"), repository.git_dir / "HEAD.lock")


def _send(process: "subprocess.Popen[bytes]", data: bytes) -> None:
    assert process.stdin
    with suppress(BrokenPipeError):  # git has ended, and its output says why
        os.write(process.stdin.fileno(), data)


def _finish(process: "subprocess.Popen[bytes]", args: Sequence[str], data: bytes) -> None:
    errors = process.communicate(data)[1]
    if process.returncode:
        raise GitFailed(args, process.returncode, errors)


def _await_release(*locks: Path) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while any(lock.exists() for lock in locks) and time.monotonic() <= deadline:
        time.sleep(0.002)
