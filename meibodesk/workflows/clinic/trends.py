"""A subject's measurements over their visits, and how large a change retaking the picture alone can make."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from meibodesk.formats.charts import Chart, ReferenceLine, Series
from meibodesk.formats.tables.cells import parse_number
from meibodesk.stats.agreement import repeatability
from meibodesk.study import review, subjects
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.subjects import Facts, Treatment
from meibodesk.study.terms import Status
from meibodesk.study.visit_measures import VisitMeasure, visit_measures
from meibodesk.study.visit_records import VisitRecord, visit_records
from meibodesk.workflows.clinic.editing import facts_of
from meibodesk.workflows.clinic.visits import SITES, Site, Visit, takes_of_each_lid
from meibodesk.workflows.lids.measuring import Figures, Version, figure_for_column, figures_of
from meibodesk.workflows.lids.mixed_rules import MIXED_RULES, has_mixed_rules
from meibodesk.workflows.lids.results import Column, LidResult

# A measure's repeatability is unknown until this many lids have been retaken. Only the latest lids are used.
MIN_RETAKEN_LIDS = 3
MAX_RETAKEN_LIDS = 30
# How far the shipped model's figures move, 95% of the time, when one picture is drawn again slightly turned, scaled and
# exposed anew. A real retake adds a new eversion, so these are lower bounds. `benchmarks.cameras` measures them, on
# MGD-1K.
MODEL_NOISE = {"atrophy_pct": 1.8, "gland_density_pct": 1.3, "gland_count": 2.4}
# These keep the labels of a chart from running into each other.
MAX_DATE_LABELS = 4
MAX_TREATMENT_LABEL_LENGTH = 24


class MeasuredCase(NamedTuple):
    """A lid, with the measurements of its approved (or else newest) outlines."""

    case: Case
    figures: Figures
    version: Version


def _measured(study: Study, cases: Sequence[Case]) -> list[MeasuredCase]:
    versions = []
    with study.reading() as db:
        for case in cases:
            revisions = review.result_revisions(case, review.approvals_of(db, case.id))
            versions.append((case.id, revisions))
    return list(map(MeasuredCase, cases, figures_of(study, versions), versions))


def _known_values(lids: Iterable[MeasuredCase], column_name: str) -> list[tuple[Case, float]]:
    """Returns the cases that have a value in a column, each with that value."""
    known = []
    for case, figures, _ in lids:
        value = figure_for_column(figures, column_name, case.details.mm_per_pixel)
        if value is not None:
            known.append((case, value))
    return known


@dataclass(frozen=True)
class RetakeNoise:
    """How much a measurement differs between pictures of an unchanged lid.

    `retakes` holds the takes of each of the study's latest lids that one device photographed more than once in a day.
    """

    retakes: list[list[MeasuredCase]]

    @classmethod
    def of(cls, study: Study, cases: Iterable[Case], device: str | None) -> "RetakeNoise":
        """Finds the retakes that `device` made among `cases`, which may be of any subjects."""
        on_device = [case for case in cases if case.details.device == device]
        usable = [case for case in on_device if case.details.visit_day and not case.excluded]
        retaken_lids = []
        for takes in takes_of_each_lid(usable):
            # A picture that was imported twice is no retake.
            by_picture = {(case.fingerprint, case.page_box): case for case in takes}
            if len(by_picture) > 1:
                retaken_lids.append(list(by_picture.values()))
        return cls([_measured(study, takes) for takes in retaken_lids[-MAX_RETAKEN_LIDS:]])

    def limit(self, column_name: str) -> float | None:
        """Returns the difference that two takes stay under 95% of the time, or None with too few retakes."""
        repeated = []
        for takes in self.retakes:
            values = [value for _, value in _known_values(takes, column_name)]
            if len(values) > 1:
                repeated.append(values)
        if len(repeated) < MIN_RETAKEN_LIDS:
            return None
        return repeatability(repeated)

    def is_exceeded_by(self, column_name: str, change: float) -> bool:
        """Says whether a change is larger than the retakes' limit or, without one, than the model's own noise."""
        limit = self.limit(column_name)
        return abs(change) > (MODEL_NOISE.get(column_name, math.inf) if limit is None else limit)

    def judge(self, column_name: str, change: float) -> str:
        """Returns a phrase that says whether a change in a measurement may be noise."""
        limit = self.limit(column_name)
        is_exceeded = self.is_exceeded_by(column_name, change)
        if limit is not None:
            if is_exceeded:
                return f"beyond retakes' ±{limit:.2g}"
            return f"possible noise, within retakes' ±{limit:.2g}"
        at_least = MODEL_NOISE.get(column_name)
        if at_least is None:
            return "possible noise (no retakes)"
        if is_exceeded:
            return f"may be real (noise ±{at_least:g} or more)"
        return f"possible noise (±{at_least:g} or more)"

    def sentence(self, column: Column[LidResult]) -> str:
        """Returns a sentence that says how large a change in a measurement may be noise."""
        limit = self.limit(column.name)
        if limit is not None:
            return f"{column.title}: a change within ±{_amount(limit, column)} may be noise, by same-day retakes."
        if column.name in MODEL_NOISE:
            at_least = _amount(MODEL_NOISE[column.name], column)
            return f"{column.title}: noise is at least ±{at_least} (the shipped model's own, as retakes are too few)."
        return f"{column.title}: too few same-day retakes to know its repeatability, so any change may be noise."


def _amount(value: float, column: Column[LidResult]) -> str:
    unit = "points" if column.unit == "%" else column.unit
    return f"{value:.2g} {unit}".strip()


@dataclass(frozen=True)
class History:
    """One subject over time. `lids` gives, for each site, the take that stands for each dated visit."""

    lids: dict[Site, list[MeasuredCase]]
    treatments: list[Treatment]
    has_mixed_rules: bool = False
    records: Mapping[date, Facts] = field(default_factory=dict)  # the facts of each visit, with pictures or not
    measures: Sequence[VisitMeasure] = ()  # the lab's own

    @classmethod
    def of(cls, study: Study, visits: Sequence[Visit]) -> "History":
        """Measures one subject's `visits`, leaving out the undated visits and the excluded pictures."""
        with study.reading() as db:
            treatments = subjects.treatments_of(db, visits[0].subject or "")
            recorded = visit_records(db, visits[0].subject or "")
            measures = visit_measures(db)
        records = {day: record.facts for day, record in recorded.items()}
        records |= {visit.day: facts_of(visit, recorded.get(visit.day, VisitRecord())) for visit in visits if visit.day}
        lids = {}
        for site in SITES:
            takes = [visit.takes[site][0] for visit in visits if visit.day and site in visit.takes]
            lids[site] = _measured(study, [case for case in takes if not case.excluded])
        versions = [lid.version for lids_of_site in lids.values() for lid in lids_of_site]
        return cls(lids, treatments, has_mixed_rules(study, versions), dict(sorted(records.items())), measures)

    @property
    def cases(self) -> list[Case]:
        cases = []
        for lids in self.lids.values():
            cases += [lid.case for lid in lids]
        return cases

    @property
    def days(self) -> list[date]:
        return sorted({case.details.visit_day for case in self.cases if case.details.visit_day})

    @property
    def cautions(self) -> list[str]:
        """Sentences that say what may lie behind a change, besides the lids themselves."""
        cautions = []
        if len({case.details.device for case in self.cases}) > 1:
            cautions.append("The visits were taken on different devices.")
        if self.has_mixed_rules:
            cautions.append(MIXED_RULES)
        if any(case.doubt for case in self.cases):
            cautions.append("Some points come from doubted drawings that nobody has checked.")
        approved = [case.status == Status.APPROVED for case in self.cases]
        if any(approved) and not all(approved):
            cautions.append("Some visits are approved and some are not.")
        return cautions

    def chart(self, column: Column[LidResult]) -> Chart:
        """Returns a chart of one measurement over time, with a line for each lid and a rule at each treatment."""
        series = []
        for colour, (site, lids) in enumerate(self.lids.items()):
            points = _known_values(lids, column.name)
            if not points:
                continue
            days = [(case.details.visit_day or date.min).toordinal() for case, _ in points]
            values = [value for _, value in points]
            case_ids = [[case.id] for case, _ in points]
            series.append(Series("joined dots", days, values, f"{site.eye} {site.lid}", colour, cases=case_ids))
        return Chart("", column.heading, series, self._treatment_rules(), _date_labels(self.days), from_zero=True)

    def chart_of_own(self, measure: VisitMeasure) -> Chart:
        """Returns the same chart of one of the lab's own measures. A value that is no plain number is left out."""
        series = []
        all_days: set[date] = set()
        for colour, (eye, column) in enumerate(measure.columns.items()):
            values_by_day = {}
            for day, facts in self.records.items():
                with suppress(ValueError):
                    values_by_day[day] = parse_number(facts.get(column, ""))
            if values_by_day:
                days = [day.toordinal() for day in values_by_day]
                series.append(Series("joined dots", days, list(values_by_day.values()), eye or "", colour))
                all_days.update(values_by_day)
        return Chart(
            "", measure.heading, series, self._treatment_rules(), _date_labels(sorted(all_days)), from_zero=True
        )

    def _treatment_rules(self) -> list[ReferenceLine]:
        return [
            ReferenceLine(treatment.day.toordinal(), treatment.name[:MAX_TREATMENT_LABEL_LENGTH], upright=True)
            for treatment in self.treatments
        ]


def _date_labels(days: Sequence[date]) -> dict[float, str]:
    """Returns labels by position on the axis: for the latest of the sorted `days`, and the earlier that have room."""
    if not days:
        return {}
    min_gap = (days[-1] - days[0]) / MAX_DATE_LABELS
    labelled = [days[-1]]
    for day in reversed(days[:-1]):
        if labelled[-1] - day > min_gap:
            labelled.append(day)
    return {day.toordinal(): day.isoformat() for day in labelled}
