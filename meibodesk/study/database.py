"""Connecting to SQLite or PostgreSQL, and bringing a database's tables up to date."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy import URL, Connection, Engine, Table
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from meibodesk.errors import MeiboDeskError
from meibodesk.study import schema

BUSY_SECONDS = 20
SERVER_SECONDS = 3


class StorageError(MeiboDeskError):
    """The database cannot be reached, read or written. Trying again later may work."""


class PasswordNeededError(StorageError):
    pass


def server_url(address: str) -> URL:
    try:
        url = sql.make_url(address.strip())
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or not url.database:
        raise MeiboDeskError("the database address must look like postgresql://user@server:5432/database")
    if url.password or "password" in url.query:
        raise MeiboDeskError("leave the password out of the database address: it is never stored in a study")
    return url.set(drivername="postgresql")


def connect(place: Path | URL) -> Engine:
    if isinstance(place, URL):
        patience = {"connect_timeout": SERVER_SECONDS, "tcp_user_timeout": 1000 * SERVER_SECONDS, "keepalives_idle": 5}
        return sql.create_engine(place.set(drivername="postgresql+psycopg"), connect_args=patience, pool_pre_ping=True)
    # The default journal, not WAL, leaves one file at rest, which can be zipped or read from a read-only folder.
    url = URL.create("sqlite", database=str(place))
    engine = sql.create_engine(url, connect_args={"timeout": BUSY_SECONDS}, poolclass=sql.NullPool)

    @sql.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA foreign_keys = ON")

    @sql.event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine


@contextmanager
def transaction(engine: Engine, name: str, writes: bool) -> Iterator[Connection]:
    """Writers take turns, on both databases, so that what a writer reads stays true until it commits."""
    try:
        with engine.execution_options(writes=writes).begin() as db:
            if writes and db.dialect.name == "postgresql":
                db.exec_driver_sql(f"SET LOCAL lock_timeout = '{BUSY_SECONDS}s'; SELECT pg_advisory_xact_lock(1)")
            yield db
    except DBAPIError as error:
        cause = str(error.orig).strip().splitlines()[0]
        kind = PasswordNeededError if "password" in str(error.orig) else StorageError
        raise kind(f"{name}: {_plain_words(cause)}") from error


def _plain_words(cause: str) -> str:
    if "readonly" in cause or "unable to open" in cause:
        return "the study's folder is read-only or cannot be reached"
    if "disk is full" in cause or "No space left" in cause or "disk I/O" in cause:
        return "the disk is full or cannot be written"
    if "malformed" in cause or "not a database" in cause:
        return "the database file is damaged; restore a backup"
    return f"the database cannot be used ({cause})"


def schema_version(db: Connection) -> str | None:
    if not sql.inspect(db).has_table("alembic_version"):
        return None
    return db.scalar(sql.text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def migrate(db: Connection) -> None:
    from alembic import command, config  # only a new or an older study pays for this import

    settings = config.Config(attributes={"connection": db})
    settings.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    command.upgrade(settings, schema.SCHEMA_VERSION)


def upsert(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]], replace: bool = True) -> None:
    """Adds the rows. One whose key is there already replaces the columns that it gives, or is passed over."""
    if not rows:
        return
    insert = sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)
    changes = {name: insert.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
    if replace and changes:
        db.execute(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes), rows)
    else:
        db.execute(insert.on_conflict_do_nothing(), rows)


def setting(db: Connection, name: str) -> Any:
    return db.scalar(sql.select(schema.settings.c.value).where(schema.settings.c.name == name))


def put_setting(db: Connection, name: str, value: object) -> None:
    upsert(db, schema.settings, [{"name": name, "value": value}])
