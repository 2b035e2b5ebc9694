"""`accept`: a series, or part of it, becomes the user's own commits."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from git_reaper.app.accept import acceptances
from git_reaper.app.accept.accepted import in_force
from git_reaper.app.accept.resolution import resolution_move
from git_reaper.app.accept.selection import Selection, select
from git_reaper.app.accept.squash import fixup_target, single_message
from git_reaper.app.project import Project
from git_reaper.app.secrets import learn_secrets
from git_reaper.errors import Refusal, Remedy, UsageError
from git_reaper.journal.recorder import Watcher
from git_reaper.records.acceptance import (
    Acceptance,
    Choice,
    Move,
    Pending,
    Proof,
    RunStatus,
    TreeChange,
)
from git_reaper.records.events import Notice
from git_reaper.records.goal import Origin
from git_reaper.records.results import Outcome
from git_reaper.records.runs import Run
from git_reaper.records.text import inert, one_line
from git_reaper.repo.changes import Conflict, named
from git_reaper.repo.moving.committing import CommitDraft, make_commits, require_identity
from git_reaper.repo.moving.hooks import after_commit
from git_reaper.repo.moving.move import UserState, applied_to, user_state
from git_reaper.sandbox.installs import users_commands
from git_reaper.series.hunks import series_of
from git_reaper.series.privacy import without_secrets
from git_reaper.verify.decide import decide_again, lacks_only_consent


class NeedsWorkTree(Refusal):
    """The change cannot be committed without the user's unfinished work."""

    def __init__(self, cause: str, run: Run) -> None:
        self.cause = cause
        remedy = Remedy(
            f"Use `git reaper accept --worktree {run.id}`, or commit your work and accept again.",
            page="Commit your work and accept again, or only change your files.",
            button="worktree",
            run=run.id,
        )
        super().__init__(f"{cause} Nothing was changed.", remedy)


class NotProven(Refusal):
    """Accepting this takes the user's informed consent."""


def pending_runs(project: Project) -> list[Run]:
    """Return the series that wait, the newest first: this work tree's, if it has any."""
    runs = project.journal.runs(project.repository.key, disposition="pending")
    ended = [run for run in runs if run.series and run.outcome]
    if not ended:
        raise UsageError("No series is waiting here.", Remedy("See `git reaper list`."))
    return [run for run in ended if run.root == str(project.repository.root)] or ended


def accept(
    project: Project, run: Run, choice: Choice, watcher: Watcher | None = None
) -> Acceptance:
    """Land the choice, or raise with the user's repository unchanged."""
    watcher = watcher or Watcher()
    with acceptances.exclusively(project):
        run = project.find(run.id)
        series_of(run)
        if project.journal.is_live(run.id):
            raise Refusal(f"Run {run.id} is still going. Wait for it, or stop it.")
        learn_secrets(project.repository, project.settings().overridden(run.request.flags))
        selection = select(project, run, choice)
        state = user_state(project.store, resolving=bool(run.stop))
        job = _Accepting(project, run, choice, watcher, selection, state)
        job.fixup = fixup_target(project.repository, choice)
        pending = Pending(acceptance=job.plan())
        acceptance = acceptances.execute(project, pending, listener(watcher, run)).acceptance
    if acceptance.commits:
        after_commit(project.repository, listener(watcher, run))
    return acceptance


def acceptance_json(acceptance: Acceptance) -> dict[str, object]:
    proof = acceptance.proof
    return {
        "run": acceptance.run,
        "worktree": acceptance.worktree,
        "branch": acceptance.move.branch,
        "head": acceptance.after,
        "patches": [patch.model_dump(exclude={"source"}) for patch in acceptance.patches],
        "remaining_hunks": acceptance.remaining,
        "outcome": proof.verdict.outcome if proof.verdict else "untested",
        "summary": proof.verdict.summary if proof.verdict else "",
        "tested_tree": proof.verdict and proof.verdict.tree,
        "tested_again": proof.again,
        "with_uncommitted_tests": proof.uncommitted_tests,
        "fixup": acceptance.fixup,
        "continue": acceptance.move.stages and acceptance.move.stages.stop.command,
        "install": acceptance.installs,
    }


def listener(watcher: Watcher, run: Run) -> Callable[[str], None]:
    """Show what hooks print. It is the user's own output, and is not recorded."""
    return lambda text: watcher.event(run, Notice(text=text))


@dataclass
class _Accepting:
    project: Project
    run: Run
    choice: Choice
    watcher: Watcher
    selection: Selection
    state: UserState
    warned: bool = False  # the user has agreed to take the run's own result
    fixup: str | None = None

    def plan(self) -> Acceptance:
        """Work out, test and commit in private all that is to land."""
        self._require_standing()
        if self.run.conflicts and self.run.stop:
            return self._as_resolution(self.run.conflicts.marked)
        if not self.choice.worktree:
            try:
                return self._as_commits()
            except NeedsWorkTree as need:
                if not self.watcher.confirm(f"{need.cause} Change your files, and commit nothing?"):
                    raise
        return self._as_files()

    def _as_resolution(self, marked: str) -> Acceptance:
        if self.fixup or self.choice.squash or self.choice.message:
            raise UsageError("Git commits a resolution. Leave out --squash, --fixup and --message.")
        store, stage = self.project.store, not self.choice.worktree
        resolved = self.selection.applied(store, marked)[-1]
        move, result = resolution_move(store, self.run, self.state, resolved, stage)
        proof = self._proof(TreeChange(old=marked, new=result))
        self._require_proof(proof)
        acceptance = self._acceptance(proof, self.state.head, None, move.files)
        return acceptance.model_copy(update={"move": move})

    def _as_files(self) -> Acceptance:
        files = TreeChange(old=self.state.files, new=self._on_files())
        if files.new == files.old:
            raise Refusal("Your files hold this change already.", self._closing())
        proof = self._proof(files)
        self._require_proof(proof)
        return self._acceptance(proof, self.state.head, None, files)

    def _as_commits(self) -> Acceptance:
        store, state = self.project.store, self.state
        require_identity(store.repository)
        trees = self._on_head()
        proof = self._proof(TreeChange(old=trees[0], new=trees[-1]), committing=True)
        self._require_independent(proof)
        self._require_proof(proof)
        tip = self._commit(trees)
        change = TreeChange(old=state.committed, new=store.tree_of(tip))
        if change.new != trees[-1]:
            listener(self.watcher, self.run)("A hook changed the files.")
            proof = self._proof(change, committing=True)
            self._require_proof(proof)
        return self._acceptance(proof, tip, change, change)

    def _on_files(self) -> str:
        try:
            return self.selection.applied(self.project.store, self.state.files)[-1]
        except Conflict as conflict:
            raise self._explained(conflict) from None

    def _on_head(self) -> list[str]:
        """Return HEAD's tree, then the tree after each part, unless the user's work is involved."""
        store, state = self.project.store, self.state
        wanted = self._on_files()
        try:
            trees = self.selection.applied(store, state.committed)
            change = TreeChange(old=trees[0], new=trees[-1])
            applied_to(store, state.staged, change)
            # A patch that takes back an uncommitted line merges into HEAD as no change at all.
            if missed := store.changes(applied_to(store, state.files, change).new, wanted):
                raise Conflict([item.path for item in missed])
        except Conflict as conflict:
            cause = f"The change touches your uncommitted work in {named(conflict.paths)}."
            raise NeedsWorkTree(cause, self.run) from None
        if change.new == change.old:
            raise Refusal("Your branch holds this change already.", self._closing())
        return trees

    def _closing(self) -> Remedy:
        terminal = f"`git reaper reject {self.run.id}` closes the run."
        return Remedy(terminal, page="Reject closes the run.", button="reject", run=self.run.id)

    def _explained(self, conflict: Conflict) -> Refusal:
        where = named(conflict.paths)
        if not (self.selection.whole or self._has_moved()):
            remedy = "Choose those too."
            return Refusal(f"In {where}, the choice builds on hunks that it leaves out. {remedy}")
        cause = f"The series conflicts with what {where} holds now, so nothing was changed."
        return Refusal(cause, self._carrying())

    def _has_moved(self) -> bool:
        """Say whether the user's files have changed by more than this run's own accepts."""
        assert self.run.snapshot
        tree = self.run.snapshot.tree
        try:
            for earlier in in_force(self.project, self.run):
                tree = self.project.store.merge(
                    earlier.move.files.old, tree, earlier.move.files.new
                )
        except Conflict:
            return True
        return self.state.files != tree

    def _carrying(self, other_way: str = "") -> Remedy:
        terminal = f"`git reaper fix --carry {self.run.id}` moves it onto the current code."
        page = "It can be carried onto the current code."
        return Remedy(f"{terminal} {other_way}".rstrip(), page, button="carry", run=self.run.id)

    def _proof(self, change: TreeChange, committing: bool = False) -> Proof:
        verdict = self.run.verdict
        if verdict and verdict.tree == change.new and verdict.complete:
            return self._with_consent(Proof(verdict=verdict))
        if not self.choice.verify:
            return Proof()
        from git_reaper.app.accept.retest import reverify

        uncommitted = self.state.files if committing else None
        try:
            proof = reverify(
                self.project, self.run, self._origin(), change, uncommitted, self.watcher
            )
        except UsageError as error:
            remedy = Remedy("Or accept it untested, with --no-retest.")
            raise UsageError(f"What would land cannot be tested. {error}", remedy) from error
        return self._with_consent(proof)

    def _origin(self) -> Origin:
        assert self.run.proposal
        origin = self.run.proposal.origin
        consent = origin.update_tests or self.choice.update_tests
        return origin.model_copy(update={"update_tests": consent})

    def _with_consent(self, proof: Proof) -> Proof:
        """Changed expectations need a consent of their own, after which they count as proof."""
        if not (proof.verdict and self.run.goal and lacks_only_consent(proof.verdict)):
            return proof
        if not (self.choice.update_tests or self.choice.force):
            doubts, name = proof.verdict.doubts, self.run.id
            shown = inert("\n".join(f"{d.sentence}\n{d.diff}".rstrip() for d in doubts))
            if not self.watcher.confirm(f"{shown}\nAccept these changes to the tests?"):
                raise NotProven(
                    f"{' '.join(doubt.sentence for doubt in doubts[:3])} Nothing was changed.",
                    Remedy(
                        f"Read the old and new with `git reaper show {name}`, "
                        f"and agree with `git reaper accept --update-tests {name}`."
                    ),
                )
            self.choice.update_tests = True
        verdict = decide_again(self.run.goal, proof.verdict, self._origin())
        return proof.model_copy(update={"verdict": verdict})

    def _require_standing(self) -> None:
        run = self.run
        if run.disposition in ("rejected", "superseded"):
            self._require_consent(f"Run {run.id} was {run.disposition}.")
        if run.outcome in (Outcome.STALLED, Outcome.INTERRUPTED):
            self._require_consent(f"Run {run.id} is {run.outcome}: {_sentence(run.summary)}")
            self.warned = True

    def _require_independent(self, proof: Proof) -> None:
        """Blame the user's uncommitted work if the change holds with it, and not without."""
        if proof.holds or not proof.again or self.choice.force:
            return
        if self.state.files != self.state.committed:
            with suppress(UsageError):
                if self._proof(TreeChange(old=self.state.files, new=self._on_files())).holds:
                    assert proof.verdict
                    without = _sentence(proof.verdict.explanation)
                    raise NeedsWorkTree(
                        f"The proof depends on your uncommitted work. Without it: {without}",
                        self.run,
                    )

    def _require_proof(self, proof: Proof) -> None:
        if self.warned and not proof.again:
            return
        if proof.verdict and not proof.holds:
            doubt = f"This is not proven: {_sentence(proof.verdict.explanation)}"
            moved = proof.again and not self.run.stop and self._has_moved()
            self._require_consent(doubt, outdated=moved and not proof.verdict.passes)
        elif not proof.verdict and not (self.run.outcome and self.run.outcome.succeeded):
            self._require_consent(f"This is not proven: {_sentence(self.run.summary)}")

    def _require_consent(self, doubt: str, outdated: bool = False) -> None:
        if not (self.choice.force or self.watcher.confirm(f"{doubt} Accept it anyway?")):
            remedy = Remedy("To accept it anyway, add --force.")
            remedy = self._carrying(remedy.terminal) if outdated else remedy
            raise NotProven(f"{doubt} Nothing was changed.", remedy)

    def _commit(self, trees: list[str]) -> str:
        store, listen = self.project.store, listener(self.watcher, self.run)
        steps = zip(self.selection.parts, trees, trees[1:], strict=False)
        needed = [(part, new) for part, old, new in steps if new != old]
        parts = [part for part, _ in needed]
        whole = series_of(self.run).message if self.selection.whole else ""
        patches = [part.patch for part in parts]
        if message := single_message(store, self.choice, self.fixup, patches, whole):
            [commit] = make_commits(store, self.state, [CommitDraft(trees[-1], message)], listen)
            for part in parts:
                part.landed.commit, part.landed.subject = commit, message.partition("\n")[0]
            return commit
        # The first release stored its messages unmasked.
        drafts = [CommitDraft(tree, without_secrets(part.patch.message())) for part, tree in needed]
        commits = make_commits(store, self.state, drafts, listen)
        for part, commit in zip(parts, commits, strict=True):
            part.landed.commit = commit
        return commits[-1]

    def _superseded_status(self, proof: Proof) -> RunStatus | None:
        """Return the run's status if this accept closes the run with another verdict."""
        run = self.run
        if self.selection.remaining or not run.verdict or proof.verdict in (None, run.verdict):
            return None
        # The rest of a series may have no target left to clear, which takes nothing from the whole.
        sound = proof.holds and run.outcome and run.outcome.succeeded
        if sound and in_force(self.project, run):
            return None
        untested = series_of(run).untested
        return RunStatus(
            outcome=run.outcome, summary=run.summary, verdict=run.verdict, untested=untested
        )

    def _acceptance(
        self, proof: Proof, tip: str, index: TreeChange | None, files: TreeChange
    ) -> Acceptance:
        move = Move(
            root=str(self.project.repository.root),
            branch=self.state.branch,
            head=TreeChange(old=self.state.head, new=tip),
            index=index,
            files=files,
            reason=f"reaper: accept {self.run.id}",
        )
        return Acceptance(
            id=secrets.token_hex(6),
            run=self.run.id,
            time=time.time(),
            worktree=index is None,
            patches=[part.landed for part in self.selection.parts],
            proof=proof,
            move=move,
            remaining=self.selection.remaining,
            installs=users_commands(self.run, self.project.store, files.new),
            replaces=self._superseded_status(proof),
            fixup=self.fixup if index else None,
        )


def _sentence(summary: str) -> str:
    return one_line(summary, 400).rstrip(".") + "."
