"""A study's scans as they are stored, and as they stand."""

from sqlalchemy import Connection

from meibodesk.errors import FileError
from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.scan import Scan
from meibodesk.layers import Layer
from meibodesk.study import review, revisions
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study


def original_scan(study: Study, case: Case) -> Scan:
    """In the file's own units."""
    try:
        return read_scan(study.original_path(case.original)).scan
    except FileError as error:
        raise FileError(study.original_path(case.original), f"the stored copy of {case.name}: {error.cause}") from None


def case_scan(study: Study, case: Case) -> Scan:
    """In millimetres."""
    assert case.scan is not None
    return original_scan(study, case).scaled(case.scan.mm_per_unit)


def standing_labelling(db: Connection, case: Case) -> Labelling:
    """The approved one, or else the newest."""
    standing = review.standing_revisions(case, review.approvals_of(db, case.id))
    return revisions.labelling_at(db, standing.get(Layer.TEETH))
