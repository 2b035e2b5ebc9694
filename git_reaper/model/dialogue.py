"""Requests to a chosen model: translated, streamed, retried and recorded."""

import json
import re
import time
from contextlib import closing, suppress

from git_reaper.errors import Interruption, Remedy, TimeLimit
from git_reaper.journal.recorder import Recorder
from git_reaper.model import prompts
from git_reaper.model.draft import OVER_BUDGET, Enough, PartialReply
from git_reaper.model.exchange import TICK
from git_reaper.model.faults import PromptTooLong, Rejected, ServerFault, Unreachable
from git_reaper.model.rendering import action_schema, rendered
from git_reaper.model.retrying import Retries
from git_reaper.model.server import ModelServer, Piece
from git_reaper.model.thinking import ThinkBudget
from git_reaper.model.tokens import TokenCounter
from git_reaper.records.events import ModelCall
from git_reaper.records.messages import Json, Message, Reply, Request
from git_reaper.records.text import counted
from git_reaper.settings import Settings

ANSWERLESS_REPLIES = 3  # in a row, before the server is held to be at fault
_LEAST_ROOM = 256  # tokens for a reply, since the prompt's size is an estimate
_SIZE = re.compile(r"(?<![\w.,/-])\d{3,8}(?![\w/-]|[.,]\d)")


class Dialogue:
    def __init__(self, server: ModelServer, settings: Settings, recorder: Recorder) -> None:
        self.info = server.info
        self._server = server
        self._settings = settings
        self._recorder = recorder
        self._counter = TokenCounter()
        self._budget = ThinkBudget(settings.think_budget, recorder)
        self._shown_at = 0.0
        self._answerless = 0
        self._refusals_told = 0
        self._enough: Enough = None  # for the request in hand
        self._keys: dict[str, str] = {}  # of the last prompt's texts, which the next one repeats

    def count(self, request: Request) -> int:
        return self._counter.count(rendered(request, self._server.takes_tools))

    @property
    def continues(self) -> bool:
        """Say whether a request without thought goes on from its prefill, word for word."""
        return self._server.continues and not (self._server.always_thinks or self._settings.think)

    def ask(self, request: Request, purpose: str, enough: Enough = None) -> Reply:
        self._enough = enough
        think = request.think if self._settings.think is None else self._settings.think
        reply, unfinished = self._exchange(request, think, purpose)
        if not unfinished:
            return reply
        if reply.diagnostics.get("stopped") == OVER_BUDGET:
            with suppress(PromptTooLong):
                return self._conclude(request, reply.thinking, purpose)
        return self._exchange(request, False, purpose)[0]

    def _conclude(self, request: Request, thinking: str, purpose: str) -> Reply:
        """Hand back a thought that was cut short, and ask for the answer that follows from it."""
        told = Message(role="user", text=prompts.CONCLUDE.format(thinking=thinking))
        request = request.model_copy(update={"messages": [*request.messages, told]})
        reply, _ = self._exchange(request, False, purpose)
        return reply.model_copy(update={"thinking": reply.thinking or thinking})

    def _exchange(self, request: Request, think: bool | None, purpose: str) -> tuple[Reply, bool]:
        """Return the recorded reply, and whether it ended with nothing but thought."""
        retries = Retries(self.info.endpoint, self._recorder)
        try:
            draft = self._persist(request, think, purpose, retries)
        except TimeLimit as limit:
            raise retries.explained(limit) from None
        reply = self._record(draft, request, purpose)
        self._budget.measure(draft.pieces, draft.writing_seconds)
        self.info.thinking |= bool(reply.thinking)
        self._server.always_thinks |= bool(reply.thinking) and think is False
        self._tell_refusals()
        only_thought = draft.in_thought and not (reply.calls or reply.malformed)
        self._answerless = self._answerless + 1 if only_thought and not draft.cut else 0
        if self._answerless >= ANSWERLESS_REPLIES:
            step = "Correct the server's reasoning parser or chat template for this model."
            raise ServerFault(
                f"{self.info.server} delivers all that {self.info.name} writes as reasoning, "
                "with no answer, even when thinking is off.",
                Remedy(step, step),
            )
        return reply, only_thought and (draft.cut or think is not False)

    def _record(self, draft: PartialReply, request: Request, purpose: str) -> Reply:
        reply = draft.reply([*request.tools, *request.unlisted])
        reply.replay = draft.replay(self._server.replay_source)
        if reply.input_tokens and draft.pieces:  # until then, a server's count is of its progress
            self._counter.learn(draft.request, reply.input_tokens)
        reply.input_tokens = reply.input_tokens or self._counter.count(draft.request)
        prompt = self._stored(draft.request)
        self._recorder.emit(ModelCall(purpose=purpose, prompt=prompt, reply=reply))
        return reply

    def _persist(
        self, request: Request, think: bool | None, purpose: str, retries: Retries
    ) -> PartialReply:
        while True:
            self._recorder.heartbeat()
            draft = self._draft(request, think)
            try:
                self._stream(draft, action_schema(request))
                return draft
            except Rejected as error:
                if error.too_long:
                    raise self._too_long(draft.request, error.cause) from None
                if self._server.adapt(error):
                    continue
                if not error.may_pass:
                    raise self._server.explained(error) from None
                retries.wait(error)
            except Unreachable as error:
                retries.wait(error)
            except ServerFault:
                raise
            except (Interruption, KeyboardInterrupt):
                draft.stop("interrupted")
                self._record(draft, request, purpose)
                raise

    def _draft(self, request: Request, think: bool | None) -> PartialReply:
        sent = rendered(request, self._server.takes_tools)
        sent.think = think
        if sent.temperature is None:
            sent.temperature = self._settings.temperature
        thinks = self._server.always_thinks or (self.info.thinking and think is not False)
        self._place_prefill(sent, thinks)
        if sent.stop and thinks:
            sent.stop = []  # they would end the thought too
        limit = self._budget.limit()
        if thinks:
            sent.think_tokens = limit.tokens
        room = self._fit(sent)
        if self._server.ends_thought:
            limit = limit.loosened()
        return PartialReply(
            sent, limit if thinks or think is not False else None, room, self._enough
        )

    def _place_prefill(self, sent: Request, thinks: bool) -> None:
        # A prefill would take the place of the thought.
        if sent.prefill and self._server.continues and not thinks and not sent.tools:
            sent.messages.append(Message(role="assistant", text=sent.prefill))
        elif sent.prefill:
            last = sent.messages.pop()
            text = prompts.BEGIN_WITH.format(text=last.text, start=sent.prefill)
            sent.messages.append(last.model_copy(update={"text": text}))
            sent.prefill = ""

    def _fit(self, sent: Request) -> int:
        """Hold the request to the window. Return the most tokens that its reply can have."""
        size, window = self._counter.count(sent), self.info.window
        if size > window * (2 if self._server.guards_window else 0.95):
            raise PromptTooLong(size, window)
        room = max(window - size, _LEAST_ROOM)
        if sent.max_tokens:
            sent.max_tokens += sent.think_tokens or 0
        if self._server.shifts_window:
            sent.max_tokens = min(sent.max_tokens or room, room)
        elif sent.max_tokens and size * 1.1 + sent.max_tokens > window:
            sent.max_tokens = None  # the window ends the reply first, and vLLM refuses more
        return window if self._server.guards_window else room

    def _stream(self, draft: PartialReply, schema: Json | None) -> None:
        self._recorder.activity(f"waiting for {self.info.name}")
        try:
            with closing(self._server.chat(draft.request, schema)) as pieces:
                for piece in pieces:
                    if not draft.add(piece):
                        break
                    self._show(draft, piece)
        except Rejected as error:
            if not (schema and error.bad_call):
                raise
            draft.done = True
            draft.malformed = prompts.SERVER_COULD_NOT_READ.format(why=error.cause)
        if not draft.done:
            raise Unreachable(self.info.endpoint, "its reply broke off")

    def _show(self, draft: PartialReply, piece: Piece) -> None:
        if time.monotonic() - self._shown_at < TICK:
            return
        self._shown_at = time.monotonic()
        if draft.pieces:
            doing = "thinking" if draft.in_thought else "writing"
            self._recorder.activity(f"{doing}, {counted(draft.pieces, 'token')}", draft.so_far)
        elif piece.read is not None:
            self._recorder.activity(f"reading the prompt, {piece.read:.0%}")

    def _tell_refusals(self) -> None:
        if new := self._server.refused[self._refusals_told :]:
            self._refusals_told += len(new)
            self._recorder.notice(f"The server refuses {', '.join(new)}, so reaper does without.")

    def _too_long(self, sent: Request, cause: str) -> PromptTooLong:
        """Take the count and the window from the refusal, so that the caller cuts enough."""
        window = self.info.window
        sizes = [size for size in map(int, _SIZE.findall(cause)) if size > 2 * _LEAST_ROOM]
        # The limit and the count come first, in either order, unless max_tokens is at fault.
        limit, tokens = min(sizes[:2], default=0), max(sizes[:2], default=0)
        if limit < tokens and limit <= window and sent.max_tokens not in sizes:
            if limit < window:
                self._recorder.notice(f"The server allows {limit:,} tokens, so that is the window.")
            window = self.info.window = limit
        else:
            tokens = max(map(int, re.findall(r"(\d{1,8}) (?:input )?tokens", cause)), default=0)
            tokens = tokens if tokens > window else int(window * 1.1)
        self._counter.learn_at_least(sent, tokens)
        return PromptTooLong(self._counter.count(sent), window)

    def _stored(self, sent: Request) -> list[str]:
        tools = [json.dumps([tool.model_dump() for tool in sent.tools])] if sent.tools else []
        texts = [*tools, *(message.to_json() for message in sent.messages)]
        self._keys = {t: self._keys.get(t) or self._recorder.store_text(t) for t in texts}
        return [self._keys[text] for text in texts]
