"""What stands between Enter and a submitted or approved lid, and where Enter goes next."""

import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from meibodesk.study.terms import Status
from meibodesk.workflows.selection.dealing import Deal
from tests.gui.user import LEFT
from tests.support.lab import FIRST, LEAD, SECOND, add_case, deal, editor_of


def listed(user):
    concerns = user.page.concerns
    if not concerns.isVisible():
        return []
    return [concerns.list.item(row).text() for row in range(concerns.list.count())]


def status_of(study, case_id):
    return editor_of(study, LEAD, case_id).case.status


def delete_eyelid(user):
    user.presses("2", "X")
    user.clicks((50, 100))


def test_a_clean_lid_takes_one_key(user, study):
    user.presses("Return")
    assert status_of(study, 1) is Status.APPROVED
    assert user.desk.case_id == 2


@pytest.mark.parametrize("action", ["finish", "submit", "approve_layers", "overrule"])
def test_a_lid_without_an_eyelid_is_held_back_however_it_is_passed_on(user, study, action):
    delete_eyelid(user)
    user.window.commands[action].trigger()
    assert listed(user) == ["There is no eyelid. Draw it, or mark the image ungradable."]
    assert status_of(study, 1) is Status.IN_PROGRESS


def test_enter_never_overrules_but_ctrl_enter_does(user, study):
    delete_eyelid(user)
    user.presses("Return", "Return", "Return")
    assert status_of(study, 1) is Status.IN_PROGRESS
    user.presses("Ctrl+Return")
    assert status_of(study, 1) is Status.APPROVED
    assert user.desk.case_id == 2
    assert listed(user) == []


def test_enter_goes_from_spot_to_spot_and_the_list_shrinks_as_they_are_mended(user, study):
    user.presses("P")
    user.drags((100, 205), (116, 205), (116, 238), (100, 238))
    user.presses("N")
    with user.says("Is this a ghost?"):
        user.clicks((320, 60))
    user.presses("+", "+", "+", "+", "Return")
    assert listed(user) == ["Gland 6 reaches outside the eyelid.", f"Open comment by {LEAD.name}: Is this a ghost?"]

    canvas = user.lids.canvas
    assert canvas.rect().contains(canvas.view.map(QPointF(108, 230)).toPoint())
    user.presses("Return")
    assert canvas.rect().contains(canvas.view.map(QPointF(320, 60)).toPoint())
    user.presses("Return", "Del")  # back at the gland, which is selected
    assert len(listed(user)) == 1
    assert len(user.glands) == 5


def test_what_was_held_back_for_one_case_is_not_done_to_the_next(user, study):
    delete_eyelid(user)
    user.presses("Return", "D")
    delete_eyelid(user)
    user.presses("Ctrl+Return")
    assert [status_of(study, case_id) for case_id in (1, 2)] == [Status.IN_PROGRESS] * 2


def test_enter_passes_over_finished_cases_and_comes_round_to_those_left_behind(start, study):
    for _ in range(4):
        add_case(study)
    editor_of(study, FIRST, 3).submit()
    user = start().opens(study, FIRST)
    user.presses("D")
    visited = []
    for _ in range(3):
        user.presses("Return")
        visited.append(user.desk.case_id)
    assert visited == [4, 1, 1]
    assert user.told.endswith("No other case in the list waits for you.")


def test_a_lead_is_taken_to_what_is_submitted_and_not_to_what_they_sent_back(start, study):
    for _ in range(4):
        add_case(study)
    editor_of(study, LEAD, 2).approve()
    for case_id in (3, 4):
        editor_of(study, FIRST, case_id).submit()
    editor_of(study, LEAD, 3).send_back("")
    user = start().opens(study, LEAD)
    user.presses("Return")
    assert user.desk.case_id == 4


def test_a_right_click_on_a_row_offers_what_can_be_done_to_it(user):
    view = user.page.cases.view
    place = view.visualRect(view.model().index(0, 0)).center()
    click = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, view.viewport().mapToGlobal(place))
    QApplication.sendEvent(view.viewport(), click)
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(user.window.commands["remove"]).center())
    user.waits()
    assert list(user.desk.cases) == [2, 3]


def test_ctrl_enter_finishes_a_polygon_and_overrules_nothing(user, study):
    delete_eyelid(user)
    user.presses("Return", "P")
    for corner in ((20, 20), (380, 20), (380, 220), (20, 220)):
        user.clicks(corner)
    user.presses("Ctrl+Return")
    assert user.desk.annotation.eyelid
    assert status_of(study, 1) is Status.IN_PROGRESS


def test_an_annotator_begins_at_their_own_case_and_is_warned_off_anothers(user, study):
    deal(study, [1, 2], Deal([SECOND.name]))
    deal(study, [3], Deal([FIRST.name]))
    user.opens(study, FIRST)
    assert user.desk.case_id == 3

    user.desk.open_case(1)
    assert user.page.verdict.standing.text() == "This case is assigned to second."
    user.presses("Return")
    assert listed(user) == ["This case is assigned to second."]
    assert status_of(study, 1) is Status.PREDRAWN

    user.chooses(user.page.cases.bar.filter, "Mine to do")
    assert user.desk.case_id == 3
