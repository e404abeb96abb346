"""What the head of a skill's page says, and which actions it offers."""

from dataclasses import dataclass, field

from jupyter_skills.authoring.check.checker import check_skill
from jupyter_skills.authoring.check.fixing.fixer import is_fixable
from jupyter_skills.authoring.testing.files import has_tests
from jupyter_skills.authoring.testing.results import last_result
from jupyter_skills.distribution import transfer
from jupyter_skills.distribution.forks import ForkState, find_fork, fork_status
from jupyter_skills.distribution.update import is_installed
from jupyter_skills.errors import UnavailableError
from jupyter_skills.notebook.sidebar.places import Places
from jupyter_skills.notebook.sidebar.protocol import Place
from jupyter_skills.sandbox.scripts import list_scripts
from jupyter_skills.skill.model import BrokenSkill, Skill
from jupyter_skills.sources.paths import within
from jupyter_skills.workspace import Workspace


@dataclass(frozen=True)
class LastTests:
    """How the last run of a skill's tests ended."""

    ok: bool
    summary: str
    is_current: bool


@dataclass(frozen=True)
class ForkNotice:
    """How a fork stands to its original."""

    state: ForkState
    sentence: str


@dataclass
class SkillSummary:
    """One skill as it is now. One that does not load has only the first fields."""

    name: str
    location: str
    version: str
    manifest: Place
    problems: int
    """The errors and warnings."""
    has_errors: bool
    is_broken: bool = True
    is_fixable: bool = False
    shadowed_by: str | None = None
    unreviewed: list[str] = field(default_factory=list)
    fork: ForkNotice | None = None
    scripts: list[str] = field(default_factory=list)
    remote_sandbox: str | None = None
    """The service on which scripts run, if they do not run here."""
    has_tests: bool = False
    tests: LastTests | None = None
    can_update: bool = False
    fork_targets: list[str] = field(default_factory=list)
    publish_targets: list[str] = field(default_factory=list)


def summarise(workspace: Workspace, places: Places, path: str) -> SkillSummary | None:
    """Describe the skill at a virtual path. Returns None if it is known not to be there."""
    skill = next((each for each in workspace.skills.everything if each.home.path == path), None)
    if skill is None:
        if gap := next((gap for gap in workspace.gaps if within(path, gap.path)), None):
            raise UnavailableError(gap.message)
        return None
    home, problems = skill.home, check_skill(skill, workspace).problems
    summary = SkillSummary(
        name=home.folder_name if isinstance(skill, BrokenSkill) else skill.name,
        location=home.location,
        version=workspace.library.versions.of(home),
        manifest=Place(
            path=f"{path}/{home.manifest}",
            served=places.served(home.folder and home.folder / home.manifest),
        ),
        problems=sum(problem.severity != "note" for problem in problems),
        has_errors=any(problem.severity == "error" for problem in problems),
    )
    if isinstance(skill, Skill):
        summary.is_broken = False
        summary.is_fixable = is_fixable(skill, problems, workspace.skills)
        _add_running(summary, workspace, skill)
        _add_sharing(summary, workspace, skill)
    return summary


def _add_running(summary: SkillSummary, workspace: Workspace, skill: Skill) -> None:
    sandbox = workspace.sandboxes.status()
    summary.remote_sandbox = None if sandbox.local else sandbox.provider
    summary.unreviewed = workspace.trust.marked(skill)
    summary.scripts = list_scripts(skill)
    summary.has_tests = has_tests(skill)
    if last := last_result(workspace, skill):
        summary.tests = LastTests(last.result.ok, last.result.summary, last.is_current)


def _add_sharing(summary: SkillSummary, workspace: Workspace, skill: Skill) -> None:
    if winner := workspace.skills.shadowed_by(skill):
        summary.shadowed_by = winner.path
    if status := fork_status(workspace, skill):
        summary.fork = ForkNotice(status.state, str(status))
    summary.can_update = is_installed(workspace, skill.path) or bool(
        find_fork(workspace, skill.path)
    )
    summary.fork_targets = transfer.fork_targets(workspace, skill)
    summary.publish_targets = transfer.publish_targets(workspace, skill)
