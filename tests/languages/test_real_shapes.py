"""Projects set up as real ones are."""

import json

import pytest

from git_reaper.checks.logs import localised
from git_reaper.checks.stacks import headline
from git_reaper.records.text import saved_text
from tests.checks.opened import install_node_tools, need, places, project_of, statuses
from tests.projects import Repo

CMAKE = """\
cmake_minimum_required(VERSION 3.16)
project(shop C)
enable_testing()
add_executable(check check.c)
add_test(NAME adds COMMAND check 5)
add_test(NAME halves COMMAND check 4)
add_test(NAME later COMMAND check 0)
set_tests_properties(later PROPERTIES DISABLED TRUE)
"""
CHECK = """\
#include <assert.h>
#include <stdlib.h>
int main(int n, char **given) { assert(atoi(given[1]) == 5); }
"""
SUITE = """\
describe("cart", () => {
  it("adds", () => {});
  it("halves", () => { throw new Error("not half"); });
  it.skip("later", () => {});
});
"""


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts}), ".gitignore": "node_modules\n*.xml\n"}


def test_cmake_gives_a_result_for_each_test_though_make_has_a_demo(repo):
    need("cmake", "cc")
    repo.commit({"CMakeLists.txt": CMAKE, "check.c": CHECK, "Makefile": "test:\n\techo demo\n"})
    with project_of(repo) as opened:
        results = opened.results()
    assert statuses(results) == {"adds": "passed", "halves": "failed", "later": "skipped"}
    assert places(results["halves"]) == [("check.c", 3)]


@pytest.mark.parametrize(
    "scripts",
    [
        {"test": "npm run test:unit", "test:unit": "mocha --bail -R dot *.test.js"},
        {"test": "vitest run --globals --reporter=junit --outputFile=r.xml"},
    ],
)
def test_scripts_with_reporters_of_their_own(repo, scripts):
    need("npm", "mocha")
    repo.commit(package(**scripts) | {"cart.test.js": SUITE})
    install_node_tools(repo)
    with project_of(repo) as opened:
        results = opened.results()
    expected = {"adds": "passed", "halves": "failed", "later": "skipped"}
    assert statuses(results) == {f"cart.test.js::cart > {n}": s for n, s in expected.items()}
    assert places(results["cart.test.js::cart > halves"]) == [("cart.test.js", 3)]


def test_a_nested_work_tree_uses_the_packages_above_it_and_its_own_code(repo):
    need("node")
    test = "require('node:test')('it', () => require('node:assert').equal(require('lib'), 2));\n"
    files = {"lib/index.js": "module.exports = 1;\n", "a.test.js": test}
    repo.commit(package(test="node --test") | files | {".gitignore": "node_modules\n.trees\n"})
    (repo.path / "node_modules").mkdir()
    (repo.path / "node_modules/lib").symlink_to("../lib")
    repo.git("worktree", "add", "-q", ".trees/topic")
    nested = Repo(repo.path / ".trees/topic")
    nested.write({"lib/index.js": "module.exports = 2;\n"})
    with project_of(nested) as opened:
        assert statuses(opened.results()) == {"a.test.js::it": "passed"}


def test_ruffs_preview_gives_each_diagnostic(repo):
    repo.commit(
        {"ruff.toml": "preview = true\nlint.select = ['F']\n", "a.py": "import os\nx = y\n"}
    )
    with project_of(repo, "fix lint errors") as opened:
        assert [target.line for target in opened.verifier.targets] == [1, 2]


def test_a_test_command_runs_where_it_was_typed(repo):
    repo.commit({"api/answer": "42\n"})
    assert repo.json("fix", "--test", "grep 42 answer", cwd="api")["outcome"] == "clean"


def test_a_plugins_name_is_not_the_failure():
    floor = "FAIL Required test coverage of 100% not reached. Total coverage: 80.00%"
    assert headline(f"plugins: cov-7.0.0, rerunfailures-16.1\n..\n{floor}\n2 passed\n") == floor


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_log_as_it_was_saved(encoding):
    saved = "^[[31mFAILED^[[0m test_café_fermé\r\n".encode(encoding)
    assert localised(saved_text(saved), []) == "FAILED test_café_fermé\n"


def test_a_failed_install_is_a_set_up_error(repo):
    repo.commit({"a.py": ""})
    done = repo.reaper("fix", "--test", "python -m pip install --no-index absent && echo tests")
    assert done.returncode == 2 and "No matching distribution" in done.stderr
