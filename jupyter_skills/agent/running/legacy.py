"""Whose the conversations and paused runs of format 1 are, as that format named no owner.

The history of that time tells who used the workspace. A conversation goes to the one user that it
names. Where it names several or none, it goes to the process's own user, who is the only one that
format 1 could serve, unless the history shows that this user was not among them.
"""

import logging
import re
from typing import TYPE_CHECKING

from jupyter_skills.context import RunContext
from jupyter_skills.errors import UnavailableError, logging_suppress
from jupyter_skills.resources import Resources
from jupyter_skills.sources.databases.namespaces import user_prefix

if TYPE_CHECKING:
    from jupyter_skills.agent.running.checkpoints import CheckpointDatabase

_SCOPED = re.compile(r"skills\.[^.]+\.user\.[^.]+\.")
_OUR_NODE = "ApprovalMiddleware.before_model"
"""Tells our threads from those that another program keeps in the same database."""

_log = logging.getLogger(__name__)


def is_scoped(thread: str) -> bool:
    """Whether a stored thread id begins with an organisation and a user."""
    return bool(_SCOPED.match(thread))


def is_heir(resources: Resources, context: RunContext, *, surely: bool = False) -> bool:
    """Whether what format 1 left is this user's: `surely`, or as far as anything shows."""
    org = resources.config(context).org
    own, users = user_prefix(org, context.user), _earlier_users(resources, context, org)
    if users == {own}:
        return True
    if context.user != resources.user:
        return False
    is_private = resources.config(context).conversations == "sqlite"
    return (not users and is_private) if surely else (not users or own in users)


def is_unowned(database: "CheckpointDatabase", thread: str) -> bool:
    """Whether the database has a conversation of format 1 under that id."""
    found = not is_scoped(thread) and database.get_tuple({"configurable": {"thread_id": thread}})
    return bool(found and _OUR_NODE in found.checkpoint["versions_seen"])


def adopt(resources: Resources, context: RunContext, thread: str, *, claim: bool = False) -> bool:
    """Give a user the format-1 conversation `thread`, if it is theirs or they `claim` it."""
    from jupyter_skills.agent.running.checkpoints import CheckpointDatabase

    database = CheckpointDatabase.of(resources)
    if not is_unowned(database, thread):
        return False
    if not claim and not is_heir(resources, context):
        message = "The conversation %r is of format 1, and nothing shows that it is %s's."
        _log.warning(
            f"{message} Its owner gets it with `conversations --claim`.", thread, context.user
        )
        return False
    return database.rename(
        thread, user_prefix(resources.config(context).org, context.user) + thread
    )


def _earlier_users(resources: Resources, context: RunContext, org: str) -> set[str]:
    """The prefixes of the users who left changes in format 1. A publisher may be an operator."""
    users = set()
    for database in {source.database for source in resources.library(context).mounts.all}:
        # The source has a problem that says why.
        with logging_suppress(_log, f"{database.location} names no users", UnavailableError):
            earlier = " AND actor_user IS NULL" if database.version() > 1 else ""
            for scope, actor, kind in database.execute(
                "SELECT DISTINCT scope, actor, actor_kind FROM jupyter_skills_changes"
                f" WHERE action <> 'publish'{earlier}"
            ):
                if personal := _SCOPED.match(scope):
                    users.add(personal[0])
                elif kind == "person":
                    users.add(user_prefix(org, actor))
    return users
