"""Records as the journal stores them, with no secret in the clear.

What is only read by a person or a model gets placeholders, for good. Anything else, such as a test
command, a test's id or a path, must come back exactly, so a secret in it is sealed: encrypted with
the user's key, which is not in the journal.
"""

import json
import re
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from git_reaper.masking import scanner
from git_reaper.masking.key import user_key
from git_reaper.masking.masker import masker
from git_reaper.masking.values import is_plain
from git_reaper.records.base import Record

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

R = TypeVar("R", bound=Record)

_PROSE = frozenset(
    {"text", "detail", "message", "output", "diff", "summary", "unchecked", "thinking", "reply"}
    | {"fact", "digest", "change", "result", "rivals", "reasons", "background"}
)
_SEALED = re.compile(r"<sealed:((?:[0-9a-f]{2}){17,})>")
_JSON_STRING = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(:?)')
_OBJECT_ID = re.compile(r'"[0-9a-f]+"')
# A command that only saves a record again, as `reject` does, need not load the scanner.
_lately_read: deque[str] = deque(maxlen=8)


def to_row(record: Record) -> str:
    row = record.to_json()
    if not _holds_secret(row, stored="" if scanner.is_in_use() else "".join(_lately_read)):
        return row
    return json.dumps(_replaced(record.model_dump(), _sealed))


def from_row(row: str) -> str:
    """Return the JSON of a stored record."""
    _lately_read.append(row)
    return _SEALED.sub(lambda found: json.dumps(_opened(found))[1:-1], row)


def masked(record: R) -> R:
    """Return the record with a placeholder for each secret, to send or to show."""
    if not _holds_secret(record.to_json()):
        return record
    return record.model_validate(_replaced(record.model_dump(), _unless_plain))


def seal(text: str) -> str:
    masker().examine(text)
    return masker().replace(text, _sealed)


def unseal(text: str) -> str:
    return _SEALED.sub(_opened, text)


def _holds_secret(row: str, stored: str = "") -> bool:
    """Examine all of a record's strings in one go. Most records need nothing more."""
    fresh, whole = _strings_in(row, stored)
    masker().examine(fresh)
    return bool(masker().known_in(whole))


@lru_cache(maxsize=1)  # a request is masked to be counted, and then again to be sent
def _strings_in(row: str, stored: str) -> tuple[str, str]:
    """Return the values that need a scan, and all of the strings."""
    strings = dict.fromkeys(_JSON_STRING.findall(row))
    # Beside a word such as "github", the rules would take an object's id for a token.
    fresh = [text for text, is_key in strings if not is_key and not _OBJECT_ID.fullmatch(text)]
    fresh = [text for text in fresh if text not in stored]
    return _joined(fresh), _joined([text for text, _ in strings])


def _joined(json_strings: list[str]) -> str:
    return "\n".join(json.loads(f"[{','.join(json_strings)}]"))


def _replaced(value: object, by: Callable[[str], str], field: str = "") -> object:
    """Prose gets placeholders, and the rest gets `by`. The names of fields stay as they are."""
    if isinstance(value, dict):
        return {
            key if key.isidentifier() else masker().replace(key, by): _replaced(item, by, key)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_replaced(item, by, field) for item in value]
    if isinstance(value, str):
        return masker().replace(value, masker().placeholder if field in _PROSE else by)
    return value


def _unless_plain(value: str) -> str:
    """A weak password may also be a role, a status or a folder, which must stay usable."""
    return value if is_plain(value) else masker().placeholder(value)


def _sealed(value: str) -> str:
    return f"<sealed:{_cipher().encrypt(value.encode('utf-8', 'surrogatepass'), None).hex()}>"


def _opened(found: re.Match[str]) -> str:
    """Whoever reads a secret back must also mask it. With another key, it stays sealed."""
    from cryptography.exceptions import InvalidTag

    try:
        value = _cipher().decrypt(bytes.fromhex(found[1]), None).decode("utf-8", "surrogatepass")
    except InvalidTag:
        return found[0]
    if not is_plain(value):
        masker().learn([value])
    return value


def _cipher() -> "AESSIV":
    """This mode gives equal values equal seals, so a repeated text is still stored once."""
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

    return AESSIV(user_key())
