"""Submitting, returning, comparing and approving cases, as people with different roles."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from meibodesk.gui.core import list_watcher
from meibodesk.study.terms import Status
from meibodesk.workflows.selection.dealing import Deal
from tests.support.lab import CLINICIAN, FIRST, LEAD, SECOND, deal, editor_of, every_case


def statuses(study):
    return [case.status for case in every_case(study)]


def test_a_case_is_submitted_returned_with_a_pinned_comment_and_approved(user, study):
    user.opens(study, FIRST).presses("S", "Del", "Return")
    assert statuses(study)[0] is Status.SUBMITTED
    assert user.desk.case_id == 2

    user.opens(study, LEAD).presses("A", "N")
    with user.says("missed"):
        user.clicks((320, 100))
    with user.says("see the pin"):
        user.presses("Shift+Return")
    assert statuses(study)[0] is Status.RETURNED

    user.opens(study, FIRST).presses("A")
    comments = user.page.review.comments_view.list
    assert comments.isVisible()
    assert comments.item(0).text().startswith("1. missed")
    comments.item(0).setCheckState(Qt.CheckState.Checked)
    user.qtbot.waitUntil(lambda: editor_of(study, LEAD).comments[0].resolved)
    user.presses("Ctrl+Z", "Return", "Ctrl+Return")  # the reason for its return is still an open comment

    user.opens(study, LEAD).presses("A", "Return", "Ctrl+Return")
    assert statuses(study) == [Status.APPROVED, Status.PREDRAWN, Status.PREDRAWN]
    user.presses("Ctrl+4")
    assert user.window.pages["team"].headline.text().startswith("1 of 3 cases approved")


def test_the_lead_compares_with_the_models_version_and_restores_it(user):
    user.presses("S", "Del", "S", "Del")
    review = user.page.review
    user.page.tabs.setCurrentWidget(review)
    user.picks_row(review.history, 2)
    assert review.changes.text() == "Against the model's version: 0 added, 2 removed, 0 changed."
    user.pushes("Restore")
    assert len(user.glands) == 5


def test_two_people_work_blind_and_the_lead_chooses(user, study):
    def assign(dialog):
        QTest.keyClicks(dialog.others, "first, second")
        dialog.way.setCurrentIndex(1)
        dialog.start.setCurrentIndex(1)

    with user.answers("Assign", assign):
        user.window.commands["assign"].trigger()
    user.waits()
    user.opens(study, FIRST).presses("S", "Del", "Return", "A")
    user.opens(study, SECOND)
    assert len(user.glands) == 5
    user.presses("Return", "A")

    review = user.opens(study, LEAD).page.review
    assert "4 of their 4 and 5 glands match" in review.state.text()
    assert "inflates" in review.state.text()
    with user.answers("Cancel"):
        user.presses("Return")
    assert statuses(study)[0] is Status.SUBMITTED
    authors = [review.history.item(row, 1).text() for row in range(review.history.rowCount())]
    user.picks_row(review.history, authors.index("first"))
    user.pushes("Choose this version")
    assert len(user.glands) == 4
    user.presses("Return", "Ctrl+4")
    agreement = user.window.pages["team"].agreement.table
    user.qtbot.waitUntil(lambda: agreement.rowCount() == 1)
    assert agreement.item(0, 5).text() == "0.80"


def test_a_clinician_can_change_no_outline(user, study):
    user.opens(study, CLINICIAN).presses("Ctrl+1")
    before = user.desk.annotation
    user.presses("X")
    user.clicks((80, 100))
    user.drags((88, 200), (100, 210))
    user.presses("Del", "G", "Return")
    assert user.desk.annotation == before
    assert statuses(study)[0] is Status.PREDRAWN


def test_assigning_with_nobody_ticked_frees_no_case_unless_that_is_asked_for(user, study):
    deal(study, [1], Deal([FIRST.name]))
    user.desk.refresh([1])

    def try_then_free(dialog):
        user.pushes("Assign", dialog.findChild(QDialogButtonBox))
        assert dialog.isVisible()
        dialog.way.setCurrentIndex(2)
        user.pushes("Assign", dialog.findChild(QDialogButtonBox))

    with user.answers(None, try_then_free):
        user.window.commands["assign"].trigger()
    user.waits()
    assert user.desk.cases[1].assignees == ()
    assert user.told == "Assigned 1 case to nobody."


def test_an_annotator_sees_what_came_back_while_the_window_is_open_and_replies(user, study, monkeypatch):
    monkeypatch.setattr(list_watcher, "LOOK_INTERVAL_MS", 20)
    user.opens(study, FIRST).presses("Return")
    came_back = user.page.cases.came_back
    assert came_back.isHidden()
    editor_of(study, LEAD).send_back("Gland 3 is two.")
    user.qtbot.waitUntil(came_back.isVisible)
    user.pushes("1 case came back to you")
    assert user.page.cases.rows.ids == [1]
    assert user.desk.case_id == 1

    with user.says("I see only one."):
        user.pushes("Reply")
    (comment,) = editor_of(study, LEAD).comments
    assert [(reply.author, reply.text) for reply in comment.replies] == [("first", "I see only one.")]
    assert "first: I see only one." in user.page.review.comments_view.list.item(0).text()


def test_the_lead_deals_from_the_team_page_and_sees_the_share_returned(user, study):
    def deal(dialog):
        QTest.keyClicks(dialog.others, "first, second, First")
        dialog.percent_twice.setValue(30)
        assert dialog.preview.text() == "Each gets 2 cases. Two people read 1 of them."

    user.presses("Ctrl+4")
    with user.answers("Assign", deal):
        user.pushes("Deal out 3 unassigned cases")
    user.waits()
    assert sorted(len(case.assignees) for case in every_case(study)) == [1, 1, 2]

    (own,) = (case for case in every_case(study) if case.assignees == ("first",))
    editor_of(study, FIRST, own.id).submit()
    editor_of(study, LEAD, own.id).send_back("")
    user.presses("Ctrl+4")
    page = user.window.pages["team"]
    assert [page.people.item(0, column).text() for column in range(5)] == ["first", "2", "2", "1", "100% of 1 reviewed"]
    assert [page.weeks.item(0, column).text() for column in (1, 2, 3, 5)] == ["1", "0", "1", "1"]
