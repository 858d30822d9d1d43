"""Looking at a lid: held keys, the display's settings, panning, and the selection."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from tests.gui.user import PLAIN


def test_brackets_size_the_brush(user):
    user.presses("B")
    width = user.lids.lid.settings.brush.width
    user.presses("]", "]", "[")
    assert user.lids.lid.settings.brush.width > width


def test_stepping_goes_to_the_least_certain_gland_first(user):
    user.presses("S", "S", "S", "W")
    assert user.selection == {user.glands[3].id}


def test_held_keys_hide_the_overlays_and_show_the_models_version(user):
    drawn = user.sees((80, 100))
    with user.holds("Q"):
        bare = user.sees((80, 100))
    assert bare.getRgb()[:3] == (160, 160, 160)
    assert drawn != bare
    user.presses("X")
    user.clicks((80, 100))
    with user.holds("Z"):
        assert user.sees((80, 100)) == drawn
    assert user.sees((80, 100)) == bare


def test_display_settings_change_the_screen_and_no_measurement(user):
    user.presses("Alt+1")
    contrast = user.reads("Mean contrast")
    before = user.sees((80, 100))
    user.lids.bars.display.brightness.setValue(40)
    brighter = user.sees((80, 100))
    user.presses("L")
    with_clahe = user.sees((80, 100))
    assert before.red() == 160
    assert brighter.red() > before.red()
    assert with_clahe.red() != brighter.red()
    assert user.reads("Mean contrast") == contrast == "60.0"


def test_space_pans_and_the_wheel_zooms_about_the_pointer(user):
    canvas = user.lids.canvas
    before = user.desk.annotation
    user.presses("C")
    left = canvas.view.dx()
    with user.holds("Space"):
        user.drags((60, 100), (160, 100))
    assert canvas.view.dx() - left == pytest.approx(100 * canvas.zoom, abs=1)
    assert user.desk.annotation == before

    at = QPointF(300, 300)
    zoom = canvas.zoom
    under = canvas.to_picture(at)
    phase = Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, PLAIN, phase, False)
    QApplication.sendEvent(canvas, wheel)
    assert canvas.zoom > zoom
    assert canvas.to_picture(at) == pytest.approx(under)


def test_a_gland_and_its_row_select_each_other(user):
    table = user.lids.panel.glands
    assert user.reads("Glands") == "5"
    user.picks_row(table, 2)
    assert user.selection == {user.glands[2].id}
    user.clicks((320, 100))
    assert [index.row() for index in table.selectionModel().selectedRows()] == [4]


def test_the_selection_enables_its_commands_and_ends_with_the_case(user):
    delete = user.window.commands["delete"]
    assert not delete.isEnabled()
    user.clicks((80, 100))
    assert delete.isEnabled()
    user.presses("Esc")
    assert not delete.isEnabled()
    user.presses("Ctrl+A", "D")
    assert user.selection == set()
    assert not delete.isEnabled()


def test_a_pan_that_paints_only_what_it_uncovers_shows_what_painting_everything_would(user):
    def pixels_on_canvas():
        image = canvas.grab().toImage()
        return np.array(image.constBits(), int).reshape(image.height(), image.width(), 4)

    canvas = user.lids.canvas
    user.presses("S", "I", "+", "+")
    pixels_on_canvas()
    with user.holds("Space"):
        user.drags((200, 120), (150, 90), (230, 100))
    panned = pixels_on_canvas()
    canvas.redraw()
    differs = np.abs(panned - pixels_on_canvas()).max(axis=2) > 24
    assert panned.std() > 20
    assert differs.mean() < 0.0005
