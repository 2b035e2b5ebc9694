"""Every test gets its own home, git configuration and journal."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from git_reaper.folders import cache_folder
from git_reaper.masking.masker import forget_secrets
from tests.projects import Repo

pytest_plugins = ["tests.scripted", "tests.services"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

if tools := os.environ.get("REAPER_TEST_TOOLS"):  # made by .ci/tools
    os.environ["PATH"] += f"{os.pathsep}{tools}/node_modules/.bin{os.pathsep}{tools}/go/bin"

# Rustup's `cargo` is there even where no toolchain is. Without it, the tests that need one skip.
if (cargo := shutil.which("cargo")) and subprocess.run(
    [cargo, "-V"], capture_output=True
).returncode:
    folders = (folder for folder in os.get_exec_path() if not shutil.which("cargo", path=folder))
    os.environ["PATH"] = os.pathsep.join(folders)

REAL_HOME = Path.home()
GIT_CONFIG = """\
[user]
name = Test User
email = test@example.invalid
[init]
defaultBranch = main
[reaper]
endpoint = {endpoint}
"""


@pytest.fixture(scope="session")
def dead_endpoint():
    """A loopback port that is held here and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, dead_endpoint):
    """The endpoint is set so that no test finds the developer's own model server."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("GIT_", "XDG_", "OLLAMA_", "PYTEST_XDIST", "VIRTUAL_ENV", "CONDA_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup")))
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # The plugins that are installed for this suite would slow each start of a project's tests.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    (folder / ".gitconfig").write_text(GIT_CONFIG.format(endpoint=dead_endpoint))
    forget_secrets()
    return folder


@pytest.fixture(scope="session")
def compiled_rules(tmp_path_factory):
    """Compiling the rules for secrets takes seconds, so the tests' homes share the result."""
    return tmp_path_factory.mktemp("rules")


@pytest.fixture(autouse=True)
def rules_in_home(home, compiled_rules):
    (cache_folder() / "secret-rules").symlink_to(compiled_rules)


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "project")
