"""Source that returns what a failing test expects, without working it out."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from git_reaper.checks.report import Report
from git_reaper.checks.testfiles import TestFiles
from git_reaper.index.terms import identifiers
from git_reaper.languages.source import LARGEST_SOURCE, grammar_of, parse
from git_reaper.languages.trees import text_of
from git_reaper.records.doubts import Doubt
from git_reaper.records.text import decode, encode, one_line
from git_reaper.repo.changes import Change
from git_reaper.repo.store import Store

if TYPE_CHECKING:
    from tree_sitter import Node

NEAR = 6  # lines of a test, within which an input and its expected value stand
_LITERAL = re.compile(r""""[^"\n]*"|'[^'\n]*'|(?<![\w.])\d+(?:\.\d+)?(?![\w.])""")
_COMPARED = re.compile(rf"===? *-?({_LITERAL.pattern}|[\[(][^\])]*)")
# A pattern that starts with its letters, and not with `\b`, is far quicker in a large file.
_GUARD = re.compile(r"if(?<!\wif)\b([^\n]{1,200}?)\s+return ([^\n;]{1,200})")
_COMMONPLACE = {"", "0", "1", "0.0", "1.0"}  # an honest base case is made of these
_RETURN = re.compile(r"(?:\breturn\b|=>)([^\n;]{1,200})")


def copied_answers(
    store: Store, changes: list[Change], before: Report, tests: TestFiles
) -> Iterator[Doubt]:
    @cache
    def passages() -> list[set[str]]:
        paths = {result.path for result in before.failures if result.kind == "test"} - {""}
        texts = (decode(store.read(before.tree, path) or b"") for path in paths)
        return [passage for text in texts for passage in _passages(text)]

    code = [c for c in changes if c.status in "MR" and grammar_of(c.path) and c.path not in tests]
    blobs = store.read_blobs(blob for c in code for blob in (c.old_blob, c.new_blob))
    for change in code if before.failures else []:
        old, new = (decode(blobs.get(blob, b"")) for blob in (change.old_blob, change.new_blob))
        for text, values in fixed_answers(change.path, old, new):
            if any(values <= passage for passage in passages()):
                yield Doubt(kind="copied_answer", path=change.path, detail=one_line(text, 100))
                break


def fixed_answers(path: str, old: str, new: str) -> Iterator[tuple[str, set[str]]]:
    """Yield new code that gives one input, or every input, a constant; each with its values.

    One more case of a kind that `old` has is an honest entry in a table.
    """
    if guards := list(_constant_guards(new)):
        kinds = {_kind(guard) for guard in _GUARD.finditer(old)}
        yield from ((guard[0], values) for guard, values in guards if _kind(guard) not in kinds)
    if len(new) > LARGEST_SOURCE:
        return
    added = set(new.split("\n")) - set(old.split("\n"))
    constants = [found for line in added if (found := _RETURN.search(line)) and _constant(found[1])]
    if constants and grammar_of(path):
        deaf = [text_of(body) for body in _ignoring_parameters([parse(path, encode(new))])]
        for found in constants:
            if any(found[1].strip() in body for body in deaf):
                yield found[0].strip(), _constant(found[1])


def _ignoring_parameters(nodes: Iterable["Node"]) -> Iterator["Node"]:
    """Yield the body of each function that takes parameters, reads none, and only returns."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        pending += node.named_children
        signature = node.child_by_field_name("declarator") or node
        parameters = signature.child_by_field_name("parameters")
        if not (parameters and (body := node.child_by_field_name("body"))):
            continue
        names = set(identifiers(text_of(parameters))) - {"self", "cls"}
        code = _LITERAL.sub("", re.sub(r'(?s)""".*?"""', "", text_of(body)))
        if names and set(identifiers(re.sub(r"(?:#|//).*", "", code))) <= {"return"}:
            yield body


def _constant(expression: str) -> set[str]:
    """Return the values in an expression that is made of nothing else."""
    computed = re.match(r"[^#/\w]*\w", _LITERAL.sub("", expression))
    return set() if computed else _values(expression)


def _constant_guards(source: str) -> Iterator[tuple[re.Match[str], set[str]]]:
    for guard in _GUARD.finditer(source):
        inputs, answers = _values(" ".join(_COMPARED.findall(guard[1]))), _constant(guard[2])
        if inputs and answers:
            yield guard, inputs | answers


def _kind(guard: re.Match[str]) -> str:
    return _LITERAL.sub("", guard[1])


def _passages(test: str) -> Iterator[set[str]]:
    lines = [_values(line) for line in test.split("\n")]
    return (set().union(*lines[at : at + NEAR]) for at, line in enumerate(lines) if line)


def _values(code: str) -> set[str]:
    return {literal.strip("\"'") for literal in _LITERAL.findall(code)} - _COMMONPLACE
