"""Finds credentials with Kingfisher's rules, offline."""

import re
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from git_reaper.errors import EnvironmentFault
from git_reaper.folders import cache_folder
from git_reaper.records.text import decode

if TYPE_CHECKING:
    from kingfisher_sdk import Finding, Scanner

ALLOWING = ("kingfisher:ignore", "gitleaks:allow", "pragma: allowlist secret")
_NO_PROVIDER = re.compile(r"generic|jwt|curl-auth|connection-string|sensitive-url|kubernetes")
_LOADING = threading.Lock()
_WANTED = threading.Event()


class Secret(NamedTuple):
    rule: str
    value: str
    line: int
    formatted: bool  # a provider's format or a private key, and no guess from the context

    @classmethod
    def of(cls, match: "Finding") -> "Secret":
        rule = re.sub(r"^\w+\.(?:secrets/)?|\.\d+$", "", match.rule_id)
        sure = match.confidence == "high" or match.rule_id.startswith("veles.")
        formatted = sure and not _NO_PROVIDER.search(rule)
        return cls(rule, match.secret, match.location["line"], formatted)


def matches(data: bytes) -> list["Finding"]:
    _WANTED.set()
    with _LOADING:
        scanner = _scanner()
    return [match for match in scanner.scan(data) if match.confidence != "low"]


def load() -> None:
    matches(b"")


def start_loading() -> None:
    """Load the rules beside the caller's own work, which the library lets run meanwhile."""

    def quietly() -> None:
        with suppress(Exception):  # the first scan meets the same fault, and reports it
            load()

    with suppress(ImportError):
        import kingfisher_sdk  # noqa: F401 - two threads that import one module can break it

        _WANTED.set()
        threading.Thread(target=quietly).start()


def is_in_use() -> bool:
    return _WANTED.is_set()


def spellings(match: "Finding", data: bytes) -> list[str]:
    """Return what to mask for a match. A key of many lines goes by the line, as hunks show it."""
    parts = re.split(r"[\r\n]|\\n", match.secret)
    if match.is_base64_encoded:
        parts += decode(data[match.location["start_offset"] : match.location["end_offset"]]).split()
    found: list[str] = []
    for part in (part.strip(" \t\"',\\") for part in parts):
        found += re.findall(r"[\w+/=]{40,}", part) if part.startswith("-----") else [part]
    return found


@cache
def _scanner() -> "Scanner":
    """The rules take seconds to compile, once for each version of the library."""
    from kingfisher_sdk import DetectionPolicy, Rules, Scanner

    own = [Path(__file__).with_name("rules.yml")]
    try:
        rules = Rules(own, cache_dir=cache_folder("secret-rules"))
    except EnvironmentFault:
        rules = Rules(own, cache=False)
    return Scanner(rules, policy=DetectionPolicy(ignore_comments=ALLOWING))
