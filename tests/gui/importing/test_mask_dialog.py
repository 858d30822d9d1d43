"""A mask whose reading is in doubt is shown on its picture, and a click changes the reading."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from meibodesk.formats.masks.readings import MaskValue
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.layers import Layer
from meibodesk.lids.geometry.raster import rasterise
from tests.gui.user import LEFT
from tests.support.lab import EYELID, LEAD, SIZE, STRIPS, every_case, picture_of, save

LID = rasterise([EYELID], SIZE).astype(np.uint8)
GLANDS = rasterise(STRIPS, SIZE).astype(np.uint8)


@pytest.fixture
def user(start, study, tmp_path):
    save(tmp_path / "in" / "lid.png", picture_of())
    return start().opens(study, LEAD)


def import_folder(user, folder, fill):
    with user.answers("Import", fill):
        user.drops(folder)
        user.qtbot.waitUntil(lambda: user.window.jobs.busy, timeout=20_000)
    user.waits()


def is_tinted(dialog, point):
    colour = dialog.preview.grab().toImage().pixelColor(dialog.preview.view.map(QPointF(*point)).toPoint())
    return not colour.red() == colour.green() == colour.blue()


def test_a_class_is_given_another_role_with_one_click(user, tmp_path):
    save(tmp_path / "in" / "lid_mask.png", LID + GLANDS)

    def call_glands_ghosts(dialog):
        assert dialog.role_buttons[MaskValue("1", OutlineRole.EYELID)].isChecked()
        assert dialog.role_buttons[MaskValue("2", OutlineRole.GLAND)].isChecked()
        QTest.mouseClick(dialog.role_buttons[MaskValue("2", OutlineRole.GHOST)], LEFT)

    import_folder(user, tmp_path / "in", call_glands_ghosts)
    assert user.desk.annotation.eyelid.equals(EYELID)
    assert [gland.ghost for gland in user.glands] == [True] * len(STRIPS)
    assert list(user.desk.cases) == [1]


def test_the_preview_and_the_import_follow_a_swap(user, tmp_path):
    save(tmp_path / "in" / "lid_atrophy.png", 255 - 255 * LID)

    def swap(dialog):
        assert (is_tinted(dialog, (110, 100)), is_tinted(dialog, (8, 100))) == (True, False)
        user.pushes("Swap", dialog)
        assert (is_tinted(dialog, (110, 100)), is_tinted(dialog, (8, 100))) == (False, True)

    import_folder(user, tmp_path / "in", swap)
    assert user.desk.annotation.layers[Layer.ATROPHY].outline.area == LID.size - EYELID.area


def test_cancelling_imports_nothing_and_leaves_no_worker(user, study, tmp_path):
    save(tmp_path / "in" / "lid_mask.png", LID + GLANDS)
    with user.answers("Cancel"):
        user.drops(tmp_path / "in")
        user.waits()
    assert every_case(study) == []
    assert user.window.jobs.workers.spare is None
