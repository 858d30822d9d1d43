"""Whether a study's database and every stored file are whole."""

import json
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.errors import FileError
from meibodesk.formats.annotation_json import shape_key, shape_keys
from meibodesk.formats.json_files import read_json
from meibodesk.formats.model_files import INFO_FILE, Task, checked_weights, read_info
from meibodesk.progress import Event, Failure, Finished, Progress
from meibodesk.study import runs
from meibodesk.study.database import StorageError
from meibodesk.study.folder import SNAPSHOTS_FOLDER, Study
from meibodesk.study.originals import verify_original
from meibodesk.study.schema import cases, cast_pictures, revisions, shapes
from meibodesk.study.upkeep.copies import records_copy, writing_to

MAX_SQLITE_FINDINGS = 5
ROWS_PER_FETCH = 1000  # a large study must never be in memory all at once


def check_study(study: Study) -> Iterator[Event]:
    """Yields a failure for each fault in the database, and for each stored file that is missing or changed."""
    yield Progress("Checking")
    is_whole = yield from check_records(study, _unhurried_reading(study))
    yield Finished("The database and every stored file are whole." if is_whole else "The study is not whole.")


@contextmanager
def _unhurried_reading(study: Study) -> Iterator[Connection]:
    """Gives a transaction that keeps nobody from saving, however long it lasts. On SQLite, it is in a copy."""
    with ExitStack() as stack:
        reading = study.reading()
        if not study.marker.database:
            with suppress(OSError, StorageError):  # on a full or read-only disk, nobody can save in any case
                reading = writing_to(stack.enter_context(records_copy(study)), name=str(study.folder))
        yield stack.enter_context(reading)


def check_records(study: Study, reading: AbstractContextManager[Connection]) -> Generator[Event, None, bool]:
    """Checks the records that `reading` gives, and the files that they name. Returns whether all are whole."""
    with reading as db:
        faults = [*storage_faults(db), *_revision_faults(db)]
        file_checks = _file_checks(study, db)
    for fault in faults:
        yield Failure(f"{study.folder}: {fault}")

    is_whole = not faults
    for done, check_file in enumerate(file_checks):
        yield Progress("Checking", done, len(file_checks))
        try:
            check_file()
        except FileError as error:
            is_whole = False
            yield Failure(str(error))
    return is_whole


def _file_checks(study: Study, db: Connection) -> list[Callable[[], object]]:
    """Returns a call for each original, model and snapshot, which raises `FileError` unless that is whole."""
    originals = [
        *db.execute(sql.select(sql.func.coalesce(cases.c.page_name, cases.c.name), cases.c.original).distinct()),
        *db.execute(sql.select(cast_pictures.c.name, cast_pictures.c.original)),
    ]
    checks: list[Callable[[], object]] = [
        partial(verify_original, study, original, name) for name, original in originals
    ]
    for task in Task:
        current = runs.current_run(db, task)
        if current:
            checks.append(partial(_verify_current_model, study.runs_folder / current, task))
        for folder in runs.run_folders(study, task):
            if folder.name != current and (folder / INFO_FILE).exists():  # a run that has not finished has no model
                checks.append(partial(_verify_model, folder))
    for snapshot in (study.root / SNAPSHOTS_FOLDER).glob("[!.]*.json"):
        checks.append(partial(read_json, snapshot, dict[str, object]))
    return checks


def _verify_model(folder: Path) -> None:
    checked_weights(folder, read_info(folder))


def _verify_current_model(folder: Path, task: Task) -> None:
    try:
        _verify_model(folder)
    except FileError:
        advice = f"copy it from a backup, or run `meibodesk model rollback --task {task}`"
        raise FileError(folder, f"the current model for {task} is missing or damaged; {advice}") from None


def storage_faults(db: Connection) -> Iterator[str]:
    """Yields what SQLite's own checks find. PostgreSQL needs none, as it holds its constraints at all times."""
    if db.dialect.name != "sqlite":
        return
    for (finding,) in db.exec_driver_sql(f"PRAGMA integrity_check({MAX_SQLITE_FINDINGS})"):
        if finding != "ok":
            yield f"the database is damaged ({' '.join(finding.split())})"
    tables_with_broken_keys = {row[0] for row in db.exec_driver_sql("PRAGMA foreign_key_check")}
    for table in sorted(tables_with_broken_keys):
        yield f"the table {table} refers to rows that are missing"


def _revision_faults(db: Connection) -> Iterator[str]:
    """Yields a fault for each case with a revision that cannot be read, or whose shapes are missing or changed."""
    stored_shapes = db.execute(shapes.select().execution_options(yield_per=ROWS_PER_FETCH))
    intact_keys = {row.key for row in stored_shapes if shape_key(row.body) == row.key}

    # The documents are fetched as text, so that one with broken JSON does not stop the query.
    documents = sql.select(cases.c.name, sql.cast(revisions.c.document, sql.Text)).join(cases)
    damaged_cases = set()
    for name, document in db.execute(documents.execution_options(yield_per=ROWS_PER_FETCH)):
        try:
            if not intact_keys.issuperset(shape_keys(json.loads(document))):
                damaged_cases.add(name)
        except (ValueError, KeyError, TypeError):
            damaged_cases.add(name)
    for name in sorted(damaged_cases):
        yield f"outlines of {name} are missing or damaged"
