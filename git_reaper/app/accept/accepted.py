"""The stored accepts. Reading them needs none of the code that changes a repository."""

from git_reaper.app.project import ACCEPTED, Project
from git_reaper.journal.tables import RecordTable
from git_reaper.records.acceptance import Acceptance
from git_reaper.records.runs import Run


def in_force(project: Project, run: Run | None = None) -> list[Acceptance]:
    """Return the accepts that have not been undone, the oldest first."""
    return [a for a in accepted_table(project).all().values() if run is None or a.run == run.id]


def accepted_table(project: Project) -> RecordTable[Acceptance]:
    return project.table(ACCEPTED, Acceptance)
