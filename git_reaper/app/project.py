"""A repository with its journal: what every command starts from."""

from dataclasses import dataclass
from functools import cached_property

from git_reaper.journal.journal import Journal
from git_reaper.journal.tables import R, RecordTable
from git_reaper.masking.masker import masker
from git_reaper.masking.values import Values, settings_of
from git_reaper.records.review import Review
from git_reaper.records.runs import Kind, Run
from git_reaper.records.servers import Server, configured_servers
from git_reaper.repo.repository import Repository
from git_reaper.repo.store import Store
from git_reaper.settings import Settings

ACCEPTED = "accepted"  # the table of accepts that have not been undone
MOVING = "moving"  # the table of an accept or undo that is under way


@dataclass
class Project:
    repository: Repository
    journal: Journal
    # The run whose secrets were looked for just now, and under which settings.
    just_searched: tuple[str, Settings] | None = None

    @cached_property
    def store(self) -> Store:
        return Store(self.repository)

    @property
    def folder(self) -> str:
        return self.repository.prefix.rstrip("/")

    def settings(self) -> Settings:
        return Settings.from_config(self.repository.config())

    def servers(self) -> list[Server]:
        return configured_servers(self.repository.config())

    def find(self, prefix: str | None = None, kind: Kind | None = None) -> Run:
        run = self.journal.find(self.repository.key, prefix, kind)
        values = Values()  # a weak password is known only by its place in a command
        for check in run.checks:
            values.add(settings_of(check.command))
        masker().learn_named(values.named)
        masker().learn(values.certain)
        return run

    def table(self, name: str, kind: type[R]) -> RecordTable[R]:
        return self.journal.table(self.repository.key, name, kind)

    def review(self, run: Run) -> Review:
        return self.journal.table(run.id, "review", Review).get("review") or Review()

    def save_review(self, run: Run, review: Review) -> None:
        self.journal.table(run.id, "review", Review).put("review", review)
