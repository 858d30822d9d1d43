"""Copying a study's records from one database to another."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy import URL, Connection, Table

from meibodesk.study import database, schema
from meibodesk.study.folder import LOCAL_DATABASE, Study
from meibodesk.study.upkeep.scratch import scratch_folder

ROWS_PER_BATCH = 2000  # a large table must never be in memory all at once


@contextmanager
def records_copy(study: Study, fallback: Path | None = None) -> Iterator[Path]:
    """Gives a passing SQLite file with the records as they are now, so that slow work on them holds nobody up.

    The file is in the study's cache or, if that is full or read-only, under the folder `fallback`.
    """
    with ExitStack() as stack:
        try:
            copy = _copy_records(study, stack.enter_context(scratch_folder(study.cache_path("copies", ""))))
        except (OSError, database.StorageError):
            if fallback is None:
                raise
            stack.close()
            copy = _copy_records(study, stack.enter_context(scratch_folder(fallback)))
        yield copy


def _copy_records(study: Study, folder: Path) -> Path:
    copy = folder / LOCAL_DATABASE
    with study.reading() as source:
        copy_to_file(source, copy, str(study.folder))
    return copy


def copy_to_file(source: Connection, path: Path, name: str) -> None:
    """Copies a database into a new SQLite file. An error's message begins with `name`."""
    path.touch()
    if source.dialect.name != "sqlite":
        with writing_to(path) as target:
            copy_tables(source, target)
        return
    # Page by page, this takes a fraction of the time, during which nobody can save.
    connection = source.connection.driver_connection
    assert connection is not None
    database.schema_version(source)  # takes the lock, or gives up in time; `backup` would wait for ever
    with database.plain_errors(name), closing(sqlite3.connect(path)) as copy:
        copy.execute("PRAGMA synchronous = OFF")
        connection.backup(copy)


@contextmanager
def writing_to(location: Path | URL, name: str = "") -> Iterator[Connection]:
    """Gives a transaction in a database that is no open study's. An error names `name`, or else the location."""
    engine = database.connect(location)
    try:
        with database.transaction(engine, name or str(location), writes=True) as db:
            yield db
    finally:
        engine.dispose()


def copy_tables(source: Connection, target: Connection) -> None:
    """Creates the tables in an empty database, and copies every row with its id."""
    database.migrate(target)
    for table in schema.metadata.sorted_tables:  # each comes after those that it refers to
        _copy_table(table, source, target)


def _copy_table(table: Table, source: Connection, target: Connection) -> None:
    query = table.select().order_by(*table.primary_key).execution_options(yield_per=ROWS_PER_BATCH)
    for batch in source.execute(query).mappings().partitions():
        target.execute(table.insert(), [dict(row) for row in batch])

    # PostgreSQL's counter does not notice ids that are inserted, and would hand them out again.
    id_column = table.autoincrement_column
    if target.dialect.name == "postgresql" and id_column is not None:
        sequence = sql.func.pg_get_serial_sequence(table.name, id_column.name)
        highest_id = sql.func.max(id_column)
        target.execute(sql.select(sql.func.setval(sequence, highest_id)))
