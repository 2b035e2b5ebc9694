"""How Go modules are tested, vetted and given new packages."""

import os
import re
from pathlib import Path

from git_reaper.checks.commands import expanded
from git_reaper.checks.manifests import Manifests
from git_reaper.languages.go import runner
from git_reaper.languages.toolchain import Commands, Host, Linter, Runner, Stack, Toolchain
from git_reaper.sandbox.ignored_files import IgnoredFiles
from git_reaper.sandbox.installing import NAME, Installation, Installer


class GoEnvironment(IgnoredFiles):
    manifest = "go.mod"
    names = ("go.work", "go.work.sum")


class GoInstallation(Installation):
    installers = (
        Installer(
            "go",
            "go get",
            "go mod download",
            ("go.mod", "go.sum"),
            script="go get {packages} && go mod download",
            home="GOMODCACHE",
            creates=("go.sum",),
        ),
    )
    request = r"go +(?:get|install)"
    package = rf"[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]+(?:/\w[\w.~-]*)*(?:@{NAME})?"
    manifests = ("go.mod",)
    variables = r"GO(PROXY|PRIVATE|NOPROXY|NOSUMDB|SUMDB|INSECURE|AUTH)"

    @staticmethod
    def declares(manifest: str, names: list[str]) -> bool:
        """A package's module has the start of its path."""
        modules = re.findall(r"(\S+) v\d", manifest)
        return all(any(f"{name}/".startswith(f"{m}/") for m in modules) for name in names)

    def prepare(self, tmp: Path, given: dict[str, str]) -> dict[str, str]:
        own = {"GOFLAGS": f"{given.get('GOFLAGS', '')} -modcacherw", "GOPATH": str(tmp / "go")}
        return super().prepare(tmp, given) | own


def _in_modules(manifests: Manifests, command: str) -> Commands:
    return [(command, folder) for folder in manifests.folders_with("go.mod")]


def _prints_text(command: str, folder: str, manifests: Manifests) -> bool:
    return "-json" not in expanded(command, manifests, folder)


def _usual_folders() -> dict[str, Path]:
    top = Path(os.environ.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go")
    return {"GOMODCACHE": top / "pkg/mod"}


TOOLCHAIN = Toolchain(
    runners=[Runner("go", r"go +test", runner.run, _prints_text, direct=True, traces=(".go",))],
    linters=[Linter("go vet", r"go +(?:vet|build)", ("types", "lint", "build"))],
    test_commands=lambda manifests, _: _in_modules(manifests, "go test ./..."),
    linter_commands=lambda manifests, _: _in_modules(manifests, "go vet ./..."),
    version_command=lambda files, _: "go version" if files.folders_with("go.mod") else None,
    settings=lambda file: [file.text] if file.is_named(r"go\.work", r"\.golangci\.\w+") else [],
    stacks=[Stack(r"^(?P<symbol>\S+)\(.*\)\n\t(?P<path>.+\.go):(?P<line>\d+)")],
    library_paths="pkg/mod|local/go",
    refusals=[
        r"go: .*(?:cannot find main module|requires go >=|download go|go\.mod file not found).*",
        r".*(?:does not contain main module|module lookup disabled).*",
        r"go: cannot load module .* listed in go\.work.*",
    ],
    host=Host(
        programs=("go",),
        home_folders=".config/go go/pkg",
        path_variables="GOMODCACHE GOROOT",
        usual_folders=_usual_folders,
        offline={"GOPROXY": "off"},
        caches={"GOCACHE": "go"},
    ),
    environment=GoEnvironment,
    installation=GoInstallation,
)
