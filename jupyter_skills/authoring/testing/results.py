"""Keeps the last run of each skill's tests, with the content that it ran on."""

import logging
import re
from typing import NamedTuple

from jupyter_skills.authoring.testing.report import SuiteResult
from jupyter_skills.errors import SkillError, logging_suppress
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill
from jupyter_skills.workspace import Workspace

MAX_SEARCHED_BYTES = 5 * 2**20

Basis = dict[str, str | None]
"""The version of a skill, by its path, and of each skill that it imports, by its name."""

_IMPORTED = re.compile(re.escape(IMPORT_PREFIX.encode()) + rb"([\w:-]+)")
_log = logging.getLogger(__name__)


class LastResult(NamedTuple):
    """The last whole run of a skill's tests."""

    result: SuiteResult
    is_current: bool
    """False if the skill, or one that it imports, has changed since."""


def basis_of(workspace: Workspace, skill: Skill) -> Basis:
    """The content on which a run that begins now depends."""
    basis: Basis = {skill.path: _version(workspace, skill.path)}
    unread = [skill]
    while unread:
        for name in _imports(unread.pop()) - basis.keys():
            basis[name] = _version(workspace, name)
            unread += [workspace.find(name)] if basis[name] else []
    return basis


def keep_result(workspace: Workspace, skill: Skill, basis: Basis, result: SuiteResult) -> None:
    """Keep the result of a run that began on `basis`, and tell the sidebar."""
    workspace.test_results[skill.path] = basis, result
    workspace.notify()


def last_result(workspace: Workspace, skill: Skill) -> LastResult | None:
    """The last result of this very copy of a skill. A fork begins with none."""
    if skill.path not in workspace.test_results:
        return None
    basis, result = workspace.test_results[skill.path]
    return LastResult(result, all(_version(workspace, key) == basis[key] for key in basis))


def _version(workspace: Workspace, name: str) -> str | None:
    with logging_suppress(_log, f"{name} has no version", SkillError):
        return workspace.library.versions.of(workspace.find(name).home)
    return None


def _imports(skill: Skill) -> set[str]:
    names: set[str] = set()
    for name in skill.files.fingerprints():
        with logging_suppress(_log, f"{name} was not searched for imports", SkillError):
            data = skill.files.read(name, MAX_SEARCHED_BYTES).data
            names.update(found.decode() for found in _IMPORTED.findall(data))
    return names
