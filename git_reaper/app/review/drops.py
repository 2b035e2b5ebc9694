"""Carries out drops: takes a dropped change out of a series, or out of a later proposal."""

from collections.abc import Collection, Iterable

from git_reaper.app.marks import distance, dropped_hunks, hunks_of, moved
from git_reaper.app.project import Project
from git_reaper.errors import Refusal
from git_reaper.records.acceptance import TreeChange
from git_reaper.records.runs import Run
from git_reaper.records.series import Patch, Series
from git_reaper.records.text import decode, encode, split_lines
from git_reaper.repo.changes import Change, named
from git_reaper.repo.diff import apply_hunks, line_edits
from git_reaper.repo.objects import Entry
from git_reaper.repo.store import Store
from git_reaper.series.hunks import PatchHunk, commits_of, diff_hunks, series_of, trees_of


def without_dropped(project: Project, run: Run) -> Series:
    """The series as it would be if its dropped hunks had never been proposed."""
    store, series, review = project.store, series_of(run), project.review(run)
    if "drop" not in review.choices.values():
        return series
    trees = trees_of(store, run)
    if not (dropped := dropped_hunks(review, hunks_of(store, trees))):
        return series
    trees = trees_without(store, trees, dropped, trees)
    return series.model_copy(update={"patches": patches_through(store, run, trees)})


def drop_of(store: Store, trees: list[str], hunk: PatchHunk) -> TreeChange:
    """The change that takes one hunk out of the tree that its patch leaves."""
    old, new = trees[hunk.patch - 1 : hunk.patch + 1]
    others = {other.number for other in diff_hunks(store, old, new, 0)} - {hunk.number}
    return TreeChange(old=new, new=apply_hunks(store, old, new, others) if others else old)


def trees_without(
    store: Store, source: list[str], hunks: Collection[PatchHunk], trees: list[str]
) -> list[str]:
    """Take hunks of the series `source` out of `trees`, which may be an edited form of it."""
    trees = list(trees)
    for hunk in sorted(hunks, key=lambda hunk: -hunk.patch):
        drop = drop_of(store, source, hunk)
        for number in range(hunk.patch, len(trees)):
            trees[number], altered = take_out(store, drop, trees[number])
            if altered:
                cause = f"Patch {number}" if number > hunk.patch else "The edit"
                raise Refusal(
                    f"{cause} changes lines of hunk {hunk.label} in {named(altered)}, which you "
                    "dropped. Keep that hunk, or leave those lines as they are."
                )
    return trees


def without_drops(store: Store, drops: Iterable[TreeChange], tree: str) -> str:
    """Take out whatever has come back as it was dropped."""
    for drop in drops:
        tree, _ = take_out(store, drop, tree)
    return tree


def take_out(store: Store, drop: TreeChange, tree: str) -> tuple[str, list[str]]:
    """Return the tree without a dropped change, and the paths that hold an altered form of it."""
    altered = []
    for change in store.changes(drop.old, drop.new, renames=False):
        now = store.files(tree).get(change.path) or store.gitlinks(tree).get(change.path)
        if now == change.new:
            continue
        if now == (Entry(change.old_mode, change.old_blob) if change.old_blob else None):
            tree = store.with_files(tree, {change.path: change.new})
        elif now and change.status == "M" and change.path in store.files(tree):
            content, clean = _lines_taken_out(store, change, now)
            if now.mode == change.old_mode != change.new_mode:
                tree = store.with_files(tree, {change.path: Entry(change.new_mode, now.blob)})
            tree = store.with_files(tree, {change.path: content})
            if not clean:
                altered.append(change.path)
        elif change.status == "D" and change.path in store.files(tree):
            tree = _new_file_taken_out(store, drop.old, tree, change.path)
            altered.append(change.path)
        elif change.status != "A":  # a file that is back needs no restoring
            altered.append(change.path)
    return tree, altered


def patches_through(store: Store, run: Run, trees: list[str]) -> list[Patch]:
    """The run's patches, remade to leave these trees. They have no evidence, and none is empty."""
    parent, patches = commits_of(run)[0], []
    for patch, old, new in zip(series_of(run).patches, trees, trees[1:], strict=False):
        if old != new:
            parent = store.commit(new, parent, patch.message())
            files = [change.path for change in store.changes(old, new)]
            blank = {"evidence": "", "exposes": [], "clears": [], "unneeded": []}
            patches.append(patch.model_copy(update={"commit": parent, "files": files, **blank}))
    return patches


def _new_file_taken_out(store: Store, held: str, tree: str, path: str) -> str:
    """Of a file that holds every line of a dropped new file, only the other lines stay."""
    dropped, lines = (split_lines(decode(store.read(t, path) or b"")) for t in (held, tree))
    if not (places := _scattered(dropped, lines, range(len(lines)))):
        return tree
    rest = "".join(line for number, line in enumerate(lines) if number not in places)
    return store.with_files(tree, {path: encode(rest) if rest.strip() else None})


def _lines_taken_out(store: Store, drop: Change, now: Entry) -> tuple[bytes, bool]:
    """Unlike a merge, this is not stopped by a change to the very next line."""
    blobs = store.read_blobs([drop.old_blob, drop.new_blob, now.blob])
    held, without, content = blobs[drop.old_blob], blobs[drop.new_blob], blobs[now.blob]
    since_held, since_without = line_edits(held, content), line_edits(without, content)
    held_lines, first_lines, lines = (split_lines(decode(x)) for x in (held, without, content))
    insertions = {edit.old.start for edit in since_held if not edit.old}
    clean = True
    for added, removed in reversed(line_edits(held, without)):
        new, old = held_lines[added.start : added.stop], first_lines[removed.start : removed.stop]
        if not any(distance(removed, edit.old) == 0 for edit in since_without):
            continue
        restored = bool(old) and _find(old, lines, moved(removed, since_without)) is not None
        if not new and not restored and added.start in insertions:
            clean = False  # other lines stand where the drop removed some
        elif (at := _find(new, lines, around := moved(added, since_held))) is not None:
            lines[at : at + len(new)] = [] if restored else old
        elif places := _scattered(new, lines, around):
            for number in sorted(places, reverse=True):
                del lines[number]
            lines[min(places) : min(places)] = [] if restored else old
            clean = False
        elif around and not restored:
            clean = False
    return encode("".join(lines)), clean


def _find(wanted: list[str], lines: list[str], within: range) -> int | None:
    starts = range(within.start, within.stop - len(wanted) + 1)
    return next((at for at in starts if lines[at : at + len(wanted)] == wanted), None)


def _scattered(wanted: list[str], lines: list[str], within: range) -> set[int]:
    """Where all the wanted lines that are not blank stand in order, though others lie between."""
    numbers = iter(range(within.start, min(within.stop, len(lines))))
    places = set()
    for text in filter(None, map(str.rstrip, wanted)):
        if (place := next((n for n in numbers if lines[n].rstrip() == text), None)) is None:
            return set()
        places.add(place)
    return places
