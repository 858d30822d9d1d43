"""The contact sheet, actions on a selection, and saved searches, in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from meibodesk.gui.cases.short_names import count_words, short_name
from meibodesk.study.assignments import BlindStart
from meibodesk.study.terms import Status
from tests.gui.user import LEFT, PLAIN
from tests.support.lab import FIRST, LEAD, SECOND, add_case, assign_blind, every_case, lid_of, rows_of


def statuses(study):
    return [case.status for case in every_case(study)]


def middle_of_row(user, row):
    view = user.page.cases.view
    return view.visualRect(view.model().index(row, 0)).center()


def clicks_row(user, row, modifier=PLAIN):
    QTest.mouseClick(user.page.cases.view.viewport(), LEFT, modifier, middle_of_row(user, row))


def coloured_pixel_count(user, row):
    """Counts the pixels of a tile's picture that are not grey, and so are outlines."""
    cases = user.page.cases
    cases.view.viewport().repaint()
    user.qtbot.waitUntil(lambda: not cases.thumbnails.busy)
    tile = cases.view.viewport().grab(cases.view.visualRect(cases.rows.index(row))).toImage()
    line = [QColor(tile.pixel(x, tile.height() // 3)) for x in range(12, tile.width() - 12)]
    return sum(colour.hsvSaturation() > 70 and colour.value() > 90 for colour in line)


def test_all_selected_cases_are_approved_by_one_key_and_unapproved_by_one_undo(user, study):
    user.pushes("Select all")
    assert user.page.selection_panel.title.text() == "3 cases selected"
    assert not user.page.details.isVisible()
    user.presses("Return")
    user.waits()
    assert statuses(study) == [Status.APPROVED] * 3
    assert user.window.commands["undo"].text() == "Undo: Approved 3 cases"
    user.presses("Ctrl+Z")
    user.waits()
    assert statuses(study) == [Status.PREDRAWN] * 3


def test_after_an_edit_enter_and_undo_are_about_the_open_case_alone(user, study):
    user.pushes("Select all")
    with user.answers("Set", lambda dialog: user.types(dialog.typed["subject"], "P7")):
        user.pushes("Set subject")
    user.waits()
    user.presses("S", "Del", "Ctrl+Z", "Ctrl+Z", "Return")
    user.waits()
    assert [case.details.subject for case in every_case(study)] == ["P7"] * 3
    assert statuses(study) == [Status.APPROVED, Status.PREDRAWN, Status.PREDRAWN]


def test_a_lid_that_looks_wrong_is_listed_and_stays_selected(start, study):
    add_case(study)
    add_case(study, lid=None)
    add_case(study, lid_of())
    user = start().opens(study, LEAD)
    user.presses("Ctrl+G", "Ctrl+A")

    def look(dialog):
        assert dialog.cases.item(0, 1).text().startswith("Upper or lower lid is unknown")
        assert dialog.confirm_button.text() == "Approve 2"

    with user.answers("Approve", look):
        user.presses("Return")
        user.waits()
    assert statuses(study) == [Status.APPROVED, Status.PREDRAWN, Status.APPROVED]
    assert user.desk.selected_ids == [2]


def test_the_sheet_shows_outlines_selects_without_opening_and_leaves_the_hidden_lid_alone(user, study):
    user.presses("S", "Ctrl+G")
    assert not user.lids.canvas.isVisible()
    assert coloured_pixel_count(user, 1) >= 8
    clicks_row(user, 1)
    clicks_row(user, 2, Qt.KeyboardModifier.ControlModifier)
    user.presses("Del")
    assert (user.desk.case_id, user.desk.selected_ids, len(user.glands)) == (1, [2, 3], 5)

    with user.answers("Save", lambda dialog: QTest.keyClicks(dialog.new, "<b>bad</b>")):
        user.presses("Ctrl+T")
    user.waits()
    user.types(user.page.cases.bar.search, "bad")
    assert user.page.cases.rows.ids == [2, 3]
    clicks_row(user, 1)
    QTest.mouseDClick(user.page.cases.view.viewport(), LEFT, PLAIN, middle_of_row(user, 1))
    assert user.lids.canvas.isVisible()
    assert user.desk.case_id == 3


def test_the_sheet_shows_a_blind_reader_nobody_elses_outlines(user, study):
    assign_blind(study, [2], [FIRST.name, SECOND.name], BlindStart.EMPTY)
    user.opens(study, FIRST).presses("Ctrl+G")
    assert coloured_pixel_count(user, 1) == 0
    assert coloured_pixel_count(user, 2) >= 8


def test_removed_cases_come_back_in_their_places_with_the_undo_button(user):
    clicks_row(user, 1, Qt.KeyboardModifier.ShiftModifier)
    user.pushes("Remove")
    user.waits()
    assert (user.page.cases.rows.ids, user.desk.case_id) == ([3], 3)
    user.pushes("Undo", user.page.cases)
    user.waits()
    assert (user.page.cases.rows.ids, user.desk.selected_ids) == ([1, 2, 3], [1, 2])


def test_the_selection_is_sent_back_and_exported(user, study, tmp_path):
    clicks_row(user, 1, Qt.KeyboardModifier.ShiftModifier)
    with user.says("Too short."):
        user.presses("Shift+Return")
    user.waits()
    assert statuses(study) == [Status.RETURNED, Status.RETURNED, Status.PREDRAWN]
    with user.answers("Export", lambda dialog: dialog.out.set_path(tmp_path / "out")):
        user.pushes("Export…")
    user.waits()
    assert [row["stem"] for row in rows_of(tmp_path / "out" / "images.csv")] == ["lid1", "lid2"]


def test_a_saved_search_is_there_for_the_team(user, study):
    def picks(title):
        menu = user.page.cases.bar.saved
        menu.aboutToShow.emit()
        next(action for action in menu.actions() if action.text() == title).trigger()

    user.chooses(user.page.cases.bar.order, "Least sure first")
    user.types(user.page.cases.bar.search, "upper")
    with user.says("Hard & upper"):
        picks("Save this search…")
    user.opens(study, FIRST)
    assert user.page.cases.rows.ids == [1, 2, 3]
    picks("Hard && upper")
    assert (user.page.cases.rows.ids, user.page.cases.bar.search.text()) == ([3, 2, 1], "upper")


@pytest.mark.parametrize(
    ("room", "shown"), [(40, "CAM_OD_UPPER_1064_REFLECTED_IR.JPG"), (16, "…OD_UPPER_1064…"), (2, "…1064…")]
)
def test_a_long_name_keeps_the_words_that_tell_it_from_the_others(room, shown):
    names = [
        f"CAM_{eye}_{lid}_{subject}_REFLECTED_IR.JPG"
        for subject in range(1060, 1070)
        for eye in ("OD", "OS")
        for lid in ("UPPER", "LOWER")
    ]
    assert short_name(names[16], count_words(names), lambda text: len(text) <= room) == shown


def test_the_only_selected_row_is_always_the_case_that_actions_go_to(user):
    clicks_row(user, 1, Qt.KeyboardModifier.ControlModifier)
    clicks_row(user, 1, Qt.KeyboardModifier.ControlModifier)
    assert user.page.cases.view.selected_ids() == user.desk.selected_ids == [user.desk.case_id] == [1]
    user.types(user.page.cases.bar.search, "lid3")
    user.pushes("Select all")
    assert user.desk.selected_ids == [user.desk.case_id] == [3]


def test_on_the_sheet_neither_a_letter_nor_a_removal_selects_a_case(user):
    user.presses("Ctrl+G")
    clicks_row(user, 0)
    user.presses("L")
    assert user.desk.selected_ids == [1]
    user.pushes("Remove")
    user.waits()
    assert user.desk.selected_ids == []


def test_an_action_that_ends_after_the_next_edit_does_not_take_over_undo(user):
    user.pushes("Select all")
    user.pushes("Draw again")
    user.page.cases.select([2])
    user.page.workspace.setFocus()
    user.presses("S", "Del")
    user.waits()
    assert user.page.selection.last is not None
    user.presses("Ctrl+Z")
    assert (user.desk.case_id, len(user.glands)) == (2, 5)
