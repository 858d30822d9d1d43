"""What can be asked of a cohort, and which analysis answers each question."""

from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import compress
from typing import NamedTuple

import numpy as np

from meibodesk.formats.charts import Chart
from meibodesk.study.folder import Study
from meibodesk.study.terms import Status
from meibodesk.wording import count_of
from meibodesk.workflows.cohorts import agreement, baseline, charts, comparisons
from meibodesk.workflows.cohorts.cohort import VISIT_NUMBER, Cohort
from meibodesk.workflows.cohorts.raters import Raters
from meibodesk.workflows.cohorts.result_parts import TOO_FEW_LIDS
from meibodesk.workflows.lids.measuring import GLANDS_PARTLY_TRACED, GLANDS_UNSEPARATED, Version
from meibodesk.workflows.lids.mixed_rules import MIXED_RULES

NEEDS_COLUMN = "Import a table with a column for each subject, such as age or a symptom score."
NEEDS_RATERS = "Choose a measurement and two raters: annotators, a model or imported masks."
BEING_MEASURED = "Some are still being measured."
NOT_DRAWN = (
    "The outlines that it needs are not drawn or, with Only approved outlines, not approved. "
    "Case › Pre-draw what is undrawn adds those that are missing, for you to approve."
)
NEEDS_PRESS = "Press Find out. The answer is cross-validated by subject, and takes a while."


class ChartKind(StrEnum):
    """The charts that the Cohort page offers."""

    HISTOGRAM = "Histogram"
    SCATTER = "Scatter plot"
    GROUPS = "Compare groups"
    OVER_TIME = "Compare arms over time"
    BASELINE = "Baseline characteristics"
    AGREEMENT = "Agreement of two raters"
    BY_EYE = "Agreement with grades by eye"
    PREDICTORS = "What predicts this column?"
    GHOSTS = "What marks a ghost?"


# These kinds are slow, so they run as a job, and only when the user presses the button.
RANKING_KINDS = (ChartKind.PREDICTORS, ChartKind.GHOSTS)


@dataclass(frozen=True)
class Question:
    """A kind of chart with its settings. Columns are named by their headings, as `Cohort` lists them."""

    kind: ChartKind
    measure: str
    against: str = ""
    lab_column: str | None = None  # which gives the groups, the arms, or what is to be predicted
    adjusted_for: tuple[str, ...] = ()
    raters: tuple[str, str] = ("", "")
    visits_by: str = VISIT_NUMBER
    visit: str | None = None


class Answer(NamedTuple):
    """A chart, sentences on the lids that it is of, and the versions that it lacks until they have been measured."""

    chart: Chart
    scope: str
    unmeasured: list[Version]


def answer(study: Study, cohort: Cohort, question: Question, raters: Raters | None = None) -> Answer:
    """Works out any chart but a ranking, for which it only gives advice. Agreement of two raters needs `raters`."""
    cohort = cohort.at(question.visits_by, question.visit)
    if question.kind is ChartKind.AGREEMENT and raters:
        return _agreement_of_raters(study, cohort, question, raters)
    chart = _chart(cohort, question)
    if chart is TOO_FEW_LIDS:
        chart = Chart(findings=[*chart.findings, *_why_too_few(cohort, question.measure)])
    return Answer(chart, _scope_text(cohort), [])


def _why_too_few(cohort: Cohort, measure: str) -> list[str]:
    if cohort.unmeasured:
        return [BEING_MEASURED]
    if cohort.records and measure in cohort.measures and np.isnan(cohort.numbers(measure)).all():
        return [f"No lid has {measure}. {NOT_DRAWN}"]
    return []


def _chart(cohort: Cohort, question: Question) -> Chart:
    column = question.lab_column
    match question.kind:
        case ChartKind.HISTOGRAM:
            return charts.histogram(cohort, question.measure)
        case ChartKind.SCATTER:
            return charts.scatter(cohort, question.against, question.measure)
        case ChartKind.GROUPS if column:
            return comparisons.by_group(cohort, question.measure, column, question.adjusted_for)
        case ChartKind.OVER_TIME:
            return comparisons.arms_over_time(cohort, question.measure, column, question.adjusted_for)
        case ChartKind.BASELINE:
            return baseline.baseline_table(cohort, column)
        case ChartKind.BY_EYE:
            return agreement.against_grades_by_eye(cohort)
    needs_column = question.kind is not ChartKind.GHOSTS and not column
    return Chart(findings=[NEEDS_COLUMN if needs_column else NEEDS_PRESS])


def _agreement_of_raters(study: Study, cohort: Cohort, question: Question, raters: Raters) -> Answer:
    first_rater, second_rater = question.raters
    if first_rater == second_rater or question.measure not in cohort.measures:
        return Answer(Chart(findings=[NEEDS_RATERS]), _scope_text(cohort), [])
    records = list(compress(cohort.records, cohort.is_chosen))
    first_records, second_records = raters.paired(records, first_rater, second_rater)
    first = Cohort.of(study, first_records)
    second = Cohort.of(study, second_records)
    if question.measure not in first.measures:  # such as millimetres, where none of their lids has a scale
        return Answer(TOO_FEW_LIDS, _scope_text(cohort), [])
    chart = agreement.bland_altman(first, second, question.measure, question.raters)
    if shared_starts := raters.count_shared_starts(first_records, second_records):
        caution = f"In {count_of(shared_starts, 'lid')} both began from the same outlines, which inflates agreement."
        chart = replace(chart, findings=[*chart.findings, caution])
    return Answer(chart, _scope_text(cohort), first.unmeasured + second.unmeasured)


def _scope_text(cohort: Cohort) -> str:
    """Returns sentences that say how many lids the charts show, and what weakens them."""
    records = list(compress(cohort.records, cohort.is_chosen))
    at_visit = f" at visit '{cohort.visit}'" if cohort.visit else ""
    sentences = [f"{count_of(len(records), 'lid')}{at_visit}, without spare retakes and the excluded."]
    if unapproved := sum(record.status != Status.APPROVED for record in records):
        sentences.append(f"{unapproved:,} are not fully approved.")
    if doubted := sum(bool(record.doubt) for record in records):
        sentences.append(f"{doubted:,} of the drawings {'is' if doubted == 1 else 'are'} doubted.")
    measured = [figures for figures in compress(cohort.figures, cohort.is_chosen) if figures]
    if unseparated := sum(bool(figures.get(GLANDS_UNSEPARATED)) for figures in measured):
        sentences.append(f"In {unseparated:,} the glands are not separated, so their counts and sizes are of pieces.")
    if partly_traced := sum(bool(figures.get(GLANDS_PARTLY_TRACED)) for figures in measured):
        sentences.append(f"In {partly_traced:,} the glands are traced in only a part of the lid, so they count fewer.")
    if without_subject := sum(record.details.subject is None for record in records):
        sentences.append(f"The subject of {without_subject:,} is unknown, which makes intervals too narrow.")
    if unmeasured := len(cohort.unmeasured):
        sentences.append(f"{unmeasured:,} are yet to be measured.")
    if cohort.undated_spares:
        undated = count_of(cohort.undated_spares, "undated picture")
        sentences.append(f"Left out as retakes: {undated}. If they are of other visits, give them dates.")
    if cohort.has_mixed_rules:
        sentences.append(MIXED_RULES)
    return " ".join([*sentences, *cohort.notes])
