"""Outlines from Fiji are checked and corrected in the window, imported, and exported again."""

from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from meibodesk.formats.outlines import labelme
from meibodesk.gui.importing.outlines_dialog import OutlinesDialog
from tests.gui.user import LEFT
from tests.support.foreign_files import save_roi_set
from tests.support.lab import EYELID, LEAD, STRIPS, add_case, editor_of, picture_of, save
from tests.support.outlined_lids import ATROPHY, LINE


def test_fiji_outlines_are_checked_corrected_imported_and_exported(start, study, tmp_path, qtbot):
    user = start().opens(study, LEAD)
    save(tmp_path / "in" / "lid.png", picture_of())
    save_roi_set(tmp_path / "in" / "lid.zip", [EYELID, ATROPHY, *STRIPS[1:4], LINE])
    save_roi_set(tmp_path / "in" / "lid_RoiSet.zip", {"weak": STRIPS[0]})

    def check_and_correct(dialog):
        qtbot.waitUntil(lambda: not dialog.checking.busy)
        remarks = [dialog.remarks.item(row).text() for row in range(dialog.remarks.count())]
        assert remarks == [
            "lid.zip: not used: a line '0028-0028'",
            "lid_RoiSet.zip: not used: the unknown label 'weak'",
        ]
        user.chooses(dialog.label_role_boxes["weak"], "Ghost gland")
        on_middle_gland = dialog.preview.view.map(QPointF(200, 99))
        QTest.mouseClick(dialog.preview, LEFT, pos=on_middle_gland.toPoint())
        assert dialog.role.currentText() == "Gland"
        user.chooses(dialog.role, "Leave out")

    def fill_in_either_dialog(dialog):
        if isinstance(dialog, OutlinesDialog):
            check_and_correct(dialog)
        else:
            dialog.images.set_path(tmp_path / "in")

    with user.answers("Import", fill_in_either_dialog, after=["Import"]):
        user.presses("Ctrl+I")
        qtbot.waitUntil(lambda: user.window.jobs.busy, timeout=20_000)
    user.waits()
    assert [gland.outline.centroid.x for gland in user.glands] == [140, 260, 80]
    assert [gland.ghost for gland in user.glands] == [False, False, True]

    def choose_labelme(dialog):
        dialog.out.set_path(tmp_path / "out")
        user.chooses(dialog.format, "LabelMe JSON")

    with user.answers("Export", choose_labelme):
        user.presses("Ctrl+E")
    user.waits()
    (exported,) = labelme.read(tmp_path / "out" / "lid.json")
    assert [roi.label for roi in exported.rois] == ["eyelid", "atrophy", "gland", "gland", "ghost"]
    assert (tmp_path / "out" / exported.image).is_file()


def test_a_lid_that_comes_back_from_fiji_is_offered_as_a_new_version(start, study, tmp_path, qtbot):
    add_case(study)
    editor_of(study, LEAD).approve()
    user = start().opens(study, LEAD)
    path = save_roi_set(tmp_path / "fiji" / "lid1.zip", [EYELID, *STRIPS[:3]])

    def read_the_preview(dialog):
        if isinstance(dialog, OutlinesDialog):
            qtbot.waitUntil(lambda: not dialog.checking.busy)
            assert "has people's work" in dialog.remarks.item(0).text()

    with user.answers("Import as a new version", read_the_preview, after=["Import"]):
        user.drops(path)
        qtbot.waitUntil(lambda: len(user.glands) == 3, timeout=60_000)
    user.waits()
    assert not user.desk.editor.standing.fully_approved
    assert user.window.banner.messages == []
