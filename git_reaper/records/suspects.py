"""Where a fault probably is."""

from git_reaper.records.base import Record
from git_reaper.records.text import decode, encode, split_lines

MODULE = "<module>"


class Culprit(Record):
    """The commit that broke some tests, and the hunk in it."""

    commit: str
    subject: str
    path: str
    start: int  # the changed lines, in that commit's version of the file; 0 if it has none
    end: int
    diff: str  # the hunk, with its header
    undone: str | None = None  # the commit's tree less this hunk, if the tests passed on it
    last_passed: str | None = None  # the latest commit before it on which they were seen to pass


class Suspect(Record):
    path: str
    symbol: str  # qualified, such as "Cache.get"; "<module>" for top-level code
    start: int  # lines count from 1, and `end` is included
    end: int
    lines: list[int] = []  # the most suspect first
    score: float = 0
    reasons: list[str] = []
    named: bool = False  # the task names it, or its file
    in_sample: bool = False  # code that the task quotes was seen to run it
    sample_error: str = ""  # the place and message, if that code raised an error here
    culprit: Culprit | None = None  # if the hunk that broke the targets is here
    previous: str | None = None  # what replaces lines `start` to `end` to undo that hunk

    def overlaps(self, other: "Suspect") -> bool:
        return self.path == other.path and self.start <= other.end and other.start <= self.end

    def restored(self, data: bytes) -> bytes:
        """Return its file with that hunk undone, byte for byte."""
        lines = split_lines(decode(data))
        return encode("".join([*lines[: self.start - 1], self.previous or "", *lines[self.end :]]))
