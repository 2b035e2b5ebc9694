"""Where the fault is: every signal, weighed and joined before a model says a word."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from git_reaper.checks.report import Report
from git_reaper.checks.runner import CheckRunner
from git_reaper.checks.testfiles import TestFiles
from git_reaper.index.index import Index
from git_reaper.index.relevance import named_paths
from git_reaper.locate.culprit import find_culprit, reported_culprit
from git_reaper.locate.places import Clue, Place, Sources
from git_reaper.locate.ranking import Ranking
from git_reaper.locate.related import nearest_test_file
from git_reaper.locate.signals import calls, changes, frames, names, words
from git_reaper.locate.signals.sample import SampleTrace, trace_sample
from git_reaper.locate.signals.spectrum import Spectrum
from git_reaper.locate.signals.tracing import MOST_FAILURES, SLOWEST_TEST, trace
from git_reaper.records.results import Result
from git_reaper.records.snapshots import Snapshot
from git_reaper.records.suspects import Culprit, Suspect
from git_reaper.records.text import one_line
from git_reaper.verify.task_sample import task_sample, with_report, without_samples
from git_reaper.verify.verifier import Verifier

MOST_SUSPECTS = 10
MOST_SEARCHED = 20  # files that are taken on words alone
MOST_FILES = 8  # that are looked up in the history, or taken because the task names them
MOST_TEXT = 8000  # characters of the task, or of the failures, that are searched for
# Bisection makes a fixed number of runs, so that load does not change what it finds.
CULPRIT_RUNS = (16, 4)  # the first that is expected to fit in the next
LONGEST_CULPRIT = 60.0
CULPRIT_SECONDS = 4.0  # for tests that hang, which may pass at once on an older tree

# What each signal adds at its strongest.
CULPRIT = 4.0
DIAGNOSTIC = 2.0
COVERAGE = 1.0
PASTED = 1.0
LOADING = 1.0  # the stack of an import or compile error
MISSPELLING = 1.0
ROUTE = 0.8
TEST_NAME = 0.6
UNCOMMITTED = 0.6
TEST_WORDS = 0.4  # on top of WORDS, for code that the tests ran
STACK = 0.25
WORDS = 0.2
CALLS = 0.2
NAME = 0.2
HISTORY = 0.15
# These count only where no test fails.
NAMED = 4.0
SIZE = 0.3
TITLE = 0.2
FILE = 0.1


@dataclass(frozen=True)
class Locator:
    snapshot: Snapshot
    verifier: Verifier
    check_runner: CheckRunner
    index: Index
    task: str
    log: str

    def suspects(self) -> list[Suspect]:
        """Return the likeliest places first, and leave the scratch tree as it was."""
        scratch = self.check_runner.scratch
        tree = scratch.tree
        suspects = self._ranked(self.verifier.failures)
        if not self.verifier.failures:
            suspects = self._with_sample(suspects)
        elif not self.verifier.goal.targets:
            # The failures may be unrelated to the task, so its own words get every other place.
            by_task = self._with_sample(self._ranked([]))
            pairs = zip_longest(by_task, suspects) if self.log else zip_longest(suspects, by_task)
            places: dict[tuple[str, int], Suspect] = {}
            for suspect in filter(None, chain.from_iterable(pairs)):
                places.setdefault((suspect.path, suspect.start), suspect)
            suspects = list(places.values())[:MOST_SUSPECTS]
        if scratch.tree != tree:
            scratch.checkout(tree)
        return suspects

    def _with_sample(self, by_words: list[Suspect]) -> list[Suspect]:
        """Rank again, if the task quotes code that can be run."""
        verifier, task = self.verifier, with_report(self.task, self.log)[:MOST_TEXT]
        if "(" not in task:  # then it calls nothing
            return by_words
        near = nearest_test_file(self.index, self.snapshot.tree, verifier.test_files(), by_words)
        sample = task_sample(self.check_runner, verifier.baseline, near, task) if near else None
        traced = trace_sample(sample) if sample else None
        return self._ranked([], traced) if traced else by_words

    def _ranked(self, failures: list[Result], sample: SampleTrace | None = None) -> list[Suspect]:
        sources = Sources(self.index, self.snapshot.tree, self.verifier.test_files())
        inquiry = _Inquiry(sources, self.check_runner, self.verifier.baseline, failures)
        if sample:
            inquiry.read_sample(sample)
        inquiry.read_code(self.task, self.log)
        inquiry.read_history(self.snapshot)
        return inquiry.suspects()


def locate_failures(
    check_runner: CheckRunner,
    index: Index,
    report: Report,
    failures: Sequence[Result],
    task: str = "",
) -> list[Suspect]:
    """Rank the code of the report's tree, for tests that are new there and fail.

    The report may be of those tests alone. The scratch tree is left as it was.
    """
    scratch, tree = check_runner.scratch, check_runner.scratch.tree
    results = {r.id: r for r in check_runner.known if r.passed} | report.results
    known = report if report.whole else report.keeping(results, whole=False)
    sources = Sources(index, report.tree, TestFiles.of(known))
    inquiry = _Inquiry(sources, check_runner, known, failures)
    inquiry.read_code(task, "")
    if scratch.tree != tree:
        scratch.checkout(tree)
    return inquiry.suspects()


class _Inquiry:
    """One ranking, for these failures or for the task's words alone."""

    def __init__(
        self,
        sources: Sources,
        check_runner: CheckRunner,
        baseline: Report,
        failures: Sequence[Result],
    ) -> None:
        self._sources, self._index = sources, sources.index
        self._check_runner, self._baseline = check_runner, baseline
        self._ranking = Ranking(self._sources)
        self._failures = [failure for failure in failures if not failure.diagnostic]
        self._diagnostics = [failure for failure in failures if failure.diagnostic]
        found = (calls.source_of(self._sources, f) for f in self._failures[:MOST_FAILURES])
        self._tests = list(dict.fromkeys(filter(None, found)))
        self._ran: Mapping[Place, Collection[int]] = {}
        self._sampled: dict[Place, str] = {}  # each with the error that the sample met there
        self._culprit: Culprit | None = None
        self._blamed: list[changes.Blame] = []
        self._accusation = ""

    def read_code(self, task: str, log: str) -> None:
        self._read_positions(f"{log[-100_000:]}\n{task}")
        if self._failures:
            self._read_coverage()
            self._follow_calls()
        self._match_words(task[:MOST_TEXT])

    def read_sample(self, sample: SampleTrace) -> None:
        """It counts as a failing test does, though nobody knows that it shows the fault."""
        passing = {result.id for result in self._baseline.passes}
        spectrum = Spectrum(self._sources, sample.coverage, {sample.failure.id}, passing)
        reason = "the task's sample runs it"
        self._ranking.add(COVERAGE, (c._replace(reason=reason) for c in spectrum.line_clues()))
        self._ranking.add(ROUTE, _bare(spectrum.route_clues()))
        stack = list(frames.stack_clues(self._sources, [sample.failure]))
        self._ranking.add(STACK, stack)
        self._ran = spectrum.ran
        self._sampled = dict.fromkeys([*spectrum.ran, *(clue.place for clue in stack)], "")
        for place, _, _, lines in stack[:1]:
            message = one_line(sample.failure.message.partition("\n")[0])
            self._sampled[place] = f"{place.path}:{min(lines)}: {message}"

    def read_history(self, snapshot: Snapshot) -> None:
        self._read_changes(snapshot)
        if culprit := self._find_culprit(snapshot):
            self._culprit, self._accusation = culprit, changes.accusation(snapshot, culprit)
            self._blamed = changes.blame(self._sources, snapshot, culprit)
            self._ranking.add(CULPRIT, (blame.clue for blame in self._blamed))

    def _read_positions(self, pasted: str) -> None:
        sources, ranking = self._sources, self._ranking
        ranking.add(DIAGNOSTIC, frames.diagnostic_clues(sources, self._diagnostics))
        unloaded = [f for f in self._failures if f.kind == "load"]
        ranking.add(LOADING, frames.stack_clues(sources, unloaded))
        ranking.add(
            STACK, frames.stack_clues(sources, [f for f in self._failures if f not in unloaded])
        )
        ranking.add(PASTED, frames.pasted_clues(sources, pasted))

    def _read_coverage(self) -> None:
        baseline = self._baseline
        coverage = trace(self._check_runner, baseline, self._failures)
        failing, passing = ({r.id for r in group} for group in (self._failures, baseline.passes))
        spectrum = Spectrum(self._sources, coverage, failing, passing)
        self._ranking.add(COVERAGE, spectrum.line_clues())
        self._ranking.add(ROUTE, spectrum.route_clues())
        self._ran = spectrum.ran

    def _follow_calls(self) -> None:
        """Coverage knows what ran. Without it, names have to say what may have."""
        paths = [place.path for place in (*self._tests, *self._ranking.places())]
        paths = sorted(set(paths)) if self._ran else calls.neighbours(self._sources, paths)
        add = self._ranking.support if self._ran else self._ranking.add
        add(CALLS, calls.call_clues(self._sources, paths, self._tests))

    def _match_words(self, task: str) -> None:
        sources, ranking = self._sources, self._ranking
        errors = " ".join(f"{f.id} {f.message[:500]}" for f in self._failures)[:MOST_TEXT]
        failure = " ".join([errors, *map(sources.text, self._tests)])[:MOST_TEXT]
        pointed, prose = ranking.places(), without_samples(task)
        by_tests = self._ran and not self._sampled  # the coverage is that of failing tests
        named = sources.own_code(named_paths(sources.files, prose))[:MOST_FILES] if prose else []
        paths = [] if by_tests else self._files_about(f"{task} {errors}", named)
        found = (place for path in paths for place in sources.places(path))
        places = [p for p in dict.fromkeys([*pointed, *found]) if not sources.is_test_code(p)]
        vocabulary = words.Vocabulary(sources, places)
        ranking.add(NAME, vocabulary.name_clues(task, "the task"))
        ranking.add(WORDS, vocabulary.body_clues(task, "the task"))
        ranking.add(WORDS, vocabulary.body_clues(failure, "the failing tests"))
        ranking.add(MISSPELLING, vocabulary.misspelling_clues(errors))
        if by_tests:
            titles = " ".join(sorted({f.family for f in self._failures}))[:MOST_TEXT]
            ranking.add(TEST_NAME, vocabulary.name_clues(titles, "the failing tests' names"))
            ranking.add(TEST_NAME, _bare(vocabulary.body_clues(titles, "")))
            ranking.add(TEST_WORDS, _bare(vocabulary.body_clues(failure, "")))
        elif not self._failures and not self._diagnostics:
            ranking.support(TITLE, vocabulary.title_clues(task))
            ranking.support(SIZE, words.size_clues(sources, places))
            shares = {path: 1 / rank for rank, path in enumerate(paths, 1)}
            ranking.support(FILE, (Clue(p, shares.get(p.path, 0), "") for p in places))
            # A pasted trace names many files, in an order of its own.
            if self._sampled or not pointed:
                ranked = list(dict.fromkeys([*ranking.places(), *places]))
                ranking.name(NAMED, names.named_clues(ranked, named, prose))

    def _files_about(self, text: str, named: list[str]) -> list[str]:
        ranked = self._index.rank_files(self._sources.tree, text, 4 * MOST_SEARCHED)
        paths = list(dict.fromkeys([*named, *self._sources.own_code(ranked)]))[:MOST_SEARCHED]
        self._sources.load(paths)
        return paths

    def _read_changes(self, snapshot: Snapshot) -> None:
        """An uncommitted change is a clue in itself, unless coverage clears it or nothing fails."""
        paths = self._paths()
        add = self._ranking.add if self._failures and not self._ran else self._ranking.support
        add(UNCOMMITTED, changes.uncommitted_clues(self._sources, snapshot, paths))
        self._ranking.support(HISTORY, changes.history_clues(self._sources, paths, snapshot.head))

    def _find_culprit(self, snapshot: Snapshot) -> Culprit | None:
        """Today's tests are tried on the old code, since the failing one may be new."""
        findings = self._check_runner.recorder.run.request.findings
        if reported := reported_culprit(self._index.store, findings, self._failures, snapshot.head):
            return reported
        slow = [f for f in self._failures if f.seconds > SLOWEST_TEST and not f.hung]
        quick = [f for f in self._failures if f.seconds <= SLOWEST_TEST or f.hung][:MOST_FAILURES]
        each = self._baseline.failing_seconds - sum(failure.seconds for failure in slow)
        runs = next((count for count in CULPRIT_RUNS if count * each <= LONGEST_CULPRIT), 0)
        budget = 0 if runs else CULPRIT_SECONDS
        if not quick:
            return None
        paths = [*(test.path for test in self._tests), *(failure.path for failure in quick)]
        kept = {path for path in paths if path in self._sources.tests}
        tests, bad = [failure.id for failure in quick], snapshot.commit
        store, paths = self._index.store, self._paths()
        return find_culprit(self._check_runner, store, tests, bad, None, budget, paths, kept, runs)

    def suspects(self) -> list[Suspect]:
        ranking, culprit, blamed = self._ranking, self._culprit, self._blamed
        places = ranking.places()[:MOST_SUSPECTS]
        suspects = {place: ranking.suspect(place, self._ran.get(place, ())) for place in places}
        for place in self._sampled.keys() & places:
            suspects[place].in_sample, suspects[place].sample_error = True, self._sampled[place]
        for clue, previous in blamed:
            if suspect := suspects.get(clue.place):
                suspect.culprit, suspect.previous = culprit, previous
        if culprit and places and not blamed:  # such as a deleted file, or the tests' own data
            suspects[places[0]].reasons.append(self._accusation)
        return list(suspects.values())

    def _paths(self) -> list[str]:
        return list(dict.fromkeys(place.path for place in self._ranking.places()))[:MOST_FILES]


def _bare(clues: Iterable[Clue]) -> Iterator[Clue]:
    """Keep only the strength, where another clue gives the reason and the lines already."""
    return (Clue(clue.place, clue.strength, "") for clue in clues)
