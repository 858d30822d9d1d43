"""What a tool may touch, what it says, and how outlines are shown. The glands are at x = 80, 140, 200, 260 and 320."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from meibodesk.layers import Layer
from tests.gui.user import LEFT
from tests.support.lab import EYELID, LEAD

ON_THE_EYELIDS_EDGE = (20, 120)
BESIDE_THE_GLANDS = (360, 200)
ACROSS_THE_EYELIDS_EDGE = [(30, 80), (10, 80), (10, 120), (30, 120)]


def test_with_glands_chosen_no_tool_changes_the_eyelid(user):
    before = user.desk.annotation
    user.presses("X")
    user.clicks(ON_THE_EYELIDS_EDGE)
    assert user.told == "Nothing was deleted. Only the chosen layer is touched: glands."
    user.presses("V")
    user.clicks(ON_THE_EYELIDS_EDGE)
    user.presses("Del", "R")
    user.drags(*ACROSS_THE_EYELIDS_EDGE)
    assert user.desk.annotation == before


def test_with_the_eyelid_chosen_the_tools_change_it_and_say_so(user):
    glands = user.glands
    user.clicks((80, 100))
    user.presses("2", "Del", "R")  # the gland is no longer selected
    user.drags(*ACROSS_THE_EYELIDS_EDGE)
    assert user.desk.annotation.eyelid.area == pytest.approx(EYELID.area + 10 * 40, abs=30)
    assert user.told == "Reshape: changed the eyelid."
    user.presses("X")
    user.clicks((80, 100))
    assert user.told.startswith("Nothing was deleted, as the chosen layer is the eyelid.")
    user.clicks(BESIDE_THE_GLANDS)
    assert user.told == "Delete: deleted the eyelid."
    assert user.glands == glands


def test_stepping_to_a_gland_chooses_its_layer(user):
    user.presses("2", "S")
    assert user.lids.lid.settings.layer is Layer.GLANDS
    assert len(user.selection) == 1


@pytest.mark.parametrize("tool", ["C", "F", "E", "B"])
def test_hidden_glands_are_not_changed(user, tool):
    before = user.desk.annotation
    user.presses("Alt+1", tool)
    user.drags((60, 100), (160, 100))
    assert user.desk.annotation == before
    assert "hidden layer: glands" in user.told


def test_the_knife_names_the_glands_that_it_cut(user):
    user.presses("C")
    user.drags((60, 100), (160, 100))
    assert user.told == "Knife: added glands 6 and 7, changed glands 1 and 2."


@pytest.mark.parametrize("stroke", [[(60, 197), (100, 197)], [(86.7, 25), (86.7, 210)]], ids=["tip", "edge"])
def test_a_scrap_that_is_cut_off_does_not_become_a_gland(user, stroke):
    area = user.glands[0].outline.area
    user.presses("C")
    user.drags(*stroke)
    assert len(user.glands) == 5
    assert 0.85 * area < user.glands[0].outline.area < area
    assert user.told == "Knife: changed gland 1. Scraps were cleared away."


@pytest.mark.parametrize("layer_key", ["1", "2"], ids=["gland", "eyelid"])
def test_a_scrap_cannot_be_drawn(user, layer_key):
    user.presses(layer_key, "P")
    user.drags((105, 100), (112, 100), (112, 104), (105, 104))
    assert user.desk.editor.to_undo is None
    assert user.told == "That was too small to keep."


def test_g_marks_the_gland_under_the_pointer_though_another_is_selected(user):
    user.clicks((80, 100))
    user.points_at((200, 100))
    user.presses("G")
    assert [gland.ghost for gland in user.glands] == [False, False, True, False, False]


def test_glands_are_renumbered_from_left_to_right_and_undo_takes_that_back(user):
    user.presses("E")
    user.drags((110, 50), (110, 150))
    before = user.desk.annotation
    user.presses("Shift+N")
    middles = {gland.number: round(gland.outline.centroid.x) for gland in user.glands}
    assert middles == pytest.approx({1: 80, 2: 110, 3: 140, 4: 200, 5: 260, 6: 320}, abs=1)
    user.presses("Ctrl+Z")
    assert user.desk.annotation == before


@pytest.mark.parametrize("layer_key", ["1", "2"], ids=["glands", "eyelid"])
def test_a_right_click_offers_the_edits_of_the_gland_under_it(user, layer_key):
    user.presses(layer_key)
    user.right_clicks((140, 100))
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(user.window.commands["delete"]).center())
    assert [gland.number for gland in user.glands] == [1, 3, 4, 5]


def test_a_right_click_on_a_vertex_deletes_it(user):
    user.clicks((80, 100))
    user.right_clicks((88, 200))
    assert QApplication.activePopupWidget() is None
    assert len(user.glands[0].outline.exterior.coords) - 1 == 3


def test_the_fill_can_be_taken_away_and_numbers_shown(user):
    middle = user.glands[0].outline.representative_point().coords[0]
    with user.holds("Q"):
        bare = user.sees(middle)
    assert user.sees(middle) != bare
    user.presses("H")
    assert user.sees(middle) == bare
    user.presses("I")
    assert user.sees(middle) != bare


def test_a_wider_line_is_drawn_and_remembered(user, start, study):
    beside_the_edge = (88 + 1.5 / user.lids.canvas.zoom, 100)
    thin = user.sees(beside_the_edge)
    user.lids.bars.display.line_width.setValue(400)
    assert user.sees(beside_the_edge) != thin
    user.window.commands["close_study"].trigger()
    assert start().opens(study, LEAD).lids.lid.settings.style.line_width == 4


def test_neither_a_banner_nor_another_tool_moves_the_canvas(user):
    def place():
        user.qtbot.wait(20)
        canvas = user.lids.canvas
        return canvas.mapTo(user.window, QPoint()), canvas.size()

    before = place()
    user.desk.warning.emit("Something to read. " * 15)
    assert place() == before
    banner = user.window.banner
    assert banner.isVisible()
    assert banner.text.height() >= banner.text.heightForWidth(banner.text.width())
    for tool in "CEBPTV":
        user.presses(tool)
        assert place() == before, tool
