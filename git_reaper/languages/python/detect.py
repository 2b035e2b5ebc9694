"""Finds a Python project's test commands, type checkers and linters."""

import re
import shlex

from git_reaper.checks.diagnostics import INDENTED, PLACE
from git_reaper.checks.manifests import Manifests, outermost, upwards, within
from git_reaper.languages.python.environment import python_name
from git_reaper.languages.toolchain import Commands, Linter
from git_reaper.records.results import Topic
from git_reaper.sandbox.sandbox import Sandbox

# Pyright names its rule at the end of a complaint's last line.
_RULE = r"(?:(?=(?:.*\n[ \xa0]+(?!\S+:\d+:\d+ - )(?=\S))*+.* \((?P<code>report\w+)\)$)|)"
LINTERS = [
    Linter(
        "mypy",
        r"d?mypy",
        ("types",),
        gave_up="errors prevented further checking|INTERNAL ERROR",
        cache_variable="MYPY_CACHE_DIR",
    ),
    Linter(
        "pyright",
        r"(?:based)?pyright",
        ("types",),
        complaint=rf"^ +{PLACE}:\d+ - (?P<level>error|warning): {_RULE}(?P<text>.*){INDENTED}",
    ),
    Linter("ruff", r"(?:ruff(?! +format)|flake8)", ("lint",)),
]
_LINTER_SETTINGS = {  # the tool's own settings files, and its section in shared ones
    "mypy": (("mypy.ini", ".mypy.ini"), r"^\[+(?:tool\.)?mypy"),
    "pyright": (("pyrightconfig.json",), r"^\[+tool\.pyright"),
    "ruff": (("ruff.toml", ".ruff.toml"), r"^\[+tool\.ruff"),
}
_SHARED = ("pyproject.toml", "setup.cfg")
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "setup.py")
_TEST_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py")
_DJANGO_SETTINGS = re.compile(r"""(?:DJANGO_SETTINGS_MODULE *= *|--settings[= ])["']?(\w[\w.]*)""")
_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_?[^/]*|[^/]*_test)\.py$")


def test_commands(manifests: Manifests, sandbox: Sandbox) -> Commands:
    tests = [path for path in manifests.paths if path.endswith(".py") and _PYTHON_TEST.search(path)]
    projects = outermost(manifests.folders_with(*_SETTINGS, "pytest.ini", "manage.py"))
    holding = [folder for folder in projects if any(within(path, folder) for path in tests)]
    if tests and not holding:
        holding = [""]
    for folder in holding:
        own = [path for path in tests if within(path, folder)]
        yield from _python_project(manifests, sandbox, folder, own)


def _python_project(
    manifests: Manifests, sandbox: Sandbox, folder: str, tests: list[str]
) -> Commands:
    declared = manifests.text(folder, *_SETTINGS, "requirements.txt", "requirements-dev.txt")
    configured = manifests.has(folder, "pytest.ini", "conftest.py", "tests/conftest.py")
    if configured or "pytest" in declared:
        yield _pytest(sandbox), folder
    elif sites := [site for site in manifests.folders_with("manage.py") if within(site, folder)]:
        yield from ((f"{python_name(sandbox)} manage.py test --noinput", site) for site in sites)
    elif script := next((name for name in _TEST_SCRIPTS if manifests.has(folder, name)), None):
        yield f"{python_name(sandbox)} {script}", folder
    elif settings := _DJANGO_SETTINGS.search(declared):
        yield f"{python_name(sandbox)} -m django test --noinput --settings={settings[1]}", folder
    elif _needs_pytest(sample := manifests.text("", *tests[:8])) or _has_pytest(sandbox):
        if re.search(r"def test|TestCase|pytest", sample):
            yield _pytest(sandbox), folder
    elif "unittest" in sample:
        yield (
            f"{python_name(sandbox)} -m unittest discover{_start(manifests, folder, tests)}",
            folder,
        )


def _needs_pytest(sample: str) -> bool:
    return (
        re.search(r"^(?:import pytest|from pytest|(?:async )?def test)", sample, re.M) is not None
    )


def _has_pytest(sandbox: Sandbox) -> bool:
    probe = "import importlib.util as u, sys; sys.exit(not u.find_spec('pytest'))"
    return sandbox.run(f'{python_name(sandbox)} -c "{probe}"', timeout=60).status == 0


def _pytest(sandbox: Sandbox) -> str:
    return f"{python_name(sandbox)} -m pytest"


def _start(manifests: Manifests, folder: str, tests: list[str]) -> str:
    """Discovery enters only packages, so name the folder of the tests if it is none."""
    for above in upwards(tests[0].rpartition("/")[0]):
        if above != folder and within(above, folder) and not manifests.has(above, "__init__.py"):
            return f" -s {shlex.quote(above.removeprefix(folder).lstrip('/'))}"
    return ""


def linter_commands(manifests: Manifests, topic: Topic) -> Commands:
    for tool in (linter.name for linter in LINTERS if topic in linter.topics):
        own, section = _LINTER_SETTINGS[tool]
        folders = [
            folder
            for folder in manifests.folders_with(*own, *_SHARED)
            if manifests.has(folder, *own)
            or re.search(section, manifests.text(folder, *_SHARED), re.M)
        ]
        if not folders and _is_dependency(tool, manifests):
            folders = [""]
        for folder in outermost(folders):
            yield _linter_command(tool, manifests, folder), folder


def _is_dependency(tool: str, manifests: Manifests) -> bool:
    names = (*_SHARED, "requirements.txt", "requirements-dev.txt", ".pre-commit-config.yaml")
    return re.search(rf"\b{tool}\b", manifests.text("", *names)) is not None


def _linter_command(tool: str, manifests: Manifests, folder: str) -> str:
    if tool != "mypy":
        return "ruff check --no-fix ." if tool == "ruff" else "pyright"
    settings = manifests.text(folder, *_LINTER_SETTINGS[tool][0], *_SHARED)
    section = re.search(r"^\[(?:tool\.)?mypy\](?:\n(?!\[).*)*", settings, re.M)
    names_files = section and re.search(r"^(?:files|packages|modules) *=", section[0], re.M)
    has_source = any(path.startswith(f"{folder}/src/".lstrip("/")) for path in manifests.paths)
    return "mypy --no-pretty" + ("" if names_files else " src" if has_source else " .")


def version_command(manifests: Manifests, sandbox: Sandbox) -> str | None:
    used = any(path.endswith(".py") for path in manifests.paths)
    return f"{python_name(sandbox)} --version" if used else None
