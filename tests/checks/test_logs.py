"""A pasted CI log, for `fix` and `ask`."""

import pytest

from git_reaper.checks.logs import localised
from git_reaper.records.runs import UNREPRODUCED
from tests.languages.test_fixes import edit
from tests.projects import BUGGY
from tests.scripted import call

STAMP = "test\tRun pytest\t2024-05-01T10:00:00.1234567Z "
ELSEWHERE = """\
Traceback (most recent call last):
  File "/home/runner/work/shop/shop/shop/prices.py", line 11, in cheapest
    return min(prices)
ValueError: min() arg is an empty sequence
"""
HERE = "FAILED tests/test_prices.py::test_discount - assert 14 == 10\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"{STAMP}/builds/a/shop/src/cart.js:3: no\r\n", "src/cart.js:3: no\n"),
        ("at f (file:///D:/a/shop/src/cart.js:3:1)", "at f (src/cart.js:3:1)"),
        (r'File "C:\My Work\shop\main.py", line 2', 'File "main.py", line 2'),
        ("/app/main.py:1: no /app/a.cfg or /etc/main.py", "main.py:1: no a.cfg or /etc/main.py"),
        ('File "/opt/env/lib/python3.12/unittest/main.py", line 2', None),
        ("at /app/node_modules/x/src/cart.js:1:1", None),
        ("GET https://example.invalid/app/main.py", None),
    ],
)
def test_only_the_projects_own_paths_are_mapped(line, expected):
    assert localised(line, {"src/cart.js", "cart.js", "main.py"}) == (expected or line)


def test_a_failure_that_reproduces_is_the_target(repo, model, tmp_path):
    repo.commit(BUGGY | {"tests/test_old.py": "def test_old(): assert False\n"})
    (tmp_path / "ci.log").write_bytes(f"\ufeff{STAMP}{HERE}".replace("\n", "\r\n").encode())
    model.script(
        *edit("shop/prices.py", "+ discount", "- discount"), call("finish", summary="Subtract")
    )
    result = repo.json("fix", "--file", tmp_path / "ci.log", "--strategy", "agent")
    assert (result["outcome"], result["reproduced"]) == ("verified", True)
    assert result["targets"] == ["tests/test_prices.py::test_discount"]


def test_fix_says_first_that_another_failure_is_not_the_logs(repo, model):
    repo.commit(BUGGY)
    model.script(*edit("shop/prices.py", "min(prices)", "min(prices, default=0)"))
    model.always(call("finish", summary="Allow no prices"))
    result = repo.json("fix", "-", input=ELSEWHERE)
    assert (result["outcome"], result["reproduced"], result["targets"]) == ("checked", False, [])
    assert result["summary"].startswith(UNREPRODUCED)
    assert result["suspects"][0]["symbol"] == "cheapest"
    assert 'File "shop/prices.py"' in model.prompt(0) and "/home/runner" not in model.prompt(0)
    assert "does not reproduce" in model.prompt(0)
    perhaps = model.prompt(0).partition("may be part of the task")[2].splitlines()
    assert perhaps[1].startswith("- tests/test_prices.py::test_discount")


def test_ask_tries_the_failure_and_answers_even_if_it_cannot(repo, model):
    repo.commit(BUGGY)
    model.always(call("finish", summary="There may be no prices."))
    assert repo.reaper("ask", "Why?", "-", input=ELSEWHERE).stdout.startswith(UNREPRODUCED)
    assert repo.json("ask", "Why?", "-", input=HERE)["reproduced"] is True
    repo.git("config", "reaper.test", "no-such-runner")
    done = repo.reaper("ask", "Why?", "-", input=HERE)
    assert done.returncode == 0 and "could not be tried here" in done.stderr
