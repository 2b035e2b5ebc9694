"""`chat`: a named conversation. A turn is an `ask`, which the model may follow with a `fix`."""

import re

from filelock import FileLock

from git_reaper.app import ask, fix
from git_reaper.app.conversations import chat_table, turn_table
from git_reaper.app.later_runs import next_version
from git_reaper.app.project import Project
from git_reaper.app.review.revise import prepare_revision
from git_reaper.app.waiting_series import include_series, waiting_series
from git_reaper.errors import UsageError
from git_reaper.folders import data_folder
from git_reaper.index.terms import terms
from git_reaper.journal.recorder import Watcher
from git_reaper.records.memory import Conversation, Turn, TurnOfRun
from git_reaper.records.results import Outcome
from git_reaper.records.runs import Run, RunRequest
from git_reaper.records.text import one_line
from git_reaper.strategies.agent.messages import send_message, take_messages
from git_reaper.verify.goal import topic_of

RECENT_TURNS = 3
RELATED_TURNS = 2
_COMMAND = re.compile(r"/(fix|ask)(?:\s+|$)")


def conversations(project: Project) -> list[Conversation]:
    return list(chat_table(project).all().values())


def conversation(project: Project, name: str) -> Conversation:
    """Return it with each turn at its latest version and reply. A stored reply outlives `gc`."""
    if not re.fullmatch(r"\w[\w .-]{0,59}", name):
        raise UsageError(f"{name!r} cannot name a chat. Use up to 60 letters, digits and `-._`.")
    with _locked(project):
        found = chat_table(project).get(name) or Conversation(name=name)
        before = found.to_json()
        revised: set[str | None] = set()  # by a later turn, which shows the next version itself
        for turn in reversed(found.turns[-20:]):
            if run := project.journal.get(turn.run):
                revised.add(run.request.revises)
                while run.id not in revised and (later := next_version(project, run)):
                    run = later
                turn.run, turn.reply = run.id, _reply(run)
        if found.to_json() != before:
            chat_table(project).put(name, found)
    return found


def tell_live_turn(project: Project, name: str, text: str) -> Run | None:
    """Give the text to the turn that is going, if one is and may take it. Return its run."""
    command, words = _parsed(text)
    with _locked(project):
        current = chat_table(project).get(name) or Conversation(name=name)
        for turn in reversed(current.turns[-RECENT_TURNS:] if words else []):
            run = project.journal.get(turn.run)
            if run and not run.outcome and command != "ask" and command in ("", run.kind):
                send_message(project.journal, run.id, words)
                turn.text += f"\n{words}"
                chat_table(project).put(name, current)
                return run
    return None


def prepare_turn(project: Project, name: str, request: RunRequest) -> Run:
    """Return the turn's run, ready for `resume` or `detach`. `/fix` and `/ask` force its kind."""
    text = request.task.strip()
    command, request.task = _parsed(text)
    turns = conversation(project, name).turns
    request.background = _background(turns, request.task)
    if command == "fix" or (not command and topic_of(text)):
        run = _prepare_change(project, turns, request)
    else:
        run = ask.prepare(project, request)
        if waiting := waiting_series(project, turns):
            include_series(project, run, waiting)
    turn_table(project, run).put("", TurnOfRun(chat=name, may_change=not command))
    with _locked(project):
        current = chat_table(project).get(name) or Conversation(name=name)
        current.turns.append(Turn(run=run.id, text=text))
        chat_table(project).put(name, current)
    return run


def execute(
    project: Project, run: Run, turn: TurnOfRun, watcher: Watcher | None = None, hint: str = ""
) -> Run:
    """See a turn through. Return its last run, which is another if it went on to a change."""
    if run.kind == "fix":
        fix.execute(project, run, watcher, hint)
    elif (task := ask.answer(project, run, watcher, hint, turn.may_change)) is not None:
        return execute(project, _go_on_to_change(project, run, turn, task), turn, watcher)
    with _locked(project):
        stopped = run.outcome is Outcome.INTERRUPTED
        late = [] if stopped else take_messages(project.journal, run.id)
        if not late:
            return run
        # They came after the last step, so they are the next turn and no part of this one.
        current = chat_table(project).get(turn.chat) or Conversation(name=turn.chat)
        for each in current.turns:
            if each.run == run.id:
                each.text = each.text.removesuffix("\n".join(["", *late]))
        chat_table(project).put(turn.chat, current)
    following = prepare_turn(project, turn.chat, _request_like(run, "\n".join(late)))
    return execute(project, following, TurnOfRun(chat=turn.chat, may_change=True), watcher)


def _go_on_to_change(project: Project, asked: Run, turn: TurnOfRun, task: str) -> Run:
    turns = conversation(project, turn.chat).turns
    said = next(each.text for each in turns if each.run == asked.id)
    same = not task or task.lower().strip(".") == said.lower().strip(".")
    request = _request_like(asked, said if same else f"{said}\n\nThat is: {task}")
    request.background = _background([each for each in turns if each.run != asked.id], said)
    run = _prepare_change(project, turns, request)
    run.detached = asked.detached
    project.journal.save(run)
    turn_table(project, run).put("", turn)
    with _locked(project):
        current = chat_table(project).get(turn.chat) or Conversation(name=turn.chat)
        for each in current.turns:
            each.run = run.id if each.run == asked.id else each.run
        chat_table(project).put(turn.chat, current)
    asked.continued_as = run.id
    asked.summary = f"The turn went on to a change, as run {run.id}."
    project.journal.save(asked)
    return run


def _prepare_change(project: Project, turns: list[Turn], request: RunRequest) -> Run:
    """A conversation has one waiting series, which each further change revises."""
    if not (waiting := waiting_series(project, turns)):
        return fix.prepare(project, request)
    run = prepare_revision(
        project, waiting, request.task or "Fix the failing tests.", request.flags
    )
    run.request.background, run.request.download = request.background, request.download
    project.journal.save(run)
    return run


def _request_like(run: Run, task: str) -> RunRequest:
    like = run.request
    return RunRequest(task=task, folder=like.folder, flags=like.flags, download=like.download)


def _parsed(text: str) -> tuple[str, str]:
    """Return the command that starts a message, if any, and the rest."""
    named = _COMMAND.match(text := text.strip())
    return (named[1], text[named.end() :]) if named else ("", text)


def _background(turns: list[Turn], text: str) -> str:
    """Take the latest turns, and the earlier ones that bear most on this one."""
    wanted = terms(text)
    scores = {t.run: len(terms(f"{t.text} {t.reply}") & wanted) for t in turns[:-RECENT_TURNS]}
    related = sorted(filter(scores.get, scores), key=scores.__getitem__)[-RELATED_TURNS:]
    chosen = [turn for turn in turns if turn.run in related] + turns[-RECENT_TURNS:]
    return "\n".join(f"User: {one_line(t.text, 300)}\nYou: {t.reply}" for t in chosen)


def _reply(run: Run) -> str:
    if answer := run.answer:
        facts = [claim.text for claim in answer.checked]
        views = [f"(unchecked) {claim.text}" for claim in answer.assessments]
        return one_line(" ".join([*facts, *views]) or run.summary, 700)
    if series := run.series:
        patches = "; ".join(f"{p.subject} ({', '.join(p.files)})" for p in series.patches)
        state = "applied" if run.disposition == "accepted" else f"{run.disposition}, not applied"
        return one_line(f"Proposed: {patches}. It is {run.outcome} and {state}.", 700)
    return one_line(run.summary, 700)


def _locked(project: Project) -> FileLock:
    return FileLock(data_folder("locks") / f"{project.repository.key}.chats")
