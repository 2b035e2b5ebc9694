"""Chooses among the strategies' proposals, and gives the run its outcome."""

from git_reaper.records.doubts import Doubt
from git_reaper.records.goal import Goal, Origin
from git_reaper.records.results import Outcome
from git_reaper.records.series import Proposal
from git_reaper.records.suspects import Suspect
from git_reaper.verify.decide import decide_again


def better(goal: Goal, best: Proposal | None, offered: Proposal) -> Proposal | None:
    """Return the one to keep. Of two equals, the later has had more work."""
    if best and _only_endorses(offered, best):
        origin = best.origin.model_copy(update={"finished": offered.origin.finished})
        return _with_origin(goal, best, origin)
    if offered.verdict.unchanged or (best and _merit(goal, offered) < _merit(goal, best)):
        return best
    return offered


def doubted(goal: Goal, proposal: Proposal, doubt: Doubt) -> Proposal:
    origin = proposal.origin.model_copy(update={"doubts": [*proposal.origin.doubts, doubt]})
    return _with_origin(goal, proposal, origin)


def outcome_of(best: Proposal | None, stalled: bool) -> Outcome:
    """A cheaper strategy's fix stands as it is, though the agent stalled on its way to a better."""
    if stalled and not (best and best.verdict.passes and best.origin.strategy != "agent"):
        return Outcome.STALLED
    return best.verdict.outcome if best else Outcome.FAILED


def with_lead_first(suspects: list[Suspect], lead: Suspect) -> list[Suspect]:
    """A model is told where a small edit made the tests pass, though not what the edit was."""
    same = [s for s in suspects if (s.path, s.start) == (lead.path, lead.start)]
    lines = list(dict.fromkeys([*lead.lines, *(line for s in same for line in s.lines)]))
    reasons = [f"an edit near line {lines[0]} makes the tests pass, perhaps by luck", *lead.reasons]
    first = lead.model_copy(update={"lines": lines, "reasons": reasons})
    return [first, *(suspect for suspect in suspects if suspect not in same)]


def _only_endorses(offered: Proposal, best: Proposal) -> bool:
    """A model that wrote nothing neither owns another strategy's fix nor describes it."""
    same_tree = offered.verdict.tree == best.verdict.tree
    return same_tree and offered.authored == [] and best.authored is None


def _merit(goal: Goal, proposal: Proposal) -> tuple[int, ...]:
    verdict, origin = proposal.verdict, proposal.origin
    bends_tests = any(d not in origin.doubts and d.path for d in verdict.doubts)
    return (
        verdict.outcome.succeeded,
        origin.finished and not goal.whole_task and not verdict.remaining,
        verdict.passes,
        verdict.passes and not bends_tests,
        verdict.passes and not origin.by_trial,
        not verdict.regressed,
        len(verdict.cleared) - len(verdict.regressed) if goal.targets else 0,
    )


def _with_origin(goal: Goal, proposal: Proposal, origin: Origin) -> Proposal:
    verdict = decide_again(goal, proposal.verdict, origin)
    return proposal.model_copy(update={"origin": origin, "verdict": verdict})
