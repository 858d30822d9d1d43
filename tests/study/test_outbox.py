"""Edits that wait on this computer while the study cannot be written, or is no longer what it was."""

import json
import shutil
import sqlite3
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest

from meibodesk.errors import MeiboDeskError
from meibodesk.jaws.edits import labels
from meibodesk.study.assignments import BlindStart
from meibodesk.study.database import StorageError
from meibodesk.study.folder import LOCAL_DATABASE, Study
from meibodesk.study.terms import Status
from meibodesk.workflows.cases import outbox as outbox_module
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.cases.saving.rescue import write_drawing
from meibodesk.workflows.cases.thumbnails import thumbnail
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import BackUp, Check, Erase, Restore
from meibodesk.workflows.lids.editing import LidEditor
from meibodesk.workflows.scans.editing import ScanEditor
from tests.study.records import delete_a_gland
from tests.support.lab import FIRST, LEAD, SECOND, add_case, assign_blind, editor_of, every_case, finish, without_gland
from tests.support.synthetic_jaws import add_scan


@contextmanager
def unreachable(study):
    def refuse(*_):
        raise StorageError("the server is gone")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(study, "writing", refuse)
        yield


def open_with_outbox(study, case_id=1):
    outbox = Outbox(study)
    return LidEditor(study, case_id, FIRST, outbox), outbox


def delete_glands(editor, count=1):
    for _ in range(count):
        editor.apply("Delete", without_gland(editor.annotation))


def queue_edits(study, editor, count):
    """Makes edits that have to wait, and returns all the spooled files in order."""
    with unreachable(study):
        delete_glands(editor, count)
    return [file.path for file in Outbox(study).spool.files()]


def put_backup_in_place(study, archive):
    shutil.rmtree(study.folder)
    list(run_job(study.folder, Restore(archive)))


@pytest.mark.parametrize("damaged_index", [0, 1])
def test_a_damaged_file_is_kept_and_named_and_the_later_edits_are_saved(study, damaged_index):
    add_case(study)
    editor = editor_of(study, FIRST)
    damaged = queue_edits(study, editor, 3)[damaged_index]
    with unreachable(study):
        for step in (editor.undo, editor.undo, editor.redo, editor.redo):
            step()
    damaged.write_bytes(b'{"case_id": 1, "he')

    outbox = Outbox(study)
    outbox.retry()
    assert not outbox.held
    assert editor_of(study, FIRST).annotation == editor.annotation
    assert outbox.damaged_files == [file.path for file in outbox.spool.files()] == [damaged]


def test_edits_keep_their_order_if_the_clock_goes_back_between_two_starts(study, monkeypatch):
    case_id = add_case(study)
    (first,) = queue_edits(study, editor_of(study, FIRST), 1)
    monkeypatch.setattr(time, "time_ns", lambda: int(first.stem) - 1000)
    files = queue_edits(study, LidEditor(study, case_id, FIRST, Outbox(study)), 1)
    assert len(files) == 2
    assert files[0] == first


def test_an_edit_that_was_saved_just_before_a_crash_does_not_undo_a_later_approval(study):
    add_case(study)
    (path,) = queue_edits(study, editor_of(study, FIRST), 1)
    content = path.read_bytes()
    Outbox(study).retry()
    editor_of(study, LEAD).approve()
    path.write_bytes(content)  # The crash came before the file was deleted.

    Outbox(study).retry()
    assert every_case(study)[0].status is Status.APPROVED
    assert not path.exists()


def test_edits_follow_a_renamed_folder_and_the_old_one_stays_gone(study, tmp_path):
    add_case(study)
    editor, outbox = open_with_outbox(study)
    new_folder = study.folder.rename(tmp_path / "renamed")
    delete_glands(editor, 2)
    assert "renamed or moved" in str(outbox.last_error)
    with pytest.raises(MeiboDeskError, match="renamed or moved"):
        thumbnail(study, editor.case)
    with pytest.raises(MeiboDeskError, match="no such study"):
        list(run_job(study.folder, Import([tmp_path / "pictures"], FIRST), FIRST))
    assert not study.folder.exists()

    with Study.open(new_folder) as renamed:
        Outbox(renamed).retry()
        assert editor_of(renamed, FIRST).annotation == editor.annotation
        assert not Outbox(renamed).held


def test_a_copy_is_never_sent_the_edits_unasked_and_is_offered_them_once_the_original_has_gone(study, tmp_path):
    add_case(study)
    editor = editor_of(study, FIRST)
    queue_edits(study, editor, 1)
    with Study.open(shutil.copytree(study.folder, tmp_path / "on another disk")) as copy:
        assert not Outbox(copy).held
        shutil.rmtree(study.folder)
        outbox = Outbox(copy)
        outbox.retry()
        (stuck,) = outbox.stuck
        assert str(study.folder) in stuck.refusal
        assert len(editor_of(copy, FIRST).annotation.glands) == 5
        outbox.keep([stuck])
        assert editor_of(copy, FIRST).annotation == editor.annotation
        assert not Outbox(copy).held


@pytest.mark.parametrize("was_waiting", [True, False])
def test_an_edit_outlives_the_restore_of_a_backup_that_lacks_its_parent(study, tmp_path, was_waiting):
    add_case(study)
    editor, outbox = open_with_outbox(study)
    others = editor_of(study, SECOND)
    others.apply("Delete", without_gland(others.annotation, 4))
    finish(study, BackUp(tmp_path / "older.zip"))
    delete_glands(editor)
    if was_waiting:
        queue_edits(study, editor, 1)
    put_backup_in_place(study, tmp_path / "older.zip")

    delete_glands(editor)
    outbox.retry()
    assert not outbox.held
    lead = editor_of(study, LEAD)
    assert [lead.at(version.revision_id) for version in lead.versions] == [editor.annotation, others.annotation]
    finish(study, Check())


def test_an_edit_of_a_case_that_a_restore_took_away_blocks_nothing_and_never_lands_on_another(study, tmp_path):
    add_case(study)
    finish(study, BackUp(tmp_path / "older.zip"))
    editor, outbox = open_with_outbox(study, add_case(study, name="later.png"))
    queue_edits(study, editor, 2)
    put_backup_in_place(study, tmp_path / "older.zip")
    assert add_case(study, name="another.png", pixels=np.full((240, 400), 7, np.uint8)) == editor.case.id

    outbox.retry()
    assert (outbox.waiting, len(outbox.stuck)) == (0, 2)
    assert "import its file again" in outbox.stuck[0].refusal
    assert len(editor_of(study, FIRST, editor.case.id).annotation.glands) == 5
    delete_glands(LidEditor(study, 1, FIRST, outbox))
    assert len(editor_of(study, LEAD, 1).annotation.glands) == 4

    case_id = finish(study, Import([tmp_path / "pictures" / "later.png"], LEAD)).first_case_id
    outbox.keep(outbox.stuck)
    assert editor_of(study, LEAD, case_id).annotation == editor.annotation


def test_a_waiting_lid_is_written_as_a_file_that_imports_and_can_then_be_discarded(study, tmp_path):
    add_case(study)
    editor, outbox = open_with_outbox(study)
    with unreachable(study):
        delete_glands(editor, 3)
        editor.undo()
    pictures = tmp_path / "pictures"
    assert write_drawing(study, outbox.held[-1].save, pictures) == pictures / "lid1.json"
    assert write_drawing(study, outbox.held[-1].save, tmp_path).name == "lid1.json"
    assert write_drawing(study, outbox.held[-1].save, tmp_path).name == "lid1-2.json"
    with Study.open_or_create(tmp_path / "other") as other:
        finish(other, Import([pictures], LEAD))
        imported = editor_of(other, LEAD).annotation
    assert imported.outline("glands").equals(editor.annotation.outline("glands"))

    outbox.discard(list(outbox.held))
    assert not Outbox(study).held
    assert len(editor_of(study, FIRST).annotation.glands) == 5


def test_a_waiting_scan_is_written_as_its_labels(study, tmp_path):
    outbox = Outbox(study)
    editor = ScanEditor(study, add_scan(study), FIRST, outbox)
    with unreachable(study):
        editor.apply("Brush", labels.assign(editor.annotation, np.arange(3), 18))
    written = json.loads(write_drawing(study, outbox.held[0].save, tmp_path).read_text())
    assert written["labels"] == editor.annotation.labels(editor.case.scan.vertices).tolist()
    assert written["labels"][:3] == [18, 18, 18]


def test_a_waiting_edit_of_an_erased_case_is_deleted(study):
    add_case(study, subject="S1")
    (path,) = queue_edits(study, editor_of(study, FIRST), 1)
    finish(study, Erase("S1"))
    assert add_case(study, name="next.png", pixels=np.full((240, 400), 7, np.uint8)) == 2
    outbox = Outbox(study)
    outbox.retry()
    assert not outbox.held
    assert not path.exists()


@pytest.mark.parametrize("statement", ["BEGIN IMMEDIATE", "BEGIN; SELECT * FROM cases"], ids=["writer", "reader"])
def test_an_edit_waits_in_the_outbox_while_someone_holds_the_database(study, statement):
    add_case(study)
    editor, outbox = open_with_outbox(study)
    with closing(sqlite3.connect(study.folder / LOCAL_DATABASE, isolation_level=None)) as other:
        other.executescript(statement)
        delete_glands(editor)
        assert outbox.waiting == 1
        assert outbox.is_only_busy
    outbox.retry()
    assert editor_of(study, LEAD).annotation == editor.annotation


def test_an_edit_waits_in_the_outbox_while_someone_holds_the_server(team_study):
    add_case(team_study)
    editor, outbox = open_with_outbox(team_study)
    with team_study.writing():
        delete_glands(editor)
    assert outbox.is_only_busy
    outbox.retry()
    assert editor_of(team_study, LEAD).annotation == editor.annotation


def test_a_fault_of_our_own_while_saving_does_not_lose_the_edit(study, monkeypatch):
    add_case(study)
    editor, outbox = open_with_outbox(study)
    with monkeypatch.context() as patch:
        patch.setattr(outbox_module, "store", None)
        with pytest.raises(TypeError):
            delete_glands(editor)
    with pytest.raises(MeiboDeskError, match="not in the study yet"):
        editor.submit()
    outbox.keep(outbox.stuck)
    assert editor_of(study, LEAD).annotation == editor.annotation


def test_an_edit_from_before_a_blind_reading_is_kept_and_does_not_count_as_blind(study):
    add_case(study)
    delete_a_gland(study, SECOND)
    stale = editor_of(study, FIRST)
    assign_blind(study, [1], [FIRST.name, SECOND.name], BlindStart.EMPTY)
    delete_glands(stale, 2)
    assert editor_of(study, FIRST).annotation.layers == {}
    lead = editor_of(study, LEAD)
    assert stale.annotation in [lead.at(version.revision_id) for version in lead.versions]
