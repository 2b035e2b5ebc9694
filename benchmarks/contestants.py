"""How each tool is set up for a bug case, kept from the answers, and heard out."""

import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from meter import Meter

from git_reaper.app.eval.scores import CLAIMS, Score
from git_reaper.records.messages import Json
from git_reaper.sandbox import bubblewrap
from git_reaper.sandbox.network import Network
from git_reaper.sandbox.policy import closed_policy
from git_reaper.sandbox.process import Completed, Running
from git_reaper.sandbox.toolchains import OWN_PYTHON
from git_reaper.strategies.protocol import STRATEGIES

GRACE = 120  # seconds after the time limit, in which reaper makes a series of what it has
SHOWN_OUTPUT = 3000  # characters; a longer prompt would use up a peer's time
PACKAGES = {"aider": "aider-chat==0.86.2", "mini": "mini-swe-agent==2.4.6"}  # by their commands
FAILING = """\
{task}

Change the source code and leave the tests as they are. They run with:

{command}

Now they fail:

```
{output}
```"""
REPORTED = """\
{task}

Fix this in the source code. The project's tests run with:

{command}"""
# A peer cannot limit a model's thought, which on a CPU would use up its time.
NO_THINKING = {"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}}


class Unmeasured(Exception):
    """The set-up failed, so the run says nothing about the contestant."""


@dataclass
class Arena:
    """One contestant's go at one case. All that it may write is in `place`."""

    place: Path
    task: str
    test_command: str
    python: Path  # of the tests
    pythonpath: str
    faulty_files: list[str]
    seconds: float
    peers: Path
    reaper: Path  # its command
    withheld: list[Path]  # the answers, and other contestants' work
    failure: str = ""  # the tests' output
    began: float = 0

    @property
    def project(self) -> Path:
        return self.place / "project"

    @property
    def short_tests(self) -> str:
        return f"{self.test_command} --tb=short"

    @property
    def brief(self) -> str:
        output, half = self.failure.strip(), SHOWN_OUTPUT // 2
        if len(output) > SHOWN_OUTPUT:
            output = f"{output[:half]}\n[...]\n{output[-half:]}"
        wording = FAILING if output else REPORTED
        return wording.format(task=self.task, command=self.short_tests, output=output).strip()

    def confined(
        self,
        command: list[str],
        seconds: float,
        readable: Iterable[Path] = (),
        variables: dict[str, str] | None = None,
        ports: tuple[int, ...] = (),
    ) -> Completed:
        """Run with no network but these ports, and end all that the command started."""
        (home := self.place / "home").mkdir(exist_ok=True)
        policy = closed_policy(self.withheld)
        policy.grant([OWN_PYTHON.parents[1], self.python.parents[1], *readable])
        policy.grant([self.python.resolve().parents[1]])
        policy.grant([self.place], "write")
        path = f"{self.python.parent}:{os.defpath}"
        values = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", **(variables or {})}
        with (
            bubblewrap.launch(shlex.join(command), values, policy, Network(ports=ports)) as launch,
            Running(launch, self.project, seconds, None, lambda: None) as running,
        ):
            return running.wait()


def reaper(arena: Arena, meter: Meter | None, score: Score, strategy: str = "") -> None:
    """It finds the failures itself. An unproven series is accepted too, as a peer's edits are."""
    flags = ["--test", arena.test_command, "--time-limit", str(arena.seconds)]
    flags += ["--endpoint", meter.url] if meter else ["--model=none"]
    flags += ["--strategy", strategy] if strategy else []
    arena.began = time.monotonic()
    result = _git_reaper(arena, ["fix", *filter(None, [arena.task]), *flags], arena.seconds + GRACE)
    score.seconds = time.monotonic() - arena.began
    score.outcome, score.strategy = result.get("outcome", "error"), result.get("strategy")
    score.claimed, score.note = score.outcome in CLAIMS, result.get("error") or result["summary"]
    usage = result.get("usage", {})
    score.tool_calls, score.repeated_actions = map(usage.get, ("tool_calls", "repeated_actions"))
    if result.get("patches"):
        accepted = _git_reaper(arena, ["accept", result["run"], "--force"], GRACE)
        score.note = accepted.get("error") or score.note


def _git_reaper(arena: Arena, arguments: list[str], seconds: float) -> Json:
    """It confines commands itself, so the outer layer only covers what is withheld."""
    covers = [word for path in arena.withheld if path.is_dir() for word in ("--tmpfs", str(path))]
    outer = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", *covers]
    outer += ["--bind", str(arena.place), str(arena.place)]
    own = {name: str(arena.place / name) for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME")}
    own |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    with (arena.place / "log").open("a+") as log:
        try:
            done = subprocess.run(
                [*outer, str(arena.reaper), *arguments, "--json"],
                cwd=arena.project,
                env=os.environ | own,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                timeout=seconds,
            )
            return dict(json.loads(done.stdout))
        except subprocess.TimeoutExpired:
            return {"error": f"No answer in {seconds:g} s."}
        except ValueError:
            log.seek(0)
            return {"error": log.read().strip()[-500:]}


def aider(arena: Arena, meter: Meter, score: Score, edit_format: str = "diff") -> None:
    """Its manual says to add the files that need editing, so it is told where the fault is.

    That leaves no use for the repository map, which would crowd a small window. For a model that
    it does not know it would write whole files, which is too slow, so it is set to write diffs.
    """
    name, metadata = _litellm_name(meter), arena.place / "metadata.json"
    facts = {"max_input_tokens": meter.model.window, "litellm_provider": "openai", "mode": "chat"}
    metadata.write_text(json.dumps({name: facts}))
    settings = arena.place / "settings.yml"  # JSON is YAML too
    settings.write_text(json.dumps([{"name": name, "extra_params": NO_THINKING}]))
    flags = ["--model", name, "--model-metadata-file", str(metadata), "--message", arena.brief]
    flags += ["--model-settings-file", str(settings), "--edit-format", edit_format]
    flags += ["--test-cmd", arena.short_tests, "--auto-test", "--yes-always", "--no-auto-commits"]
    flags += ["--map-tokens", "0"]
    off = "analytics check-update detect-urls gitignore pretty fancy-input show-model-warnings"
    flags += [f"--no-{feature}" for feature in [*off.split(), "show-release-notes"]]
    done = _peer("aider", [*flags, *arena.faulty_files], arena, meter, score)
    # It gives no verdict. Stopping of its own accord straight after an edit is taken for one.
    _, edited, after = done.output.rpartition("Applied edit to ")
    objected = re.search(r"(?m)^Tokens: |of output to the chat|reflections allowed", after)
    score.claimed = bool(edited) and not objected and not done.timed_out and done.status == 0
    score.outcome = score.outcome or ("done" if score.claimed else "gave up")


def mini(arena: Arena, meter: Meter, score: Score) -> None:
    """A model without native tool calls gets the text-based prompts and parser."""
    trajectory = arena.place / "trajectory.json"
    textual = ["-c", "mini_textbased.yaml", "--model-class", "litellm_textbased"]
    flags = ["-c", "mini.yaml"] if meter.model.native_tools else textual
    flags += ["-c", f"environment.env.PYTHONPATH={arena.project / arena.pythonpath}"]
    flags += ["-c", "model.cost_tracking=ignore_errors", "--model", _litellm_name(meter)]
    flags += ["-c", f"model.model_kwargs.extra_body={json.dumps(NO_THINKING['extra_body'])}"]
    flags += ["--task", arena.brief, "--yolo", "--exit-immediately", "--output", str(trajectory)]
    if not _peer("mini", flags, arena, meter, score).timed_out:
        score.outcome = json.loads(trajectory.read_text())["info"]["exit_status"]
    score.claimed = score.outcome == "Submitted"


def _litellm_name(meter: Meter) -> str:
    return f"openai/{Path(meter.model.name).name}"


def _peer(name: str, flags: list[str], arena: Arena, meter: Meter, score: Score) -> Completed:
    home = arena.peers / name
    variables = {"OPENAI_API_BASE": meter.url, "OPENAI_API_KEY": "unused", "PYTHONUNBUFFERED": "1"}
    variables |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "MSWEA_CONFIGURED": "true"}
    command, readable = [str(home / "bin" / name), *flags], [home, _base_of(home)]
    arena.began = time.monotonic()
    done = arena.confined(command, arena.seconds, readable, variables, (meter.server_port,))
    (arena.place / "log").write_text(done.output, errors="replace")
    if not meter.calls and not done.timed_out:
        raise Unmeasured(f"{name} ended without asking the model:\n{done.output[-1500:]}")
    score.seconds, score.outcome = done.seconds, "out of time" if done.timed_out else ""
    return done


def _base_of(environment: Path) -> Path:
    return (environment / "bin/python").resolve().parents[1]


def install(name: str, peers: Path) -> None:
    """Compiled beforehand, since a peer cannot write to its environment and would start slowly."""
    if not (peers / name / "bin" / name).exists():
        home = str(peers / name)
        subprocess.run(["uv", "venv", "--clear", "--python", "3.12", home], check=True)
        wanted = ["--compile-bytecode", "--python", home, PACKAGES[name]]
        subprocess.run(["uv", "pip", "install", *wanted], check=True)


CONTESTANTS: dict[str, Callable[..., None]] = {
    "reaper": reaper,
    **{name: partial(reaper, strategy=name) for name in STRATEGIES},
    "aider": aider,
    "aider-whole": partial(aider, edit_format="whole"),
    "mini": mini,
}
