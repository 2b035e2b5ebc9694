"""Text on its way from bytes, and on its way to a person or a model."""

import re
from collections.abc import Sequence

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ADDRESS = re.compile(r" (?:object )?at 0x[0-9a-fA-F]{6,}")


def decode(data: bytes) -> str:
    """Return text from which `encode` gives back exactly these bytes."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def saved_text(data: bytes) -> str:
    """Return the text of a log or a guide, in whichever encoding it was saved."""
    import chardet  # slow to load, and most commands read neither

    found = chardet.detect(data, max_bytes=len(data) + 1, exclude_encodings=["utf-7"])
    return data.decode(found["encoding"] or "utf-8", "backslashreplace")


def split_lines(text: str) -> list[str]:
    """Split as git and compilers count lines, keeping the ends."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def inert(text: str) -> str:
    """Spell out control characters and undecodable bytes, so that nothing acts on them."""
    return _CONTROLS.sub(_spelled, text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 200) -> str:
    line = inert(" ".join(text[: width * 20].split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def without_colour(output: str) -> str:
    return _ESCAPES.sub("", output)


def without_addresses(text: str) -> str:
    """An object's place in memory would make equal values look different."""
    return _ADDRESS.sub("", text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """Return the first few names of results or files, and a count of the others."""
    shown = ", ".join(one_line(name, 160) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def _spelled(match: re.Match[str]) -> str:
    code = ord(match[0])
    if 0xDC80 <= code <= 0xDCFF:
        code -= 0xDC00
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"
