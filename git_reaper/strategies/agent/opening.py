"""The first message: the task, which is never dropped, and the evidence in hand."""

from collections.abc import Sequence

from git_reaper.records.events import Attempt, Briefing, ModelCall
from git_reaper.records.memory import MemoryEntry
from git_reaper.records.text import counted, inert, one_line
from git_reaper.strategies.agent import prompts
from git_reaper.strategies.agent.evidence import Evidence
from git_reaper.strategies.agent.state import AgentState
from git_reaper.strategies.agent.task import AgentTask
from git_reaper.strategies.agent.tools.history import changes_so_far
from git_reaper.strategies.editing import view
from git_reaper.strategies.excerpts import clip, listed
from git_reaper.strategies.project_notes import project_notes

MAP_ROOM = 1200  # in characters, for a change; a question gets more


def brief(
    state: AgentState,
    agent_task: AgentTask,
    task: str,
    hint: str,
    knowledge: Sequence[MemoryEntry],
    evidence: Evidence | None = None,
) -> None:
    """Open the transcript, unless the run is being resumed, and pass on the user's hint."""
    if not state.transcript.pinned:
        request = state.run.request
        background = request.background[-state.room :]
        pinned = [
            prompts.UNREPRODUCED if state.run.reproduced is False else "",
            task,
            request.folder and prompts.FOLDER.format(folder=request.folder),
            request.feedback and prompts.FEEDBACK.format(text=request.feedback),
            background and prompts.BACKGROUND.format(text=background),
            *project_notes(state.run, state.files, knowledge, state.room),
        ]
        opening = Briefing(text=_joined([*_facts(state, agent_task, evidence), _diagnoses(state)]))
        if evidence:
            opening.shown, opening.hashes = evidence.shown, evidence.hashes
        state.record(Briefing(text=_joined(pinned), pinned=True, tree=state.tree))
        state.record(opening)
    if hint:
        state.tell(prompts.HINT.format(text=hint), pinned=True)


def only_facts(state: AgentState, agent_task: AgentTask, evidence: Evidence) -> str:
    """Return the opening for a fresh start, with nothing that the model has said."""
    found = [f"- {fact}" for fact in reversed(state.transcript.memory.facts)]
    tools = prompts.FACTS.format(text=listed(found, state.room // 3)) if found else ""
    return _joined([*_facts(state, agent_task, evidence), tools])


def _facts(state: AgentState, agent_task: AgentTask, evidence: Evidence | None) -> list[str]:
    return [
        agent_task.status(state, min(state.room * 2 // 3, 1500)),
        (diff := changes_so_far(state, state.room)) and prompts.CHANGES.format(text=diff),
        _log(state),
        evidence.text if evidence else "",
        _attempts(state),
        _map(state, evidence),
    ]


def _joined(parts: list[str]) -> str:
    return inert("\n\n".join(filter(None, parts)))


def _log(state: AgentState) -> str:
    if not (log := state.stored("@log")):
        return ""
    room = state.room // 3 if state.run.request.task else state.room  # with no task, it is the task
    extract = clip(view(log.data).strip(), room)
    return prompts.LOG.format(lines=counted(len(log.lines), "line"), text=extract)


def _attempts(state: AgentState) -> str:
    events = state.recorder.journal.events(state.run.id, Attempt)
    rows = [
        f"- {one_line(f'{event.symbol}: {event.change}', 200)} => {one_line(event.result, 120)}"
        for event in reversed(events)
        if isinstance(event, Attempt) and event.change and not (event.withheld or event.broke)
    ]
    rows = list(dict.fromkeys(rows))
    return prompts.TRIED.format(text=listed(rows, state.room // 3)) if rows else ""


def _diagnoses(state: AgentState) -> str:
    """Return what the model said in the short form, less its code."""
    calls = state.recorder.journal.events(state.run.id, ModelCall)
    said = (
        one_line(call.reply.text.partition("```")[0], 400)
        for call in reversed(calls)
        if isinstance(call, ModelCall) and call.purpose == "rewrite"
    )
    rows = [f"- {text}" for text in dict.fromkeys(said) if text][:3]
    return prompts.ASSESSMENTS.format(text=listed(rows, state.room // 3)) if rows else ""


def _map(state: AgentState, evidence: Evidence | None) -> str:
    if state.run.conflicts or (evidence and evidence.text):
        return ""
    room = min(state.room // 2, MAP_ROOM) if evidence else state.room // 2
    text = state.index.map(state.tree, state.subject, room)
    return prompts.MAP.format(text=text) if text else ""
