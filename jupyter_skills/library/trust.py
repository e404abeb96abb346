"""Keeps an agent's Python in the sandbox until a person has seen it."""

from collections.abc import Sequence

from jupyter_skills.errors import ConflictError, UntrustedError
from jupyter_skills.library.change import Change, Edit
from jupyter_skills.library.journal import Journal
from jupyter_skills.library.mounts import Mounts
from jupyter_skills.library.paths import fold, join, relative
from jupyter_skills.library.source import Source
from jupyter_skills.skill.model import Skill


class Trust:
    """The marks that the gate leaves on what agents write unapproved."""

    def __init__(self, mounts: Mounts, journal: Journal) -> None:
        self._mounts = mounts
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
            Edit(join(folder, name), source.marks.seen(key), source.current(join(folder, name)))
            for name, key in sorted(marks_in(source, folder).items())
        ]

    def clear(self, skill: Skill, shown: Sequence[Edit]) -> None:
        """Remove the marks, within a transaction, if `shown` is all that has changed."""
        if self.unseen(skill) != list(shown):
            raise ConflictError("The skill changed again meanwhile. Look again.", path=skill.path)
        source, folder = self._mounts.resolve(skill.path)
        for key in marks_in(source, folder).values():
            source.marks.remove(key)


def marks_in(source: Source, folder: str) -> dict[str, str]:
    """The key of each mark below a folder, by the file's name from that folder."""
    keys = source.marks.keys()
    if not keys:
        return {}
    top = source.key(folder)
    top = "" if top == "." else top
    depth = top.count("/") + 1 if top else 0
    below = (
        key for key in keys if relative(fold(key), fold(top)) and key.split("/")[depth] != ".."
    )
    return {"/".join(key.split("/")[depth:]): key for key in below}


def keep_marks(
    source: Source, change: Change, edits: Sequence[Edit], *, approved: bool
) -> list[Edit]:
    """Update the marks for a change, and return its edits with `was_marked` filled in.

    A person's write leaves a mark, as it may alter one line of what an agent wrote.
    """
    is_unseen = change.actor.kind == "agent" and not approved
    is_afresh = change.action != "write" and not is_unseen
    marked = set(source.marks.keys())
    noted = []
    for edit in edits:
        if edit.before and edit.before.link:  # what it leads to is untouched
            noted.append(edit)
            continue
        key = source.key(edit.name)
        noted.append(edit._replace(was_marked=key in marked))
        if key in marked and (is_afresh or source.marks.seen(key) == edit.after):
            source.marks.remove(key)
        elif is_unseen and edit.before != edit.after:
            source.marks.add(key, edit.before)
    return noted
