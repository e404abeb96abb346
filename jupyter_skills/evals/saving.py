"""Adds to a skill's files of queries and cases, through the gate."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from jupyter_skills.agent.reporting.trace import INPUTS_LEAD, Trace
from jupyter_skills.changes.change import Change, new_act
from jupyter_skills.errors import ConflictError, SkillError
from jupyter_skills.evals.appending import with_entries
from jupyter_skills.evals.suite import CASES, EVALS, TRIGGERS, read_suite
from jupyter_skills.sandbox.guest.protocol import WORK
from jupyter_skills.skill.files import File, is_manifest, is_unlisted
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace


def save_case(
    workspace: Workspace, skill: Skill, trace: Trace, assertions: Sequence[object] = ()
) -> list[Change]:
    """Keep a run's prompt and input files as a case. With no assertions, its answer is expected."""
    if not assertions and not trace.answer:
        message = "This run has no answer to expect. Say what should hold, with `--assert`"
        raise SkillError(f"{message} or `--contains`.")
    ids = (case.id for case in read_suite(skill).cases)
    number = max((int(id) for id in ids if id.isdecimal() and len(id) < 10), default=0) + 1
    inputs = _inputs(trace)
    folder = _folder_for(skill, inputs)
    files = {f"{folder}/{name}": data for name, data in inputs.items()}

    def moved(text: str) -> str:
        """In an eval, the inputs lie further down in the work folder."""
        for top in {name.partition("/")[0] for name in inputs}:
            pattern = rf"{WORK}/(?={re.escape(top)}(?!\.?[\w-]))"
            text = re.sub(pattern, f"{WORK}/{folder}/", text)
        return text

    prompt = trace.prompt.rsplit(INPUTS_LEAD, 1)[0] if trace.inputs else trace.prompt
    entry: dict[str, object] = {"id": number, "prompt": moved(prompt)}
    entry |= {"files": list(files)} if files else {}
    entry |= {"assertions": assertions} if assertions else {"expected_output": moved(trace.answer)}
    new = {f"{skill.path}/{n}": data for n, data in files.items() if not skill.files.fingerprint(n)}
    workspace.gate.permit(f"{skill.path}/{CASES}", *new)
    act, empty = new_act(), f'{{\n  "skill_name": "{skill.name}",\n  "evals": []\n}}\n'
    copies = [workspace.gate.write(path, data, act=act) for path, data in new.items()]
    return [*copies, _append(workspace, skill, CASES, [entry], empty, act)]


def save_queries(workspace: Workspace, skill: Skill, entries: Sequence[dict[str, Any]]) -> Change:
    """Add entries of the form `{"query", "should_trigger"}` to the trigger set."""
    known = {query.text for query in read_suite(skill).queries}
    for entry in entries:
        if entry["query"].strip() in known:
            raise ConflictError(f"The query {entry['query']!r} is in the trigger set already.")
    return _append(workspace, skill, TRIGGERS, entries, "[]\n")


def _inputs(trace: Trace) -> dict[str, bytes]:
    """The input files as the run was given them, by their names in the work folder."""
    inputs = {}
    for path, version in trace.inputs.items():
        name, data = path.removeprefix(f"{WORK}/"), trace.originals.get(path, trace.files.get(path))
        if data is None or File(data).version != version:
            raise SkillError(f"This run's input {name} is no longer kept. Run its cell again.")
        if is_manifest(name.rpartition("/")[2]):
            raise SkillError(f"The input {name} would be taken for a skill. Rename it.")
        if not any(map(is_unlisted, name.split("/"))):
            inputs[name] = data
    return inputs


def _folder_for(skill: Skill, inputs: Mapping[str, bytes]) -> str:
    """The first folder in which the inputs would replace no other case's file."""

    def fits(path: str, data: bytes) -> bool:
        return not skill.files.fingerprint(path) or skill.files.read(path).data == data

    folders = (f"{EVALS}/files" + f"/{number}" * (number > 1) for number in count(1))
    return next(f for f in folders if all(fits(f"{f}/{n}", data) for n, data in inputs.items()))


def _append(
    workspace: Workspace,
    skill: Skill,
    name: str,
    entries: Sequence[object],
    text: str,
    act: str | None = None,
) -> Change:
    """Add to the list in a file that `read_suite` has accepted, or else to that in `text`."""
    path, version = f"{skill.path}/{name}", None
    if skill.files.fingerprint(name) is not None:
        file = skill.files.read(name)
        text, version = file.data.decode().replace("\r\n", "\n"), file.version
    return workspace.gate.write(path, with_entries(text, entries), expected=version, act=act)
