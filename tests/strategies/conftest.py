import pytest

from git_reaper.app.fix import fix
from git_reaper.app.opening import open_project
from git_reaper.records.events import Attempt
from git_reaper.records.runs import RunRequest


class Fixed:
    """A finished run, with what its tests ask about."""

    def __init__(self, project, run):
        self.project, self.run = project, run
        self.outcome, self.proposal = run.outcome, run.proposal
        self.attempts = project.journal.events(run.id, Attempt)

    def read(self, path):
        return self.project.store.read(self.run.verdict.tree, path).decode(errors="surrogateescape")


@pytest.fixture
def run_fix(repo):
    def run(files, strategies, task="", test="python -m pytest -q", log="", **flags):
        repo.commit(files)
        project = open_project(repo.path)
        request = RunRequest(
            task=task, strategies=strategies.split(), flags={"test": [test], **flags}
        )
        return Fixed(project, fix(project, request, log=log))

    return run
