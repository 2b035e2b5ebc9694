import sys

import pytest

from git_reaper.app.lifecycle import fix_goal
from git_reaper.checks import timeouts
from git_reaper.errors import UsageError
from tests.checks.opened import need, places, project_of, statuses
from tests.projects import BUGGY

FAILING = "tests/test_prices.py::test_discount"
UNITTEST = """\
import unittest
from shop.prices import total

class Totals(unittest.TestCase):
    def test_discount(self):
        self.assertEqual(total([5, 7], 2), 10)

    def test_plain(self):
        self.assertEqual(total([5], 0), 5)

    def test_each(self):
        for number in (0, 1):
            with self.subTest(number=number):
                self.assertEqual(number, 0)

    @unittest.skip("later")
    def test_later(self):
        pass

class Unready(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        total(None, 0)

    def test_any(self):
        pass
"""


def test_results_have_values_frames_and_lines(repo):
    crash = "\n\ndef test_empty():\n    cheapest([])\n"
    repo.commit(BUGGY | {"tests/test_prices.py": BUGGY["tests/test_prices.py"] + crash})
    with project_of(repo) as opened:
        results, coverage = opened.results(), opened.check_runner.coverage(opened.base)
        assert opened.check_runner.coverage(opened.base, [FAILING]).keys() == {"", FAILING}
        assert len(opened.runs()) == 2
    assert "assert 14 == 10" in results[FAILING].message
    assert (results[FAILING].path, results[FAILING].line) == ("tests/test_prices.py", 4)
    assert places(results["tests/test_prices.py::test_empty"])[-1] == ("shop/prices.py", 11)
    assert coverage[FAILING]["shop/prices.py"] == {6, 7}
    assert coverage[""]["shop/prices.py"] >= {4, 10}


@pytest.mark.parametrize(
    "command",
    [
        f"env PYTHONPATH=. {sys.executable} -m pytest -q --deselect=nothing tests",
        "cd tests && PYTHONPATH=.. pytest -x --tb=no",
        "python -m pytest -p xdist -n 2",
        "make test",
        "make isolated",
    ],
)
def test_any_command_that_ends_in_pytest_gives_results(repo, command):
    need(*["make"] * command.startswith("make"))
    makefile = (
        "test:\n\tpython -m pytest\nisolated:\n\tPYTHONPATH=. python -I -m pytest -o pythonpath=.\n"
    )
    repo.commit(BUGGY | {"Makefile": makefile, "pytest.ini": "[pytest]\naddopts = -x\n"})
    with project_of(repo, test=[command]) as opened:
        assert list(opened.check_runner.run(opened.base, [FAILING]).results) == [FAILING]
        results = opened.results()
    assert sorted(statuses(results).values()) == ["failed", "passed", "passed"]
    assert "14 == 10" in results[FAILING].message


@pytest.mark.parametrize("command", ["python -m unittest discover -f -s tests", "python -m pytest"])
def test_unittest_cases_read_the_same_under_both_runners(repo, command):
    broken = "import shop.broken\n"
    files = {
        "tests/test_prices.py": UNITTEST,
        "tests/test_b.py": broken,
        "shop/broken.py": "\nx = (\n",
    }
    repo.commit(BUGGY | files)
    with project_of(repo, test=[command]) as opened:
        one = "tests/test_prices.py::Totals::test_discount"
        assert opened.check_runner.coverage(opened.base, [one])[one]["shop/prices.py"] == {6, 7}
        results = opened.results()
    assert statuses(results) == {
        "tests/test_b.py": "failed",
        "tests/test_prices.py::Totals::test_discount": "failed",
        "tests/test_prices.py::Totals::test_plain": "passed",
        "tests/test_prices.py::Totals::test_each": "failed",
        "tests/test_prices.py::Totals::test_later": "skipped",
        "tests/test_prices.py::Unready::test_any": "failed",
    }
    assert "14 != 10" in results[one].message
    assert results["tests/test_b.py"].kind == "load"
    assert places(results["tests/test_b.py"])[-1] == ("shop/broken.py", 2)


def test_hangs_and_crashes_are_located_and_the_other_tests_still_run(repo, monkeypatch):
    monkeypatch.setattr(timeouts, "FIRST_TEST", 0.4)
    names = {"spin": "while time: time.time()", "wait": "time.sleep(99)", "die": "os.abort()"}
    source = "import os, time\n" + "".join(f"def {n}():\n    {body}\n" for n, body in names.items())
    tests = "import trouble\n" + "".join(f"def test_{n}(): trouble.{n}()\n" for n in names)
    repo.commit({"trouble.py": source, "test_it.py": tests + "def test_fine(): pass\n"})
    with project_of(repo) as opened:
        results = opened.results()
    found = [results[f"test_it.py::test_{name}"] for name in names]
    assert [(r.hung, places(r)[-1][1]) for r in found] == [(True, 3), (True, 5), (False, 7)]
    assert results["test_it.py::test_fine"].passed


def test_a_test_that_leaves_with_status_zero_has_not_passed(repo):
    repo.commit({"test_it.py": "import os\ndef test_a(): os._exit(0)\ndef test_b(): pass\n"})
    with project_of(repo) as opened:
        assert list(statuses(opened.results()).values()) == ["failed", "passed"]


def test_a_broken_conftest_is_a_bug_with_a_place(repo):
    repo.commit(BUGGY | {"conftest.py": "import shop.prices\n", "shop/prices.py": "\n1 / 0\n"})
    with project_of(repo) as opened:
        [failure] = opened.verifier.failures
    assert (failure.kind, places(failure)[-1]) == ("load", ("shop/prices.py", 2))
    assert "ZeroDivisionError" in failure.message


def test_a_test_that_starts_pytest_itself_adds_no_results(repo):
    test = """\
import subprocess, sys
def test_outer(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert 0")
    assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 1
"""
    repo.commit({"test_it.py": test})
    with project_of(repo) as opened:
        assert statuses(opened.results()) == {"test_it.py::test_outer": "passed"}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-runner --all", "no-such-runner"),
        ("python -m no_such_runner", "No module named no_such_runner"),
        ("python -m pytest --no-such-option", "unrecognized arguments"),
        ("python -m pytest nowhere", "not found"),
    ],
)
def test_a_check_that_cannot_start_is_a_set_up_error(repo, command, cause):
    repo.commit(BUGGY)
    with project_of(repo, test=[command]) as opened, pytest.raises(UsageError, match=cause):
        fix_goal(opened.context)


def test_a_declared_package_that_is_missing_is_set_up_and_a_misspelt_one_is_a_bug(repo):
    repo.commit(BUGGY | {"shop/__init__.py": "import leftpad\n"})
    with project_of(repo) as opened:
        assert opened.targets == ["tests/test_prices.py"]
    repo.commit({"requirements.txt": "leftpad>=1\n"})
    with project_of(repo) as opened, pytest.raises(UsageError, match="leftpad"):
        fix_goal(opened.context)


def test_junit_xml_from_any_command_gives_results(repo):
    xml = """<testsuite><testcase classname="Cart" name="adds" time="0.5"/>
<testcase classname="Cart" name="sums"><failure message="3 != 4">at Cart.sum(Cart.java:2)</failure>
</testcase></testsuite>"""
    repo.commit({"canned.xml": xml, "src/Cart.java": "\n\n"})
    with project_of(repo, test=["mkdir out; cp canned.xml out/TEST-cart.xml; exit 1"]) as opened:
        results = opened.results()
    assert statuses(results) == {"Cart::adds": "passed", "Cart::sums": "failed"}
    assert places(results["Cart::sums"]) == [("src/Cart.java", 2)]
