"""Times the pre-push hook, and tries it on commits made from real packages' releases.

    python -m benchmarks.hook timings
    python -m benchmarks.hook trial [PACKAGE...]

Every push is made by git, to a bare repository. Those of `timings` are dry runs.

The trial goes from release to release, a commit for each Python file and one for all the rest,
and pushes each commit alone with `reaper.prePush=block`. Half a release can really be broken, so
plain pytest judges each stopped push. The stop is false unless pytest shows every test that the
report names failing at that commit and not before it, and at least one such test. Then it exits 1.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path

from benchmarks.bugcases import bugcases
from tests.push.remotes import Clone

REPEATS = 5
RELEASES = {
    "cachetools": ["5.0.0", "5.2.0", "5.3.3", "5.5.2"],
    "humanize": ["4.10.0", "4.11.0", "4.12.3"],
    "parse": ["1.20.0", "1.20.1", "1.20.2"],
    "pathspec": ["0.11.1", "0.11.2", "0.12.1"],
    "sqlparse": ["0.4.4", "0.5.0", "0.5.3"],
    "toolz": ["0.12.1", "1.0.0"],
}
CASES = {c["package"]: c for c in bugcases.load(bugcases.WRITTEN.with_name("dev.json")).values()}
SETTINGS = {"user.name": "Benchmark", "user.email": "b@example.invalid", "reaper.prePush": "block"}


def commit(clone: Clone, files: Mapping[str, bytes | None], subject: str) -> None:
    """A release holds generated files that its own .gitignore names, and its tests need them."""
    clone.write(files)
    clone.git("add", "--all", "--force")
    clone.git("commit", "-qm", subject)


def published(folder: Path, package: str, version: str) -> Clone:
    """Return a repository with the hook, whose remote has this release."""
    clone = Clone.create(folder / package / "clone", "-b", "main")
    command = shlex.join(bugcases.test_command(CASES[package]))
    for key, value in (SETTINGS | {"reaper.test": command}).items():
        clone.git("config", key, value)
    clone.git("init", "-q", "--bare", str(clone.remote))
    clone.git("remote", "add", "origin", str(clone.remote))
    clone.write({".git/info/exclude": "\n".join(bugcases.IGNORED)})
    commit(clone, bugcases.release(package, version), f"Release {version}")
    clone.git("push", "-qu", "origin", "main")
    clone.reaper("hook", "install", check=True)
    return clone


def seconds(clone: Clone, *command: str) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=clone.path, capture_output=True, check=True)
    return time.perf_counter() - began


def added(clone: Clone, *refs: str) -> float:
    """Return what the hook adds to a push. A dry run runs the hook too, and can be repeated."""
    push = ("git", "push", "--dry-run", "origin", *refs)
    return seconds(clone, *push) - seconds(clone, *push, "--no-verify")


def timed_round(clone: Clone, package: str) -> tuple[float, float, float, float]:
    nothing = added(clone, "main:refs/heads/copy")
    files = [
        n for n in clone.git("ls-files", "*.py").split() if bugcases.is_source(CASES[package], n)
    ]
    for name in (files * 10)[:10]:
        clone.commit({name: f"{clone.read(name)}\n# Edited.\n"}, f"Edit {name}")
    suite = seconds(clone, *bugcases.test_command(CASES[package]))
    clean, cached = added(clone, "main"), added(clone, "main")
    if not clone.json("show")["passed"]:
        sys.exit(f"The hook ran no test of {package}.")
    clone.git("push", "-q", "--no-verify")
    return nothing, cached, clean, suite


def timings(folder: Path, packages: list[str]) -> None:
    print(f"Seconds that the hook adds, medians of {REPEATS}")
    print("| Package | Push | Added |\n|---|---|---|")
    for package in packages or ["sqlparse"]:
        clone = published(folder, package, RELEASES[package][-1])
        rounds = [timed_round(clone, package) for _ in range(REPEATS)]
        nothing, cached, clean, suite = map(statistics.median, zip(*rounds, strict=True))
        for name, taken in (
            ("Nothing to check", nothing),
            ("Checked before", cached),
            (f"Ten clean commits; the suite takes {suite:.2f}", clean),
            ("The same, first in this repository; one sample", rounds[0][2]),
        ):
            print(f"| {package} | {name} | {taken:.2f} |")


def commits(package: str) -> Iterator[tuple[str, dict[str, bytes | None]]]:
    """New files go first and removals last, and source before tests, as people tend to work."""
    for earlier, later in pairwise(RELEASES[package]):
        old, new = bugcases.release(package, earlier), bugcases.release(package, later)
        changed = {n: new.get(n) for n in sorted(old | new) if old.get(n) != new.get(n)}
        code = [name for name in changed if name.endswith(".py")]
        code.sort(key=lambda n: (n not in new, bugcases.is_test(CASES[package], n), n in old))
        yield f"Prepare {later}", {n: data for n, data in changed.items() if n not in code}
        yield from ((f"Update {name} for {later}", {name: changed[name]}) for name in code)


def is_true(package: str, before: bugcases.Tree, clone: Clone, findings: list[dict]) -> bool:
    case = CASES[package]
    case = case | {"options": [*case.get("options", []), "--continue-on-collection-errors"]}
    old, new = (bugcases.run_suite(case, t)[2] for t in (before, bugcases.read_tree(clone.path)))
    broken = set(new) - set(old)
    named = {test for finding in findings for test in finding["tests"]}
    about_code = all(f["kind"] in ("test", "reference", "syntax") for f in findings)
    return bool(broken) and named <= broken and about_code


def try_package(folder: Path, package: str) -> Counter[str]:
    clone, counts = published(folder, package, RELEASES[package][0]), Counter[str]()
    for subject, files in commits(package):
        before = bugcases.read_tree(clone.path)
        commit(clone, files, subject)
        done = clone.push()
        report = clone.json("show")
        counts.update(Commits=1, Warned=any(f["level"] == "warning" for f in report["findings"]))
        tested = "reaper: 1 " in done.stderr and (report["passed"] or done.returncode)
        counts["Partly checked"] += bool(report["unchecked"] or not tested)
        if report["findings"] or report["unchecked"] or not tested:
            print(f"{package}: {subject}\n{done.stderr}", file=sys.stderr, flush=True)
        if done.returncode:
            confirmed = [f for f in report["findings"] if f["level"] == "confirmed"]
            right = is_true(package, before, clone, confirmed)
            counts[verdict := "Rightly stopped" if right else "Falsely stopped"] += 1
            print(f"{verdict}.\n", file=sys.stderr, flush=True)
            clone.git("push", "-q", "--no-verify")
    return counts


def trial(folder: Path, packages: list[str]) -> bool:
    columns = ("Commits", "Rightly stopped", "Falsely stopped", "Warned", "Partly checked")
    print("| Package |", " | ".join(columns), "|\n|---" + "|---" * len(columns) + "|")
    total = Counter[str]()
    for package in packages or RELEASES:
        total.update(counts := try_package(folder, package))
        print(f"| {package} |", " | ".join(str(counts[c]) for c in columns), "|", flush=True)
    print("| All |", " | ".join(str(total[column]) for column in columns), "|")
    return not total["Falsely stopped"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("part", choices=["timings", "trial"])
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help=", ".join(RELEASES))
    options = parser.parse_args()
    if unknown := set(options.packages) - RELEASES.keys():
        parser.error(f"no such package: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_DATA_HOME=f"{folder}/data", XDG_CACHE_HOME=f"{folder}/cache")
        if options.part == "trial":
            return int(not trial(Path(folder), options.packages))
        timings(Path(folder), options.packages)
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
