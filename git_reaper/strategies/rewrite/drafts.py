"""Tests a sample's hunks, and keeps only those that the tests need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from git_reaper.index.syntax_errors import new_syntax_errors
from git_reaper.locate.signals.changes import moved_line
from git_reaper.records.results import Result, Verdict
from git_reaper.records.suspects import Suspect
from git_reaper.repo.store import Store
from git_reaper.strategies.editing import edits_between, view_lines
from git_reaper.strategies.failures import failing_line
from git_reaper.strategies.rewrite.aims import Aim
from git_reaper.strategies.rewrite.merge import Hunk
from git_reaper.strategies.rewrite.regions import Passage
from git_reaper.strategies.rewrite.samples import Sample

SPARE_SECONDS = 10.0  # of tests for one sample's variants: about what another sample costs
MOST_VARIANTS = 6


@dataclass(frozen=True)
class Base:
    """A tree to build on: the snapshot, or one where some targets already pass."""

    tree: str
    failures: Sequence[Result]
    suspects: Sequence[Suspect]
    depth: int = 0  # the changes that it already holds
    subjects: tuple[str, ...] = ()  # what the model called them

    def improved_by(self, verdict: Verdict) -> bool:
        """Do fewer targets fail, or does each get at least as far and one get further?"""
        before = {failure.id: failing_line(failure) for failure in self.failures}
        if verdict.regressed or any(failure.id not in before for failure in verdict.remaining):
            return False
        gains = [failing_line(f) - before[f.id] for f in verdict.remaining if before[f.id]]
        return len(verdict.remaining) < len(before) or (any(gains) and min(gains) >= 0)


@dataclass
class Candidate:
    store: Store
    aim: Aim
    base: Base
    passage: Passage
    sample: Sample

    def data(self, hunks: Sequence[Hunk]) -> bytes:
        bare = self.passage.patched(hunks)
        imported = self.sample.imports.replace(",", " ").split()[-1:]
        needed = any(name.partition(".")[0].encode() in bare for name in imported)
        return self.passage.patched(hunks, self.sample.imports) if needed else bare

    def syntax_error(self, hunks: Sequence[Hunk]) -> str:
        problems = new_syntax_errors(self.passage.suspect.path, self.passage.data, self.data(hunks))
        return problems[0].message if problems else ""

    def tree(self, hunks: Sequence[Hunk]) -> str:
        files = {self.passage.suspect.path: self.data(hunks)}
        return self.store.with_files(self.base.tree, files)

    def best(self, untried: Sequence[list[Hunk]]) -> tuple[list[Hunk], Verdict]:
        """Judge the first variant, and others while it fails and tests are cheap."""
        spare = spare_runs(self.aim)
        judged = []
        for hunks in untried[: 1 + spare]:
            if self._clears(hunks):
                hunks = self._needed(hunks, spare)
            judged.append((hunks, self.aim.judge(self.tree(hunks))))
            if judged[-1][1].passes:
                return judged[-1]
            if any(failure.hung for failure in judged[-1][1].remaining):
                break  # each hang costs a test's whole time limit
        return next((pair for pair in judged if self.base.improved_by(pair[1])), judged[0])

    def variants(self) -> Iterator[list[Hunk]]:
        """A sample often holds the fix beside a change that does harm. A failure tells which."""
        hunks = self.sample.hunks
        yield hunks
        if 1 < len(hunks) <= MOST_VARIANTS:
            yield from ([hunk] for hunk in hunks)

    def _needed(self, hunks: list[Hunk], spare: int) -> list[Hunk]:
        """Drop each hunk that the targets pass without, unless other tests then fail."""
        kept = hunks
        for hunk in hunks[::-1][:spare]:
            fewer = [other for other in kept if other is not hunk]
            if fewer and not self.syntax_error(fewer) and self._clears(fewer):
                kept = fewer
        if kept is hunks or self.aim.judge(self.tree(kept)).passes:
            return kept
        return hunks

    def _clears(self, hunks: Sequence[Hunk]) -> bool:
        # With one hunk there is nothing to drop, so the verifier's own run will do.
        return len(self.sample.hunks) > 1 and self.aim.clears(self.tree(hunks))


def spare_runs(aim: Aim) -> int:
    return min(int(SPARE_SECONDS / aim.verifier.baseline.failing_seconds), MOST_VARIANTS)


def moved(suspects: Sequence[Suspect], path: str, old: bytes, new: bytes) -> list[Suspect]:
    """Return the suspects with the line numbers that they have after a file has changed."""
    edits = edits_between(view_lines(old), view_lines(new))

    def shifted(suspect: Suspect) -> Suspect:
        grown = (len(edit.new) for edit in edits if edit.old.start == edit.old.stop == suspect.end)
        end = moved_line(suspect.end, edits, last=True) + sum(grown)
        lines = [moved_line(line, edits) for line in suspect.lines]
        start = moved_line(suspect.start, edits)
        update = {"start": start, "end": end, "lines": lines, "culprit": None}
        return suspect.model_copy(update=update)

    return [shifted(suspect) if suspect.path == path else suspect for suspect in suspects]


def with_twins(store: Store, base: Base, path: str, tree: str) -> str | None:
    """Repeat a change in the other suspects that hold the same lines. None if there are none."""
    old, new = (store.read(at, path) or b"" for at in (base.tree, tree))
    before, after = view_lines(old), view_lines(new)
    edits = edits_between(before, after)
    swaps = {
        before[gone.start].strip(): _relative(after[come.start : come.stop], before[gone.start])
        for gone, come in edits
        if len(gone) == 1 and come
    }
    result = tree
    for suspect in sorted(moved(base.suspects, path, old, new), key=lambda s: -s.start):
        passage = Passage(suspect, store.read(result, suspect.path) or b"")
        lines = [_swapped(line, swaps) for line in passage.text.split("\n")]
        edited = suspect.path == path and any(
            edit.new.start < suspect.end and edit.new.stop >= suspect.start for edit in edits
        )
        if not edited and (text := "\n".join(lines)) != passage.text:
            result = store.with_files(result, {suspect.path: passage.replaced(text)})
    return None if result == tree else result


def on_tree(store: Store, suspects: Sequence[Suspect], old_tree: str, tree: str) -> list[Suspect]:
    """Return the suspects with the line numbers that they have in a later tree."""
    for change in store.changes(old_tree, tree):
        old, new = (store.read(at, change.path) or b"" for at in (old_tree, tree))
        suspects = moved(suspects, change.path, old, new)
    return list(suspects)


def built_on(store: Store, base: Base, verdict: Verdict, subject: str) -> Base:
    suspects = on_tree(store, base.suspects, base.tree, verdict.tree)
    return Base(
        verdict.tree, verdict.remaining, suspects, base.depth + 1, (*base.subjects, subject)
    )


def joined(
    store: Store, base: Base, edits: Sequence[tuple[Passage, Sample]]
) -> tuple[Base, Passage, Sample]:
    """Apply all but the last of a reply's edits, and return what the last one then applies to."""
    tree = base.tree
    for number, (passage, sample) in enumerate(edits, 1):
        [suspect] = on_tree(store, [passage.suspect], base.tree, tree)
        passage = Passage(suspect, store.read(tree, suspect.path) or b"")
        if number < len(edits):
            data = passage.patched(sample.hunks, sample.imports)
            tree = store.with_files(tree, {suspect.path: data})
    suspects = on_tree(store, base.suspects, base.tree, tree)
    return replace(base, tree=tree, suspects=suspects), passage, sample


def _relative(lines: list[str], first: str) -> list[str]:
    return [line.removeprefix(first.removesuffix(first.lstrip())) for line in lines]


def _swapped(line: str, swaps: dict[str, list[str]]) -> str:
    if not line.strip() or line.strip() not in swaps:
        return line
    indent = line.removesuffix(line.lstrip())
    return "\n".join(indent + new for new in swaps[line.strip()])
