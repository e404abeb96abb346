"""Reads, saves and checks a file for JupyterLab's editor."""

import base64
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from jupyter_skills.authoring.check.draft import DraftReport, check_draft
from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.notebook.sidebar.places import is_record
from jupyter_skills.notebook.sidebar.protocol import MAX_EDIT_BYTES
from jupyter_skills.notebook.sidebar.registry import call, query
from jupyter_skills.notebook.sidebar.view import WorkspaceView
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, check_size
from jupyter_skills.sources import disk
from jupyter_skills.sources.source import ABSENT
from jupyter_skills.sources.state import STATE, state_path
from jupyter_skills.workspace import Workspace

Format = Literal["text", "base64"]


@dataclass(frozen=True)
class FileContent:
    """A file as JupyterLab's contents model needs it."""

    version: str
    modified: str
    """In ISO 8601."""
    writable: bool
    format: Format | None
    content: str | None


@query
def read(view: WorkspaceView, path: str, format: Format | None) -> FileContent:
    """Give a file's version and, unless `format` is None, its content."""
    workspace = view.workspace
    file, modified = (_record if is_record(path) else _source_file)(workspace, path)
    content = None
    if format == "base64":
        content = base64.b64encode(file.data).decode()
    elif format == "text":
        content = _text(file, path)
    writable = not is_record(path) and workspace.can("write", path).mode != "deny"
    return FileContent(file.version, modified.isoformat(), writable, format, content)


@call
def write(view: WorkspaceView, path: str, text: str, expected: str | None) -> FileContent:
    """Save over the version `expected`, or where there is no file. A person's save is approval."""
    view.workspace.gate.write(path, text, expected=expected or ABSENT, approved=True)
    return read(view, path, None)


@call
def delete_file(view: WorkspaceView, path: str, expected: str) -> None:
    """Delete the version `expected` of a file. The history keeps it."""
    view.workspace.gate.delete(path, expected=expected, approved=True)


@query
def virtual_path(view: WorkspaceView, served: str) -> str | None:
    """Give the virtual path of one of the server's files, if it is in a source or is memory."""
    file = view.places.on_disk(served)
    return view.places.of(file, view.workspace.gate.mounts)["path"] if file else None


@query
def check_text(view: WorkspaceView, path: str, text: str) -> DraftReport | None:
    """Check unsaved text. There is no report on a file that belongs to no skill."""
    return None if is_record(path) else check_draft(view.workspace, path, text)


def _source_file(workspace: Workspace, path: str) -> tuple[File, datetime]:
    source, name = workspace.gate.mounts.resolve(path)
    return source.read(name), source.modified(name)


def _record(workspace: Workspace, path: str) -> tuple[File, datetime]:
    place = state_path(workspace.root, path.removeprefix(f"/{STATE}/"))
    if not (file := disk.read(str(place), MAX_FILE_BYTES, path)):
        raise NotFoundError("There is no such file. Only the latest runs are kept.", path=path)
    return file, datetime.fromtimestamp(place.stat().st_mtime, UTC)


def _text(file: File, path: str) -> str:
    check_size(len(file.data), MAX_EDIT_BYTES, path)
    try:
        return file.data.decode()  # a byte-order mark stays in the text, and so is saved again
    except UnicodeDecodeError:
        raise SkillError("This is not UTF-8 text, so it cannot be edited.", path=path) from None
