"""Which of a study's cases an export includes."""

from collections.abc import Collection
from typing import NamedTuple

from meibodesk.study import review
from meibodesk.study.cases import Case, all_cases
from meibodesk.study.folder import Study
from meibodesk.study.terms import Approvals, Kind
from meibodesk.workflows.exporting.requests import Export, ExportScans


class ChosenCase(NamedTuple):
    """A case to export, with the approvals that it had when the export began."""

    case: Case
    approvals: Approvals  # empty if no layer is approved


def cases_to_export(
    study: Study, kind: Kind, request: Export | ExportScans, hidden_ids: Collection[int]
) -> list[ChosenCase]:
    """Returns the cases of one kind that are asked for and not hidden, in the order of their import."""
    with study.reading() as db:
        approvals = review.all_approvals(db)
        cases = [case for case in all_cases(db, kind) if case.id not in hidden_ids]
    if request.case_ids is not None:
        wanted_ids = set(request.case_ids)
        cases = [case for case in cases if case.id in wanted_ids]
    if request.approved_only:
        cases = [case for case in cases if case.id in approvals]
    return [ChosenCase(case, approvals.get(case.id, {})) for case in cases]
