"""Where chats are stored. Reading them needs none of the code that takes a turn."""

from git_reaper.app.project import Project
from git_reaper.journal.tables import RecordTable
from git_reaper.records.memory import Conversation, TurnOfRun
from git_reaper.records.runs import Run


def chat_table(project: Project) -> RecordTable[Conversation]:
    return project.table("chats", Conversation)


def turn_table(project: Project, run: Run) -> RecordTable[TurnOfRun]:
    return project.journal.table(run.id, "turn", TurnOfRun)
