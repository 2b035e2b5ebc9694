"""The files and symbols that the task names."""

from collections import Counter
from collections.abc import Iterator, Sequence

from git_reaper.index.terms import code_names, identifiers
from git_reaper.locate.places import Clue, Place

FROM_A_FILE = 3  # places; more would crowd out the rest, and the fault may be elsewhere


def named_clues(ranked: Sequence[Place], files: Sequence[str], task: str) -> Iterator[Clue]:
    """Yield what is named without doubt, and the likeliest places in a named file or class."""
    for path in files:
        task = task.replace(path.rpartition("/")[2], " ")
        for place in [place for place in ranked if place.path == path][:FROM_A_FILE]:
            yield Clue(place, 0.5, "the task names its file")
    spelled, words = code_names(task), set(identifiers(task))
    namesakes = Counter(place.short_name for place in ranked)
    classes: dict[str, Place] = {}
    for place in ranked:
        *owners, name = place.name.split(".")
        if name in spelled and (namesakes[name] == 1 or words.issuperset(owners)):
            in_file = place.path in files
            yield Clue(place, 1 if in_file or not files else 0.5, "the task names it")
        for owner in spelled.intersection(owners):
            classes.setdefault(owner, place)
    for name, place in classes.items():
        yield Clue(place, 0.5, f"the task names {name}")
