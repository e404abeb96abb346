"""What a workspace itself puts in an agent's request."""

import inspect
import json
import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from jupyter_skills.agent.graph import importable
from jupyter_skills.agent.listing import LOADED_INTRODUCTION, loaded_entry, sources_of, summary
from jupyter_skills.agent.specs import MAIN, AgentSpec, agent_specs
from jupyter_skills.errors import SkillError
from jupyter_skills.notebook.sidebar.context.overhead import TOOLS
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

INSTRUCTIONS, SKILL_LIST, MEMORY = "Instructions", "Skill list", "Memory"
IMPORTABLE, LOADED = "Importable skills", "Loaded skills"

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
"""Deep Agents leaves these out of a memory file."""


@dataclass(frozen=True, slots=True)
class Passage:
    """Text in one part of a request, with the skill or the memory file that it comes from."""

    part: str
    text: str
    name: str = ""
    path: str = ""


@dataclass(frozen=True)
class Content:
    """All that an agent's request depends on. While this is equal, so is the request."""

    model: Any
    passages: list[Passage]
    unsent: list[str] = field(compare=False)
    """The instructions of its skills that are not loaded."""


def content_of(workspace: Workspace, spec: AgentSpec, exports: importable.Importable) -> Content:
    """Gather the text of an agent's request. `exports` reads the entrypoints in its view."""
    is_main = spec.name == MAIN
    catalog = workspace.agent_view(spec.prefixes).catalog()
    loaded = [name for name in workspace.loaded if is_main and name in catalog]
    passages = [Passage(INSTRUCTIONS, spec.system_prompt or "")]
    passages += (
        Passage(SKILL_LIST, f"**Skills**: `{path}/`\n") for path in sources_of(workspace, spec)
    )
    passages += (Passage(SKILL_LIST, problem.message) for problem in catalog.unavailable)
    unsent = []
    for skill in catalog.values():
        is_loaded = skill.name in loaded
        if skill.model_invocable:
            passages.append(Passage(SKILL_LIST, _list_entry(skill), skill.name, skill.path))
        if is_loaded:
            passages.append(Passage(LOADED, loaded_entry(skill), skill.name, skill.path))
        elif skill.model_invocable:
            unsent.append(skill.body)
        if (is_loaded or skill.model_invocable) and (text := exports.entry(skill)):
            passages.append(Passage(IMPORTABLE, f"{text}\n\n", skill.name, skill.path))
    if any(passage.part == IMPORTABLE for passage in passages):
        passages.append(Passage(IMPORTABLE, f"{importable.HEADING}\n\n{importable.INTRODUCTION}"))
    if loaded:
        passages.append(Passage(LOADED, LOADED_INTRODUCTION))
    if is_main:
        for path, text in workspace.library.agent_memory().items():
            sent = f"{path}\n\n{_COMMENT.sub('', text).rstrip()}"
            passages.append(Passage(MEMORY, sent, path.removeprefix("/memory/"), path))
        subagents = agent_specs(workspace)[2:]
        passages += (Passage(TOOLS, f"- {each.name}: {each.description}\n") for each in subagents)
    passages += (Passage(TOOLS, _schema(tool)) for tool in workspace.tools)
    return Content(spec.model or workspace.agents.choose(), passages, unsent)


def _list_entry(skill: Skill) -> str:
    """A skill's lines in the list, as Deep Agents writes them."""
    facts = {"License": skill.license, "Compatibility": skill.compatibility}
    notes = ", ".join(f"{key}: {value}" for key, value in facts.items() if value)
    lines = [f"- **{skill.name}**: {summary(skill)}" + (f" ({notes})" if notes else "")]
    if skill.allowed_tools:
        lines.append(f"  -> Allowed tools: {', '.join(skill.allowed_tools)}")
    return "\n".join([*lines, f"  -> Read `{skill.manifest_path}` for full instructions\n"])


def _schema(tool: Any) -> str:
    """What a model is told of one of the author's tools.

    A function is described without LangChain, whose import here could race that of a cell.
    """
    if isinstance(tool, dict):
        return json.dumps(tool, ensure_ascii=False, default=str)
    try:
        if hasattr(tool, "tool_call_schema"):
            name, description, properties = tool.name, tool.description, tool.args
        else:
            name, description = tool.__name__, inspect.getdoc(tool)
            properties = TypeAdapter(tool).json_schema().get("properties", {})
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise SkillError(f"The tool {tool!r} cannot be described to a model. {cause}") from None
    parameters = {
        "properties": {
            key: {k: v for k, v in each.items() if k != "title"} for key, each in properties.items()
        },
        "required": [key for key, each in properties.items() if "default" not in each],
        "type": "object",
    }
    function = {"name": name, "description": description, "parameters": parameters}
    return json.dumps({"type": "function", "function": function}, ensure_ascii=False, default=str)
