"""A slow build's culprit is looked for as long as the user allows."""

from git_reaper.push.findings import breakage


def test_a_time_limit_replaces_the_usual_limit_of_the_search(clone, monkeypatch):
    monkeypatch.setattr(breakage, "BLAME_SECONDS", 0)
    clone.git("config", "reaper.test", "test ! -e broken")
    clone.git("config", "reaper.timeLimit", "600")
    for name in ("first", "broken", "last"):
        clone.commit({name: "text"}, f"Add {name}")
    assert [finding.subject for finding in clone.report().confirmed] == ["Add broken"]
