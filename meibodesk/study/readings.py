"""What each person submitted blind, as it was then. Settling a case or assigning it again changes none of it."""

from dataclasses import asdict, dataclass, replace

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.study import schema
from meibodesk.study.assignments import Assignment, BlindStart
from meibodesk.study.database import upsert


@dataclass(frozen=True)
class Reading:
    """One person's blind work on one case. Its fields are the columns of the `readings` table.

    A reading that was sent back, or assigned a second time, is followed by one of the next `round`.
    """

    case_id: int
    person: str
    round: int
    blind_start: BlindStart
    revision_id: str
    grade: int | None  # the reader's own, by eye


def record_reading(db: Connection, assignment: Assignment, revision_id: str) -> None:
    """Records what a blind reader submits, in place of what they have submitted under this assignment before."""
    assert assignment.blind_start is not None
    case_id = assignment.case_id
    last = _last_reading(db, assignment)
    last_round = last.round if last else 0
    this_round = last_round if assignment.submitted_id else last_round + 1
    grade = db.scalar(sql.select(schema.grades.c.grade).filter_by(case_id=case_id, person=assignment.person))
    reading = Reading(case_id, assignment.person, this_round, assignment.blind_start, revision_id, grade)
    upsert(db, schema.readings, [asdict(reading)])


def regrade_reading(db: Connection, assignment: Assignment, grade: int | None) -> None:
    """Changes the grade of a reading that is submitted, and whose reader is still blind."""
    last = _last_reading(db, assignment)
    if last and assignment.submitted_id:
        upsert(db, schema.readings, [asdict(replace(last, grade=grade))])


def readings_of(db: Connection, case_id: int | None = None) -> list[Reading]:
    """Returns the readings of one case or of the whole study, by case, person and round."""
    query = schema.readings.select().order_by("case_id", "person", "round")
    if case_id is not None:
        query = query.filter_by(case_id=case_id)
    return [replace(Reading(**row._asdict()), blind_start=BlindStart(row.blind_start)) for row in db.execute(query)]


def _last_reading(db: Connection, assignment: Assignment) -> Reading | None:
    own = [reading for reading in readings_of(db, assignment.case_id) if reading.person == assignment.person]
    return own[-1] if own else None
