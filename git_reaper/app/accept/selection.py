"""The chosen hunks of a series, as changes that can be merged into any tree."""

from dataclasses import dataclass

from git_reaper.app.accept.accepted import in_force
from git_reaper.app.marks import dropped_hunks
from git_reaper.app.project import Project
from git_reaper.errors import Refusal, Remedy, UsageError
from git_reaper.records.acceptance import Choice, Landed, TreeChange
from git_reaper.records.runs import Run
from git_reaper.records.series import Patch
from git_reaper.records.text import counted
from git_reaper.repo.diff import apply_hunks
from git_reaper.repo.store import Store
from git_reaper.series.hunks import series_hunks, series_of, trees_of

HunkNumber = tuple[int, int]


@dataclass
class ChosenPatch:
    patch: Patch
    landed: Landed
    change: TreeChange  # from the patch's own parent, so free of the user's uncommitted work


@dataclass
class Selection:
    parts: list[ChosenPatch]
    remaining: int  # hunks that are not chosen, dropped or accepted already
    whole: bool  # the whole series at once

    def applied(self, store: Store, tree: str) -> list[str]:
        """Return the tree, then the tree after each part."""
        trees = [tree]
        for part in self.parts:
            trees.append(store.merge(part.change.old, trees[-1], part.change.new))
        return trees


def landed(project: Project, run: Run) -> set[HunkNumber]:
    """Return the hunks of the series that have been accepted."""
    numbers = {patch.commit: number for number, patch in enumerate(series_of(run).patches, 1)}
    patches = (patch for acceptance in in_force(project, run) for patch in acceptance.patches)
    return {(numbers[p.source], hunk) for p in patches if p.source in numbers for hunk in p.hunks}


def undo_first(run: Run) -> Remedy:
    terminal = f"Use `git reaper undo {run.id}` first."
    return Remedy(terminal, page="Undo that first.", button="undo", run=run.id)


def see_hunks(run: Run) -> Remedy:
    return Remedy(f"See `git reaper show {run.id}`.")


def select(project: Project, run: Run, choice: Choice) -> Selection:
    store = project.store
    by_patch = list(series_hunks(store, run))
    counts = [len(hunks) for hunks in by_patch]
    unwanted = dropped_hunks(project.review(run), [hunk for hunks in by_patch for hunk in hunks])
    dropped = {(hunk.patch, hunk.number) for hunk in unwanted}
    every = {(n, hunk) for n, count in enumerate(counts, 1) for hunk in range(1, count + 1)}
    done = landed(project, run)
    asked = _named(run, choice, counts) or every
    # Only its own number brings a dropped hunk in.
    if not (chosen := asked - done - (dropped - set(choice.hunks))):
        if asked & done:
            undo = Remedy(f"`git reaper undo {run.id}` takes it back.")
            raise Refusal("That is accepted already.", undo)
        again = Remedy(
            f"Choose again with `git reaper review {run.id}`.", page="Keep a hunk first."
        )
        raise Refusal("You dropped all of that.", again)
    trees, parts = trees_of(store, run), []
    for number, patch in enumerate(series_of(run).patches, 1):
        before, hunks = ({hunk for n, hunk in group if n == number} for group in (done, chosen))
        if hunks:
            ends = TreeChange(old=trees[number - 1], new=trees[number])
            old, new = (_with(store, ends, h, counts[number - 1]) for h in (before, before | hunks))
            part = Landed(
                patch=number,
                source=patch.commit,
                subject=patch.subject,
                hunks=sorted(hunks),
                whole=len(hunks) == counts[number - 1],
            )
            parts.append(ChosenPatch(patch, part, TreeChange(old=old, new=new)))
    return Selection(parts, len(every - done - chosen - dropped), chosen == every)


def _named(run: Run, choice: Choice, counts: list[int]) -> set[HunkNumber]:
    remedy = see_hunks(run)
    for number in (*choice.patches, *(number for number, _ in choice.hunks)):
        if not 1 <= number <= len(counts):
            size = counted(len(counts), "patch", "patches")
            raise UsageError(f"There is no patch {number}: the series has {size}.", remedy)
    for number, hunk in choice.hunks:
        if not 1 <= hunk <= counts[number - 1]:
            size = counted(counts[number - 1], "hunk")
            raise UsageError(f"There is no hunk {number}.{hunk}: that patch has {size}.", remedy)
    whole = {(number, hunk + 1) for number in choice.patches for hunk in range(counts[number - 1])}
    return whole | set(choice.hunks)


def _with(store: Store, patch: TreeChange, hunks: set[int], count: int) -> str:
    if len(hunks) in (0, count):
        return patch.new if hunks else patch.old
    return apply_hunks(store, patch.old, patch.new, hunks)
