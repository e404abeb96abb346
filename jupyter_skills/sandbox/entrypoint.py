"""A Python entrypoint as an agent imports it: each call is a new process in the sandbox."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.util import decode_source
from typing import Any, NamedTuple

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import LimitError, SkillError
from jupyter_skills.sandbox.guest.call import REPLY
from jupyter_skills.sandbox.guest.protocol import KIT
from jupyter_skills.sandbox.hints import missing_dependency
from jupyter_skills.sandbox.manager import Sandboxes, Tenant
from jupyter_skills.sandbox.mirror import copy_path
from jupyter_skills.sandbox.run import Command, ScriptResult
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill

_IMPORTED = re.compile(rf"""\(['"]{IMPORT_PREFIX}([^'"]+)""")


class SandboxReply(NamedTuple):
    value: Any
    output: str
    """What the code printed."""


class SandboxedPython:
    """Runs the Python of one agent's skills. `rewrite` turns `@/skills/` imports into calls."""

    def __init__(
        self,
        sandboxes: Sandboxes,
        view: SkillView,
        agent: str,
        rewrite: Callable[[str], str] = str,
    ) -> None:
        self._sandboxes = sandboxes
        self._view = view
        self._agent = agent
        self._rewrite = rewrite

    def describe(self, skill: Skill, file: str) -> SandboxReply:
        """Import the entrypoint `file`, and give its `functions` and its `constants`."""
        return self._ask(skill, file, None)

    def call(self, skill: Skill, file: str, function: str, args: Sequence[Any]) -> SandboxReply:
        """Call a function of the entrypoint `file`. Arguments and result cross as JSON."""
        return self._ask(skill, file, [function, args])

    def _ask(self, skill: Skill, file: str, call: list[Any] | None) -> SandboxReply:
        skills, rewritten = self._gather(skill, file)
        with self._sandboxes.lease(Tenant(self._agent, "entrypoints")) as lease:
            base = lease.sandbox.base
            request = {
                "spec": IMPORT_PREFIX + skill.name,
                "call": call,
                "skills": {
                    IMPORT_PREFIX + name: [base + copy_path(each.path), entry]
                    for name, (each, entry) in skills.items()
                },
                "rewritten": {base + copy_path(path): text for path, text in rewritten.items()},
            }
            command = Command(
                [lease.sandbox.python, f"{base}{KIT}/guest/call.py"],
                lease.config.timeout,
                stdin=json.dumps(request).encode(),
                merge_streams=True,
            )
            needed = [each for each, _ in skills.values()]
            # Elsewhere the shell has the same sandbox, and would have to upload the rest again.
            run, made = lease.run(
                needed if lease.status.local else self._view.catalog().all, command
            )
        reply = _read_reply(run, made.get(REPLY), skill.locate(file))
        if "error" in reply:
            raise _failure(reply, run, {base + copy_path(s.path): s for s in needed})
        return SandboxReply(reply["value"], run.stdout)

    def _gather(
        self, skill: Skill, file: str
    ) -> tuple[dict[str, tuple[Skill, str]], dict[str, str]]:
        """Find the skills that this one imports, and rewrite the files that import them."""
        skills, rewritten, queue = {skill.name: (skill, file)}, {}, [skill]
        while queue:
            for path, text in self._importing_files(queue.pop()).items():
                rewritten[path] = text
                for name in set(_IMPORTED.findall(text)) - skills.keys():
                    with suppress(SkillError):  # the import will fail, if it is reached
                        other = self._view.find(name)
                        if other.entrypoint and other.entrypoint.endswith(".py"):
                            skills[name] = other, posixpath.normpath(other.entrypoint)
                            queue.append(other)
        return skills, rewritten

    def _importing_files(self, skill: Skill) -> dict[str, str]:
        found = {}
        for name in skill.files.fingerprints():
            with suppress(SkillError, SyntaxError, UnicodeError):  # reported if it is imported
                if name.endswith(".py"):
                    source = decode_source(skill.files.read(name).data)
                    if IMPORT_PREFIX in source:
                        found[f"{skill.path}/{name}"] = self._rewrite(source)
        return found


def _read_reply(run: ScriptResult, data: bytes | None, path: str) -> dict[str, Any]:
    if run.stopped:
        raise LimitError(" ".join(run.notes), path=path)
    with suppress(ValueError):
        return dict(json.loads(data or b""))
    cause = " ".join([*run.notes, run.stdout[-1000:]]).strip()
    raise SkillError(f"Python exited with code {run.exit_code} and no result. {cause}", path=path)


def _failure(reply: dict[str, Any], run: ScriptResult, folders: dict[str, Skill]) -> SkillError:
    """The exception, placed at the last line of the author's that it passed through."""
    error = SkillError(" ".join([reply["error"], *missing_dependency(reply["error"], run.sandbox)]))
    for file, line in reply["frames"]:
        for folder, skill in folders.items():
            if file.startswith(f"{folder}/"):
                error.path, error.line = skill.locate(file.removeprefix(f"{folder}/")), line
    return error
