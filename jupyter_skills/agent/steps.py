"""The limit on how often an agent calls its model in one run."""

from collections.abc import Awaitable, Callable
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse

from jupyter_skills.agent.host import Host
from jupyter_skills.errors import LimitError


class StepLimitMiddleware(AgentMiddleware[Any, Any]):
    """Counts the replies since the last prompt, which needs no state and outlasts a pause."""

    def __init__(self, host: Host, agent: str) -> None:
        self._host = host
        self._agent = agent

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        self._check(request)
        return handler(request)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        self._check(request)
        return await handler(request)

    def _check(self, request: ModelRequest[Any]) -> None:
        limit = self._host.config.max_steps
        run = takewhile(lambda m: m.type != "human", reversed(request.state["messages"]))
        if sum(message.type == "ai" for message in run) >= limit:
            message = f"The agent {self._agent} reached the limit of {limit} steps in one run."
            raise LimitError(f"{message} Tell it to go on, or raise `max_steps` in skills.yaml.")
