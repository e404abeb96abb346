"""Turning a model's name or mapping into a model, and its failures into one clear message."""

import json
import os
import re
import textwrap
import time
from collections.abc import Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from deepagents.profiles.provider import apply_provider_profile
from langchain.chat_models import init_chat_model
from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel

from jupyter_skills.agent.scripted import ScriptedModel
from jupyter_skills.config.model_spec import ModelSpec
from jupyter_skills.errors import SkillError, UnavailableError

TIME_LIMIT = 600.0
"""The seconds that one call of a model may take, unless the model has a `timeout`."""
OLLAMA_CONTEXT = 32_768
"""Ollama's own default of 4,096 tokens would cut an agent's first request, and say nothing."""

_EXAMPLE = "anthropic:claude-sonnet-4-6"
NO_MODEL = (
    f"No model is set. Add `model: {_EXAMPLE}` to skills.yaml. In a notebook you can also set"
    " `current_workspace().model`, to a name or to a `jupyter_skills.testing.ScriptedModel`, which"
    " needs no key."
)
_NAME, _TIMEOUT = "jupyter_skills_model", "jupyter_skills_timeout"
_RETRIED_HERE = "jupyter_skills_retried_here"
_KEY_VARIABLES = {
    "anthropic": "ANTHROPIC_API_KEY",
    "google_genai": "GOOGLE_API_KEY",
    "openai": "OPENAI_API_KEY",
}
_NO_KEY = re.compile(r"api.key|credentials", re.IGNORECASE)
_WAYS_OUT: dict[type[Exception], str] = {
    exceptions.ModelAuthenticationError: "Check the key.",
    exceptions.ModelNotFoundError: "Check the model's name.",
    exceptions.ModelConnectionError: "Check the network and the provider's address.",
    ConnectionError: "Check the network and the provider's address.",
    exceptions.ContextOverflowError: "Begin again with `--new`; `%skills context` shows the sizes.",
}
_CUT_OFF = ("RemoteProtocolError", "ReadError", "ClientPayloadError")
"""The errors of httpx and aiohttp for a connection that ends too early."""
_NOT_AN_API = "Check the `base_url`, and that no proxy or sign-in page answers in its place"
_AGAIN = "Nothing is lost, so you can try again."
_CHAT_COMPLETIONS = (
    "Check the model's name. If the server has chat completions only, give the model as"
    " `{name: ..., base_url: ...}`."
)
_secrets: set[str] = set()
"""The keys that mappings have held. A server may quote one in an error."""


def resolve(model: Any, **options: Any) -> BaseChatModel:
    """Return a chat model as it is, or make the one that a name or a mapping describes."""
    if isinstance(model, BaseChatModel):
        return _with_enough_context(model)
    spec = _spec(model)
    name, settings = describe(spec), _settings(spec) | options
    try:
        made: BaseChatModel = init_chat_model(spec.name, **settings)
    except ImportError as error:
        named = re.search(r"langchain[-_][\w-]+", str(error))
        way = f"Install it with `%pip install {named[0].replace('_', '-')}`." if named else error
        raise UnavailableError(f"The model {name} needs its provider's package. {way}") from None
    except Exception as error:  # each provider has errors of its own
        if "infer model provider" in str(error):
            message = f'No provider is known for the model {name!r}. Write it like "{_EXAMPLE}".'
            raise UnavailableError(message) from None
        raise failure(name, error) from None
    timeout = spec.options.get("timeout", TIME_LIMIT)
    made.metadata = {**(made.metadata or {}), _NAME: name, _TIMEOUT: timeout}
    made.metadata[_RETRIED_HERE] = "max_retries" in settings.keys() - spec.options.keys()
    return _with_enough_context(made)


def describe(model: Any) -> str:
    """Name a model for a person. The name never holds a key."""
    if isinstance(model, str | ModelSpec | Mapping):
        return str(_spec(model))
    if isinstance(model, ScriptedModel):
        return "ScriptedModel"
    if given := (getattr(model, "metadata", None) or {}).get(_NAME):
        return str(given)
    name = getattr(model, "model_name", None) or getattr(model, "model", None)
    return f"{type(model).__name__}({name})" if isinstance(name, str) else type(model).__name__


def time_limit(model: BaseChatModel) -> float:
    """The seconds that one call of a model may take, its client's retries included."""
    if given := (model.metadata or {}).get(_TIMEOUT):
        return float(given)
    own = (
        getattr(model, key, 0) for key in ("timeout", "request_timeout", "default_request_timeout")
    )
    return max([TIME_LIMIT, *(seconds for seconds in own if isinstance(seconds, int | float))])


def failure(model: Any, error: BaseException) -> SkillError:
    """Explain an error from the provider of `model`."""
    if isinstance(error, SkillError):
        return error
    name, status, reason = describe(model), _status(error), _reason(error)
    if status is None and _NO_KEY.search(reason):
        named = re.search(r"\b[A-Z_]+_API_KEY\b", reason)
        variable = named[0] if named else _KEY_VARIABLES.get(name.partition(":")[0])
        variable = variable or "the provider's variable, such as ANTHROPIC_API_KEY,"
        message = f"The model {name} has no key. Set {variable} in the environment, and try again."
        return UnavailableError(message)
    ways = (way for kind, way in _WAYS_OUT.items() if isinstance(error, kind))
    way = next(ways, "Check the key." if _NO_KEY.search(reason) else _AGAIN)
    address = str(getattr(getattr(error, "request", None), "url", ""))
    if status == 404 and address.endswith("/responses") and "//api.openai.com/" not in address:
        way = _CHAT_COMPLETIONS
    failed = f"failed with HTTP {status}" if status and status >= 400 else "failed"
    reason = textwrap.shorten(reason, 500).rstrip(".")
    return UnavailableError(f"The model {name} {failed}: {reason}. {way}")


def unreadable(error: BaseException) -> str | None:
    """Say what was wrong with the body of a reply, if that is why a client raised `error`."""
    for cause in _causes(error):
        if type(cause).__name__ in _CUT_OFF:
            return f"was cut off: {_reason(cause).rstrip('.')}"
    if (_status(error) or 0) >= 400:
        return None
    if isinstance(error, json.JSONDecodeError):
        start = textwrap.shorten(_without_keys(error.doc)[:60], 60)
        return f"was cut off or is not JSON ({error}). It begins: {start!r}. {_NOT_AN_API}"
    # Clients take a reply's form for granted, and fail with whatever error another form causes.
    is_parsing = isinstance(error, ValueError | TypeError | AttributeError | LookupError)
    if not is_parsing or isinstance(error, exceptions.ModelError | SkillError):
        return None
    reason = textwrap.shorten(_reason(error), 300).rstrip(".")
    said = f"could not be read ({type(error).__name__}: {reason}). {_NOT_AN_API}"
    return None if _NO_KEY.search(reason) else said


def client_attempts(model: BaseChatModel) -> int:
    """How often a model's own client sends a request that keeps failing."""
    retries = getattr(getattr(model, "root_client", model), "max_retries", None)
    if not isinstance(retries, int):
        return 1
    return max(1, retries + (model._llm_type != "chat-google-generative-ai"))


def is_transient(model: BaseChatModel, error: BaseException) -> bool:
    """Whether the client of `model` would have tried again, had its retries not been turned off."""
    if not (model.metadata or {}).get(_RETRIED_HERE):
        return False
    if any(_header(cause, "x-should-retry") == "false" for cause in _causes(error)):
        return False
    status = _status(error) or 0
    is_unreached = isinstance(error, exceptions.ModelConnectionError | ConnectionError)
    return is_unreached or status in (408, 409, 429) or status >= 500


def retry_after(error: BaseException) -> float | None:
    """The seconds after which a busy server has asked to be called again, if it has."""
    if _status(error) not in (429, 503, 529):
        return None
    for cause in _causes(error):
        if text := _header(cause, "retry-after"):
            if date := parsedate_tz(text):
                return max(0, mktime_tz(date) - time.time())
            return float(text) if re.fullmatch(r"\d+(\.\d+)?", text) else None
        # Gemini says it in the body.
        body = getattr(cause, "details", None)
        for detail in body.get("error", {}).get("details", ()) if isinstance(body, dict) else ():
            if found := re.fullmatch(r"(\d+(\.\d+)?)s", str(detail.get("retryDelay"))):
                return float(found[1])
    return None


def redact(error: BaseException) -> None:
    """Take keys out of an error's text, which LangGraph stores with the conversation."""
    error.args = tuple(_without_keys(arg) if isinstance(arg, str) else arg for arg in error.args)


def _spec(model: Any) -> ModelSpec:
    if isinstance(model, ModelSpec):
        return model
    if isinstance(model, Mapping):
        return ModelSpec.from_mapping(model)
    if model is None:
        raise UnavailableError(NO_MODEL)
    if not isinstance(model, str) or not model.strip():
        message = f'A model is a name such as "{_EXAMPLE}", a mapping, or a LangChain chat model:'
        raise SkillError(f"{message} not {textwrap.shorten(repr(model), 80)}.")
    return ModelSpec(model)


def _settings(spec: ModelSpec) -> dict[str, Any]:
    """The keywords for a model's class: Deep Agents' defaults, then ours, then the author's."""
    provider = spec.name.partition(":")[0]
    given = {key: _expand(key, value) for key, value in spec.options.items()}
    defaults = dict(apply_provider_profile(spec.name))
    if provider == "ollama":
        timeout = {"timeout": given.pop("timeout", TIME_LIMIT)}
        given["client_kwargs"] = timeout | given.get("client_kwargs", {})
        if "max_tokens" in given:  # the class would ignore it
            given["num_predict"] = given.pop("max_tokens")
    elif provider in _KEY_VARIABLES:
        defaults["timeout"] = TIME_LIMIT
        # The client's retries would multiply ours. Gemini's counts the first attempt too.
        defaults["max_retries"] = int(provider == "google_genai")
        if "base_url" in given and not os.environ.get(_KEY_VARIABLES[provider]):
            defaults["api_key"] = "unused"  # a local server needs none, but the client does
    if provider == "openai":
        defaults["stream_usage"] = True
        if "base_url" in given:
            defaults["use_responses_api"] = False
    return defaults | given


def _expand(key: str, value: Any) -> Any:
    """Replace each `$NAME` with that variable's value, and note the values that are secret."""
    if isinstance(value, Mapping):
        return {name: _expand(str(name), each) for name, each in value.items()}
    if isinstance(value, str) and re.fullmatch(r"\$[A-Za-z_]\w*", value):
        if not os.environ.get(value[1:]):
            raise UnavailableError(f"The model's `{key}` is {value}, which is not set. Set it.")
        value = os.environ[value[1:]]
    if isinstance(value, str) and re.search(r"key|token|secret|password|auth", key, re.IGNORECASE):
        _secrets.update(word for word in value.split() if len(word) >= 8)
    return value


def _with_enough_context(model: BaseChatModel) -> BaseChatModel:
    """Tell Ollama and Deep Agents one size of context, so that no request is cut in silence."""
    if model._llm_type != "chat-ollama":
        return model
    size = getattr(model, "num_ctx", None) or OLLAMA_CONTEXT
    profile = {**(model.profile or {}), "max_input_tokens": size}
    return model.model_copy(update={"num_ctx": size, "profile": profile})


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _header(error: BaseException, name: str) -> str:
    return str(getattr(getattr(error, "response", None), "headers", {}).get(name, ""))


def _status(error: BaseException) -> int | None:
    codes = (getattr(e, key, None) for e in _causes(error) for key in ("status_code", "code"))
    return next((code for code in codes if isinstance(code, int) and code > 0), None)


def _reason(error: BaseException) -> str:
    """The provider's own words, without the wrapping that its client gives them."""
    reason = str(error) or type(error).__name__
    if callable(errors := getattr(error, "errors", None)):  # pydantic's text quotes the settings
        reason = "; ".join(" ".join([*map(str, each["loc"]), each["msg"]]) for each in errors())
    for cause in _causes(error):
        body = getattr(cause, "body", None) or getattr(cause, "details", None)
        body = body.get("error", body) if isinstance(body, dict) else None
        if isinstance(body, dict) and body.get("message"):
            reason = str(body["message"])
            break
    return _without_keys(reason)


def _without_keys(text: str) -> str:
    keys = (os.environ.get(variable, "") for variable in _KEY_VARIABLES.values())
    for secret in [*_secrets, *(key for key in keys if len(key) >= 8)]:
        text = text.replace(secret, "[key]")
    return text
