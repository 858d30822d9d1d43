"""Deleting cases and subjects from the database, so that nothing of them stays in its file."""

from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.files import folded
from meibodesk.formats.annotation_json import shape_keys
from meibodesk.study import cases, database, logins, schema
from meibodesk.study.cases import Case
from meibodesk.study.database import in_batches
from meibodesk.study.depths import forget_depth
from meibodesk.study.folder import Study
from meibodesk.study.splits import Unit, subject_unit

ROWS_PER_FETCH = 1000
_COMPACTING_SETTING = "needs compacting"  # true from an erasure until the database's file has been written anew


def delete_records(db: Connection, erased: Sequence[Case], subject: str | None) -> None:
    """Deletes every row about these cases and, if one is named, about a subject. Call `compact` afterwards."""
    case_ids = {case.id for case in erased}
    revision_ids, own_shape_keys = _revisions_and_own_shapes(db, case_ids)

    _delete_where_in(db, schema.doubts.c.revision_id, revision_ids)
    for table in reversed(schema.metadata.sorted_tables):  # each comes before those that it refers to
        if "case_id" in table.c:
            _delete_where_in(db, table.c.case_id, case_ids)
    _delete_where_in(db, schema.cases.c.id, case_ids)
    _delete_where_in(db, schema.shapes.c.key, own_shape_keys)
    bases = db.scalars(sql.select(schema.measures.c.basis)).all()
    _delete_where_in(db, schema.measures.c.basis, [basis for basis in bases if revision_ids & set(basis.split())])

    for fingerprint in {case.fingerprint for case in erased}:
        if not db.scalar(sql.select(schema.cases.c.id).filter_by(fingerprint=fingerprint).limit(1)):
            _delete_split(db, Unit("picture", fingerprint))
    for original in {case.original for case in erased}:
        if not db.scalar(sql.select(schema.cases.c.id).filter_by(original=original).limit(1)):
            forget_depth(db, original)
    if subject:
        _delete_subject(db, subject)
    database.put_setting(db, cases.ERASED_SETTING, sorted({*cases.erased_ids(db), *case_ids}))
    database.put_setting(db, _COMPACTING_SETTING, value=True)


def _revisions_and_own_shapes(db: Connection, case_ids: Collection[int]) -> tuple[set[str], set[str]]:
    """Returns the ids of the cases' revisions, and the keys of their shapes that no other case has too."""
    columns = schema.revisions.c
    revision_ids = set()
    keys: set[str] = set()
    for batch in in_batches(case_ids):
        for row in db.execute(sql.select(columns.id, columns.document).where(columns.case_id.in_(batch))):
            revision_ids.add(row.id)
            keys.update(shape_keys(row.document))
    everything = sql.select(columns.case_id, columns.document).execution_options(yield_per=ROWS_PER_FETCH)
    for row in db.execute(everything):
        if row.case_id not in case_ids:
            keys.difference_update(shape_keys(row.document))
    return revision_ids, keys


def _delete_subject(db: Connection, code: str) -> None:
    subject_id = db.scalar(sql.select(schema.subjects.c.id).filter_by(folded_code=folded(code)))
    db.execute(schema.visits.delete().filter_by(subject_id=subject_id))
    db.execute(schema.treatments.delete().filter_by(subject_id=subject_id))
    db.execute(schema.subjects.delete().filter_by(id=subject_id))
    _delete_split(db, subject_unit(code))


def _delete_split(db: Connection, unit: Unit) -> None:
    db.execute(schema.splits.delete().filter_by(unit=unit.kind, key=unit.key))


def _delete_where_in(db: Connection, column: sql.Column[Any], values: Collection[object]) -> None:
    for batch in in_batches(values):
        db.execute(column.table.delete().where(column.in_(batch)))


def compact(study: Study) -> None:
    """Writes the database's file anew if an erasure has not yet done so. Deleted rows linger in its free space."""
    with study.reading() as db:
        if not database.setting(db, _COMPACTING_SETTING) or not logins.has_owners_rights(db):
            return
    statement = "VACUUM"
    if study.marker.database:
        statement = f"VACUUM (FULL, ANALYZE) {', '.join(schema.metadata.tables)}"
    database.run_outside_transaction(study.engine, str(study.folder), statement)
    with study.writing() as db:
        database.delete_setting(db, _COMPACTING_SETTING)
