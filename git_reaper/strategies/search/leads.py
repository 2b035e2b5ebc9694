"""An edit found by trial is a lead. This finds what speaks for one, besides the tests."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from git_reaper.records.doubts import Doubt
from git_reaper.records.results import Result
from git_reaper.records.suspects import Suspect
from git_reaper.records.text import decode, one_line, split_lines
from git_reaper.repo.diff import changed_lines, file_diffs
from git_reaper.repo.store import Store
from git_reaper.strategies.search.edits.catalogue import Mutant

_WORD = re.compile(r"\w+")


@dataclass
class LastPassing:
    """The snapshot beside the last commit on which the targets were seen to pass."""

    store: Store
    passing: str  # trees
    snapshot: str

    @classmethod
    def of(cls, store: Store, snapshot: str, suspects: Sequence[Suspect]) -> "LastPassing":
        """With no such commit, nothing has changed since."""
        commit = next((s.culprit.last_passed for s in suspects if s.culprit), None)
        return cls(store, store.tree_of(commit) if commit else snapshot, snapshot)

    def supports(self, lead: Mutant) -> bool:
        """Say whether the lead lies in lines that have changed, or puts back what was there."""
        if self.passing == self.snapshot:
            return False
        old = self.store.files(self.passing).get(lead.path)
        alone = self.store.with_files(self.snapshot, {lead.path: old})
        hunks = (
            hunk for diff in file_diffs(self.store, alone, self.snapshot) for hunk in diff.hunks
        )
        changed = {line for hunk in hunks for line in changed_lines(hunk)}
        if lead.last < lead.first:  # an insertion lies between two lines
            return not changed.isdisjoint((lead.last, lead.first))
        return not changed.isdisjoint(range(lead.first, lead.last + 1))

    def restores(self, lead: Mutant) -> bool:
        if self.passing == self.snapshot:
            return False
        old = decode(self.store.read(self.passing, lead.path) or b"")
        written = {line.strip() for line in split_lines(lead.new)}
        return bool(written) and written <= {line.strip() for line in split_lines(old)}


def copied_value(lead: Mutant, failures: Sequence[Result], history: LastPassing) -> list[Doubt]:
    """A text or constant that only the failure vouches for may fit no other input."""
    if lead.kind not in ("text", "constant") or history.restores(lead):
        return []
    brought = set(_WORD.findall(lead.new)) - set(_WORD.findall(lead.old))
    shown = {word for failure in failures for word in _WORD.findall(failure.message)}
    if lead.kind == "constant" and not brought & shown:
        return []
    return [Doubt(kind="copied_answer", path=lead.path, detail=one_line(lead.new, 100))]


def reverted_purpose(path: str, old: bytes, new: bytes) -> list[Doubt]:
    """Undoing a change keeps its purpose only where that puts back a single line."""
    before, after = (Counter(filter(None, map(bytes.strip, d.split(b"\n")))) for d in (old, new))
    one_line_back = (before - after).total() <= (after - before).total() <= 1
    return [] if one_line_back else [Doubt(kind="reverts", path=path)]
