"""Tab completes the names of skills, and of their exports. Nothing of a skill runs."""

import re
from collections.abc import Iterable
from contextlib import suppress

from IPython.core.completer import CompletionContext, SimpleCompletion, SimpleMatcherResult

from jupyter_skills.current import current_workspace
from jupyter_skills.errors import SkillError
from jupyter_skills.interpreter.exports import exports

_VERBS = "show|unload|trust|check|deps|test|eval|pack|run|fork|publish"
_SKILL = re.compile(
    rf"(?:^\s*(?:%?load_skill|%skill_run|%%skill_sh|%skills\s+(?:{_VERBS}))\s+(?:@/skills/)?"
    r"|(?P<imported>@/skills/))(?P<typed>[\w.-]*)$"
)
_EXPORT = re.compile(
    r"from\s+@/skills/(?P<skill>\S+)\s+import\b *"
    r"(?:\((?:[^()]*,)?\s*|(?:[\w ]+,)* *)(?<!\w)(?P<typed>\w*)\Z"
)


def complete(context: CompletionContext) -> SimpleMatcherResult:
    above = context.full_text.split("\n")[: context.cursor_line]
    with suppress(SkillError):  # Tab is no place to report a mistake
        if match := _SKILL.search(context.text_until_cursor):
            skills = current_workspace().catalog().values()
            names = (skill.name for skill in skills if skill.entrypoint or not match["imported"])
            return _offer(match["typed"], ((name, "module") for name in names))
        if match := _EXPORT.search("\n".join([*above, context.text_until_cursor])):
            workspace = current_workspace()
            found = exports(workspace.find(match["skill"]), workspace)
            return _offer(match["typed"], ((export.name, export.kind) for export in found))
    return {"completions": []}


def _offer(typed: str, choices: Iterable[tuple[str, str]]) -> SimpleMatcherResult:
    found = [SimpleCompletion(name, type=kind) for name, kind in choices if name.startswith(typed)]
    return {"completions": found, "matched_fragment": typed, "suppress": True}
