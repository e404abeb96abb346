"""Turning a model's name into a model, and its failures into one clear message."""

import re
import textwrap
from typing import Any

from deepagents.profiles.provider import apply_provider_profile
from langchain.chat_models import init_chat_model
from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel

from jupyter_skills.agent.scripted import ScriptedModel
from jupyter_skills.errors import SkillError, UnavailableError

_EXAMPLE = "anthropic:claude-sonnet-4-6"
NO_MODEL = (
    f'No model is set. Set `current_workspace().model = "{_EXAMPLE}"`, or `model` in skills.yaml.'
    " To do without a key, use `jupyter_skills.testing.ScriptedModel`."
)
_NO_KEY = re.compile(r"api.key|credentials", re.IGNORECASE)
_WAYS_OUT: dict[type[Exception], str] = {
    exceptions.ModelAuthenticationError: "Check the key.",
    exceptions.ModelNotFoundError: "Check the model's name.",
    exceptions.ModelConnectionError: "Check the network and the provider's address.",
    exceptions.ContextOverflowError: "Begin again with `--new`; `%skills context` shows the sizes.",
}


def resolve(model: Any, **options: Any) -> BaseChatModel:
    """Return a chat model as it is, or make the one of that name as Deep Agents would."""
    if isinstance(model, BaseChatModel):
        return model
    if model is None:
        raise UnavailableError(NO_MODEL)
    if not isinstance(model, str) or not model.strip():
        message = f'A model is a name such as "{_EXAMPLE}", or a LangChain chat model:'
        raise SkillError(f"{message} not {textwrap.shorten(repr(model), 80)}.")
    try:
        made: BaseChatModel = init_chat_model(model, **apply_provider_profile(model) | options)
    except ImportError as error:
        named = re.search(r"langchain[-_][\w-]+", str(error))
        way = f"Install it with `%pip install {named[0].replace('_', '-')}`." if named else error
        raise UnavailableError(f"The model {model} needs its provider's package. {way}") from None
    except Exception as error:  # each provider has errors of its own
        if "infer model provider" in str(error):
            message = f'No provider is known for the model {model!r}. Write it like "{_EXAMPLE}".'
            raise UnavailableError(message) from None
        raise failure(model, error) from None
    return made


def describe(model: Any) -> str:
    """Name a model for a person."""
    if isinstance(model, str):
        return model
    if isinstance(model, ScriptedModel):
        return "ScriptedModel"
    name = getattr(model, "model_name", None) or getattr(model, "model", None)
    return f"{type(model).__name__}({name})" if isinstance(name, str) else type(model).__name__


def failure(model: str, error: BaseException) -> SkillError:
    """Explain an error from the provider of the model named `model`."""
    if isinstance(error, SkillError):
        return error
    status = getattr(error, "status_code", None)
    if status is None and _NO_KEY.search(str(error)):
        variable = re.search(r"\b[A-Z_]+_API_KEY\b", str(error))
        name = variable[0] if variable else "the provider's variable, such as ANTHROPIC_API_KEY,"
        message = f"The model {model} has no key. Set {name} in the environment, and try again."
        return UnavailableError(message)
    body = getattr(error, "body", None)
    body = body.get("error", body) if isinstance(body, dict) else None
    reason = body.get("message") if isinstance(body, dict) else None
    reason = textwrap.shorten(str(reason or error), 500).rstrip(".") or type(error).__name__
    ways = (way for kind, way in _WAYS_OUT.items() if isinstance(error, kind))
    way = next(ways, "The conversation is kept, so you can try again.")
    failed = f"failed with HTTP {status}" if status else "failed"
    return UnavailableError(f"The model {model} {failed}: {reason}. {way}")
