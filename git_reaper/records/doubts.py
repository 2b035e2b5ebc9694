"""Facts about a series that put its proof in doubt, and the sentence for each."""

from typing import Literal

from git_reaper.records.base import Record
from git_reaper.records.text import one_line

_SENTENCES = {
    "changed_test": "It changes what the tests in {path} expect.",
    "removed_test": "It removes tests from {path}: {detail}.",
    "settings": "It changes the checks' settings in {path}.",
    "runner_hook": "It adds or changes a runner hook in {path}: `{detail}`.",
    "senses_runner": "It adds code that acts on the test runner to {path}: `{detail}`.",
    "suppression": "It adds a suppression to {path}: `{detail}`.",
    "type_escape": "It adds a way round the type checker to {path}: `{detail}`.",
    "unannotated": "It takes the annotations off {detail} in {path}, which mypy then passes over.",
    "skip": "It adds a skip to {path}: `{detail}`.",
    "removed_diagnostics": "It removes {path}, and its diagnostics with it.",
    "rewritten": "The checks rewrite {path} as they run, so they tested some other content.",
    "copied_answer": "It copies a failing test's answer into {path}: `{detail}`.",
    "needs_test_edits": "Without the series' changes to test files, {detail} still fails.",
    "skipped_test": "It adds tests that are skipped or expected to fail: {detail}.",
    "uncollected_test": "The checks do not collect {path}, so its tests have never run.",
    "made_flaky": "With it, {detail} passes only some of the time.",
    "sample_crash": "It makes the task's sample crash: {detail}.",
    "lead": "This edit was found by trial, and nothing but the tests speaks for it.",
    "rival": "Another edit among the changed lines makes the tests pass too: {detail}.",
    "reverts": "It takes back a change in {path}, and with it whatever that was for.",
    "unfinished": "No model has said that the whole task is done.",
    "markers": "Conflict markers remain in {path}.",
    "not_carried": "The series' change to {path} is left out, since it cannot be merged as text.",
    "recorded": "{detail}",
}
DoubtKind = Literal[
    "changed_test",
    "removed_test",
    "settings",
    "runner_hook",
    "senses_runner",
    "suppression",
    "type_escape",
    "unannotated",
    "skip",
    "removed_diagnostics",
    "rewritten",
    "copied_answer",
    "needs_test_edits",
    "skipped_test",
    "uncollected_test",
    "made_flaky",
    "sample_crash",
    "lead",
    "rival",
    "reverts",
    "unfinished",
    "markers",
    "not_carried",
    "recorded",  # a sentence from a journal of format 1
]


class Doubt(Record):
    kind: DoubtKind
    path: str = ""
    detail: str = ""  # for `changed_test`, the old and new lines as a diff

    @property
    def diff(self) -> str:
        return self.detail if self.kind == "changed_test" else ""

    @property
    def sentence(self) -> str:
        path, detail = one_line(self.path), one_line(self.detail, 400)
        return _SENTENCES[self.kind].format(path=path, detail=detail)
