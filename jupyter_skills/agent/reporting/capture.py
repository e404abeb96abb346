"""The request that an agent would send, caught just before it leaves."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel

from jupyter_skills.agent import models
from jupyter_skills.agent.graph import eval_tool
from jupyter_skills.agent.graph.factory import AgentFactory
from jupyter_skills.agent.listing import LOADED_HEADING
from jupyter_skills.agent.scripted import ScriptedModel
from jupyter_skills.agent.specs import AgentSpec
from jupyter_skills.cancel import Cancelled
from jupyter_skills.errors import SkillError
from jupyter_skills.sandbox import middleware as sandbox

INSTRUCTIONS = "Instructions"
_LABELS = {
    sandbox.HEADING: "Sandbox",
    eval_tool.HEADING: "Importable skills",
    "## Skills System": "Skill list",
    LOADED_HEADING: "Loaded skills",
    "<agent_memory>": "Memory",
}
_MISSING = (
    "So the model's own text is missing here: Deep Agents adds instructions for some models, and"
    " words some tools differently."
)


@dataclass
class Request:
    """All that precedes a conversation's first message."""

    model: str | None = None
    """None if a stand-in took the model's place."""
    system: list[tuple[str, str]] = field(default_factory=list)
    """The blocks of the system prompt in order, each after a label."""
    tools: list[dict[str, Any]] = field(default_factory=list)
    """The schemas, in the form that the provider's client has them."""
    notes: list[str] = field(default_factory=list)


def capture(factory: AgentFactory, spec: AgentSpec, model: Any, tools: list[Any]) -> Request:
    """Run an agent, with no checkpointer, up to the first call of its model."""
    request, model = Request(), spec.model or model
    try:
        chosen = _keyless(model)
        reason = "The model is scripted." if isinstance(chosen, ScriptedModel) else None
    except SkillError as error:
        chosen, reason = ScriptedModel(), "No model is set." if model is None else str(error)
    if reason:
        request.notes.append(f"{reason} {_MISSING}")
    else:
        request.model = models.describe(model)
    graph = factory.build(spec, chosen, tools, {"checkpointer": False}, lambda _: chosen)
    with suppress(Cancelled):
        graph.invoke({"messages": [("user", "Hello.")]}, {"callbacks": [_Catcher(request)]})
    return request


class _Catcher(BaseCallbackHandler):
    def __init__(self, request: Request) -> None:
        self._request = request

    def on_chat_model_start(self, serialized: Any, messages: Any, **details: Any) -> None:
        blocks = (b for m in messages[0] if m.type == "system" for b in m.content_blocks)
        self._request.system = [(_label(b["text"]), b["text"]) for b in blocks if b.get("text")]
        self._request.tools = details["invocation_params"].get("tools") or []
        raise Cancelled


def _label(text: str) -> str:
    labels = (label for start, label in _LABELS.items() if text.lstrip().startswith(start))
    return next(labels, INSTRUCTIONS)


def _keyless(model: Any) -> BaseChatModel:
    """Some clients cannot be made with no key, so they get one that is never sent."""
    try:
        return models.resolve(model)
    except SkillError:
        return models.resolve(model, api_key="unused")
