"""The dialogs that describe many cases at once, and those that take the study's results out."""

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest

from tests.support.lab import every_case


def test_a_ruler_and_a_dialog_set_a_devices_scale(user, study):
    def name_the_device(dialog):
        QTest.keyClicks(dialog.new_name, "K5")
        QTest.keyClicks(dialog.new_scale, "0,1")

    with user.answers("Save", name_the_device):
        user.window.commands["scales"].trigger()
    assert user.reads("Mean length") == "17.00 mm"

    user.presses("M")
    with user.says("10 mm"):
        user.drags((100, 100), (300, 100))
    scales = [case.details.mm_per_pixel for case in every_case(study)]
    assert scales == pytest.approx([0.05, 0.05, 0.05], rel=0.005)


def test_a_pattern_is_previewed_and_then_applied(user, study):
    def type_the_pattern(dialog):
        user.types(dialog.pattern.lineEdit(), "lid{subject}")
        assert dialog.preview.item(2, 1).text() == "3"
        assert every_case(study)[2].details.subject is None

    with user.answers("Fill in", type_the_pattern):
        user.window.commands["name_pattern"].trigger()
    assert [case.details.subject for case in every_case(study)] == ["1", "2", "3"]


def test_a_snapshot_and_its_tables_come_from_the_window(user, tmp_path, monkeypatch):
    def name_the_snapshot(dialog):
        if dialog.windowTitle() == "Freeze a snapshot":  # A second dialog then shows the methods.
            QTest.keyClicks(dialog.focusWidget(), "paper")

    def choose_the_snapshot(dialog):
        dialog.source.setCurrentText("Snapshot: paper")
        dialog.out.set_path(tmp_path / "tables")

    with user.answers("Close", name_the_snapshot, after=["Freeze"]):
        user.window.commands["snapshot"].trigger()
        user.waits()
    assert not user.window.last_export.isVisible()
    with user.answers("Export", choose_the_snapshot):
        user.presses("Ctrl+Shift+E")
    user.waits()
    assert "3 meibography images" in (tmp_path / "tables" / "methods.txt").read_text("utf-8")
    assert "from the snapshot 'paper'" in user.window.statusBar().currentMessage()

    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    QTest.mouseClick(user.window.last_export, Qt.MouseButton.LeftButton)
    assert opened == [QUrl.fromLocalFile(tmp_path / "tables")]
