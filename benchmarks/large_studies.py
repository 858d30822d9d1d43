"""Makes a study of thousands of cases quickly, by copying the database rows of a few."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from meibodesk.layers import Layer
from meibodesk.study.folder import Study
from meibodesk.study.terms import Status
from meibodesk.workflows.lids.measuring import figures_of
from tests.support.lab import every_case

Row = dict[str, Any]

LIDS_PER_SUBJECT = 4
FIRST_SUBJECT_ID = 1000  # clear of the original cases' subjects


def multiply_cases(study: Study, total: int, status: Status = Status.APPROVED) -> None:
    """Measures the study's lids, and then does `multiply_rows`."""
    figures_of(study, [(case.id, dict.fromkeys(Layer, case.current_id)) for case in every_case(study)])
    multiply_rows(study.folder, total, status)


def multiply_rows(folder: Path, total: int, status: Status = Status.APPROVED) -> None:
    """Adds copies of a study's cases, until it has `total`. Each case must have exactly one revision.

    The copies share pictures and outlines, but have their own subjects, revisions, approvals and kept measurements.
    It takes the tables as it finds them, so it works on a study of any release.
    """
    with closing(sqlite3.connect(folder / "study.sqlite")) as db, db:
        db.row_factory = sqlite3.Row
        cases = _rows(db, "cases ORDER BY id")
        revisions = _rows(db, "revisions ORDER BY case_id")
        progress = _rows(db, "progress ORDER BY case_id")
        measures = [_rows(db, "measures WHERE instr(basis, ?)", revision["id"]) for revision in revisions]

        first_id = len(cases) + 1
        for case_id in range(first_id, total + 1):
            original = case_id % len(cases)
            name = f"copy{case_id:028}"  # also its revision's id, which has 32 characters
            subject_id = FIRST_SUBJECT_ID + case_id // LIDS_PER_SUBJECT
            if case_id == first_id or case_id % LIDS_PER_SUBJECT == 0:
                _insert(db, "subjects", _subject_row(subject_id, code=name))

            _insert(db, "cases", cases[original] | _own_columns(case_id, name, subject_id))
            _insert(db, "revisions", revisions[original] | {"sequence": case_id, "id": name, "case_id": case_id})
            _insert(db, "progress", progress[original] | {"case_id": case_id, "current_id": name, "status": status})
            for layer in Layer if status is Status.APPROVED else ():
                approval = {"case_id": case_id, "layer": layer, "revision_id": name, "author": "lead"}
                _insert(db, "approvals", approval | {"made_at": revisions[original]["made_at"]})
            for kept in measures[original]:
                basis = kept["basis"].replace(revisions[original]["id"], name)
                _insert(db, "measures", {"basis": basis, "values": _varied(kept["values"], case_id)})


def _rows(db: sqlite3.Connection, source: str, *parameters: object) -> list[Row]:
    return [dict(row) for row in db.execute(f"SELECT * FROM {source}", parameters)]


def _insert(db: sqlite3.Connection, table: str, row: Row) -> None:
    columns = ", ".join(f'"{column}"' for column in row)
    db.execute(f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * len(row))})", list(row.values()))


def _subject_row(subject_id: int, code: str) -> Row:
    facts = {"age": str(20 + subject_id % 60), "sex": "FM"[subject_id % 2]}
    return {"id": subject_id, "code": code, "folded_code": code, "facts": json.dumps(facts)}


def _own_columns(case_id: int, name: str, subject_id: int) -> Row:
    """Returns the columns in which a copy differs from its original. Four cases in a row are a subject's four lids."""
    return {
        "id": case_id,
        "name": name,
        "stem": name,
        "folded_stem": name,
        "fingerprint": name,
        "subject_id": subject_id,
        "visit_day": "2025-03-25",
        "eye": ("OD", "OS")[case_id % 2],
        "lid": ("upper", "lower")[case_id // 2 % 2],
    }


def _varied(kept_json: str, case_id: int) -> str:
    """Adds up to 2 to each figure for charts that is neither unknown nor 0, so that the copies spread out in a plot."""
    kept = json.loads(kept_json)
    if "atrophy_pct" not in kept:
        return kept_json
    offset = case_id % 97 / 50
    return json.dumps({name: value + offset if value else value for name, value in kept.items()})
