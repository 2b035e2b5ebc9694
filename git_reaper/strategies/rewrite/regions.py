"""The part of a suspect that a model is asked to write again."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from git_reaper.languages.source import language_of
from git_reaper.records.suspects import Suspect
from git_reaper.records.text import one_line, split_lines
from git_reaper.strategies.editing import ended_view, in_own_encoding, merge_text
from git_reaper.strategies.excerpts import shortened
from git_reaper.strategies.rewrite.merge import Hunk, spliced
from git_reaper.strategies.rewrite.rows import Row, rows_of, statement_end

# In characters. A reply costs about four times as much as a prompt of the same length.
LONGEST_WHOLE = 1000
LONGEST_WINDOW = 550
LONGEST_CONTEXT = 2400
LONGEST_DOCUMENTATION = 300
MOST_REMARKS = 300
MOST_WINDOWS = 3


@dataclass
class Passage:
    """A suspect's lines in one version of its file."""

    suspect: Suspect
    data: bytes

    @cached_property
    def language(self) -> str:
        return language_of(self.suspect.path) or ""

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(ended_view(self.data))

    @cached_property
    def text(self) -> str:
        return "".join(self.lines[self.suspect.start - 1 : self.suspect.end])

    @cached_property
    def rows(self) -> list[Row]:
        return rows_of(self.text, self.language) if self.language else []

    @cached_property
    def header(self) -> int | None:
        """Return the index of the row that names the suspect, if it has a body."""
        name = self.suspect.symbol.rpartition(".")[2]
        for index, row in enumerate(self.rows):
            if row.key[0] not in ("@", "#") and name in row.key:
                return index if "(" in row.key or "=>" in "".join(row.key) else None
        return None

    @property
    def documentation(self) -> str:
        """Return the opening of the docstring, and what it says of results and errors."""
        first, *rest = re.split(r"\n\s*\n", self._documentation().strip())
        promises = (part for part in rest if re.match(r"(?i)\W*(?:return|raise|yield|throw)", part))
        return one_line(" ".join([first, *promises]), LONGEST_DOCUMENTATION)

    def _documentation(self) -> str:
        """Return the docstring, or the comment above the function."""
        if doc := next((row for row in self.rows[: (self.header or 0) + 2] if row.doc), None):
            return textwrap.dedent(self.text[doc.start : doc.end]).strip().lstrip("r").strip("\"'")
        above: list[str] = []
        for line in reversed(self.lines[: self.suspect.start - 1]):
            if not line.lstrip().startswith(("//", "/*", "*", "# ")):
                break
            above.insert(0, line.strip().lstrip("/*#! ").removesuffix("*/"))
        return "\n".join(above).strip()

    def shown(self, first: int, last: int) -> str:
        """Return these rows with no docstring or blank line, and comments only if they are few."""
        rows = self.rows[first:last]
        ends = [rows[0].start, *(row.end for row in rows)]
        gaps = [self.text[end : row.start] for end, row in zip(ends, rows, strict=False)]
        remarks = ["".join(filter(str.strip, split_lines(gap))) for gap in gaps]
        if sum(map(len, remarks)) > MOST_REMARKS:
            remarks = [""] * len(rows)
        pairs = zip(remarks, rows, strict=True)
        code = "".join(r + self.text[row.start : row.end] for r, row in pairs if not row.doc)
        verbatim = any("\n" in key for row in rows if not row.doc for key in row.key)
        return (code if verbatim else textwrap.dedent(code)).rstrip("\n")

    def replaced(self, text: str, top: str = "") -> bytes:
        """Return the file with `text` in place of the passage, and `top` among its imports."""
        before, after = self.lines[: self.suspect.start - 1], self.lines[self.suspect.end :]
        if top:
            before.insert(_imports_end(before), top)
        return in_own_encoding(self.data, merge_text(self.data, "".join([*before, text, *after])))

    def patched(self, hunks: Sequence[Hunk], top: str = "") -> bytes:
        return self.replaced(spliced(self.text, hunks), top)

    def size(self, row: Row) -> int:
        return 0 if row.doc else row.tokens[-1].end - row.tokens[0].start + 2


@dataclass
class Region:
    passage: Passage
    first: int  # rows of the passage; `last` is excluded
    last: int

    @property
    def place(self) -> tuple[str, int]:
        return self.passage.suspect.path, self.passage.suspect.start

    @property
    def whole(self) -> bool:
        return (self.first, self.last) == (0, len(self.passage.rows))

    @property
    def code(self) -> str:
        return self.passage.shown(self.first, self.last)

    @property
    def context(self) -> str:
        """Return the code around a window, nearest first, as far as there is room."""
        passage, first, last = self.passage, self.first, self.last
        sizes = [passage.size(row) for row in passage.rows]
        room = (LONGEST_CONTEXT - sum(sizes[first:last])) // 3
        first -= sum(size <= room * 2 for size in accumulate(reversed(sizes[:first])))
        last += sum(size <= room for size in accumulate(sizes[last:]))
        top = (passage.header or 0) + 1
        opening = [shortened(passage.shown(0, top), 400), "..."] if first > top else []
        body = passage.shown(first if opening else 0, last)
        body = textwrap.indent(body, "    ") if opening else body
        closing = ["    ..."] if last < len(sizes) else []
        return "\n".join([*opening, body, *closing])


def regions_of(passage: Passage) -> Iterator[Region]:
    """Yield the whole passage if it is short, else windows around its most suspect lines."""
    rows = passage.rows
    if sum(map(passage.size, rows)) <= LONGEST_WHOLE:
        if rows:
            yield Region(passage, 0, len(rows))
        return
    weights = suspect_rows(passage)
    for _ in range(MOST_WINDOWS):
        if not weights:
            return
        first, last = _window(passage, weights)
        weights = {row: weight for row, weight in weights.items() if not first <= row < last}
        if sum(map(passage.size, rows[first:last])) <= LONGEST_CONTEXT:
            yield Region(passage, first, last)


def suspect_rows(passage: Passage) -> dict[int, float]:
    """Weigh each row that holds a suspect line, the most suspect first."""
    rows, suspect = passage.rows, passage.suspect
    weights: dict[int, float] = {}
    for line in suspect.lines or range(suspect.start, suspect.end + 1):
        index = max(sum(row.line <= line - suspect.start for row in rows) - 1, 0)
        if not rows[index].doc:
            weights.setdefault(index, 1 / (len(weights) + 2))
    return weights


def _window(passage: Passage, weights: dict[int, float]) -> tuple[int, int]:
    """Return the run of whole statements that holds the best row and the most suspicion."""
    rows, best = passage.rows, next(iter(weights))
    sizes = [0, *accumulate(map(passage.size, rows))]
    runs = []
    for first in range(best, -1, -1):
        last = first
        while last < len(rows) and rows[last].width == rows[first].width:
            last = statement_end(rows, last)
            if sizes[last] - sizes[first] > LONGEST_WINDOW:
                break
            if last > best and not (rows[first].continues or rows[first].doc):
                runs.append((first, last))
    # A statement that is too long to repeat is cut off where the room ends.
    cut = max(best + 1, sum(size <= sizes[best] + LONGEST_WINDOW // 2 for size in sizes) - 1)
    cut = min(cut, statement_end(rows, best)) if passage.language == "python" else best + 1
    return max(runs, key=lambda r: sum(weights.get(n, 0) for n in range(*r)), default=(best, cut))


def _imports_end(lines: list[str]) -> int:
    """Return the index of the line after the last import at the top level of Python source."""
    rows = rows_of("".join(lines), "python")
    if not rows:
        return len(lines)
    imports = [
        n for n, row in enumerate(rows) if row.key[0] in ("import", "from") and not row.width
    ]
    documented = len(rows[0].key) == 1 and rows[0].key[0].endswith('"')
    if not imports and not documented:
        return rows[0].line
    last = rows[statement_end(rows, imports[-1] if imports else 0) - 1]
    return "".join(lines).count("\n", 0, last.end)
