"""Asks a model for data: by structured output where it has that, and else as JSON in its text."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.exceptions import ModelInvalidRequestError
from langchain_core.language_models import BaseChatModel

from jupyter_skills.agent import models
from jupyter_skills.agent.graph.replies import checked
from jupyter_skills.agent.reporting.estimate import estimate_tokens

_MAX_STARTS = 2_000
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Question:
    """What to ask. The answer is the value of `key` in a JSON object, and fits `schema`."""

    role: str
    """The name by which a `ScriptedModel` can give the asked model a script of its own."""
    instructions: str
    key: str
    schema: Mapping[str, Any]

    def ask(self, model: BaseChatModel, record: object) -> tuple[list[Any], str]:
        """Return the values that may be the answer, the likeliest first, and the reply's text."""
        message = json.dumps(record, ensure_ascii=False).encode(errors="replace").decode()
        try:
            parsed, text = self._reply(model, [("system", self.instructions), ("user", message)])
        except Exception as error:  # each provider has errors of its own
            raise models.failure(model, error) from None
        values = [parsed, *reversed(list(_json_values(text)))]
        return [v.get(self.key) if isinstance(v, dict) else v for v in values], text

    def tokens(self, record: object) -> int:
        """Estimate what `ask` sends: the instructions, the record and the answer's schema."""
        request = [self.instructions, json.dumps(record, ensure_ascii=False), self._reply_schema]
        return estimate_tokens(json.dumps(request, ensure_ascii=False))

    @property
    def _reply_schema(self) -> dict[str, Any]:
        about = {"title": self.key, "description": "Gives the answer."}
        return about | record_of(**{self.key: self.schema})

    def _reply(self, model: BaseChatModel, messages: list[tuple[str, str]]) -> tuple[Any, str]:
        config, schema = {"metadata": {"lc_agent_name": self.role}}, self._reply_schema
        is_native = (model.profile or {}).get("structured_output")
        options: dict[str, Any] = {"method": "json_schema"} if is_native else {}
        try:
            structured = model.with_structured_output(schema, include_raw=True, **options)
            reply: Any = checked(model, structured.invoke, messages, config)
            return reply["parsed"], str(reply["raw"].text)
        except (NotImplementedError, ModelInvalidRequestError) as error:
            _log.info("%s has no structured output: %s", models.describe(model), error)
        return None, str(checked(model, model.invoke, messages, config).text)


def record_of(**properties: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON schema of an object that has just these properties."""
    shape = {"properties": properties, "required": [*properties], "additionalProperties": False}
    return {"type": "object", **shape}


def _json_values(text: str) -> Iterator[Any]:
    """Each JSON list or object that stands in some prose."""
    decoder, end = json.JSONDecoder(), 0
    for start in [found.start() for found in re.finditer(r"[\[{]", text)][:_MAX_STARTS]:
        if start >= end:
            try:
                value, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError):
                continue
            yield value
