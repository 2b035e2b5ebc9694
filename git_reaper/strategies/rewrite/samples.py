"""Finds the code in a model's reply, and what it changes."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from git_reaper.masking.masker import StrayPlaceholder, masker
from git_reaper.records.text import decode
from git_reaper.strategies.rewrite.merge import Hunk, Merge, Splice
from git_reaper.strategies.rewrite.regions import Passage, Region
from git_reaper.strategies.rewrite.rows import Row, code_rows, flat, similarity, statement_end

_FENCED = re.compile(r"(?ms)^[^\n`]*?(`{3,})[^\n`]*\n(.*?)(?:^[ \t]*\1[ \t]*$|\1\s*\Z|\Z)")
_DEFINITION = re.compile(r"(?:def|fn|func|function) +(\w+)|(\w+) *(?:\(.*\{|=[^=])")
RELATED = 0.3  # code that shares less with the region is about something else


@dataclass
class Sample:
    hunks: list[Hunk]
    imports: str = ""  # lines that the hunks need at the top of the file
    fragment: bool = False  # it has less than the region


def read_sample(region: Region, reply: str) -> Sample | None:
    """Return None if the reply holds no version of the region. Models often quote it first."""
    reply = reply.replace("\r\n", "\n")
    samples = [sample for block in _blocks(reply) if (sample := _read_block(region, block))]
    changed = [sample for sample in samples if sample.hunks]
    whole = [sample for sample in changed if not sample.fragment]
    return next(reversed(whole or changed or samples), None)


def read_samples(
    region: Region, others: Sequence[Region], reply: str
) -> list[tuple[Region, Sample]]:
    """Take out each definition of the other regions. What is left is about the first."""
    reply, found = reply.replace("\r\n", "\n"), []
    for other in others:
        versions = [_definition(other.passage, block) for block in _blocks(reply)]
        for version in filter(None, versions):
            reply = reply.replace(version.rstrip("\n"), "")
        if any(versions) and (sample := _read_block(other, [*filter(None, versions)][-1])):
            found.append((other, sample))
    sample = read_sample(region, reply)
    return [*found, (region, sample)] if sample else found


def closed_blocks(reply: str) -> tuple[list[str], int]:
    """Return the blocks of an unfinished reply, and where the last ends; 0 while one is open."""
    found = list(_FENCED.finditer(reply))
    closed = bool(found) and reply.startswith(("\n", "\r\n"), found[-1].end())
    return [match[2] for match in found], found[-1].end() if closed else 0


def _blocks(reply: str) -> list[str]:
    return [match[2] + "\n" for match in _FENCED.finditer(reply)] or [reply + "\n"]


def _definition(passage: Passage, block: str) -> str:
    """Return the part of a block that defines the passage's function or variable again."""
    rows, key = code_rows(block, passage.language), passage.rows[0].key
    first = _header(passage, rows)
    if passage.header is None and "=" in key:
        opening = key[: key.index("=") + 1]
        top = min((row.width for row in rows), default=0)
        starts = (n for n, row in enumerate(rows) if row.key[: len(opening)] == opening)
        first = next((n for n in starts if rows[n].width == top), None)
    if first is None:
        return ""
    last = rows[_definition_end(rows, first, passage.language) - 1]
    return block[rows[_with_decorators(rows, first)].start : last.end]


def whole_function(passage: Passage, reply: str) -> list[Hunk]:
    """Return the changes in a fenced block that defines the passage's function again."""
    for match in reversed(list(_FENCED.finditer(reply)) if passage.rows else []):
        if _header(passage, code_rows(match[2] + "\n", passage.language)) is not None:
            sample = _read_block(Region(passage, 0, len(passage.rows)), match[2] + "\n")
            return sample.hunks if sample else []
    return []


def _read_block(region: Region, block: str) -> Sample | None:
    passage = region.passage
    try:
        block = masker().restore(block, decode(passage.data))
    except StrayPlaceholder:
        return None
    rows = code_rows(block, passage.language)
    imports = _new_imports(passage, block, rows)
    header = _header(passage, rows)
    if header is not None and passage.header is not None:
        first = _with_decorators(rows, header)
        last = _definition_end(rows, header, passage.language)
        old = passage.rows[passage.header if first == header else 0 :]
        merge = Merge(passage.text, old, block, rows[first:last], passage.language)
        merge.partial = not region.whole
        hunks = merge.hunks()
        return Sample(_with_helpers(passage, merge, hunks, rows[:first] + rows[last:]), imports)
    old = passage.rows[region.first : region.last]
    rows = [row for row in rows if not _is_import(row) or row.width]
    new = _trimmed(region, rows)
    partial = (region.whole and passage.header is not None) or len(new) * 2 <= len(old)
    if _reaches_outside(region, rows):
        old, new, partial = passage.rows, rows, True
    nearest = max((similarity(a.key, b.key) for a in old for b in new), default=0)
    if nearest < 2 * RELATED and similarity(flat(old), flat(new)) < RELATED:
        return None
    hunks = Merge(passage.text, old, block, new, passage.language, partial).hunks()
    return Sample(hunks, imports, partial)


def _header(passage: Passage, rows: Sequence[Row]) -> int | None:
    """Find the row that starts the suspect's definition; the last, if it is given twice."""
    if passage.header is None:
        return None
    key = passage.rows[passage.header].key
    name = passage.suspect.symbol.rpartition(".")[2]
    opening = key[: key.index(name) + 1]
    found = [n for n, row in enumerate(rows) if row.key[: len(opening)] == opening]
    found = found or [
        n for n, r in enumerate(rows) if name in r.key and similarity(r.key, key) > 0.7
    ]
    found = [n for n in found if len(opening) > 1 or rows[n].key[-1] in ("{", "}", key[-1])]
    return min(reversed(found), key=lambda n: rows[n].width, default=None)


def _definition_end(rows: Sequence[Row], header: int, language: str) -> int:
    """Outside Python, labels and directives may stand at any depth, so braces decide."""
    least, depth = statement_end(rows, header), 0
    for index, row in enumerate(rows[header:], header + 1):
        depth += row.key.count("{") - row.key.count("}")
        if index >= least and (depth <= 0 or language == "python"):
            return index
    return len(rows)


def _with_decorators(rows: Sequence[Row], header: int) -> int:
    while header and rows[header - 1].key[0] in ("@", "#"):
        header -= 1
    return header


def _reaches_outside(region: Region, rows: list[Row]) -> bool:
    """Say whether the sample quotes code beyond the window, other than just around it."""
    keys = [row.key for row in region.passage.rows]
    inside, sample = keys[region.first : region.last], [row.key for row in rows]
    outside = {key for key in keys if key not in inside and len(key) > 2}
    lead = next((n for n, key in enumerate(sample) if key not in keys[: region.first]), 0)
    if outside.intersection(sample[:lead]) and sample[lead - 1] != keys[region.first - 1]:
        return True
    return any(row.key in outside for row in _trimmed(region, rows))


def _trimmed(region: Region, rows: list[Row]) -> list[Row]:
    """Drop rows at either end that only repeat the code around a window."""
    keys = [row.key for row in region.passage.rows]
    before, inside, after = (
        keys[: region.first],
        keys[region.first : region.last],
        keys[region.last :],
    )
    while rows and rows[0].key in before and rows[0].key != inside[0]:
        rows = rows[1:]
    sample = [row.key for row in rows]
    overrun = (n for n in range(1, len(rows)) if sample[n:] == after[: len(rows) - n])
    return rows[: next((n for n in overrun if sample[n:] != inside[n - len(rows) :]), len(rows))]


def _is_import(row: Row) -> bool:
    return row.key[0] in ("import", "from")


def _new_imports(passage: Passage, block: str, rows: Sequence[Row]) -> str:
    """Return the sample's Python imports of names that it uses and the file does not have."""
    if passage.language != "python":
        return ""
    known = set(re.findall(r"\w+", "".join(passage.lines)))
    used = set(flat([row for row in rows if not _is_import(row)]))
    wanted = (used - known) - {"import", "from", "as", ",", ".", "(", ")"}
    tops = (row for row in rows if _is_import(row) and not row.width)
    return "".join(block[row.start : row.end] for row in tops if wanted & set(row.key))


def _with_helpers(passage: Passage, merge: Merge, hunks: list[Hunk], rest: list[Row]) -> list[Hunk]:
    """Add the new functions and constants that the sample defines beside the suspect and uses."""
    new_names = set(flat(merge.new)) - set(re.findall(r"\w+", "".join(passage.lines)))
    helpers = []
    for index, row in enumerate(rest):
        defined = _DEFINITION.search(merge.sample[row.start : row.end])
        if row.width == merge.new[0].width and defined and new_names & set(defined.groups()):
            last = rest[_definition_end(rest, index, passage.language) - 1]
            code = textwrap.dedent(merge.sample[row.start : last.end])
            blank = "\n\n" if passage.language == "python" and not passage.rows[0].width else "\n"
            helpers.append(blank + textwrap.indent(code, passage.rows[0].indent))
    end = len(passage.text)
    return [*hunks, (Splice(end, end, "".join(helpers)),)] if helpers and hunks else hunks
