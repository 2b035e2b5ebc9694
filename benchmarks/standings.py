"""The results of `bugs.py`, and the report that is made of them."""

from collections import Counter
from collections.abc import Iterator

from git_reaper.app.eval.scores import Score, table


class Entry(Score):
    """`fixed` says that the fix is right: it passes upstream's tests and the hidden one."""

    conditions: str = ""  # the cases, the model and the time limit, the same throughout a file
    given: str = "test"  # or "prose"
    passes_upstream: bool = False
    cached_tokens: int = 0
    calls_cut_off: int = 0
    calls_refused: int = 0  # by the server, as for a prompt beyond the window
    changed_files: list[str] = []

    @property
    def uncached_tokens(self) -> int:
        return self.input_tokens - self.cached_tokens


def report(entries: list[Entry]) -> str:
    return "\n\n".join(_sections(entries)) if entries else "There are no results yet."


def _sections(entries: list[Entry]) -> Iterator[str]:
    yield f"Conditions: {entries[0].conditions}"
    groups = {
        "All cases": entries,
        "Given a failing test": [entry for entry in entries if entry.given == "test"],
        "Given a report": [entry for entry in entries if entry.given == "prose"],
    }
    for title, group in groups.items():
        if names := dict.fromkeys(entry.contender for entry in group):
            yield f"## {title}"
            yield table({n: _summary([e for e in group if e.contender == n]) for n in names})
    if len(set(Counter(entry.contender for entry in entries).values())) > 1:
        yield "The columns cover different cases so far."
    yield "## Runs"
    yield "\n".join(f"- {line(entry)}" for entry in sorted(entries, key=lambda e: e.task))


def line(entry: Entry) -> str:
    told = entry.model_copy(update={"note": entry.note if entry.outcome == "error" else ""})
    tokens = f"{entry.uncached_tokens:,} uncached tokens in, {entry.output_tokens:,} out"
    calls = f"{entry.model_calls} ({entry.calls_cut_off} cut off, {entry.calls_refused} refused)"
    return f"{told} Calls: {calls}; {tokens}."


def _summary(entries: list[Entry]) -> dict[str, float | None]:
    """The time for each right fix includes that spent on failures."""
    right, seconds = sum(e.fixed for e in entries), sum(e.seconds for e in entries)
    verified = [entry for entry in entries if entry.outcome == "verified"]
    return {
        "cases": len(entries),
        "right_fixes": right,
        "pass_upstream's_tests": sum(entry.passes_upstream for entry in entries),
        "wrong_but_claimed": sum(entry.falsely_claimed for entry in entries),
        "called_verified": len(verified),
        "wrong_but_called_verified": sum(not entry.fixed for entry in verified),
        "model_calls": sum(entry.model_calls for entry in entries),
        "uncached_input_tokens": sum(entry.uncached_tokens for entry in entries),
        "output_tokens": sum(entry.output_tokens for entry in entries),
        "seconds": round(seconds),
        "seconds_for_each_right_fix": round(seconds / right) if right else None,
    }
