#!/usr/bin/env python3
"""Lets a capable model play the part of the local one, seeing only the prompts.

    relay.py next DIR            wait for a prompt, and print the part not printed before
    relay.py reply DIR < FILE    answer it, and then do as `next` does

`bugs.py --played DIR` starts the server, which presents itself as llama.cpp with native tool calls.
In a reply, each line of the form `CALL name {"argument": ...}` is a tool call, and the rest is
text. A token is four characters, and the cache holds the previous prompt of the same run.
"""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
CALL = re.compile(r"^CALL (\S+) (\{.*\})[ \t]*$", re.M)
NAME, WINDOW = "played", 32768
ENDED = "ended"  # this file tells the player that no more prompts will come


class Relay(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = folder
        self.previous = ""

    def answer(self, request: Json) -> Json:
        prompt = _rendered(request)
        cached = len(os.path.commonprefix([self.previous, prompt]))  # noqa: RUF071
        heading = "" if self.previous else "=== A new task, in a project that you have not seen.\n"
        self.previous = prompt
        path = self.folder / f"{len(list(self.folder.glob('*.prompt'))) + 1:03d}.prompt"
        _write(path, heading + prompt[prompt.rfind("\n", 0, cached) + 1 :])
        while not path.with_suffix(".reply").exists():
            time.sleep(0.1)
        text = path.with_suffix(".reply").read_text()
        calls = [
            {"index": n, "id": f"c{path.stem}{n}", "function": {"name": name, "arguments": given}}
            for n, (name, given) in enumerate(CALL.findall(text))
        ]
        delta = {"role": "assistant", "content": CALL.sub("", text).strip()}
        if calls:
            delta["tool_calls"] = [call | {"type": "function"} for call in calls]
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if calls else "stop"}
        usage = {
            "prompt_tokens": len(prompt) // 4,
            "completion_tokens": len(text) // 4,
            "prompt_tokens_details": {"cached_tokens": cached // 4},
        }
        return {"id": path.stem, "created": 0, "model": NAME, "choices": [choice], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_GET(self) -> None:
        listing = {"data": [{"id": NAME, "owned_by": "llamacpp"}]}
        props = {"default_generation_settings": {"n_ctx": WINDOW}, "chat_template": "tools"}
        self._send(json.dumps(props if self.path.startswith("/props") else listing))

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/chat/completions"):
            chunk = json.dumps(self.server.answer(request))
            self._send(f"data: {chunk}\n\ndata: [DONE]\n\n", "text/event-stream")
        else:
            self._send("{}")

    def _send(self, body: str, kind: str = "application/json") -> None:
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    """Yield the endpoint of a server with an empty cache. It only streams, as the meter asks."""
    with Relay(folder) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{relay.server_port}/v1"
        finally:
            relay.shutdown()


def _rendered(request: Json) -> str:
    tools = [tool["function"] for tool in request.get("tools") or []]
    parts = [f"[tools]\n{json.dumps(tools)}"] if tools else []
    for message in request["messages"]:
        content = message.get("content") or ""
        text = content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
        for call in message.get("tool_calls") or []:
            text += f"\nCALL {call['function']['name']} {call['function']['arguments']}"
        parts.append(f"[{message['role']}]\n{text}")
    return "\n".join(parts) + "\n"


def _write(path: Path, text: str) -> None:
    draft = path.with_suffix(".part")
    draft.write_text(text)
    draft.rename(path)


def _waiting(folder: Path) -> Path | None:
    last = max(folder.glob("*.prompt"), default=None)
    return last if last and not last.with_suffix(".reply").exists() else None


def main(verb: str, name: str) -> None:
    folder = Path(name)
    if verb == "reply":
        if not (path := _waiting(folder)):
            sys.exit("No prompt is waiting.")
        _write(path.with_suffix(".reply"), sys.stdin.read())
    while not (path := _waiting(folder)) and not (folder / ENDED).exists():
        time.sleep(0.1)
    print(path.read_text() if path else "There are no more tasks.")


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("next", "reply"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
