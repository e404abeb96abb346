"""A reply that did not end normally does nothing, and a model call has a time limit.

LangChain completes the JSON of a tool call that was cut off, and hands on a refused or empty reply
like any other. `checked` watches a call through LangChain's callbacks, where the raw pieces can
still be seen, and raises in place of returning such a reply.
"""

import asyncio
import contextvars
import json
import re
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

from deepagents.backends.protocol import BackendProtocol
from deepagents.middleware.summarization import create_summarization_middleware
from langchain.agents.middleware import AgentMiddleware, ModelResponse
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import ModelError
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.tracers.context import register_configure_hook
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    Retrying,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential_jitter,
)

from jupyter_skills.agent import models
from jupyter_skills.agent.reporting.narration import clip
from jupyter_skills.agent.scripted import ScriptedModel
from jupyter_skills.errors import UnavailableError
from jupyter_skills.middleware import Request

Value = TypeVar("Value")

MAX_ATTEMPTS = 5
"""How often a request is sent in all to a server that says when to come back."""
MAX_BLIND_ATTEMPTS = 3
"""The same after a fault that may pass, if the server does not say when."""
BACKOFF = wait_exponential_jitter(initial=0.5, jitter=0.25)

# Some gateways send the reason twice, and LangChain then joins the two.
_NORMAL = re.compile(r"(stop(_sequence)?|end_turn|tool_(calls?|use)|function_call|eos|completed?)+")
_REASON_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")
_FAULTS = {
    "length": "was cut off at the limit on its length ({}). Raise the model's `max_tokens`",
    "context_exceeded": "was cut off, as the context is full ({}). Begin again with `--new`",
    "refusal": "was refused ({})",
    "content_filter": "was stopped by the provider's filter ({})",
}
_ALWAYS_GIVE_A_REASON = ("anthropic", "azure", "google_genai", "ollama", "openai")


class ReplyError(UnavailableError, ModelError):
    """A model's reply did not end normally, or did not come in time."""


class ReplyMiddleware(AgentMiddleware[Any, Any, Any]):
    """Checks each reply before the graph sees it.

    It goes last in a list, so that it checks the model that a fallback or a router has chosen.
    """

    def wrap_model_call(
        self, request: Request, handler: Callable[[Request], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return checked(request.model, handler, request)

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await achecked(request.model, handler, request)


def summarization(model: BaseChatModel, backend: BackendProtocol) -> AgentMiddleware[Any, Any]:
    """Deep Agents' own summarization, in which a broken summary never replaces a conversation."""
    stock: Any = create_summarization_middleware(model, backend)
    stock._lc_helper._summary_model = model  # less its own retries, which would multiply ours
    stock._create_summary = partial(checked, model, stock._create_summary)
    stock._acreate_summary = partial(achecked, model, stock._acreate_summary)
    middleware: AgentMiddleware[Any, Any] = stock
    return middleware


def checked(model: BaseChatModel, function: Callable[..., Value], *args: Any) -> Value:
    """Return `function(*args)`, which calls `model`, unless the reply is broken or late."""
    watcher, future = _ReplyWatcher(model), Future[Value]()

    def work() -> None:
        _watcher.set(watcher)
        try:
            future.set_result(Retrying(**_patience(model, watcher))(function, *args))
        except BaseException as error:
            future.set_exception(error)

    # A client that waits on a socket cannot be interrupted, so it is left behind on its thread.
    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    deadline = time.monotonic() + models.time_limit(model)
    try:
        while not wait([future], 0.2).done:  # a signal may have reached another thread
            if time.monotonic() > deadline:
                raise watcher.lateness()
    finally:
        watcher.is_abandoned = True
    watcher.raise_fault()
    if future.exception() and time.monotonic() > deadline:  # the client's own limit came first
        raise watcher.lateness() from future.exception()
    return future.result()


async def achecked(
    model: BaseChatModel, function: Callable[..., Awaitable[Value]], *args: Any
) -> Value:
    """The same as `checked`, for a coroutine function."""
    watcher = _ReplyWatcher(model)
    token = _watcher.set(watcher)
    try:
        async with asyncio.timeout(models.time_limit(model)) as limit:
            return await AsyncRetrying(**_patience(model, watcher))(function, *args)
    except TimeoutError:
        if limit.expired():
            raise watcher.lateness() from None
        raise
    finally:
        _watcher.reset(token)
        watcher.raise_fault()


def _patience(model: BaseChatModel, watcher: "_ReplyWatcher") -> dict[str, Any]:
    """Call again when a server says to, or after a passing fault, within the time limit."""

    def is_due(state: RetryCallState) -> bool:
        if not state.outcome or not (error := state.outcome.exception()):
            return False
        may_guess = state.attempt_number < MAX_BLIND_ATTEMPTS and not watcher.is_streamed
        is_told = models.retry_after(error) is not None
        return is_told or (may_guess and models.is_transient(model, error))

    def pause(state: RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        seconds = models.retry_after(error) if error else None
        return BACKOFF(state) if seconds is None else seconds

    attempts = MAX_ATTEMPTS // models.client_attempts(model)
    stop = stop_after_attempt(attempts) | stop_before_delay(models.time_limit(model))
    return {"retry": is_due, "wait": pause, "stop": stop, "reraise": True}


class _Abandoned(BaseException):
    """Ends a stream that nobody waits for. LangChain would log and ignore an `Exception`."""


class _ReplyWatcher(BaseCallbackHandler):
    """Hears one call of a model, and finds what is wrong with its last reply."""

    run_inline = True

    def __init__(self, model: BaseChatModel) -> None:
        self.is_abandoned = False
        self._model = model
        self._fault: str | None = None
        self._cause: BaseException | None = None
        self._needs_reason = False
        self.is_streamed = False
        self._arguments: dict[object, list[str]] = {}

    def lateness(self) -> ReplyError:
        name, limit = models.describe(self._model), models.time_limit(self._model)
        message = f"The model {name} did not finish its reply in {limit:g} s."
        return ReplyError(f"{message} Check the server, or raise the model's `timeout`.")

    def raise_fault(self) -> None:
        if self._fault:
            name = models.describe(self._model)
            message = f"The reply of {name} {self._fault}. Nothing in it was acted on."
            raise ReplyError(message) from self._cause

    def on_chat_model_start(self, *args: Any, **details: Any) -> None:
        self._hear()
        provider = (details.get("metadata") or {}).get("ls_provider")
        wanted = self._model.require_finish_signal
        self._needs_reason = provider in _ALWAYS_GIVE_A_REASON if wanted is None else wanted
        self._fault, self._cause, self.is_streamed, self._arguments = None, None, False, {}

    def on_llm_new_token(self, *args: Any, chunk: Any = None, **details: Any) -> None:
        self.on_stream_event()
        for call in getattr(getattr(chunk, "message", None), "tool_call_chunks", ()):
            # Pieces belong together by their index, unless an id says that a new call begins.
            key = call["index"] if call["index"] is not None else object()
            if call["id"] and call["name"] and _is_json("".join(self._arguments.get(key, ()))):
                self._arguments.pop(key, None)
            self._arguments.setdefault(key, []).append(call["args"] or "")

    def on_stream_event(self, *args: Any, **details: Any) -> None:
        self._hear()
        self.is_streamed = True

    def on_llm_end(self, response: Any, **details: Any) -> None:
        generations = response.generations[0]
        self._fault = self._find_fault(generations[0].message) if generations else "was empty"

    def on_llm_error(self, error: BaseException, **details: Any) -> None:
        models.redact(error)
        if not isinstance(self._model, ScriptedModel):  # whose errors are the script's own
            self._fault, self._cause = models.unreadable(error), error

    def _hear(self) -> None:
        if self.is_abandoned:
            raise _Abandoned

    def _find_fault(self, reply: AIMessage) -> str | None:
        about = reply.response_metadata
        reason = next((str(about[key]) for key in _REASON_KEYS if about.get(key)), "")
        kind = about.get("normalized_finish_reason")
        kind = reason.lower() if kind in (None, "other") else kind
        if blocked := (about.get("prompt_feedback") or {}).get("block_reason"):
            return _FAULTS["content_filter"].format(getattr(blocked, "name", blocked))
        if kind and not _NORMAL.fullmatch(kind):
            words = _FAULTS.get(kind, "did not end normally ({})")
            return words.format(clip(_explanation(reply) or reason or kind, 300))
        if not kind and self.is_streamed and self._needs_reason:
            return "was cut off: its stream ended early"
        texts = ("".join(pieces) for pieces in self._arguments.values())
        broken = [str(call["args"]) for call in reply.invalid_tool_calls]
        if broken := broken or [text for text in texts if text and not _is_json(text)]:
            return f"was malformed: a tool's arguments are not JSON ({clip(broken[0], 200)})"
        kinds = {block["type"] for block in reply.content_blocks} - {"text", "reasoning"}
        return None if reply.text.strip() or reply.tool_calls or kinds else "was empty"


def _explanation(reply: AIMessage) -> str | None:
    """What a provider says of a reply's end, beyond its finish reason."""
    about = reply.response_metadata
    blocks = reply.content if isinstance(reply.content, list) else []
    found = [
        reply.additional_kwargs.get("refusal"),
        *(block.get("refusal") for block in blocks if isinstance(block, dict)),
        (about.get("stop_details") or {}).get("explanation"),
        (about.get("incomplete_details") or {}).get("reason"),
    ]
    return next((str(text) for text in found if text), None)


def _is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


_watcher = contextvars.ContextVar[BaseCallbackHandler | None]("reply_watcher", default=None)
register_configure_hook(_watcher, inheritable=True)
