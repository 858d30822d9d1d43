"""Tying people to logins of a PostgreSQL server, which then enforces a part of their roles.

The *owner* is the login that moved the study to the server, and so owns its tables.
"""

import sqlalchemy as sql
from sqlalchemy import Connection, Table

from meibodesk.errors import MeiboDeskError
from meibodesk.study import schema
from meibodesk.study.terms import Role

# What a tied login may do to a table, where that is not `_USUAL_RIGHTS`. Only the owner changes who is who.
_USUAL_RIGHTS = "SELECT, INSERT, UPDATE"
_ALL_RIGHTS = "SELECT, INSERT, UPDATE, DELETE"
_RIGHTS = {
    schema.people: "SELECT",
    schema.approvals: "SELECT",
    schema.promotions: "SELECT",
    schema.guide_topics: "SELECT",
    schema.revisions: "SELECT, INSERT",
    schema.shapes: "SELECT, INSERT",
    schema.reviews: "SELECT, INSERT",
    schema.grades: _ALL_RIGHTS,
    schema.kept_heads: _ALL_RIGHTS,
    schema.settings: _ALL_RIGHTS,
    schema.treatments: _ALL_RIGHTS,
}
_LEADS_RIGHTS = {
    **_RIGHTS,
    schema.approvals: _ALL_RIGHTS,
    schema.promotions: "SELECT, INSERT",
    schema.guide_topics: _ALL_RIGHTS,
    # Undoing what was done to a selection deletes the rows that it added.
    schema.assignments: _ALL_RIGHTS,
    schema.comments: _ALL_RIGHTS,
    schema.reviews: "SELECT, INSERT, DELETE",
}


def current_login(db: Connection) -> str | None:
    """Returns the login of this connection, or None on SQLite, which has none."""
    if db.dialect.name != "postgresql":
        return None
    return str(db.scalar(sql.text("SELECT session_user")))


def owner_login(db: Connection) -> str:
    query = "SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = CAST('cases' AS regclass)"
    return str(db.scalar(sql.text(query)))


def has_owners_rights(db: Connection) -> bool:
    """Says whether this login may do all that the owner may. On SQLite, everyone may."""
    return current_login(db) is None or bool(db.scalar(sql.select(sql.func.pg_has_role(owner_login(db), "USAGE"))))


def require_owner(db: Connection, action: str) -> None:
    """Raises an error unless this login has the owner's rights. `action` completes "… can …"."""
    if not has_owners_rights(db):
        raise MeiboDeskError(f"Only the database's owner, the login {owner_login(db)}, can {action}.")


def login_exists(db: Connection, login: str) -> bool:
    return bool(db.scalar(sql.text("SELECT count(*) FROM pg_roles WHERE rolname = :login"), {"login": login}))


def grant_rights(db: Connection) -> None:
    """Gives each tied login the rights that its person's role needs, and no others. On SQLite it does nothing."""
    if current_login(db) is None:
        return
    for login, role in db.execute(sql.select(schema.people.c.login, schema.people.c.role)).all():
        if login is None or not _can_be_limited(db, login):
            continue
        revoke_rights(db, login)
        rights = _LEADS_RIGHTS if role == Role.LEAD else _RIGHTS
        for table in schema.metadata.sorted_tables:
            _grant(db, rights.get(table, _USUAL_RIGHTS), table.name, login)
            if sequence := _sequence_of(db, table):
                _grant(db, "USAGE", f"SEQUENCE {sequence}", login)
        _grant(db, "SELECT", "alembic_version", login)


def revoke_rights(db: Connection, login: str) -> None:
    """Takes from a login every right on the study's tables. The owner keeps theirs."""
    if _can_be_limited(db, login):
        tables = ", ".join(["alembic_version", *schema.metadata.tables])
        db.exec_driver_sql(f"REVOKE ALL ON {tables} FROM {_quoted(db, login)}")


def _can_be_limited(db: Connection, login: str) -> bool:
    return login != owner_login(db) and login_exists(db, login)


def _sequence_of(db: Connection, table: Table) -> str | None:
    """Returns the name of the counter that numbers a table's rows, if it has one."""
    column = table.autoincrement_column
    if column is None:
        return None
    name: str | None = db.scalar(sql.select(sql.func.pg_get_serial_sequence(table.name, column.name)))
    return name


def _grant(db: Connection, rights: str, target: str, login: str) -> None:
    db.exec_driver_sql(f"GRANT {rights} ON {target} TO {_quoted(db, login)}")


def _quoted(db: Connection, login: str) -> str:
    """Returns a login as SQL names it. A name cannot be passed as a parameter."""
    return db.dialect.identifier_preparer.quote_identifier(login)
