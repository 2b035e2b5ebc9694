"""Bad input gets one line with the cause and the next step, and the design's exit code."""

import pytest

from tests.projects import BUGGY, Repo
from tests.scripted import Http


def assert_refused(done, status, *words):
    assert "Traceback" not in done.stderr
    last = done.stderr.splitlines()[-1]
    assert done.returncode == status, done.stderr
    assert last.startswith("git reaper: ") and all(word in last for word in words), last


def test_no_repository(tmp_path):
    assert_refused(Repo(tmp_path).reaper("fix"), 2, "git init")


def test_a_repository_of_another_user_gets_one_remedy(repo, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    done = repo.reaper("list")
    assert_refused(done, 2, f"here: detected dubious ownership in repository at '{repo.path}'. If")


def test_no_commit(repo):
    assert_refused(repo.reaper("fix"), 2, "commit")


def test_a_merge_of_several_branches_in_progress(repo):
    repo.commit({"a": "1"})
    repo.git("switch", "-qc", "side")
    repo.commit({"b": "2"})
    repo.git("switch", "-qc", "other", "main")
    repo.commit({"c": "3"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-commit", "side", "other")
    assert_refused(repo.reaper("fix"), 2, "merge --abort")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fxi"], ["`fix`"]),
        (["fix", "--bogus"], ["--bogus", "fix -h"]),
        (["fix", "--strategy", "magic"], ["magic", "rewrite"]),
        (["fix", "--max-steps", "0"], ["maxSteps"]),
        (["fix", "--endpoint", "localhost"], ["URL"]),
        (["fix", "--file", "absent.log"], ["absent.log"]),
        (["fix", "--target", "test_absent"], ["test_absent"]),
        (["fix", "x" * 100_001], ["--file"]),
        (["ask", " "], ["no question"]),
        (["show", "zzz"], ["git reaper list"]),
        (["memory", "forget", "abc"], ["memory list"]),
    ],
    ids=lambda value: " ".join(value)[:30],
)
def test_a_wrong_argument_leaves_no_run(repo, arguments, words):
    repo.commit(BUGGY)
    assert_refused(repo.reaper(*arguments), 2, *words)
    assert repo.git("for-each-ref", "refs/reaper") == ""


@pytest.mark.parametrize(
    ("key", "value", "word"),
    [("reaper.context", "big", "'big'"), ("reaper.modle", "x", "reaper.model")],
)
def test_a_wrong_setting(repo, key, value, word):
    repo.commit(BUGGY)
    repo.git("config", key, value)
    assert_refused(repo.reaper("fix"), 2, word, "git config")


def test_a_server_that_is_down(repo, dead_endpoint):
    repo.commit({"a": "1"})
    assert_refused(repo.reaper("fix", "Change a"), 3, dead_endpoint)


def test_a_server_that_sends_rubbish(repo, model):
    repo.commit({"a": "1"})
    model.always(Http(200, b"<html>\x1b[31m"))
    done = repo.reaper("fix", "Change a")
    assert done.returncode == 3 and "\x1b" not in done.stdout + done.stderr
    assert repo.json("show")["outcome"] == "interrupted"


def test_errors_are_json_too(repo):
    assert repo.json("show")["exit"] == 2
