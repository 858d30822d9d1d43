"""Choosing, in the window, what of the excluded cases and of the lab's columns is exported."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support.lab import LEAD, add_case, rows_of


def tick(box):
    QTest.keyClick(box, Qt.Key.Key_Space)


def test_an_excluded_picture_is_exported_only_with_its_tick(start, study, tmp_path):
    add_case(study, excluded="consent withdrawn")
    add_case(study)
    user = start().opens(study, LEAD)

    def choose(dialog):
        assert not dialog.excluded.isEnabled()
        dialog.out.set_path(tmp_path / "out")
        tick(dialog.images)
        assert not dialog.requests()[0].with_excluded
        tick(dialog.excluded)

    with user.answers("Export", choose):
        user.presses("Ctrl+E")
    user.waits()
    assert sorted(path.name for path in (tmp_path / "out/images").iterdir()) == ["lid1.png", "lid2.png"]


def test_the_columns_of_a_de_identified_export_are_shown_and_chosen(start, study, tmp_path):
    for age in ("40", "93", "55"):
        add_case(study, subject=f"P{age}", facts={"age": age, "sex": "F", "town": "<b>Ely"})
    add_case(study, excluded="consent withdrawn", facts={"town": "Hull"})
    user = start().opens(study, LEAD)

    def choose(dialog):
        dialog.out.set_path(tmp_path / "out")
        tick(dialog.de_identify)
        user.qtbot.waitUntil(lambda: dialog.columns.is_ready)
        table = dialog.columns.table
        assert [[table.item(row, column).text() for column in range(3)] for row in range(table.rowCount())] == [
            ["age", "40; 93; 55", "Ages over 89 are grouped"],
            ["sex", "F", ""],
            ["town", "<b>Ely", "By its heading, it may be a place"],
        ]
        assert dialog.columns.names(ticked=True) == ("age", "sex")
        for row in (1, 2):
            table.setCurrentCell(row, 0)
            tick(table)
        assert "may identify someone: town" in dialog.columns.warning.text()

    with user.answers("Export", choose):
        user.presses("Ctrl+Shift+E")
    user.waits()
    lids = rows_of(tmp_path / "out/lids.csv")
    assert sorted((lid["age"], lid["town"]) for lid in lids) == [("40", "<b>Ely"), ("55", "<b>Ely"), (">=90", "<b>Ely")]
    assert "sex" not in lids[0]
