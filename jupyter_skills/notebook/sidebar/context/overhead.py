"""The tokens that every request has, whatever the workspace holds: built-in tools and guidance.

They depend on the model and on the installed Deep Agents, which takes seconds to import. So a child
process measures them once for each model, and the user's cache keeps the answer.
"""

import hashlib
import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

import platformdirs

from jupyter_skills.config.model_spec import ModelSpec
from jupyter_skills.errors import UnavailableError, logging_suppress
from jupyter_skills.sources.disk import write_whole

PROMPTED = "prompted"
"""Stands for every subagent that has a system prompt of its own."""
TOOLS = "Tools"
TIMEOUT_SECONDS = 300

Overhead = dict[str, dict[str, int]]
"""By kind of agent, the tokens of each part of its request."""

_log = logging.getLogger(__name__)


class Overheads:
    """Measures in the background, and calls `changed` when it has a new answer."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._known: dict[str, Overhead | str | None] = {}

    def of(self, model: Any) -> Overhead | None:
        """The overhead with this model, or None while that is being measured."""
        name = _name(model)
        if name not in self._known:
            self._known[name] = _cached(name)
            if self._known[name] is None:
                threading.Thread(target=self._measure, args=(name,), daemon=True).start()
        if isinstance(known := self._known[name], str):
            raise UnavailableError(f"The built-in tools could not be counted. {known}")
        return known

    def _measure(self, name: str) -> None:
        # -P keeps the kernel's folder, which may be a stranger's, off the import path.
        command = [sys.executable, "-P", "-m", f"{__package__}.probe", name]
        untraced = os.environ | {"LANGSMITH_TRACING_V2": "false"}
        try:
            output = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=TIMEOUT_SECONDS,
                env=untraced,
                start_new_session=True,  # out of the stop button's reach
            ).stdout
            self._known[name] = json.loads(output)
        except subprocess.CalledProcessError as error:
            self._known[name] = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            self._known[name] = str(error)
        else:
            with logging_suppress(_log, "The overhead is not cached", OSError):
                os.makedirs(os.path.dirname(file := _file(name)), exist_ok=True)
                write_whole(file, output)
        self._changed()


def _name(model: Any) -> str:
    """A model's provider and name, without the settings, which may hold a key."""
    if model is None or isinstance(model, str):
        return model or ""
    if isinstance(model, ModelSpec | Mapping):
        return model.name if isinstance(model, ModelSpec) else str(model.get("name", ""))
    with logging_suppress(_log, "The model does not name itself", Exception):
        about = model._get_ls_params()  # by which Deep Agents knows it too
        return f"{about['ls_provider']}:{about['ls_model_name']}"
    return ""


def _file(name: str) -> str:
    key = repr([name, *map(version, ("deepagents", "langchain", "jupyter-skills"))])
    folder = platformdirs.user_cache_path("jupyter-skills", appauthor=False) / "overhead"
    return str(folder / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.json")


def _cached(name: str) -> Overhead | None:
    with (
        logging_suppress(_log, f"No overhead is cached for {name!r}", OSError, ValueError),
        open(_file(name), "rb") as file,
    ):
        overhead: Overhead = json.load(file)
        return overhead
    return None
