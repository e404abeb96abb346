"""The calls of the list of skills."""

import posixpath
from collections import Counter
from typing import TypedDict

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.authoring import new
from jupyter_skills.catalog.search import match
from jupyter_skills.interpreter import exports
from jupyter_skills.notebook.loading import load_and_bind
from jupyter_skills.notebook.sidebar.registry import call, query
from jupyter_skills.notebook.sidebar.view import WorkspaceView


class OtherFolder(TypedDict):
    """A folder of skills that is no source."""

    folder: str
    skills: int


@query
def search(view: WorkspaceView, text: str) -> list[str]:
    """The paths of the skills that `match` finds, best first. The last word may be unfinished."""
    skills = view.workspace.skills
    return [skills[found.name].path for found in match(skills, text, None, prefix=True)]


@query
def check_all(view: WorkspaceView) -> None:
    """Keep the problems of every skill fresh from now on, however many there are."""
    view.findings.want_all()


@query
def other_folders(view: WorkspaceView) -> list[OtherFolder]:
    """Where the workspace and the home folder have skills that no source holds."""
    workspace = view.workspace
    homes = (skill.home.location for skill in workspace.home_skills.values())
    folders = (posixpath.dirname(each) or "." for each in (*workspace.left_over().skills, *homes))
    return [{"folder": name, "skills": count} for name, count in Counter(folders).most_common()]


@call
def add_source(view: WorkspaceView, folder: str) -> None:
    """Name a folder as a source in `skills.yaml`."""
    view.workspace.add_source(folder)


@call
def load(view: WorkspaceView, name: str) -> str | None:
    """Do what `%load_skill` does, less its output. Returns a note if no variable was bound."""
    return load_and_bind(view.workspace, InteractiveShell.instance().user_ns, name)


@call
def unload(view: WorkspaceView, name: str) -> None:
    view.workspace.unload(name)


@call
def create(view: WorkspaceView, name: str, template: str, source: str) -> str:
    """Make a skill, and return its virtual path."""
    return new.create(view.workspace, name, template, source or None).path


@query
def import_line(view: WorkspaceView, path: str) -> str | None:
    """The statement that imports a skill's exports, if it has an entrypoint."""
    return exports.import_line(view.workspace.find(path), view.workspace)


@query
def list_files(view: WorkspaceView, path: str) -> list[str]:
    """The names of the files of the skill at a virtual path, which may be broken."""
    homes = (skill.home for skill in view.workspace.skills.everything if skill.home.path == path)
    return [name for home in homes for name in sorted(home.files.fingerprints())]
