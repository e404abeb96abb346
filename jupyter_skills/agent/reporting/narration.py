"""A trace in words, for its text and its HTML alike."""

import json
import textwrap
from collections.abc import Iterator

from jupyter_skills.agent.reporting.trace import Step, Trace, Use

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


def narrate(trace: Trace) -> str:
    return "\n".join([*_tell(trace, None), "", *summary(trace), ending(trace)]).lstrip()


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


def result(trace: Trace, step: Step) -> str:
    """The start of a tool's result, unless the trace says as much in another way."""
    is_plain = step.tool in ("read_file", "write_file", "edit_file", "delete")
    if step.state in ("pending", "applied") or (
        step.state == "done" and (is_plain or trace.below(step.id))
    ):
        return ""
    lines = step.text.splitlines()
    return clip("\n".join(lines[:6] + ["…"] * (len(lines) > 6)), 400)


def summary(trace: Trace) -> list[str]:
    """Which skills a run used, once it has come to rest."""
    if trace.status == "running" or not trace.calls:
        return []
    lines = [f"Used the skill {name}: {_usage(use)}" for name, use in trace.skills.items()]
    loaded = [f"Loaded in the prompt: {', '.join(trace.loaded)}"] if trace.loaded else []
    return (lines or ["No skill was read, imported or run."]) + loaded


def ending(trace: Trace) -> str:
    """The last line: how the run stands, and what it cost."""
    facts = [f"{trace.calls} model call{'' if trace.calls == 1 else 's'}"]
    if trace.input_tokens is not None:
        cached = f" ({trace.cached_tokens:,} cached)" if trace.cached_tokens else ""
        facts.append(f"{trace.input_tokens:,} tokens in{cached}, {trace.output_tokens:,} out")
    facts.append("scripted replies, not a model's choices" if trace.scripted else trace.model)
    waits = f" for the approval of {', '.join(trace.requests)}" if trace.status == "paused" else ""
    return " · ".join([f"{trace.status.capitalize()}{waits}", *facts])


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def _tell(trace: Trace, parent: str | None) -> Iterator[str]:
    for step in trace.below(parent):
        if not step.tool:
            yield step.text
            continue
        yield f"> {step.tool} {subject(step)}  [{remark(step)}]".removesuffix("  []")
        inner = [*_tell(trace, step.id), result(trace, step)]
        yield from (textwrap.indent(text, "    ") for text in inner if text)


def _usage(use: Use) -> str:
    words = [", ".join(use.files)]
    words += ["imported"] if use.imported else []
    words += [f"SKILL.md only partly read ({use.partly})"] if use.partly else []
    words += [f"by {', '.join(use.agents)}"] if use.agents != ["main"] else []
    return "; ".join(filter(None, words))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
