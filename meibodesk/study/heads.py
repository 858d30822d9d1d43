"""Where each author stands in a case's tree of revisions, and which revision is the case's current one."""

from dataclasses import dataclass

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.study import schema
from meibodesk.study.assignments import Assignment, blind_assignment, blind_assignments
from meibodesk.study.cases import Case, update_progress
from meibodesk.study.database import upsert
from meibodesk.study.terms import Status


@dataclass(frozen=True)
class Head:
    """`tip_id` is the revision that redoing everything leads to."""

    author: str
    revision_id: str | None
    tip_id: str | None


def live_heads(db: Connection, case_id: int) -> list[Head]:
    """More than one means that people have worked side by side."""
    rows = db.execute(schema.heads.select().filter_by(case_id=case_id, live=True).order_by("author"))
    return [Head(row.author, row.revision_id, row.tip_id) for row in rows]


def head_of(db: Connection, case: Case, author: str, blind: Assignment | None) -> Head:
    """Where the author takes the case up."""
    start = blind.start_of(case) if blind else case.current_id
    own = (head for head in live_heads(db, case.id) if head.author == author)
    return next(own, Head(author, start, start))


def rivals(db: Connection, case_id: int, author: str) -> list[Head]:
    """Other people's versions that this author's does not build on. Blind work is never shown as one."""
    hidden = {assignment.person for assignment in blind_assignments(db, case_id)}
    others = [head for head in live_heads(db, case_id) if head.author not in {author, *hidden}]
    return [] if author in hidden else others


def move_head(db: Connection, case_id: int, head: Head, previous_id: str | None, undrawn: bool) -> list[Head]:
    """Returns the versions that were saved meanwhile, including the author's own from another window."""
    expected = (previous_id, head.revision_id)
    elsewhere = [h for h in live_heads(db, case_id) if h.author == head.author and h.revision_id not in expected]
    upsert(db, schema.heads, [{"case_id": case_id, **vars(head), "live": True}])
    if blind_assignment(db, case_id, head.author):
        update_progress(db, case_id, status=Status.IN_PROGRESS)
        return elsewhere
    for other in rivals(db, case_id, head.author):
        if other.revision_id == previous_id:
            retire(db, case_id, other.author)
    untouched = head.revision_id == db.scalar(sql.select(schema.progress.c.predrawn_id).filter_by(case_id=case_id))
    status = (Status.PREDRAWN if head.revision_id else Status.NEW) if untouched else Status.IN_PROGRESS
    update_progress(db, case_id, current_id=head.revision_id, undrawn=undrawn, status=status)
    return elsewhere + rivals(db, case_id, head.author)


def build_on_current(db: Connection, case: Case, revision_id: str, undrawn: bool, status: Status) -> None:
    """For a model or an import, which add to the current revision and have no head of their own."""
    for head in rivals(db, case.id, ""):
        if head.revision_id == case.current_id:
            retire(db, case.id, head.author)
    update_progress(db, case.id, current_id=revision_id, undrawn=undrawn, status=status)


def retire(db: Connection, case_id: int, author: str) -> None:
    """The author's revisions stay in the history."""
    db.execute(schema.heads.update().filter_by(case_id=case_id, author=author).values(live=False))
