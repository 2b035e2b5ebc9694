#!/usr/bin/env python3
"""Runs bug cases for git reaper, Aider and mini-swe-agent.

All have the same model, time limit and judge, and calls and tokens are counted at a proxy. Each run
is appended to the results as it ends, and runs that are there are skipped. Needs Linux with
bubblewrap, and uv to install the peers.

A GGUF file is served by a new llama.cpp process for each run, so that no run inherits a prompt
cache or a reply that is still being written. A server named by --endpoint keeps its cache.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import relay
from contestants import CONTESTANTS, PACKAGES, Arena, Unmeasured, install
from meter import Meter
from standings import Entry, line, report

from git_reaper.errors import ReaperError
from git_reaper.model.compatible import Compatible
from git_reaper.model.discovery import choose, stock_at
from git_reaper.model.embedded import running_engine
from git_reaper.sandbox import bubblewrap
from git_reaper.settings import Settings

CASES = Path(__file__).resolve().parent / "bugcases"
sys.path.insert(0, str(CASES))
import bugcases  # noqa: E402

USUAL = ("reaper", "aider", "mini")
WINDOW = 16384  # tokens, for a GGUF file
IDENTITY = {"user.name": "bugcases", "user.email": "bug@cases.invalid"}


@contextmanager
def served(options: argparse.Namespace) -> Iterator[Meter | None]:
    if options.model == "none":
        yield None
        return
    with ExitStack() as stack:
        url, key = options.endpoint, os.environ.get("REAPER_API_KEY", "")
        if options.played:
            url = stack.enter_context(relay.serving(options.played))
        settings = Settings.from_config([("reaper.model", options.model)] if url else [])
        if not url:
            file, command = Path(options.model).resolve(), shlex.split(options.engine)
            engine = running_engine(file, WINDOW, lambda: None, command)
            url, key = stack.enter_context(engine)
        server = choose(stock_at(url, settings.model, lambda: None, key), settings)
        if not isinstance(server, Compatible):
            raise Unmeasured(f"{url} is no OpenAI-compatible server with {options.model!r}.")
        # One token pages the weights in, and waits for any earlier reply to end.
        hello = {"model": server.info.name, "prompt": ".", "max_tokens": 1}
        list(server.connection.lines("/v1/completions", hello))
        yield stack.enter_context(Meter(url, key, server.info).running())


def prepare(case: bugcases.Case, place: Path, options: argparse.Namespace) -> Arena:
    built = bugcases.build(case, place / "project")
    for key, value in IDENTITY.items():
        subprocess.run(["git", "config", key, value], cwd=place / "project", check=True)
    bugcases.gold_passes(case, bugcases.trees(case)[1])  # the confined judge cannot store it
    return Arena(
        place=place,
        task=built["task"],
        test_command=built["test_command"],
        python=bugcases.interpreter(case),
        pythonpath=case["pythonpath"],
        faulty_files=list(built["gold"]),
        seconds=options.seconds,
        peers=options.peers,
        reaper=options.reaper,
        withheld=[CASES, bugcases.CACHE / "sdists", *filter(None, [options.keep, options.played])],
    )


def reproduce(arena: Arena) -> None:
    clean = {"PYTHONDONTWRITEBYTECODE": "1", "PYTEST_ADDOPTS": "-p no:cacheprovider"}
    done = arena.confined(shlex.split(arena.short_tests), bugcases.TIMEOUT_SECONDS, (), clean)
    if done.status != 1:
        raise Unmeasured(f"The tests do not fail as they should:\n{done.output[-1500:]}")
    arena.failure = done.output


def judge(arena: Arena, entry: Entry, manifest: Path) -> None:
    """It runs a model's code, so it is confined too."""
    command = [str(arena.python), str(CASES / "bugcases.py"), str(manifest), "judge", entry.task]
    readable = [CASES, manifest, bugcases.CACHE, bugcases.CACHE / "sdists"]
    cache = {"BUGCASES_CACHE": str(bugcases.CACHE)}
    done = arena.confined([*command, "."], 2 * bugcases.TIMEOUT_SECONDS, readable, cache)
    if '"solved"' not in done.output:
        raise Unmeasured(f"The judge failed:\n{done.output[-1500:]}")
    verdict = json.loads(done.output[done.output.index("{\n") :])
    entry.fixed, entry.passes_upstream = verdict["right"], verdict["solved"]
    entry.matches, entry.changed_files = verdict["matches_gold"], verdict["changed_files"]


def count(meter: Meter, began: float, entry: Entry) -> None:
    if meter.faults:
        raise Unmeasured(str(meter.faults[0]))
    if calls := meter.calls:
        entry.model_calls, entry.first_request = len(calls), round(calls[0].began - began, 2)
    for name in ("input_tokens", "output_tokens", "cached_tokens"):
        setattr(entry, name, sum(getattr(call, name) for call in calls))
    entry.calls_cut_off = sum(call.ending == "cut off" for call in calls)
    entry.calls_refused = sum(call.ending == "refused" for call in calls)


def measure(case: bugcases.Case, who: str, options: argparse.Namespace) -> Entry:
    entry = Entry(task=case["id"], kind=case["kind"], contender=who, conditions=conditions(options))
    entry.given = case["given"]
    with tempfile.TemporaryDirectory() as place:
        if options.keep:
            place = tempfile.mkdtemp(prefix=f"{case['id']}.{who}.", dir=options.keep)
        arena = prepare(case, Path(place).resolve(), options)
        if entry.given == "test":
            reproduce(arena)
        with served(options) as meter:
            CONTESTANTS[who](arena, meter, entry)
        if meter:
            count(meter, arena.began, entry)
        judge(arena, entry, options.manifest)
    entry.seconds = round(entry.seconds, 2)
    return entry


def conditions(options: argparse.Namespace) -> str:
    return f"{options.manifest.name}, {Path(options.model).name}, {options.seconds:g} s a case"


def run_all(options: argparse.Namespace, entries: list[Entry]) -> int:
    """Return how many runs could not be measured. The next pass tries those again."""
    cases = bugcases.load(options.manifest)
    if unknown := [name for name in options.case or () if name not in cases]:
        sys.exit(f"No such case: {', '.join(unknown)}. See `bugcases.py MANIFEST list`.")
    if entries and entries[0].conditions != conditions(options):
        sys.exit(f"{options.results} is for {entries[0].conditions}. Name another file.")
    for name in PACKAGES:
        if any(who.startswith(name) for who in options.only):
            install(name, options.peers)
    done = {(entry.task, entry.contender) for entry in entries}
    planned = [(name, who) for name in options.case or cases for who in options.only]
    runs, missed = [run for run in planned if run not in done], 0
    for number, (name, who) in enumerate(runs, 1):
        try:
            entries.append(entry := measure(cases[name], who, options))
        except (Unmeasured, ReaperError) as error:
            print(f"{name}, {who}: NOT MEASURED. {error}", file=sys.stderr, flush=True)
            missed += 1
            continue
        with options.results.open("a") as results:
            results.write(f"{entry.to_json()}\n")
        print(f"[{number}/{len(runs)}] {line(entry)}", file=sys.stderr, flush=True)
    return missed


def parse_options() -> argparse.Namespace:
    def full(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("results", type=Path, help="a JSON line for each run")
    add("--report", action="store_true", help="run nothing, and print what is there")
    add("--model", help="a GGUF file, a name at --endpoint, or `none`")
    add("--endpoint", metavar="URL", help="a running llama.cpp server, ending in /v1")
    add("--engine", default="", metavar="COMMAND", help="a llama-server for the GGUF file")
    add("--played", type=full, metavar="DIR", help="hand each prompt to a player; see relay.py")
    add("--only", nargs="+", choices=CONTESTANTS, default=USUAL, help="default: %(default)s")
    own = Path(sys.executable).with_name("git-reaper")
    add("--reaper", type=full, default=own, metavar="PATH", help="another build's command")
    add("--case", action="append", metavar="ID", help="repeatable; only these cases")
    add("--seconds", type=float, default=180, help="the limit for each run; default: 180")
    add("--manifest", type=full, default=CASES / "reports/open.json")
    add("--peers", type=full, default=bugcases.CACHE / "peers", metavar="DIR", help="their venvs")
    add("--keep", type=full, metavar="DIR", help="keep each run's repository and log here")
    options = parser.parse_args()
    if options.played:
        options.model = relay.NAME
    if not options.report and (problem := problem_with(options)):
        parser.error(problem)
    return options


def problem_with(options: argparse.Namespace) -> str | None:
    if options.played:
        if len(options.only) > 1:
            return "each tool needs a fresh player, so name one with --only"
    elif options.model == "none":
        if not set(options.only) <= {"reaper", "search"}:
            return "with no model, add --only reaper"
    elif not options.model or not (options.endpoint or Path(options.model).is_file()):
        return "--model must name a GGUF file, or a model at --endpoint"
    if options.seconds <= 0:
        return "--seconds must be above 0"
    needed = (options.peers, bugcases.CACHE, CASES, Path(sys.prefix))
    if options.keep and any(path.is_relative_to(options.keep) for path in needed):
        return "--keep is hidden from contestants, so give it a folder of its own"
    return None if bubblewrap.available() else "bubblewrap is needed, and does not run here"


def main() -> int:
    options = parse_options()
    if not options.report:
        options.results.touch()
        for folder in filter(None, [options.keep, options.played]):
            folder.mkdir(parents=True, exist_ok=True)
    entries = [Entry.from_json(row) for row in options.results.read_text().splitlines()]
    try:
        status = 0 if options.report else min(run_all(options, entries), 1)
    except KeyboardInterrupt:
        status = 130
    if options.played:
        (options.played / relay.ENDED).touch()
    print(report(entries))
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bugs.py: {error}")
