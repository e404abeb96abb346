"""The skills that a plain Deep Agent's own `permissions` let it read.

Deep Agents gives `permissions` to its file tools alone, so they are taken from those tools.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from deepagents.backends import CompositeBackend
from deepagents.backends.protocol import BackendProtocol, SandboxBackendProtocol
from deepagents.middleware import filesystem

from jupyter_skills.cache import LruCache
from jupyter_skills.catalog.backend_view import BackendView
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.view import AgentView, SkillView
from jupyter_skills.skill.model import Skill

_file_tools: ContextVar[filesystem.FilesystemMiddleware | None] = ContextVar("file_tools")


@contextmanager
def obeying(tools: Iterable[Any]) -> Iterator[None]:
    """Have each `PermittedView` obey the permissions of the agent that has these tools."""
    token = _file_tools.set(next(filter(None, map(_maker, tools)), None))
    try:
        yield
    finally:
        _file_tools.reset(token)


def agent_sandbox() -> SandboxBackendProtocol | None:
    """Within `obeying`, the backend that serves the agent's `execute` tool, if it has one."""
    backend = getattr(_file_tools.get(), "backend", None)
    backend = backend.default if isinstance(backend, CompositeBackend) else backend
    return backend if isinstance(backend, SandboxBackendProtocol) else None


class PermittedView:
    """The skills of `view`, or in the folders `sources` of `backend`, less what is denied.

    It can be used only within `obeying`. A read that needs approval counts as denied, since an
    import or a copy cannot ask for it.
    """

    def __init__(
        self, view: SkillView | None, backend: BackendProtocol | None, sources: Sequence[str] | None
    ) -> None:
        if view is None:
            if backend is None or sources is None:
                raise TypeError("Pass both `backend` and `sources`, or else a view.")
            view = BackendView(backend, [sources] if isinstance(sources, str) else sources)
        # A workspace shows a person everything, and an agent only what its own rules allow.
        self._view: SkillView = getattr(view, "agent_view", lambda: view)()
        self._narrowed = LruCache[SkillView](64)

    def catalog(self) -> Catalog:
        return self._current().catalog()

    def find(self, name: str) -> Skill:
        return self._current().find(name)

    def _current(self) -> SkillView:
        tools = _file_tools.get()
        if tools is None or not tools._permissions:
            return self._view
        narrow = partial(AgentView, self._view, None, partial(_readable, tools))
        return self._narrowed.get(tools, narrow)


def _maker(tool: Any) -> filesystem.FilesystemMiddleware | None:
    """The middleware that made a tool, if it is one of Deep Agents' file tools."""
    function: Any = getattr(tool, "func", None)
    if getattr(function, "__module__", None) != filesystem.__name__:
        return None
    place = function.__code__.co_freevars.index("self")
    maker: filesystem.FilesystemMiddleware = function.__closure__[place].cell_contents
    return maker


def _readable(tools: filesystem.FilesystemMiddleware, paths: Sequence[str]) -> list[str]:
    def is_allowed(path: str) -> bool:
        try:
            names = path, filesystem._resolve_real_path(tools.backend, path)
        except (ValueError, OSError, RuntimeError):  # `read_file` refuses such a path too
            return False
        modes = (filesystem._check_fs_permission(tools._permissions, "read", n) for n in names)
        return all(mode == "allow" for mode in modes)

    return list(filter(is_allowed, paths))
