"""Loading a skill in a notebook, for `%load_skill` and for the Load button."""

import builtins
from collections.abc import Callable
from typing import Any

from jupyter_skills.errors import UntrustedError
from jupyter_skills.interpreter.module import SkillModule
from jupyter_skills.interpreter.syntax import python_name
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace


def load_and_bind(
    workspace: Workspace,
    variables: dict[str, Any],
    name: str,
    alias: str | None = None,
    show: Callable[[Skill], object] = lambda skill: None,
) -> str | None:
    """Load a skill and bind its entrypoint. If that fails to import, the skill is not loaded.

    Only an `alias` replaces a variable. Returns a note if the skill's own name was taken.
    """
    before = workspace.loaded
    skill = workspace.load(name)
    show(skill)
    if not (skill.entrypoint or alias):
        return None
    try:
        module = workspace.import_skill(skill.name)
    except UntrustedError:  # nothing is broken: an agent can use the skill, in the sandbox
        raise
    except BaseException:
        if skill.name not in before:
            workspace.unload(skill.name)
        raise
    variable = alias or python_name(skill.name)
    held = variables.get(variable, getattr(builtins, variable, module))
    if alias or isinstance(held, SkillModule):
        variables[variable] = module
        return None
    return (
        f"{skill.name} is loaded. The name `{variable}` is in use, so it was left as it is."
        f" To call the skill's code, run `%load_skill {skill.name} as {variable}_skill`."
    )
