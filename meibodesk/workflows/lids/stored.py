"""Reading a study's lids: a case's pixels, and the result that its outlines give."""

from functools import partial
from pathlib import Path

import cv2

from meibodesk.arrays import Array
from meibodesk.files import write_whole
from meibodesk.formats.pictures.evidence_png import encode_evidence
from meibodesk.formats.pictures.images import may_lack_depth, read_picture
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.evidence import Evidence
from meibodesk.lids.measuring.measurements import LidMeasures, measure
from meibodesk.lids.measuring.suggested_grade import GradeModel
from meibodesk.study import review
from meibodesk.study.cases import Case
from meibodesk.study.depths import white_of
from meibodesk.study.folder import Study
from meibodesk.study.lid_settings import grade_model_of
from meibodesk.study.terms import Approvals
from meibodesk.workflows.lids.results import LidResult


def case_pixels(study: Study, case: Case) -> Array:
    """Reads the grey pixels of a case's whole original, the way up that its file says, at their full bit depth."""
    pixels = study.read_original(case.original, case.image, partial(_read_pixels, study))
    if pixels.shape != case.size:
        # The first release took a TIFF's thumbnail for its picture, and such a case's outlines are at that size.
        return cv2.resize(pixels, (case.size.width, case.size.height), interpolation=cv2.INTER_AREA)
    return pixels


def _read_pixels(study: Study, original: Path) -> Array:
    white = None
    if may_lack_depth(original):
        with study.reading() as db:
            white = white_of(db, original.name)
    return read_picture(original, white).pixels


def case_result(study: Study, case: Case, pixels: Array, *, approved_only: bool = False) -> LidResult:
    """Returns a case's outlines with their measurements.

    Each layer is taken as it was approved. A layer with no approval is taken from the current revision or, with
    `approved_only`, is left out.
    """
    with study.reading() as db:
        approvals = review.approvals_of(db, case.id)
        annotation = review.compose(db, review.result_revisions(case, approvals, approved_only=approved_only))
    measures = measure(annotation, pixels, box=case.box)
    return result_of(case, approvals, annotation, measures, grade_model_of(study), approved_only=approved_only)


def result_of(
    case: Case,
    approvals: Approvals,
    annotation: Annotation,
    measures: LidMeasures,
    grade_model: GradeModel | None,
    *,
    approved_only: bool,
) -> LidResult:
    """Returns what `case_result` does, given the outlines and their measures."""
    return LidResult(
        image=case.image,
        stem=case.stem,
        details=case.details,
        annotation=annotation,
        measures=measures,
        status=review.result_status(case),
        unsettled=case.is_unsettled,
        approved=approvals,
        certainty=case.certainty,
        doubt="" if approved_only else review.result_doubt(case, approvals),
        page_box=case.page_box,
        grade_model=grade_model,
    )


def evidence_path(study: Study, case_id: int) -> Path:
    """Returns the file that caches a lid's `Evidence`: the model's maps of where its glands are."""
    return study.cache_path("evidence", f"{case_id}.png")


def keep_evidence(study: Study, case_id: int, evidence: Evidence) -> None:
    write_whole(evidence_path(study, case_id), encode_evidence(evidence), within=study.root)
