"""Failing results, worded for a model."""

import re
from collections.abc import Sequence

from git_reaper.records.results import Result, Verdict
from git_reaper.records.text import inert, one_line, without_addresses
from git_reaper.strategies.excerpts import clip, fitting, listed, shortened

IN_FULL = 3
ERROR_ROOM = 420  # in characters
_NOISE = re.compile(r"\s*(?:Use -v|Full diff|\?[ \t^+~-]*$|\.\.\.Full output|\w+ \d+ identical|$)")
_PLAIN_COMPARISON = re.compile(r"AssertionError: assert (?!.*\.\.\.).{1,90} == .{1,90}")


def failures_text(results: Sequence[Result], room: int) -> str:
    """Give the first few different failures in detail, and name the rest."""
    different = list({result.message or result.id: result for result in results[::-1]}.values())
    detailed = different[::-1][: max(1, min(IN_FULL, room // 250))]
    rows = [_failure(result, room * 4 // 5 // len(detailed)) for result in detailed]
    if others := [result.id for result in results if result not in detailed]:
        rows.append(f"- Also: {listed(others, room // 5, ', ')}")
    return "\n".join(rows)


def verdict_text(verdict: Verdict, room: int) -> str:
    failing = [*verdict.regressed, *verdict.remaining]
    details = failures_text(failing, room) if failing else ""
    return "\n".join(filter(None, [clip(verdict.explanation, room // 2), details]))


def finding(verdict: Verdict) -> str:
    """Say what the tests made of a candidate, for a person or a model."""
    if verdict.remaining or verdict.regressed:
        failure = (verdict.regressed or verdict.remaining)[0]
        name = short_name(failure)
        how = "breaks" if verdict.regressed else "still fails"
        return f"It {how} {name}: {one_line(error_of(failure), 200)}"
    return " ".join(
        ["The tests pass.", *(d.sentence for d in verdict.doubts if d.kind != "unfinished")]
    )


def failing_line(failure: Result) -> int:
    """Return the line that the test itself had reached, or 0."""
    return next((frame.line for frame in failure.frames if frame.path == failure.path), 0)


def short_name(failure: Result) -> str:
    return one_line(failure.id.rpartition("::")[2], 80)


def error_of(failure: Result) -> str:
    """Return a failure's message, in brief."""
    text = failure.detail if failure.kind == "status" else failure.message
    kept = [shortened(line, ERROR_ROOM // 2) for line in _essentials(text or failure.detail)]
    if failure.kind == "status":
        return clip("\n".join(kept), ERROR_ROOM * 2)
    return "\n".join(fitting(kept, ERROR_ROOM, at_least=1))


def _essentials(message: str) -> list[str]:
    """Return the lines with their values, less a runner's advice and decoration."""
    lines = without_addresses(inert(message)).split("\n")
    kept = [line.rstrip() for line in lines if not _NOISE.match(line)]
    if kept and _PLAIN_COMPARISON.fullmatch(kept[0]):
        # Both values are there in full, so the runner's comparison of them adds nothing.
        return [kept[0], *(line for line in kept[1:] if line.lstrip().startswith("+  "))]
    return kept


def _failure(result: Result, room: int) -> str:
    frames = dict.fromkeys(f"{f.path}:{f.line}" for f in result.frames[:1] + result.frames[-2:])
    where = f" (at {' > '.join(frames)})" if frames else ""
    heading = f"- {result.id}{where}"
    message = "\n".join(_essentials(result.message or result.detail)).strip()
    body = clip(message, max(120, room - len(heading)))
    return f"{heading}\n{body}" if body else heading
