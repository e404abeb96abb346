"""The runs that wait for approval, kept so that another process can take them up."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.agent.running import legacy
from jupyter_skills.errors import ConflictError, NotFoundError, SkillError, logging_suppress
from jupyter_skills.sources.databases.namespaces import user_prefix
from jupyter_skills.sources.disk import fingerprint, write_whole
from jupyter_skills.sources.state import FORMAT, check_format, state_folder, state_path
from jupyter_skills.sources.walk import holds_manifest

_UNOWNED = "paused"
"""Where format 1 kept the runs of all users."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Paused:
    """A run, and what it needs to go on. Its checkpoint is with the conversation."""

    trace: Trace
    tools: list[str]
    named_model: bool
    """Whether the trace's `model` is a name from which the model can be made again."""
    folders: dict[str, str] = field(default_factory=dict)
    """The folders that were mounted for its loaded skills, by the names of their sources."""


class PausedRuns:
    """One user's paused runs: a file for each, in a folder of `.jupyter-skills/paused/`."""

    def __init__(self, env: AgentEnvironment) -> None:
        self._env = env
        self._root = env.resources.root
        owner = _digest(user_prefix(env.config.org, env.context.user))
        self._folder = f"{_UNOWNED}/{owner}"

    def all(self) -> list[Paused]:
        runs = (
            self._own(state_path(self._root, folder, file.name))
            for folder in (_UNOWNED, self._folder)
            for file in sorted(state_path(self._root, folder).glob("*.json"))
        )
        return list({run.trace.conversation: run for run in runs if run}.values())

    def revision(self) -> object:
        """A cheap token that differs after any of these runs pauses, goes on or ends."""
        return fingerprint(str(state_path(self._root, self._folder)))

    def get(self, conversation: str) -> Paused | None:
        return next(filter(None, map(self._own, self._files(conversation))), None)

    def save(self, run: Paused) -> None:
        state_folder(self._root, self._folder)
        record = asdict(replace(run, trace=run.trace.without_files()))
        text = json.dumps({"format": FORMAT, **record}, default=str)
        write_whole(self._files(run.trace.conversation)[0], text.encode())

    def forget(self, conversation: str) -> None:
        own, unowned = self._files(conversation)
        if self._own(unowned):
            unowned.unlink(missing_ok=True)
        own.unlink(missing_ok=True)

    @contextmanager
    def claim(self, conversation: str) -> Iterator[None]:
        """Be the only one to run a conversation. A process that dies lets go."""
        from filelock import FileLock, Timeout

        state_folder(self._root, self._folder)
        file = self._files(conversation)[0]
        lock = FileLock(state_path(self._root, self._folder, f"{file.stem}.lock"), blocking=False)
        try:
            lock.acquire()
        except Timeout:
            message = "This conversation is running already, here or in another process."
            raise ConflictError(f"{message} Wait for that run, or stop it.") from None
        try:
            yield
        finally:
            if not file.exists():
                with logging_suppress(_log, "A run's lock file stays", OSError):
                    Path(lock.lock_file).unlink()
            lock.release()

    def _files(self, conversation: str) -> list[Path]:
        name = f"{_digest(conversation)}.json"
        return [state_path(self._root, top, name) for top in (self._folder, _UNOWNED)]

    def _own(self, file: Path) -> Paused | None:
        """Read a run, unless it is of format 1 and another user's."""
        run = _read(file)
        if run is None or file.parent.name != _UNOWNED:
            return run
        try:
            sources = [self._env.library.requests.locate(id)[0] for id in run.trace.requests]
        except NotFoundError as error:
            _log.debug("The requests of %s are in another user's source: %s", file, error)
            return None
        is_personal = any(source.scope == "user" for source in sources)
        return (
            run if is_personal or legacy.is_heir(self._env.resources, self._env.context) else None
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _read(file: Path) -> Paused | None:
    try:
        record = json.loads(file.read_bytes())
        from pydantic import TypeAdapter

        check_format(record.pop("format"), str(file))
        run = TypeAdapter(Paused).validate_python(record)
        # A record may have come with a clone, so it mounts nothing but a skill's own folder.
        skills = {name: path for name, path in run.folders.items() if holds_manifest(path)}
        return replace(run, folders=skills)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OSError) as error:
        _log.debug("%s cannot be read: %r", file, error)
        message = "This record of a paused run is damaged. Delete it; its requests stay open."
        raise SkillError(message, path=str(file)) from None
