"""The source that comes with a task or a failure, so that the model need not ask for it."""

import math
from collections.abc import Iterable, Sequence

from git_reaper.checks.testfiles import TestFiles
from git_reaper.index.symbols import symbol_at
from git_reaper.index.terms import terms
from git_reaper.languages.source import language_of
from git_reaper.locate.related import definitions_read, named_files, nearest_test_file
from git_reaper.records.answers import Span
from git_reaper.records.results import Result
from git_reaper.records.suspects import Suspect
from git_reaper.records.text import inert, one_line
from git_reaper.strategies.agent import prompts
from git_reaper.strategies.agent.coverage import as_lines, as_spans
from git_reaper.strategies.agent.state import AgentState
from git_reaper.strategies.excerpts import LINE_WIDTH, FileView, fitting, shortened
from git_reaper.strategies.failing_tests import failing_test
from git_reaper.strategies.losses import is_remark
from git_reaper.strategies.rewrite.rows import rows_of
from git_reaper.verify.task_sample import without_samples

# In characters. A small window gets less.
CODE_ROOM = 2400
DEFINITIONS_ROOM = 900
GUESS_ROOM = 700  # for code that only the task's words point to
IMPORTS_ROOM = 350  # of the nearest test file
EXAMPLE_ROOM = 500  # for one of its tests
DOCSTRING_LINES = 3
HEADER_LINES = 3
SUSPECTS_SHOWN = 3
SUSPECTS_LISTED = 6
CLOSE = 0.8  # of the best score; a rival with less is too seldom the fault to be worth its tokens


class Evidence:
    """Collects excerpts, and never repeats what the prompt already holds."""

    def __init__(self, state: AgentState, tests: TestFiles, afresh: bool = False) -> None:
        self._state, self._tests = state, tests
        self._room = min(CODE_ROOM, state.room * 2 // 3)
        self._in_prompt = {} if afresh else as_lines(as_spans(state.transcript.coverage.visible))
        self._parts: list[str] = []
        self.shown: list[Span] = []
        self.hashes: dict[str, str] = {}

    @property
    def text(self) -> str:
        return inert("\n\n".join(self._parts))

    def add_test(self, failure: Result) -> None:
        state = self._state
        test = failing_test(state.index, self._tests, state.tree, failure)
        if test and test.source.path not in state.authored:
            self._add(prompts.FAILING_TEST, test.source, [*test.header, *test.body])

    def add_suspects(self, suspects: Sequence[Suspect], failure: Result) -> None:
        """Show the first, the one that raised the error, and close rivals while there is room."""
        room = self._room
        raisers = [suspect for suspect in suspects[1:] if _raised(suspect, failure)]
        rivals = [suspect for suspect in _leading(suspects)[1:] if suspect not in raisers]
        for rank, suspect in enumerate([*suspects[:1], *raisers, *rivals][:SUSPECTS_SHOWN]):
            if rank == 0 or self._has_room(suspect, room):
                why = one_line(suspect.reasons[0], 120) if suspect.reasons else "a guess"
                heading = prompts.GUESS.format(why=why) if rank == 0 else prompts.NEXT_GUESS
                room -= self._add_code(heading, suspect, room)
            if rank == 0:
                room -= self._add_definitions(suspect)
        self._add_outline(suspects)

    def add_named(self, suspects: Sequence[Suspect]) -> None:
        """Show the code that the task's sample runs, then the files and code that it names."""
        state = self._state
        rivals = _leading([s for s in suspects if s.in_sample and not s.named])
        sure = [s for s in suspects if s.named or s.sample_error or s in rivals][:SUSPECTS_SHOWN]
        room = self._add_each([suspect for suspect in sure if suspect.in_sample], self._room)
        task = without_samples(state.run.request.task)
        for path in named_files(state.index, state.tree, task)[:3]:
            source = state.source_if_any(path)
            if source and (len(source.data) <= room or all(s.path != path for s in suspects)):
                lines = _within(source, 1, len(source.lines), max(room, GUESS_ROOM))
                room -= self._add("", source, lines)
        self._add_each([suspect for suspect in sure if not suspect.in_sample], room)
        for suspect in sure[:1]:
            self._add_definitions(suspect)

    def add_task(self, suspects: Sequence[Suspect]) -> None:
        """With no failure to go by: what the task names or runs, an outline, and a test file."""
        state = self._state
        self.add_named(suspects)
        if suspects and not self._parts and self._size(suspects[0]) <= GUESS_ROOM:
            self._add_code(prompts.GUESS.format(why=prompts.BY_WORDS), suspects[0], self._room)
        self._add_outline(suspects)
        if nearest := nearest_test_file(state.index, state.tree, self._tests, suspects):
            self._add_test_file(nearest, suspects)

    def _add_each(self, suspects: Sequence[Suspect], room: int) -> int:
        """Return the room that is left."""
        for suspect in suspects:
            if self._has_room(suspect, room) or not self._parts:
                heading = prompts.SAMPLE_RUNS if suspect.in_sample else ""
                room -= self._add_code(heading, suspect, room)
            if suspect.sample_error:
                self._parts.append(prompts.SAMPLE_FAILS.format(error=suspect.sample_error))
        return room

    def _add_code(self, heading: str, suspect: Suspect, room: int) -> int:
        source = self._state.source_if_any(suspect.path)
        return self._add(heading, source, _code_lines(source, suspect, room)) if source else 0

    def _add_definitions(self, suspect: Suspect) -> int:
        state, used = self._state, 0
        room = min(DEFINITIONS_ROOM, state.room // 3)
        wanted: dict[str, list[int]] = {}
        for place in definitions_read(state.index, state.tree, suspect):
            if room > 0 and (source := state.source_if_any(place.path)):
                numbers = _within(source, place.start, place.end, room)
                room -= _length(source, numbers)
                wanted.setdefault(place.path, []).extend(numbers)
        for path, numbers in wanted.items():
            used += self._add(prompts.IT_READS, state.source(path), numbers)
        return used

    def _add_outline(self, suspects: Sequence[Suspect]) -> None:
        state = self._state
        rows: dict[tuple[str, str], None] = {}
        for suspect in suspects[:SUSPECTS_LISTED]:
            if suspect.start not in self._in_prompt.get(suspect.path, ()):
                symbol = symbol_at(state.index.outline(state.tree, suspect.path), suspect.start)
                name = symbol.name if symbol else suspect.symbol
                rows[suspect.path, f"{name} {suspect.start}-{suspect.end}"] = None
        listing = [
            f"{path}: {', '.join(entry for owner, entry in rows if owner == path)}"
            for path in dict.fromkeys(path for path, _ in rows)
        ]
        if listing:
            self._parts.append(prompts.OUTLINE.format(text="\n".join(listing)))

    def _add_test_file(self, path: str, suspects: Sequence[Suspect]) -> None:
        """Its imports, and the test most like the task as an example and a place to add one."""
        state = self._state
        if not (source := state.source_if_any(path)):
            return
        outline = state.index.outline(state.tree, path)
        symbols = outline.symbols
        end = symbols[0].start if symbols else len(source.lines) + 1
        imports = [
            (first, last)
            for first, last in outline.statements
            if last < end and source.lines[first - 1][:1].isalpha()  # not a docstring
        ]
        head = range(imports[-1][1], imports[0][0] - 1, -1) if imports else ()
        numbers = _fitting_lines(source, list(head), IMPORTS_ROOM)
        wanted = terms(" ".join([state.run.request.task, *(s.symbol for s in suspects[:1])]))

        def likeness(start: int, end: int) -> float:
            shared = terms("\n".join(source.lines[start - 1 : end])) & wanted
            return len(shared) / math.sqrt(end - start + 10)

        functions = [symbol for symbol in symbols if symbol.is_function]
        tests = [
            s for s in functions if s.kind == "test" or s.short_name.lower().startswith("test")
        ]
        if tests := tests or functions:
            example = max(reversed(tests), key=lambda test: likeness(test.start, test.end))
            numbers += [s.start for s in symbols if s.start < example.start <= s.end]
            numbers += _within(source, example.start, example.end, EXAMPLE_ROOM)
        self._add(prompts.NEAREST_TESTS, source, numbers)

    def _has_room(self, suspect: Suspect, room: int) -> bool:
        """A part of a long function is worth showing if it is a large part."""
        return room >= min(self._size(suspect), self._room * 2 // 3)

    def _size(self, suspect: Suspect) -> int:
        source = self._state.source_if_any(suspect.path)
        return _length(source, _without_docstring(source, suspect)) if source else 0

    def _add(self, heading: str, source: FileView, numbers: Iterable[int]) -> int:
        """Return the characters that it took."""
        known = self._in_prompt.setdefault(source.path, set())
        if not (wanted := set(numbers)) - known:
            return 0
        known |= wanted
        spans = as_spans({source.path: wanted})
        blocks = (
            "\n".join(f"{n}|{shortened(source.lines[n - 1], LINE_WIDTH)}" for n in span.lines)
            for span in spans
        )
        self._parts.append(f"{heading} {source.path}\n".lstrip() + "\n...\n".join(blocks))
        self.shown += spans
        self.hashes |= source.hashes
        return len(self._parts[-1])


def _leading(suspects: Sequence[Suspect]) -> list[Suspect]:
    return [suspect for suspect in suspects if suspect.score >= CLOSE * suspects[0].score]


def _raised(suspect: Suspect, failure: Result) -> bool:
    lines = range(suspect.start, suspect.end + 1)
    return any(frame.path == suspect.path and frame.line in lines for frame in failure.frames[-1:])


def _code_lines(source: FileView, suspect: Suspect, room: int) -> list[int]:
    """Of code too long to show, take its header, its most suspect lines, and the code near them."""
    numbers = _without_docstring(source, suspect)
    if _length(source, numbers) <= room:
        return numbers
    code = [
        n for n in numbers if source.lines[n - 1].strip() and not is_remark(source.lines[n - 1])
    ]
    ranks = {line: rank for rank, line in enumerate(suspect.lines or [suspect.start])}

    def distance(number: int) -> tuple[int, int]:
        gap, rank = min((abs(number - line), rank) for line, rank in ranks.items())
        return (-1, number) if number in code[:HEADER_LINES] else (gap, rank)

    chosen = set(_fitting_lines(source, sorted(code, key=distance), max(room, LINE_WIDTH)))
    # A single line between two others costs less than the mark of a gap.
    return [n for n in numbers if n in chosen or {n - 1, n + 1} <= chosen]


def _fitting_lines(source: FileView, numbers: list[int], room: int) -> list[int]:
    return numbers[
        : len(fitting((f"{n}|{source.lines[n - 1][:LINE_WIDTH]}" for n in numbers), room))
    ]


def _without_docstring(source: FileView, suspect: Suspect) -> list[int]:
    """Of a long docstring, only the opening and the closing line stay."""
    numbers = range(suspect.start, min(suspect.end, len(source.lines)) + 1)
    if language_of(source.path) != "python":
        return list(numbers)
    text = "".join(f"{source.lines[n - 1]}\n" for n in numbers)
    left_out: set[int] = set()
    for row in (row for row in rows_of(text, "python") if row.doc):
        first = suspect.start + row.line
        last = first + text.count("\n", row.start, row.end) - 1
        if last - first > 2 * DOCSTRING_LINES:
            left_out.update(range(first + DOCSTRING_LINES, last))
    return [number for number in numbers if number not in left_out]


def _within(source: FileView, start: int, end: int, room: int) -> list[int]:
    return list(source.excerpt(start, end, room)[1].lines) if start <= len(source.lines) else []


def _length(source: FileView, numbers: Iterable[int]) -> int:
    return sum(len(f"{number}|{source.lines[number - 1]}\n") for number in numbers)
