"""Viewing and correcting scans. These need OpenGL, so `tests/gui/scans` runs them under Xvfb."""

from collections import namedtuple

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from meibodesk.arrays import lengths
from meibodesk.gui.casts.dialog import ReconstructDialog
from meibodesk.gui.widgets.theme import current_theme
from meibodesk.jaws.edits import labels as edits
from meibodesk.jaws.labelling import REMOVED
from meibodesk.jaws.numbering import GUM
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.views import PALETTE
from meibodesk.workflows.cases.editing import Edit
from meibodesk.workflows.scans.reconstructions import add_reconstruction
from tests.gui.user import ALT, LEFT, PLAIN, RIGHT, SHIFT
from tests.support.drafts import draft_of
from tests.support.lab import CLINICIAN, LEAD, rows_of, save
from tests.support.scan_variations import random_pose
from tests.support.synthetic_jaws import add_scan, crown_of, jaw_picture, made_jaw, scan_editor

SCAN, LABELS = made_jaw()
# A tooth's colour is read this far from its middle, where its number is painted.
BESIDE_THE_NUMBER = QPoint(0, -10)

Seen = namedtuple("Seen", "label brightness")


def at_scan(start, study, person=LEAD):
    """Returns a user at the Annotate page, once the first scan of the study is showing."""
    user = start().opens(study, person)
    user.presses("Ctrl+1")
    user.waits()
    return user


@pytest.fixture
def user(start, study):
    add_scan(study)
    return at_scan(start, study)


def labels(user):
    return user.scans.scan.labels


def label_at(user, point):
    return labels(user)[SCAN.tree.query(point)[1]]


def clicks_chart(user, number, modifier=PLAIN):
    boxes = user.scans.teeth.chart.boxes()
    QTest.mouseClick(user.scans.teeth.chart, LEFT, modifier, boxes[number].center().toPoint())


def shown_as(user, point):
    """Returns the label whose colour the screen has at a point, whatever the lighting, and the brightness there."""
    user.qtbot.wait(50)
    screen = user.window.screen().grabWindow(0).toImage()
    spot = user.window.mapToGlobal(user.on_window(point) + BESIDE_THE_NUMBER)
    colour = np.array(screen.pixelColor(spot).getRgb()[:3])
    numbers = [GUM, *range(11, 19)]
    candidates = PALETTE[numbers].astype(float)
    likeness = candidates @ colour / lengths(candidates)  # greatest for the nearest hue
    return Seen(numbers[likeness.argmax()], brightness=colour.max())


def loop(user, middle, radius):
    """Returns the points of a circle that faces the viewer."""
    across = user.scans.canvas.camera.axes[:2]
    return [middle + radius * np.array([np.cos(a), np.sin(a)]) @ across for a in np.linspace(0, 6.2, 12)]


def test_teeth_are_shown_well_lit_in_their_colours(user):
    for number in (13, 16):
        seen = shown_as(user, crown_of(number))
        assert seen.label == number
        assert seen.brightness > 160


def test_the_scan_still_shows_after_the_reconstruction_dialog(user):
    dialog = ReconstructDialog(user.window, user.desk)
    dialog.show()
    user.qtbot.waitExposed(dialog)
    dialog.done(0)
    dialog.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    user.scans.canvas.update()
    seen = shown_as(user, crown_of(16))
    assert seen.label == 16
    assert seen.brightness > 160


def test_a_distance_is_named_moved_and_deleted(user, study):
    user.presses("L")
    with user.says("Canines"):
        user.drags(crown_of(13), crown_of(23))
    user.drags(crown_of(23), crown_of(24))
    ends = scan_editor(study, LEAD).annotation.landmarks["Canines"]
    assert np.array(ends) == pytest.approx(np.array([crown_of(13), crown_of(24)]), abs=0.4)
    assert user.scans.teeth.landmarks.text() == f"Canines: {lengths(np.subtract(*ends)):.2f} mm"
    user.presses("O")
    user.clicks(crown_of(13))
    assert scan_editor(study, LEAD).annotation.landmarks == {}


def test_a_contact_point_is_dragged_and_estimated_again(user, study):
    user.presses("I")
    user.clicks(crown_of(16))
    user.waits()
    dragged, other = user.scans.scan.measures.teeth[1].contacts
    user.drags(dragged, crown_of(16))
    user.waits()
    placed = scan_editor(study, LEAD).annotation.parts[16].contacts
    assert np.array(placed) == pytest.approx(np.array([crown_of(16), other]), abs=0.4)
    widths = [user.scans.teeth.table.item(row, 1).text() for row in range(2)]
    assert [width.startswith("~") for width in widths] == [True, False]
    user.clicks(crown_of(16), ALT)
    assert scan_editor(study, LEAD).annotation.parts[16].contacts is None


def test_turning_and_the_standard_views(user):
    canvas = user.scans.canvas
    user.drags(crown_of(16), crown_of(26))
    assert canvas.camera.axes[2, 1] < 0.5
    user.presses("3")
    assert canvas.camera.axes[2, 2] < -0.9  # from -z, an upper jaw's right
    assert canvas.camera.axes[1] == pytest.approx([0, -1, 0])  # with its crowns hanging down
    user.presses("1")
    user.clicks(crown_of(14))
    assert user.scans.scan.chosen_number == 14


def test_a_brush_stroke_shows_as_it_goes_and_is_one_undo_step(user, study):
    clicks_chart(user, 18)
    user.presses("B")
    during = []
    user.drags(crown_of(17), crown_of(16), before_release=lambda: during.append(shown_as(user, crown_of(17)).label))
    assert during == [18]
    assert [label_at(user, crown_of(number)) for number in (17, 16, 15)] == [18, 18, 15]
    assert 18 in scan_editor(study, LEAD).annotation.teeth
    user.presses("Ctrl+Z")
    assert np.array_equal(labels(user), LABELS)
    user.drags(crown_of(17), crown_of(16), modifier=ALT, before_release=lambda: user.presses("Esc"))
    assert np.array_equal(labels(user), LABELS)
    assert shown_as(user, crown_of(17)).label == 17


def test_a_lasso_takes_the_visible_side_or_reaches_through(user):
    user.presses("3", "R")
    taken = []
    for _ in range(2):
        user.drags(*loop(user, crown_of(16), 8), modifier=ALT)
        taken.append((labels(user) != LABELS) & (LABELS == 16))
        user.presses("Ctrl+Z", "T")
    visible_side, both_sides = taken
    # How squarely each vertex faces the viewer, with the normals made to point outward.
    facing = SCAN.normals @ user.scans.canvas.camera.axes[2] * np.sign(SCAN.normals[:, 1].mean())
    assert visible_side[(LABELS == 16) & (facing > 0.3)].all()
    assert not visible_side[facing < -0.5].any()
    assert np.array_equal(both_sides, LABELS == 16)


def test_a_missed_tooth_is_grown_by_a_click(user):
    user.clicks(crown_of(15))
    user.presses("Del")
    assert 15 not in labels(user)
    user.presses("E")
    user.clicks(crown_of(15))
    assert (labels(user)[LABELS == 15] == 15).mean() > 0.9
    assert np.array_equal(labels(user) == 16, LABELS == 16)


def test_merge_and_split(user):
    user.presses("F")
    user.drags(crown_of(24), crown_of(25))
    assert label_at(user, crown_of(25)) == 24
    between = (crown_of(24) + crown_of(25)) / 2
    across = np.cross(crown_of(25) - crown_of(24), [0, 1, 0])
    user.presses("C")
    user.drags(between - across + 0.05 * (crown_of(24) - between), between + across + 0.15 * (crown_of(24) - between))
    assert (labels(user) == LABELS).mean() > 0.998


def test_renumbering_shifting_and_the_other_jaw(user):
    user.clicks(crown_of(27))
    clicks_chart(user, 28, SHIFT)
    user.clicks(crown_of(25))
    user.presses(".")
    assert [label_at(user, crown_of(number)) for number in (24, 25, 26, 27)] == [24, 26, 27, 28]
    user.chooses(user.scans.teeth.jaw, "Lower jaw")
    assert label_at(user, crown_of(24)) == 44


def test_what_is_cropped_is_neither_shown_nor_hit(user):
    user.presses("X", "T")
    user.drags(*loop(user, crown_of(17), 4))
    assert (labels(user)[LABELS == 17] == REMOVED).all()
    assert shown_as(user, crown_of(17)).brightness < 30
    user.window.commands["uncrop"].trigger()
    user.drags(*loop(user, crown_of(11), 9), modifier=ALT)
    assert (label_at(user, crown_of(11)), label_at(user, crown_of(16))) == (11, REMOVED)


def test_a_clinician_measures_but_cannot_paint(start, study):
    add_scan(study)
    user = at_scan(start, study, CLINICIAN)
    user.presses("M", "B")
    user.drags(crown_of(13), crown_of(23))
    start_point, end_point = user.scans.scan.ruler
    assert lengths(end_point - start_point) == pytest.approx(lengths(crown_of(13) - crown_of(23)), abs=0.5)
    assert np.array_equal(labels(user), LABELS)


def test_the_pose_is_overruled_by_a_view_and_comments_stay_put(user):
    user.presses("N")
    with user.says("Chipped"):
        user.clicks(crown_of(11))
    canvas = user.scans.canvas
    handle = user.window.windowHandle()
    middle = canvas.mapTo(user.window, canvas.rect().center())
    QTest.mousePress(handle, RIGHT, SHIFT, middle)
    QTest.mouseMove(handle, middle + QPoint(100, 0))
    QTest.mouseRelease(handle, RIGHT, SHIFT, middle + QPoint(100, 0))
    user.window.commands["set_pose"].trigger()
    user.waits()
    assert user.desk.scan.annotation.matrix[0, 0] == pytest.approx(np.cos(np.radians(30)))
    assert user.desk.scan.comments[0].spot == pytest.approx(crown_of(11), abs=0.5)


def test_the_tools_and_views_work_after_the_study_is_opened_again(user, study):
    user.presses("B")
    user.opens(study, LEAD).waits()
    user.presses("2", "1", "B")
    user.clicks(crown_of(16), ALT)
    assert label_at(user, crown_of(16)) == GUM


def test_a_point_cloud_is_painted_too(start, study):
    add_scan(study, scan=Scan(SCAN.vertices))
    user = at_scan(start, study)
    user.presses("B")
    user.clicks(crown_of(16), ALT)
    assert label_at(user, crown_of(16)) == GUM
    assert shown_as(user, crown_of(13)).label == 13


def test_two_visits_are_compared_in_colour(start, study, tmp_path, monkeypatch):
    rough = Scan(SCAN.vertices + np.sin(SCAN.vertices[:, 2:] / 3) * np.float32([0, 0.8, 0]), SCAN.faces)
    worn = rough.vertices - np.outer(LABELS == 16, np.float32([0, 1, 0]))
    add_scan(study, scan=Scan(worn, SCAN.faces))
    add_scan(study, "before.ply", rough.moved(random_pose(2)))
    user = at_scan(start, study)
    with user.answers("Compare"):
        user.presses("Shift+C")
    user.waits()
    scans = user.scans
    assert scans.distances.verdict.text().startswith("Good fit")
    at_tips = scans.scan.distances.values_mm[SCAN.tree.query([crown_of(16), crown_of(26)])[1]]
    assert at_tips == pytest.approx([-1, 0], abs=0.1)
    assert sum(scans.distances.histogram.chart.series[0].y) == pytest.approx(100)
    user.qtbot.waitUntil(lambda: scans.canvas.is_settled)
    user.points_at(crown_of(26))
    user.points_at(crown_of(16) - [0, 1, 0])
    assert float(scans.canvas.overlay.reading.text.removesuffix(" mm")) == pytest.approx(-1, abs=0.15)

    for button, name in (("Save table…", "moved.csv"), ("Save figure…", "figure.png")):
        monkeypatch.setattr(
            "PySide6.QtWidgets.QFileDialog.getSaveFileName", lambda *_, name=name: (str(tmp_path / name), "")
        )
        user.pushes(button, scans.distances)
    extrusions = {row["tooth"]: float(row["extrusion_mm"]) for row in rows_of(tmp_path / "moved.csv")}
    assert (extrusions["16"], extrusions["26"]) == pytest.approx((-1, 0), abs=0.15)
    figure = QImage(str(tmp_path / "figure.png")).scaled(60, 60)
    colours = [figure.pixelColor(x, y) for x in range(60) for y in range(45)]  # above the legend
    assert any(colour.blue() > colour.red() + 60 for colour in colours)

    scans.scan.apply(Edit("Shift", edits.shift(scans.scan.labelling, 27, 1)))
    assert scans.teeth.isVisible()


def test_a_reconstruction_is_pulled_smoothed_and_loses_a_tooth_and_a_scan_is_not(user, study, tmp_path):
    user.presses("P")
    user.clicks(crown_of(16))
    assert "Only a reconstruction" in user.told
    path = save(tmp_path / "cast.png", jaw_picture())
    user.desk.open_case(add_reconstruction(study, [path], draft_of(study, path), None, LEAD))
    user.waits()
    open_scan = user.scans.scan
    camera = user.scans.canvas.camera
    first = open_scan.shown.scan.vertices
    palate = int(lengths(first * [1, 0, 1]).argmin())
    user.scans.bars.brush_width.setValue(6)
    for _ in range(3):
        user.clicks(first[palate])
    pulled = open_scan.shown.scan.vertices[palate, 1]
    assert pulled - first[palate, 1] > 0.7
    user.presses("Shift+S")
    user.clicks(first[palate])
    assert open_scan.shown.scan.vertices[palate, 1] < pulled
    user.presses(*["Ctrl+Z"] * 4)
    assert np.array_equal(open_scan.shown.scan.vertices, first)
    assert user.scans.canvas.camera.zoom == pytest.approx(camera.zoom, rel=0.1)

    crown = np.flatnonzero(labels(user) == 16)
    user.window.commands["scan_tool.extract"].trigger()
    user.clicks(first[crown[first[crown, 1].argmax()]])
    assert 16 not in user.desk.scan.annotation.teeth
    assert open_scan.shown.scan.vertices[crown, 1].mean() < first[crown, 1].mean() - 1


def test_a_switch_does_what_alt_does_until_another_tool_is_taken(user):
    before = user.desk.scan.annotation
    user.presses("X")
    user.drags(*loop(user, crown_of(11), 9), modifier=ALT)
    with_alt = user.desk.scan.annotation
    assert with_alt != before
    user.presses("Ctrl+Z", "O")
    user.drags(*loop(user, crown_of(11), 9))
    assert user.desk.scan.annotation == with_alt
    assert user.told.startswith("Crop: changes to teeth")
    user.presses("B")
    assert not user.scans.scan.settings.opposite


def test_a_right_click_offers_the_edits_of_the_tooth_under_it(user):
    user.right_clicks(crown_of(16))
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(user.window.commands["to_gum"]).center())
    assert 16 not in user.desk.scan.annotation.teeth


def test_a_banner_shows_over_the_scan(user):
    user.desk.warning.emit("Something to read")
    user.qtbot.wait(200)
    banner = user.window.banner
    corner = banner.mapToGlobal(QPoint(3, 3))
    canvas = user.scans.canvas
    assert canvas.rect().contains(canvas.mapFromGlobal(corner))
    on_screen = user.window.screen().grabWindow(0, corner.x(), corner.y(), 1, 1).toImage()
    assert on_screen.pixelColor(0, 0).name() == current_theme().warning


def test_what_has_covered_the_window_leaves_no_trace_beside_a_scan(user):
    spot = user.window.page_bar.mapToGlobal(QPoint(600, 5))

    def colour_on_screen():
        user.qtbot.wait(200)
        return user.window.screen().grabWindow(0, spot.x(), spot.y(), 1, 1).toImage().pixelColor(0, 0).name()

    before = colour_on_screen()
    cover = QLabel(user.window, Qt.WindowType.ToolTip, styleSheet="background: #ff0000")
    cover.setGeometry(spot.x() - 20, spot.y() - 20, 40, 40)
    cover.show()
    assert colour_on_screen() == "#ff0000"
    cover.hide()
    assert colour_on_screen() == before
