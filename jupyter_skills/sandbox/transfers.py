"""What a person hands to a script, and the files that come back."""

import filecmp
import io
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.sandbox.base import is_plain_name
from jupyter_skills.sandbox.run import ScriptResult
from jupyter_skills.skill.files import MAX_FILE_BYTES, check_size
from jupyter_skills.sources.state import CONFIG, state_folder

KEPT_RUNS = 50

Location = str | os.PathLike[str]
Inputs = Location | Iterable[Location] | Mapping[str, bytes | Location]
"""Paths of files or folders, or a mapping from names to bytes, text or `Path` objects."""


def read_inputs(inputs: Inputs) -> dict[str, bytes]:
    """Give the content of each input by its name in the work folder."""
    named: list[tuple[str, bytes | Location]]
    if isinstance(inputs, Mapping):
        named = list(inputs.items())
    else:
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        named = [(os.path.basename(os.path.abspath(path)), Path(path)) for path in paths]
    files: dict[str, bytes] = {}
    for name, source in named:
        if not is_plain_name(name):
            raise SkillError(f"The input {name!r} needs a name inside the work folder.")
        for part, data in _contents(name, source):
            if files.setdefault(part, data) is not data:
                raise SkillError(f"Two inputs are named {part!r}. Rename one.")
    return files


def standard_input(source: str | bytes | BinaryIO | None) -> bytes | BinaryIO | None:
    """Leave a pipe or a terminal to be read while the script runs; read anything else now."""
    if not isinstance(source, str | bytes | None):
        with suppress(io.UnsupportedOperation):
            if not source.seekable() and source.fileno() >= 0:
                return source
        source = source.read()
    return source.encode() if isinstance(source, str) else source


def keep(root: Path, made: Mapping[str, bytes | None]) -> dict[str, Path]:
    """Save the files that a run made into a folder of their own, and drop the oldest such."""
    files = {name: data for name, data in sorted(made.items()) if data is not None}
    if not files:
        return {}
    runs = state_folder(root, "runs")
    for old in sorted(runs.iterdir(), key=lambda run: run.lstat().st_mtime)[: -KEPT_RUNS + 1]:
        shutil.rmtree(old, ignore_errors=True)
    folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=runs))
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return {name: folder / name for name in files}


def deliver(run: ScriptResult, folder: Location) -> None:
    """Copy the files that a run made into a folder, where `run.files` then finds them."""
    run.notes += copy_out(run.files, folder)


def copy_out(files: dict[str, Path], folder: Location) -> list[str]:
    """Copy the files that `keep` gave into a folder, and point `files` there. Returns notes.

    A script chose the names. So no link is followed, no hidden file or `skills.yaml` is written,
    and a file that is replaced is kept.
    """
    top = Path(folder).expanduser().resolve()
    notes = []
    for name, kept in files.items():
        target = top / name
        is_guarded = any(part.startswith(".") or part == CONFIG for part in name.split("/"))
        try:
            if is_guarded or target.resolve() != target:
                notes.append(f"{name} is hidden, a setting or a link, so it was not copied.")
                continue
            if target.is_file() and not filecmp.cmp(target, kept, shallow=False):
                earlier = kept.parents[name.count("/")] / ".replaced" / name
                earlier.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(target, earlier)
                notes.append(f"The earlier {name} is kept as {os.path.relpath(earlier)}.")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(kept, target)
        except OSError as error:
            message = f"Cannot write this: {error.strerror}. The file is kept as {kept}."
            raise SkillError(message, path=str(target)) from error
        files[name] = target
    return notes


def _contents(name: str, source: bytes | Location) -> Iterable[tuple[str, bytes]]:
    if isinstance(source, str | bytes):
        yield name, source.encode() if isinstance(source, str) else source
        return
    path = Path(source).expanduser()
    try:
        if path.is_dir():
            for child in path.iterdir():
                if not child.is_symlink():
                    yield from _contents(f"{name}/{child.name}", child)
        else:
            check_size(path.stat().st_size, MAX_FILE_BYTES, str(path))
            yield name, path.read_bytes()
    except OSError as error:
        raise NotFoundError(f"Cannot read this input: {error.strerror}.", path=str(path)) from error
