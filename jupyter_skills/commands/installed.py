"""How `install`, `update` and `remove` show what they did."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from jupyter_skills.changes.diffs import diff
from jupyter_skills.commands.changes import naming
from jupyter_skills.commands.proposal import Proposal
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem
from jupyter_skills.sources.paths import SKILLS

if TYPE_CHECKING:
    from jupyter_skills.distribution.plan import InstallPlan, InstallStep

_DONE = {"install": "Installed", "update": "Updated", "remove": "Removed"}


@dataclass(frozen=True)
class InstalledSkill:
    """What became of one skill. The lists name files from its folder."""

    name: str
    path: str
    location: str
    origin: str | None
    commit: str | None
    is_changed: bool
    files: list[str]
    scripts: list[str]
    """The code that arrived."""
    replaced: list[str]
    merged: list[str]
    """Files that have both local edits and the origin's changes."""
    removed: list[str]
    kept: list[str]
    """Local edits and evals that stay."""
    ignored: list[str]

    @classmethod
    def of(cls, step: "InstallStep") -> "InstalledSkill":
        gone = [name for name in step.changed if name in step.current]
        merged = [name for name in gone if name in step.files and name in step.kept]
        return cls(
            name=step.name,
            path=step.slot.path,
            location=step.slot.location,
            origin=step.entry.origin if step.entry else None,
            commit=step.entry.commit if step.entry else None,
            is_changed=bool(step.changed),
            files=sorted(step.files),
            scripts=step.scripts,
            replaced=[name for name in gone if name in step.files and name not in merged],
            merged=merged,
            removed=[name for name in gone if name not in step.files],
            kept=[name for name in step.kept if name not in merged],
            ignored=list(step.ignored),
        )

    @property
    def details(self) -> list[tuple[str, list[str]]]:
        lists = {"Scripts": self.scripts, "Replaced": self.replaced, "Merged": self.merged}
        lists |= {"Removed": self.removed, "Kept as you have it": self.kept}
        lists |= {"Left out, as git ignores it": self.ignored}
        return [(label, names) for label, names in lists.items() if names]


@dataclass(repr=False)
class Installation(Result):
    """The skills that a command installed, updated or removed, or would with no `--dry-run`."""

    template = "install.html"
    message: str
    skills: list[InstalledSkill]
    notes: list[str]
    left: list[str]
    """Why some skills were left as they are."""
    changes: list[str]
    """The ids in the history, for `restore`."""
    diff: str = ""
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def of(
        cls, plan: "InstallPlan", *, dry_run: bool, trust: bool = False, commands: bool = True
    ) -> "Installation":
        """Carry out a plan, unless `dry_run`, and describe it, with the `commands` to type next."""
        if dry_run:
            plan.check()
        ids = [] if dry_run else [change.id for change in plan.apply(trust=trust)]
        skills = [InstalledSkill.of(step) for step in plan.steps]
        notes = list(plan.notes)
        if not dry_run and not trust and (coded := [s.name for s in skills if s.scripts]):
            note = "None of the scripts has run. Their Python stays in the sandbox until you have"
            which = " for one of these skills" * (len(coded) > 1)
            command = f" `trust {coded[0]}` does that{which}." * commands
            notes.append(f"{note} read and trusted it.{command}")
        if commands and ids and any(s.replaced or s.merged or s.removed for s in skills):
            notes.append(f"{' and '.join(f'`restore {id}`' for id in ids)} undoes this.")
        left = [str(error) for error in plan.left]
        shown = (
            _diff(plan) if plan.action == "update" or (dry_run and plan.action == "install") else ""
        )
        return cls(_summary(plan, dry_run), skills, notes, left, ids, shown)

    @property
    def ok(self) -> bool:
        return not self.left

    @property
    def shown(self) -> list[InstalledSkill]:
        return [skill for skill in self.skills if skill.is_changed]

    def json(self) -> dict[str, Any]:
        """A single skill's facts are also at the top."""
        return (asdict(self.skills[0]) if len(self.skills) == 1 else {}) | asdict(self)

    def text(self) -> str:
        lines = [self.message]
        for skill in self.shown:
            indent = "  " * (len(self.skills) > 1)
            lines += [skill.location] * bool(indent)
            for label, names in skill.details:
                lines += [f"{indent}{label}:", *(f"{indent}  {name}" for name in names)]
        lines += [self.diff.rstrip("\n")] * bool(self.diff)
        lines += [*self.notes, *(f"error: {error}" for error in self.left)]
        return "\n".join([*lines, *map(str, self.problems)])


@dataclass
class Installing(Proposal):
    """An install, an update or a removal. What its plan holds has been fetched already."""

    plan: "InstallPlan"
    trust: bool = False

    @property
    def is_needed(self) -> bool:
        return any(step.changed or self.plan.action == "remove" for step in self.plan.steps)

    @property
    def loss(self) -> str | None:
        return naming("This overwrites your edits in", self.plan.overwritten).strip() or None

    def preview(self) -> Installation:
        return Installation.of(self.plan, dry_run=True)

    def carry_out(self, *, force: bool = False) -> Installation:
        return Installation.of(
            self.plan, dry_run=False, trust=self.trust, commands=self.gives_commands
        )


def _summary(plan: "InstallPlan", dry_run: bool) -> str:
    steps = [step for step in plan.steps if step.changed or plan.action == "remove"]
    same = [step for step in plan.steps if not step.changed and plan.action != "remove"]
    sentences = []
    if steps:
        verb = f"Would {plan.action}" if dry_run else _DONE[plan.action]
        word = "from" if plan.action == "remove" else "in"
        where = f" {word} {steps[0].slot.location}" * (len(steps) == 1)
        sentences.append(f"{verb} {_subject(steps)}{where}.")
    if same:
        state = "up to date" if plan.action == "update" else "installed already"
        sentences.append(f"{_subject(same)} {'is' if len(same) == 1 else 'are'} {state}.")
    return " ".join(sentences) or (
        "Nothing was changed." if plan.left else "No skill is installed."
    )


def _subject(steps: "list[InstallStep]") -> str:
    return steps[0].name if len(steps) == 1 else f"{len(steps):,} skills"


def _diff(plan: "InstallPlan") -> str:
    """The changes to skills that were there. A new skill is only listed."""
    steps = [step for step in plan.steps if step.current]
    return diff(
        (e._replace(name=f"{s.slot.source.name}/{e.name}") for s in steps for e in s.edits), SKILLS
    )
