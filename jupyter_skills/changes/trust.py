"""Keeps an agent's Python in the sandbox until a person has seen it."""

from dataclasses import replace

from jupyter_skills.changes.change import Change
from jupyter_skills.changes.gate import Gate
from jupyter_skills.changes.ledger import Ledger, Marks
from jupyter_skills.changes.marks import marks_in
from jupyter_skills.errors import UntrustedError
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.journal import Journal
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Edit


class Trust:
    """The marks that the gate leaves on what agents write unapproved."""

    def __init__(self, gate: Gate, journal: Journal) -> None:
        self._gate = gate
        self._mounts = gate.mounts
        self._journal = journal

    def require(self, skill: Skill) -> None:
        """Raise unless the skill's Python may run outside the sandbox."""
        if names := self.marked(skill):
            message = (
                f"An agent changed {', '.join(names[:5])} in {skill.path} without approval, so"
            )
            message += " the skill's Python runs only in the sandbox. Review the change with"
            raise UntrustedError(f"{message} `%skills trust {skill.name}`.")

    def marked(self, skill: Skill) -> list[str]:
        """The names, from the skill's folder, of its marked files."""
        self._journal.recover()
        return sorted(marks_in(*self._mounts.resolve(skill.path)))

    def unseen(self, skill: Skill) -> list[Edit]:
        """Each marked file, from what a person last saw to what it holds now."""
        source, folder = self._mounts.resolve(skill.path)
        return [
            Edit(join(folder, name), Marks(source).seen(key), source.current(join(folder, name)))
            for name, key in sorted(marks_in(source, folder).items())
        ]

    def accept(self, skill: Skill) -> Change:
        """Remove the skill's marks. The history keeps what was trusted, for the caller to show."""
        source, folder = self._mounts.resolve(skill.path)
        change = self._gate.draft(source, folder, "trust")
        with self._gate.transaction(source):
            edits = self.unseen(skill)
            for key in marks_in(source, folder).values():
                Marks(source).remove(key)
            Ledger(source).add(change, edits)
        return replace(change, edits=lambda: edits)
