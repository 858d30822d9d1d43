"""A researcher uses the Cohort page."""

from datetime import date

import pytest
import shapely
from openpyxl import load_workbook
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from meibodesk.layers import Layer
from meibodesk.lids.terms import Eye
from meibodesk.study.assignments import BlindStart
from tests.gui.user import LEFT
from tests.support.lab import FIRST, LEAD, SECOND, add_case, add_cohort, assign_blind, editor_of, lid_of, without_gland


@pytest.fixture
def researcher(start, study):
    """The lab lead, at the Cohort page of ten subjects. A second rater has deleted a gland from six of the lids."""
    add_cohort(study, 10)
    for case_id in range(1, 7):
        editor = editor_of(study, FIRST, case_id)
        editor.apply("Delete", without_gland(editor.annotation))
    user = start().opens(study, LEAD)
    user.presses("Ctrl+3")
    user.waits()
    return user


def first_row(page, table=0):
    view = page.tables.views[table]
    return [view.item(0, column).text() for column in range(view.columnCount() - 1)]


def test_the_cohort_page_charts_ranks_and_opens_a_case(researcher, tmp_path, monkeypatch):
    user = researcher
    page = user.window.pages["cohort"]
    assert first_row(page)[:3] == ["20", "10", "27.0"]

    user.chooses(page.settings.kind, "Agreement of two raters")
    user.chooses(page.settings.measure, "Glands")
    assert first_row(page)[:2] == ["Bias", "-1.00"]
    assert "inflates agreement" in page.findings.text()

    user.chooses(page.settings.kind, "What predicts this column?")
    user.chooses(page.settings.lab_column, "age")
    user.pushes("Find out")
    user.waits()
    assert "by chance" in page.findings.text()
    assert "By plain regression" in page.findings.text()
    assert page.tables.views[-1].rowCount() == 8

    user.chooses(page.settings.kind, "Scatter plot")
    user.chooses(page.settings.measure, "age")
    figure = tmp_path / "scatter.svg"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(figure), ""))
    user.pushes("Save figure")
    assert "Pearson" in figure.read_text("utf-8")

    (dots,) = page.plot.chart.series
    on_ninth_lid = page.plot.on_screen(dots.x[8], dots.y[8])
    QTest.mouseClick(page.plot.viewport(), LEFT, pos=on_ninth_lid.toPoint())
    assert user.page.isVisible()
    assert user.desk.editor.case.details.subject == "P4"


def test_a_slow_result_does_not_replace_a_chart_that_was_chosen_since(researcher):
    user = researcher
    page = user.window.pages["cohort"]
    histogram_findings = page.findings.text()
    user.chooses(page.settings.kind, "Agreement of two raters")

    # A result is delivered by the event loop, which does not run between these keys.
    QTest.keyClick(page.settings.kind, Qt.Key.Key_Home)
    QTest.keyClick(page.settings.kind, "a")
    assert page.settings.kind.currentText() == "Agreement of two raters"
    QTest.keyClick(page.settings.kind, Qt.Key.Key_Home)
    user.waits()
    assert page.findings.text() == histogram_findings

    user.chooses(page.settings.kind, "What predicts this column?")
    user.chooses(page.settings.lab_column, "age")
    user.pushes("Find out")
    user.chooses(page.settings.kind, "Histogram")
    assert page.findings.text() == histogram_findings
    assert len(page.tables.views) == 1


def test_arms_are_compared_over_time_and_the_tables_copy_and_export(start, study, tmp_path, monkeypatch):
    for subject in range(8):
        arm = ("control", "=treated")[subject % 2]
        for year in (2024, 2025):
            rise = (year - 2024) * (20 * (subject % 2) + subject // 2)  # in pixels, each of which is half a point
            lid = lid_of(atrophy=shapely.box(20, 200 - rise, 380, 220))
            facts = {"arm": arm, "age": str(30 + subject**2)}
            add_case(study, lid, subject=f"S{subject}", eye=Eye.RIGHT, visit_day=date(year, 1, 1), facts=facts)
    user = start().opens(study, LEAD)
    user.presses("Ctrl+3")
    user.waits()
    page = user.window.pages["cohort"]
    settings = page.settings

    user.chooses(settings.visit, "1")
    assert first_row(page)[:2] == ["8", "8"]
    user.chooses(settings.kind, "Compare arms over time")
    user.chooses(settings.arms, "arm")
    assert first_row(page, table=1)[:3] == ["2", "control less =treated", "-10.0"]

    (age,) = settings.adjustments.findItems("age", Qt.MatchFlag.MatchExactly)
    settings.adjustments.setCurrentItem(age)
    QTest.keyClick(settings.adjustments, Qt.Key.Key_Space)
    user.waits()
    assert "adjusted for: age" in page.findings.text()

    user.pushes("Copy tables")
    assert "2\t'=treated\t4\t4\t10\t10.75\t" in QGuiApplication.clipboard().text()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "results.xlsx"), ""))
    user.pushes("Save tables")
    assert load_workbook(tmp_path / "results.xlsx").sheetnames == ["Change from baseline", "Differences", "Notes"]

    user.chooses(settings.kind, "Baseline characteristics")
    assert first_row(page) == ["Subjects", "8", "4", "4"]


def test_a_blind_reader_is_shown_nothing_of_the_lids_that_they_read(researcher, study):
    assign_blind(study, [1, 2], [FIRST.name, SECOND.name], BlindStart.EMPTY)
    user = researcher.opens(study, SECOND)
    user.presses("Ctrl+3")
    user.waits()
    page = user.window.pages["cohort"]
    assert {record.case_id for record in page.cohort.records} == set(range(3, 21))
    assert "2 lids that you are annotating blind" in page.scope.text()


def test_the_export_starts_from_the_charts_lids_and_an_empty_chart_says_why(researcher):
    user = researcher
    page = user.window.pages["cohort"]
    user.pushes("Copy tables")
    assert user.told == "Copied the tables."

    editor_of(user.desk.study, LEAD, 20).approve([Layer.EYELID, Layer.GLANDS])
    page.settings.approved_only.setChecked(True)
    user.waits()
    assert "No lid has Atrophy (%)" in page.findings.text()

    def look(dialog):
        assert dialog.approved.isChecked()
        dialog.de_identify.setChecked(True)
        assert "de-identified" in dialog.out.path.name

    with user.answers("Cancel", look):
        user.pushes("Export tables for analysis")
