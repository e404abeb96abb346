"""What the middlewares of the sandbox and of the agent have in common."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any

from deepagents.middleware._utils import append_to_system_message
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse

Request = ModelRequest[Any]


class RequestMiddleware(AgentMiddleware[Any, Any, Any], ABC):
    """Sees each request on its way to the model, under `invoke` and `ainvoke` alike."""

    @abstractmethod
    def _amend(self, request: Request) -> Request:
        """Return the request to send. This may block."""

    def wrap_model_call(
        self, request: Request, handler: Callable[[Request], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._amend(request))

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._amend, request))


def with_instructions(request: Request, text: str) -> Request:
    """Add a block to the end of the system prompt."""
    return request.override(system_message=append_to_system_message(request.system_message, text))
