"""A reply while it streams in: when to stop reading it, and what it comes to."""

import json
import re
import time
from collections.abc import Callable
from contextlib import suppress

from git_reaper.model.calls import CallReader, Malformed
from git_reaper.model.server import Piece
from git_reaper.model.thinking import ThinkLimit
from git_reaper.records.messages import Json, Replay, Reply, Request, ToolSpec

_THOUGHT = re.compile(
    r"""\s*(?:<(?:seed:)?think(?:ing)?>|\[THINK\]|<\|channel\|>analysis<\|message\|>)
    (?P<thought>.*?)
    (?:(?P<end></(?:seed:)?think(?:ing)?>|\[/THINK\]|<\|end\|>)
        \s*(?:(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>)? | \Z)""",
    re.VERBOSE | re.DOTALL,
)
# Some templates open the thought themselves, so that only its end is in the reply.
_THOUGHT_END = re.compile(r"^</think>\s*|</think>[ \t]*(?:\n\s*|\Z)", re.MULTILINE)
OVER_BUDGET = "thinking budget"
_CHECK_EVERY = 16  # pieces
_LOOP_CHARACTERS, _LOOP_TURNS = 1000, 4

Enough = Callable[[str], bool] | None  # says whether an answer so far is all that its reader needs


class PartialReply:
    def __init__(
        self, request: Request, think_limit: ThinkLimit | None, most_pieces: int, enough: Enough
    ) -> None:
        self.request = request
        self._enough = enough
        self._think_limit = think_limit
        self._asked_at = time.monotonic()
        self._first_piece_at = self._last_piece_at = 0.0
        self._most_pieces = most_pieces
        self._text = self._thinking = ""
        self._calls: dict[int, tuple[str, str]] = {}
        self._call_fields: dict[int, Json] = {}
        self._details: list[Json] = []
        self._counts: dict[str, int] = {}
        self._diagnostics: Json = {}
        self.pieces = 0  # each is about a token
        self.done = self.cut = False
        self.malformed = ""

    def add(self, piece: Piece) -> bool:
        """Take in a piece, and return whether the rest is worth reading."""
        self._text += piece.text
        self._thinking += piece.thinking
        for index, name, arguments, fields in piece.calls:
            self._extend_call(index, name, arguments, fields)
        for detail in piece.reasoning_details:
            self._extend_details(detail)
        self._counts |= piece.counts
        self._diagnostics |= piece.diagnostics
        self.done |= piece.done
        self.cut |= piece.cut
        if piece.text or piece.thinking or piece.calls:
            self.pieces += 1
            self._last_piece_at = time.monotonic()
            self._first_piece_at = self._first_piece_at or self._last_piece_at
            due = self.pieces % _CHECK_EVERY == 0 or (self._enough and "\n" in piece.text)
            if due and not self.done and (why := self._reason_to_stop()):
                self.stop(why)
                return False
        return True

    def stop(self, why: str) -> None:
        self._diagnostics["stopped"] = why
        self.done, self.cut = True, why != "complete"

    @property
    def writing_seconds(self) -> float:
        return self._last_piece_at - self._first_piece_at

    @property
    def so_far(self) -> str:
        calls = (f"{name} {arguments}" for name, arguments in self._calls.values())
        return "\n".join(filter(None, [self._thinking, self._text, *calls]))

    @property
    def in_thought(self) -> bool:
        """It has thought, and has said nothing else yet."""
        thinking, text = self._parts()
        return bool(thinking.strip()) and not text.strip() and not self._calls

    def reply(self, tools: list[ToolSpec]) -> Reply:
        thinking, text = self._parts()[0], self._answer()
        reply = Reply(text=text, thinking=thinking.strip(), cut=self.cut, malformed=self.malformed)
        reply = reply.model_copy(update=self._counts | {"diagnostics": self._diagnostics})
        reply.output_tokens = reply.output_tokens or self.pieces
        reply.seconds = time.monotonic() - self._asked_at
        if tools and not self.malformed:
            self._read_calls(reply, CallReader(tools, self.cut))
        return reply

    def replay(self, source: str) -> Replay | None:
        calls = list(self._call_fields.values())
        if not (source and (any(calls) or self._details)):
            return None
        return Replay(source=source, calls=calls, reasoning_details=self._details)

    def _read_calls(self, reply: Reply, reader: CallReader) -> None:
        try:
            for name, arguments in self._calls.values():
                reply.calls.append(reader.native(name, arguments))
            if not reply.calls:
                reply.text, reply.calls = reader.in_text(reply.text)
        except Malformed as error:
            reply.malformed = "" if reply.calls else str(error)

    def _extend_call(self, index: int | None, name: str, arguments: str, fields: Json) -> None:
        # Some servers number every call 0, and send each whole.
        if index is None or (name and _is_json_object(self._calls.get(index, ("", ""))[1])):
            index = len(self._calls) - (0 if name else 1)
        known, earlier = self._calls.get(index, ("", ""))
        self._calls[index] = known or name, earlier + arguments
        self._call_fields[index] = fields | self._call_fields.get(index, {})

    def _extend_details(self, detail: Json) -> None:
        """A block of text arrives in fragments, and its signature ends it."""
        last = self._details[-1] if self._details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(
            str(last.get("type"))
        )
        same = all(last.get(name) == detail.get(name) for name in ("type", "index"))
        if field and same and not last.get("signature"):
            text = f"{last.get(field) or ''}{detail.get(field) or ''}"
            last |= {name: value for name, value in detail.items() if value} | {field: text}
        else:
            self._details.append(dict(detail))

    def _answer(self) -> str:
        text, prefill = self._parts()[1], self.request.prefill
        return text if text.startswith(prefill) else prefill + text  # some servers echo it

    def _parts(self) -> tuple[str, str]:
        """Return the thinking and the rest. Tags inside the answer itself are left alone."""
        thinking, text = self._thinking, self._text
        while thought := _THOUGHT.match(text):
            thinking, text = thinking + thought["thought"], text[thought.end() :]
        end = None if thinking else _THOUGHT_END.search(text)
        if end and not re.search(
            r'<think>|<function=|<tool_call>|\A\s*(?:\{"|```)', text[: end.start()]
        ):
            return text[: end.start()], text[end.end() :]
        return thinking, text

    def _reason_to_stop(self) -> str:
        if self._text[-8:].isspace() and _is_json_object(self._parts()[1]):
            return "complete"
        if self._enough and self._enough(self._answer()):
            return "complete"
        limit = self._think_limit
        if limit and limit.passed(self.pieces, self.writing_seconds) and self.in_thought:
            return OVER_BUDGET
        if self.pieces > self._most_pieces:
            return "length"
        streams = [self._thinking, self._text, *(text for _, text in self._calls.values())]
        return "repetition" if any(map(self._loops, streams)) else ""

    def _loops(self, text: str) -> bool:
        """Whether the text ends in one passage over and over, and is not copying the prompt."""
        earlier = text.rfind(text[-200:], -8000, -1)
        period = len(text) - 200 - earlier
        span = max(_LOOP_CHARACTERS, _LOOP_TURNS * period)
        if earlier < 0 or len(text) < span or text[-span:-period] != text[period - span :]:
            return False
        tail = text[-span:]
        sources = (message.text for message in self.request.messages if message.role != "assistant")
        return not any(tail in source or tail in json.dumps(source) for source in sources)


def _is_json_object(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text, strict=False), dict)
    return False
