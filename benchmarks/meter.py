"""A loopback proxy that counts what a contestant asks of an OpenAI-compatible model server."""

import json
import select
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain

from git_reaper.model.compatible_wire import Chunk, piece_of
from git_reaper.model.faults import Rejected, ServerFault
from git_reaper.model.server import Piece
from git_reaper.model.transport import Connection
from git_reaper.records.messages import Json, ModelInfo

CHAT = "/v1/chat/completions"
# Every reply is streamed with running counts, so that one that is cut off has them too.
COUNTED = {
    "stream": True,
    "stream_options": {"include_usage": True},
    "timings_per_token": True,
    "return_progress": True,
}


@dataclass
class Call:
    began: float = field(default_factory=time.monotonic)
    input_tokens: int = 0  # the whole prompt, whether cached or not yet read
    cached_tokens: int = 0
    output_tokens: int = 0
    ending: str = "cut off"  # or "complete", or "refused"

    def note(self, chunk: Chunk) -> None:
        piece = piece_of(chunk)
        if chunk.prompt_progress:
            self.input_tokens = chunk.prompt_progress.total
        for name, count in piece.counts.items():
            setattr(self, name, max(count, getattr(self, name)))
        if piece.done:
            self.ending = "complete"


class Meter(ThreadingHTTPServer):
    daemon_threads = False  # closing waits until every call has been hung up and counted

    def __init__(self, upstream: str, key: str, model: ModelInfo) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.key, self.model = upstream.removesuffix("/v1"), key, model
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls: list[Call] = []
        self.faults: list[ServerFault] = []  # the server's, for which no contestant is to blame

    @contextmanager
    def running(self) -> Iterator["Meter"]:
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        with self:
            try:
                yield self
            finally:
                self.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Meter
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(data) if data else None
        upstream = Connection(self.server.upstream, self._raise_if_hung_up, self.server.key)
        with suppress(ConnectionError):
            try:
                if self.path == CHAT and body:
                    self._chat(upstream, body)
                else:
                    self._send(200, "\n".join(upstream.lines(self.path, body)))
            except Rejected as error:
                said = {"code": error.status, "message": error.cause}
                self._send(error.status, json.dumps({"error": said}))
            except ServerFault as error:
                self.server.faults.append(error)

    do_POST = do_GET

    def _chat(self, upstream: Connection, body: Json) -> None:
        self.server.calls.append(call := Call())
        sent = body | COUNTED | {"model": self.server.model.name}
        with closing(upstream.lines(CHAT, sent)) as lines:
            try:
                events = _counted(lines, upstream, call, bool(body.get("return_progress")))
                if body.get("stream"):
                    self._stream(events)
                else:
                    pieces = [piece_of(chunk) for _, chunk in events]
                    self._send(200, json.dumps(_whole_reply(pieces, call, body)))
            except Rejected:
                call.ending = "refused"
                raise

    def _stream(self, events: Iterator[tuple[str, Chunk]]) -> None:
        first = next(events, None)  # a refusal comes before it, and needs its own status
        self._send(200, "", "text/event-stream")
        try:
            for data, _ in chain(filter(None, [first]), events):
                self.wfile.write(f"data: {data}\n\n".encode())
        except Rejected as error:
            self.wfile.write(
                f"data: {json.dumps({'error': {'message': error.cause}})}\n\n".encode()
            )
        self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, status: int, text: str, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def _raise_if_hung_up(self) -> None:
        readable = select.select([self.connection], [], [], 0)[0]
        if readable and not self.connection.recv(1, socket.MSG_PEEK):
            raise ConnectionError

    def log_message(self, *_: object) -> None:
        pass


def _counted(
    lines: Iterator[str], upstream: Connection, call: Call, with_progress: bool
) -> Iterator[tuple[str, Chunk]]:
    for line in lines:
        data = line.removeprefix("data:").strip()
        if line.startswith("data:") and data != "[DONE]":
            call.note(chunk := upstream.parse(data, Chunk))
            if with_progress or not chunk.prompt_progress:
                yield data, chunk


def _whole_reply(pieces: list[Piece], call: Call, body: Json) -> Json:
    """Put a streamed reply together, for a client that did not ask for a stream."""
    functions: dict[int | None, Json] = {}
    for index, name, arguments, _ in (part for piece in pieces for part in piece.calls):
        functions.setdefault(index, {"name": name, "arguments": ""})["arguments"] += arguments
    message: Json = {"role": "assistant", "content": "".join(piece.text for piece in pieces)}
    if functions:
        message["tool_calls"] = [
            {"id": f"call{call.input_tokens}-{index}", "type": "function", "function": function}
            for index, function in functions.items()
        ]
    cut = any(piece.cut for piece in pieces)
    reason = "length" if cut else "tool_calls" if functions else "stop"
    usage = {"prompt_tokens": call.input_tokens, "completion_tokens": call.output_tokens}
    return {
        "object": "chat.completion",
        "model": body.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": usage | {"total_tokens": sum(usage.values())},
    }
