"""Adds to a skill's files of queries and cases, through the gate."""

import json
from collections.abc import Sequence
from typing import Any

from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.changes.change import Change
from jupyter_skills.errors import ConflictError, SkillError
from jupyter_skills.evals.suite import CASES, TRIGGERS, read_suite
from jupyter_skills.skill.files import decode
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace


def save_case(
    workspace: Workspace, skill: Skill, trace: Trace, assertions: Sequence[object] = ()
) -> Change:
    """Keep a run's prompt as a case. With no assertions, its answer is the expected output."""
    if not assertions and not trace.answer:
        message = "This run has no answer to expect. Say what should hold, with `--assert`"
        raise SkillError(f"{message} or `--contains`.")
    ids = (case.id for case in read_suite(skill).cases)
    numbers = [int(id) for id in ids if id.isdecimal() and len(id) < 10]
    expected = {"assertions": list(assertions)} if assertions else {"expected_output": trace.answer}
    entry = {"id": max(numbers, default=0) + 1, "prompt": trace.prompt, **expected}
    return _append(workspace, skill, CASES, [entry], {"skill_name": skill.name, "evals": []})


def save_queries(workspace: Workspace, skill: Skill, entries: Sequence[dict[str, Any]]) -> Change:
    """Add entries of the form `{"query", "should_trigger"}` to the trigger set."""
    known = {query.text for query in read_suite(skill).queries}
    for entry in entries:
        if entry["query"].strip() in known:
            raise ConflictError(f"The query {entry['query']!r} is in the trigger set already.")
    return _append(workspace, skill, TRIGGERS, entries, [])


def _append(
    workspace: Workspace, skill: Skill, name: str, entries: Sequence[object], document: Any
) -> Change:
    """Add to the list in a file that `read_suite` has accepted, or else to that in `document`."""
    path, file = f"{skill.path}/{name}", None
    if skill.files.fingerprint(name) is not None:
        file = skill.files.read(name)
        document = json.loads(decode(file.data, path))
    if isinstance(document, dict) and "evals" not in document:
        document = [document]
    (document["evals"] if isinstance(document, dict) else document).extend(entries)
    text = json.dumps(document, indent=2, ensure_ascii=False).encode(errors="replace").decode()
    return workspace.write(path, f"{text}\n", expected=file.version if file else None)
