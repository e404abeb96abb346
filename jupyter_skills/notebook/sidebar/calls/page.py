"""What a skill's page asks in order to draw itself. Each takes the skill's virtual path."""

from typing import Literal

from jupyter_skills.authoring.testing.results import last_result
from jupyter_skills.commands.verbs.test import Tested
from jupyter_skills.notebook.page.cards import Card, run_verb
from jupyter_skills.notebook.page.summary import SkillSummary, summarise
from jupyter_skills.notebook.sidebar.registry import query
from jupyter_skills.notebook.sidebar.view import WorkspaceView

_TEMPLATES = {"show": "overview.html", "deps": "dependencies.html", "history": "history.html"}


@query
def skill_summary(view: WorkspaceView, path: str) -> SkillSummary | None:
    """Describe a skill for the head of its page. There is no summary of one that is gone."""
    return summarise(view.workspace, view.places, path)


@query
def skill_card(
    view: WorkspaceView, path: str, verb: Literal["show", "check", "deps", "history"]
) -> Card:
    """Give what a verb that only looks says of a skill."""
    return Card.of(run_verb(view.workspace, verb, "--", path), _TEMPLATES.get(verb))


@query
def last_tests(view: WorkspaceView, path: str) -> Card | None:
    """Give the last run of a skill's tests in this kernel."""
    last = last_result(view.workspace, view.workspace.find(path))
    return Card.of(Tested([last.result]), "tests.html") if last else None
