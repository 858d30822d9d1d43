"""Why a model's drawing is not to be trusted, until a person has looked at it.

A doubt belongs to one revision. So an edit leaves it behind, and undoing every edit brings it back.
"""

from collections.abc import Iterable

import sqlalchemy as sql
from sqlalchemy import Connection

from meibodesk.study.database import upsert
from meibodesk.study.schema import doubts, revisions


def add_doubt(db: Connection, revision_id: str, reason: str) -> None:
    """Records a doubt about a revision. An empty reason is no doubt, and one that is recorded already stays."""
    if reason:
        upsert(db, doubts, [{"revision_id": revision_id, "reason": reason}], replace=False)


def clear_doubt(db: Connection, revision_id: str | None, person_name: str) -> None:
    """Records that a person has looked at a revision, and found it right. The first to do so stays on record."""
    db.execute(doubts.update().filter_by(revision_id=revision_id, cleared_by=None).values(cleared_by=person_name))


def open_doubts(db: Connection, case_id: int) -> dict[str, str]:
    """Returns the reasons that nobody has cleared, by the ids of a case's revisions."""
    query = sql.select(doubts).join(revisions).where(revisions.c.case_id == case_id, doubts.c.cleared_by.is_(None))
    return {row.revision_id: row.reason for row in db.execute(query)}


def open_doubts_about(db: Connection, revision_ids: Iterable[str | None]) -> dict[str, str]:
    """Returns the reasons that nobody has cleared, for those of these revisions that have one."""
    query = doubts.select().where(doubts.c.revision_id.in_(revision_ids), doubts.c.cleared_by.is_(None))
    return {row.revision_id: row.reason for row in db.execute(query)}
