"""Source and output, cut to the room that a prompt has for them."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from git_reaper.masking.masker import mask
from git_reaper.records.answers import Span
from git_reaper.strategies.editing import view

LINE_WIDTH = 400
_TROUBLE = re.compile(r"error|fail|panic|exception|traceback|assert|expected|^E ", re.IGNORECASE)


@dataclass
class FileView:
    """A file, or a stored output whose path starts with "@"."""

    path: str
    data: bytes

    @cached_property
    def lines(self) -> list[str]:
        """Secrets are masked here, in the whole file and before any line is cut."""
        text = view(self.data)
        return mask(text.removesuffix("\n")).split("\n") if text else []

    @property
    def hashes(self) -> dict[str, str]:
        return {self.path: hashlib.sha256(self.data).hexdigest()}

    @property
    def whole(self) -> list[Span]:
        return [Span(path=self.path, start=1, end=len(self.lines))] if self.lines else []

    def excerpt(self, start: int, end: int, room: int) -> tuple[str, Span]:
        """Return numbered lines under a heading, as many as fit, and which they were."""
        start, end = max(1, start), min(end, len(self.lines))
        width = room if start == end else min(room, LINE_WIDTH)
        numbered = (f"{n}|{shortened(self.lines[n - 1], width)}" for n in range(start, end + 1))
        rows = fitting(numbered, room, at_least=1)
        span = Span(path=self.path, start=start, end=start + len(rows) - 1)
        return "\n".join([f"{span} of {len(self.lines)} lines", *rows]), span


def shortened(line: str, width: int) -> str:
    line = mask(line) if len(line) > width else line  # half of a secret matches no rule
    return line if len(line) <= width else f"{line[:width]}[+{len(line) - width} characters]"


def fitting(rows: Iterable[str], room: int, at_least: int = 0) -> list[str]:
    """Return the first rows that fit in so many characters."""
    kept: list[str] = []
    for row in rows:
        room -= len(row) + 1
        if room < 0 and len(kept) >= at_least:
            break
        kept.append(row)
    return kept


def listed(rows: Sequence[str], room: int, separator: str = "\n") -> str:
    kept = fitting((shortened(row, room) for row in rows), room, at_least=1)
    rest = [f"({len(rows) - len(kept):,} more)"] if len(kept) < len(rows) else []
    return separator.join([*kept, *rest])


def clip(output: str, room: int) -> str:
    """Keep the end, the start, and the lines around each sign of trouble."""
    if len(output) <= room:
        return output
    lines = [shortened(line, min(LINE_WIDTH, room // 4)) for line in output.split("\n")]
    last = len(lines) - 1
    trouble = [n for n, line in enumerate(lines) if _TROUBLE.search(line)]
    distinct = list({lines[n]: n for n in reversed(trouble)}.values())[::-1]
    near = [n + offset for n in distinct[: room // 20] for offset in (0, -1, 1, 2)]
    wanted = [last, last - 1, last - 2, 0, 1, *near, *range(last, max(0, last - room // 4), -1)]
    order = [n for n in dict.fromkeys(wanted) if 0 <= n <= last]
    # Each kept line is charged for the mark of a gap that may follow it.
    kept = sorted(order[: len(fitting((lines[n] + "[...]" for n in order), room))])
    gaps = [
        "[...]\n" if n - before > 1 else "" for before, n in zip([-1, *kept], kept, strict=False)
    ]
    return "\n".join(gap + lines[n] for gap, n in zip(gaps, kept, strict=True))
