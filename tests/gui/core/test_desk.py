"""The open case, while other people work on it too, or while its study is gone."""

import pytest

from meibodesk.gui.core import watcher
from meibodesk.study.removal import remove_cases
from meibodesk.study.terms import Status
from meibodesk.study.upkeep.automatic_backups import automatic_backups
from tests.study.records import delete_a_gland
from tests.support.lab import FIRST, LEAD, add_case, editor_of, every_case
from tests.support.postgresql import Server

NOTICING_TIMEOUT_MS = 20 * watcher.LOOK_INTERVAL_MS


def test_whoever_saves_second_is_told(user, study):
    delete_a_gland(study, FIRST)
    user.presses("S", "G")
    assert "first also saved lid1.png" in user.window.banner.text.text()


def test_approve_is_refused_for_a_version_that_is_no_longer_the_one_on_screen(user, study):
    delete_a_gland(study, FIRST)
    editor_of(study, FIRST).submit()
    with user.is_refused():
        user.presses("Return")
    assert every_case(study)[0].status is Status.SUBMITTED
    assert "first has changed lid1.png, and you now see that version" in user.window.banner.text.text()
    assert (user.desk.case_id, len(user.glands)) == (1, 4)

    user.presses("Return")
    approved = editor_of(study, LEAD)
    assert (approved.case.status, len(approved.annotation.glands)) == (Status.APPROVED, 4)


def test_an_open_case_shows_what_someone_else_does_to_it(user, study):
    delete_a_gland(study, FIRST)
    user.qtbot.waitUntil(lambda: len(user.glands) == 4, timeout=NOTICING_TIMEOUT_MS)
    assert "first has changed lid1.png" in user.window.banner.text.text()


def test_an_open_case_closes_when_someone_removes_it(user, study):
    user.opens(study, FIRST)
    remove_cases(study, LEAD, [1])
    user.qtbot.waitUntil(lambda: user.desk.editor is None, timeout=NOTICING_TIMEOUT_MS)
    assert user.desk.open_error == "lead has removed lid1.png."
    assert list(user.desk.cases) == [2, 3]


def test_edits_wait_out_a_lost_connection(start, team_study, server):
    if not isinstance(server, Server):
        pytest.skip("under Wine, the server is Linux's and cannot be stopped")
    add_case(team_study)
    user = start().opens(team_study, FIRST)
    server.stop()
    try:
        user.presses("S", "Del", "S", "Del")
        assert user.reads("Glands") == "3"
        assert user.window.save_status.warning.text().startswith("Not saved yet")
    finally:
        server.start()
    user.qtbot.waitUntil(user.window.save_status.bar.isHidden, timeout=30_000)
    assert len(editor_of(team_study, FIRST).annotation.glands) == 3


def test_the_window_has_a_backup_made_when_one_is_due(user, study):
    user.desk.back_up_if_due()
    user.qtbot.waitUntil(lambda: len(automatic_backups(study)) == 1, timeout=60_000)
