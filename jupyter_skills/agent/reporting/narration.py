"""Steps in words, for a trace's text and its HTML alike."""

import json

from jupyter_skills.agent.reporting.steps import Step, Use

_SUBJECTS = {
    "ls": "path",
    "read_file": "file_path",
    "write_file": "file_path",
    "edit_file": "file_path",
    "delete": "file_path",
    "glob": "pattern",
    "grep": "pattern",
    "execute": "command",
    "eval": "code",
    "task": "subagent_type",
}
_STATES = {
    "done": "",
    "error": "failed",
    "pending": "waits for approval",
    "applied": "approved",
}


def subject(step: Step) -> str:
    """What a tool was called on, in one line."""
    if (key := _SUBJECTS.get(step.tool or "")) in step.args:
        text = str(step.args[key])
    else:
        text = ", ".join(f"{name}={_json(value)}" for name, value in step.args.items())
    return clip(" ".join(text.split()), 110)


def arguments(step: Step) -> list[tuple[str, str]]:
    """The arguments that `subject` does not show in full."""
    shown = subject(step)
    pairs = ((k, v if isinstance(v, str) else _json(v)) for k, v in step.args.items())
    return [(name, text) for name, text in pairs if text != shown]


def remark(step: Step) -> str:
    """How a tool call ended, and what it had to do with skills."""
    verb = {"eval": "uses", "execute": "runs"}.get(step.tool or "", "reads")
    skills = f"{verb} the skill {', '.join(step.skills)}" if step.skills else ""
    return "; ".join(filter(None, [skills, _STATES.get(step.state, step.state)]))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def usage(use: Use) -> str:
    """What a run did with a skill."""
    words = [", ".join(use.files)]
    words += ["imported"] if use.imported else []
    words += [f"SKILL.md only partly read ({use.partly})"] if use.partly else []
    words += [f"by {', '.join(use.agents)}"] if use.agents != ["main"] else []
    return "; ".join(filter(None, words))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
