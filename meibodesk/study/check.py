"""Whether a study's database and every stored file are whole."""

import json
from collections.abc import Iterator

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.files import digest
from meibodesk.formats.annotation_json import shape_key, shape_keys
from meibodesk.progress import Event, Failure, Finished, Progress
from meibodesk.study.folder import Study
from meibodesk.study.schema import cases, cast_pictures, revisions, shapes


def check_study(study: Study) -> Iterator[Event]:
    with study.reading() as db:
        faults = [*_storage_faults(db), *_revision_faults(db)]
        files = [row for kept in (cases, cast_pictures) for row in db.execute(sql.select(kept.c.name, kept.c.original))]
    yield from (Failure(f"{study.folder}: {fault}") for fault in faults)
    whole = not faults
    for done, (name, original) in enumerate(files):
        yield Progress("Checking", done, len(files))
        path = study.original_path(original)
        if not path.is_file() or digest(path) != path.stem:
            whole, fault = False, "has changed" if path.is_file() else "is missing"
            yield Failure(f"{path}: the stored copy of {name} {fault}; import that file again to mend it")
    yield Finished("The database and every stored file are whole." if whole else "The study is not whole.")


def _storage_faults(db: Connection) -> Iterator[str]:
    """PostgreSQL holds its own constraints at all times."""
    if db.dialect.name == "sqlite":
        for (finding,) in db.exec_driver_sql("PRAGMA integrity_check(5)"):
            if finding != "ok":
                yield f"the database is damaged ({' '.join(finding.split())})"
        for table in sorted({row[0] for row in db.exec_driver_sql("PRAGMA foreign_key_check")}):
            yield f"the table {table} refers to rows that are missing"


def _revision_faults(db: Connection) -> Iterator[str]:
    stored = db.execute(shapes.select().execution_options(yield_per=1000))
    whole = {row.key for row in stored if shape_key(row.body) == row.key}
    documents = sql.select(cases.c.name, sql.cast(revisions.c.document, sql.Text)).join(cases)
    damaged = set()
    for name, document in db.execute(documents.execution_options(yield_per=1000)):
        try:
            if not whole.issuperset(shape_keys(json.loads(document))):
                damaged.add(name)
        except (ValueError, KeyError, TypeError):
            damaged.add(name)
    yield from (f"outlines of {name} are missing or damaged" for name in sorted(damaged))
