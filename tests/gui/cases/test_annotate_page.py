"""The list of cases and the Details tab."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from meibodesk.study.terms import Status
from tests.support.lab import LEAD, add_case, editor_of, every_case


def test_a_and_d_step_through_the_cases_that_the_search_leaves(user):
    user.presses("D", "D", "D", "A")
    assert user.desk.case_id == 2
    user.presses("Ctrl+F", "D", "3", "Return")
    assert user.page.cases.rows.ids == [3]
    assert user.desk.editor.case.id == 3
    assert {case.status for case in every_case(user.desk.study)} == {Status.PREDRAWN}


def test_a_case_that_arrives_gets_a_row_whose_name_cannot_be_typed_over(user):
    add_case(user.desk.study, name="late.png")
    user.desk.refresh()
    rows, view = user.page.cases.rows, user.page.cases.view
    assert rows.rowCount() == 4
    assert rows.index(3).data() == "late.png"

    middle = view.visualRect(rows.index(3)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=middle)
    QTest.mouseDClick(view.viewport(), Qt.MouseButton.LeftButton, pos=middle)
    assert user.desk.editor.case.name == "late.png"
    assert view.state() is not view.State.EditingState


def test_the_queue_can_put_the_least_sure_first(user):
    for _ in range(2):
        QTest.keyClick(user.page.cases.bar.order, Qt.Key.Key_Down)
    assert user.page.cases.rows.ids == [3, 2, 1]


def test_details_are_saved_and_a_scale_brings_millimetres(user, study):
    details = user.page.details
    user.page.tabs.setCurrentWidget(details)
    for name, text in (("subject", "S-1"), ("mm_per_pixel", "0,05"), ("visit_day", "03/04/2025")):
        user.types(details.typed[name], text)
        user.presses("Return")
    saved = editor_of(study, LEAD).case
    assert saved.details.subject == "S-1"
    assert saved.details.visit_day is None  # the date is ambiguous
    assert saved.status is Status.PREDRAWN
    assert any("04 March 2025 or 03 April 2025" in label.text() for label in details.findChildren(QLabel))
    assert user.reads("Mean length") == "8.50 mm"
