"""Saving edits while someone else saves too, or while the database is gone."""

from tests.support.lab import FIRST, add_case, editor_of


def test_whoever_saves_second_is_told(user, start, study):
    other = start().opens(study, FIRST)
    other.presses("S", "Del")
    user.window.activateWindow()
    user.qtbot.waitUntil(user.window.isActiveWindow)
    user.presses("S", "G")
    assert "first also saved lid1.png" in user.window.banner.text.text()


def test_edits_wait_out_a_lost_connection(start, team_study, server):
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
