"""Moving a study's records between databases."""

import shutil

import pytest

from meibodesk.errors import MeiboDeskError
from meibodesk.study.folder import Study, read_marker
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import Move
from tests.study.records import delete_a_gland, rows_by_table
from tests.support.cut_short import die_in_job
from tests.support.lab import FIRST, SECOND, add_case, editor_of, finish


def test_a_study_moves_to_postgresql_and_back_with_every_row(study, server):
    add_case(study)
    delete_a_gland(study, FIRST)
    for address in (server.new_database(), None):
        with Study.open(study.folder) as source:
            before = rows_by_table(source)
            finish(source, Move(address))
            # A window that stays open on the old database can no longer save there.
            unsaved = delete_a_gland(source, SECOND).annotation
            assert editor_of(source, SECOND).annotation != unsaved
        with Study.open(study.folder) as moved:
            assert rows_by_table(moved) == before
            add_case(moved)  # fails if the new database hands out an id that is taken


@pytest.mark.parametrize(
    "address", ["postgresql://me:secret@127.0.0.1/db", "postgresql://127.0.0.1/db?password=secret"]
)
def test_an_address_with_a_password_is_refused(study, address):
    with pytest.raises(MeiboDeskError, match="leave the password out"):
        finish(study, Move(address))


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_utf8_is_refused(study, server, encoding):
    add_case(study, subject="样本甲")
    with pytest.raises(MeiboDeskError, match=f"encoding is {encoding}.*ENCODING 'UTF8'"):
        finish(study, Move(server.new_database(encoding)))
    assert read_marker(study.folder).database is None


@pytest.mark.parametrize(
    ("moment", "call_number"),
    [
        ("meibodesk.study.upkeep.copies._copy_table", 5),
        ("meibodesk.study.upkeep.moving.write_whole", 1),
        ("meibodesk.study.database.put_setting", 2),
    ],
    ids=["while copying", "before the marker", "after the marker"],
)
def test_a_killed_move_can_be_run_again_with_the_work_done_meanwhile(study, server, moment, call_number):
    add_case(study)
    for gland_count, address in ((4, server.new_database()), (3, None)):
        die_in_job(study.folder, Move(address), moment, call_number)
        with Study.open(study.folder) as meanwhile:
            has_moved = meanwhile.marker.database == address
            if not has_moved:
                delete_a_gland(meanwhile, FIRST)
        finish(study, Move(address))
        with Study.open(study.folder) as moved:
            assert moved.marker.database == address
            if has_moved:
                delete_a_gland(moved, FIRST)
            assert len(editor_of(moved, SECOND).annotation.glands) == gland_count


def test_a_copy_of_a_study_cannot_move_over_the_originals_database(study, server, tmp_path):
    add_case(study)
    copy = shutil.copytree(study.folder, tmp_path / "copy")
    address = server.new_database()
    finish(study, Move(address))
    with pytest.raises(MeiboDeskError, match="not empty"):
        list(run_job(copy, Move(address)))
