"""A Python entrypoint as an agent imports it: each call is a new process in the agent's sandbox."""

import json
import logging
import re
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Protocol

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import LimitError, SkillError, logging_suppress
from jupyter_skills.interpreter.errors import ConversionError, ScriptError
from jupyter_skills.interpreter.python.peers import Peer, peers_of, sharing_packages
from jupyter_skills.interpreter.python.runner import CallResult
from jupyter_skills.interpreter.syntax import python_name
from jupyter_skills.sandbox.guest.call import CallReply, CallRequest, SkillCopy
from jupyter_skills.sandbox.guest.protocol import KIT, Stream
from jupyter_skills.sandbox.hints import missing_dependency
from jupyter_skills.sandbox.lease import Lease
from jupyter_skills.sandbox.mirror import copy_path
from jupyter_skills.sandbox.paths import reverse, translate
from jupyter_skills.sandbox.run import Command, OutputHandler, ScriptResult
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill

_log = logging.getLogger(__name__)

MAX_RESULT_MB = 50

_START = (
    "import sys; sys.path[0] = sys.argv.pop(); import guest.call as c; del sys.path[0]; c.main()"
)


class Shell(Protocol):
    """Where an agent's commands run."""

    def lease(self) -> AbstractContextManager[Lease]: ...

    def places(self, lease: Lease) -> dict[str, str]:
        """Where a process finds the folders that the agent knows by other paths."""

    def run(self, lease: Lease, command: Command) -> ScriptResult:
        """Run a command among the agent's files and skills."""


class SandboxedPython:
    """Runs the Python of the skills in `view`, beside the files of the agent's `shell`."""

    def __init__(self, shell: Shell, view: SkillView) -> None:
        self._shell = shell
        self._view = view

    def describe(self, skill: Skill) -> CallResult:
        return self._ask(skill, None, "[]")

    def call(self, skill: Skill, function: str, arguments: str) -> CallResult:
        return self._ask(skill, function, arguments)

    def _ask(self, skill: Skill, function: str | None, arguments: str) -> CallResult:
        peers = peers_of(skill, self._view)
        path = skill.locate(peers[0].entry)
        with self._shell.lease() as lease:
            base, places = lease.sandbox.base, self._shell.places(lease)
            request: CallRequest = {
                "spec": IMPORT_PREFIX + skill.name,
                "skills": {
                    IMPORT_PREFIX + peer.skill.name: _copy(number, peer, base)
                    for number, peer in enumerate(peers)
                },
                "function": function,
                "arguments": _move_paths(arguments, places),
            }
            command = Command(
                [lease.sandbox.python, "-c", _START, base + KIT],
                lease.config.timeout,
                stdin=json.dumps(request).encode(),
                scripts=[(peer.skill, peer.entry) for peer in peers],
                together=sharing_packages(peers, self._view),
                on_output=_output_limits(lease.config.output_kb, path),
            )
            # The reply comes as output, so the sandbox's own limit on that has to leave it room.
            room = 2 * (lease.config.output_kb + MAX_RESULT_MB * 2**10)
            roomy = replace(lease, config=replace(lease.config, output_kb=room))
            run = self._shell.run(roomy, command)
        reply = _read_reply(run, path)
        if "error" in reply:
            folders = {base + copy_path(peer.skill.path): peer.skill for peer in peers}
            raise _failure(reply, run, path, folders, reverse(places))
        notes = "".join(f"[{note}]\n" for note in run.notes)
        return CallResult(_move_paths(reply["value"], reverse(places)), run.stdout + notes)


def _copy(number: int, peer: Peer, base: str) -> SkillCopy:
    return {
        "package": f"skill{number}_{python_name(peer.skill.name)}",
        "folder": base + copy_path(peer.skill.path),
        "entry": peer.entry,
        "rewritten": peer.rewritten,
    }


def _move_paths(encoded: str, places: dict[str, str]) -> str:
    """Respell each string that is a path in one of these folders. Other text stays as it is."""
    for old, new in places.items():
        if old != new:
            encoded = re.sub(rf'(?<!\\)"{re.escape(old)}(?=["/])', f'"{new}', encoded)
    return encoded


def _output_limits(output_kb: float, path: str) -> OutputHandler:
    room = {"stdout": output_kb * 2**10, "stderr": MAX_RESULT_MB * 2**20}
    causes = {
        "stdout": f"Python printed more than {output_kb:g} KiB (sandbox.output_kb).",
        "stderr": f"The result is past the limit of {MAX_RESULT_MB} MiB. Write it to a file.",
    }

    def count(stream: Stream, data: bytes) -> None:
        room[stream] -= len(data)
        if room[stream] < 0:
            raise LimitError(causes[stream], path=path)

    return count


def _read_reply(run: ScriptResult, path: str) -> CallReply:
    if run.stopped:
        raise LimitError(" ".join(run.notes), path=path)
    with logging_suppress(_log, f"The call of {path} gave no reply", ValueError):
        reply: CallReply = json.loads(run.stderr_bytes.rpartition(b"\n")[2])
        return reply
    cause = " ".join([*run.notes, (run.stdout + run.stderr)[-1000:]]).strip()
    raise SkillError(f"Python exited with code {run.exit_code} and no result. {cause}", path=path)


def _failure(
    reply: CallReply,
    run: ScriptResult,
    path: str,
    folders: dict[str, Skill],
    places: dict[str, str],
) -> SkillError:
    """The exception, placed at the last line of the author's that it passed through."""
    text = translate(reply["error"], places)
    kind = ConversionError if reply["unconvertible"] else ScriptError
    hints = missing_dependency(text, run.sandbox, next(iter(folders.values())))
    error = kind(" ".join([text, *hints]), path=path)
    for file, line in reply["frames"]:
        for folder, skill in folders.items():
            if file.startswith(f"{folder}/"):
                error.path, error.line = skill.locate(file.removeprefix(f"{folder}/")), line
    return error
