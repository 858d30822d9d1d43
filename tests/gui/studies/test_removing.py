"""Removing, restoring and erasing cases in the window."""

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from meibodesk.study import removal
from tests.support.lab import FIRST, LEAD, add_case, every_case


def stored_names(study):
    """Returns the names of all cases, the removed ones too."""
    with study.reading() as db:
        return [case.name for case in removal.every_case(db)]


def test_a_removed_case_leaves_the_list_and_is_restored_with_its_edits(user, study):
    user.presses("S", "Del")
    user.window.commands["remove"].trigger()
    user.waits()
    assert (list(user.desk.cases), user.desk.case_id) == ([2, 3], 2)

    with user.answers("Close", lambda dialog: user.pushes("Restore", dialog)):
        user.window.commands["removed_cases"].trigger()
    assert sorted(user.page.cases.rows.ids) == [1, 2, 3]
    assert (user.desk.case_id, len(user.glands)) == (1, 4)


def test_a_subject_is_erased_only_once_the_word_is_typed(start, study):
    add_case(study, subject="S1")
    add_case(study, subject="S2")
    user = start().opens(study, LEAD)
    reports = []

    def fill(dialog):
        if dialog.windowTitle() == "Erase for good":
            user.pushes("Erase", dialog)
            assert dialog.isVisible()
            user.types(dialog.findChild(QLineEdit), "erase")
        elif dialog.windowTitle() == "Erased":
            reports.append(dialog.findChild(QPlainTextEdit).toPlainText())

    with user.answers("Close", fill, after=["Next", "Erase"]):
        user.window.commands["erase_subject"].trigger()
        user.waits()
    assert "Delete those yourself" in reports[0]
    assert stored_names(study) == ["lid2.png"]
    assert list(user.desk.cases) == [2]
    assert user.desk.editor is None


def test_cancelling_the_erasure_of_a_removed_case_keeps_it(user, study):
    user.window.commands["remove"].trigger()
    user.waits()
    with user.answers("Cancel", after=["Erase for good"]):
        user.window.commands["removed_cases"].trigger()
    assert len(stored_names(study)) == 3
    assert len(every_case(study)) == 2


def test_only_the_lead_is_offered_removal(user, study):
    user.opens(study, FIRST)
    assert not any(user.window.commands[name].isEnabled() for name in ("remove", "removed_cases", "erase_subject"))
