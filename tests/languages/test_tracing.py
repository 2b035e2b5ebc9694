"""Each test's lines, in the source's own numbering."""

import json

import pytest

from tests.checks.opened import install_node_tools, need, project_of, warm_go_cache

GO_SOURCE = """\
package shop

func Sign(n int) int {
	if n < 0 {
		return 1
	}
	return 1
}
"""
GO_TEST = """\
package shop

import "testing"

func TestSign(t *testing.T) {
	for name, n := range map[string]int{"below (0)": -1, "above": 1} {
		t.Run(name, func(t *testing.T) {
			if Sign(n) != n {
				t.Fail()
			}
		})
	}
}
"""


def test_go_traces_each_case_of_a_failing_test(repo):
    need("go")
    files = {"go.mod": "module shop\n\ngo 1.21\n", "s.go": GO_SOURCE, "s_test.go": GO_TEST}
    repo.commit(files)
    warm_go_cache(repo)
    with project_of(repo) as opened:
        coverage = opened.check_runner.coverage(opened.base)
    below, above = (coverage[f"shop::TestSign/{name}"]["s.go"] for name in ("below_(0)", "above"))
    assert (below & {5, 7}, above & {5, 7}) == ({5}, {7})


SIGN = "function sign(n) {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n}\n"
CASES = """
describe("sign", () => {
  it("below", () => { sign(-1); });
  it("above", () => { sign(1); });
});
"""
REQUIRED = {"s.js": f"\n\n\n{SIGN}exports.sign = sign;\n"}
REQUIRE = 'const { sign } = require("./s.js");\n'
PROJECTS = {
    "node --test": REQUIRED
    | {"s.test.js": f'{REQUIRE}const {{ describe, it }} = require("node:test");{CASES}'},
    "jest": REQUIRED | {"s.test.js": REQUIRE + CASES},
    "mocha s.test.js": REQUIRED | {"s.test.js": REQUIRE + CASES},
    "nyc --no-produce-source-map mocha s.test.js": REQUIRED | {"s.test.js": REQUIRE + CASES},
    "vitest run --globals": {
        "s.ts": "type Unused = {\n  n: 1;\n};\nexport " + SIGN.replace("(n)", "(n: number)"),
        "s.test.js": f'import {{ sign }} from "./s";{CASES}',
    },
}


@pytest.mark.parametrize("script", PROJECTS)
def test_javascript_and_typescript(repo, script):
    need("npm", script.split()[0])
    package = {"package.json": json.dumps({"scripts": {"test": script}})}
    repo.commit(PROJECTS[script] | package | {".gitignore": "node_modules\n"})
    install_node_tools(repo)
    with project_of(repo) as opened:
        coverage = opened.check_runner.coverage(opened.base)
    source = next(iter(PROJECTS[script]))
    below, above = (coverage[f"s.test.js::sign > {name}"][source] for name in ("below", "above"))
    assert (below & {6, 8}, above & {6, 8}) == ({6}, {8})


def test_lines_that_the_compiler_joins_are_told_apart_in_a_dom_environment(repo):
    need("npm", "vitest")
    source = "export const sign = (n: number) =>\n  n < 0\n    ? -1\n    : 1;\n"
    script = "vitest run --globals --environment ./dom.mjs"
    package = {
        "package.json": json.dumps({"scripts": {"test": script}}),
        "dom.mjs": 'export default { transformMode: "web", setup: () => ({ teardown() {} }) };\n',
    }
    files = PROJECTS["vitest run --globals"] | {"s.ts": source, ".gitignore": "node_modules\n"}
    repo.commit(files | package)
    install_node_tools(repo)
    with project_of(repo) as opened:
        coverage = opened.check_runner.coverage(opened.base)
    below, above = (coverage[f"s.test.js::sign > {name}"]["s.ts"] for name in ("below", "above"))
    assert (below - {1}, above - {1}) == ({2, 3}, {2, 4})
