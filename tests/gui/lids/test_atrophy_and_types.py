"""A lab lead sets how atrophy is derived, sees what it leaves out, and overrules a gland's type."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from meibodesk.lids.atrophy.plate import Plate
from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.terms import GlandType, Lid
from tests.support.lab import LEAD, add_case, glands_to, lid_of, picture_of

IN_THE_FOLD = (200, 214)


@pytest.fixture
def user(start, study):
    add_case(study, derive_atrophy(lid_of(glands_to(140)), Lid.UPPER), picture_of(glands_to(140)))
    user = start().opens(study, LEAD)
    user.waits()
    return user


def percent_atrophy(user):
    return float(user.reads("Atrophy").removesuffix("%"))


def test_the_plate_is_shown_and_another_setting_derives_the_open_lid_afresh(user):
    plain = user.sees(IN_THE_FOLD)
    user.presses("Alt+4")
    assert user.sees(IN_THE_FOLD) != plain
    assert percent_atrophy(user) == pytest.approx(34, abs=1.5)

    with user.answers("Save", lambda dialog: QTest.keyClick(dialog.buttons[Plate.EYELID], Qt.Key.Key_Space)):
        user.window.commands["atrophy_rule"].trigger()
    user.waits()
    assert percent_atrophy(user) == pytest.approx(40, abs=1.5)


def test_a_glands_type_is_overruled_counted_and_undone(user):
    panel = user.lids.panel
    user.clicks((207, 80))
    with user.answers("Save", lambda dialog: QTest.keyClick(dialog.boxes[GlandType.HOOKED], Qt.Key.Key_Space)):
        user.presses("Shift+G")
    user.waits()
    assert panel.types.text() == "Glands by type: 1 hooked."
    user.presses("Ctrl+Z")
    user.waits()
    assert panel.types.text() == ""


def test_a_grade_by_eye_is_the_headline(start, study):
    add_case(study, clinician_grade=2)
    user = start().opens(study, LEAD)
    user.waits()
    panel = user.lids.panel
    assert (panel.grade_title.text(), panel.grade.text(), user.reads("Meiboscore")) == ("Grade by eye", "2", "0")
    user.qtbot.waitUntil(lambda: panel.suggestion.text().endswith("% sure)"))
