"""Test runners in the middle of a package's script."""

import pytest

from tests.checks.opened import install_node_tools, need, places, project_of, statuses
from tests.languages.test_real_shapes import package

PASSES = 'it("adds", () => {});\n'
FAILS = 'it("halves", () => { throw new Error("not half"); });\nit.skip("later", () => {});\n'
AVA = """\
import test from "ava";
test("adds", (t) => t.pass());
test("halves", (t) => t.is(3, 2));
test.todo("later");
"""


def results_of(repo, script, files):
    repo.commit(package(test=script) | files)
    install_node_tools(repo)
    with project_of(repo) as opened:
        return opened.results()


@pytest.mark.parametrize("runner", ["jest", "mocha", "vitest run --globals"])
def test_every_run_of_the_runner_is_read(repo, runner):
    need("npm", runner.split()[0])
    script = f"{runner} a.test.js && {runner} b.test.js && echo built"
    assert statuses(results_of(repo, script, {"a.test.js": PASSES, "b.test.js": FAILS})) == {
        "a.test.js::adds": "passed",
        "b.test.js::halves": "failed",
        "b.test.js::later": "skipped",
    }


def test_a_later_step_that_fails_is_a_failure(repo):
    need("npm", "mocha")
    results = results_of(repo, "mocha a.test.js && exit 3", {"a.test.js": PASSES})
    assert statuses(results) == {"a.test.js::adds": "passed", "$ npm test": "failed"}


def test_ava_gives_each_test_and_each_file_that_does_not_load(repo):
    need("npm", "ava")
    files = {"a.test.mjs": AVA, "b.test.mjs": f'{AVA}throw new Error("no");\n'}
    results = results_of(repo, "ava && echo built", files)
    assert {name: s for name, s in statuses(results).items() if name.startswith("a.")} == {
        "a.test.mjs::adds": "passed",
        "a.test.mjs::halves": "failed",
        "a.test.mjs::later": "skipped",
    }
    halves = results["a.test.mjs::halves"]
    assert places(halves) == [("a.test.mjs", 3)]
    assert "- 3" in halves.message
    assert results["b.test.mjs"].kind == "load"


@pytest.mark.parametrize("command", ["pnpm test", "pnpm t", "pnpm run all"])
def test_pnpm_9_takes_no_options_after_its_short_command(repo, command):
    need("pnpm", "jest")
    repo.commit(package(test="jest", all="pnpm test") | {"a.test.js": PASSES})
    install_node_tools(repo)
    with project_of(repo, test=[command]) as opened:
        assert statuses(opened.results()) == {"a.test.js::adds": "passed"}


@pytest.mark.parametrize("code, status", [(0, "passed"), (1, "failed")])
def test_the_plain_command_decides_where_a_script_refuses_our_additions(repo, code, status):
    need("npm")
    wrapper = f'[ -z "$REAPER_REPORT" ] || {{ echo Refused; exit 2; }}\necho Ran; exit {code}\n'
    repo.commit(package(test="sh wrap jest") | {"wrap": wrapper})
    with project_of(repo) as opened:
        (result,) = opened.results().values()
    assert result.status == status and "Refused" not in result.detail
