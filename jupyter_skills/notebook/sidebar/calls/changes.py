"""The calls about rules, requests and the history."""

from typing import TypedDict, get_args

from jupyter_skills.changes.rules import Mode, Operation
from jupyter_skills.notebook.sidebar.registry import call, query
from jupyter_skills.notebook.sidebar.view import WorkspaceView


class DecisionView(TypedDict):
    mode: Mode
    explanation: str


@query
def can(view: WorkspaceView, path: str) -> list[DecisionView]:
    """What the rules make of reading a virtual path, and of writing it."""
    decisions = [view.workspace.can(operation, path) for operation in get_args(Operation)]
    return [{"mode": each.mode, "explanation": each.explain()} for each in decisions]


@call
def approve(view: WorkspaceView, id: str) -> None:
    view.workspace.approve(id)


@call
def reject(view: WorkspaceView, id: str, message: str) -> None:
    view.workspace.reject(id, message.strip() or None)
