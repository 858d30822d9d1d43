"""A cohort follows the study, and its charts give their figures."""

from dataclasses import replace
from datetime import date

import pytest
import shapely

from meibodesk.layers import Layer
from meibodesk.lids.annotation import Extent
from meibodesk.lids.terms import Eye
from meibodesk.workflows.clinic.visits import choose_take
from meibodesk.workflows.cohorts import agreement, charts, comparisons
from meibodesk.workflows.cohorts.cohort import Cohort
from meibodesk.workflows.cohorts.questions import ChartKind, Question, answer
from meibodesk.workflows.cohorts.records import grade_model_for, records_of
from meibodesk.workflows.jobs.requests import Measure
from tests.support.lab import LEAD, add_case, add_cohort, editor_of, finish, lid_of, without_gland


def measured_cohort(study):
    finish(study, Measure(Cohort.of(study, records_of(study)).unmeasured))
    return Cohort.of(study, records_of(study))


def test_a_cohort_follows_edits_and_has_one_take_of_each_lid(any_study):
    add_cohort(any_study, 2)
    add_case(any_study, subject="P0", eye=Eye.RIGHT, visit_day=date(2025, 3, 25))  # A retake of case 1.
    assert measured_cohort(any_study).numbers("Atrophy (%)").tolist() == [10, 40, 40, 0]

    choose_take(any_study, 1)
    editor_of(any_study, LEAD, 2).set_details(excluded="blinked")
    editor = editor_of(any_study, LEAD, 3)
    editor.apply("Delete", without_gland(editor.annotation))

    cohort = measured_cohort(any_study)
    assert cohort.case_ids.tolist() == [1, 3, 4]
    assert cohort.numbers("Glands").tolist() == [5, 4, 5]


def test_a_chart_says_in_how_many_lids_a_count_of_glands_means_something_else(study):
    def scope():
        return answer(study, measured_cohort(study), Question(ChartKind.HISTOGRAM, "Glands")).scope

    add_case(study)
    assert "glands" not in scope()
    glands = lid_of().layers[Layer.GLANDS]
    for tracing in (replace(glands, separated=False), replace(glands, separated=False, extent=Extent.CENTRAL)):
        add_case(study, lid_of().with_layer(Layer.GLANDS, tracing))
    assert "In 2 the glands are not separated" in scope()
    assert "In 1 the glands are traced in only a part of the lid" in scope()


def test_charts_give_their_figures_and_the_cases_behind_them(study):
    add_cohort(study, 8)
    cohort = measured_cohort(study)

    (bars,) = charts.histogram(cohort, "Meiboscore").series
    assert list(bars.y) == [8, 8]
    assert bars.cases[0][:3] == [1, 2, 5]

    means, differences = comparisons.by_group(cohort, "Atrophy (%)", "group").tables
    assert means.texts[0] == ["A", "8", "4", "11.5", "9.4", "13.6"]
    assert differences.texts[0][:2] == ["B less A", "30.0"]

    pearson, spearman = charts.scatter(cohort, "Atrophy (%)", "Atrophy area (px)").tables[0].rows
    assert (pearson[3], spearman[3]) == pytest.approx((1, 1))

    _, age_groups = cohort.groups("age")
    assert age_groups == ["23.5 or less", "over 23.5"]


def test_kappa_against_grades_by_eye(study):
    for number, (atrophy_top, by_eye) in enumerate([(200, 1), (200, 1), (200, 2), (130, 2), (130, 2), (130, 1)]):
        lid = lid_of(atrophy=shapely.box(20, atrophy_top, 380, 220))  # a meiboscore of 1, or of 2
        add_case(study, lid, subject=f"S{number}", clinician_grade=by_eye)
    finish(study, Measure(Cohort.of(study, records_of(study)).unmeasured))
    cohort = Cohort.of(study, records_of(study), grade_model_for(study, None))
    kappas, counts, _ = agreement.against_grades_by_eye(cohort).tables
    of_meiboscore, of_suggested = kappas.rows
    assert of_meiboscore[:4] == ["Meiboscore", 6, 6, pytest.approx(1 / 3)]
    assert of_suggested[:2] == ["Suggested grade", 6]
    assert counts.rows[1] == ["By eye 1", 0, 2, 1, 0]


def test_visits_are_numbered_before_any_lid_is_left_out(study):
    for year in (2024, 2025):
        add_case(study, subject="S", eye=Eye.RIGHT, visit_day=date(year, 1, 1))
    editor_of(study, LEAD, 2).approve()
    assert [record.visit_number for record in records_of(study, approved_only=True)] == [2]
