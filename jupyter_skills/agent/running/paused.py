"""The runs that wait for approval, kept so that another process can take them up."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from jupyter_skills.agent.reporting.trace import Step, Trace, Use
from jupyter_skills.errors import ConflictError, SkillError
from jupyter_skills.sources.state import FORMAT, STATE, check_format, state_folder


@dataclass(frozen=True)
class Paused:
    """A run, and what it needs to go on. Its checkpoint is with the conversation."""

    trace: Trace
    tools: list[str]
    named_model: bool
    """Whether the trace's `model` is a name from which the model can be made again."""


class PausedRuns:
    """One file for each, in `.jupyter-skills/paused/`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder = root / STATE / "paused"

    def all(self) -> list[Paused]:
        return [run for file in sorted(self._folder.glob("*.json")) if (run := _read(file))]

    def get(self, conversation: str) -> Paused | None:
        return _read(self._file(conversation))

    def save(self, run: Paused) -> None:
        state_folder(self._root)
        self._folder.mkdir(exist_ok=True)
        record = asdict(replace(run, trace=replace(run.trace, files={})))
        file = self._file(run.trace.conversation)
        draft = file.with_suffix(".draft")
        draft.write_text(json.dumps({"format": FORMAT, **record}, default=str))
        draft.replace(file)

    def forget(self, conversation: str) -> None:
        self._file(conversation).unlink(missing_ok=True)

    @contextmanager
    def claim(self, conversation: str) -> Iterator[None]:
        """Be the only one to run a conversation. A process that dies lets go."""
        from filelock import FileLock, Timeout

        state_folder(self._root)
        lock = FileLock(self._file(conversation).with_suffix(".lock"), blocking=False)
        try:
            lock.acquire()
        except Timeout:
            message = "This conversation is running already, here or in another process."
            raise ConflictError(f"{message} Wait for that run, or stop it.") from None
        try:
            yield
        finally:
            if not self._file(conversation).exists():
                with suppress(OSError):
                    Path(lock.lock_file).unlink()
            lock.release()

    def _file(self, conversation: str) -> Path:
        return self._folder / f"{hashlib.sha256(conversation.encode()).hexdigest()[:16]}.json"


def _read(file: Path) -> Paused | None:
    try:
        record = json.loads(file.read_bytes())
        check_format(record.pop("format"), str(file))
        fields = record.pop("trace")
        fields["steps"] = [Step(**step) for step in fields["steps"]]
        fields["skills"] = {name: Use(**use) for name, use in fields["skills"].items()}
        return Paused(Trace(**fields), **record)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        message = "This record of a paused run is damaged. Delete it; its requests stay open."
        raise SkillError(message, path=str(file)) from None
