"""How well people agree who have read the same cases blind."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np
from sqlalchemy import Connection

from meibodesk.jaws.labelling import ious_by_label
from meibodesk.layers import Layer
from meibodesk.lids.comparing.agreement import Agreement, agreement
from meibodesk.lids.measuring.measurements import measure
from meibodesk.stats.agreement import quadratic_kappa
from meibodesk.study.assignments import BlindStart
from meibodesk.study.cases import Case, get_case
from meibodesk.study.folder import Study
from meibodesk.study.readings import Reading, readings_of
from meibodesk.study.revisions import annotation_at, labelling_at


@dataclass(frozen=True)
class BlindPair:
    """Two people's blind work on one case, compared.

    `grades` are their meiboscores, where their outlines give one.
    """

    case: Case
    first: Reading
    second: Reading
    agreement: Agreement
    grades: tuple[int | None, int | None] = (None, None)

    @property
    def start(self) -> BlindStart:
        return self.first.blind_start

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
        if None not in (self.first.grade, self.second.grade):
            sentences.append(f"Grades by eye {self.first.grade} and {self.second.grade}.")
        if self.start is BlindStart.PREDRAWING:
            sentences.append("Both began from the pre-drawing, which inflates agreement.")
        return " ".join(sentences)


def blind_pairs(db: Connection, case_id: int | None = None) -> list[tuple[Reading, Reading]]:
    """Returns every two people's readings of a case from the same start: of one case, or of the whole study.

    Each person's first counts, as a later one may have followed the lead's comments.
    """
    first_readings: dict[tuple[int, BlindStart], dict[str, Reading]] = defaultdict(dict)
    for reading in readings_of(db, case_id):
        first_readings[reading.case_id, reading.blind_start].setdefault(reading.person, reading)
    return [pair for by_person in first_readings.values() for pair in combinations(by_person.values(), 2)]


def compare_blind(study: Study, first: Reading, second: Reading) -> BlindPair:
    """Compares what two people submitted for one case, which is a lid or a scan."""
    with study.reading() as db:
        case = get_case(db, first.case_id)
        if case.scan:
            teeth_agreement = _agreement_on_teeth(db, case.scan.vertices, first, second)
            return BlindPair(case, first, second, teeth_agreement)
        first_annotation = annotation_at(db, first.revision_id)
        second_annotation = annotation_at(db, second.revision_id)

    # A meiboscore depends on the outlines alone, so the picture need not be read.
    blank = np.zeros(case.size, np.uint8)
    grades = (measure(first_annotation, blank).meiboscore, measure(second_annotation, blank).meiboscore)
    agreed = agreement(first_annotation, second_annotation, case.size)
    return BlindPair(case, first, second, agreed, grades)


def _agreement_on_teeth(db: Connection, vertex_count: int, first: Reading, second: Reading) -> Agreement:
    """Returns the mean overlap of two labellings of a scan. With nothing to compare, they agree fully."""
    first_labels = labelling_at(db, first.revision_id).labels(vertex_count)
    second_labels = labelling_at(db, second.revision_id).labels(vertex_count)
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
