"""Finds the calls that a page may make, and checks their arguments."""

import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from typing import Any, TypeVar, get_type_hints

import pydantic

from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.notebook.sidebar import calls
from jupyter_skills.notebook.sidebar.view import WorkspaceView

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass
class CallHandler:
    """The function that answers one call."""

    function: Callable[..., Any]
    changes_state: bool

    @cached_property
    def parameters(self) -> dict[str, tuple[Any, Any]]:
        """The type and the default of each parameter that a page gives; `...` is no default."""
        types = get_type_hints(self.function)
        _view, *given = inspect.signature(self.function).parameters.values()
        return {p.name: (types[p.name], ... if p.default is p.empty else p.default) for p in given}

    def answer(self, view: WorkspaceView, params: object) -> Any:
        try:
            arguments = self._model.model_validate(params)
        except pydantic.ValidationError as error:
            faults = "; ".join(
                f"{'.'.join(map(str, each['loc'])) or 'params'}: {each['msg']}"
                for each in error.errors()
            )
            raise SkillError(f"The call {self.function.__name__} is wrong. {faults}.") from None
        return self.function(view, **dict(arguments))

    @cached_property
    def _model(self) -> type[pydantic.BaseModel]:
        config = pydantic.ConfigDict(extra="forbid", protected_namespaces=())
        fields: dict[str, Any] = self.parameters
        return pydantic.create_model(self.function.__name__, __config__=config, **fields)


_handlers: dict[str, CallHandler] = {}


def call(function: Function) -> Function:
    """Offer a function that may change something. The page has the new state before the answer."""
    return _register(function, changes_state=True)


def query(function: Function) -> Function:
    """Offer a function that changes nothing, and so is answered at once."""
    return _register(function, changes_state=False)


@cache
def handlers() -> dict[str, CallHandler]:
    """Every call, by name."""
    for module in pkgutil.iter_modules(calls.__path__):
        import_module(f"{calls.__name__}.{module.name}")
    return _handlers


def handler(name: str) -> CallHandler:
    if name not in handlers():
        raise NotFoundError(f"This kernel has no call {name!r}. Is it of another version?")
    return handlers()[name]


def _register(function: Function, *, changes_state: bool) -> Function:
    assert function.__name__ not in _handlers, f"Two calls are named {function.__name__}."
    _handlers[function.__name__] = CallHandler(function, changes_state)
    return function
