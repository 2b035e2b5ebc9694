"""JUnit XML, which most runners can write."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from git_reaper.checks.job import LARGEST_REPORT, Job, clipped
from git_reaper.checks.stacks import headline, places_in
from git_reaper.records.results import Result
from git_reaper.records.text import decode, encode

_NEVER_REPORTS = {".git", "node_modules", ".venv", "venv", "site-packages", "debug", "vendor"}


def written(job: Job, wanted: Callable[[Path], bool] = lambda _: True) -> list[Result]:
    """Read the reports that the command left in the scratch tree."""
    results = []
    for folder, folders, names in os.walk(job.root):
        folders[:] = sorted(set(folders) - _NEVER_REPORTS)
        for file in (Path(folder, name) for name in sorted(names) if name.endswith(".xml")):
            if wanted(file.relative_to(job.root)) and _is_report(job, file):
                results += read(job, decode(file.read_bytes()))
    return results


def read(job: Job, text: str) -> list[Result]:
    try:
        root = ElementTree.fromstring(encode(text))
    except (ElementTree.ParseError, ValueError):
        return []
    return [_result(job, case) for case in root.iter("testcase")]


def _is_report(job: Job, file: Path) -> bool:
    if (
        file.is_symlink()
        or not file.is_file()
        or file.relative_to(job.root).as_posix() in job.files
    ):
        return False
    status = file.stat()
    return status.st_mtime >= job.began - 0.05 and status.st_size < LARGEST_REPORT


def _result(job: Job, case: ElementTree.Element) -> Result:
    path = job.locate(case.get("file", "")) or ""
    group, name = case.get("classname", ""), case.get("name", "")
    if path.endswith(".py"):  # as the probe names it
        inner = group.rpartition(Path(path).stem)[2].split(".")
        group = "::".join(filter(None, [path, *inner]))
    seconds = re.fullmatch(r"\d+\.?\d*", case.get("time", ""))
    result = Result(id="::".join(filter(None, [group, name])), status="passed", path=path)
    result.suite, result.seconds = path or group, float(seconds[0]) if seconds else 0
    for problem in [*case.findall("failure"), *case.findall("error")][:1]:
        result.status, result.detail = "failed", clipped(problem.text or "")
        result.message = problem.get("message") or headline(result.detail)
        result.frames = job.frames(places_in(result.detail))
        if result.message == "collection failure":
            result.id, result.kind, result.message = path or name, "load", headline(result.detail)
    if (skip := case.find("skipped")) is not None and not result.failed:
        result.status, result.message = "skipped", skip.get("message", "")
    return result
