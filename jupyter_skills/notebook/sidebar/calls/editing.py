"""Reads and saves a file for JupyterLab's editor, through the gate."""

import base64
from typing import Literal

from jupyter_skills.errors import SkillError
from jupyter_skills.notebook.sidebar.protocol import MAX_EDIT_BYTES, FileContent
from jupyter_skills.notebook.sidebar.registry import call, query
from jupyter_skills.notebook.sidebar.view import WorkspaceView
from jupyter_skills.skill.files import File, check_size
from jupyter_skills.sources.source import ABSENT


@query
def read(view: WorkspaceView, path: str, format: Literal["text", "base64"] | None) -> FileContent:
    """Give a file's version and, unless `format` is None, its content."""
    file = view.workspace.gate.read(path)
    content = None
    if format == "base64":
        content = base64.b64encode(file.data).decode()
    elif format == "text":
        content = _text(file, path)
    writable = view.workspace.can("write", path).mode != "deny"
    return FileContent(version=file.version, writable=writable, format=format, content=content)


@call
def write(view: WorkspaceView, path: str, text: str, expected: str | None) -> FileContent:
    """Save over the version `expected`, or where there is no file. A person's save is approval."""
    change = view.workspace.gate.write(path, text, expected=expected or ABSENT, approved=True)
    [edit] = change.edits()
    assert edit.after
    return FileContent(version=edit.after.version, writable=True, format=None, content=None)


def _text(file: File, path: str) -> str:
    check_size(len(file.data), MAX_EDIT_BYTES, path)
    try:
        return file.data.decode()  # a byte-order mark stays in the text, and so is saved again
    except UnicodeDecodeError:
        raise SkillError("This is not UTF-8 text, so it cannot be edited.", path=path) from None
