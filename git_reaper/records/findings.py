"""What `check` and the pre-push hook look at, and what they find."""

import hashlib
import shlex
from typing import Literal, get_args

from git_reaper.records.base import Record
from git_reaper.records.suspects import Culprit
from git_reaper.records.text import counted

FindingKind = Literal[
    "secret",
    "test",
    "conflict",
    "syntax",
    "reference",
    "weakened",
    "large",
    "fixup",
    "uncovered",
    "review",
]
# Only a confirmed finding can stop a push. An assessment is a model's opinion.
Level = Literal["confirmed", "warning", "assessment"]
GROUPS = ("confirmed", "reproduced", "warning", "assessment")  # in a report's order
OF_HISTORY = ("secret", "large", "fixup")
FIXABLE = ("test", "conflict", "syntax", "reference")


class Scope(Record):
    """What one ref would bring to the remote."""

    name: str
    tip: str  # a commit; or a tag object, tree or blob, and then there are no commits
    commits: list[str] = []  # the newest first
    bases: list[str] = []  # the commits that they build on, the newest first
    replaces: str | None = None  # the remote's commit that a forced push drops
    code: bool = True  # False for refs such as notes, which are searched only for secrets

    @property
    def base(self) -> str | None:
        return next(iter(self.bases), None)

    @property
    def range(self) -> str:
        """Name the commits in a way that outlasts the push, even if they have no base."""
        empty_tree = hashlib.new("sha1" if len(self.tip) == 40 else "sha256", b"tree 0\0")
        return f"{self.base[:10] if self.base else empty_tree.hexdigest()}..{self.tip[:10]}"


class Reproduction(Record):
    """A new test file, which a model wrote and whose tests fail at the tip."""

    path: str
    text: str
    passes_before: bool = False  # on the commit that the range builds on


class Finding(Record):
    kind: FindingKind
    level: Level = "warning"
    text: str
    path: str = ""
    line: int = 0
    commit: str = ""  # the one that brought it in, where that is known
    subject: str = ""
    tests: list[str] = []
    detail: str = ""  # the first test's error
    culprit: Culprit | None = None  # its hunk is proven if it has `undone`, else the likeliest
    reproduction: Reproduction | None = None  # of an assessment; `tests` are its failing ones
    removed: str = ""  # the name that a reference is to
    removed_from: str = ""

    @property
    def name(self) -> str:
        """Name it as a target."""
        return f"{self.kind} at {self.place}"

    @property
    def group(self) -> str:
        return "reproduced" if self.reproduction else self.level

    @property
    def is_checkable(self) -> bool:
        """Say whether a program can tell when it is mended."""
        known = self.kind != "reference" or bool(self.removed)  # older reports lack the name
        confirmed = self.level == "confirmed" and self.kind in FIXABLE and known
        return confirmed or self.reproduction is not None

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class PushReport(Record):
    run: str = ""
    scopes: list[Scope] = []
    findings: list[Finding] = []  # the gravest first
    passed: int | None = None  # None if no test ran
    skipped: int = 0
    already_failing: list[str] = []  # on the remote too
    flaky: list[str] = []
    unchecked: list[str] = []  # a sentence for each thing, with the reason
    unfinished: list[str] = []  # the ranges whose files or tests were not all examined
    time_limited: bool = False  # so a check with no limit may finish them
    fetch: str = ""  # the command that settles whether the remote has a secret already

    @property
    def confirmed(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level == "confirmed"]

    @property
    def secrets(self) -> list[Finding]:
        return [finding for finding in self.confirmed if finding.kind == "secret"]

    @property
    def fixable(self) -> list[Finding]:
        return [
            finding for finding in self.findings if finding.kind in FIXABLE or finding.reproduction
        ]

    @property
    def code_scopes(self) -> list[Scope]:
        return [scope for scope in self.scopes if scope.code]

    @property
    def title(self) -> str:
        names = list(dict.fromkeys(scope.name for scope in self.scopes))
        refs = ", ".join(names) if 0 < len(names) < 4 else counted(len(names), "ref")
        commits = {oid for scope in self.code_scopes or self.scopes for oid in scope.commits}
        if names and not commits:
            return refs
        return f"{counted(len(commits), 'commit')} in {refs}"

    @property
    def summary(self) -> str:
        if not self.scopes and not self.findings:
            return "The push was not checked." if self.unchecked else "There is nothing to check."
        levels = [finding.group for finding in self.findings]
        nouns = {
            "confirmed": "confirmed finding",
            "reproduced": "reproduced assessment",
            "warning": "warning",
            "assessment": "assessment",
        }
        parts = [counted(n, noun) for key, noun in nouns.items() if (n := levels.count(key))]
        tests = "" if self.passed is None else f"; {counted(self.passed, 'test')} passed"
        tests += f", {self.skipped:,} skipped" if tests and self.skipped else ""
        if self.unfinished and not parts:
            return f"{self.title}: not checked in full, with no findings so far{tests}."
        partly = " in what was checked" if self.unchecked else ""
        return f"{self.title}: {', '.join(parts) or f'no findings{partly}'}{tests}."

    @property
    def next_command(self) -> str | None:
        """Return the command that deals with the gravest finding."""
        if self.fetch:
            return self.fetch
        if self.secrets and self.secrets[0].commit:
            return self._rewrite(self.secrets[0].commit)
        cut_short = self.unfinished and self.time_limited and not self.secrets
        finish = f"git reaper check {self.unfinished[0]}" if cut_short else None
        if finish and any(f.kind == "test" and not f.commit for f in self.findings):
            return finish  # it names the commit, which `fix` has no time to find in a slow suite
        if self.fixable and not self.secrets:
            return f"git reaper fix --from {self.run}"
        for finding in self.confirmed:
            if finding.commit:
                return self._rewrite(finding.commit, squash=finding.kind == "fixup")
        return finish

    def sort(self) -> None:
        kinds = get_args(FindingKind)
        self.findings.sort(key=lambda f: (GROUPS.index(f.group), kinds.index(f.kind)))

    def _rewrite(self, commit: str, squash: bool = False) -> str:
        scope = next(scope for scope in self.scopes if commit in scope.commits)
        if scope.name.startswith("refs/notes/"):
            return self._rewrite_notes(scope)
        if not scope.code:
            own = scope.name.startswith("refs/reaper/")
            drop = f"git update-ref -d {shlex.quote(scope.name)}"
            return drop if own else f"git show --stat {commit[:10]}"
        start = scope.bases[-1][:10] if scope.bases else "--root"
        return f"git rebase -i --autosquash {start}" if squash else f"git rebase -i {start}"

    def _rewrite_notes(self, scope: Scope) -> str:
        """Git keeps each earlier text of a note, so the unpushed changes become one commit."""
        ref, tree = shlex.quote(scope.name), shlex.quote(scope.name + "^{tree}")
        paths = (finding.path for finding in self.secrets if finding.commit in scope.commits)
        noted = dict.fromkeys(shlex.quote(path.replace("/", "")) for path in paths if path)
        edits = [f"git notes --ref {ref} edit {oid}" for oid in noted]
        parents = "".join(f" -p {base[:10]}" for base in scope.bases)
        squash = f'git update-ref {ref} "$(git commit-tree -m Notes{parents} {tree})"'
        return " && ".join([*edits, squash])
