"""The grades that people give a lid by eye.

Each person has their own. The case also has one, which results use: the last that was imported, or given by someone who
was not reading the case blind.
"""

from sqlalchemy import Connection

from meibodesk.layers import Source
from meibodesk.study import cases, schema
from meibodesk.study.assignments import blind_assignment
from meibodesk.study.database import upsert
from meibodesk.study.readings import regrade_reading


def give_grade(db: Connection, case_id: int, person: str, grade: int | None) -> None:
    """Records a person's grade, or with None takes it back. Unless they work blind, it becomes the case's too."""
    if grade is None:
        db.execute(schema.grades.delete().filter_by(case_id=case_id, person=person))
    else:
        upsert(db, schema.grades, [{"case_id": case_id, "person": person, "grade": grade}])
    if blind := blind_assignment(db, case_id, person):
        regrade_reading(db, blind, grade)
    else:
        cases.update_case(db, case_id, Source.PERSON, clinician_grade=grade)


def grades_of(db: Connection, case_id: int) -> dict[str, int]:
    """Returns everyone's grade of a case, by their names."""
    rows = db.execute(schema.grades.select().filter_by(case_id=case_id).order_by("person"))
    return {row.person: row.grade for row in rows}


def adopt_grade(db: Connection, case_id: int, person: str) -> None:
    """Gives a case that has no grade this person's, if they gave one."""
    if cases.get_case(db, case_id).details.clinician_grade is None:
        cases.update_case(db, case_id, Source.PERSON, clinician_grade=grades_of(db, case_id).get(person))
