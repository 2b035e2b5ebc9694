"""The commit that a report blames is named early, and is not searched for twice."""

from git_reaper.app import fix
from git_reaper.app.opening import open_project
from git_reaper.locate import suspects
from git_reaper.locate.culprit import reported_culprit
from git_reaper.push import check
from git_reaper.push.findings import breakage
from git_reaper.records.results import Outcome, Result
from git_reaper.records.runs import RunRequest
from tests.push.remotes import BREAKING


def test_fix_takes_the_reported_culprit_where_it_has_no_time_to_bisect(clone, monkeypatch):
    monkeypatch.setattr(suspects, "CULPRIT_RUNS", ())
    monkeypatch.setattr(suspects, "CULPRIT_SECONDS", 0)
    broke = clone.commit(BREAKING)
    clone.commit({"README": "text"})
    report, project = clone.report(), open_project(clone.path)
    request = RunRequest(flags={"model": "none"})
    run = fix.fix(project, check.request_from_report(project, project.find(report.run), request))
    assert (run.outcome, run.suspects[0].culprit.commit) == (Outcome.VERIFIED, broke)

    failures = [Result(id=name, status="failed") for name in report.confirmed[0].tests]
    rewritten = clone.git("commit-tree", "-p", "origin/main", "-m", "Squash", "HEAD^{tree}")
    assert not reported_culprit(project.store, report.findings, failures, rewritten)


def test_the_commit_is_named_though_the_other_failures_are_never_tried(clone):
    again = "from shop.prices import *\nfrom tests.test_prices import test_discount\n"
    clone.commit({"tests/test_again.py": again})
    clone.git("push", "-q")
    broke = clone.commit(BREAKING)
    clone.commit({"README": "text"})
    project = open_project(clone.path)
    tree = project.store.tree_of(broke)

    class Impatient(check.Watcher):
        def event(self, run, event):
            self.cancelled |= getattr(event, "tree", "") == tree

    report = check.report_of(project, check.check(project, None, Impatient()))
    assert [finding.commit for finding in report.confirmed] == [broke, ""]


def test_a_search_with_no_time_left_points_to_the_check_that_names_the_commit(clone, monkeypatch):
    broke = clone.commit(BREAKING)
    clone.commit({"README": "text"})
    project = open_project(clone.path)
    with monkeypatch.context() as patch:
        patch.setattr(breakage, "RUN_SHARE", 0)
        run = check.check(project, request=RunRequest(flags={"time_limit": 600, "model": "none"}))
    *words, revisions = check.report_of(project, run).next_command.split()
    assert words == ["git", "reaper", "check"]
    report = clone.report(revisions)
    assert report.confirmed[0].commit == broke
    assert report.next_command == f"git reaper fix --from {report.run}"
