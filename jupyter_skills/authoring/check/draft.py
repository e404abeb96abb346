"""Checks text that is not saved yet, as `check` would once it is. Nothing is written."""

from dataclasses import dataclass

from jupyter_skills.agent.reporting.estimate import estimate_tokens
from jupyter_skills.authoring.check.checker import check_skill
from jupyter_skills.authoring.check.fixing.fixer import repairing_edits
from jupyter_skills.authoring.check.references import MAX_BODY_TOKENS
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.errors import Problem, Severity
from jupyter_skills.skill.fields import MAX_LENGTHS
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import BrokenSkill, Skill
from jupyter_skills.sources.folder import FolderSource
from jupyter_skills.sources.paths import join, relative
from jupyter_skills.workspace import Workspace


@dataclass(frozen=True)
class DraftProblem:
    """A problem in a draft."""

    line: int
    code: str
    severity: Severity
    message: str
    fixed: str | None
    """The whole draft with the problems of this code repaired, if that is safe."""


@dataclass(frozen=True)
class ManifestSize:
    """How long the two parts of a `SKILL.md` are, and how long they may be."""

    description_length: int
    description_limit: int
    body_tokens: int
    body_limit: int


@dataclass(frozen=True)
class DraftReport:
    """What `check` finds in the unsaved text of one file."""

    skill: str
    problems: list[DraftProblem]
    size: ManifestSize | None
    """For a `SKILL.md` that loads."""


def check_draft(workspace: Workspace, path: str, text: str) -> DraftReport | None:
    """Check a file as if it held `text`. Returns None if the file belongs to no skill.

    Args:
        workspace: Whose skills the file is checked among.
        path: The file's virtual path.
        text: What an editor holds, which has LF for every line end.
    """
    mounts = workspace.gate.mounts
    source, name = mounts.resolve(path)
    paths = [join(source.path, name)]
    if isinstance(source, FolderSource):  # a save changes the file under each name that links give
        paths += mounts.paths_of(source.resolve(name))
    files = dict.fromkeys(paths, _as_saved(text, source.current(name)))
    draft = workspace.with_overlay(files=files, in_place=True)
    catalog = draft.skills
    if not (held := _holder(catalog, paths)):
        return None
    skill, name = held
    report = check_skill(skill, draft)
    found = [problem for problem in report.problems if problem.path == skill.home.locate(name)]
    one_of_each = {problem.code: problem for problem in found}
    fixed = {code: _fixed(skill, name, each, catalog) for code, each in one_of_each.items()}
    problems = [
        DraftProblem(each.line or 1, each.code, each.severity, each.message, fixed[each.code])
        for each in found
    ]
    size = _size(skill) if isinstance(skill, Skill) and name == skill.home.manifest else None
    return DraftReport(report.name, problems, size)


def _holder(catalog: Catalog, paths: list[str]) -> tuple[Skill | BrokenSkill, str] | None:
    """The skill under which `check` reports on a file, and the file's name in it."""
    skills: list[Skill | BrokenSkill] = [*catalog.all, *catalog.broken]
    for path in paths:
        around = [(skill, name) for skill in skills if (name := relative(path, skill.home.path))]
        if around:
            return min(around, key=lambda pair: len(pair[1]))  # the innermost
    return None


def _as_saved(text: str, saved: File | None) -> File:
    """The file that a save would leave. JupyterLab gives it back the line ends that it had."""
    data = text.encode(errors="replace")
    if saved is None:
        return File(data)
    if _with_lf(saved.data) == data:
        return saved
    return saved._replace(data=data.replace(b"\n", _line_end(saved.data)))


def _line_end(data: bytes) -> bytes:
    return next((end for end in (b"\r\n", b"\r") if end in data), b"\n")


def _with_lf(data: bytes) -> bytes:
    return data.replace(_line_end(data), b"\n")


def _fixed(skill: Skill | BrokenSkill, name: str, problem: Problem, catalog: Catalog) -> str | None:
    """A repair of line ends is none here, because an editor cannot make it."""
    edits = repairing_edits(skill, [problem], catalog) if isinstance(skill, Skill) else ()
    for edit, _ in edits:
        if edit.name == name and edit.before and edit.after:
            after = _with_lf(edit.after.data)
            return after.decode() if after != _with_lf(edit.before.data) else None
    return None


def _size(skill: Skill) -> ManifestSize:
    return ManifestSize(
        description_length=len(skill.description),
        description_limit=MAX_LENGTHS["description"],
        body_tokens=estimate_tokens(skill.body),
        body_limit=MAX_BODY_TOKENS,
    )
