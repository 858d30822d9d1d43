"""The lab's own tracing guide, and its own marks for glands."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from meibodesk.study.assignments import BlindStart
from meibodesk.workflows.exporting.requests import ExportTables
from tests.support.lab import FIRST, SECOND, assign_blind, finish, rows_of


def add_example(user, title):
    def write(dialog):
        QTest.keyClicks(dialog.title, title)
        QTest.keyClicks(dialog.text, "<b>Stop</b> at the fold.")

    with user.answers("Save", write):
        user.window.commands["add_to_guide"].trigger()


def test_an_annotator_sees_the_leads_example_as_it_was_drawn_then(user, study):
    def read(dialog):
        guide = dialog.own
        assert guide.isVisible()
        assert guide.text.toPlainText() == "<b>Stop</b> at the fold."
        in_last_gland = guide.picture.view.map(QPointF(320, 100)).toPoint()
        assert guide.picture.grab().toImage().pixelColor(in_last_gland).hsvSaturation() > 0

    add_example(user, "Gland ends")
    user.presses("S", "Del")
    with user.opens(study, FIRST).answers("Close", read):
        user.presses("F1")


def test_an_example_is_hidden_from_whoever_reads_it_blind(user, study):
    def read(dialog):
        assert "You read this lid blind" in dialog.own.picture.message

    add_example(user, "Gland ends")
    assign_blind(study, [1], [FIRST.name, SECOND.name], BlindStart.EMPTY)
    with user.opens(study, FIRST).answers("Close", read):
        user.presses("F1")


def test_the_lead_reorders_the_topics(user):
    def reorder(dialog):
        dialog.own.list.setCurrentRow(1)
        user.pushes("Move up", dialog)
        assert [topic.title for topic in dialog.own.topics] == ["Second", "First"]

    add_example(user, "First")
    add_example(user, "Second")
    with user.answers("Close", reorder):
        user.presses("F1")


def test_the_labs_marks_survive_a_cut_and_reach_the_tables(user, study, tmp_path):
    def define(dialog):
        QTest.keyClicks(dialog.rows[0][0], "=plugged")

    def tick(dialog):
        dialog.focusWidget().item(0).setCheckState(Qt.CheckState.Checked)

    with user.answers("Save", define):
        user.window.commands["gland_marks"].trigger()
    user.opens(study, FIRST).points_at((140, 100))
    with user.answers("Save", tick):
        user.presses("Shift+M")
    user.presses("C")
    user.drags((120, 110), (160, 110))

    finish(study, ExportTables(tmp_path / "out"))
    marked = [row["marks"] for row in rows_of(tmp_path / "out" / "glands.csv") if row["marks"]]
    assert marked == ["'=plugged"] * 2
    assert [row["glands_marked_=plugged"] for row in rows_of(tmp_path / "out" / "lids.csv")] == ["2", "0", "0"]
