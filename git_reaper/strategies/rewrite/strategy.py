"""`rewrite`: show a model one suspect and its failure, and ask for the corrected code."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

from git_reaper.locate.signals.tracing import Coverage, trace
from git_reaper.model.gateway import PromptTooLong
from git_reaper.records.events import Attempt
from git_reaper.records.messages import Message, Reply, Request
from git_reaper.records.results import Result, Verdict
from git_reaper.records.series import Proposal
from git_reaper.records.suspects import Suspect
from git_reaper.records.text import listed
from git_reaper.sandbox.files import Files
from git_reaper.strategies.candidates import attempt_at, change_between, own_suspects
from git_reaper.strategies.context import RunContext
from git_reaper.strategies.editing import Miss
from git_reaper.strategies.excerpts import shortened
from git_reaper.strategies.failures import finding
from git_reaper.strategies.losses import vanishing
from git_reaper.strategies.project_notes import commit_style, project_notes
from git_reaper.strategies.protocol import StrategyInput
from git_reaper.strategies.rewrite import lookup, prompts
from git_reaper.strategies.rewrite.aims import REWRITTEN, Aim, ChangedSample, FailingTests
from git_reaper.strategies.rewrite.briefing import briefing, reaches, test_text, wants_new_code
from git_reaper.strategies.rewrite.drafts import (
    Base,
    Candidate,
    built_on,
    joined,
    spare_runs,
    with_twins,
)
from git_reaper.strategies.rewrite.lines import LineQuestions
from git_reaper.strategies.rewrite.merge import Hunk, spliced
from git_reaper.strategies.rewrite.questions import Question, labelled
from git_reaper.strategies.rewrite.regions import Passage, Region, regions_of
from git_reaper.strategies.rewrite.rows import code_rows, flat
from git_reaper.strategies.rewrite.samples import Sample, read_samples
from git_reaper.verify.task_sample import with_report

MOST_CALLS = 8  # since the last progress, before `agent` takes over
MOST_CALLS_ALONE = 20
MOST_SUSPECTS = 5
MOST_TRIES = 5  # of one region
MOST_BARREN = 3
MOST_STEPS = 4
LINES_IN_A_ROW = 8  # together they cost about as much as one whole try
NOTES_ROOM = 2000  # in characters
# What is left of a region's promise: for each rank, for a later window, and after a try.
NEXT_SUSPECT, NEXT_WINDOW, AFTER_FAILURE, AFTER_BARREN = 0.65, 0.6, 0.7, 0.55


def propose(context: RunContext, given: StrategyInput) -> Iterator[Proposal]:
    verifier = context.verifier
    suspects = own_suspects(verifier, context.run.suspects)
    aim: Aim = FailingTests(verifier, context.check_runner)
    if not verifier.failures:
        if not (context.sample and context.sample.steady):
            return
        aim = ChangedSample(verifier, context.sample)
        suspects = [suspect for suspect in suspects if suspect.in_sample]
    if given.start != context.snapshot.tree or not suspects:
        return  # where the targets are dealt with, the rest of the task is the agent's
    coverage = trace(context.check_runner, verifier.baseline, verifier.failures)
    if not given.last and (why := _not_local(verifier.failures, suspects, coverage)):
        context.recorder.emit(Attempt(strategy="rewrite", result=f"Not tried: {why}."))
        return
    limit = MOST_CALLS_ALONE if given.last else MOST_CALLS
    notes = project_notes(context.run, Files(context.scratch.path), given.knowledge, NOTES_ROOM)
    preface = [*notes, commit_style(given.subjects)]
    yield from _Rewriting(context, aim, suspects, coverage, limit, preface).run()


def _not_local(failures: list[Result], suspects: list[Suspect], coverage: Coverage) -> str:
    if failures and all(map(wants_new_code, failures)):
        return "the tests use code that does not exist yet"
    traced = [failure for failure in failures if coverage.get(failure.id)]
    reached = [{f.id for f in traced if reaches(f, s, coverage)} for s in suspects]
    if len(traced) > MOST_STEPS and max(map(len, reached)) * MOST_STEPS < len(traced):
        return "the failures have no code in common"
    return ""


@dataclass
class _Option:
    """A region of one base, and how much is still expected of it."""

    base: Base
    question: Question
    promise: float

    @cached_property
    def lines(self) -> LineQuestions:
        return LineQuestions(self.question)

    @property
    def open(self) -> bool:
        question = self.question
        return self.promise > 0 and question.asked < MOST_TRIES and question.barren < MOST_BARREN


class _Rewriting:
    def __init__(
        self,
        context: RunContext,
        aim: Aim,
        suspects: list[Suspect],
        coverage: Coverage,
        limit: int,
        preface: list[str],
    ) -> None:
        self._preface = list(filter(None, preface))
        self._subject = ""  # from the latest reply
        self._store, self._index, self._recorder = context.store, context.index, context.recorder
        self._verifier, self._aim = context.verifier, aim
        self._model, self._temperature = context.model, context.settings.temperature
        report = with_report(context.task, "" if self._verifier.failures else context.log)
        self._task = "" if self._verifier.goal.whole_task else report
        self._coverage = coverage
        self._seen: dict[object, str] = {}  # what came of each version of a passage
        self._limit = self._calls_left = limit
        self._fewest = len(aim.failures)
        start = Base(context.snapshot.tree, aim.failures, suspects)
        self._options = list(self._options_from(start))

    def run(self) -> Iterator[Proposal]:
        for base, verdict in self._verdicts():
            if verdict.passes or (verdict.cleared and verdict.complete and not verdict.regressed):
                subjects = dict.fromkeys(filter(None, [*base.subjects, self._subject]))
                yield Proposal(origin=REWRITTEN, verdict=verdict, summary="\n\n".join(subjects))
                if verdict.passes:
                    return

    def _verdicts(self) -> Iterator[tuple[Base, Verdict]]:
        """After each whole try that fails, the model is asked for single lines."""
        while self._calls_left and (options := [o for o in self._options if o.open]):
            self._calls_left -= 1
            option, known = max(options, key=lambda option: option.promise), len(self._options)
            if verdict := self._try(option):
                yield option.base, verdict
            if option.promise and self._model.continues and spare_runs(self._aim):
                for _ in range(LINES_IN_A_ROW):
                    if len(self._options) == known and (verdict := self._try_line(option)):
                        yield option.base, verdict

    def _options_from(self, base: Base) -> Iterator[_Option]:
        tests, coverage = self._verifier.test_files(), self._coverage
        raising = own_suspects(
            self._verifier, lookup.raisers(self._index, base.tree, base.failures)
        )
        suspects = list(base.suspects)
        suspects[1:1] = [r for r in raising if not any(map(r.overlaps, suspects[:MOST_SUSPECTS]))]
        ranked = [(s, [f for f in base.failures if reaches(f, s, coverage)]) for s in suspects]
        if base.depth:  # the failures that are left may lie elsewhere
            ranked.sort(key=lambda pair: not pair[1])
        for rank, (suspect, failures) in enumerate(ranked[:MOST_SUSPECTS]):
            passage = Passage(suspect, self._store.read(base.tree, suspect.path) or b"")
            shared = briefing(self._index, tests, self._task, base.tree, failures or base.failures)
            shared = "\n\n".join([*self._preface, shared])
            read = self._definitions(base, suspect, raising if failures else [])
            for number, region in enumerate(regions_of(passage)):
                promise = NEXT_SUSPECT**rank * NEXT_WINDOW**number * (1 + base.depth)
                question = Question(region, shared, self._near_miss(suspect), read)
                yield _Option(base, question, promise)

    def _definitions(self, base: Base, suspect: Suspect, raising: list[Suspect]) -> list[Region]:
        tests = self._verifier.test_files()
        read = lookup.definitions(self._index, base.tree, suspect, raising)
        return [region for region in read if region.passage.suspect.path not in tests]

    def _near_miss(self, suspect: Suspect) -> list[str]:
        """Tell of an edit from `search` that broke another test. A lead would only be copied."""
        return [
            prompts.TRIED.format(diff=attempt.change, result=attempt.result)
            for attempt in self._recorder.journal.events(self._recorder.run.id, Attempt)
            if isinstance(attempt, Attempt) and attempt.strategy == "search"
            if (attempt.path, attempt.symbol) == (suspect.path, suspect.symbol)
            if attempt.broke
        ][:1]

    def _try(self, option: _Option) -> Verdict | None:
        try:
            return self._try_region(option)
        except Miss as miss:
            option.question.feedback.append(miss.reason)
            self._barren(option, miss.reason)
            return None

    def _try_line(self, option: _Option) -> Verdict | None:
        lines, self._subject = option.lines, ""
        if (row := lines.next_row()) is None:
            return None
        request = lines.request(row)
        with suppress(Miss, PromptTooLong):
            reply = self._model.ask(request, "rewrite", partial(lines.is_answered, row, request))
            if sample := lines.read(row, request, reply):
                candidate = Candidate(self._store, self._aim, option.base, lines.passage, sample)
                if self._key(candidate, sample.hunks) not in self._seen:
                    verdict, result = self._judged(candidate)
                    change = self._change(option.base, candidate.tree(sample.hunks))
                    self._record(option, result, change)
                    return verdict
        return None

    def _try_region(self, option: _Option) -> Verdict | None:
        question = option.question
        if not (edits := self._edits(option)):
            return None
        base, passage, sample = joined(self._store, option.base, edits)
        candidate = Candidate(self._store, self._aim, base, passage, sample)
        if lost := vanishing(passage.suspect.path, passage.data, candidate.data(sample.hunks)):
            raise Miss(f"That would delete {listed(lost)}.", [])
        change = self._change(option.base, candidate.tree(sample.hunks))
        if earlier := self._seen.get(self._key(candidate, sample.hunks)):
            self._barren(option, f"It repeats an earlier try. {earlier}", change)
            return None
        question.barren = 0
        option.promise *= AFTER_FAILURE
        verdict, result = self._judged(candidate)
        change = self._change(option.base, verdict.tree) if verdict else change
        feedback = prompts.TRIED.format(diff=change, result=result)
        if verdict and verdict.regressed:
            tests, broken = self._verifier.test_files(), verdict.regressed[0]
            feedback += "\n" + test_text(self._index, tests, verdict.tree, broken)
        question.feedback.append(feedback)
        self._record(option, result, change)
        return verdict

    def _change(self, base: Base, tree: str) -> str:
        read = self._store.read
        paths = (change.path for change in self._store.changes(base.tree, tree))
        return "\n".join(
            change_between(read(base.tree, p) or b"", read(tree, p) or b"") for p in paths
        )

    def _edits(self, option: _Option) -> list[tuple[Passage, Sample]]:
        """Ask the model. If its reply changes nothing, see to what it asks for instead."""
        question = option.question
        request = question.request(self._temperature)
        question.asked += 1
        try:
            reply = self._model.ask(request, "rewrite", question.is_answered)
        except PromptTooLong:
            option.promise = 0
            self._barren(option, "It does not fit the model's window.")
            return []
        self._subject = labelled(reply.text, "Commit")
        finished = not reply.cut or reply.text.count("```") > 1
        only_asks = labelled(reply.text, "Show") and "```" not in reply.text
        samples = []
        if finished and not only_asks:
            samples = read_samples(question.region, question.others, reply.text)
        edits = [(region.passage, sample) for region, sample in samples if sample.hunks]
        if not finished:
            self._barren(option, "The reply was cut off.")
        elif not edits and not self._follow(option, request, reply, bool(samples)):
            self._barren(
                option, "The code came back unchanged." if samples else "The reply held no code."
            )
        return edits

    def _follow(self, option: _Option, request: Request, reply: Reply, copied: bool) -> bool:
        """Go on, in the same conversation, with the code that the reply names."""
        base, question = option.base, option.question
        wanted = labelled(reply.text, "Show")
        bare_code = copied and "```" not in reply.text
        prose = "" if bare_code else reply.text.partition("```")[0].replace(self._subject, "")
        named = lookup.named_code(self._index, base.tree, wanted or prose, base.suspects)
        if copied or not wanted:  # a diagnosis also names the code that it was shown, and its class
            shown = [region.passage.suspect for region in [question.region, *question.others]]
            named = [suspect for suspect in named if not any(map(suspect.overlaps, shown))]
        passages = [Passage(s, self._store.read(base.tree, s.path) or b"") for s in named]
        tests = self._verifier.test_files()
        asked = {o.question.region.place for o in self._options if o.question.asked}
        for passage in (passage for passage in passages if passage.suspect.path not in tests):
            region = next(regions_of(passage), None)
            if region and region.place == question.region.place and wanted:
                region = Region(passage, 0, len(passage.rows))  # it wants more than the window
            if region and region != question.region and (wanted or region.place not in asked):
                said = Message(role="assistant", text=reply.text, thinking=reply.thinking)
                self._turn_to(option, region, [*request.messages, said])
                return True
        if wanted and passages and passages[0].suspect.path in tests:
            code = shortened(passages[0].text.rstrip(), NOTES_ROOM)
            question.feedback.append(prompts.TEST_CODE.format(name=wanted, code=code))
        elif wanted and not passages:
            question.feedback.append(lookup.not_found(self._index, base.tree, wanted))
        return False

    def _turn_to(self, option: _Option, region: Region, history: list[Message]) -> None:
        suspect, question = region.passage.suspect, option.question
        read = self._definitions(option.base, suspect, [])
        for other in self._options:
            if other.base is option.base and other.question.region == region:
                other.promise = 0
        shown = [question.region, *question.others]
        first = max(other.promise for other in self._options) / AFTER_FAILURE**2
        self._options.append(
            _Option(option.base, Question(region, "", [], read, history, shown), first)
        )
        option.promise *= AFTER_BARREN
        self._record(option, f"The model points to {suspect.symbol} in {suspect.path}.", "")

    def _judged(self, candidate: Candidate) -> tuple[Verdict | None, str]:
        fresh = [v for v in candidate.variants() if self._key(candidate, v) not in self._seen]
        valid = [hunks for hunks in fresh if not candidate.syntax_error(hunks)]
        verdict = None
        if valid:
            verdict = self._completed(candidate, candidate.best(valid)[1])
            result = finding(verdict)
        else:
            result = f"It does not parse: {candidate.syntax_error(candidate.sample.hunks)}."
        self._seen |= {self._key(candidate, hunks): result for hunks in fresh}
        return verdict, result

    def _completed(self, candidate: Candidate, verdict: Verdict) -> Verdict:
        """Judge in full a candidate that makes progress, and go on from it."""
        base = candidate.base
        path = candidate.passage.suspect.path
        if verdict.remaining and (tree := with_twins(self._store, base, path, verdict.tree)):
            twinned = self._aim.judge(tree)
            verdict = twinned if twinned.passes else verdict
        if not verdict.passes and base.improved_by(verdict):
            verdict = self._aim.judge(verdict.tree, thorough=True)
        if verdict.remaining and base.improved_by(verdict) and base.depth + 1 < MOST_STEPS:
            self._go_on(built_on(self._store, base, verdict, self._subject))
        return verdict

    def _go_on(self, base: Base) -> None:
        self._options += self._options_from(base)
        if len(base.failures) < self._fewest:
            self._fewest, self._calls_left = len(base.failures), self._limit

    def _key(self, candidate: Candidate, hunks: list[Hunk]) -> object:
        """Return what two samples share if only their layout and comments differ."""
        passage = candidate.passage
        rows = code_rows(spliced(passage.text, hunks), passage.language)
        depths = tuple(row.width for row in rows) if passage.language == "python" else ()
        place = (candidate.base.tree, passage.suspect.path, passage.suspect.start)
        return (*place, tuple(flat(rows)), depths, candidate.sample.imports)

    def _barren(self, option: _Option, result: str, change: str = "") -> None:
        option.question.barren += 1
        option.promise *= AFTER_BARREN
        self._record(option, result, change)

    def _record(self, option: _Option, result: str, change: str) -> None:
        suspect = option.question.region.passage.suspect
        self._recorder.emit(attempt_at("rewrite", suspect, change, result))
