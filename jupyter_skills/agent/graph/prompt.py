"""Skills and memory in an agent's prompt: Deep Agents' own text, from the files as they are now.

The stock middlewares read once for a conversation, and checkpoint what they read. These take their
places by name, and hand them a fresh state for each request, of which nothing is kept.
"""

from typing import Any

from deepagents.backends import StateBackend
from deepagents.middleware import memory, skills

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.listing import loaded_block, offered, sources_of, summary
from jupyter_skills.agent.specs import MAIN, AgentSpec
from jupyter_skills.cache import LruCache
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.middleware import Request, RequestMiddleware, with_instructions
from jupyter_skills.skill.model import Skill

_entries = LruCache[tuple[Catalog, list[skills.SkillMetadata]]](4)
"""By the id of each catalog, which is held so that no other takes that id."""


class _Fresh(RequestMiddleware):
    def __init__(self, env: AgentEnvironment, spec: AgentSpec) -> None:
        self._env = env
        self._spec = spec


class SkillsMiddleware(_Fresh):
    """The list of an agent's skills and, for the main agent, the bodies of the loaded ones."""

    def _amend(self, request: Request) -> Request:
        sources = [f"{path}/" for path in sources_of(self._env, self._spec)]
        catalog = self._env.agent_view(self._spec.prefixes).catalog()
        down = [problem.message for problem in catalog.unavailable]
        sources = sources or [f"{problem.path}/" for problem in catalog.unavailable]
        if not sources:
            return request
        stock: Any = skills.SkillsMiddleware(backend=StateBackend(), sources=sources)
        entries = _entries.get(id(catalog), lambda: (catalog, [*map(_entry, offered(catalog))]))[1]
        request = _apply(stock, request, skills_metadata=entries, skills_load_errors=down)
        loaded = self._env.context.loaded if self._spec.name == MAIN else ()
        block = loaded_block(catalog[name] for name in loaded if name in catalog)
        return with_instructions(request, block) if block else request


class MemoryMiddleware(_Fresh):
    """The memory files that the rules let an agent read."""

    def _amend(self, request: Request) -> Request:
        contents = self._env.library.agent_memory()
        if not contents:
            return request
        stock: Any = memory.MemoryMiddleware(
            backend=StateBackend(), sources=list(contents), add_cache_control=True
        )
        return _apply(stock, request, memory_contents=contents)


def _apply(stock: Any, request: Request, **state: Any) -> Request:
    fresh: Any = state
    message = stock.modify_request(request.override(state=fresh)).system_message
    return request.override(system_message=message)


def _entry(skill: Skill) -> skills.SkillMetadata:
    return {
        "path": skill.manifest_path,
        "name": skill.name,
        "description": summary(skill),
        "license": skill.license,
        "compatibility": skill.compatibility,
        "metadata": {},
        "allowed_tools": list(skill.allowed_tools),
    }
