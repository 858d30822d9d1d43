"""What is recorded of a visit besides its pictures: its facts, and the clinician's note."""

from dataclasses import dataclass, field
from datetime import date

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.files import folded
from meibodesk.study.database import upsert
from meibodesk.study.schema import subjects, visits
from meibodesk.study.subjects import Facts, subject_id


@dataclass(frozen=True)
class VisitRecord:
    """The lab's own columns for one visit, and the note."""

    facts: Facts = field(default_factory=dict)
    note: str = ""


def visit_records(db: Connection, code: str) -> dict[date, VisitRecord]:
    """Returns a subject's records by day, the earliest first."""
    query = sql.select(visits).join(subjects).where(subjects.c.folded_code == folded(code))
    return {row.day: VisitRecord(row.facts, row.note) for row in db.execute(query.order_by(visits.c.day))}


def visit_record(db: Connection, code: str, day: date) -> VisitRecord:
    return visit_records(db, code).get(day, VisitRecord())


def store_visit_record(db: Connection, code: str, day: date, record: VisitRecord) -> None:
    row = {"subject_id": subject_id(db, code), "day": day, "facts": dict(record.facts), "note": record.note}
    upsert(db, visits, [row])


def all_notes(db: Connection) -> list[tuple[str, str]]:
    """Returns every visit's note after its subject's code."""
    query = sql.select(subjects.c.code, visits.c.note).join(visits).where(visits.c.note != "")
    return [(row.code, row.note) for row in db.execute(query)]
