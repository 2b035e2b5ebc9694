"""How Rust crates are tested, checked and given new dependencies."""

import os
import posixpath
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from git_reaper.checks.configuration import SettingsFile, picked
from git_reaper.checks.manifests import Manifests, outermost
from git_reaper.languages.rust import cargo
from git_reaper.languages.toolchain import Commands, Host, Linter, Runner, Stack, Toolchain
from git_reaper.records.results import Topic
from git_reaper.repo.files import remove
from git_reaper.repo.objects import parents_of
from git_reaper.sandbox.ignored_files import IgnoredFiles
from git_reaper.sandbox.installing import NAME, RANGE, Installation, Installer
from git_reaper.sandbox.sandbox import Sandbox
from git_reaper.sandbox.toolchains import paths_in

_CARGO = r"cargo +(?:\+\S+ +)?"


class CargoEnvironment(IgnoredFiles):
    manifest = "Cargo.toml"
    names = ("Cargo.lock",)

    def cache_links(self) -> dict[str, str]:
        """Commands run what Cargo has built as `target/debug/NAME`."""
        crates = self.shared.folders_with(["Cargo.toml"])
        tops = [""] if "" in crates else [c for c in crates if crates.isdisjoint(parents_of(c))]
        targets = (posixpath.join(top, "target") for top in tops)
        return dict.fromkeys(filter(self.shared.is_ignored, targets), "cargo")


class CargoInstallation(Installation):
    installers = (
        Installer(
            "cargo",
            "cargo add",
            "cargo fetch",
            ("Cargo.toml", "Cargo.lock"),
            script="cargo add {packages} && cargo fetch",
            home="CARGO_HOME",
        ),
    )
    request = r"cargo +(?:add|install)"
    package = NAME + RANGE
    manifests = ("Cargo.toml",)
    variables = r"CARGO_(REGISTRY|REGISTRIES|HTTP|NET)_\w+"
    home_files = ".cargo/credentials*"

    def prepare(self, tmp: Path, given: dict[str, str]) -> dict[str, str]:
        values = super().prepare(tmp, given)
        users = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        for file in (*users.glob("config*"), *users.glob("credentials*")):
            (self.destination / file.name).symlink_to(file)
        return values

    def gather(self) -> None:
        for link in self.destination.glob("credentials*"):
            remove(link)


def _test_commands(manifests: Manifests, _: Sandbox) -> Commands:
    for folder in outermost(manifests.folders_with("Cargo.toml")):
        workspace = "[workspace]" in manifests.text(folder, "Cargo.toml")
        yield "cargo test --workspace" if workspace else "cargo test", folder


def _linter_commands(manifests: Manifests, topic: Topic) -> Commands:
    verb = "clippy" if topic == "lint" else "check"
    for folder in outermost(manifests.folders_with("Cargo.toml")):
        yield f"cargo {verb} --workspace --all-targets --keep-going", folder


def _settings(file: SettingsFile) -> list[object]:
    if file.name == "Cargo.toml":
        crate = tomllib.loads(file.text)
        return [
            picked(crate, ("test", "lints", "lib", "profile")),
            picked(crate.get("workspace", {}), ("lints", "exclude", "default-members")),
            picked(crate.get("package", {}), ("autotests",)),
        ]
    config = re.search(r"(?:^|/)\.cargo/config(?:\.toml)?$", file.path)
    return [file.text] if config or file.is_named(r"nextest\.toml", r"\.?clippy\.toml") else []


def _credentials() -> Iterator[Path]:
    for home in (Path.home() / ".cargo", *paths_in(os.environ, "CARGO_HOME")):
        yield from (home / "credentials", home / "credentials.toml")


TOOLCHAIN = Toolchain(
    runners=[Runner("cargo", f"{_CARGO}test", cargo.run, direct=True)],
    linters=[
        Linter(
            "cargo check",
            f"{_CARGO}(?:check|clippy|build)",
            ("types", "build"),
            syntax_error="^(?:this file contains an unclosed|unexpected clos)",
        )
    ],
    test_commands=_test_commands,
    linter_commands=_linter_commands,
    version_command=lambda files, _: (
        "cargo --version" if files.folders_with("Cargo.toml") else None
    ),
    settings=_settings,
    stacks=[Stack(r"^ +\d+: +(?P<symbol>.+)\n +at (?P<path>.+?):(?P<line>\d+)(?::\d+)?$")],
    library_paths="rustc|registry/src",
    refusals=[
        r"error: (?:no such command|could not find `Cargo.toml`|no matching package).*",
        r"error: (?:failed to (?:get|download)|rustup could not|linker `\S+` not found).*",
    ],
    host=Host(
        programs=("cargo",),
        home_folders=".cargo .rustup",
        path_variables="CARGO_HOME RUSTUP_HOME",
        usual_folders=lambda: {"CARGO_HOME": Path.home() / ".cargo"},
        credentials=_credentials,
        dropped=("RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER"),
        offline={"CARGO_NET_OFFLINE": "true"},
        caches={"CARGO_TARGET_DIR": "cargo", "CARGO_BUILD_BUILD_DIR": "cargo"},
    ),
    environment=CargoEnvironment,
    installation=CargoInstallation,
)
