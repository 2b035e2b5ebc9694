"""Runs a GGUF model here, with the llama.cpp in a wheel or with the user's own llama-server."""

import os
import re
import secrets
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from git_reaper.errors import EnvironmentFault, UsageError
from git_reaper.journal.recorder import Recorder
from git_reaper.model import engine, sizing
from git_reaper.model.compatible import LlamaCpp, identify
from git_reaper.model.exchange import TICK, Pulse
from git_reaper.model.faults import ServerFault, another_model
from git_reaper.model.gguf import read_metadata
from git_reaper.model.hub import HubModel, default_model
from git_reaper.model.sampling import published_sampling
from git_reaper.model.server import ModelServer
from git_reaper.model.transport import Connection
from git_reaper.records.text import decode, one_line, without_colour
from git_reaper.settings import Settings

LISTENS_WITHIN = 300  # seconds; llama-server opens its port before it loads the model


def engine_name(settings: Settings) -> str:
    return "your llama-server" if settings.engine else "the embedded engine"


def own_command(settings: Settings) -> list[str]:
    """Return the words of `reaper.engine` with the program's full path, or none if it is unset."""
    if not settings.engine:
        return []
    remedy = "Set reaper.engine to the path of a llama-server, or unset it."
    try:
        # Backslashes separate folders on Windows, where a shell's rules would drop them.
        text = settings.engine.replace("\\", "/") if os.name == "nt" else settings.engine
        program, *arguments = shlex.split(text)
    except ValueError:
        raise UsageError(f"reaper.engine is not a whole command. {remedy}") from None
    if not (found := shutil.which(os.path.expanduser(program))):
        raise UsageError(f"reaper.engine names {one_line(program)}, which cannot be run. {remedy}")
    return [os.path.abspath(found), *arguments]


def wanted(settings: Settings) -> HubModel | Path:
    if not settings.model:
        return default_model()
    return HubModel.named(settings.model) or Path(settings.model).expanduser().absolute()


def window_for(files: list[Path], settings: Settings) -> int:
    metadata = read_metadata(files[0])
    fitting = sizing.fitting_window(metadata, sum(file.stat().st_size for file in files))
    return sizing.within_training(settings.context or fitting, metadata)


@contextmanager
def embedded(settings: Settings, recorder: Recorder) -> Iterator[ModelServer]:
    command = own_command(settings)  # a wrong one is reported before any download
    model = wanted(settings)
    files = [model] if isinstance(model, Path) else _obtain(model, recorder)
    window = window_for(files, settings)
    recorder.activity(f"loading {files[0].name}")
    with running_engine(files[0], window, recorder.heartbeat, command) as (url, key):
        server = identify(Connection(url.removesuffix("/v1"), recorder.heartbeat, key), "/v1")
        if not isinstance(server, LlamaCpp):
            raise UsageError("reaper.engine does not start a llama-server. Correct or unset it.")
        server.settle(server.offers(None)[0], settings)
        server.sampling = published_sampling(read_metadata(files[0]))
        server.info.server, server.info.endpoint = engine_name(settings), ""
        server.info.name = model.name if isinstance(model, Path) else str(model)
        server.info.reason = "as set" if settings.model else "the default for this machine's memory"
        yield server


@contextmanager
def running_engine(
    path: Path, window: int, pulse: Pulse, own: list[str] | None = None
) -> Iterator[tuple[str, str]]:
    """Yield the engine's endpoint and key. Leaving closes its input, and that ends it."""
    key = secrets.token_urlsafe(32)
    place = ["--model", str(path), "--host", "127.0.0.1", "--port", "0"]
    command = [*own, *place] if own else [*engine.COMMAND, engine.WHEEL]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [*engine.COMMAND, *command],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=_variables(path, window, key),
            start_new_session=True,
        ) as supervisor,
    ):
        yield f"{_await_address(supervisor, path, pulse, own, log)}/v1", key


def _await_address(
    supervisor: "subprocess.Popen[bytes]",
    path: Path,
    pulse: Pulse,
    own: list[str] | None,
    log: IO[bytes],
) -> str:
    deadline = time.monotonic() + LISTENS_WITHIN
    while True:
        addresses = _addresses(supervisor.pid)
        if address := next((each for each in addresses if _is_healthy(each, pulse)), None):
            return address
        if supervisor.poll() is not None:
            raise _failure(own[0] if own else "The embedded engine", path, log)
        if own and not addresses and time.monotonic() > deadline:
            raise UsageError(
                f"reaper.engine opened no port within {LISTENS_WITHIN} s. "
                "Set reaper.endpoint instead for a server in a container or on another machine."
            )
        pulse()
        time.sleep(TICK)


def _variables(path: Path, window: int, key: str) -> dict[str, str]:
    """An option in reaper.engine overrides these, and an older llama-server ignores new ones."""
    options = {
        "MODEL": path,
        "CTX_SIZE": window,
        "THREADS": _threads(),
        "N_PARALLEL": 1,
        "CACHE_RAM": 1024,  # MiB for prompts that are out of the window; the default is 8 GiB
        "JINJA": 1,
        "UI": 0,
        "ENDPOINT_SLOTS": 0,
        "LOG_VERBOSITY": 1,  # errors only, so no prompt is logged
    }
    return {
        # Threads that spin while they wait crawl as soon as tests or the user take a core.
        # Those that never spin sleep between the steps of one token, and lose a quarter.
        "OMP_WAIT_POLICY": "PASSIVE",
        "GOMP_SPINCOUNT": "3000",
        **{name: value for name, value in os.environ.items() if name != "REAPER_API_KEY"},
        **{f"LLAMA_ARG_{name}": str(value) for name, value in options.items()},
        "LLAMA_API_KEY": key,
    }


def _addresses(supervisor: int) -> list[str]:
    """The server picks a free port itself, so no other program can be mistaken for it."""
    with suppress(psutil.Error):
        return [
            f"http://127.0.0.1:{socket.laddr.port}"
            for process in psutil.Process(supervisor).children(recursive=True)
            for socket in process.net_connections("tcp4")
            if socket.status == psutil.CONN_LISTEN
        ]
    return []


def _is_healthy(address: str, pulse: Pulse) -> bool:
    with suppress(ServerFault):  # 503 while it loads
        return bool(list(Connection(address, pulse).lines("/health", None, 5)))
    return False


def _obtain(model: HubModel, recorder: Recorder) -> list[Path]:
    from git_reaper.model.download import Download

    return model.local_files() or Download(model, recorder).run()


def _threads() -> int:
    """More threads than there are real, usable cores slow llama.cpp down badly."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(psutil.cpu_count(logical=False) or 4, usable or 4)


def _failure(program: str, path: Path, log: IO[bytes]) -> EnvironmentFault:
    log.seek(0)
    said = without_colour(decode(log.read())).strip()
    if errors := re.findall(r"error loading model: (.+)", said):
        cause, step = errors[0], "Fetch the file again"
    else:
        errors = re.findall(r"(?im)^.*error.*$", said) or said.splitlines()[-1:]
        cause = errors[0] if errors else "it ended without a word, as when memory runs out"
        step = "Set reaper.engine to a llama-server that runs here"
    return EnvironmentFault(
        f"{program} could not load {path} ({one_line(cause)}).",
        another_model(
            f"{step}, or choose another model with --model.", f"{step}, or choose another model."
        ),
    )
