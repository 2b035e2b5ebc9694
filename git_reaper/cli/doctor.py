"""`git reaper doctor`."""

import shutil
from collections.abc import Iterator
from contextlib import suppress

from git_reaper.app.opening import open_project
from git_reaper.cli import options
from git_reaper.cli.progress import progress
from git_reaper.cli.screen import Screen, print_json, write
from git_reaper.errors import ReaperError
from git_reaper.records.diagnosis import Diagnosis, SettingInForce

_SLOTS = {"ok": "good", "note": "warning", "problem": "bad"}
_MARGIN = " " * 21


def doctor(
    model: options.ModelOption = None,
    endpoint: options.EndpointOption = None,
    as_json: options.JsonOption = False,
) -> int:
    """Diagnose git, the model, the sandbox, the checks and the hook, and list the settings.

    It runs each check in the sandbox for a few seconds. A problem gives the exit status that a
    run would have. --json prints `ok`, `diagnoses` and `settings`.
    """
    from git_reaper.app.doctor.doctor import diagnose, settings_in_force
    from git_reaper.push import install

    flags = options.flags(model, endpoint)
    with progress() as watcher:
        diagnoses = diagnose(flags, watcher, install.diagnosis)
    settings = settings_in_force(flags)
    status = max(diagnosis.exit for diagnosis in diagnoses)
    if as_json:
        found = [diagnosis.model_dump(exclude={"exit"}) for diagnosis in diagnoses]
        listed = [setting.model_dump() for setting in settings]
        print_json({"ok": not status, "diagnoses": found, "settings": listed})
    else:
        screen = _screen()
        write(line for diagnosis in diagnoses for line in _diagnosis(screen, diagnosis))
        write(_settings(screen, settings))
    return status


def _screen() -> Screen:
    with suppress(ReaperError):
        return Screen.of(open_project())
    return Screen({}, max(shutil.get_terminal_size().columns, 40))


def _diagnosis(screen: Screen, diagnosis: Diagnosis) -> Iterator[str]:
    first, *rest = screen.prose(diagnosis.text, lead=_MARGIN)
    status = screen.paint(f"{diagnosis.status:<8}", _SLOTS[diagnosis.status])
    yield f"{status}{diagnosis.topic:<13}{first.lstrip()}"
    yield from rest
    if diagnosis.remedy:
        yield from screen.prose(diagnosis.remedy, "heading", lead=f"{_MARGIN}-> ")


def _settings(screen: Screen, settings: list[SettingInForce]) -> Iterator[str]:
    yield from ("", screen.paint("Settings", "heading"))
    width = max(len(setting.key) for setting in settings)
    values = min(max(len(setting.value or "") for setting in settings), 40)
    for setting in settings:
        line = f"  {setting.key:<{width}}  {setting.value or '-':<{values}}  {setting.origin}"
        yield screen.paint(line, "faint" if setting.origin == "default" else "")
