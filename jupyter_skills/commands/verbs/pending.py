"""List the requests that wait for approval, with their diffs."""

from argparse import Namespace

from jupyter_skills.commands.changes import Changes
from jupyter_skills.workspace import Workspace


def run(workspace: Workspace, args: Namespace) -> Changes:
    requests = workspace.requests.pending()
    message = "Answer each with `approve ID` or `reject ID`."
    if not requests:
        message = "No request is open."
    if requests.problems or any(gap.code == "renamed-source" for gap in workspace.gaps):
        message = f"This list may lack the requests of a source. {message * bool(requests)}".strip()
    return Changes.of(message, requests)
