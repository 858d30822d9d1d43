"""Setting cases aside. A removed case keeps all its work, and is in no list, result or training meanwhile."""

from collections.abc import Collection

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.study import schema
from meibodesk.study.cases import Case, cases_where
from meibodesk.study.database import in_batches
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person


def remove_cases(study: Study, person: Person, case_ids: Collection[int]) -> None:
    with study.writing() as db:
        set_aside(db, person, case_ids)


def set_aside(db: Connection, person: Person, case_ids: Collection[int]) -> None:
    """Removes cases, within a transaction that the caller holds."""
    person.must_lead("remove cases")
    _mark(db, case_ids, removed_by=person.name)


def restore_cases(study: Study, person: Person, case_ids: Collection[int]) -> None:
    person.must_lead("restore removed cases")
    with study.writing() as db:
        _mark(db, case_ids, removed_by=None)


def _mark(db: Connection, case_ids: Collection[int], removed_by: str | None) -> None:
    for batch in in_batches(case_ids):
        db.execute(schema.cases.update().where(schema.cases.c.id.in_(batch)).values(removed_by=removed_by))


def removed_cases(db: Connection) -> list[Case]:
    return cases_where(db, schema.cases.c.removed_by.is_not(None), with_removed=True)


def every_case(db: Connection) -> list[Case]:
    """Returns all the cases that the study holds, also those that are removed or dropped from their pages."""
    return cases_where(db, sql.true(), with_dropped=True, with_removed=True)


def originals_in_use(db: Connection) -> set[str]:
    """Returns the names of the stored files that any case needs, removed or not."""
    return set(db.scalars(sql.union(sql.select(schema.cases.c.original), sql.select(schema.cast_pictures.c.original))))


def subject_codes(db: Connection) -> list[str]:
    return list(db.scalars(sql.select(schema.subjects.c.code)))


def find_subject(db: Connection, code: str) -> str:
    """Returns a subject's code as the study spells it."""
    found: str | None = db.scalar(sql.select(schema.subjects.c.code).filter_by(folded_code=folded(code)))
    if found is None:
        raise MeiboDeskError(f"The study has no subject {code}.")
    return found


def find_case(db: Connection, name: str) -> Case:
    """Returns the case, removed or not, that has this stem or else this file name."""
    candidates = cases_where(db, sql.true(), with_removed=True)
    by_stem = [case for case in candidates if folded(case.stem) == folded(name)]
    matches = by_stem or [case for case in candidates if folded(case.name) == folded(name)]
    if not matches:
        raise MeiboDeskError(f"The study has no case named {name}.")
    if len(matches) > 1:
        raise MeiboDeskError(f"Several cases are named {name}. Say which: {', '.join(case.stem for case in matches)}.")
    return matches[0]
