"""Storing what a model has drawn or labelled, without ever replacing what a person has done meanwhile."""

from sqlalchemy import Connection

from meibodesk.study import cases, heads, revisions, runs
from meibodesk.study.cases import Case
from meibodesk.study.revisions import Revision, Work
from meibodesk.study.terms import Status

# A status that is not listed stays as it is.
_STATUS_AFTER_DRAWING = {
    Status.NEW: Status.PREDRAWN,
    Status.NO_EYELID: Status.PREDRAWN,
    Status.NO_TEETH: Status.PREDRAWN,
    Status.APPROVED: Status.PARTLY_APPROVED,
}


def is_unchanged(db: Connection, before: Case, *, redraw: bool) -> bool:
    """Says whether nobody has worked on a case, cut it, dropped it or removed it since it was read as `before`."""
    case = cases.get_case(db, before.id)
    if case.current_id != before.current_id or case.box != before.box or not case.is_listed:
        return False
    return not (redraw and runs.is_touched(db, case.id))


def save_model_revision(db: Connection, case: Case, revision: Revision, work: Work, status: Status | None) -> None:
    """Makes a model's revision the current one. Without `status`, the case gets the one that follows from its own."""
    revisions.append(db, revision, work)
    status = status or _STATUS_AFTER_DRAWING.get(case.status, case.status)
    heads.build_on_current(db, case, revision.id, undrawn=bool(work.undrawn), status=status)
