"""Reconstructing a jaw from a photo or a sketch, in the dialog."""

import re

import cv2
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from meibodesk.gui.casts.dialog import ReconstructDialog
from meibodesk.jaws.fitting.result import Presence
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.photos import Aspect
from tests.gui.user import JOB_TIMEOUT_MS, LEFT, RIGHT
from tests.support.lab import LEAD, save
from tests.support.synthetic_jaws import add_scan, jaw_picture, lifelike_jaw, scan_editor, true_marks


@pytest.fixture
def dialog(start, study, monkeypatch):
    """The open dialog, without OpenGL. The person in front of it is its `user`."""
    monkeypatch.setattr("meibodesk.gui.casts.dialog.DRAWING_PAUSE_MS", 50)
    monkeypatch.setattr("PySide6.QtGui.QOpenGLContext.create", lambda _: False)
    add_scan(study)
    user = start().opens(study, LEAD)
    dialog = ReconstructDialog(user.window, user.desk)
    dialog.user = user
    dialog.show()
    yield dialog
    dialog.done(0)


def on_pad(dialog, point):
    return dialog.tabs.current.view.map(QPointF(*point)).toPoint()


def draw(dialog, points, button=LEFT):
    """Drags through points of the picture."""
    places = [on_pad(dialog, point) for point in points]
    QTest.mousePress(dialog.tabs.current, button, pos=places[0])
    for place in places[1:]:
        QTest.mouseMove(dialog.tabs.current, place)
    QTest.mouseRelease(dialog.tabs.current, button, pos=places[-1])


def drafted(dialog):
    """Waits for the reconstruction, and returns it."""
    dialog.user.qtbot.waitUntil(lambda: dialog.draft is not None, timeout=JOB_TIMEOUT_MS)
    return dialog.draft


def test_a_photos_outline_is_mended_and_the_result_becomes_a_case(dialog, study, tmp_path):
    user = dialog.user
    dialog.open_pictures([save(tmp_path / "cast.png", jaw_picture())], sketch=False)
    user.pushes("Add to the study", dialog)
    assert dialog.isVisible()
    outline = drafted(dialog).pictures[0].outline
    dialog.on_strokes.click()
    spot = np.argwhere(outline)[-1][::-1]  # the x, y of its lowest pixel
    draw(dialog, [spot, spot - [20, 0]], RIGHT)
    assert 0.9 * outline.sum() < drafted(dialog).pictures[0].outline.sum() < outline.sum()
    assert not dialog.verdict.isVisible()
    dialog.on_marks.click()
    choose_in_menu(dialog, 15, "15 is absent")
    dialog.details.mirror.click()  # it is not about a front view
    assert drafted(dialog).reconstruction.numbers_of(Presence.ABSENT) == [15]
    user.types(dialog.details.width_mm, "64\t")
    dialog.details.scan.setCurrentIndex(1)
    user.pushes("Add to the study", dialog)
    user.waits()
    assert user.desk.scan.case.name == "cast reconstructed.ply"
    assert len(user.desk.scan.annotation.teeth) >= 12
    assert "width of 64 mm" in user.scans.teeth.source.note.text()
    assert np.array_equal(scan_editor(study, LEAD).pictures[0].outline, dialog.draft.pictures[0].outline)


def choose_in_menu(dialog, number, *titles):
    """Chooses from a mark's menu, through any submenu."""
    menu = dialog.marking.menu_for(next(tooth for tooth in dialog.tabs.current.teeth if tooth.number == number))
    for title in titles:
        (action,) = [action for action in menu.actions() if action.text().startswith(title)]
        menu = action.menu()
    action.trigger()
    QApplication.processEvents()


def absent(dialog):
    return dialog.draft.reconstruction.numbers_of(Presence.ABSENT)


def test_marks_are_dragged_renumbered_and_declared_absent_and_the_jaw_follows_at_once(dialog, tmp_path):
    files = [save(tmp_path / f"{aspect}.png", jaw_picture(aspect=aspect, without=(14,))) for aspect in Aspect]
    dialog.open_pictures(files, sketch=False)
    first = drafted(dialog).reconstruction
    assert dialog.tabs.tabText(dialog.tabs.currentIndex()) == "Occlusal: occlusal.png"
    assert "The upper jaw. Absent: 14." in dialog.remarks.text()

    x, y = dialog.marking.marks[25]
    draw(dialog, [(x, y), (x + 6, y), (x + 12.5, y)])  # 2 mm outward
    QApplication.processEvents()
    moved = dialog.draft.reconstruction
    shift = moved.scan.vertices[moved.labels == 25].mean(axis=0) - first.scan.vertices[first.labels == 25].mean(axis=0)
    assert shift * first.assumed_mm_per_unit == pytest.approx([0, 0, 2], abs=0.4)

    choose_in_menu(dialog, 15, "Renumber as, pushing others along", "14")
    choose_in_menu(dialog, 22, "22 is absent")
    assert absent(dialog) == [15, 22]
    dialog.user.pushes("Undo", dialog)
    QApplication.processEvents()
    assert absent(dialog) == [15]
    assert not dialog.jobs.busy

    dialog.user.pushes("Add to the study", dialog)
    editor = dialog.user.desk.scan
    assert 15 not in editor.annotation.teeth
    evidence = [editor.source.evidence_for(number, editor.annotation.vertices_of(number)) for number in (14, 16)]
    assert evidence == ["marked", "seen"]
    assert len(editor.pictures) == 2


def test_a_photo_of_a_mouth_is_marked_tooth_by_tooth_and_a_mirror_swaps_the_sides(dialog, tmp_path):
    user = dialog.user
    Image.new("RGB", (640, 480), (200, 90, 100)).save(tmp_path / "mouth.jpg")
    dialog.open_pictures([tmp_path / "mouth.jpg"], sketch=False)
    assert drafted(dialog).reconstruction is None
    assert "as a mouth is" in dialog.verdict.text()

    # The jaw is left as upper until every tooth has been marked, by the patient's own left and right.
    marks = true_marks(*lifelike_jaw(jaw=Jaw.LOWER, without=(35,)))
    while dialog.marking.isVisible():
        asked = int(re.search(r"\d+", dialog.marking.prompt.text())[0])
        number = asked + 30 if asked < 20 else asked + 10
        if number == 47:
            user.pushes("It does not show", dialog)
        elif number in marks:
            QTest.mouseClick(dialog.tabs.current, LEFT, pos=on_pad(dialog, marks[number]))
        else:
            user.pushes("It is absent", dialog)
    user.chooses(dialog.details.jaw, "Lower")
    QApplication.processEvents()
    assert (absent(dialog), dialog.verdict.text(), dialog.details.mirror.isChecked()) == ([35], "", False)
    assert dialog.draft.reconstruction.numbers_of(Presence.ASSUMED) == [47]
    dialog.details.mirror.click()
    QApplication.processEvents()
    assert (absent(dialog), dialog.draft.is_mirrored) == ([45], True)

    user.types(dialog.details.width_mm, "56\t")
    user.pushes("Add to the study", dialog)
    user.waits()
    note = user.scans.teeth.source.note.text()
    assert "56 mm across the outermost teeth. It is from the marks alone" in note
    assert user.desk.scan.annotation.jaw is Jaw.LOWER


def test_a_sketch_is_drawn_on_the_pad_and_a_scribble_is_warned_of(dialog):
    user = dialog.user
    user.pushes("Draw a sketch", dialog)
    draw(dialog, [(200, 60), (400, 90), (420, 400), (210, 380), (200, 60)])
    assert drafted(dialog).warning
    assert "cannot be read" in dialog.verdict.text()
    assert dialog.details.jaw.currentText() == "Let the model tell"
    user.pushes("Undo", dialog)
    assert dialog.tabs.current.tones.min() == 1
    ink = (jaw_picture(sketch=True) < 128).astype(np.uint8)
    lines, _ = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    for line in lines:
        if len(line) > 60:
            draw(dialog, cv2.approxPolyDP(line, 2, False)[:, 0].tolist())
    assert drafted(dialog).warning is None
    user.pushes("Add to the study", dialog)
    assert user.desk.scan.source.sketch
    assert "Its scale is assumed." in user.scans.teeth.source.note.text()


def test_a_width_can_be_typed_after_one_click(dialog, qtbot):
    box = dialog.details.width_mm
    box.clearFocus()
    QTest.mouseClick(box.lineEdit(), Qt.MouseButton.LeftButton)
    box.setFocus()
    qtbot.wait(20)
    QTest.keyClicks(box, "45")
    assert box.value() == 45
