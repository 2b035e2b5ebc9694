"""`doctor`: what a run would meet here, each fault with its remedy. It loads no model."""

import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from git_reaper.app.doctor.checks import try_checks
from git_reaper.app.opening import open_project
from git_reaper.errors import ReaperError, UsageError
from git_reaper.journal.recorder import Watcher
from git_reaper.model import discovery, embedded, sizing
from git_reaper.model.hub import gigabytes
from git_reaper.model.speed import unused_hardware
from git_reaper.records.diagnosis import Diagnosis, SettingInForce
from git_reaper.records.messages import ModelInfo
from git_reaper.records.runs import Flags
from git_reaper.records.servers import SECTION
from git_reaper.repo.config import config_with_origins
from git_reaper.repo.conflicts.stopped import current_stop
from git_reaper.repo.git import git_version
from git_reaper.repo.repository import Repository
from git_reaper.repo.snapshot import require_settled
from git_reaper.sandbox import mechanisms
from git_reaper.settings import Settings, config_key, without_password

HookDiagnosis = Callable[[Repository, Settings], Diagnosis]


def diagnose(flags: Flags, watcher: Watcher, hook: HookDiagnosis) -> list[Diagnosis]:
    """One fault hides only what depends on it. It works outside a repository too."""
    here = Path.cwd()
    found = [Diagnosis(topic="git", text=git_version(here))]
    try:
        entries = [(entry.key, entry.value) for entry in config_with_origins(here)]
        settings = Settings.from_config(entries).overridden(flags)
    except UsageError as error:
        return [*found, Diagnosis.of("settings", error)]
    watcher.activity("looking for a model")
    found += _guarded("model", _model(settings))
    found += _guarded("sandbox", _sandbox(settings))
    confinable = found[-1].status != "problem"
    return [*found, *_guarded("repository", _repository(settings, watcher, confinable, hook))]


def settings_in_force(flags: Flags) -> list[SettingInForce]:
    """List the values that count, as git layers them, with secrets masked."""
    defaults = {
        config_key(name): value for name, value in Settings.from_config([]).model_dump().items()
    }
    spelled = {key.lower(): key for key in defaults}
    given: dict[str, list[SettingInForce]] = {key: [] for key in defaults}
    options = [(config_key(n), _text(v), "command line") for n, v in flags.items() if v is not None]
    for key, value, origin in (*config_with_origins(Path.cwd()), *options):
        key = spelled.get(key.lower(), key)
        earlier = given.get(key, []) if isinstance(defaults.get(key, []), list) else []
        known = key in defaults or key.startswith(SECTION)  # any other may be a misplaced secret
        shown = _masked(key, value or "") if known else "***"
        entry = SettingInForce(key=key, value=shown, origin=origin)
        given[key] = [*earlier, entry] if value else []
    for key, default in defaults.items():
        given[key] = given[key] or [SettingInForce(key=key, value=_text(default), origin="default")]
    return [entry for entries in given.values() for entry in entries]


def _guarded(topic: str, diagnoses: Iterator[Diagnosis]) -> Iterator[Diagnosis]:
    try:
        yield from diagnoses
    except ReaperError as error:
        yield Diagnosis.of(topic, error)


def _model(settings: Settings) -> Iterator[Diagnosis]:
    if settings.model == "none":
        text = "None is used, so `fix` only reproduces, locates and searches."
        yield Diagnosis.note("model", text, "Unset reaper.model, or name one.")
    elif server := discovery.find(settings, lambda: None):
        info = server.info
        text = f"{info.name} ({info.reason}) on {info.server} at {info.endpoint}"
        if server.offer.listed:
            yield Diagnosis(topic="model", text=text)
        else:
            remedy = "If a run cannot use it, check its name and reaper.endpoint."
            yield Diagnosis.note("model", f"{text}.", remedy)
        if settings.endpoint:
            server.try_access()
        if not server.recognised:
            text = "An empty request was not refused for its address or key. No prompt was tried."
            yield Diagnosis(topic="access", text=text)
        yield from (_window(info.window, settings), _tools(info, server.recognised))
        if settings.engine:
            text = "reaper.engine is not used, since a server has the model."
            yield Diagnosis.note("engine", text, "To use it, set reaper.model to a GGUF file.")
    else:
        yield from _embedded(settings)
        yield from _guarded("engine", _engine(settings))


def _embedded(settings: Settings) -> Iterator[Diagnosis]:
    model = embedded.wanted(settings)
    if files := [model] if isinstance(model, Path) else model.local_files():
        window = embedded.window_for(files, settings)
        yield Diagnosis(topic="model", text=f"{files[0]} on {embedded.engine_name(settings)}")
        yield _window(window, settings)
        yield Diagnosis(topic="tools", text="native if its template has them, else JSON actions")
    elif not isinstance(model, Path):
        size = f" ({gigabytes(model.size)})" if model.size else ""
        text = f"No server has one. A run that needs it offers to download {model}{size}."
        yield Diagnosis.note(
            "model", text, "Agree to that, start a server, or set reaper.endpoint."
        )


def _engine(settings: Settings) -> Iterator[Diagnosis]:
    if command := embedded.own_command(settings):
        yield Diagnosis(topic="engine", text=f"{command[0]} (found, not started)")
    elif hardware := unused_hardware():
        text = (
            f"The embedded engine does not use this machine's {hardware}. "
            "A llama-server that does reads prompts much faster."
        )
        setting = "`git config --global reaper.engine llama-server`"
        remedy = f"Build llama.cpp for this machine, put it on PATH, and run {setting}."
        if found := shutil.which("llama-server"):
            remedy = f"If {found} is built for it, run {setting}."
        yield Diagnosis.note("engine", text, remedy)


def _window(window: int, settings: Settings) -> Diagnosis:
    text = f"{window:,} tokens"
    remedy = "Raise reaper.context or the server's context size, or use a model with a longer one."
    if settings.context and window < settings.context:
        text += f", the most that is on offer, though reaper.context is {settings.context:,}."
        return Diagnosis.note(
            "window", text, "Raise the server's context size, or use another model."
        )
    if window < sizing.ENOUGH:
        return Diagnosis.note("window", f"{text}, which is tight for long tasks.", remedy)
    return Diagnosis(topic="window", text=text)


def _tools(info: ModelInfo, server_knows: bool) -> Diagnosis:
    thinking = "; it can think" if info.thinking else ""
    if info.native_tools:
        return Diagnosis(topic="tools", text=f"native tool calls{thinking}")
    remedy = "They do better on long tasks. If this model has them, set reaper.tools to native."
    if server_knows:
        remedy = "A model trained for tools does better on long tasks."
    text = f"No native tool calls, so JSON actions under a schema{thinking}."
    return Diagnosis.note("tools", text, remedy)


def _sandbox(settings: Settings) -> Iterator[Diagnosis]:
    mechanism = mechanisms.choose(settings.sandbox)
    if mechanism == "off":
        text = "Off: tests and a model's commands run with your full access."
        yield Diagnosis.note("sandbox", text, "Unset reaper.sandbox to confine them.")
    elif mechanism == "none":
        text = "Nothing on this machine can confine commands."
        remedy = "Install bubblewrap, or allow that with `git config reaper.sandbox off`."
        yield Diagnosis(topic="sandbox", status="problem", text=text, remedy=remedy, exit=3)
    else:
        yield Diagnosis(topic="sandbox", text=mechanism)


def _repository(
    settings: Settings, watcher: Watcher, confinable: bool, hook: HookDiagnosis
) -> Iterator[Diagnosis]:
    try:
        project = open_project()
    except UsageError as error:
        yield Diagnosis.of("repository", error).model_copy(update={"status": "note", "exit": 0})
        return
    project.repository.head()
    if not current_stop(project.repository):
        require_settled(project.repository)
    yield Diagnosis(topic="repository", text=str(project.repository.root))
    if confinable:
        yield from _guarded("checks", try_checks(project, settings, watcher))
    yield hook(project.repository, settings)


def _text(value: object) -> str | None:
    if value is None or value == []:
        return None
    return str(value).lower() if isinstance(value, bool) else str(value)


def _masked(key: str, value: str) -> str:
    """People paste this report into bug reports."""
    if key.lower().endswith((".env", ".header")):
        return re.sub(r"([=:]).+", r"\1***", value, flags=re.DOTALL)
    return re.sub(r"(?i)((?:key|token|secret|password)[= ])\S+", r"\1***", without_password(value))
