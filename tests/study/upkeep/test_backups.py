"""Checking a study, backing it up and restoring it, also when that is cut short or the study is not whole."""

import os
import shutil
import tempfile
from datetime import datetime, timedelta

import pytest

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.study import runs, schema
from meibodesk.study.folder import LOCAL_DATABASE, Study
from meibodesk.study.upkeep import automatic_backups, check
from meibodesk.study.upkeep.automatic_backups import back_up_if_due, is_backup_due, times_to_keep
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import BackUp, Check, Restore
from meibodesk.workflows.lids.editing import LidEditor
from tests.study.records import delete_a_gland, rows_by_table
from tests.support.cut_short import die_in_job
from tests.support.lab import FIRST, LEAD, add_case, every_case, failures, finish, without_gland


def assert_is_restored(folder, study):
    with Study.open(folder) as restored:
        assert rows_by_table(restored) == rows_by_table(study)
        finish(restored, Check())


def promote_a_copy(study, name="grades-20250101-0000-abcd"):
    folder = shutil.copytree(shipped_model(Task.GRADES), study.runs_folder / name)
    runs.promote(study, Task.GRADES, name, LEAD)
    return folder


@pytest.fixture
def later(monkeypatch):
    """Sets the study's clock forward by some hours."""

    def set_forward(hours):
        now = schema.now() + timedelta(hours=hours)
        monkeypatch.setattr(schema, "now", lambda: now)

    return set_forward


def test_a_backup_restores_every_row_and_file_and_replaces_nothing(any_study, tmp_path):
    add_case(any_study)
    delete_a_gland(any_study, FIRST).comment("look here", (3, 4))
    archive = tmp_path / "backup.zip"
    finish(any_study, BackUp(archive))

    list(run_job(tmp_path / "restored", Restore(archive)))
    assert_is_restored(tmp_path / "restored", any_study)
    with pytest.raises(MeiboDeskError, match="not empty"):
        finish(any_study, Restore(archive))


@pytest.mark.parametrize("job", [Check(), BackUp("backup.zip")], ids=["check", "backup"])
def test_an_edit_is_saved_at_once_while_the_records_are_being_checked(any_study, job, tmp_path, monkeypatch):
    outbox = Outbox(any_study)
    editor = LidEditor(any_study, add_case(any_study), FIRST, outbox)
    shape_key = check.shape_key

    def edit_meanwhile(body):
        if len(editor.annotation.glands) == 5:
            editor.apply("Delete", without_gland(editor.annotation))
        return shape_key(body)

    monkeypatch.setattr(check, "shape_key", edit_meanwhile)
    finish(any_study, BackUp(tmp_path / job.archive) if isinstance(job, BackUp) else job)
    assert len(editor.annotation.glands) == 4
    assert not outbox.held


@pytest.mark.parametrize("harm", [os.unlink, lambda path: path.write_bytes(b"other")], ids=["missing", "altered"])
@pytest.mark.parametrize("victim", ["original", "model", "snapshot"])
def test_check_and_backup_name_a_stored_file_that_is_not_whole(study, cli, tmp_path, victim, harm):
    add_case(study)
    model = promote_a_copy(study)
    cli("snapshot", study.folder, "paper")
    path, words = {
        "original": (study.original_path(every_case(study)[0].original), "the stored copy of lid1.png"),
        "model": (model / "weights.safetensors", "the current model for grades"),
        "snapshot": (study.folder / "snapshots" / "paper.json", "paper.json: the file is damaged"),
    }[victim]
    if victim == "snapshot":
        path.write_bytes(path.read_bytes()[:50])  # nothing records which snapshots there should be
    else:
        harm(path)

    for command in (("check", study.folder), ("backup", study.folder, "--out", tmp_path / "backup.zip")):
        status, _, (message,) = cli(*command)
        assert status == 1
        assert words in message
    assert cli("restore", tmp_path / "backup.zip", tmp_path / "restored")[0] == 0  # the rest is worth having


def test_check_finds_that_the_current_models_folder_has_gone(study):
    shutil.rmtree(promote_a_copy(study))
    (message,) = failures(study, Check())
    assert "model rollback --task grades" in message


def test_a_study_that_cannot_be_written_is_still_checked_and_backed_up(study, tmp_path):
    add_case(study)
    shutil.rmtree(study.folder / "cache")
    (study.folder / "cache").touch()  # nothing can be made in it, whoever runs the test
    finish(study, Check())
    finish(study, BackUp(tmp_path / "backup.zip"))


@pytest.mark.parametrize("moment", ["meibodesk.study.upkeep.backups.check_records", "os.fsync"])
def test_a_killed_backup_leaves_nothing_in_the_temporary_folder_and_the_next_tidies_up(
    study, tmp_path, monkeypatch, moment
):
    add_case(study)
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    archive = tmp_path / "backups" / "backup.zip"
    die_in_job(study.folder, BackUp(archive), at=moment)
    assert not archive.exists()
    assert list(temporary.iterdir()) == []

    finish(study, BackUp(archive))
    assert list(archive.parent.iterdir()) == [archive]
    assert list(study.folder.rglob("*.sqlite")) == [study.folder / LOCAL_DATABASE]


@pytest.mark.parametrize(
    ("moment", "call_number"), [("shutil.copyfileobj", 1), ("shutil.copyfileobj", 3), ("os.fsync", 1)]
)
def test_a_killed_restore_is_no_study_and_can_be_run_again(study, tmp_path, moment, call_number):
    add_case(study)
    add_case(study)
    finish(study, BackUp(tmp_path / "backup.zip"))
    request = Restore(tmp_path / "backup.zip")
    die_in_job(tmp_path / "restored", request, moment, call_number)
    with pytest.raises(MeiboDeskError, match="cut short"):
        Study.open_or_create(tmp_path / "restored")

    list(run_job(tmp_path / "restored", request))
    assert_is_restored(tmp_path / "restored", study)


def test_an_automatic_backup_brings_back_a_study_whose_database_is_destroyed(any_study, later, tmp_path):
    add_case(any_study)
    delete_a_gland(any_study, FIRST)
    assert not is_backup_due(any_study)  # the import has made one
    later(hours=2)
    back_up_if_due(any_study)
    rows = rows_by_table(any_study)
    add_case(any_study)
    newest, _ = automatic_backups.automatic_backups(any_study).values()
    (any_study.folder / LOCAL_DATABASE).write_bytes(b"destroyed")

    list(run_job(tmp_path / "restored", Restore(newest)))
    with Study.open(tmp_path / "restored") as restored:
        assert rows_by_table(restored) == rows
        assert len(list(restored.folder.glob("originals/*/*"))) == 1
        finish(restored, Check())
    with pytest.raises(MeiboDeskError, match="has no pictures"):
        list(run_job(tmp_path / "elsewhere", Restore(shutil.copy(newest, tmp_path / "pictures" / newest.name))))


def test_no_backup_is_due_while_nothing_changes(study, later):
    add_case(study)
    later(hours=2)
    back_up_if_due(study)
    later(hours=2)
    assert not is_backup_due(study)


def test_a_damaged_database_never_takes_the_place_of_a_sound_backup(study, later):
    add_case(study)
    before = automatic_backups.automatic_backups(study)
    with study.engine.execution_options(isolation_level="AUTOCOMMIT").connect() as db:
        db.exec_driver_sql("PRAGMA foreign_keys = OFF")
        db.exec_driver_sql("DELETE FROM revisions")
    later(hours=2)
    with pytest.raises(MeiboDeskError, match="rows that are missing"):
        back_up_if_due(study)
    assert automatic_backups.automatic_backups(study) == before


def test_hourly_backups_thin_out_to_the_latest_hours_days_and_weeks():
    kept = set()
    for hour in range(60 * 24):
        kept = times_to_keep({*kept, datetime(2025, 1, 1) + timedelta(hours=hour)})
    hours = ["03-01 23", "03-01 22", "03-01 21"]
    days = ["02-28 23", "02-27 23", "02-26 23", "02-25 23"]
    sundays = ["02-23 23", "02-16 23", "02-09 23"]
    assert [f"{time:%m-%d %H}" for time in sorted(kept, reverse=True)] == hours + days + sundays


def test_outdated_backups_are_deleted_and_other_files_are_not(study, later):
    add_case(study)
    own = study.folder / "backups" / "mine.zip"
    own.touch()
    for _ in range(5):
        later(hours=0.01)
        automatic_backups.back_up_records(study)
    assert len(automatic_backups.automatic_backups(study)) in (3, 4)  # 4 if midnight has come between them
    assert own.exists()
