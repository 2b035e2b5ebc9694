"""A llama-server of the user's own, and when `doctor` recommends one."""

import os
import shlex
import sys
from pathlib import Path

import psutil
import pytest

from git_reaper.app.doctor import doctor
from git_reaper.errors import EnvironmentFault, UsageError
from git_reaper.model import embedded, speed
from git_reaper.settings import Settings
from tests.model.samples import alive, asking
from tests.projects import eventually
from tests.scripted import ScriptedModel

TINY = Path(os.environ.get("REAPER_TEST_MODELS", ""), "templates/qwen3-coder.gguf").resolve()
needs_model = pytest.mark.skipif(
    not TINY.exists(), reason="a real engine: set REAPER_TEST_MODELS to a folder from `.ci/models`"
)


def program(folder, name, body):
    path = folder / name
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return shlex.quote(str(path))


@needs_model
def test_it_is_started_with_a_key_and_ended_with_all_its_children(connect, tmp_path):
    serve = f"{shlex.quote(sys.executable)} -m git_reaper.model.engine --wheel"
    engine = program(tmp_path, "my server", f'echo "$@" > {tmp_path}/arguments\n{serve}\n:')
    before = set(psutil.Process().children(True))
    with connect(model=str(TINY), engine=f"{engine} -ngl 99", context=2048) as gateway:
        assert gateway.ask(asking(max_tokens=2), "x").output_tokens
        assert (gateway.info.server, gateway.info.window) == ("your llama-server", 2048)
        started = set(psutil.Process().children(True)) - before
    expected = f"-ngl 99 --model {TINY} --host 127.0.0.1 --port 0\n"
    assert (tmp_path / "arguments").read_text() == expected
    assert len(started) == 3
    eventually(lambda: not any(map(alive, started)))


@needs_model
def test_its_own_error_is_reported(connect, tmp_path):
    engine = program(tmp_path, "server", "echo 'error: invalid argument: --fast' >&2; exit 1")
    with pytest.raises(EnvironmentFault, match=r"invalid argument: --fast.*reaper\.engine"):
        connect(model=str(TINY), engine=engine).available()


@needs_model
def test_one_that_never_listens_is_not_waited_for_without_end(connect, tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "LISTENS_WITHIN", 0)
    with pytest.raises(UsageError, match="opened no port"):
        connect(model=str(TINY), engine=program(tmp_path, "server", "sleep 600")).available()


@pytest.mark.parametrize("engine", ["no-such-server --jinja", "'half", " "])
def test_a_wrong_command_is_refused_before_any_download(connect, recorder, engine):
    recorder.watcher.confirm = pytest.fail
    with pytest.raises(UsageError, match=r"reaper\.engine"):
        connect(engine=engine).available()


@pytest.mark.skipif(sys.platform == "darwin", reason="the wheel uses Metal")
def test_doctor_recommends_one_only_where_hardware_lies_idle(tmp_path, monkeypatch):
    def advice(**settings):
        found = doctor._model(Settings(**settings))
        return " ".join(f"{d.text} {d.remedy}" for d in found if d.topic == "engine").strip()

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(speed, "_CPU_INFO", cpu := tmp_path / "cpuinfo")
    cpu.write_text("flags: avx avx2")
    assert advice() == ""
    cpu.write_text("flags: avx2 avx512f")
    assert "AVX-512" in advice() and "Build llama.cpp" in advice()
    program(tmp_path, "nvidia-smi", "")
    program(tmp_path, "llama-server", "")
    assert "NVIDIA GPU" in advice() and f"If {tmp_path}/llama-server is built" in advice()
    assert advice(engine="llama-server") == f"{tmp_path}/llama-server (found, not started)"


def test_doctor_says_that_a_server_takes_its_place():
    with ScriptedModel() as model:
        found = list(doctor._model(Settings(endpoint=model.url, engine="llama-server")))
    [engine] = [diagnosis for diagnosis in found if diagnosis.topic == "engine"]
    assert engine.status == "note" and "is not used" in engine.text
