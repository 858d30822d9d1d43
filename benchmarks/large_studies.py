"""Makes a study of thousands of cases quickly, by copying the database rows of a few."""

from collections.abc import Mapping
from datetime import date

from sqlalchemy import Connection, RowMapping, Table

from meibodesk.layers import Layer
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study import schema
from meibodesk.study.folder import Study
from meibodesk.study.terms import Status
from meibodesk.workflows.lids.measuring import figures_key, figures_of
from tests.support.lab import every_case

LIDS_PER_SUBJECT = 4
FIRST_SUBJECT_ID = 1000  # clear of the original cases' subjects
# The tables that get new rows, each before those that refer to it.
TABLES = (schema.subjects, schema.cases, schema.revisions, schema.progress, schema.approvals, schema.measures)


def multiply_cases(study: Study, total: int, status: Status = Status.APPROVED) -> None:
    """Adds copies of the study's cases, until it has `total`. Each case must have exactly one revision.

    The copies share pictures and outlines, but have their own subjects, revisions, approvals and measurements.
    """
    originals = every_case(study)
    figures = figures_of(study, [(case.id, dict.fromkeys(Layer, case.current_id)) for case in originals])
    with study.writing() as db:
        case_rows = _rows_of(db, schema.cases)
        revision_rows = _rows_of(db, schema.revisions)
        progress_rows = _rows_of(db, schema.progress)

        new_rows: dict[Table, list[dict[str, object]]] = {table: [] for table in TABLES}
        first_id = len(originals) + 1
        for case_id in range(first_id, total + 1):
            original = case_id % len(originals)
            name = f"copy{case_id:028}"  # also its revision's id, which has 32 characters
            subject_id = FIRST_SUBJECT_ID + case_id // LIDS_PER_SUBJECT
            if case_id == first_id or case_id % LIDS_PER_SUBJECT == 0:
                new_rows[schema.subjects].append(_subject_row(subject_id, code=name))

            new_rows[schema.cases].append({**case_rows[original], **_own_columns(case_id, name, subject_id)})
            new_rows[schema.revisions].append(
                {**revision_rows[original], "sequence": case_id, "id": name, "case_id": case_id}
            )
            new_rows[schema.progress].append(
                {**progress_rows[original], "case_id": case_id, "current_id": name, "status": status}
            )
            for layer in Layer if status is Status.APPROVED else ():
                approval = {"case_id": case_id, "layer": layer, "revision_id": name, "author": "lead"}
                new_rows[schema.approvals].append(approval)
            new_rows[schema.measures].append(
                {"basis": figures_key(dict.fromkeys(Layer, name)), "values": _varied(figures[original], case_id)}
            )

        for table, rows in new_rows.items():
            if rows:
                db.execute(table.insert(), rows)


def _rows_of(db: Connection, table: Table) -> list[RowMapping]:
    return list(db.execute(table.select().order_by(*table.primary_key)).mappings())


def _subject_row(subject_id: int, code: str) -> dict[str, object]:
    facts = {"age": str(20 + subject_id % 60), "sex": "FM"[subject_id % 2]}
    return {"id": subject_id, "code": code, "folded_code": code, "facts": facts}


def _own_columns(case_id: int, name: str, subject_id: int) -> dict[str, object]:
    """Returns the columns in which a copy differs from its original. Four cases in a row are a subject's four lids."""
    return {
        "id": case_id,
        "name": name,
        "stem": name,
        "folded_stem": name,
        "fingerprint": name,
        "subject_id": subject_id,
        "visit_day": date(2025, 3, 25),
        "eye": list(Eye)[case_id % 2],
        "lid": list(Lid)[case_id // 2 % 2],
    }


def _varied(figures: Mapping[str, float | None], case_id: int) -> dict[str, float | None]:
    """Adds up to 2 to each figure that is neither unknown nor 0, so that the copies spread out in a plot."""
    offset = case_id % 97 / 50
    return {name: value + offset if value else value for name, value in figures.items()}
