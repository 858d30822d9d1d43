"""Making one drawing of two readings, in the window."""

import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from meibodesk.study.assignments import BlindStart
from meibodesk.study.terms import Status
from tests.gui.user import LEFT
from tests.support.lab import FIRST, LEAD, SECOND, assign_blind, editor_of, every_case, without_gland


@pytest.fixture
def lead(user, study):
    """The lead, at a lid whose first reader has deleted glands 1 and 2, and whose second has deleted gland 5."""
    assign_blind(study, [1], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
    for reader, places, grade in ((FIRST, (0, 0), 1), (SECOND, (4,), 2)):
        editor = editor_of(study, reader)
        for place in places:
            editor.apply("Delete", without_gland(editor.annotation, place))
        editor.set_details(clinician_grade=grade)
        editor.submit()
    return user.opens(study, LEAD)


def middles_of(glands):
    return [gland.outline.centroid.x for gland in glands]


def test_the_lead_takes_glands_from_either_by_key_and_by_click_and_then_approves(lead, study):
    def settle(dialog):
        buttons = dialog.findChild(QDialogButtonBox)
        assert dialog.summary.text() == "3 disagreements, 3 still to decide."
        QTest.keyClick(dialog.windowHandle(), "1")
        QTest.keyClick(dialog.windowHandle(), "2")
        lead.pushes("Settle", buttons)
        assert dialog.isVisible()  # one is not decided

        pane = dialog.panes.sides[0]
        QTest.mouseClick(pane, LEFT, pos=pane.view.map(QPointF(320, 100)).toPoint())
        lead.pushes("Settle", buttons)
        assert dialog.isVisible()  # nor is the grade
        dialog.grades.setCurrentText("2 (second)")

    assert lead.page.verdict.finish.text().startswith("Compare and settle")
    with lead.answers("Settle", settle):
        lead.presses("Return")
    assert middles_of(lead.glands) == [140, 200, 260, 320]
    lead.presses("Return")
    case = every_case(study)[0]
    assert (case.status, case.is_unsettled, case.details.clinician_grade) == (Status.APPROVED, False, 2)
    assert middles_of(editor_of(study, FIRST).annotation.glands) == [140, 200, 260, 320]


def test_taking_everything_from_one_reader_settles_on_that_very_version(lead, study):
    version_id = editor_of(study, SECOND).head.revision_id

    def take_all(dialog):
        dialog.settlement.take_layer(None, 1)
        dialog.grades.setCurrentIndex(1)

    with lead.answers("Settle", take_all):
        lead.presses("Return")
    assert every_case(study)[0].current_id == version_id


def test_nothing_is_settled_if_a_reader_edits_while_the_dialog_is_open(lead, study):
    def take_all_too_late(dialog):
        lead.pushes("first (1)", dialog)
        dialog.settlement.take_layer(None, 0)
        dialog.grades.setCurrentIndex(1)
        editor = editor_of(study, SECOND)
        editor.apply("Delete", without_gland(editor.annotation))

    with lead.is_refused(), lead.answers("Settle", take_all_too_late):
        lead.presses("Return")
    assert every_case(study)[0].is_unsettled


def test_enter_on_the_sheet_settles_a_case_that_is_selected_alone(lead, study):
    lead.presses("Ctrl+G")
    lead.page.cases.select([1])
    with lead.answers("Cancel", lambda dialog: dialog.settlement):
        lead.pushes("Settle")
