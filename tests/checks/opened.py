"""A real bench and verifier on a test's repository, and the tools of other languages."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from git_reaper.app.lifecycle import fix_goal, new_run, reopen_context
from git_reaper.app.opening import open_project
from git_reaper.records.events import Checked, Notice
from git_reaper.records.goal import Origin
from git_reaper.records.runs import RunRequest


class OpenProject:
    def __init__(self, context):
        self.context, self.check_runner = context, context.check_runner
        self.base = context.snapshot.tree

    @property
    def verifier(self):
        if not self.context.run.goal:
            fix_goal(self.context)
        return self.context.verifier

    @property
    def targets(self):
        return [target.id for target in self.verifier.targets]

    def tree(self, files):
        """Return the snapshot with these files: text, None to delete, or (old, new) to edit."""
        return self.context.store.with_files(
            self.base, {p: self._bytes(p, c) for p, c in files.items()}
        )

    def verify(self, files, finished=True, **origin):
        origin = Origin(strategy="agent", finished=finished, **origin)
        return self.verifier.verify(self.tree(files), origin, thorough=finished)

    def results(self):
        return self.check_runner.run(self.base).results

    def runs(self):
        return [event for event in self._events(Checked) if not event.cached]

    def notices(self):
        return "\n".join(event.text for event in self._events(Notice))

    def _events(self, kind):
        return self.context.recorder.journal.events(self.context.run.id, kind)

    def _bytes(self, path, content):
        if isinstance(content, tuple):
            text = self.context.store.read(self.base, path).decode()
            assert content[0] in text
            content = text.replace(*content)
        return None if content is None else content.encode()


@contextmanager
def project_of(repo, task="", targets=(), **flags):
    project = open_project(repo.path)
    run = new_run(project, "check", RunRequest(task=task, targets=list(targets), flags=flags))
    with reopen_context(project, run) as context:
        yield OpenProject(context)


def statuses(results):
    return {name: result.status for name, result in results.items()}


def places(result):
    return [(frame.path, frame.line) for frame in result.frames]


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed; see .ci/tools")


def warm_go_cache(repo):
    """Spare the test the compiling of Go's standard library, which `.ci/tools` has done."""
    built = Path(os.environ.get("REAPER_TEST_TOOLS", "/nowhere"), "go-cache")
    if built.is_dir():
        with project_of(repo) as opened:
            cache = opened.context.sandbox.run('printf %s "$GOCACHE"', timeout=60).output
        shutil.copytree(built, cache, copy_function=_link, dirs_exist_ok=True)


def install_node_tools(repo):
    """Give the repository an ignored node_modules with the pinned tools."""
    tools = Path(os.environ.get("REAPER_TEST_TOOLS", "/nowhere"), "node_modules")
    if not tools.is_dir():
        pytest.skip("jest, vitest, tsc and eslint are not installed; see .ci/tools")
    shutil.copytree(tools, repo.path / "node_modules", symlinks=True, copy_function=_link)


def _link(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
