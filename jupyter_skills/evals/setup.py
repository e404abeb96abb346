"""All that an iteration's figures depend on, by name, so that two iterations can be told apart.

An option or a model is kept as its value, and anything else as a digest.
"""

import inspect
import json
import logging
import re
from collections.abc import Iterable
from typing import Any

from langchain_core.language_models import BaseChatModel

from jupyter_skills.agent import models
from jupyter_skills.agent.graph.tools import tool_name
from jupyter_skills.errors import LimitError
from jupyter_skills.evals.plan import Plan
from jupyter_skills.evals.suite import EVALS, Case
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources import paths

_SETTINGS = ("temperature", "top_p", "top_k", "seed", "reasoning", "num_ctx", "num_predict")
"""Not every model's class names these among the parameters that identify it."""
_log = logging.getLogger(__name__)


def setup_of(plan: Plan, model: BaseChatModel, grader: BaseChatModel | None) -> dict[str, str]:
    """Name each part of an eval's setup. There is no `grader` if code grades everything."""
    options, suite, workspace = plan.options, plan.suite, plan.side.workspace
    others = (s for s in workspace.agent_view().catalog().values() if s.path != plan.skill.path)
    memory = workspace.gate.files(paths.MEMORY, checked=True)
    config = workspace.config
    values = {
        "model": models.describe(model),
        "--runs": options.runs or "not given",
        "--steps": options.steps,
        "--threshold": options.threshold,
        "--load": "given" if options.load else "not given",
        "--baseline": options.baseline,
    }
    contents = {
        "skill": plan.version.versions,
        "queries": [query.text for query in suite.queries],
        "cases": [(case.id, case.prompt, inputs_of(case)) for case in suite.cases],
        "assertions": [(case.expected, case.assertions) for case in suite.cases],
        "model's settings": _settings(model),
        "other skills": sorted(
            (s.name, s.description, s.when_to_use, s.model_invocable, s.body) for s in others
        ),
        "memory": [workspace.version(path) for path in memory],
        "system prompt": config.system_prompt,
        "subagents": config.subagents,
        "tools": sorted((tool_name(tool), _source(tool)) for tool in plan.workspace.tools),
        "permission rules": [
            (rule.operations, rule.paths, rule.mode) for rule in config.permissions
        ],
        "sandbox's settings": config.sandbox,
        "interpreter's settings": config.interpreter,
        "limit `max_steps`": config.max_steps,
    }
    if plan.earlier:
        contents["baseline's files"] = plan.earlier.versions
    if grader:
        values["grader"], contents["grader's settings"] = models.describe(grader), _settings(grader)
    checks = _versions(plan.skill, _check_files(plan))
    return (
        {part: str(value) for part, value in values.items()}
        | {part: _digest(content) for part, content in contents.items()}
        | {f"checks' file {name}": version for name, version in checks.items()}
    )


def setup_of_used(skill: Skill) -> dict[str, str]:
    """The part for another skill that a run has used. Reading every skill's files would be slow."""
    names = (name for name in skill.files.fingerprints() if not paths.within(name, EVALS))
    return {f"files of the skill {skill.name}": _digest(_versions(skill, sorted(names)))}


def inputs_of(case: Case) -> str:
    """A digest of a case's input files."""
    return _digest({name: File(data).version for name, data in case.files.items()})


def _check_files(plan: Plan) -> list[str]:
    """The scripts of the Python assertions, and the files in `evals/` that they may read."""
    cases = plan.suite.cases
    assertions = (each for case in cases for each in case.assertions if each.kind == "python")
    if not (scripts := {each.value.rpartition(":")[0] for each in assertions}):
        return []
    inputs = {name for case in cases for name in case.files}
    beside = (name for name in plan.skill.files.fingerprints() if paths.within(name, EVALS))
    data = {name for name in beside if not re.fullmatch(rf"{EVALS}/[^/]*\.json", name)}
    return sorted(scripts | (data - inputs))


def _versions(skill: Skill, names: Iterable[str]) -> dict[str, str]:
    versions = {}
    for name in names:
        try:
            versions[name] = skill.files.read(name).version
        except LimitError as error:
            _log.info("Too large for a run to read, so no part of the setup: %s", error)
    return versions


def _settings(model: BaseChatModel) -> str:
    """What shapes a model's replies, such as its temperature."""
    given = {name: getattr(model, name, None) for name in _SETTINGS} | {**model._identifying_params}
    shaping = {k: v for k, v in given.items() if not re.search("model$|name|timeout|retries", k)}
    return json.dumps(shaping, sort_keys=True, default=lambda value: type(value).__name__)


def _source(tool: Any) -> str:
    try:
        return inspect.getsource(getattr(tool, "func", None) or tool)
    except (OSError, TypeError) as error:
        _log.debug("A tool is known by its name and description alone: %s", error)
        return str(getattr(tool, "description", ""))


def _digest(value: object) -> str:
    return File(ascii(value).encode()).version
