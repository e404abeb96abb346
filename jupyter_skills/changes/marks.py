"""The marks on files that an agent changed and no person has seen."""

from collections.abc import Sequence

from jupyter_skills.changes.change import Change
from jupyter_skills.changes.ledger import Marks
from jupyter_skills.sources.paths import fold, relative
from jupyter_skills.sources.source import Edit, Source


def marks_in(source: Source, folder: str) -> dict[str, str]:
    """The key of each mark below a folder, by the file's name from that folder."""
    keys = Marks(source).keys()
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
    marked = set(Marks(source).keys())
    noted = []
    for edit in edits:
        if edit.before and edit.before.link:  # what it leads to is untouched
            noted.append(edit)
            continue
        key = source.key(edit.name)
        noted.append(edit._replace(was_marked=key in marked))
        if key in marked and (is_afresh or Marks(source).seen(key) == edit.after):
            Marks(source).remove(key)
        elif is_unseen and edit.before != edit.after:
            Marks(source).add(key, edit.before)
    return noted
