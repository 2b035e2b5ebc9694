"""Server-sent events: a project's runs as they change, and one run's events as recorded."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Callable, Iterator

from starlette.concurrency import run_in_threadpool

from git_reaper.app.accept.accepted import in_force
from git_reaper.app.detach import as_shown
from git_reaper.app.output import hide, shown_line
from git_reaper.app.workspace.projects import Workspace, recent_runs
from git_reaper.errors import Remedy
from git_reaper.records import events
from git_reaper.records.messages import Json
from git_reaper.records.narration import narrate
from git_reaper.records.runs import Run
from git_reaper.web.wire import listed_json, page_words, to_json, to_masked_json

POLL_SECONDS = 0.1
RESCAN_SECONDS = 2  # a killed run writes nothing, and is only found by looking
LISTED_RUNS = 50
BATCH = 1000
DETAIL_CHARACTERS = 1200


class Feed:
    """It reads the journal alone, so it shows the same whichever process a run is in."""

    def __init__(self, workspace: Workspace, project: str, run: str | None, after: int) -> None:
        self._changes = workspace.changes
        self._project = workspace.project(project)
        self._run = run
        self._after = after
        self._live = False
        self._mark = -1
        self._scanned = 0.0
        self._sent: dict[str, str] = {}

    async def messages(self, closing: Callable[[], bool]) -> AsyncIterator[str]:
        while not closing():
            if news := await run_in_threadpool(lambda: "".join(self._news())):
                yield news
            await asyncio.sleep(POLL_SECONDS)

    def _news(self) -> Iterator[str]:
        yield from self._recorded()
        if self._run:
            # A killed run leaves its last activity behind.
            activity = self._project.journal.activity(self._run) if self._live else None
            yield from self._if_new("activity", activity)

    def _recorded(self) -> Iterator[str]:
        mark, now = self._changes.mark(), time.monotonic()
        if mark == self._mark and now - self._scanned < RESCAN_SECONDS:
            return
        self._mark, self._scanned = mark, now
        journal = self._project.journal
        if self._run:
            run = journal.get(self._run)  # first, so that no state is ahead of its events
            self._live = bool(run and run.outcome is None)
            recorded = journal.events(self._run, after=self._after)
            yield from self._events(recorded, run.remedy if run else None)
            yield from self._if_new("stamp", run and self._stamp(as_shown(run)))
        # A live run's seconds change at each step, and the list does not show them.
        rows = [
            listed_json(run) | {"seconds": None} for run in recent_runs(self._project, LISTED_RUNS)
        ]
        yield from self._if_new("runs", rows)

    def _events(self, recorded: list[events.Event], remedy: Remedy | None) -> Iterator[str]:
        for start in range(0, len(recorded), BATCH):
            batch = recorded[start : start + BATCH]
            self._after = batch[-1].seq
            rows = [row for event in batch if (row := _row(event, remedy))]
            yield f"event: events\nid: {self._after}\ndata: {to_masked_json(rows)}\n\n"

    def _stamp(self, run: Run) -> int:
        """A number that changes when the page should fetch the run again."""
        state = [run, self._project.review(run), in_force(self._project, run)]
        return zlib.crc32(to_json(state).encode())

    def _if_new(self, name: str, value: object) -> Iterator[str]:
        if self._sent.get(name) != (data := to_masked_json(value)):
            self._sent[name] = data
            yield f"event: {name}\ndata: {data}\n\n"


def _row(event: events.Event, remedy: Remedy | None) -> Json | None:
    line, detail = _words(event)
    detail = hide(page_words(detail, remedy))
    if not line:
        return None
    line = page_words(line, remedy)
    row = {"seq": event.seq, "at": event.at, "kind": type(event).__name__, "line": line}
    if len(detail) > DETAIL_CHARACTERS:
        detail = detail[:DETAIL_CHARACTERS] + "…"
    return row | {"detail": detail, "bad": isinstance(event, events.Observation) and not event.ok}


def _words(event: events.Event) -> tuple[str | None, str]:
    """A page has room for the events that a terminal passes over, and for a closer look."""
    line = narrate(event)
    match event:
        case events.Observation(text=text):
            return line or shown_line(
                event.fact or text.partition("\n")[0], 160
            ) or "no output", text
        case events.Checkpoint(tree=tree, files=files):
            return shown_line(f"checkpoint {tree[:8]} {', '.join(files)}"), "\n".join(files)
        case events.Judged(verdict=verdict) if verdict.doubts and verdict.lacks_only_finish:
            return "no fault found so far; the model has not finished yet", ""
        case events.Judged(verdict=verdict):
            return shown_line(f"{verdict.outcome}: {verdict.explanation}"), verdict.explanation
        case events.Ended(outcome=outcome, summary=summary):
            return f"ended as {outcome}", summary
        case events.Decision(call=call, text=text):
            return line, call.to_json() if call else text
        case events.Attempt(change=change):
            return line, change
        case events.Checked(command=command):
            return line, command
    return line, ""
