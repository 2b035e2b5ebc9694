"""Text edits that keep every byte that they do not mean to change.

A model sees a *view* of a file: no BOM, plain line ends, odd bytes spelled out. Edits are made on
the view, then merged back into the real bytes.
"""

import codecs
import re
from dataclasses import dataclass
from itertools import pairwise

from git_reaper.records.events import Edit
from git_reaper.records.text import decode, encode, inert, split_lines
from git_reaper.repo.diff import LineEdit, line_edits

BOM = "\ufeff"
# As Python, Ruby, Emacs, Vim and XML declare it, in a file's first two lines.
_DECLARED = re.compile(rb"(?:.*\n)?[ \t]*(?:#|//|/\*|<\?xml).*?coding[:=][ \t]*[\"']?([-\w.]+)")
_LINE_NUMBER = re.compile(r"^\d+\|", re.MULTILINE)


@dataclass
class Miss(Exception):
    """An edit cannot be made. `places` are the lines worth showing instead."""

    reason: str
    places: list[tuple[int, int]]


def view_lines(data: bytes) -> list[str]:
    text = view(data)
    return text.removesuffix("\n").split("\n") if text else []


def ended_view(data: bytes) -> str:
    """Return the view with a line end after its last line too."""
    return view(data).removesuffix("\n") + "\n"


def view(data: bytes) -> str:
    return inert(decode(data).removeprefix(BOM))


def merge_text(data: bytes, text: str) -> bytes:
    """Return `data` changed so that its view has the lines of `text`."""
    source = decode(data)
    bom = BOM if source.startswith(BOM) else ""
    real = split_lines(source.removeprefix(BOM))
    before = view_lines(data)
    after = [line.removesuffix("\n") for line in split_lines(text.replace("\r\n", "\n"))]
    open_ended = bool(real) and not real[-1].endswith("\n")
    last = real[-1] if open_ended else ""
    if open_ended:
        real[-1] += _ending(real[max(0, len(real) - 2)])
    merged: list[str] = []
    position = 0
    for old, new in edits_between(before, after):
        start, stop, lines = old.start, old.stop, after[new.start : new.stop]
        ending = _ending(real[min(start, len(real) - 1)]) if real else "\n"
        restored = [_unspelled(line, real[start:stop]) + ending for line in lines]
        merged += real[position:start] + restored
        position = stop
    merged += real[position:]
    if open_ended and merged:
        kept = merged[-1] == real[-1]
        merged[-1] = last if kept else merged[-1].removesuffix(_ending(merged[-1]))
    return encode(bom + "".join(merged))


def in_own_encoding(old: bytes, new: bytes) -> bytes:
    """Return `new` with the characters that an edit brought in the file's encoding, or refuse."""
    brought = {c for c in set(decode(new)) - set(decode(old)) if not c.isascii()}
    if not brought:
        return new
    declared = _DECLARED.match(old)
    try:
        encoding = codecs.lookup(decode(declared[1])).name if declared else "utf-8"
        if encoding == "utf-8":
            old.decode()
        spellings = {ord(c): decode(c.encode(encoding)) for c in brought}
    except (LookupError, UnicodeError):
        characters = inert("".join(sorted(brought)))
        reason = f"This file is not UTF-8, and cannot hold {characters}. Use an escape, or ASCII."
        raise Miss(reason, []) from None
    return encode(decode(new).translate(spellings))


def with_final_newline(data: bytes, wanted: bool) -> bytes:
    if wanted == data.endswith(b"\n") or not data:
        return data
    ending = b"\r\n" if data.rpartition(b"\n")[0].endswith(b"\r") else b"\n"
    return data + ending if wanted else data.removesuffix(ending)


def edits_between(before: list[str], after: list[str]) -> list[LineEdit]:
    """Compare the lines of two views."""
    old, new = (encode("\n".join([*lines, ""])) for lines in (before, after))
    return line_edits(old, new)


def view_edits(old: bytes, new: bytes) -> list[Edit]:
    texts = (text.removesuffix("\n") + "\n" if text else "" for text in map(view, (old, new)))
    edits = line_edits(*map(encode, texts))
    return [Edit(start=gone.start + 1, removed=len(gone), added=len(come)) for gone, come in edits]


def replace(text: str, old: str, new: str) -> str:
    """Replace the one place in a view that `old` means, forgiving its white space."""
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if old not in text and _LINE_NUMBER.match(old):
        old, new = _LINE_NUMBER.sub("", old), _LINE_NUMBER.sub("", new)
    starts = [match.start() for match in re.finditer(f"(?={re.escape(old)})", text)]
    if len(starts) == 1 and not _lost_indentation(text, starts[0], old, new):
        return text.replace(old, new, 1)
    if len(starts) > 1:
        firsts = [text.count("\n", 0, start) + 1 for start in starts[:4]]
        raise _ambiguous(len(starts), [(n, n + old.rstrip("\n").count("\n")) for n in firsts])
    lines = text.split("\n")
    places = _loose_matches(lines, old)
    if len(places) > 1:
        raise _ambiguous(len(places), places[:4])
    if not places:
        raise Miss("`old` is not in the file. Copy it from the real lines:", _nearest(lines, old))
    [(first, last)] = places
    lines[first - 1 : last] = _reindented(new, old, lines[first - 1 : last])
    return "\n".join(lines)


def _ambiguous(count: int, places: list[tuple[int, int]]) -> Miss:
    return Miss(f"`old` matches {count} places. Add a nearby line to pick one:", places)


def _ending(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n"


def _unspelled(line: str, replaced: list[str]) -> str:
    """Give back the odd bytes that the view had spelled out in the lines being replaced."""
    for character in {c for real in replaced for c in real.replace("\r\n", "")}:
        line = line.replace(inert(character), character)
    return line


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _filled(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _lost_indentation(text: str, start: int, old: str, new: str) -> bool:
    """Is `old` a whole line short of its indentation, with `new` written to match?"""
    lead = text[text.rfind("\n", 0, start) + 1 : start]
    rest = text[start + len(old.rstrip("\n")) :].partition("\n")[0]
    if not lead.isspace() or rest.strip() or len(_filled(old)) != 1:
        return False
    depth = len(lead + _indent(old))
    return any(len(_indent(line)) < depth + line_opens for line, line_opens in _followers(new))


def _followers(text: str) -> list[tuple[str, bool]]:
    """Pair each line after the first with whether the line before it opens a block."""
    lines = _filled(text)
    return [(b, a.rstrip().endswith((":", "{"))) for a, b in pairwise(lines)]


def _loose_matches(lines: list[str], old: str) -> list[tuple[int, int]]:
    wanted = [line.split() for line in _filled(old)]
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    words = [lines[number - 1].split() for number in numbers]
    return [
        (numbers[at], numbers[at + len(wanted) - 1])
        for at in range(len(words))
        if wanted and words[at] == wanted[0] and words[at : at + len(wanted)] == wanted
    ]


def _reindented(new: str, old: str, real: list[str]) -> list[str]:
    """Indent `new` as the real lines are, where `old` shows how the model's differs."""
    pairs = zip(_filled(old), _filled("\n".join(real)), strict=True)
    actual = {_indent(theirs): _indent(ours) for theirs, ours in reversed(list(pairs))}
    result = []
    for line in new.strip("\n").split("\n") if new.strip() else []:
        known = [indent for indent in actual if line.startswith(indent)]
        if not line.strip():
            result.append("")
        elif known:
            result.append(actual[(near := max(known, key=len))] + line[len(near) :])
        else:
            least = min(actual, key=len)
            depth = len(actual[least]) - (len(least) - len(_indent(line)))
            result.append(actual[least][: max(0, depth)] + line.lstrip())
    return result


def _nearest(lines: list[str], old: str) -> list[tuple[int, int]]:
    wanted = [set(re.findall(r"\w+|\S", line)) for line in old.strip("\n").split("\n")[:30]]
    have = [set(re.findall(r"\w+|\S", line)) for line in lines]

    def similarity(start: int) -> float:
        pairs = zip(wanted, have[start : start + len(wanted)], strict=False)
        return sum(len(a & b) / len(a | b) for a, b in pairs if a)

    best = max(range(len(lines)), key=similarity)
    return [(best + 1, best + len(wanted))]
