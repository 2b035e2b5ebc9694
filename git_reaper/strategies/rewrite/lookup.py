"""Finds the code that a model names, and the definitions that shown code reads."""

import re
from collections.abc import Iterator, Sequence

from git_reaper.index.index import Index
from git_reaper.index.symbols import symbol_at
from git_reaper.index.terms import code_names
from git_reaper.locate.related import definitions_read
from git_reaper.records.results import Result
from git_reaper.records.suspects import MODULE, Suspect
from git_reaper.records.text import one_line
from git_reaper.strategies.excerpts import listed
from git_reaper.strategies.rewrite import prompts
from git_reaper.strategies.rewrite.regions import Passage, Region

DEFINITIONS_ROOM = 1000  # in characters
MOST_NAMES = 8
_PLACE = re.compile(r"([\w./@+-]+\.\w+)(?::(\d{1,7}))?")


def raisers(index: Index, tree: str, failures: Sequence[Result]) -> list[Suspect]:
    """Return the code in which the first of these errors was raised, if there is any."""
    frames = [failure.frames[-1] for failure in failures if failure.frames]
    return [place for frame in frames[:1] for place in _at(index, tree, frame.path, frame.line)]


def definitions(
    index: Index, tree: str, suspect: Suspect, raising: Sequence[Suspect] = ()
) -> list[Region]:
    regions, room = [], DEFINITIONS_ROOM
    places = definitions_read(index, tree, suspect)
    variables = (Suspect(path=p.path, symbol=p.symbol, start=p.start, end=p.end) for p in places)
    for read in [*(other for other in raising if not other.overlaps(suspect)), *variables]:
        passage = Passage(read, index.store.read(tree, read.path) or b"")
        if passage.rows and len(passage.text) <= room:
            regions.append(Region(passage, 0, len(passage.rows)))
            room -= len(passage.text)
    return regions


def named_code(index: Index, tree: str, text: str, suspects: Sequence[Suspect]) -> list[Suspect]:
    """Return the places that the text spells as code. Of namesakes, the likeliest is taken."""
    files = _files(index, tree, text)
    found = [place for path, line in files if line for place in _at(index, tree, path, line)]
    words = _PLACE.sub(lambda m: "" if _paths(index, tree, m[1]) else m[0], text).strip(" .:")
    spelled = code_names(words)
    names = [
        n for n in re.findall(r"\w+(?:\.\w+)*", words) if spelled & {*n.split(".")} or n == words
    ]
    paths = [*(path for path, _ in files), *(suspect.path for suspect in suspects)]
    known = {(suspect.path, suspect.start): suspect for suspect in suspects}
    for name in list(dict.fromkeys(names))[:MOST_NAMES]:
        namesakes = [
            known.get((path, s.start))
            or Suspect(path=path, symbol=s.name, start=s.start, end=s.end)
            for path, s in reversed(index.definitions(tree, name))  # an overload's body comes last
        ]
        namesakes.sort(
            key=lambda s: ([*paths, s.path].index(s.path), (s.path, s.start) not in known)
        )
        found += namesakes[:1]
    return found


def not_found(index: Index, tree: str, wanted: str) -> str:
    """A whole file is answered with its names, from which the model can choose."""
    for path, _ in _files(index, tree, wanted):
        if names := [symbol.name for symbol in index.outline(tree, path).symbols]:
            return prompts.DEFINES.format(path=path, names=listed(names, 800, ", "))
    return prompts.NOT_FOUND.format(name=one_line(wanted, 80))


def _files(index: Index, tree: str, text: str) -> list[tuple[str, int]]:
    mentions = _PLACE.findall(text)[:MOST_NAMES]
    return [(p, int(line or 0)) for name, line in mentions for p in _paths(index, tree, name)[:1]]


def _paths(index: Index, tree: str, name: str) -> list[str]:
    return sorted((p for p in index.authored(tree) if f"/{p}".endswith(f"/{name}")), key=len)


def _at(index: Index, tree: str, path: str, line: int) -> Iterator[Suspect]:
    outline = index.outline(tree, path)
    if symbol := symbol_at(outline, line):
        yield Suspect(
            path=path, symbol=symbol.name, start=symbol.start, end=symbol.end, lines=[line]
        )
        return
    for start, end in outline.statements:
        if start <= line <= end:
            yield Suspect(path=path, symbol=MODULE, start=start, end=end, lines=[line])
