"""The one way to a model, which no secret passes. Nothing is loaded until it is wanted."""

import json
import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from typing import Self

from git_reaper.errors import Interruption, NoModel, ReaperError
from git_reaper.journal.journal import Journal
from git_reaper.journal.recorder import Recorder
from git_reaper.masking.sealing import masked
from git_reaper.model import discovery
from git_reaper.model.dialogue import Dialogue
from git_reaper.model.draft import Enough
from git_reaper.model.exchange import TICK
from git_reaper.model.faults import PromptTooLong, absent, another_model
from git_reaper.model.server import ModelServer
from git_reaper.records.events import ModelCall
from git_reaper.records.messages import Message, ModelInfo, Reply, Request, ToolSpec
from git_reaper.settings import Settings

__all__ = ["Gateway", "PromptTooLong", "described", "recorded_prompt"]

KEEP_LOADED_EVERY = 240.0


class Gateway:
    def __init__(self, settings: Settings, recorder: Recorder) -> None:
        self._settings = settings
        self._recorder = recorder
        self._closed = threading.Event()
        self._resources = ExitStack()
        self._found: Future[ModelServer | None] | None = None
        self._dialogue: Dialogue | None = None
        self.absence: NoModel | None = None  # why `available` said no

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._resources.close()

    def warm(self) -> None:
        """Find a server and have it load the model, in the background."""
        if self._found is None and self._settings.model != "none":
            self._found = Future()
            threading.Thread(target=self._attend, args=[self._found], daemon=True).start()

    def available(self) -> bool:
        with suppress(NoModel):
            return bool(self._connected())
        return False

    @property
    def info(self) -> ModelInfo:
        return self._connected().info

    @property
    def continues(self) -> bool:
        return self._connected().continues

    def ask(self, request: Request, purpose: str, enough: Enough = None) -> Reply:
        return self._connected().ask(masked(request), purpose, enough)

    def count(self, request: Request) -> int:
        return self._connected().count(masked(request))

    def _connected(self) -> Dialogue:
        if self.absence:
            raise self.absence
        if self._dialogue is None:
            try:
                server = self._served() or self._embedded()
            except NoModel as absence:
                self.absence = absence
                self._recorder.note_remedy(absence)
                raise
            self._dialogue = Dialogue(server, self._settings, self._recorder)
            self._recorder.note_model(server.info)
            self._recorder.notice(f"Model: {described(server.info)}.")
        return self._dialogue

    def _served(self) -> ModelServer | None:
        self.warm()
        if self._found is None:
            raise absent("The model is set to none", another_model("Name one with --model."))
        if not self._found.done():
            self._recorder.activity("looking for a model server")
        while not wait([self._found], TICK).done:
            self._recorder.heartbeat()
        return self._found.result()

    def _embedded(self) -> ModelServer:
        from git_reaper.model.embedded import embedded

        return self._resources.enter_context(embedded(self._settings, self._recorder))

    def _attend(self, found: Future[ModelServer | None]) -> None:
        try:
            found.set_result(server := discovery.find(self._settings, self._pulse))
        except Exception as error:
            found.set_exception(error)
            return
        while server and not self._closed.is_set():
            with suppress(ReaperError):  # the next request meets the same fault, and reports it
                server.keep_loaded()
            self._closed.wait(KEEP_LOADED_EVERY)

    def _pulse(self) -> None:
        self._recorder.heartbeat()
        if self._closed.is_set():
            raise Interruption("The run has ended.")


def described(info: ModelInfo) -> str:
    calls = "native tool calls" if info.native_tools else "JSON actions"
    place = f"{info.server} at {info.endpoint}" if info.endpoint else info.server
    return f"{info.name} ({info.reason}) on {place}, {info.window:,}-token window, {calls}"


def recorded_prompt(journal: Journal, run_id: str, call: ModelCall) -> Request:
    """Return the tools and messages of a recorded call, as they were sent."""
    texts = [journal.text(run_id, key) for key in call.prompt]
    tools = json.loads(texts.pop(0)) if texts and texts[0].startswith("[") else []
    messages = [Message.from_json(text) for text in texts]
    return Request(messages=messages, tools=[ToolSpec(**tool) for tool in tools])
