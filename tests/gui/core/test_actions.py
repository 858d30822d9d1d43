"""Shortcuts and the command palette."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from meibodesk.gui.core.action_table import ENTRIES, ON_ANNOTATE_PAGE, Needs
from tests.support.lab import LEAD


def test_the_palette_runs_a_command_by_name(user):
    def find(palette):
        QTest.keyClicks(palette.commands.search, "knife")
        QTest.keyClick(palette.commands.search, Qt.Key.Key_Return)

    with user.answers(None, find):
        user.presses("Ctrl+K")
    assert "seam" in user.lids.bars.hint.text()


def test_a_changed_shortcut_is_taken_from_its_owner_and_outlasts_the_window(user, start, study):
    def change(sheet):
        QTest.keyClicks(sheet.commands.search, "knife")
        sheet.keys.setFocus()
        QTest.keyClick(sheet.keys, Qt.Key.Key_B)

    with user.answers("Close", change):
        user.presses("F2")
    user = start().opens(study, LEAD)
    user.presses("B")
    assert user.window.commands["tool.knife"].isChecked()


@pytest.mark.parametrize("unmet", [Needs.LID | Needs.VISIT, Needs.SCAN | Needs.VISIT, ON_ANNOTATE_PAGE])
def test_no_two_commands_that_can_be_used_together_share_a_key(unmet):
    entries = [entry for entry in ENTRIES.values() if entry.keys and not unmet & entry.needs]
    keys = []
    for entry in entries:
        keys.extend(key.toString() for key in QKeySequence.listFromString(entry.keys))
    assert all(keys)
    assert len(keys) == len(set(keys))
