from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from meibodesk.formats.outlines import labelme
from tests.lab import EYELID, LEAD, STRIPS, picture_of, save
from tests.other_programs import save_roi_set
from tests.outlined_lids import ATROPHY, LINE


def test_fiji_outlines_are_checked_corrected_imported_and_exported(start, study, tmp_path, qtbot):
    user = start().opens(study, LEAD)
    save(tmp_path / "in" / "lid.png", picture_of())
    save_roi_set(tmp_path / "in" / "lid.zip", [EYELID, ATROPHY, *STRIPS[1:4], LINE])
    save_roi_set(tmp_path / "in" / "lid_RoiSet.zip", {"weak": STRIPS[0]})

    def check(dialog):
        qtbot.waitUntil(lambda: not dialog.checking.busy)
        listed = [dialog.remarks.item(row).text() for row in range(dialog.remarks.count())]
        assert listed == ["lid.zip: not used: a line '0028-0028'", "lid_RoiSet.zip: not used: the unknown label 'weak'"]
        user.chooses(dialog.meanings["weak"], "Ghost gland")
        QTest.mouseClick(
            dialog.preview, Qt.MouseButton.LeftButton, pos=dialog.preview.view.map(QPointF(200, 99)).toPoint()
        )
        assert dialog.role.currentText() == "Gland"
        user.chooses(dialog.role, "Leave out")

    def fill(dialog):
        dialog.images.set_path(tmp_path / "in") if hasattr(dialog, "images") else check(dialog)

    with user.answers("Import", fill, after=["Import"]):
        user.presses("Ctrl+I")
        qtbot.waitUntil(lambda: user.window.jobs.busy, timeout=20_000)
    user.waits()
    assert [(gland.outline.centroid.x, gland.ghost) for gland in user.glands] == [
        (140, False),
        (260, False),
        (80, True),
    ]

    def choose_labelme(dialog):
        dialog.out.set_path(tmp_path / "out")
        user.chooses(dialog.format, "LabelMe JSON")

    with user.answers("Export", choose_labelme):
        user.presses("Ctrl+E")
    user.waits()
    (exported,) = labelme.read(tmp_path / "out" / "lid.json")
    assert [roi.label for roi in exported.rois] == ["eyelid", "atrophy", "gland", "gland", "ghost"]
    assert (tmp_path / "out" / exported.image).is_file()
