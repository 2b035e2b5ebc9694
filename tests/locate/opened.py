"""A real case, opened on a test's repository."""

from contextlib import contextmanager

from git_reaper.app.lifecycle import fix_goal, new_run, reopen_context
from git_reaper.app.locate import find_suspects
from git_reaper.app.opening import open_project
from git_reaper.records.runs import RunRequest

PYTEST = "python -m pytest -q -p no:cacheprovider"


@contextmanager
def opened(repo, task="", test=PYTEST, **flags):
    project = open_project(repo.path)
    request = RunRequest(
        task=task, flags={"test": [test] if test else [], "model": "none", **flags}
    )
    run = new_run(project, "fix", request)
    with reopen_context(project, run) as context:
        yield context


def suspects_of(repo, *args, **options):
    with opened(repo, *args, **options) as context:
        fix_goal(context)
        suspects = find_suspects(context)
        assert context.scratch.checkpoint() == context.snapshot.tree
    assert all(s.reasons and s.start <= min(s.lines) <= max(s.lines) <= s.end for s in suspects)
    return suspects
