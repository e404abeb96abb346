"""A sandbox that is reached through Deep Agents' protocol: upload, execute and download."""

import io
import json
import logging
import math
import secrets
import shlex
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from deepagents.backends.protocol import (
    ExecuteResponse,
    SandboxBackendProtocol,
    execute_accepts_timeout,
)

from jupyter_skills.errors import LimitError, UnavailableError
from jupyter_skills.sandbox.base import GRACE_SECONDS, Events, Sandbox, guest_files
from jupyter_skills.sandbox.environments.target import Target
from jupyter_skills.sandbox.guest.protocol import ENVIRONMENTS, KIT, GuestJob, Task
from jupyter_skills.sandbox.mirror import Mirror
from jupyter_skills.sandbox.run import Command
from jupyter_skills.skill.model import Skill

_LONGEST_INLINE_JOB = 2**14
MAX_ENVIRONMENT_MB = 500


class RemoteSandbox(Sandbox):
    """Keeps to one folder of its own in `backend`, and removes that on `close`."""

    python = "python3"

    def __init__(self, backend: SandboxBackendProtocol) -> None:
        super().__init__()
        self.base = f"/tmp/jupyter-skills-{secrets.token_hex(6)}"
        self._backend = backend
        self._kit = self.base + KIT
        self._target: Target | None = None
        self._environments: set[str] = set()

    @property
    def alive(self) -> bool:
        return True

    def target(self) -> Target:
        if self._target is None:
            program = guest_files()[f"{KIT}/guest/kit/facts.py"].decode()
            answer = self._execute(f"cd / && python3 -c {shlex.quote(program)}")
            self._target = Target(json.loads(answer[answer.index('{"version"') :].split("\n")[0]))
        return self._target

    def stop(self) -> None:
        self._tidy(f'kill "$(cat {self._kit}/pid)"')

    def close(self) -> None:
        self._tidy(f"rm -rf {self.base}")

    def sync(self, skills: Sequence[Skill]) -> None:
        """Bring the copies of `skills` up to date, and drop any others."""
        try:
            self._do(skills, {}, {}, Command([], seconds=0))
        except BaseException:
            self.mirror = Mirror()
            raise

    def _exchange(self, skills: Sequence[Skill], task: Task, command: Command) -> Events:
        uploads = {}
        if (stdin := command.stdin) is not None:
            # Nothing can be sent once the command runs, so a terminal has nothing to give.
            data = stdin if isinstance(stdin, bytes) else b"" if stdin.isatty() else stdin.read()
            uploads[f"{self._kit}/stdin"] = data
        yield from self._do(skills, {"task": task}, uploads, command)

    def _do(
        self, skills: Sequence[Skill], job: GuestJob, uploads: Mapping[str, bytes], command: Command
    ) -> list[Any]:
        """Have the guest do a job, from scratch if our files were changed or lost meanwhile."""
        for _ in range(3):
            job["skills"] = self.mirror.changes(skills, command.links)
            if job["skills"]["clear"]:
                folders = f"{self._kit}/guest/kit {self._kit}/guest/nono"
                self._execute(f"mkdir -p {folders} && chmod 700 {self.base}")
                self._environments.clear()
            for folder in command.environments:
                self._send_environment(folder)
            events = self._send(job, dict(uploads), command.seconds + GRACE_SECONDS)
            if events != [{"event": "stale"}]:
                return events
            self.mirror = Mirror()
        raise UnavailableError("The sandbox does not keep the files that are uploaded to it.")

    def _send_environment(self, folder: Path) -> None:
        """Upload a built environment, unless the sandbox has it."""
        if folder.name in self._environments:
            return
        place = f"{self.base}{ENVIRONMENTS}/{folder.name}"
        if self._execute(f"test -d {place} && echo there; mkdir -p {place}.new").strip() != "there":
            self._upload({f"{place}.new/files.tar.gz": _archive(folder)})
            unpack = "python3 -W ignore -m tarfile -e files.tar.gz files"
            move = f"rm -f {place}.seal && mv files {place}"
            self._execute(f"cd {place}.new && {unpack} && {move}", 10 * GRACE_SECONDS)
        self._execute(f"rm -rf {place}.new")
        self._environments.add(folder.name)

    def _send(self, job: GuestJob, uploads: dict[str, bytes], seconds: float) -> list[Any]:
        if job["skills"]["clear"]:
            uploads |= {self.base + path: data for path, data in guest_files().items()}
        text = json.dumps(job)
        if job["skills"]["files"] or _holds_secrets(job) or len(text) > _LONGEST_INLINE_JOB:
            uploads[f"{self._kit}/job"] = text.encode()
            feed = "{ cat job; rm job; }"
        else:
            feed = f"printf %s {shlex.quote(text)}"
        self._upload(uploads)
        events = f"{self._kit}/events"
        stale = shlex.quote(json.dumps({"event": "stale"}))
        self._execute(
            f"mkdir -p {self._kit} && cd {self._kit} && if [ -f guest/__main__.py ]; "
            f"then {feed} | python3 -E -S -B -m guest once {self.base}; "
            f"else echo {stale}; fi > {events}",
            seconds,
        )
        [answer] = self._backend.download_files([events])
        if answer.content is None:
            raise UnavailableError(f"The sandbox did not give up its answer: {answer.error}.")
        return [json.loads(line) for line in answer.content.splitlines()]

    def _upload(self, files: Mapping[str, bytes]) -> None:
        for response in self._backend.upload_files(list(files.items())) if files else []:
            if response.error:
                raise UnavailableError(f"The sandbox refused {response.path}: {response.error}.")

    def _execute(self, script: str, seconds: float = GRACE_SECONDS) -> str:
        response = self._shell(script, seconds)
        if response.exit_code:
            raise UnavailableError(
                f"The sandbox failed with exit code {response.exit_code}; it needs `sh`, `python3` "
                f"and a writable /tmp. It said: {response.output.strip()[-500:]}"
            )
        return response.output

    def _shell(self, script: str, seconds: float) -> ExecuteResponse:
        command = f"sh -c {shlex.quote(script)}"
        if execute_accepts_timeout(type(self._backend)):
            return self._backend.execute(command, timeout=math.ceil(seconds))
        return self._backend.execute(command)

    def _tidy(self, script: str) -> None:
        try:
            self._shell(script, 10)
        except Exception:  # whatever its SDK raises must not hide the error that led here
            logging.getLogger(__name__).debug("The sandbox did not answer.", exc_info=True)


def _archive(folder: Path) -> bytes:
    size = sum(file.lstat().st_size for file in folder.rglob("*"))
    if size > MAX_ENVIRONMENT_MB * 2**20:
        raise LimitError(
            f"The skill's packages take {size // 2**20:,} MiB, and at most {MAX_ENVIRONMENT_MB} "
            "MiB are sent to a remote sandbox. Install them in that sandbox yourself."
        )
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        archive.add(folder, ".", filter=_without_owner)
    return buffer.getvalue()


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def _holds_secrets(job: GuestJob) -> bool:
    """Whether the job has the user's variables or files, which stay off a logged command line."""
    return "task" in job and bool(job["task"]["secrets"] or job["task"]["work"]["files"])
