import json

import pytest

from git_reaper.app.opening import open_project
from git_reaper.checks.detect import choose_checks
from git_reaper.languages.python import detect
from git_reaper.settings import Settings
from git_reaper.verify.goal import topic_of

TEST = "def test_it():\n    pass\n"


def package(**scripts):
    return json.dumps({"scripts": scripts})


PROJECTS = [
    ({"README.md": ""}, "", []),
    ({"test_it.py": TEST}, "", [("python -m pytest", "pytest")]),
    (
        {"api/pyproject.toml": "", "api/tests/test_it.py": TEST},
        "",
        [("python -m pytest (in api)", "pytest")],
    ),
    (
        {"manage.py": "", "blog/tests.py": "import django"},
        "",
        [("python manage.py test --noinput", "unittest")],
    ),
    (
        {"package.json": "\ufeff" + package(test="tsc && jest"), "yarn.lock": ""},
        "",
        [("yarn test", "jest")],
    ),
    ({"package.json": package(test="jest && eslint .")}, "", [("npm test", "jest")]),
    ({"package.json": package(test="NODE_OPTIONS=-x jest && tsc")}, "", [("npm test", "exit")]),
    (
        {
            "pnpm-workspace.yaml": "packages: [core]\n",
            "package.json": package(test="pnpm run unit && pnpm -r test", unit="vitest"),
            "core/package.json": package(test="node build.js"),
        },
        "",
        [("pnpm test", "vitest"), ("pnpm test (in core)", "exit")],
    ),
    ({"package.json": package(test="tsc && node dist/run.js")}, "", [("npm test", "exit")]),
    ({"package.json": package(test='echo "Error: no test specified" && exit 1')}, "", []),
    ({"Makefile": "GO = go\ntest:\n\t$(GO) test ./...\n"}, "", [("make test", "go")]),
    ({"Cargo.toml": "[workspace]", "a/Cargo.toml": ""}, "", [("cargo test --workspace", "cargo")]),
    (
        {"go.mod": "", "testdata/x/go.mod": ""},
        "fix lint errors",
        [("go vet ./...", "diagnostics"), ("go test ./...", "go")],
    ),
    ({"mypy.ini": "[mypy]", "src/a.py": ""}, "Add a flag", []),
    (
        {"mypy.ini": "[mypy]", "src/a.py": ""},
        "fix typecheck errors",
        [("mypy --no-pretty src", "diagnostics")],
    ),
    (
        {"package.json": package(lint="eslint --fix ."), ".eslintrc": ""},
        "fix lint errors",
        [("npx --no-install eslint .", "diagnostics")],
    ),
    (
        {
            "pnpm-workspace.yaml": "packages:\r\n  - 'apps/*'  # all\r\n  - '!apps/old'\r\n",
            "package.json": package(test="pnpm -r test"),
            "apps/web/package.json": package(test="vitest", types="tsc -p ."),
            "apps/old/package.json": package(test="jest"),
        },
        "fix typecheck errors",
        [("pnpm run types (in apps/web)", "diagnostics"), ("pnpm test (in apps/web)", "vitest")],
    ),
]


@pytest.mark.parametrize(("files", "task", "expected"), PROJECTS)
def test_checks_follow_from_the_project_s_files(repo, monkeypatch, files, task, expected):
    monkeypatch.setattr(detect, "python_name", lambda _: "python")
    store = open_project(repo.path).store
    tree = store.tree_of(repo.commit(files))
    checks = choose_checks(Settings(), store, tree, None, topic_of(task))
    assert [(str(check), check.runner) for check in checks] == expected
