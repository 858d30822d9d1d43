"""Many lids as columns of numbers and labels, from which the charts and the rankings are made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from meibodesk.arrays import Array
from meibodesk.files import natural_order
from meibodesk.lids.measuring.suggested_grade import GradeModel
from meibodesk.study.folder import Study
from meibodesk.workflows.cohorts.lab_numbers import LabNumbers, read_numbers
from meibodesk.workflows.cohorts.records import Record, fact_names
from meibodesk.workflows.lids.columns import LID_MEASURES, in_units
from meibodesk.workflows.lids.measuring import Figures, Version, figure_for_column, kept_figures, kept_signs
from meibodesk.workflows.lids.mixed_rules import has_mixed_rules

# A column of numbers with more different values than this is split in two, to make groups of it.
MAX_NUMERIC_GROUPS = 6
MAX_VISITS = 24  # a column with more different values is not offered as one of visits

GRADE_BY_EYE = "Clinician's grade"
SUGGESTED_GRADE = "Suggested grade"
VISIT_NUMBER = "Visit, in order of date"
# The columns that differ between the lids of one visit.
OF_ONE_LID = (GRADE_BY_EYE, "Eye", "Lid")
# Visits whose names begin so come first, even if they have no dates.
_EARLY_WORDS = ("screen", "base", "pre", "before")


@dataclass(frozen=True)
class Cohort:
    """The lids that count in an analysis: one take of each lid at each visit, without the excluded.

    Every array and list here has one entry for each of `records`. An entry of `figures` is None until that lid has
    been measured. `visits_by` is the heading of the column that names each lid's visit. If a `visit` is chosen, the
    lids of all others have unknown values, but still serve as baselines.
    """

    records: Sequence[Record]
    figures: Sequence[Figures | None]
    grade_model: GradeModel | None = None
    has_mixed_rules: bool = False
    undated_spares: int = 0  # how many pictures were taken for retakes only as they have no date
    visits_by: str = VISIT_NUMBER
    visit: str | None = None
    notes: Sequence[str] = ()  # sentences on lids that are missing from it

    @classmethod
    def of(cls, study: Study, records: Sequence[Record], grade_model: GradeModel | None = None) -> "Cohort":
        """Takes the records that count, with the measurements that the study has kept. It measures nothing itself."""
        counted = [record for record in records if record.is_counted]
        versions = [record.version for record in counted]
        with study.reading() as db:
            figures = kept_figures(db, versions)
        undated_spares = sum(record.spare and record.details.visit_day is None for record in records)
        return cls(counted, figures, grade_model, has_mixed_rules(study, versions), undated_spares)

    def at(self, visits_by: str, visit: str | None) -> "Cohort":
        """Returns the cohort with its visits told by another column, or narrowed to one visit."""
        if (visits_by, visit) == (self.visits_by, self.visit):
            return self  # with all that it has cached
        return replace(self, visits_by=visits_by, visit=visit)

    @property
    def unmeasured(self) -> list[Version]:
        return [record.version for record, figures in zip(self.records, self.figures, strict=True) if figures is None]

    @cached_property
    def case_ids(self) -> Array:
        return np.array([record.case_id for record in self.records], int)

    @cached_property
    def subjects(self) -> Array:
        """Each lid's subject, as a number from 0. A lid whose subject is unknown counts as a subject by itself."""
        keys = [record.details.subject or record.case_id for record in self.records]
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        return np.array([numbers[key] for key in keys], int)

    @cached_property
    def measures(self) -> dict[str, str]:
        """The names of the measured columns, by heading.

        Sizes are offered in millimetres if any lid's scale is known, and in pixels if any lid's is not.
        """
        scaled = [record.details.mm_per_pixel is not None for record in self.records]
        usable = []
        if any(scaled):
            usable += in_units(LID_MEASURES, scaled=True)
        if not scaled or not all(scaled):
            usable += in_units(LID_MEASURES, scaled=False)
        return {column.heading: column.name for column in LID_MEASURES if column in usable}

    @cached_property
    def lab_columns(self) -> dict[str, list[str]]:
        """The columns that the lab supplied, as text, by heading. An unknown value is empty."""
        all_details = [record.details for record in self.records]
        columns = {
            GRADE_BY_EYE: [_as_text(details.clinician_grade) for details in all_details],
            "Eye": [_as_text(details.eye) for details in all_details],
            "Lid": [_as_text(details.lid) for details in all_details],
            "Device": [_as_text(details.device) for details in all_details],
        }
        if any((record.visit_number or 0) > 1 for record in self.records):
            columns[VISIT_NUMBER] = [_as_text(record.visit_number) for record in self.records]
        for name in fact_names(self.records):
            columns[name] = [details.facts.get(name, "") for details in all_details]
        return {heading: texts for heading, texts in columns.items() if any(texts)}

    @cached_property
    def lab_numbers(self) -> dict[str, LabNumbers]:
        """Those of the lab's columns that hold numbers, by heading."""
        read = {heading: read_numbers(heading, texts) for heading, texts in self.lab_columns.items()}
        return {heading: numbers for heading, numbers in read.items() if numbers is not None}

    @cached_property
    def numeric_headings(self) -> list[str]:
        """The headings of the measurements, of the suggested grade, and of the lab's columns of numbers."""
        suggested = [SUGGESTED_GRADE] if self.grade_model else []
        return [*self.measures, *suggested, *self.lab_numbers]

    def numbers(self, heading: str) -> Array:
        """Returns a numeric column, or its `change_in`. It has NaN where a value is unknown."""
        originals = {change_in(original): original for original in self.numeric_headings}
        if heading in originals:
            values = self._at_all_visits(originals[heading]) - self.at_baseline(originals[heading])
        else:
            values = self._at_all_visits(heading)
        return np.where(self.is_chosen, values, np.nan)

    def at_baseline(self, heading: str) -> Array:
        """Returns the value that each lid had at the first visit. It is NaN for the lids of that visit itself."""
        return np.where(self._baseline_rows >= 0, self._at_all_visits(heading)[self._baseline_rows], np.nan)

    def as_at_baseline(self, values: Array) -> Array:
        """Returns a column of numbers or words with each lid's value at the first visit, where that is known."""
        at_first = values[self._baseline_rows]
        return np.where((self._baseline_rows >= 0) & has_value(at_first), at_first, values)

    def notes_on(self, *headings: str) -> list[str]:
        """Returns sentences that say what was done with any cells of these columns that are no plain numbers."""
        notes = []
        for heading, numbers in self.lab_numbers.items():
            if heading in headings or change_in(heading) in headings:
                notes += numbers.notes
        return notes

    def _at_all_visits(self, heading: str) -> Array:
        if heading in self.lab_numbers:
            return self.lab_numbers[heading].values
        values: list[float | None] = []
        for record, figures in zip(self.records, self.figures, strict=True):
            if heading in self.measures:
                values.append(figure_for_column(figures or {}, self.measures[heading], record.details.mm_per_pixel))
            else:
                values.append(self._suggested_grade(record, figures or {}))
        return np.array(values, float)  # None becomes NaN.

    def _suggested_grade(self, record: Record, figures: Figures) -> int | None:
        signs = kept_signs(figures)
        if self.grade_model is None or signs is None or record.details.lid is None:
            return None
        return self.grade_model.suggest(signs, record.details.lid).grade

    def groups(self, heading: str) -> tuple[Array, list[str]]:
        """Groups the lids by one of the lab's columns.

        Returns the name of each lid's group, which is empty where it is unknown, and the groups' names in order.
        """
        if heading == self.visits_by:
            labels, names = self.visits
        elif heading in self.lab_numbers:
            labels, names = _groups_of_numbers(np.where(self.is_chosen, self.lab_numbers[heading].values, np.nan))
        else:
            labels, names = _groups_of_words(self.lab_columns[heading])
        return np.where(self.is_chosen, labels, ""), names

    @cached_property
    def visit_headings(self) -> list[str]:
        """The headings of the columns that may name visits: they have few values, and vary within one lid."""
        headings = []
        for heading, texts in self.lab_columns.items():
            pairs = {(site, text) for site, text in zip(self._sites, texts, strict=True) if text and None not in site}
            varies = len(pairs) > len({site for site, _ in pairs})
            if heading == VISIT_NUMBER or (varies and heading not in OF_ONE_LID and len(set(texts)) <= MAX_VISITS):
                headings.append(heading)
        return sorted(headings, key=lambda heading: heading != VISIT_NUMBER)

    @cached_property
    def visits(self) -> tuple[Array, list[str]]:
        """The name of each lid's visit, which is empty where it is unknown, and the visits' names in order of time."""
        labels, names = _groups_of_words(self.lab_columns.get(self.visits_by, [""] * len(self.records)))
        if self.visits_by in self.lab_numbers:
            numbers = dict(zip(labels.tolist(), self.lab_numbers[self.visits_by].values.tolist(), strict=True))
            return labels, sorted((name for name in names if np.isfinite(numbers[name])), key=numbers.__getitem__)
        days = self._days_since_first_visit

        def time_order(name: str) -> tuple[object, ...]:
            known_days = days[(labels == name) & np.isfinite(days)]
            usual_day = np.median(known_days) if len(known_days) else np.inf
            return not name.casefold().startswith(_EARLY_WORDS), usual_day, natural_order(name)

        return labels, sorted(names, key=time_order)

    @property
    def _days_since_first_visit(self) -> Array:
        dates = [record.details.visit_day for record in self.records]
        days = np.array([day.toordinal() if day else np.nan for day in dates], float)
        first_days = np.full(len(days), np.inf)  # by subject, of whom there are no more than lids
        np.fmin.at(first_days, self.subjects, days)
        return np.asarray(days - first_days[self.subjects])

    @cached_property
    def _sites(self) -> list[tuple[object, ...]]:
        """Each lid's subject, eye and side, which are the same at each of its visits."""
        return [(record.details.subject, record.details.eye, record.details.lid) for record in self.records]

    @cached_property
    def is_chosen(self) -> Array:
        """Whether each lid is of the chosen visit. With none chosen, all are."""
        labels, _ = self.visits
        return np.ones(len(labels), bool) if self.visit is None else np.asarray(labels == self.visit)

    @cached_property
    def _baseline_rows(self) -> Array:
        """For each lid of a later visit, the row of the same lid at the first visit. It is -1 if there is not one."""
        labels, names = self.visits
        first_rows: dict[object, int] = {}
        sites = self._sites
        for row, site in enumerate(sites):
            if names and labels[row] == names[0] and None not in site:
                first_rows[site] = -1 if site in first_rows else row
        is_later = np.isin(labels, names[1:])
        return np.array(
            [first_rows.get(site, -1) if later else -1 for site, later in zip(sites, is_later, strict=True)], int
        )


def has_value(column: Array) -> Array:
    """Tells which cells of a column of numbers or of words are known."""
    return np.asarray(np.isfinite(column) if column.dtype == float else column != "")


def change_in(heading: str) -> str:
    """Returns the heading of a column's change from baseline, within each lid."""
    return f"{heading}, change from baseline"


def _as_text(value: object) -> str:
    return "" if value is None else str(value)


def _groups_of_words(texts: Sequence[str]) -> tuple[Array, list[str]]:
    """Makes a group of each word. Words that differ only in case are one group, under the first spelling."""
    first_spellings: dict[str, str] = {}
    labels = [first_spellings.setdefault(text.casefold(), text) for text in texts]
    return np.array(labels, str), sorted(set(labels) - {""}, key=str.casefold)


def _groups_of_numbers(numbers: Array) -> tuple[Array, list[str]]:
    """Makes a group of each value or, where there are many different values, splits them at their median."""
    known = np.isfinite(numbers)
    distinct = np.unique(numbers[known])
    if len(distinct) <= MAX_NUMERIC_GROUPS:
        labels = [f"{number:g}" if np.isfinite(number) else "" for number in numbers]
        return np.array(labels, str), [f"{number:g}" for number in distinct]

    # A median that is also the largest value would leave the upper group empty.
    threshold = min(float(np.nanmedian(numbers)), distinct[-2])
    lower = f"{threshold:g} or less"
    upper = f"over {threshold:g}"
    halves = np.where(numbers > threshold, upper, lower)
    return np.where(known, halves, ""), [lower, upper]
