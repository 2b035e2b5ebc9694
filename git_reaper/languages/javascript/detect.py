"""Finds a JavaScript project's test commands, type checker and linter."""

import re
import shlex

from git_reaper.checks.commands import expanded, starts, tools_in
from git_reaper.checks.diagnostics import INDENTED
from git_reaper.checks.manifests import Manifests, outermost, upwards
from git_reaper.languages.javascript.packages import (
    package_manager,
    read_package,
    scripts_of,
    workspaces,
)
from git_reaper.languages.javascript.runners import RUNNERS
from git_reaper.languages.toolchain import Commands, Linter
from git_reaper.records.results import Topic
from git_reaper.sandbox.sandbox import Sandbox

LINTERS = [
    Linter(
        "tsc",
        r"(?:vue-)?tsc",
        ("types", "build"),
        complaint=r"^(?P<path>\S.*?)(?:\(|:)(?P<line>\d+)[,:]\d+(?:\):| -) (?P<level>error) "
        rf"(?P<code>TS\d+): (?P<text>.*){INDENTED}",
        gave_up="heap out of memory",
        syntax_error=r"\[TS1(?:00\d|1[0-3]\d|16[01]|43[45])\]$",
    ),
    Linter(
        "eslint",
        "eslint",
        ("lint",),
        section=r"^(?P<path>\S.*)(?P<rows>(?:\n +\d+:\d+ +(?:error|warning) .*)+)",
        complaint=r"^ +(?P<line>\d+):\d+ +(?P<level>error|warning) +(?P<text>.*?)"
        r"(?:  +(?P<code>[\w@/-]+))?$",
    ),
]
_ESLINT_SETTINGS = tuple(
    [f"eslint.config.{end}" for end in ("js", "mjs", "cjs", "ts", "mts")]
    + [f".eslintrc{end}" for end in ("", ".js", ".cjs", ".json", ".yml", ".yaml")]
)
_EXEC = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run"}
_SCRIPT_NAME = re.compile(r"type|tsc|lint|check")
_REWRITES = re.compile(r"--(?:fix|write|watch)\b| -w\b")


def test_commands(manifests: Manifests, _: Sandbox) -> Commands:
    def tested(folder: str) -> bool:
        script = scripts_of(manifests, folder).get("test")
        return script is not None and "no test specified" not in script

    for top in outermost(manifests.folders_with("package.json")):
        members = list(filter(tested, workspaces(manifests, top)))
        # The top's script may only start the members', or it may run tests that they do not.
        own = expanded(scripts_of(manifests, top).get("test", ""), manifests, top)
        wanted = tested(top) and (not members or any(starts(own, runner) for runner in RUNNERS))
        for folder in [top, *members] if wanted else members:
            yield f"{package_manager(manifests, folder)} test", folder


def linter_commands(manifests: Manifests, topic: Topic) -> Commands:
    def set_up(tool: str, folders: list[str]) -> list[tuple[str, str]]:
        return [(command, f) for f in folders if (command := _linter_command(tool, manifests, f))]

    for top in outermost(manifests.folders_with("package.json")):
        for tool in (linter.name for linter in LINTERS if topic in linter.topics):
            yield from set_up(tool, workspaces(manifests, top)) or set_up(tool, [top])


def _linter_command(tool: str, manifests: Manifests, folder: str) -> str:
    """Prefer the package's own script, unless it changes files."""
    manager = package_manager(manifests, folder)
    for name in sorted(filter(_SCRIPT_NAME.search, scripts_of(manifests, folder)), key=len):
        script = f"{manager} run {shlex.quote(name)}"
        text = expanded(script, manifests, folder)
        if tools_in(text) == [tool] and not _REWRITES.search(text):
            return script
    if tool == "tsc" and manifests.has(folder, "tsconfig.json"):
        solution = '"references"' in manifests.text(folder, "tsconfig.json")
        return f"{_EXEC[manager]} tsc {'--build' if solution else '--noEmit'}"
    configured = manifests.has(folder, *_ESLINT_SETTINGS) or "eslintConfig" in read_package(
        manifests, folder
    )
    inherited = any(manifests.has(above, *_ESLINT_SETTINGS) for above in upwards(folder))
    return f"{_EXEC[manager]} eslint ." if tool == "eslint" and (configured or inherited) else ""
