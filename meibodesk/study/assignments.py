"""Who is to annotate a case, and whether blind to the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection

from meibodesk.study.cases import Case
from meibodesk.study.database import upsert
from meibodesk.study.schema import assignments, heads


class BlindStart(StrEnum):
    EMPTY = "empty"
    PREDRAWING = "pre-drawing"


@dataclass(frozen=True)
class Assignment:
    case_id: int
    person: str
    blind_start: BlindStart | None
    submitted_id: str | None = None
    open: bool = True

    def start_of(self, case: Case) -> str | None:
        return case.predrawn_id if self.blind_start is BlindStart.PREDRAWING else None


def assign(db: Connection, case_id: int, people: Sequence[str], blind_start: BlindStart | None) -> None:
    """Takes the place of the case's earlier assignments. Naming nobody frees the case."""
    before = assignments_of(db, case_id)
    db.execute(assignments.update().filter_by(case_id=case_id).values(open=False))
    for person in people:
        same = next(
            (old for old in before if (old.person, old.blind_start, old.open) == (person, blind_start, True)), None
        )
        upsert(db, assignments, [vars(same or Assignment(case_id, person, blind_start))])
        if blind_start and not same:
            db.execute(heads.update().filter_by(case_id=case_id, author=person).values(live=False))


def assignments_of(db: Connection, case_id: int | None = None) -> list[Assignment]:
    """Of one case, or of the whole study."""
    query = assignments.select() if case_id is None else assignments.select().filter_by(case_id=case_id)
    return [
        Assignment(row.case_id, row.person, row.blind_start and BlindStart(row.blind_start), row.submitted_id, row.open)
        for row in db.execute(query.order_by("case_id", "person"))
    ]


def blind_assignments(db: Connection, case_id: int) -> list[Assignment]:
    return [assignment for assignment in assignments_of(db, case_id) if assignment.open and assignment.blind_start]


def blind_assignment(db: Connection, case_id: int, person: str) -> Assignment | None:
    return next((assignment for assignment in blind_assignments(db, case_id) if assignment.person == person), None)
