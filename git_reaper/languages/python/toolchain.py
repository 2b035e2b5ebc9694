"""How Python projects are tested and checked."""

import configparser
import tomllib

from git_reaper.checks.configuration import SettingsFile, picked
from git_reaper.languages.python import detect, runner
from git_reaper.languages.python.environment import PythonEnvironment, check_imports
from git_reaper.languages.python.installation import PythonInstallation, choose_installer
from git_reaper.languages.python.rebuild import CANNOT_REBUILD
from git_reaper.languages.toolchain import Host, Stack, Toolchain

_TEST_TOOLS = ("pytest", "coverage", "tox")
_NOT_INSTALLED = (
    r"\s*ERROR: No matching distribution found.*"
    r"|.*(?:Network connectivity is disabled|because the network was disabled).*"
)
_LINTERS = ("mypy", "pyright", "basedpyright", "ruff", "flake8")


def _settings(file: SettingsFile) -> list[object]:
    tools = (*_TEST_TOOLS, *_LINTERS) if file.lints else _TEST_TOOLS
    if file.name == "pyproject.toml":
        project = tomllib.loads(file.text)
        plugins = project.get("project", {}).get("entry-points", {}).get("pytest11")
        return [picked(project.get("tool", {}), tools), plugins]
    if file.name == "setup.cfg":
        parser = configparser.RawConfigParser()
        parser.read_string(file.text)
        return [(title, dict(parser[title])) for title in parser if any(t in title for t in tools)]
    if file.name == ".gitignore":  # ruff passes over what git ignores
        return [file.text] if "ruff" in file.commands else []
    for_tests = r"\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.coveragerc"
    for_linters = r"\.?mypy\.ini|pyrightconfig\.json|\.?ruff\.toml|\.flake8"
    return [file.text] if file.is_named(for_tests, for_linters) else []


TOOLCHAIN = Toolchain(
    runners=[runner.PYTEST, runner.UNITTEST],
    linters=detect.LINTERS,
    test_commands=detect.test_commands,
    linter_commands=detect.linter_commands,
    version_command=detect.version_command,
    settings=_settings,
    stacks=[
        Stack(
            r'File "(?P<path>[^"\n]+)", line (?P<line>\d+)(?:,? in (?P<symbol>\S+))?',
            outermost_first=True,
        ),
        Stack(
            r"^(?P<path>[^\s:][^:\n]*\.py):(?P<line>\d+):(?: in (?P<symbol>\S+))?",
            outermost_first=True,
        ),
    ],
    library_paths=r"(?:site|dist)-packages|lib/python[\d.]*",
    refusals=[
        r"\S*python[\d.]*: (?:No module named|can't open file|Error while finding module).*",
        r".*(?:error: unrecognized arguments|ERROR: (?:file or directory )?not found).*",
        r"ERROR: (?:Missing required plugins|Unknown config option|Wrong expression).*",
        r".*(?:Start directory is not importable|Couldn't import Django).*",
        # tox gives a time for `cmd` once it has reached the project's commands.
        r"\A(?![\s\S]*\+cmd\[)[\s\S]*^ +(?P<cause>\S+: (?:FAIL code \S+|SKIP) \([\d.]+ seconds\))",
    ],
    advised_refusals={
        f"{CANNOT_REBUILD} .*": "Build it again yourself, or start the command with the build, in",
        _NOT_INSTALLED: "The sandbox cannot install packages. Install them yourself, then name a"
        " command that only tests (after tox, say, `.tox/py/bin/python -m pytest`) with",
    },
    missing_package=r"""No module named ['"](\w[\w-]*)""",
    declaring_files=r"[\w-]*requirements[^/]*(?:/[^/]+)?\.(?:txt|in)|pyproject\.toml"
    r"|setup\.(?:py|cfg)|Pipfile|tox\.ini",
    host=Host(
        programs=("python3",),
        home_folders=".local/pipx .local/share/pipx .local/share/pypoetry .local/share/uv/python"
        " .local/share/uv/tools .pyenv Library/Python",
        path_variables="CONDA_PREFIX PYENV_ROOT PYTHONPATH",
        dropped=("PYTHONPYCACHEPREFIX",),
        unattended={"PYTHONDONTWRITEBYTECODE": "1", "UV_NO_SYNC": "1"},
        offline={"UV_OFFLINE": "1", "PIP_RETRIES": "0"},
        caches={"UV_CACHE_DIR": "uv", "PIP_CACHE_DIR": "pip"},
    ),
    environment=PythonEnvironment,
    check_imports=check_imports,
    installation=PythonInstallation,
    choose_installer=choose_installer,
)
