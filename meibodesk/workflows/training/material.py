"""The approved work that a task can learn from and be judged on."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection

from meibodesk.formats.model_files import Task
from meibodesk.layers import Layer
from meibodesk.study import review, splits
from meibodesk.study.exclusions import ADVICE_ON_COPIES, Exclusions
from meibodesk.study.splits import MIN_HELD_OUT_SUBJECTS, Unit
from meibodesk.study.terms import Split
from meibodesk.wording import count_of
from meibodesk.workflows.training.scan_material import sift_cases
from meibodesk.workflows.training.tasks import description_of

MIN_TRAINING_SUBJECTS = 5


@dataclass(frozen=True)
class ApprovedCase:
    """One case, at its approved revisions. Cases of one `group` share a subject or a picture.

    A run's `config.json` stores these fields.
    """

    case_id: int
    name: str
    group: str
    split: Split
    revisions: dict[Layer, str]


@dataclass(frozen=True)
class Material:
    """A task's approved cases in a study. `splits` holds the stored splits, and those planned for new subjects."""

    cases: list[ApprovedCase]
    test_locked: bool
    warnings: list[str]
    splits: dict[Unit, Split]

    @property
    def training(self) -> list[ApprovedCase]:
        return self._cases_in(Split.TRAIN)

    @property
    def held_out(self) -> list[ApprovedCase]:
        """The cases that a verdict rests on: the validation split, and the test split unless that is locked."""
        if self.test_locked:
            return self._cases_in(Split.VALIDATION)
        return self._cases_in(Split.VALIDATION, Split.TEST)

    @property
    def locked(self) -> list[ApprovedCase]:
        """The cases that are kept out of every verdict, for publishing."""
        return self._cases_in(Split.TEST) if self.test_locked else []

    def summary(self) -> str:
        """Returns a sentence that says how many cases serve each purpose."""
        parts = [f"{tally(self.training)} to learn from", f"{tally(self.held_out)} held out to judge by"]
        if self.locked:
            parts.append(f"{tally(self.locked)} locked for publishing")
        return "; ".join(parts) + "."

    def refusal(self) -> str | None:
        """Returns why there is too little to train on, or None if there is enough."""
        lacking = max(MIN_TRAINING_SUBJECTS - count_subjects(self.training), 0)
        lacking += max(MIN_HELD_OUT_SUBJECTS - count_subjects(self.held_out), 0)
        if not lacking:
            return None
        return (
            f"Too few approved cases to judge a new model by: {self.summary()} Training needs {MIN_TRAINING_SUBJECTS} "
            f"subjects to learn from and {MIN_HELD_OUT_SUBJECTS} to judge by. "
            f"Approve cases of at least {count_of(lacking, 'more subject')}."
        )

    def _cases_in(self, *wanted: Split) -> list[ApprovedCase]:
        return [case for case in self.cases if case.split in wanted]


def count_subjects(cases: Iterable[ApprovedCase]) -> int:
    """Returns the number of subjects, where two that share a picture count as one."""
    return len({case.group for case in cases})


def tally(cases: list[ApprovedCase]) -> str:
    """Returns words such as "12 cases of 7 subjects"."""
    return f"{count_of(len(cases), 'case')} of {count_of(count_subjects(cases), 'subject')}"


def gather_material(db: Connection, task: Task) -> Material:
    """Returns the task's approved cases, each in its split. It stores nothing: a run stores the planned splits."""
    description = description_of(task)
    approvals = review.all_approvals(db)
    exclusions = Exclusions(db)
    approved = []
    for case in exclusions.cases.values():
        if any(layer in approvals.get(case.id, {}) for layer in description.layers):
            approved.append(case)
    kept = [case for case in approved if not exclusions.withholds(case.id)]
    cases, corrections, warnings = sift_cases(db, description, kept, approvals)

    planned = splits.plan_splits(cases, splits.stored_splits(db))
    split_by_id = {case.id: splits.split_of(case, planned) for case in cases}
    learned = [correction.case for correction in corrections if not correction.shows_held_out_jaw(planned)]
    for case in learned:
        split_by_id[case.id] = Split.TRAIN
        planned = dict.fromkeys(splits.units_of(case), Split.TRAIN) | planned

    groups = splits.groups_of([*cases, *learned])
    usable = []
    for case in [*cases, *learned]:
        if split := split_by_id[case.id]:
            revisions = review.result_revisions(case, approvals[case.id], approved_only=True)
            usable.append(ApprovedCase(case.id, case.name, " ".join(groups[case.id]), split, revisions))

    if held_back := len(corrections) - len(learned):
        warnings.append(f"Left out: {count_of(held_back, 'corrected reconstruction')} of a jaw that is held out.")
    without_subject = sum(case.details.subject is None for case in cases)
    if without_subject:
        warnings.append(
            f"The subject of {count_of(without_subject, 'case')} is unknown, so each counts as a subject of its own. "
            f"One person's {description.cases_noun} may then be both learned from and judged on, "
            "which flatters a new model."
        )
    left_out = list(split_by_id.values()).count(None)
    if left_out:
        warnings.append(f"Left out: {count_of(left_out, 'case')} whose picture and subject are in different splits.")
    if copy_count := sum(exclusions.withholds_as_copy(case.id) for case in approved):
        warnings.append(
            f"Left out: {count_of(copy_count, 'case')} showing the same as an excluded one. {ADVICE_ON_COPIES}"
        )
    return Material(usable, splits.is_test_locked(db), warnings, planned)
