"""Correcting a lid with the mouse and the keys. It has five upright glands, at x = 80, 140, 200, 260 and 320."""

import pytest
import shapely
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtGui import QInputDevice, QMouseEvent, QPointingDevice, QTransform
from PySide6.QtWidgets import QApplication

from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import Extent
from meibodesk.lids.geometry.raster import rings
from tests.gui.user import ALT, LEFT, PLAIN, SHIFT
from tests.support.lab import EYELID, LEAD, STRIPS, editor_of


def iou(first, second):
    return first.intersection(second).area / first.union(second).area


def test_a_vertex_is_moved_added_and_deleted(user):
    user.clicks((80, 100))
    user.drags((88, 200), (100, 210))
    assert user.glands[0].outline.bounds[2:] == pytest.approx((100, 210), abs=1)
    user.drags((72, 100), (55, 100))
    assert len(rings(user.glands[0].outline)[0]) - 1 == 5
    user.clicks((55, 100), ALT)
    assert len(rings(user.glands[0].outline)[0]) - 1 == 4
    assert user.glands[0].origin.source is Source.PERSON


def test_the_knife_splits_every_gland_it_crosses_and_saves_at_once(user, study):
    user.presses("C")
    user.drags((60, 100), (160, 100))
    assert user.reads("Glands") == "7"
    assert editor_of(study, LEAD).annotation == user.desk.annotation


def test_a_stroke_that_cuts_nothing_says_so(user):
    user.presses("C")
    user.drags((100, 100), (120, 100))
    assert "Nothing was cut" in user.told


def test_a_stroke_or_a_key_joins_pieces_across_the_gap(user):
    user.presses("B")
    user.drags((60, 100), (160, 100), modifier=ALT)
    assert len(user.glands) == 7
    user.presses("F")
    user.drags((80, 70), (80, 130))
    user.presses("V")
    user.clicks((140, 60))
    user.clicks((140, 160), SHIFT)
    user.presses("J")
    glands = sorted(user.glands, key=lambda gland: gland.outline.centroid.x)
    for gland, strip in zip(glands, STRIPS, strict=True):
        assert iou(gland.outline, strip) > 0.97


def test_reshape_replaces_the_stretch_between_two_crossings(user):
    user.presses("R")
    user.drags((80, 80), (100, 80), (100, 120), (80, 120))
    assert user.glands[0].outline.area == pytest.approx(STRIPS[0].area + 12 * 40, abs=30)


def test_the_brush_keeps_off_neighbours_and_inside_the_eyelid(user):
    user.presses("B")
    user.drags((80, 100), (150, 100))
    user.drags((80, 190), (80, 238))
    painted = user.glands[0].outline
    assert painted.bounds[2:] == pytest.approx((132, 220))
    assert painted.covers(STRIPS[0])
    user.window.commands["keep_off"].trigger()
    user.drags((100, 100), (150, 100))
    assert user.glands[0].outline.intersection(STRIPS[1]).area > 100


def test_a_click_outlines_a_missed_gland(user):
    user.presses("X")
    user.clicks((200, 100))
    user.presses("E")
    user.clicks((200, 120))
    assert iou(user.glands[-1].outline, STRIPS[2]) > 0.65


def test_a_stroke_along_a_gland_makes_it(user):
    user.presses("E")
    user.drags((110, 50), (110, 150))
    width = user.lids.lid.settings.brush.width
    assert iou(user.glands[-1].outline, shapely.LineString([(110, 50), (110, 150)]).buffer(width / 2)) > 0.9


def test_a_lasso_deletes_several_and_one_undo_brings_them_back(user):
    before = user.desk.annotation
    user.presses("X")
    user.drags((60, 22), (160, 22), (160, 215), (60, 215))
    assert [gland.number for gland in user.glands] == [3, 4, 5]
    user.presses("Ctrl+Z")
    assert user.desk.annotation == before
    user.presses("Ctrl+Shift+Z")
    assert len(user.glands) == 3


def test_a_polygon_is_drawn_by_clicks_and_enter_does_not_submit(user):
    user.presses("3", "P")
    for corner in ((20, 120), (380, 120), (380, 220), (20, 220)):
        user.clicks(corner)
    user.presses("Return")
    assert float(user.reads("Atrophy").rstrip("%")) == pytest.approx(50, abs=0.6)
    assert user.reads("Meiboscore") == "2"
    assert user.desk.case_id == 1


def test_escape_cancels_a_drag(user):
    before = user.desk.annotation
    user.presses("C")
    user.drags((60, 100), (160, 100), before_release=lambda: user.presses("Esc"))
    assert user.desk.annotation == before


def test_the_atrophy_line_is_dragged_and_derived_again(user):
    user.presses("T")
    user.drags((22, 170), (378, 170))
    assert float(user.reads("Atrophy").rstrip("%")) == pytest.approx(25, abs=1)
    user.presses("Shift+T")
    assert user.desk.annotation.layers[Layer.ATROPHY].origin.source is Source.RULE


def test_a_key_marks_the_ghost_under_the_pointer(user):
    user.points_at((140, 100))
    user.presses("G")
    assert [gland.ghost for gland in user.glands] == [False, True, False, False, False]
    assert user.reads("Ghosts") == "20.0%"


def ghosts_of(user):
    return [gland.number for gland in user.glands if gland.ghost]


def test_a_key_marks_the_gland_where_a_drag_has_ended(user):
    user.presses("B")
    user.drags((80, 100), (140, 100))
    user.presses("G")
    assert ghosts_of(user) == [2]


def test_a_key_marks_the_gland_that_is_now_under_a_resting_pointer(user):
    user.presses("X")
    user.clicks((140, 100))
    user.presses("Ctrl+Z")
    user.presses("V")
    user.presses("G")
    assert ghosts_of(user) == [2]


def test_a_key_does_not_mark_a_gland_that_a_new_view_has_taken_from_under_the_pointer(user):
    canvas = user.lids.canvas
    user.points_at((200, 100))  # Qt reports no move to where another test has left the pointer
    user.points_at((140, 100))
    canvas.set_view(canvas.view * QTransform.fromTranslate(-60 * canvas.zoom, 0))
    user.presses("G")
    assert ghosts_of(user) == [3]


def test_keys_smooth_simplify_complete_and_delete_the_selection(user):
    def corners():
        return len(rings(user.glands[0].outline)[0])

    user.drags((40, 25), (110, 25), (110, 215), (40, 215))
    user.presses("Shift+S")
    smooth = corners()
    user.presses("Shift+R")
    assert 5 <= corners() < smooth
    user.presses("Shift+C")
    assert user.glands[0].outline.bounds[1] == pytest.approx(EYELID.bounds[1])
    user.presses("Del")
    assert len(user.glands) == 4


def test_an_unreadable_region_keeps_its_reason_and_hides_its_glands_from_the_count(user):
    user.presses("4", "P")
    with user.says("glare"):
        user.drags((50, 10), (110, 10), (110, 230), (50, 230))
    assert [shape.note for shape in user.desk.annotation.shapes(Layer.UNREADABLE)] == ["glare"]
    assert user.reads("Glands") == "4"


def test_a_traced_region_limits_the_measurements(user):
    user.window.commands["tool.extent"].trigger()
    user.drags((110, 10), (230, 10), (230, 230), (110, 230))
    assert user.desk.annotation.layers[Layer.GLANDS].extent is Extent.REGION
    assert user.reads("Glands") == "2"


def test_an_ungradable_image_has_no_grade(user):
    with user.answers("OK"):
        user.presses("U")
    assert user.desk.annotation.ungradable == "Out of focus"
    assert user.reads("Meiboscore") == "–"


def test_a_pen_draws_and_its_other_end_erases(user):
    def stroke(end, *points):
        pen = QPointingDevice(
            "pen", 7, QInputDevice.DeviceType.Stylus, end, QInputDevice.Capability.Position, 1, 1, parent=user.window
        )
        kinds = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseMove, QEvent.Type.MouseButtonRelease)
        for kind, point in zip(kinds, (*points, points[-1]), strict=True):
            at = user.lids.canvas.view.map(QPointF(*point))
            QApplication.sendEvent(user.lids.canvas, QMouseEvent(kind, at, at, LEFT, LEFT, PLAIN, pen))

    user.presses("B")
    stroke(QPointingDevice.PointerType.Pen, (110, 60), (110, 160))
    assert len(user.glands) == 6
    stroke(QPointingDevice.PointerType.Eraser, (180, 100), (220, 100))
    assert len(user.glands) == 7


def test_the_ruler_sets_the_scale(user):
    user.presses("M")
    with user.says("10 mm"):
        user.drags((100, 100), (300, 100))
    assert user.desk.editor.case.details.mm_per_pixel == pytest.approx(0.05, rel=0.01)
    assert float(user.reads("Mean length").removesuffix(" mm")) == pytest.approx(8.5, abs=0.05)


def test_escape_abandons_a_polygon_of_several_clicks(user):
    before = user.desk.annotation
    user.presses("P")
    for corner in ((100, 50), (120, 50), (120, 150)):
        user.clicks(corner)
    user.presses("Esc", "Return")
    assert user.desk.case_id == 2  # Enter had no polygon to finish, so it approved the case
    user.presses("A")
    assert user.desk.annotation == before


def test_a_click_on_a_gland_does_not_delete_the_eyelid_round_it(user):
    before = user.desk.annotation
    user.presses("2", "X")
    user.clicks((80, 100))
    assert user.desk.annotation == before
    assert "Press 1" in user.told


def test_undo_says_what_it_did_or_that_there_is_nothing(user):
    user.presses("X")
    user.clicks((80, 100))
    user.presses("Ctrl+Z")
    assert user.told == "Undone: Delete."
    user.presses("Ctrl+Z")
    assert user.told == "You have no edit of this case to undo."
