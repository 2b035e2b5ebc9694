"""Reads `package.json`: its scripts, its workspaces and its package manager."""

import json
import posixpath
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from git_reaper.checks.manifests import Manifests, upwards
from git_reaper.errors import UsageError
from git_reaper.records.text import one_line

_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn) +(?:(?:-s|--silent|run|run-script) +)*([\w:.-]+)")
_LOCKS = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn"}


def read_package(manifests: Manifests, folder: str) -> dict[str, Any]:
    """A broken one counts as empty, since a patch may leave it so. See `require_package`."""
    try:
        return require_package(manifests, folder)
    except UsageError:
        return {}


def require_package(manifests: Manifests, folder: str) -> dict[str, Any]:
    """Return the folder's `package.json`, or raise if checks cannot be chosen from it."""
    try:
        package: dict[str, Any] = json.loads(manifests.text(folder, "package.json"))
        problem = _wrong_shape(package)
    except (ValueError, RecursionError) as error:
        problem = f"it is not valid JSON ({error})"
    if problem:
        raise _unreadable(folder, "package.json", problem)
    return package


def scripts_of(manifests: Manifests, folder: str) -> dict[str, str]:
    scripts = read_package(manifests, folder).get("scripts")
    return {name: str(text) for name, text in scripts.items()} if isinstance(scripts, dict) else {}


def package_manager(manifests: Manifests, folder: str) -> str:
    for above in upwards(folder):
        declared = str(read_package(manifests, above).get("packageManager", "")).partition("@")[0]
        if declared in ("npm", "pnpm", "yarn"):
            return declared
        for lock, manager in _LOCKS.items():
            if manifests.has(above, lock):
                return manager
    return "npm"


def workspaces(manifests: Manifests, folder: str) -> list[str]:
    """Return the packages of an npm, Yarn or pnpm workspace. Raise if any is unreadable."""
    globs = list(_workspace_globs(require_package(manifests, folder)))
    globs += _pnpm_globs(manifests, folder)
    members = [
        member
        for member in manifests.folders_with("package.json")
        if member != folder and _is_member(posixpath.relpath(member or ".", folder or "."), globs)
    ]
    for member in members:
        require_package(manifests, member)
    return members


def _pnpm_globs(manifests: Manifests, folder: str) -> list[str]:
    text = manifests.text(folder, "pnpm-workspace.yaml")
    if not (listing := re.search(r"^packages:(.*(?:\n[ \t#-].*|\n$)*)", text, re.M)):
        return []
    entries = re.sub(r"#.*", "", listing[1]).strip()
    if not entries.startswith(("-", "[")):
        raise _unreadable(folder, "pnpm-workspace.yaml", "`packages` should list folders")
    return re.findall(r"[!\w.*@][^\s,'\"\]]*", entries)


def started_scripts(command: str, folder: str, manifests: Manifests) -> list[str]:
    scripts = scripts_of(manifests, folder)
    return [scripts.get(name, "") for name in script_names(command, scripts)]


def script_names(command: str, scripts: Mapping[str, str]) -> list[str]:
    """Return the names of the scripts that a command asks for. `npm t` is short for `npm test`."""
    names = _SCRIPT.findall(command)
    return ["test" if name in ("t", "tst") and name not in scripts else name for name in names]


def _unreadable(folder: str, name: str, problem: str) -> UsageError:
    path = one_line(posixpath.join(folder, name))
    remedy = "Correct it, or name the checks with --test or `git config reaper.test`."
    return UsageError(f"No check can be chosen from {path}: {problem}. {remedy}")


def _workspace_globs(package: dict[str, Any]) -> Any:
    declared = package.get("workspaces") or []
    return declared.get("packages", []) if isinstance(declared, dict) else declared


def _wrong_shape(package: object) -> str | None:
    if not isinstance(package, dict):
        return "it is not a JSON object"
    scripts, globs = package.get("scripts") or {}, _workspace_globs(package)
    if not isinstance(scripts, dict) or not isinstance(scripts.get("test", ""), str):
        return '"scripts" should map names to commands'
    if not isinstance(globs, list) or not all(isinstance(glob, str) for glob in globs):
        return '"workspaces" should be a list of folders'
    return None


def _is_member(folder: str, globs: list[str]) -> bool:
    member = False
    for glob in globs:
        pattern = posixpath.normpath(glob.removeprefix("!"))
        same_depth = "**" in pattern or pattern.count("/") == folder.count("/")
        if same_depth and fnmatchcase(folder, pattern):
            member = not glob.startswith("!")
    return member
