"""The commit that a report blames is named early."""

from git_reaper.app.opening import open_project
from git_reaper.push import check
from tests.push.remotes import BREAKING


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
