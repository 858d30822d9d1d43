"""Scans on the Visit and the Cohort page."""

from datetime import date

import pytest

from meibodesk.gui.clinic.visit_page import VisitPage
from meibodesk.gui.cohorts.cohort_page import CohortPage
from tests.gui.user import JOB_TIMEOUT_MS
from tests.support.lab import LEAD, add_case
from tests.support.synthetic_jaws import add_visit_of_jaws


@pytest.fixture
def user(start, study, monkeypatch):
    """A lead, in a study of one subject's two visits and another's one."""
    monkeypatch.setattr("PySide6.QtGui.QOpenGLContext.create", lambda _: False)
    add_visit_of_jaws(study, "S1", date(2024, 1, 5), lower_scale=0.8)
    add_visit_of_jaws(study, "S1", date(2025, 1, 5), lower_scale=0.8)
    add_visit_of_jaws(study, "S2", date(2024, 3, 1), lower_scale=1)
    return start().opens(study, LEAD)


def turns_to(user, page_class, key):
    user.presses(key)
    user.waits()
    page = user.window.findChild(page_class)
    assert page.isVisible()
    return page


def cells_of(table):
    columns = range(table.columnCount())
    return [[table.item(row, column).text() for column in columns] for row in range(table.rowCount())]


def test_the_visit_page_shows_a_subjects_scans_and_opens_one(user):
    page = turns_to(user, VisitPage, "Ctrl+2")
    assert page.jaws.isVisible()
    rows = cells_of(page.jaws.scans.table)
    assert [row[2] for row in rows] == ["2024-01-05"] * 2 + ["2025-01-05"] * 2
    assert [float(row[-2]) for row in rows] == pytest.approx([80] * 4, abs=0.5)
    assert all("2025" in title.text() for title in page.jaws.titles.values())
    user.picks_row(page.jaws.scans.table, 3)
    assert user.desk.scan.case.name == "S1 2025-01-05 lower.ply"


def test_the_cohort_page_counts_each_subject_once_and_follows_the_study(user, study):
    page = turns_to(user, CohortPage, "Ctrl+3")
    assert page.jaws.isVisible()
    assert page.jaws.scans.table.rowCount() == 6
    _, subjects, mean, _ = next(row for row in cells_of(page.jaws.summary) if row[0] == "Bolton, overall (%)")
    assert (subjects, float(mean)) == ("2", pytest.approx(90, abs=0.5))

    add_visit_of_jaws(study, "S3", date(2024, 4, 1))
    user.desk.refresh()
    user.qtbot.waitUntil(lambda: page.jaws.scans.table.rowCount() == 8, timeout=JOB_TIMEOUT_MS)


def test_a_subject_with_lids_and_scans_has_both(user, study):
    add_case(study, subject="S1", visit_day=date(2024, 1, 5))
    user.desk.refresh()
    page = turns_to(user, VisitPage, "Ctrl+2")
    assert [page.tabs.isTabVisible(index) for index in range(3)] == [True] * 3
