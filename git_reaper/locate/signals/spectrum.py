"""Code that the failing tests run and the passing tests mostly do not."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from git_reaper.index.symbols import symbol_at
from git_reaper.languages.source import syntax_of
from git_reaper.locate.places import Clue, Place, Sources
from git_reaper.locate.signals.tracing import Coverage

MOST_DATA_FILES = 60
NARROW = 0.75  # what is left of a place's suspicion if it rests on a single line
BYSTANDER = 0.6  # what is left of it if tests run the place only to see what went wrong
GUARD = 0.95  # of a line's suspicion passes to the line that leads to it
_HANDS_ON = re.compile(r"\s*return [A-Za-z_][\w.]*(?:\([A-Za-z_., ]*\))?\s*")

Tests = frozenset[str]


def ochiai(failed: int, passed: float, all_failing: int) -> float:
    """Return the suspicion of code that so many failing and passing tests reach."""
    return failed / math.sqrt(all_failing * (failed + passed))


class Spectrum:
    """Which tests ran each line that a failing test ran."""

    def __init__(
        self,
        sources: Sources,
        coverage: Coverage,
        failing: Collection[str],
        passing: Collection[str],
    ) -> None:
        self._sources = sources
        self._coverage = coverage
        self._failing = frozenset(test for test in coverage if test in failing)
        self._passing = _votes({test: coverage[test] for test in coverage if test in passing})
        self._scores: dict[Tests, float] = {}
        self.ran: dict[Place, dict[int, Tests]] = {}
        paths = sources.own_code(sorted({p for test in self._failing for p in coverage[test]}))
        sources.load(paths)
        for path in paths:
            self._add(path)

    def line_clues(self) -> list[Clue]:
        """Judge a place by its worst line, and a little by how many are nearly as bad."""
        clues = []
        for place, lines in self.ran.items():
            scores = {line: self._suspicion(tests) for line, tests in lines.items()}
            worst = max(scores, key=scores.__getitem__)
            breadth = sum((score / scores[worst]) ** 3 for score in scores.values())
            reason = f"line {worst} is run by {self._tally(lines[worst])}"
            strength = self._prior(place) * scores[worst] * (1 - (1 - NARROW) / breadth)
            clues.append(Clue(place, strength, reason, _with_guards(scores)))
        return _relative([*clues, *self._data_clues()])

    def route_clues(self) -> list[Clue]:
        """A wrong condition may run no rare line, yet take a rare way through its function."""
        clues = []
        for place in self.ran:
            routes: dict[frozenset[int], set[str]] = defaultdict(set)
            span = frozenset(place.lines)
            for test in frozenset().union(*self.ran[place].values()):
                routes[span & self._coverage[test][place.path]].add(test)
            tests = max(map(frozenset, routes.values()), key=lambda t: (self._suspicion(t), len(t)))
            said = tests in self.ran[place].values()
            reason = "" if said else f"one way through it is taken by {self._tally(tests)}"
            clues.append(Clue(place, self._prior(place) * self._suspicion(tests), reason))
        return _relative([*clues, *(clue._replace(reason="") for clue in self._data_clues())])

    def _prior(self, place: Place) -> float:
        """A runner calls `__repr__` to report a failure, and an accessor only hands a value on."""
        first, *others = self.ran[place]
        line = "".join(self._sources.lines(place.path)[first - 1 : first])
        accessor = not others and _HANDS_ON.fullmatch(line)
        return BYSTANDER if accessor or place.short_name == "__repr__" else 1

    def _add(self, path: str) -> None:
        tests = (*self._failing, *self._passing)
        runs = {test: lines for test in tests if (lines := self._coverage[test].get(path))}
        for line in sorted({line for test in self._failing for line in runs.get(test, ())}):
            if place := self._runner_of(path, line):
                runners = frozenset(test for test, lines in runs.items() if line in lines)
                self.ran.setdefault(place, {})[line] = runners

    def _runner_of(self, path: str, line: int) -> Place | None:
        """A `def` line is not run by its function. Nor is an import the fault of its test."""
        symbol = symbol_at(self._sources.outline(path), line)
        if symbol and symbol.is_function and line < symbol.body:
            return None
        place = self._sources.at(path, line)
        mark = syntax_of(path).closure_mark
        holds_code = place.kind == "variable" and mark in self._sources.text(place)
        return place if place.is_function or holds_code else None

    def _suspicion(self, tests: Tests) -> float:
        if tests not in self._scores:
            failed = len(tests & self._failing)
            passed = math.fsum(self._passing.get(test, 0) for test in tests)
            self._scores[tests] = ochiai(failed, passed, len(self._failing))
        return self._scores[tests]

    def _tally(self, tests: Tests) -> str:
        failed = len(tests & self._failing)
        passed = f"{len(tests) - failed} of {len(self._passing)} passing"
        return f"{failed} of {len(self._failing)} failing and {passed} tests"

    def _data_clues(self) -> Iterator[Clue]:
        """Tables and constants are set at import, so the lines that read them stand for them."""
        readers: dict[str, dict[str, Tests]] = defaultdict(dict)

        def note(place: Place, lines: Collection[int], tests: Tests) -> None:
            for name in self._sources.names_on(place.path, lines):
                readers[name][place.name] = readers[name].get(place.name, frozenset()) | tests

        for place, lines in self.ran.items():
            for line, tests in lines.items():
                note(place, [line], tests)
        for place in reversed(self._variables()):  # one that is built from others comes after them
            if users := readers.get(place.short_name):
                tests = frozenset().union(*users.values())
                reason = f"{place.short_name} is read by {min(users)}, in {self._tally(tests)}"
                yield Clue(place, NARROW**2 * self._suspicion(tests), reason)
                note(place, place.lines, tests)

    def _variables(self) -> list[Place]:
        """Look in the files that ran, then in the imported ones that those name."""
        paths = list(dict.fromkeys(place.path for place in self.ran))
        imports = " ".join(name for path in paths for name in self._sources.outline(path).imports)
        imported = self._sources.own_code(self._coverage.get("", {}))
        named = [
            p
            for p in imported
            if p.removesuffix("/__init__.py").rpartition("/")[2].removesuffix(".py") in imports
        ]
        paths = list(dict.fromkeys([*paths, *named]))[:MOST_DATA_FILES]
        self._sources.load(paths)
        return [
            p for path in paths[::-1] for p in self._sources.places(path) if p.kind == "variable"
        ]


def _votes(coverage: Coverage) -> dict[str, float]:
    """Tests that run exactly the same lines say the same thing, and share one vote."""
    prints = {
        t: frozenset((p, frozenset(n)) for p, n in run.items()) for t, run in coverage.items()
    }
    twins = Counter(prints.values())
    return {test: 1 / twins[lines] for test, lines in prints.items()}


def _relative(clues: list[Clue]) -> list[Clue]:
    """Scale the clues so that the strongest is 1, however large the suite."""
    top = max((clue.strength for clue in clues), default=1)
    return [
        Clue(place, strength / top, reason, {line: score / top for line, score in lines.items()})
        for place, strength, reason, lines in clues
    ]


def _with_guards(scores: Mapping[int, float]) -> dict[int, float]:
    lines = sorted(scores)
    following = dict(zip(lines, map(scores.__getitem__, lines[1:]), strict=False))
    return {line: max(scores[line], GUARD * following.get(line, 0)) for line in lines}
