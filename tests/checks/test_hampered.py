"""A result that the sandbox or the machine causes is named, and one that the code causes is not."""

import json

import pytest

from git_reaper.app.doctor.checks import try_checks
from git_reaper.app.opening import open_project
from git_reaper.checks.hampered import hampered, require_unhampered
from git_reaper.checks.report import Report
from git_reaper.checks.timeouts import timeouts_for
from git_reaper.errors import UsageError
from git_reaper.journal.recorder import Watcher
from git_reaper.records.results import Result
from git_reaper.sandbox import causes, mechanisms
from tests.checks.opened import install_node_tools, need, project_of, statuses, warm_go_cache

SIGNED = """\
import os, pytest
@pytest.mark.skipif(not os.environ.get("SECRET_KEY"), reason="optional")
def test_signed(): pass
@pytest.mark.skipif(True, reason="SECRET_KEY works differently on Windows")
def test_windows(): pass
def test_needs_it(): assert os.environ.get("SECRET_KEY")
def test_bug(): assert os.environ.get("OTHER_TOKEN", "") is None
def test_fine(): pass
"""
WHOLE_FILE = """\
import pytest, settings
if not settings.KEY:
    pytest.skip("optional", allow_module_level=True)
def test_it(): pass
"""


@pytest.fixture
def secrets(monkeypatch):
    monkeypatch.setenv("SECRET_KEY", "hunter2")
    monkeypatch.setenv("OTHER_TOKEN", "hunter3")


def examined(opened):
    report = opened.check_runner.run(opened.base)
    return report, hampered(report, opened.check_runner.sandbox, opened.context.store)


def test_tests_that_a_withheld_variable_changes_are_told_from_the_others(repo, secrets):
    settings = "import os\nKEY = os.environ.get('SECRET_KEY')\n"
    repo.commit({"test_a.py": SIGNED, "test_b.py": WHOLE_FILE, "settings.py": settings})
    with project_of(repo) as opened:
        report, found = examined(opened)
        with pytest.raises(UsageError, match=r"test_signed.*env SECRET_KEY`.*reaper\.leaveOut"):
            require_unhampered(report, opened.check_runner.sandbox, opened.context.store)
    assert set(found) == {"test_a.py::test_signed", "test_a.py::test_needs_it", "test_b.py"}
    assert "OTHER_TOKEN" not in str(found)
    assert report.status("test_b.py") == "skipped"
    with project_of(repo) as opened:
        assert opened.check_runner.recorded(opened.base) is None


def test_a_stored_skip_is_looked_at_again_once_the_user_has_the_variable(repo, monkeypatch):
    repo.commit({"test_a.py": SIGNED.partition("@pytest.mark.skipif(True")[0]})
    with project_of(repo) as opened:
        assert not examined(opened)[1]
    monkeypatch.setenv("SECRET_KEY", "hunter2")
    with project_of(repo) as opened:
        assert list(examined(opened)[1]) == ["test_a.py::test_signed"]


def test_doctor_says_ok_only_once_the_cause_is_mended(repo, secrets):
    repo.commit({"test_a.py": SIGNED.partition("@pytest.mark.skipif(True")[0]})

    def diagnosis():
        project = open_project(repo.path)
        found = try_checks(project, project.settings(), Watcher())
        [checks] = [one for one in found if one.topic == "checks"]
        return checks

    before = diagnosis()
    assert (before.status, "reaper.env SECRET_KEY" in before.remedy) == ("problem", True)
    repo.git("config", "--add", "reaper.env", "SECRET_KEY")
    assert diagnosis().text.endswith("1 passed, 0 failed")


def test_a_skip_for_a_withheld_variable_in_node(repo, secrets):
    need("node")
    test = """const { test, describe } = require("node:test");
    test("signed", { skip: !process.env.SECRET_KEY }, () => {});
    describe("group", { skip: !process.env.SECRET_KEY }, () => { test("inner", () => {}); });
    test("windows", { skip: "not here" }, () => {});"""
    repo.commit({"a.test.js": test})
    with project_of(repo, test=["node --test"]) as opened:
        report, found = examined(opened)
    assert set(found) == {"a.test.js::signed", "a.test.js::group"}
    assert report.results["a.test.js::windows"].message == "not here"


def test_a_skip_for_a_withheld_variable_in_go(repo, secrets):
    need("go")
    test = """package shop\nimport ("os"; "testing")
func TestSigned(t *testing.T) { if os.Getenv("SECRET_KEY") == "" { t.Skip() } }
func TestWindows(t *testing.T) { t.Skip("not here") }\n"""
    repo.commit({"go.mod": "module shop\ngo 1.21\n", "a_test.go": test})
    warm_go_cache(repo)
    with project_of(repo) as opened:
        report, found = examined(opened)
    assert list(found) == ["shop::TestSigned"]
    assert report.results["shop::TestWindows"].message.endswith("not here")


def test_what_is_left_out_counts_as_skipped(repo, secrets):
    repo.commit({"test_a.py": SIGNED, "more/test_b.py": "import absent\n"})
    names = ["test_a.py::test_signed", "test_a.py::test_needs_it", "test_a.py::test_f", "more/"]
    with project_of(repo, leave_out=names) as opened:
        report, found = examined(opened)
    assert not found
    assert [result.id for result in report.failures] == ["test_a.py::test_bug"]
    assert report.status("test_a.py::test_fine") == "passed"
    assert "reaper.leaveOut" in report.results["more/test_b.py"].message


def test_a_check_in_which_nothing_runs_has_no_failure(repo):
    whole = "import pytest\npytest.importorskip('absent')\n"
    repo.commit({"test_a.py": whole, "test_b.py": "def test_it(): open('ran', 'w')\n"})
    with project_of(repo, leave_out=["test_b.py"]) as opened:
        report, found = examined(opened)
        assert not (opened.check_runner.scratch.path / "ran").exists()
    assert statuses(report.results) == {"test_a.py": "skipped", "test_b.py::test_it": "skipped"}
    assert not found


@pytest.mark.parametrize("online", [True, False])
def test_errors_that_a_test_only_quotes_are_no_cause(repo, monkeypatch, online):
    monkeypatch.setattr(causes, "host_is_online", lambda: online)
    test = """\
import os
def test_quotes_a_write(): assert "" == "Read-only file system: '/etc/shop'"
def test_quotes_the_network(): assert "" == "Could not resolve host"
def test_offline(): raise OSError(101, os.strerror(101))
"""
    repo.commit({"test_a.py": test})
    with project_of(repo) as opened:
        if opened.check_runner.sandbox.mechanism not in ("bubblewrap", "landlock"):
            pytest.skip("the error's number is Linux's")
        report, found = examined(opened)
    assert len(report.failures) == 3
    assert list(found) == (["test_a.py::test_offline"] if online else [])


@pytest.mark.parametrize("layered", [True, False])
def test_vitest_checks_types_though_it_writes_to_node_modules(repo, monkeypatch, layered):
    if not layered:
        monkeypatch.setattr(mechanisms, "can_layer", lambda *_: False)
    package = {"type": "module", "scripts": {"test": "vitest run --typecheck"}}
    options = {"strict": True, "skipLibCheck": True, "module": "nodenext", "types": []}
    test = """import { expectTypeOf, test } from "vitest";
    import { price } from "./price.js";
    test("number", () => { expectTypeOf(price).toBeNumber(); });"""
    repo.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": json.dumps(package),
            "tsconfig.json": json.dumps({"compilerOptions": options}),
            "price.ts": "export const price = 1;\n",
            "price.test-d.ts": test,
        }
    )
    install_node_tools(repo)
    with project_of(repo) as opened:
        assert statuses(opened.results()) == {"price.test-d.ts::number": "passed"}
        broken = opened.check_runner.run(opened.tree({"price.ts": ("1", '"1"')}))
    assert broken.status("price.test-d.ts::number") == "failed"
    assert not list(repo.path.glob("node_modules/vitest/dist/*.tsbuildinfo"))


@pytest.mark.parametrize(
    ("path", "text", "problem"),
    [
        ("web/package.json", '{"scripts": {"test": "jest"},}', "not valid JSON"),
        ("web/package.json", "[]", "not a JSON object"),
        ("web/package.json", '{"workspaces": true}', "list of folders"),
        ("web/package.json", '{"workspaces": {"packages": 1}}', "list of folders"),
        ("web/package.json", '{"scripts": ["jest"]}', "names to commands"),
        ("web/parts/a/package.json", "<<<<<<<", "not valid JSON"),
        ("web/pnpm-workspace.yaml", "packages:\n<<<<<<< HEAD\n  - a\n", "list folders"),
    ],
)
def test_a_broken_manifest_is_named(repo, path, text, problem):
    sound = {"pytest.ini": "", "test_a.py": "", "web/package.json": '{"workspaces": ["parts/*"]}'}
    repo.commit(sound | {path: text})
    with pytest.raises(UsageError, match=f"{path}: .*{problem}"), project_of(repo):
        pass


def test_only_a_timing_cuts_a_test_short():
    assert timeouts_for(None, [], None, False).test > 120
    results = [
        Result(id="quick", status="passed", seconds=0.1),
        Result(id="busy", status="passed", seconds=22),
        Result(id="failing", status="failed", seconds=0.1),
    ]
    limits = timeouts_for(Report(tree="", seconds=23), results, None, False)
    assert limits.tests["quick"] < 5 < 22 < limits.tests["busy"]
    assert "failing" not in limits.tests
    assert limits.test > 100
