"""The user's projects, for a front end that stays open and moves between them."""

import hashlib
import os
from contextlib import suppress
from itertools import chain
from pathlib import Path

from git_reaper.app.detach import as_shown
from git_reaper.app.opening import open_project
from git_reaper.app.project import Project
from git_reaper.app.resume import reopen
from git_reaper.errors import ReaperError, UsageError
from git_reaper.journal.database import WriteCounter
from git_reaper.journal.journal import Journal
from git_reaper.records.base import Record
from git_reaper.records.runs import Kind, Run
from git_reaper.records.text import encode
from git_reaper.repo import identity


class ListedProject(Record):
    """A work tree. Linked ones share their runs, but each has its own branch and files."""

    id: str
    name: str
    root: str


class Workspace:
    def __init__(self) -> None:
        self._journal = Journal()
        self.changes = WriteCounter()
        self._open: dict[str, Project] = {}
        with suppress(UsageError):  # outside a repository, there are still the earlier projects
            self.add(str(Path.cwd()))

    def add(self, folder: str) -> ListedProject:
        if not folder.strip() or "\0" in folder:
            raise UsageError("No folder was given. Name a git work tree.")
        project = open_project(Path(os.path.expanduser(folder)))
        place = _place(project.repository.root)
        if place.id not in self._open or not _is_in_place(self._open[place.id]):
            self._open[place.id] = project
        return place

    def places(self) -> list[ListedProject]:
        """Those opened here, then the others that have runs, the most recent first."""
        opened = [p.repository.root for p in list(self._open.values()) if _is_in_place(p)]
        known = filter(None, map(self._latest_root, self._journal.ownership.projects()))
        return [_place(root) for root in dict.fromkeys([*opened, *known])]

    def project(self, name: str) -> Project:
        if name in self._open and not _is_in_place(self._open[name]):
            self._open.pop(name, None)
        if name not in self._open:
            for place in self.places():
                if place.id == name:
                    self.add(place.root)
        if project := self._open.get(name):
            project.store.forget_answers()
            return project
        raise UsageError("That project is no longer where it was. Choose another, or open it anew.")

    def _latest_root(self, key: str) -> Path | None:
        """Return the work tree of the project's latest run, or else another of its work trees."""
        others = []
        if home := identity.home_of(key):
            if not identity.is_at(key, Path(home.git_folder)):
                return None
            others = [*home.roots.values(), home.git_folder.removesuffix(f"{os.sep}.git")]
        roots = chain((run.root for run in self._journal.each_run(key)), others)
        return next((Path(root) for root in roots if os.path.isdir(root)), None)


def recent_runs(project: Project, limit: int, kind: Kind | None = None) -> list[Run]:
    return [as_shown(run) for run in project.journal.runs(project.repository.key, limit, kind)]


def can_resume(project: Project, run: Run) -> bool:
    with suppress(ReaperError):
        return bool(reopen(project, run.model_copy(deep=True), {}))
    return False


def _is_in_place(project: Project) -> bool:
    repository = project.repository
    return os.path.isdir(repository.root) and identity.is_at(repository.key, repository.common_dir)


def _place(root: Path) -> ListedProject:
    name = hashlib.sha256(encode(str(root))).hexdigest()[:8]
    return ListedProject(id=name, name=root.name, root=str(root))
