"""Times each feature through each interface, on small and large inputs, with its peak memory.

    python -m benchmarks.scale [--input NAME]...

Each input differs from the first in one way. The model is scripted and answers at once, so the
figures are the harness's own, and the project's three tests'. A command that only reads is the
median of five. Memory is the peak of the largest process, the project's tests included.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import anyio
import psutil
from mcp import Client, StdioServerParameters

from benchmarks.generated import arithmetic, committed, modules, own_home
from git_reaper.app.opening import open_project
from git_reaper.push.cache import reports
from git_reaper.records.events import Checked
from tests.projects import BUGGY, Repo
from tests.scripted import ScriptedModel, call
from tests.terminals import Terminal
from tests.web.sites import serving

READS = 5
SOURCE = "shop/prices.py"
RIGHT = BUGGY[SOURCE].replace("+ discount", "- discount")
FIX = call("edit_file", path=SOURCE, old="amount + discount", new="amount - discount")
ANSWER = call("finish", summary=f"The discount is applied in `total` ({SOURCE}:4).")
DEAREST_TEST = """\
from shop.prices import dearest


def test_dearest():
    assert dearest([1, 2]) == 2
"""
QUESTION = "Where is the discount applied?"


class Input(NamedTuple):
    files: int = 100
    runs: int = 10
    steps: int = 10
    functions: int = 400  # of the table that the agent reads and edits
    rewritten: int = 1  # of those functions


INPUTS = {
    "small": Input(),
    "5,000 files": Input(files=5_000),
    "50,000 files": Input(files=50_000),
    "10,000 runs": Input(runs=10_000),
    "300 steps": Input(steps=300),
    "10 MB file": Input(functions=260_000),
    "5,000-line series": Input(functions=2_500, rewritten=2_500),
}


class Trial:
    def __init__(self, home: Path, size: Input, model: ScriptedModel) -> None:
        self.size, self.model = size, model
        self.cells: dict[str, str] = {}
        files = modules(size.files) | BUGGY | {"table.py": arithmetic(size.functions, 2)}
        files[SOURCE] = RIGHT  # An edit by search stands alone only if history supports it.
        self.repo = committed(
            home / "project", files | {"pytest.ini": "[pytest]\ntestpaths=tests\n"}
        )
        self.repo.commit({SOURCE: BUGGY[SOURCE]})
        self.repo.git("config", "reaper.endpoint", model.url)
        self.repo.git("config", "color.ui", "always")
        self.repo.git("remote", "add", "origin", str(Repo.create(home / "remote", "--bare").path))
        self.repo.git("push", "-qu", "origin", "main")
        self.repo.commit({"unpushed.py": "COUNT = 1\n"})
        self.project = open_project(self.repo.path)

    def measure(self) -> dict[str, str]:
        self.fixing()
        run = self.long_fix()
        self.store_runs(run)
        self.reading(run)
        anyio.run(self.over_mcp, run)
        self.over_http(run)
        self.reviewing(run)
        self.landing(run)
        self.resuming()
        self.carrying()
        self.evaluating()
        self.reviewing_branch()
        self.resolving()
        return self.cells

    def command(self, name: str, *arguments: str, repeats: int = 1) -> bytes:
        samples = [_timed(self.repo, arguments) for _ in range(repeats)]
        seconds = statistics.median(sample.seconds for sample in samples)
        self.cells[name] = f"{seconds:.2f} s, {max(s.megabytes for s in samples)} MB"
        if name == "show":
            self.cells["show, first byte"] = f"{statistics.median(s.first for s in samples):.2f} s"
        return samples[-1].output

    def fix(self, name: str, *arguments: str) -> str:
        result = json.loads(self.command(name, "reaper", "fix", "--json", *arguments))
        assert result["outcome"] == "verified", result["summary"]
        return result["run"]

    def fixing(self) -> None:
        self.fix("fix by search, first run", "--model=none")
        self.repo.write({SOURCE: BUGGY[SOURCE] + "# Edited.\n"})
        began = time.time()
        run = self.fix("fix by search", "--model=none")
        test = self.project.journal.events(run, Checked)[0]
        self.cells["fix, start to first test"] = f"{test.at - test.seconds - began:.2f} s"
        self.repo.write({SOURCE: BUGGY[SOURCE]})
        self.rewriting()
        self.script_answer()
        self.command("ask", "reaper", "ask", QUESTION)
        self.script_answer()
        self.command("chat, a turn", "reaper", "chat", "-m", QUESTION)

    def rewriting(self) -> None:
        function, asked = BUGGY[SOURCE].split("\n\n\n")[1].replace("+", "-"), []
        self.model.script(lambda _: asked.append(time.time()) or f"```python\n{function}\n```")
        began = time.time()
        checks = self.project.journal.events(
            self.fix("fix by rewrite", "--strategy=rewrite"), Checked
        )
        tests = sum(check.seconds for check in checks if check.at < asked[0] and not check.cached)
        self.cells["fix, start to first request, less tests"] = f"{asked[0] - began - tests:.2f} s"

    def script_answer(self) -> None:
        self.model.script(
            call("search", pattern="discount"), call("read_file", path=SOURCE), ANSWER
        )

    def reads(self) -> list[object]:
        starts = range(1, 2 * self.size.steps - 9, 2)
        return [call("read_file", path="table.py", start=at, end=at + 1) for at in starts]

    def long_fix(self) -> str:
        size = self.size
        edit = f"sed -i '1,{2 * size.rewritten}s/x \\* 2/x * 3/' table.py"
        self.model.script(
            call("list_files"),
            call("search", pattern="def cheapest"),
            *self.reads(),
            call("run", command=edit),
            call("read_file", path=SOURCE),
            FIX,
        )
        return self.fix("fix by agent", "--strategy=agent", f"--max-steps={size.steps + 5}")

    def store_runs(self, run: str) -> None:
        """They are copies of one run, so they share its base commit."""
        stored = self.project.find(run)
        for number in range(self.size.runs - 5):
            self.project.journal.save(stored.model_copy(update={"id": f"x{number:05x}"}))

    def reading(self, run: str) -> None:
        self.command("list", "reaper", "list", repeats=READS)
        for name in ("show", "trace", "export"):
            self.command(name, "reaper", name, run, repeats=READS)
        self.command("memory list", "reaper", "memory", "list", repeats=READS)
        self.command("doctor", "reaper", "doctor")

    async def over_mcp(self, run: str) -> None:
        server = StdioServerParameters(
            command="git-reaper", args=["mcp", "serve"], cwd=self.repo.path, env=dict(os.environ)
        )
        self.script_answer()
        calls = {"list": {}, "show": {"run": run}, "locate": {}, "fix": {}, "check": {}}
        began = time.perf_counter()
        async with Client(server) as client:
            self.cells["MCP, start"] = f"{time.perf_counter() - began:.2f} s"
            for name, arguments in ({"ask": {"question": QUESTION}} | calls).items():
                self.model.always("none")
                began = time.perf_counter()
                result = await client.call_tool(name, arguments)
                assert not result.is_error, result.content
                self.cells[f"MCP {name}"] = f"{time.perf_counter() - began:.2f} s"
            self.cells["MCP, server"] = _peak(psutil.Process().children()[-1].pid)

    def over_http(self, run: str) -> None:
        calls = {
            "runs": {"limit": 100},
            **{name: {"run": run} for name in ("summary", "series", "exchanges", "files")},
            "open_file": {"path": SOURCE, "version": "project"},
        }
        began = time.perf_counter()
        with serving(self.repo.path) as site:
            assert site.project
            self.cells["web, start"] = f"{time.perf_counter() - began:.2f} s"
            for name, values in calls.items():
                self.cells[f"web {name}"] = _median(lambda n=name, v=values: site.call(n, **v))
            self.cells["web, server"] = _peak(site.process.pid)

    def reviewing(self, run: str) -> None:
        began = time.perf_counter()
        with Terminal(self.repo, "review", run) as terminal:
            terminal.answer("Keep hunk", "y")
            terminal.answer("Keep hunk", "q")
            self.cells["review, two hunks"] = f"{time.perf_counter() - began:.2f} s"

    def landing(self, run: str) -> None:
        self.command("accept", "reaper", "accept", run)
        self.command("undo", "reaper", "undo", run)
        self.repo.reaper("accept", run)
        self.repo.git("config", "reaper.model", "none")
        self.command("check", "reaper", "check")
        self.repo.reaper("hook", "install")
        self.repo.commit({SOURCE: self.repo.read(SOURCE) + "# Edited again.\n"})
        self.command("git push, with the hook", "push", "-q")
        self.command("gc", "reaper", "gc")

    def resuming(self) -> None:
        self.repo.git("config", "--unset", "reaper.model")
        self.repo.commit({SOURCE: BUGGY[SOURCE]})
        self.model.script(*self.reads())
        self.repo.reaper("fix", "--strategy=agent", f"--max-steps={len(self.reads())}")
        self.model.script(FIX)
        self.command("resume", "reaper", "resume")
        swap = call("edit_file", path=SOURCE, old="amount - discount", new="-discount + amount")
        self.model.script(swap, call("finish", summary="Take the discount off"))
        self.command("revise", "reaper", "revise", "-m", "Put the discount first")

    def carrying(self) -> None:
        waiting = self.project.find().id
        self.repo.commit({SOURCE: BUGGY[SOURCE].replace("amount + discount", "discount + amount")})
        self.model.script(call("resolve", conflict=1, text="    return amount - discount\n"))
        self.model.always(call("finish", summary="Take the discount off"))
        self.command("fix --carry, one conflict", "reaper", "fix", f"--carry={waiting}")

    def evaluating(self) -> None:
        tests = {name: f"{text}# Edited.\n" for name, text in BUGGY.items() if "test_" in name}
        self.repo.commit(tests | {SOURCE: RIGHT})
        options = ("--from-history=1", "--show-tests", "--model=none")
        self.command("eval, one commit", "reaper", "eval", *options)

    def reviewing_branch(self) -> None:
        """The model reads the branch, and shows its fault with a test."""
        self.repo.commit({SOURCE: f"{RIGHT}\n\ndef dearest(prices):\n    return min(prices)\n"})
        fault = {"path": SOURCE, "line": RIGHT.count("\n") + 4, "fault": "It gives the cheapest."}
        self.model.script(
            call("read_file", path=SOURCE),
            call("reproduce", **fault, test_path="tests/test_dearest.py", test=DEAREST_TEST),
            call("finish", summary=""),
        )
        self.command("check, with the model's review", "reaper", "check", "HEAD^!")
        report = reports(self.project, self.project.find().id).get("")
        assert any(finding.reproduction for finding in report.findings)

    def resolving(self) -> None:
        self.repo.git("switch", "-qc", "topic")
        self.repo.commit({"unpushed.py": "COUNT = 2\n"})
        self.repo.git("switch", "-q", "main")
        self.repo.commit({"unpushed.py": "COUNT = 3\n"})
        merge = subprocess.run(["git", "merge", "topic"], cwd=self.repo.path, capture_output=True)
        assert merge.returncode == 1
        self.model.script(call("resolve", conflict=1, text="COUNT = 4\n"))
        self.model.always(call("finish", summary="Count both"))
        self.command("fix, in a stopped merge", "reaper", "fix")
        self.command("accept, in a stopped merge", "reaper", "accept", self.project.find().id)


class Sample(NamedTuple):
    first: float
    seconds: float
    megabytes: int
    output: bytes


# A child's peak starts from its parent's size, so a small process starts the command.
_METER = """\
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp("git", ["git", *sys.argv[1:]], os.environ), 0)
print("", began, time.perf_counter(), usage.ru_maxrss >> 10, status, file=sys.stderr)
"""


def _timed(repo: Repo, arguments: tuple[str, ...]) -> Sample:
    command, log = [sys.executable, "-S", "-c", _METER, *arguments], repo.path.with_name("stderr")
    with log.open("wb") as errors:
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors}
        with subprocess.Popen(command, cwd=repo.path, **pipes) as process:
            output, first = process.stdout.read(1), time.perf_counter()
            output += process.stdout.read()
    began, ended, megabytes, status = map(float, log.read_bytes().split()[-4:])
    assert status == 0, f"git {' '.join(arguments)}:\n{log.read_text()}{output[-2000:].decode()}"
    return Sample(first - began, ended - began, int(megabytes), output)


def _median(act: Callable[[], object]) -> str:
    seconds = []
    for _ in range(READS):
        began = time.perf_counter()
        act()
        seconds.append(time.perf_counter() - began)
    return f"{statistics.median(seconds):.2f} s"


def _peak(pid: int) -> str:
    kilobytes = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return f"{int(kilobytes) >> 10} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", action="append", choices=INPUTS, help="default: all")
    names = parser.parse_args().input or list(INPUTS)
    rows = defaultdict(list)
    for name in names:
        with own_home() as home, ScriptedModel() as model:
            for feature, cell in Trial(home, INPUTS[name], model).measure().items():
                rows[feature].append(cell)
        print(f"{name}: done", file=sys.stderr)
    table = [["", *names], ["---"] * (len(names) + 1), *([k, *v] for k, v in rows.items())]
    print("\n".join(f"| {' | '.join(row)} |" for row in table))


if __name__ == "__main__":
    main()
