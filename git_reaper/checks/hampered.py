"""Finds the results that say more about the sandbox or the machine than about the code."""

import re
import shlex
from collections.abc import Iterator, Mapping

from git_reaper.checks.manifests import Manifests
from git_reaper.checks.report import Report
from git_reaper.errors import UsageError
from git_reaper.languages.all_toolchains import toolchains
from git_reaper.records.results import Result
from git_reaper.records.text import listed, one_line
from git_reaper.repo.store import Store
from git_reaper.sandbox.causes import withheld_advice
from git_reaper.sandbox.sandbox import Sandbox

_LEFT_OUT = "left out by reaper.leaveOut"
_MOST_OFFERED = 3


def hampered(report: Report, sandbox: Sandbox, store: Store) -> dict[str, str]:
    """Return the cause and the next step for each failure or skip that is not the code's doing."""
    manifests = Manifests(store, report.tree)
    causes = {result.id: _cause(result, sandbox, manifests) for result in questionable(report)}
    return {name: cause for name, cause in causes.items() if cause}


def require_unhampered(report: Report, sandbox: Sandbox, store: Store) -> None:
    """Raise unless the report can serve as a baseline."""
    if causes := hampered(report, sandbox, store):
        raise next(refusals(report, causes))


def refusals(report: Report, causes: Mapping[str, str]) -> Iterator[UsageError]:
    """Yield one error for each cause, with the results that it hampers."""
    for cause in dict.fromkeys(causes.values()):
        results = [report.results[name] for name in causes if causes[name] == cause]
        names = listed([result.id for result in results])
        yield UsageError(f"{names} cannot run here as usual. {cause}{_way_on(results)}")


def questionable(report: Report) -> list[Result]:
    """Return the failures and skips that the sandbox or the machine could have caused."""
    unpassed = (r for r in report.results.values() if not r.passed and not r.diagnostic)
    return [result for result in unpassed if result.message != _LEFT_OUT]


def left_out_prefixes(names: list[str]) -> tuple[str, ...]:
    """Turn the tests, files and folders of `reaper.leaveOut` into the ways that their ids start."""
    cleaned = (name.removeprefix("./").rstrip("/") for name in names)
    return tuple(f"{name}{end}" for name in cleaned if name for end in ("::", "[", " > ", "/"))


def leave_out(results: list[Result], prefixes: tuple[str, ...]) -> list[Result]:
    """Report as skipped what the user leaves out, whatever it did."""

    def covered(result: Result) -> bool:
        names = (f"{name}::" for name in (result.id, result.path))
        return not result.diagnostic and any(name.startswith(prefixes) for name in names)

    skipped = {"status": "skipped", "message": _LEFT_OUT, "detail": "", "frames": [], "hung": False}
    return [result.model_copy(update=skipped) if covered(result) else result for result in results]


def _way_on(results: list[Result]) -> str:
    if not all(result.suite or result.kind == "test" for result in results):
        return ""  # leaving out a whole check would leave nothing to verify with
    few = len(results) <= _MOST_OFFERED
    names = list(dict.fromkeys(r.id if few else r.path or r.suite or r.id for r in results))
    quoted = (shlex.quote(one_line(name, 1000)) for name in names[:_MOST_OFFERED])
    commands = " && ".join(f"git config --add reaper.leaveOut {name}" for name in quoted)
    return f" Or have what cannot run confined count as skipped, with `{commands}`."


def _cause(result: Result, sandbox: Sandbox, manifests: Manifests) -> str | None:
    if result.needs:
        return withheld_advice(result.needs.split())
    if result.failed and (reason := sandbox.environment.explain(result)):
        return reason
    # The reason for a skip is the test's own word on the machine, so it counts as written.
    source = manifests.text("", result.path) if result.failed else ""
    if reason := sandbox.explain(f"{result.message}\n{result.detail}", source):
        return reason
    for pattern in filter(None, (toolchain.missing_package for toolchain in toolchains())):
        missing = re.search(pattern, result.message) if result.failed else None
        if missing and (manifest := _declared_in(missing[1], manifests)):
            cause = f"{manifest} asks for {missing[1]}, which is not installed"
            return f"{cause}. Install the project's dependencies."
    return None


def _declared_in(module: str, manifests: Manifests) -> str | None:
    """A misspelt import is a bug. One that a manifest asks for is a missing installation."""
    if any(
        f"/{module}/" in f"/{path}" or f"/{path}".endswith(f"/{module}.py")
        for path in manifests.paths
    ):
        return None
    spelling = re.escape(module).replace("_", "[-_.]")
    requirement = re.compile(
        rf"""(?:^\s*|["'])(?:py(?:thon-)?)?{spelling}(?:-binary)?\s*(?:["'\[<>=~!;@]|$)""",
        re.I | re.M,
    )
    names = "|".join(filter(None, (toolchain.declaring_files for toolchain in toolchains())))
    declaring = filter(re.compile(f"(?:^|/)(?:{names})$").search, manifests.paths)
    return next((path for path in declaring if requirement.search(manifests.text("", path))), None)
