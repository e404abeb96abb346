"""An author's functions as an agent's tools."""

import asyncio
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.errors import GraphBubbleUp

from jupyter_skills.errors import SkillError

FILE_TOOLS = ("ls", "read_file", "write_file", "edit_file", "delete", "glob", "grep")
BUILT_IN = frozenset({*FILE_TOOLS, "execute", "eval", "task"})


def tool_name(tool: Any) -> str:
    """The name of a LangChain tool, of a function, or of a provider's own tool."""
    if isinstance(tool, dict):
        return str(tool.get("name") or tool.get("type"))
    return tool.name if isinstance(tool, BaseTool) else getattr(tool, "__name__", "")


def as_tools(tools: Iterable[Any]) -> list[Any]:
    """Of two with one name the later is kept, as when a cell that defines one is run again."""
    by_name = {tool_name(tool): tool for tool in tools}
    if taken := sorted(BUILT_IN.intersection(by_name)):
        raise SkillError(f"The agent has a tool {taken[0]!r} already. Rename yours.")
    return [t if isinstance(t, BaseTool | dict) else _from_function(t) for t in by_name.values()]


def _from_function(function: Callable[..., Any]) -> BaseTool:
    """Make a tool that serves `invoke` and `ainvoke`, and tells the model if it raises."""
    name = tool_name(function)
    if not callable(function) or not name.isidentifier():
        raise SkillError(
            f"A tool is a function with a name, or a LangChain tool: not {function!r}."
        )
    if not inspect.getdoc(function):
        raise SkillError(f"The tool {name} needs a docstring, which tells the model what it does.")

    @functools.wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        with _reporting():
            result = function(*args, **keywords)
            return asyncio.run(result) if inspect.iscoroutine(result) else result

    async def acall(*args: Any, **keywords: Any) -> Any:
        with _reporting():
            return await function(*args, **keywords)

    coroutine = functools.wraps(function)(acall) if inspect.iscoroutinefunction(function) else None
    try:
        tool = StructuredTool.from_function(call, coroutine, handle_tool_error=True)
        tool.args  # noqa: B018 (builds the schema that the model is sent)
    except Exception as error:
        message = f"A model cannot pass the arguments of the tool {name}. Give them types that JSON"
        raise SkillError(f"{message} has. {str(error).splitlines()[0]}") from None
    return tool


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except GraphBubbleUp:
        raise
    except Exception as error:
        raise ToolException(f"Error: {type(error).__name__}: {error}") from error
