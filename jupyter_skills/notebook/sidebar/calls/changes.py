"""The calls about rules, requests and the history."""

from typing import TypedDict, get_args

import comm

from jupyter_skills.changes.rules import Mode, Operation
from jupyter_skills.commands.changes import ChangeFacts
from jupyter_skills.commands.result import render
from jupyter_skills.commands.verbs.restore import propose
from jupyter_skills.errors import ConflictError, SkillError
from jupyter_skills.notebook.sidebar.registry import call, query
from jupyter_skills.notebook.sidebar.view import WorkspaceView
from jupyter_skills.text import visible


class DecisionView(TypedDict):
    mode: Mode
    explanation: str


class RestorePreview(TypedDict):
    diff: str
    loss: str | None
    """A sentence on the later work that would be lost."""


class RequestOutput(TypedDict):
    html: str
    text: str
    status: str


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


@query
def request_output(view: WorkspaceView, id: str, widget: str | None) -> RequestOutput | None:
    """A request's card as it stands now. None if this kernel keeps its `widget` up to date."""
    if widget in comm.get_comm_manager().comms:
        return None
    facts = ChangeFacts.of(view.workspace.requests.get(id))
    html = render("request.html", change=facts, static=True)
    return {"html": html, "text": visible(facts.text()), "status": facts.status}


@query
def preview_restore(view: WorkspaceView, id: str) -> RestorePreview:
    """What undoing a change would do."""
    proposal = propose(view.workspace, id)
    if not proposal.is_needed:
        raise SkillError(proposal.preview().message)
    return {"diff": proposal.preview().diff, "loss": proposal.loss}


@call
def restore_change(view: WorkspaceView, id: str, shown: str) -> None:
    """Undo a change, if that still makes the diff that was `shown`."""
    proposal = propose(view.workspace, id)
    if proposal.preview().diff != shown:
        raise ConflictError("The files have changed meanwhile. Press Restore to see them again.")
    proposal.carry_out(force=True)
