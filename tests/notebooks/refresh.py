"""`python -m tests.notebooks.refresh [NOTEBOOK ...]`: run tutorials, and store their outputs."""

import os
import sys
from pathlib import Path

import nbclient
import nbformat

from tests.support import REPOSITORY

TUTORIALS = sorted((REPOSITORY / "notebooks").glob("*.ipynb"))


def execute(path):
    notebook = nbformat.read(path, as_version=4)
    nbclient.NotebookClient(
        notebook,
        timeout=200,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    ).execute()
    return notebook


def refresh(path):
    notebook = execute(path)
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            # With no kernel behind it a widget shows an error; its HTML reads well.
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    nbformat.write(notebook, path)


if __name__ == "__main__":
    os.environ |= {"JUPYTER_SKILLS_USER": "me", "TZ": "UTC"}
    for path in map(Path, sys.argv[1:] or TUTORIALS):
        refresh(path)
