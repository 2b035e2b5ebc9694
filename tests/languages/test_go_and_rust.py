"""Shapes that real Go modules and Rust crates have."""

import subprocess

from git_reaper.app.locate import find_suspects
from git_reaper.checks.report import Report
from git_reaper.locate.signals import tracing
from git_reaper.records.results import Result
from tests.checks.opened import need, places, project_of, statuses, warm_go_cache

MODULE = {"go.mod": "module shop\n\ngo 1.21\n"}
NOISY = """\
package shop

import ("fmt"; "os"; "testing")

func TestRecovers(t *testing.T) { fmt.Println("panic: logged by a handler") }
func TestQuotes(t *testing.T) { t.Log("\\n=== RUN   TestInner\\n--- FAIL: TestInner (0.00s)") }
func TestExits(t *testing.T) { os.Exit(1) }
func TestLast(t *testing.T) {}
"""


def test_go_tells_what_tests_print_from_what_happens_to_them(repo):
    need("go")
    broken = {f"{n}/{n}.go": f"package {n}\n\nvar V = missing_{n}\n" for n in "ab"}
    repo.commit(MODULE | broken | {"s_test.go": NOISY})
    warm_go_cache(repo)
    with project_of(repo) as opened:
        results = opened.results()
    assert statuses(results) == {
        "shop::TestRecovers": "passed",
        "shop::TestQuotes": "passed",
        "shop::TestExits": "failed",
        "shop::TestLast": "passed",
        "shop/a": "failed",
        "shop/b": "failed",
    }
    assert places(results["shop/a"]) == [("a/a.go", 3)]


def test_an_ignored_go_workspace_joins_the_modules(repo):
    need("go")
    test = 'package app\n\nimport ("shop"; "testing")\n\nfunc TestA(t *testing.T) { shop.F() }\n'
    files = {"app/go.mod": "module app\n\ngo 1.21\n", "app/a_test.go": test}
    files |= {"lib/go.mod": MODULE["go.mod"], "lib/s.go": "package shop\n\nfunc F() {}\n"}
    repo.commit(files | {".gitignore": "go.work\n"})
    (repo.path / "go.work").write_text("go 1.21\n\nuse ./app\nuse ./lib\n")
    warm_go_cache(repo)
    with project_of(repo) as opened:
        assert statuses(opened.results()) == {"app::TestA": "passed", "shop": "passed"}


HANDLERS = """\
package shop

var handlers = map[bool]func(int) int{
	true: func(n int) int {
		return -n
	},
}

func Same(n int) int {
	if handler := handlers[n == 90]; handler != nil {
		return handler(n)
	}
	return n
}
"""
TABLE = """\
package shop

import ("fmt"; "testing")

func TestTable(t *testing.T) {
	for n := 0; n < 100; n++ {
		t.Run(fmt.Sprint("group/[a|", n), func(t *testing.T) {
			if Same(n) != n { t.Fail() }
		})
	}
}
"""


def test_go_traces_a_late_failing_case_and_its_neighbours_into_a_closure(repo):
    need("go")
    repo.commit(MODULE | {"s.go": HANDLERS, "s_test.go": TABLE})
    warm_go_cache(repo)
    with project_of(repo) as opened:
        coverage = opened.check_runner.coverage(opened.base)
        assert opened.targets
        suspects = {suspect.start: suspect for suspect in find_suspects(opened.context)}
    failing, passing = (coverage[f"shop::TestTable/group/[a|{n}"]["s.go"] for n in (90, 91))
    assert (failing & {5, 13}, passing & {5, 13}) == ({5}, {13})
    assert "shop::TestTable" not in coverage
    assert any("is run by 1 of 1 failing and 0 of" in why for why in suspects[3].reasons)


def manifest(name, edition="2021"):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "{edition}"\n'


MEMBER = """\
/// ```
/// assert_eq!(member::one(), 2);
/// ```
/// ```compile_fail
/// member::none();
/// ```
pub fn one() -> i32 { 1 }
#[test]
fn is_two() { assert_eq!(one(), 2); }
"""
WORKSPACE = {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": manifest("shop")
    + '[workspace]\nmembers = ["member"]\n[[test]]\nname = "plain"\nharness = false\n',
    "src/lib.rs": """\
#[test]
fn errors_hold_no_stack() {
    assert_eq!(std::backtrace::Backtrace::capture().to_string(), "disabled backtrace");
}
""",
    "tests/plain.rs": "fn main() { assert!(true); }\n",
    "member/Cargo.toml": manifest("member", "2024"),
    "member/src/lib.rs": MEMBER,
}
DOCTEST = "member-doc::member/src/lib.rs - one"


def test_cargo_reports_all_of_a_workspace_whose_lock_file_is_ignored(repo, monkeypatch):
    need("cargo")
    monkeypatch.delenv("RUST_BACKTRACE", raising=False)
    repo.commit(WORKSPACE)
    subprocess.run(["cargo", "generate-lockfile", "-q", "--offline"], cwd=repo.path, check=True)
    with project_of(repo, test=["cargo test --workspace --locked"]) as opened:
        results = opened.results()
        broken = opened.tree({"tests/plain.rs": ("true", "false")})
        regressed = opened.check_runner.run(broken).results["plain"]
        chosen = opened.check_runner.run(opened.base, [DOCTEST], fresh=True)
    assert statuses(results) == {
        "member::is_two": "failed",
        "shop::errors_hold_no_stack": "passed",
        "plain": "passed",
        DOCTEST: "failed",
        f"{DOCTEST} (2)": "passed",
    }
    assert places(results["member::is_two"]) == [("member/src/lib.rs", 9)]
    assert (regressed.status, places(regressed)) == ("failed", [("tests/plain.rs", 1)])
    assert statuses(chosen.results) == {DOCTEST: "failed"}
    assert "is_two" not in chosen.output


def test_subtests_leave_room_for_other_tests_in_a_trace():
    names = ["TestAll", *(f"TestAll/{n}" for n in range(500)), "TestOther"]
    results = {f"p::{name}": Result(id=f"p::{name}", status="passed") for name in names}
    failure = results["p::TestAll"] = Result(id="p::TestAll", status="failed")
    assert "p::TestOther" in tracing.tests_to_trace(Report(tree="", results=results), [failure])
