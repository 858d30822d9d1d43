"""The columns that a classifier of scans can learn."""

from collections import defaultdict

from sqlalchemy import Connection

from meibodesk.files import folded
from meibodesk.study import review, subjects
from meibodesk.study.cases import all_cases
from meibodesk.study.terms import Kind
from meibodesk.workflows.scans.stored import standing_labelling

JAW = "jaw"
PREDICTED = "{} (model)"  # the column that a model's answers go to, beside the lab's own


def scan_columns(db: Connection) -> dict[str, dict[int, str]]:
    """Each column's values by case: the scan's own, or else its visit's or its subject's. Letter case is evened out."""
    recorded, approvals = subjects.recorded_facts(db), review.all_approvals(db)
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    spellings: dict[tuple[str, str], str] = {}
    for case in all_cases(db, Kind.SCAN):
        code, day = case.details.subject or "", case.details.visit_day
        jaw = standing_labelling(db, case, approvals[case.id]).jaw if case.id in approvals else None
        facts = {
            JAW: jaw or "",
            **recorded.get((code, None), {}),
            **recorded.get((code, day), {}),
            **case.details.facts,
        }
        for name, value in facts.items():
            if value.strip() and not name.endswith(PREDICTED.format("")):
                columns[name][case.id] = spellings.setdefault((name, folded(value)), str(value).strip())
    return dict(columns)
