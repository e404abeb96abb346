"""One PostgreSQL role for each user, kept apart from the others by row-level security.

Every row has a key that begins with its owner's prefix. `jupyter_skills_access` lists the prefixes
that each role has, and a policy on each table lets a role see only the rows that begin with one.
The owner of the tables is not bound by the policies.
"""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from jupyter_skills.errors import DeniedError, NotFoundError, SkillError, UnavailableError
from jupyter_skills.sources.databases.database import Database
from jupyter_skills.sources.databases.namespaces import Namespace, label, org_prefix, user_prefix
from jupyter_skills.sources.databases.postgres import Postgres

MAX_ROLE_BYTES = 63

Access = Literal["read-only", "read-write"]

_ACCESS = "jupyter_skills_access"
_KEYS = {
    "store": "prefix",
    "jupyter_skills_changes": "scope",
    "jupyter_skills_edits": "scope",
    "jupyter_skills_marks": "scope",
    "jupyter_skills_forks": "scope",
    "checkpoints": "thread_id",
    "checkpoint_blobs": "thread_id",
    "checkpoint_writes": "thread_id",
}
_OWNED = ", ".join(_KEYS)
_READ_ONLY = f"{_ACCESS}, jupyter_skills_format, store_migrations, checkpoint_migrations"
_CREATE_ACCESS = f"""CREATE TABLE IF NOT EXISTS {_ACCESS} (
    role TEXT NOT NULL, prefix TEXT NOT NULL, can_write BOOLEAN NOT NULL,
    PRIMARY KEY (role, prefix))"""
_IS_BOUND = f"SELECT 1 WHERE row_security_active(to_regclass('{_ACCESS}'))"
_CAN_CREATE_ROLES = (
    "SELECT 1 FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolcreaterole)"
)
# Up to PostgreSQL 14, every role can by default.
_CAN_CREATE_OBJECTS = """
    SELECT 1 WHERE has_schema_privilege(?::name, current_schema(), 'CREATE')
        OR has_database_privilege(?::name, current_database(), 'CREATE')"""
# A role that can become, or can make, one of these is not held by the policies.
_IS_POWERFUL = """
    SELECT 1 FROM pg_roles WHERE pg_has_role(?::name, oid, 'MEMBER') AND (
        rolsuper OR rolbypassrls OR rolcreaterole OR rolreplication
        OR rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program')
        OR oid = (SELECT relowner FROM pg_class WHERE oid = 'store'::regclass))"""


@dataclass(frozen=True)
class Grant:
    """A user's role, and what it may do with the sources of the organisation."""

    user: str
    role: str
    access: Access
    url: str
    has_password: bool
    """Whether `url` holds one. It does only when that was just set, as none can be read back."""


class Roles:
    """Manages the roles of one organisation's users, as the owner of the database's tables."""

    def __init__(self, database: Postgres, org: str) -> None:
        self._database = database
        self._execute = database.execute
        self._org = org

    def grant(
        self,
        users: Sequence[str],
        *,
        role: str | None = None,
        read_only: bool = False,
        new_password: bool = False,
    ) -> list[Grant]:
        """Give each user their own rows and the organisation's. It is done for all or for none.

        Args:
            users: The names by which jupyter-skills knows them.
            role: The role to use or make for one user. By default, their present one or `ORG.USER`.
            read_only: Whether they may only read what the organisation shares.
            new_password: Replace the password of a role that exists.
        """
        self._check_owner()
        self._database.set_up_checkpoints()
        with self._database.transaction(_ACCESS):
            self._protect()
            return [self._grant(user, role, read_only, new_password) for user in users]

    def revoke(self, users: Sequence[str]) -> None:
        """Take the access of `users` away, also from open sessions. Their rows and roles stay."""
        self._check_owner()
        roles = {user: self._role_of(user) for user in users}
        for user, role in roles.items():
            if role is None:
                raise NotFoundError(f"The user {user!r} of the org {self._org!r} has no role here.")
        with self._database.transaction(_ACCESS):
            for role in filter(None, roles.values()):
                self._revoke(role)

    def _check_owner(self) -> None:
        if self._execute(_IS_BOUND):
            message = "This is a user's URL. To manage roles, use the URL of the database's owner."
            raise DeniedError(message, path=self._database.location)

    def _grant(self, user: str, role: str | None, read_only: bool, new_password: bool) -> Grant:
        own, former = user_prefix(self._org, user), self._role_of(user)
        role = role or former or _role_name(self._org, user)
        self._check_name(user, role)
        is_new = not self._exists(role)
        if former:
            self._revoke(former)
        if is_new:
            if not self._execute(_CAN_CREATE_ROLES):
                message = f"This URL's role cannot make the role {role!r}. Give it CREATEROLE, or"
                raise DeniedError(f"{message} name a role that exists with `--role`.")
            self._run("CREATE ROLE {} LOGIN", role)
        elif self._execute(_IS_POWERFUL, role):
            message = (
                f"Row-level security would not apply to the role {role!r}, which owns the tables"
            )
            raise DeniedError(f"{message} or has special rights. Name another with `--role`.")
        password = self._set_password(role) if is_new or new_password else None
        [(name, schema)] = self._execute("SELECT current_database(), current_schema()")
        if self._execute(_CAN_CREATE_OBJECTS, role, role):
            message = (
                f"The role {role!r} could create a function here that other users would run. Have"
                f" a superuser make this URL's role the owner of the schema {schema!r}, and revoke"
                " any CREATE right that the user's role has itself."
            )
            raise DeniedError(message, path=self._database.location)
        self._run("GRANT CONNECT ON DATABASE {} TO {}", name, role)
        self._run("GRANT USAGE ON SCHEMA {} TO {}", schema, role)
        self._run(f"REVOKE ALL ON {_OWNED}, {_READ_ONLY} FROM {{}}", role)  # such as TRUNCATE
        self._run(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {_OWNED} TO {{}}", role)
        self._run(f"GRANT SELECT ON {_READ_ONLY} TO {{}}", role)
        self._execute(
            f"INSERT INTO {_ACCESS} VALUES (?, ?, true), (?, ?, ?)",
            *(role, own, role, org_prefix(self._org), not read_only),
        )
        url = self._database.url_for(role, password, name)
        return Grant(user, role, "read-only" if read_only else "read-write", url, bool(password))

    def _revoke(self, role: str) -> None:
        self._execute(f"DELETE FROM {_ACCESS} WHERE role = ?", role)
        if self._exists(role):
            self._run(f"REVOKE ALL ON {_OWNED}, {_READ_ONLY} FROM {{}}", role)

    def _exists(self, role: str) -> bool:
        return bool(self._execute("SELECT 1 FROM pg_roles WHERE rolname = ?", role))

    def _protect(self) -> None:
        """Add what is missing. Changing a table that is protected would only hold up its users."""
        self._execute(_CREATE_ACCESS)
        [(schema,)] = self._execute("SELECT current_schema()")
        self._run("REVOKE CREATE ON SCHEMA {} FROM PUBLIC", schema)  # if the schema is ours
        self._run(f"REVOKE ALL ON {_OWNED}, {_READ_ONLY} FROM PUBLIC")
        for table, policies in _policies():
            if not self._execute(
                "SELECT 1 FROM pg_class WHERE oid = ?::regclass AND relrowsecurity", table
            ):
                self._execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
            made = self._execute(
                "SELECT polname FROM pg_policy WHERE polrelid = ?::regclass", table
            )
            for name, policy in policies.items():
                if (name,) not in made:
                    self._execute(f"CREATE POLICY {name} ON {table} {policy}")

    def _role_of(self, user: str) -> str | None:
        sql = f"SELECT role FROM {_ACCESS} WHERE prefix = ?"
        return next((role for (role,) in self._execute(sql, user_prefix(self._org, user))), None)

    def _check_name(self, user: str, role: str) -> None:
        if not user.strip():
            raise SkillError("A user's name cannot be empty.")
        if len(role.encode()) > MAX_ROLE_BYTES:
            raise SkillError(f"The role's name is past the limit of {MAX_ROLE_BYTES} bytes.")
        ours = user_prefix(self._org, user), org_prefix(self._org)
        sql = f"SELECT 1 FROM {_ACCESS} WHERE role = ? AND prefix NOT IN (?, ?)"
        if self._execute(sql, role, *ours):
            raise DeniedError(
                f"The role {role!r} belongs to another user. Name another with `--role`."
            )

    def _set_password(self, role: str) -> str:
        password = secrets.token_hex(24)
        with self._database.connection() as connection:
            # Hashed here, so that the password is in no log of the server.
            verifier = connection.pgconn.encrypt_password(
                password.encode(), role.encode(), b"scram-sha-256"
            )
        self._run(f"ALTER ROLE {{}} PASSWORD '{verifier.decode()}'", role)
        return password

    def _run(self, statement: str, *names: str) -> None:
        """Run a statement in which each `{}` is the name of a role, a schema or a database."""
        from psycopg import sql

        with self._database.connection() as connection:
            connection.execute(sql.SQL(statement).format(*map(sql.Identifier, names)))


def access_to(database: Database, namespace: Namespace) -> Access:
    """What the policies let this role do. Raises if nothing, as they would show an empty source."""
    if not database.execute(_IS_BOUND):
        return "read-write"
    rows = database.execute(f"SELECT prefix, can_write FROM {_ACCESS}")
    for prefix, can_write in rows:
        if namespace.prefix.startswith(prefix):
            return "read-write" if can_write else "read-only"
    own = [Namespace.parse(f"{prefix}.files") for prefix, _ in rows]
    whose = next((f"{n.user!r} of the org {n.org!r}" for n in own if n and n.user), "no user")
    message = f"This URL's role belongs to {whose}. Correct the user's name, or `org` in"
    message += " skills.yaml, or have the database's owner run `grant` for you."
    raise UnavailableError(message, path=database.location)


def _policies() -> Iterator[tuple[str, dict[str, str]]]:
    """Each table, with its policies by name. `session_user` is not changed by `SET ROLE`."""
    yield _ACCESS, {"jupyter_skills_read": "FOR SELECT USING (role = session_user)"}
    for table, key in _KEYS.items():
        prefixes = f"SELECT prefix FROM {_ACCESS} WHERE role = session_user"
        read = f"FOR SELECT USING ({key} ^@ ANY (ARRAY({prefixes})))"
        write = f"USING ({key} ^@ ANY (ARRAY({prefixes} AND can_write)))"
        yield table, {"jupyter_skills_read": read, "jupyter_skills_write": write}


def _role_name(org: str, user: str) -> str:
    name = f"{label(org)}.{label(user)}"
    if len(name) <= MAX_ROLE_BYTES:
        return name
    return f"{name[:46]}.{hashlib.sha256(name.encode()).hexdigest()[:16]}"
