"""List the requests that wait for approval, with their diffs."""

from argparse import Namespace

from jupyter_skills.commands.changes import Changes
from jupyter_skills.workspace import Workspace


def run(workspace: Workspace, args: Namespace) -> Changes:
    requests = workspace.pending
    message = "Settle each with `approve ID` or `reject ID`." if requests else "No request is open."
    return Changes.of(message, requests)
