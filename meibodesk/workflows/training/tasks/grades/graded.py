"""Whether a study has enough grades by eye to learn from."""

from collections.abc import Sequence

from sqlalchemy import Connection

from meibodesk.study.cases import all_cases
from meibodesk.study.terms import Kind
from meibodesk.workflows.training.material import ApprovedCase

MIN_GRADED_LIDS = 10


def are_enough(grades: Sequence[int]) -> bool:
    return len(grades) >= MIN_GRADED_LIDS and len(set(grades)) >= 2


def lack_of_grades(db: Connection, cases: Sequence[ApprovedCase]) -> str | None:
    grade_of_case = {case.id: case.details.clinician_grade for case in all_cases(db, Kind.IMAGE)}
    grades = [grade for case in cases if (grade := grade_of_case.get(case.case_id)) is not None]
    if are_enough(grades):
        return None
    return (
        f"{len(grades)} of the {len(cases)} training lids have a grade by eye. At least {MIN_GRADED_LIDS} are needed, "
        "of two or more grades. Grade lids on the Visit page, or import a table of grades."
    )
