"""What each blind reader submitted, measured, for studies of agreement."""

from collections.abc import Collection, Generator
from dataclasses import replace

from meibodesk.errors import FileError
from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.lids.measuring.measurements import measure
from meibodesk.progress import Event, Failure, Notice, Progress
from meibodesk.study.assignments import Assignment, assignments_of
from meibodesk.study.cases import get_case
from meibodesk.study.folder import Study
from meibodesk.study.grades import grades_of
from meibodesk.study.revisions import annotation_at
from meibodesk.study.terms import Status
from meibodesk.wording import count_of
from meibodesk.workflows.lids.columns import LID_MEASURES
from meibodesk.workflows.lids.results import LID_EXCLUSION, LID_NAMES, LidResult
from meibodesk.workflows.lids.stored import case_pixels

# What the columns mean that the table of lids lacks.
READING_COLUMNS = {
    "reader": "Who read the lid blind",
    "started_from": "empty, or pre-drawing, which inflates agreement",
    "grade_by_eye": "The meiboscore that this reader last gave by eye",
    "ungradable": "Why this reader could not grade the picture",
}


def reading_rows(study: Study, case_ids: Collection[int]) -> Generator[Event, None, list[dict[str, Value]]]:
    """Measures the submitted blind readings of these lids, and returns a row for each.

    A lid is left out until all its readers have submitted, as whoever exports may be one of them.
    """
    with study.reading() as db:
        readings = [each for each in assignments_of(db) if each.blind_start and each.case_id in case_ids]
    unfinished_ids = {each.case_id for each in readings if each.open and not each.submitted_id}
    if unfinished_ids:
        yield Notice(f"Left out of the readings: {count_of(len(unfinished_ids), 'lid')} still being read.")
    submitted = [each for each in readings if each.submitted_id and each.case_id not in unfinished_ids]
    rows = []
    for done, reading in enumerate(submitted):
        yield Progress("Measuring the readings", done, len(submitted))
        try:
            rows.append(_row_of(study, reading))
        except FileError as error:
            yield Failure(str(error))
    return rows


def _row_of(study: Study, reading: Assignment) -> dict[str, Value]:
    with study.reading() as db:
        case = get_case(db, reading.case_id)
        annotation = annotation_at(db, reading.submitted_id)
        grade_by_eye = grades_of(db, case.id).get(reading.person)
    result = LidResult(
        image=case.image,
        stem=case.stem,
        details=replace(case.details, clinician_grade=grade_by_eye),
        annotation=annotation,
        measures=measure(annotation, case_pixels(study, case), box=case.box),
        status=Status.SUBMITTED,
        excluded=case.excluded,
    )
    # The suggested grade is a model's, and no reader's.
    measures = [column for column in LID_MEASURES if column.name != "suggested_grade"]
    return {
        **{column.name: column.value(result) for column in LID_NAMES},
        "reader": reading.person,
        "started_from": reading.blind_start,
        "grade_by_eye": grade_by_eye,
        "ungradable": annotation.ungradable,
        **{column.name: column.value(result) for column in [*measures, LID_EXCLUSION]},
    }
