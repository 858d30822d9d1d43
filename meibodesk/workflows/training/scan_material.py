"""Which approved scans are of use to a task, and which reconstructions it may learn from."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from meibodesk.study.cases import Case
from meibodesk.study.cast_pictures import reconstructed_from, scans_behind_reconstructions
from meibodesk.study.splits import Unit, subject_unit, units_of
from meibodesk.study.terms import Approvals, Split
from meibodesk.wording import count_of
from meibodesk.workflows.scans.stored import result_labelling
from meibodesk.workflows.training.description import TaskDescription


class Correction(NamedTuple):
    """A reconstruction whose shape or marks a person has corrected, with the true scans that its picture also shows."""

    case: Case
    true_scans: list[Case]

    def shows_held_out_jaw(self, splits: Mapping[Unit, Split]) -> bool:
        units = [unit for scan in self.true_scans for unit in units_of(scan)]
        if self.case.details.subject:
            units.append(subject_unit(self.case.details.subject))
        return any(splits.get(unit, Split.TRAIN) is not Split.TRAIN for unit in units)


class SiftedCases(NamedTuple):
    """`dealt` may go to any split. `corrections` are only learned from, as they began as a model's own guess."""

    dealt: list[Case]
    corrections: list[Correction]
    warnings: list[str]


def sift_cases(
    db: Connection, description: TaskDescription, cases: Sequence[Case], approvals: Mapping[int, Approvals]
) -> SiftedCases:
    """Sorts out the scans that the task can neither learn from nor score, so that none is counted. Lids all pass."""
    reconstructions = scans_behind_reconstructions(db)
    dealt = []
    corrected = []
    left_out: Counter[str] = Counter()
    for case in cases:
        is_reconstruction = case.id in reconstructions
        if obstacle := _obstacle(db, description, case, approvals[case.id], is_reconstruction):
            left_out[obstacle] += 1
        elif is_reconstruction:
            corrected.append(case)
        else:
            dealt.append(case)
    corrections = [Correction(case, _with_ids(dealt, reconstructions[case.id])) for case in corrected]
    warnings = [f"Left out: {count_of(count, 'scan')} {obstacle}." for obstacle, count in left_out.items()]
    return SiftedCases(dealt, corrections, warnings)


def _obstacle(
    db: Connection, description: TaskDescription, case: Case, approvals: Approvals, is_reconstruction: bool
) -> str | None:
    if is_reconstruction and not description.learns_from_reconstructions:
        return "reconstructed from a picture"
    if case.scan is None:
        return None
    truth = result_labelling(db, case, approvals)
    if truth.reconstructed_by and not is_reconstruction:
        return "reconstructed from a picture that the study lacks"
    source = reconstructed_from(db, case.id) if is_reconstruction else None
    making = source.making if source else None
    if making and making.is_from_marks_alone:
        return "made from marks alone"
    if making and not making.is_marked and not truth.sculpting:
        return "reconstructed from a picture, whose shape nobody has corrected"
    return description.obstacle(truth) if description.obstacle else None


def _with_ids(cases: Sequence[Case], ids: Collection[int]) -> list[Case]:
    return [case for case in cases if case.id in ids]
