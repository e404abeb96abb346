"""What can be done from a skill's page. An action that is hard to take back is proposed first."""

import shlex
from typing import Literal, assert_never

from jupyter_skills.commands.changes import Changes
from jupyter_skills.commands.installed import Installing
from jupyter_skills.commands.proposal import Proposal
from jupyter_skills.commands.verbs import publish, restore, trust, update
from jupyter_skills.distribution.remove import plan_removal
from jupyter_skills.errors import NotFoundError
from jupyter_skills.notebook.page.cards import Card, run_verb
from jupyter_skills.notebook.page.proposals import Outcome, ProposalView
from jupyter_skills.notebook.page.running import OutputTail, PrintedRun, split_arguments
from jupyter_skills.notebook.sidebar.registry import call, query
from jupyter_skills.notebook.sidebar.view import WorkspaceView


@call
def run_script(
    view: WorkspaceView, path: str, script: str, arguments: str, inputs: list[str], stdin: str
) -> Card:
    """Run a script in the sandbox. `inputs` are files or folders, by their paths on the server."""
    words = [script, *split_arguments(arguments)]
    files = [file for served in inputs if (file := view.places.on_disk(served))]
    if len(files) < len(inputs):
        raise NotFoundError("The server does not say where its files are, so none can be given.")
    tail = OutputTail(view.report)
    run = view.workspace.run_script(path, *words, stdin=stdin or None, inputs=files, on_output=tail)
    return Card.of(PrintedRun(run, command=shlex.join(words)), "run.html")


@call
def test_skill(view: WorkspaceView, path: str) -> None:
    """Run a skill's tests. `last_tests` then has the result."""
    run_verb(view.workspace, "test", "--", path)


@call
def fix_skill(view: WorkspaceView, path: str) -> Card:
    """Make the safe repairs."""
    return Card.of(run_verb(view.workspace, "check", "--fix", "--", path), "fixed.html")


@call
def declare_packages(view: WorkspaceView, path: str) -> Card:
    """Declare the packages that `deps` suggests."""
    return Card.of(run_verb(view.workspace, "deps", "--add", "--", path), "declared.html")


@call
def fork_skill(view: WorkspaceView, path: str, to: str) -> str:
    """Copy a skill to the source `to`, and return the copy's path."""
    result = run_verb(view.workspace, "fork", f"--to={to}", "--", path)
    assert isinstance(result, Changes)
    return result.changes[0].path


@query
def propose(
    view: WorkspaceView,
    action: Literal["trust", "publish", "update", "remove", "restore"],
    subject: str,
    to: str | None = None,
) -> ProposalView:
    """Work out an action on a skill's path, or on a change's id. `to` is a source to publish to."""
    workspace = view.workspace
    proposal: Proposal
    match action:
        case "trust":
            proposal = trust.propose(workspace, subject)
        case "publish":
            proposal = publish.propose(workspace, subject, to)
        case "update":
            proposal = update.propose(workspace, [subject], force=True)
        case "remove":
            proposal = Installing(plan_removal(workspace, [subject]))
        case "restore":
            proposal = restore.propose(workspace, subject)
        case _:
            assert_never(action)
    return view.proposals.show(proposal)


@call
def confirm(view: WorkspaceView, id: str) -> Outcome:
    """Carry out a proposal."""
    return view.proposals.confirm(id)


@query
def dismiss(view: WorkspaceView, id: str) -> None:
    """Forget a proposal."""
    view.proposals.dismiss(id)
