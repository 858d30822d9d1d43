"""Choosing the pictures with no approved outlines that a lid model may draw for itself and learn from."""

from collections.abc import Generator, Sequence
from functools import partial

import numpy as np

from meibodesk.models.lids.training.self_drawing import Uncorrected
from meibodesk.progress import Event, Notice
from meibodesk.study import review, splits
from meibodesk.study.cases import Case
from meibodesk.study.exclusions import Exclusions
from meibodesk.study.terms import Kind, Split
from meibodesk.wording import count_of
from meibodesk.workflows.training.material import ApprovedCase
from meibodesk.workflows.training.tasks.lids.learner import LidLearner

MAX_UNCORRECTED = 200  # their examples are held in memory, at about a megabyte each


def uncorrected_pictures(
    learner: LidLearner, training: Sequence[ApprovedCase]
) -> Generator[Event, None, list[Uncorrected]]:
    """Returns an even sample of the study's pictures that have nothing approved, and says how many they are.

    Left out are the excluded, and the pictures of any subject who judges a model: one in the validation or the test
    split, or one with approved work that is not among `training`, as in a fold of cross-validation.
    """
    with learner.study.reading() as db:
        exclusions = Exclusions(db)
        approvals = review.all_approvals(db)
        stored_splits = splits.stored_splits(db)
    cases = [case for case in exclusions.cases.values() if case.kind is Kind.IMAGE]
    training_ids = {approved.case_id for approved in training}
    groups = splits.groups_of(cases)

    def judges(case: Case) -> bool:
        if approvals.get(case.id) and not exclusions.withholds(case.id) and case.id not in training_ids:
            return True
        return any(stored_splits.get(unit, Split.TRAIN) is not Split.TRAIN for unit in splits.units_of(case))

    judging_groups = {groups[case.id] for case in cases if judges(case)}
    unapproved = [case for case in cases if not approvals.get(case.id) and not exclusions.withholds(case.id)]
    usable = [case for case in unapproved if groups[case.id] not in judging_groups]
    places = np.linspace(0, len(usable) - 1, min(len(usable), MAX_UNCORRECTED), dtype=int)
    sample = [usable[place] for place in places]
    if sample:
        pictures = count_of(len(sample), "uncorrected picture")
        yield Notice(f"The model also draws {pictures} itself, and learns from the drawings that it trusts.")
    return [Uncorrected(partial(learner.original, case), case.details.lid) for case in sample]
