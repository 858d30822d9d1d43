"""Who is to annotate a case, and whether blind to the others.

A person who works *blind* is shown nobody else's work on the case, so that their agreement with others can be measured.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row

from meibodesk.study.cases import Case
from meibodesk.study.database import upsert
from meibodesk.study.schema import assignments


class BlindStart(StrEnum):
    """What a person who annotates blind starts from."""

    EMPTY = "empty"
    PREDRAWING = "pre-drawing"


@dataclass(frozen=True)
class Assignment:
    """One person's task of annotating one case. Its fields are the columns of the `assignments` table."""

    case_id: int
    person: str
    blind_start: BlindStart | None  # None if the person may see the others' work
    submitted_id: str | None = None  # the revision that the person submitted blind
    open: bool = True  # false once it has been replaced, or the lead has settled a blind reading

    def start_of(self, case: Case) -> str | None:
        """Returns the id of the revision that blind work starts from, or None for an empty start."""
        return case.predrawn_id if self.blind_start is BlindStart.PREDRAWING else None


def assign(db: Connection, case_id: int, people: Sequence[str], blind_start: BlindStart | None) -> list[str]:
    """Assigns a case to these people, in place of its earlier assignments. Naming nobody frees the case.

    Returns the names of those for whom the assignment is new.
    """
    open_before = {old.person: old for old in assignments_of(db, case_id) if old.open}
    db.execute(assignments.update().filter_by(case_id=case_id).values(open=False))
    newly_assigned = []
    for person in people:
        old = open_before.get(person)
        if old is not None and old.blind_start == blind_start:
            save_assignment(db, old)  # opens it again, with what was submitted
        else:
            save_assignment(db, Assignment(case_id, person, blind_start))
            newly_assigned.append(person)
    return newly_assigned


def save_assignment(db: Connection, assignment: Assignment) -> None:
    upsert(db, assignments, [asdict(assignment)])


def assignments_of(db: Connection, case_id: int | None = None) -> list[Assignment]:
    """Returns the assignments, open or not, of one case or of the whole study."""
    query = assignments.select().order_by("case_id", "person")
    if case_id is not None:
        query = query.filter_by(case_id=case_id)
    return [_as_assignment(row) for row in db.execute(query)]


def _as_assignment(row: Row[Any]) -> Assignment:
    return Assignment(
        case_id=row.case_id,
        person=row.person,
        blind_start=BlindStart(row.blind_start) if row.blind_start else None,
        submitted_id=row.submitted_id,
        open=row.open,
    )


def blind_assignments_of(db: Connection, person: str) -> dict[int, Assignment]:
    """Returns a person's open blind assignments, by case id."""
    query = assignments.select().filter_by(person=person, open=True).where(assignments.c.blind_start.is_not(None))
    return {row.case_id: _as_assignment(row) for row in db.execute(query)}


def blind_assignments(db: Connection, case_id: int) -> list[Assignment]:
    """Returns the case's blind assignments that are still open."""
    return [assignment for assignment in assignments_of(db, case_id) if assignment.open and assignment.blind_start]


def blind_assignment(db: Connection, case_id: int, person: str) -> Assignment | None:
    """Returns the open assignment under which this person works blind on the case, or None."""
    for assignment in blind_assignments(db, case_id):
        if assignment.person == person:
            return assignment
    return None
