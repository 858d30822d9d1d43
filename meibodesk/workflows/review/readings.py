"""What each blind reader submitted, measured, for studies of agreement."""

from collections.abc import Collection, Generator
from dataclasses import replace

from meibodesk.errors import FileError
from meibodesk.formats.tables.spreadsheets import Value
from meibodesk.jaws.measurements import measure_jaw
from meibodesk.lids.measuring.measurements import measure
from meibodesk.progress import Event, Failure, Notice, Progress
from meibodesk.study.assignments import assignments_of
from meibodesk.study.cases import Case, all_cases
from meibodesk.study.folder import Study
from meibodesk.study.readings import Reading, readings_of
from meibodesk.study.revisions import annotation_at, labelling_at
from meibodesk.study.terms import Status
from meibodesk.wording import count_of
from meibodesk.workflows.exporting.mark_columns import add_mark_counts
from meibodesk.workflows.lids.columns import LID_MEASURES
from meibodesk.workflows.lids.results import LID_EXCLUSION, LID_NAMES, LidResult
from meibodesk.workflows.lids.stored import case_pixels
from meibodesk.workflows.scans.stored import case_scan

Row = dict[str, Value]

_WHOSE_READING = {
    "reader": "Who read the case blind",
    "round": "1 for this reader's first reading; a later one followed a return or a second assignment",
    "started_from": "empty, or pre-drawing, which inflates agreement",
}
# By table, what the columns mean that the table of lids lacks.
READING_COLUMNS = {
    "readings": {
        **_WHOSE_READING,
        "grade_by_eye": "The meiboscore that this reader gave by eye, while blind",
        "ungradable": "Why this reader could not grade the picture",
    },
    "tooth_readings": {
        **_WHOSE_READING,
        "scan": "The file's name",
        "stem": "The scan's name in exports",
        "tooth": "The FDI number that this reader gave",
        "width_mm": "The tooth's width",
        "height_mm": "The tooth's height",
        "excluded": "Why the scan is excluded",
    },
}


def reading_tables(study: Study, lid_ids: Collection[int]) -> Generator[Event, None, dict[str, list[Row]]]:
    """Measures the blind readings of these lids and of all scans. Returns a row for each lid's, and for each tooth.

    A case is left out until all its readers have submitted, as whoever exports may be one of them.
    """
    with study.reading() as db:
        cases = {case.id: case for case in all_cases(db) if case.scan or case.id in lid_ids}
        readers = [each for each in assignments_of(db) if each.open and each.blind_start and each.case_id in cases]
        unfinished_ids = {reader.case_id for reader in readers if not reader.submitted_id}
        readings = [each for each in readings_of(db) if each.case_id in cases and each.case_id not in unfinished_ids]
    if unfinished_ids:
        yield Notice(f"Left out of the readings: {count_of(len(unfinished_ids), 'case')} still being read.")

    lid_rows = []
    mark_counts = []
    tooth_rows = []
    for done, reading in enumerate(readings):
        yield Progress("Measuring the readings", done, len(readings))
        case = cases[reading.case_id]
        try:
            if case.scan:
                tooth_rows += _tooth_rows(study, case, reading)
            else:
                result = _measured_lid(study, case, reading)
                lid_rows.append(_lid_row(result, reading))
                mark_counts.append(result.mark_counts)
        except FileError as error:
            yield Failure(str(error))
    add_mark_counts(lid_rows, mark_counts)
    return {"readings": lid_rows, "tooth_readings": tooth_rows}


def _whose(reading: Reading) -> Row:
    return {"reader": reading.person, "round": reading.round, "started_from": reading.blind_start}


def _measured_lid(study: Study, case: Case, reading: Reading) -> LidResult:
    with study.reading() as db:
        annotation = annotation_at(db, reading.revision_id)
    return LidResult(
        image=case.image,
        stem=case.stem,
        details=replace(case.details, clinician_grade=reading.grade),
        annotation=annotation,
        measures=measure(annotation, case_pixels(study, case), box=case.box),
        status=Status.SUBMITTED,
        excluded=case.excluded,
    )


def _lid_row(result: LidResult, reading: Reading) -> Row:
    # The suggested grade is a model's, and no reader's.
    measures = [column for column in LID_MEASURES if column.name != "suggested_grade"]
    return {
        **{column.name: column.value(result) for column in LID_NAMES},
        **_whose(reading),
        "grade_by_eye": reading.grade,
        "ungradable": result.annotation.ungradable,
        **{column.name: column.value(result) for column in [*measures, LID_EXCLUSION]},
    }


def _tooth_rows(study: Study, case: Case, reading: Reading) -> list[Row]:
    """Returns a row for each tooth of a scan's reading. A scan with no pose is not measured."""
    with study.reading() as db:
        labelling = labelling_at(db, reading.revision_id)
    measured = {}
    if labelling.matrix is not None:
        posed = labelling.apply_sculpting(case_scan(study, case)).moved(labelling.matrix)
        measured = {each.number: each for each in measure_jaw(posed, labelling).teeth}
    about: Row = {"scan": case.name, "stem": case.stem, "subject": case.details.subject, **_whose(reading)}
    rows = []
    for number in labelling.teeth:
        tooth = measured.get(number)
        sizes = {"width_mm": tooth.width if tooth else None, "height_mm": tooth.height if tooth else None}
        rows.append({**about, "tooth": number, **sizes, "excluded": case.excluded})
    return rows
