"""Edits that have not reached the study: what the window says of them, and what the user can do with them."""

import shutil

import pytest
from PySide6.QtWidgets import QFileDialog

from meibodesk.gui.studies import held_edits
from meibodesk.study.folder import Study
from meibodesk.workflows.cases.outbox import Outbox
from tests.support.lab import LEAD, editor_of


def close_with_an_edit_waiting(user, new_folder):
    """Renames the open study's folder, deletes a gland, and closes the study. Returns the renamed study."""
    renamed = user.desk.study.folder.rename(new_folder)
    user.presses("S", "Del")
    assert "renamed or moved" in user.window.save_status.warning.text()
    with user.answers("Close anyway"):
        assert user.window.close_study()
    return renamed


@pytest.fixture
def copy_with_stuck_edit(user, tmp_path):
    """A study that has been carried to another disk while an edit waited, and is now open."""
    renamed = close_with_an_edit_waiting(user, tmp_path / "renamed")
    with Study.open(shutil.copytree(renamed, tmp_path / "on another disk")) as copy:
        user.opens(copy, LEAD)
        assert user.window.save_status.summary.text() == "1 edit not saved"
        yield copy


def test_an_edit_arrives_in_a_study_whose_folder_was_renamed_while_it_was_open(user, study, tmp_path):
    with Study.open(close_with_an_edit_waiting(user, tmp_path / "renamed")) as renamed:
        user.opens(renamed, LEAD)
    assert len(user.glands) == 4
    assert user.window.save_status.summary.text() == "All edits saved"
    assert not study.folder.exists()


def test_a_stuck_edit_is_kept_as_a_new_version(user, copy_with_stuck_edit):
    with user.answers("Close", lambda dialog: user.pushes("Keep as a new version", dialog)):
        user.pushes("Unsaved edits")
    assert len(user.glands) == len(editor_of(copy_with_stuck_edit, LEAD).annotation.glands) == 4
    assert user.window.save_status.bar.isHidden()


def test_a_stuck_edit_is_saved_to_a_file_and_then_discarded(user, copy_with_stuck_edit, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    monkeypatch.setattr(held_edits, "ask", lambda _parent, _question, answer: answer)

    def save_and_discard(dialog):
        user.pushes("Save to a file", dialog)
        user.pushes("Discard", dialog)

    with user.answers("Close", save_and_discard):
        user.pushes("Unsaved edits")
    assert (tmp_path / "lid1.json").exists()
    assert len(user.glands) == 5
    assert not Outbox(copy_with_stuck_edit).held


def test_a_waiting_edit_whose_file_is_damaged_is_named(user, study):
    damaged = Outbox(study).spool.folder / "1.json"
    damaged.parent.mkdir(parents=True)
    damaged.write_text('{"case_id": 1, "he')
    user.opens(study, LEAD)
    assert str(damaged) in user.window.save_status.warning.text()
