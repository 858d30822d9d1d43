"""The lab lead's view of the team: handing out cases, progress and effort, and how two people agree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, median

import numpy as np
from sqlalchemy import Connection

from meibodesk.jaws.labelling import ious_by_label
from meibodesk.layers import Layer
from meibodesk.lids.comparing.agreement import Agreement, agreement
from meibodesk.lids.measuring.measurements import measure
from meibodesk.stats.agreement import quadratic_kappa
from meibodesk.study.assignments import Assignment, BlindStart, assign, assignments_of
from meibodesk.study.cases import Case, get_case
from meibodesk.study.effort import Effort
from meibodesk.study.folder import Study
from meibodesk.study.grades import grades_of
from meibodesk.study.heads import start_afresh
from meibodesk.study.people import enrol, find_person
from meibodesk.study.revisions import annotation_at, labelling_at
from meibodesk.study.terms import Person, Role, Status

# A case with one of these statuses waits for no annotator.
FINISHED_STATUSES = (Status.SUBMITTED, Status.APPROVED, Status.PARTLY_APPROVED)


def assign_cases(
    study: Study, lead: Person, ids: Sequence[int], names: Sequence[str], blind: BlindStart | None
) -> None:
    """Assigns the cases with these `ids` to the people with these `names`, or to nobody if there are no names.

    For blind work, everyone gets every case. Otherwise the cases are dealt out in turn.
    """
    lead.must_lead("assign cases")
    with study.writing() as db:
        team = _enrol_team(db, names)
        for turn, case_id in enumerate(ids):
            if blind:
                for reader in assign(db, case_id, team, blind):
                    start_afresh(db, case_id, reader)
            elif not team:
                assign(db, case_id, [], blind)
            else:
                assign(db, case_id, [team[turn % len(team)]], blind)


def _enrol_team(db: Connection, names: Sequence[str]) -> list[str]:
    """Enrols unknown people as annotators, and returns each name once, spelt as the study has it."""
    team = []
    for name in names:
        enrolled = find_person(db, name) or enrol(db, Person(name, Role.ANNOTATOR))
        if enrolled.name not in team:
            team.append(enrolled.name)
    return team


@dataclass(frozen=True)
class Workload:
    """One person's numbers of cases, and the time that they spent: in all, and on their median case."""

    person: str
    assigned: int
    waiting: int  # the assigned cases that are not finished
    worked_on: int
    seconds: float
    median_seconds: float | None


def workloads(cases: Sequence[Case], efforts: dict[int, Effort]) -> list[Workload]:
    """Returns the workload of everyone who has or had work, in order of name. `efforts` is keyed by case id."""
    assigned: Counter[str] = Counter()
    waiting: Counter[str] = Counter()
    for case in cases:
        assigned.update(case.assignees)
        if case.status not in FINISHED_STATUSES:
            waiting.update(case.assignees)

    seconds_by_person = defaultdict(list)
    for effort in efforts.values():
        for person, seconds in effort.seconds.items():
            seconds_by_person[person].append(seconds)

    loads = []
    for person in sorted({*assigned, *seconds_by_person}):
        seconds_by_case = seconds_by_person[person]
        load = Workload(
            person,
            assigned=assigned[person],
            waiting=waiting[person],
            worked_on=len(seconds_by_case),
            seconds=sum(seconds_by_case),
            median_seconds=median(seconds_by_case) if seconds_by_case else None,
        )
        loads.append(load)
    return loads


@dataclass(frozen=True)
class ModelEffort:
    """What it took people to finish the cases that one model pre-drew."""

    model: str
    cases: int
    median_seconds: float
    mean_edits: float


def effort_by_model(cases: Sequence[Case], efforts: dict[int, Effort]) -> list[ModelEffort]:
    """Returns the effort that each model's pre-drawings took, in the order in which the models were first used."""
    finished = [efforts[case.id] for case in cases if case.status in FINISHED_STATUSES and case.id in efforts]
    by_model: dict[str, list[Effort]] = defaultdict(list)
    for effort in sorted(finished, key=lambda effort: effort.predrawn_order):
        if effort.model:
            by_model[effort.model].append(effort)

    summaries = []
    for model, model_efforts in by_model.items():
        median_seconds = median(sum(effort.seconds.values()) for effort in model_efforts)
        mean_edits = fmean(effort.edits for effort in model_efforts)
        summaries.append(ModelEffort(model, len(model_efforts), median_seconds, mean_edits))
    return summaries


@dataclass(frozen=True)
class BlindPair:
    """Two people's blind work on one case, compared.

    `grades` are their meiboscores, where their outlines give one, and `grades_by_eye` those that they gave themselves.
    """

    case: Case
    first: Assignment
    second: Assignment
    agreement: Agreement
    grades: tuple[int | None, int | None] = (None, None)
    grades_by_eye: tuple[int | None, int | None] = (None, None)

    @property
    def start(self) -> BlindStart:
        """What the work began from. It counts as the pre-drawing if either person began from that."""
        if BlindStart.PREDRAWING in (self.first.blind_start, self.second.blind_start):
            return BlindStart.PREDRAWING
        return BlindStart.EMPTY

    def summary(self) -> str:
        """Returns the comparison in a few sentences."""
        agreed = self.agreement
        ious = ", ".join(f"{layer} {iou:.2f}" for layer, iou in agreed.iou.items())
        sentences = [
            f"{self.first.person} and {self.second.person} worked blind.",
            f"Overlap (IoU): {ious or 'no layer in common'}.",
        ]
        if not self.case.scan:
            sentences.append(f"{agreed.matched} of their {agreed.glands} and {agreed.other_glands} glands match.")
        if None not in self.grades:
            sentences.append(f"Meiboscores {self.grades[0]} and {self.grades[1]}.")
        if None not in self.grades_by_eye:
            sentences.append(f"Grades by eye {self.grades_by_eye[0]} and {self.grades_by_eye[1]}.")
        if self.start is BlindStart.PREDRAWING:
            sentences.append("Both began from the pre-drawing, which inflates agreement.")
        return " ".join(sentences)


def blind_pairs(db: Connection, case_id: int | None = None) -> list[tuple[Assignment, Assignment]]:
    """Returns every two blind assignments of a case that are both submitted: of one case, or of the whole study."""
    submitted_by_case = defaultdict(list)
    for assignment in assignments_of(db, case_id):
        if assignment.blind_start and assignment.submitted_id:
            submitted_by_case[assignment.case_id].append(assignment)
    pairs: list[tuple[Assignment, Assignment]] = []
    for submitted in submitted_by_case.values():
        pairs.extend(combinations(submitted, 2))
    return pairs


def compare_blind(study: Study, first: Assignment, second: Assignment) -> BlindPair:
    """Compares what two people submitted for one case, which is a lid or a scan."""
    with study.reading() as db:
        case = get_case(db, first.case_id)
        if case.scan:
            teeth_agreement = _agreement_on_teeth(db, case.scan.vertices, first, second)
            return BlindPair(case, first, second, teeth_agreement)
        first_annotation = annotation_at(db, first.submitted_id)
        second_annotation = annotation_at(db, second.submitted_id)
        by_eye = grades_of(db, case.id)

    # A meiboscore depends on the outlines alone, so the picture need not be read.
    blank = np.zeros(case.size, np.uint8)
    grades = (measure(first_annotation, blank).meiboscore, measure(second_annotation, blank).meiboscore)
    agreed = agreement(first_annotation, second_annotation, case.size)
    return BlindPair(case, first, second, agreed, grades, (by_eye.get(first.person), by_eye.get(second.person)))


def _agreement_on_teeth(db: Connection, vertex_count: int, first: Assignment, second: Assignment) -> Agreement:
    """Returns the mean overlap of two labellings of a scan. With nothing to compare, they agree fully."""
    first_labels = labelling_at(db, first.submitted_id).labels(vertex_count)
    second_labels = labelling_at(db, second.submitted_id).labels(vertex_count)
    ious = ious_by_label(first_labels, second_labels).values()
    mean_iou = fmean(ious) if ious else 1.0
    return Agreement({Layer.TEETH: mean_iou}, matched=0, glands=0, other_glands=0)


@dataclass(frozen=True)
class TeamAgreement:
    """How two people agree, over all the cases that they drew blind from one kind of start.

    `iou` is the mean for each layer, `matched_share` the share of both people's glands that match, and `kappa` the
    agreement of their meiboscores. None means that there is too little to tell by.
    """

    people: tuple[str, str]
    start: BlindStart
    cases: int
    iou: dict[Layer, float]
    matched_share: float | None
    kappa: float | None


def team_agreement(pairs: Sequence[BlindPair]) -> Iterator[TeamAgreement]:
    """Yields the agreement of each two people. Work from the pre-drawing agrees more, so it is kept apart."""
    groups = defaultdict(list)
    for pair in pairs:
        people = (pair.first.person, pair.second.person)
        groups[people, pair.start].append(pair)
    for (people, start), group in groups.items():
        yield TeamAgreement(
            people=people,
            start=start,
            cases=len(group),
            iou=_mean_ious(group),
            matched_share=_matched_share(group),
            kappa=_grade_kappa(group),
        )


def _mean_ious(pairs: Sequence[BlindPair]) -> dict[Layer, float]:
    means = {}
    for layer in Layer:
        ious = [pair.agreement.iou[layer] for pair in pairs if layer in pair.agreement.iou]
        if ious:
            means[layer] = fmean(ious)
    return means


def _matched_share(pairs: Sequence[BlindPair]) -> float | None:
    glands = sum(pair.agreement.glands + pair.agreement.other_glands for pair in pairs)
    if not glands:
        return None
    matches = sum(pair.agreement.matched for pair in pairs)
    return 2 * matches / glands  # A match is of two glands, one of each person's.


def _grade_kappa(pairs: Sequence[BlindPair]) -> float | None:
    graded = [pair.grades for pair in pairs if None not in pair.grades]
    first_grades, second_grades = np.array(graded, float).reshape(-1, 2).T
    kappa = quadratic_kappa(first_grades, second_grades)
    return kappa if np.isfinite(kappa) else None
