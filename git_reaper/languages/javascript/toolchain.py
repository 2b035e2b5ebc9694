"""How JavaScript and TypeScript projects are tested and checked."""

import json
import re

from git_reaper.checks.configuration import SettingsFile, picked
from git_reaper.languages.javascript import detect, packages, runners
from git_reaper.languages.javascript.installation import NodeInstallation
from git_reaper.languages.javascript.node_modules import NodeEnvironment
from git_reaper.languages.toolchain import Host, Stack, Toolchain

_CHECKING_SCRIPT = re.compile(r"(?:pre|post)?(?:test|lint|type|check|tsc|build)")
_FOR_TESTS = (
    r"(?:ava|jest|vitest|vite|babel)\.(?:config|workspace)\.\w+|\.(?:babelrc|mocharc)(?:\.\w+)?"
    r"|pnpm-workspace\.yaml|\.npmrc"
)
_FOR_LINTERS = (
    r"eslint\.config\.\w+|\.eslintrc(?:\.\w+)?|\.eslintignore|[jt]sconfig(?:\.[\w.-]+)?\.json"
)
_FRAME = (
    r"^\s*at (?:async )?(?:(?P<symbol>[^(\n]+) \()?(?P<path>[^\n]+?):(?P<line>\d+):\d+\)?(?: \{)?$"
)


def _settings(file: SettingsFile) -> list[object]:
    if file.name != "package.json":
        return [file.text] if file.is_named(_FOR_TESTS, _FOR_LINTERS) else []
    package = json.loads(file.text or "{}")
    scripts = package.get("scripts", {}).items()
    checking = {name: line for name, line in scripts if _CHECKING_SCRIPT.match(name)}
    return [checking, picked(package, ("jest", "eslintConfig", "eslintIgnore", "mocha", "ava"))]


TOOLCHAIN = Toolchain(
    runners=runners.RUNNERS,
    linters=detect.LINTERS,
    test_commands=detect.test_commands,
    linter_commands=detect.linter_commands,
    version_command=lambda files, _: (
        "node --version" if files.folders_with("package.json") else None
    ),
    scripts=packages.started_scripts,
    settings=_settings,
    stacks=[Stack(_FRAME, loose=True)],
    library_paths="node_modules",
    refusals=[
        r".*(?:Missing script|ERR_PNPM_NO_\w+|Command \S+ not found|Couldn't find a script).*",
        r".*(?:could not determine executable|npx canceled|Could not read package\.json).*",
        r".*(?:ESLint couldn't find|error TS(?:5023|5057|5058|18003)).*",
    ],
    missing_package=r"""Cannot find (?:module|package) ['"](@[\w.-]+/[\w.-]+|\w[\w-]*)""",
    declaring_files=r"package\.json",
    host=Host(
        programs=("node",),
        home_folders=".bun .cache/node/corepack .deno .fnm .local/share/fnm .local/share/pnpm"
        " .nvm .volta Library/pnpm",
        path_variables="NODE_PATH NVM_DIR",
        unattended={
            "npm_config_update_notifier": "false",
            "pnpm_config_verify_deps_before_run": "false",
        },
        offline={"npm_config_offline": "true"},
        caches={"npm_config_cache": "npm"},
    ),
    environment=NodeEnvironment,
    installation=NodeInstallation,
    choose_installer=packages.package_manager,
)
