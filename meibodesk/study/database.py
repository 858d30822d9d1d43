"""Connecting to SQLite or PostgreSQL, and bringing a database's tables up to date."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sql
from sqlalchemy import URL, Connection, Engine, Table
from sqlalchemy.exc import ArgumentError, DBAPIError, DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

from meibodesk.errors import MeiboDeskError
from meibodesk.paths import as_shown
from meibodesk.study import schema

Key = TypeVar("Key")

MAX_KEYS_PER_QUERY = 5000
LOCK_TIMEOUT_SECONDS = 20  # how long to wait while someone else writes
SERVER_TIMEOUT_SECONDS = 3  # how long to wait for a server that does not answer
KEEPALIVE_IDLE_SECONDS = 5  # after this much silence, the connection to a server is probed
KEEPALIVE_INTERVAL_SECONDS = 1
FOLDER_GONE = "the study is no longer there; if its folder was renamed or moved, open it at its new place"

# PostgreSQL's codes for errors. The two classes are values that cannot be stored, and broken constraints.
_LOCK_NOT_AVAILABLE = "55P03"
_INSUFFICIENT_PRIVILEGE = "42501"
_BAD_DATA_CLASSES = ("22", "23")


class StorageError(MeiboDeskError):
    """The database cannot be reached, read or written. Unless it is a `RefusedError`, trying again later may work."""


class BusyError(StorageError):
    """Someone else is using the database, and did not finish in the time that was allowed."""


class RefusedError(StorageError):
    """The database works, and refuses this change. Trying again will not help."""


class LoginRefusedError(StorageError):
    """Another login or password is needed: the server wants one, or the person is tied to one."""


def server_url(address: str) -> URL:
    """Parses the address of a PostgreSQL database. One of another form, or with a password in it, is refused."""
    try:
        url = sql.make_url(address.strip())
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or not url.database:
        raise MeiboDeskError("the database address must look like postgresql://user@server:5432/database")
    if url.password or "password" in url.query:
        raise MeiboDeskError("leave the password out of the database address: it is never stored in a study")
    return url.set(drivername="postgresql")


def connect(location: Path | URL) -> Engine:
    """Returns an engine for a PostgreSQL address, or for an SQLite file that exists. Nothing is opened yet."""
    if isinstance(location, URL):
        return _postgresql_engine(location)
    return _sqlite_engine(location)


def _postgresql_engine(url: URL) -> Engine:
    from meibodesk.study.server_connection import ServerConnection  # only a team's study pays for importing psycopg

    options = {
        "client_encoding": "utf8",  # whatever the database's own, or some would answer in bytes
        "connect_timeout": SERVER_TIMEOUT_SECONDS,
        # With these, the system ends a connection that breaks during a statement although the server is still there.
        "tcp_user_timeout": 1000 * SERVER_TIMEOUT_SECONDS,  # in milliseconds
        "keepalives_idle": KEEPALIVE_IDLE_SECONDS,
        "keepalives_interval": KEEPALIVE_INTERVAL_SECONDS,
    }
    engine = sql.create_engine(url.set(drivername="postgresql+psycopg"), connect_args=options)

    @sql.event.listens_for(engine, "do_connect")
    def open_connection(_dialect: object, _entry: object, arguments: Any, keywords: Any) -> ServerConnection:
        return ServerConnection.connect(*arguments, **keywords)

    # SQLAlchemy's own `pool_pre_ping` would wait for a lost server twice: for the ping, and for a new connection.
    @sql.event.listens_for(engine, "checkout")
    def replace_if_dead(connection: ServerConnection, entry: ConnectionPoolEntry, _proxy: object) -> None:
        if entry.info.get("was_used") and not connection.is_alive():
            raise DisconnectionError
        entry.info["was_used"] = True

    return engine


def _sqlite_engine(path: Path) -> Engine:
    """Returns an engine that enforces foreign keys, and holds the file open only during a transaction."""
    # The default journal, not WAL, leaves one file at rest, which can be zipped or read from a read-only folder.
    url = URL.create("sqlite", database=str(path))
    engine = sql.create_engine(url, connect_args={"timeout": LOCK_TIMEOUT_SECONDS}, poolclass=sql.NullPool)

    @sql.event.listens_for(engine, "do_connect")
    def require_file(*_: object) -> None:
        if not path.is_file():  # SQLite would put an empty database in its place
            raise StorageError(f"{as_shown(path.parent)}: {FOLDER_GONE}")

    @sql.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None  # the driver is to begin no transaction: `begin` below does
        connection.execute("PRAGMA foreign_keys = ON")
        # Most builds of SQLite otherwise leave old copies of changed rows in the file, where erasing cannot find them.
        connection.execute("PRAGMA secure_delete = ON")

    @sql.event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        options = connection.get_execution_options()
        if options.get("isolation_level") == "AUTOCOMMIT":
            return
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {options['patience_ms']}")
        # IMMEDIATE takes the write lock at once.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writes") else "BEGIN")

    return engine


@contextmanager
def transaction(
    engine: Engine, name: str, *, writes: bool, patience_seconds: float = LOCK_TIMEOUT_SECONDS
) -> Iterator[Connection]:
    """Gives a connection whose work is committed if the block ends without an error.

    On both databases, a reader sees the study as it was at one moment, and writers take turns, so that what a writer
    reads stays true until it commits. A fault raises `StorageError`, with a message that begins with `name`.
    """
    patience_ms = round(1000 * patience_seconds)
    is_server = engine.name == "postgresql"
    engine = engine.execution_options(writes=writes, patience_ms=patience_ms)
    with plain_errors(name), engine.begin() as db:
        if is_server and writes:
            # Every writer takes the same advisory lock, which is held until the transaction ends.
            db.exec_driver_sql(f"SET LOCAL lock_timeout = {patience_ms}; SELECT pg_advisory_xact_lock(1)")
        elif is_server:
            db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield db


def run_outside_transaction(engine: Engine, name: str, statement: str) -> None:
    """Runs a statement that no transaction may hold, such as VACUUM."""
    with plain_errors(name), engine.execution_options(isolation_level="AUTOCOMMIT").connect() as db:
        db.exec_driver_sql(statement)


@contextmanager
def plain_errors(name: str) -> Iterator[None]:
    """Turns a database driver's error into a `StorageError` in the user's words, which begins with `name`."""
    try:
        yield
    except DBAPIError as error:
        raise _storage_error(name, error.orig or error) from error
    except sqlite3.Error as error:
        raise _storage_error(name, error) from error


def _storage_error(name: str, error: BaseException) -> StorageError:
    cause = str(error).strip().partition("\n")[0]
    sql_state = getattr(error, "sqlstate", None) or ""  # only PostgreSQL's errors have one
    if sql_state == _LOCK_NOT_AVAILABLE or "database is locked" in cause:
        return BusyError(f"{name}: someone else is keeping the database busy")
    if sql_state == _INSUFFICIENT_PRIVILEGE:
        return RefusedError(f"{name}: your database login may not do this ({cause}); ask the lab lead")
    if sql_state.startswith(_BAD_DATA_CLASSES) or isinstance(error, sqlite3.IntegrityError | sqlite3.DataError):
        return RefusedError(f"{name}: the database refuses this change ({cause})")
    if not sql_state and ("password" in str(error) or 'role "' in str(error)):
        return LoginRefusedError(f"{name}: the database cannot be used ({cause})")
    return StorageError(f"{name}: {_in_plain_words(cause)}")


def _in_plain_words(cause: str) -> str:
    """Puts a database driver's message in the user's words, if it is one of the common ones."""
    if "readonly" in cause or "unable to open" in cause:
        return "the study's folder is read-only or cannot be reached"
    if "disk is full" in cause or "No space left" in cause or "disk I/O" in cause:
        return "the disk is full or cannot be written"
    if "malformed" in cause or "not a database" in cause:
        return "the database file is damaged; restore a backup"
    return f"the database cannot be used ({cause})"


def schema_version(db: Connection) -> str | None:
    """Returns the number of the last migration that the database has had, or None if it is empty."""
    if not sql.inspect(db).has_table("alembic_version"):
        return None
    version: str | None = db.scalar(sql.text("SELECT version_num FROM alembic_version"))
    return version


def migrate(db: Connection) -> None:
    """Creates the tables, or brings them up to this release's schema."""
    from alembic import command, config  # only a new or an older study pays for this import

    settings = config.Config(attributes={"connection": db})
    migrations = Path(__file__).parent / "migrations"
    settings.set_main_option("script_location", str(migrations).replace("%", "%%"))  # Alembic expands a single %
    command.upgrade(settings, schema.SCHEMA_VERSION)


def upsert(db: Connection, table: Table, rows: Sequence[Mapping[str, Any]], *, replace: bool = True) -> None:
    """Adds rows, which must all give the same columns.

    Where the table has a row's key already, the given columns are overwritten or, without `replace`, left as they are.
    """
    if not rows:
        return
    # Each dialect has its own `insert`, and importing the one that is not in use would slow the start.
    insert = import_module(f"sqlalchemy.dialects.{db.dialect.name}").insert(table)
    changes = {name: insert.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
    if replace and changes:
        db.execute(insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes), rows)
    else:
        db.execute(insert.on_conflict_do_nothing(), rows)


def in_batches(keys: Iterable[Key]) -> Iterator[list[Key]]:
    """Yields keys in batches for `in_`, as a database limits the number of a statement's parameters."""
    remaining = iter(keys)
    while batch := list(islice(remaining, MAX_KEYS_PER_QUERY)):
        yield batch


def setting(db: Connection, name: str) -> Any:
    """Returns the JSON value of one of the study's settings, or None if it was never set."""
    return db.scalar(sql.select(schema.settings.c.value).where(schema.settings.c.name == name))


def some_settings(db: Connection, *names: str) -> dict[str, Any]:
    """Returns the values of those of these settings that are set, in one query."""
    rows = db.execute(schema.settings.select().where(schema.settings.c.name.in_(names)))
    return {row.name: row.value for row in rows}


def settings_that_begin(db: Connection, prefix: str) -> list[str]:
    names = schema.settings.c.name
    return list(db.scalars(sql.select(names).where(names.startswith(prefix, autoescape=True))))


def put_setting(db: Connection, name: str, value: object) -> None:
    upsert(db, schema.settings, [{"name": name, "value": value}])


def delete_setting(db: Connection, name: str) -> None:
    db.execute(schema.settings.delete().filter_by(name=name))
