"""The limit on how often an agent calls its model in one run."""

from itertools import takewhile

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.errors import LimitError
from jupyter_skills.middleware import Request, RequestMiddleware


class StepLimitMiddleware(RequestMiddleware):
    """Counts the replies since the last prompt, which needs no state and outlasts a pause."""

    def __init__(self, env: AgentEnvironment, agent: str) -> None:
        self._env = env
        self._agent = agent

    def _amend(self, request: Request) -> Request:
        limit = self._env.config.max_steps
        run = takewhile(lambda m: m.type != "human", reversed(request.state["messages"]))
        if sum(message.type == "ai" for message in run) >= limit:
            message = f"The agent {self._agent} reached the limit of {limit} steps in one run."
            raise LimitError(f"{message} Tell it to go on, or raise `max_steps` in skills.yaml.")
        return request
