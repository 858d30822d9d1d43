"""Files that another program holds open, which Windows then lets nobody replace or delete."""

import _winapi
from contextlib import contextmanager

import pytest

from meibodesk import files
from meibodesk.errors import IN_USE, describe
from meibodesk.formats.tables.spreadsheets import write_csv, write_xlsx
from meibodesk.workflows.exporting.requests import Export, ExportTables
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import Erase
from tests.support.lab import add_case, every_case, finish, rows_of

SHARE_READING = 1


@contextmanager
def open_in_excel(path):
    """Holds a file as Excel does: others may read it, and no more."""
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    handle = _winapi.CreateFile(str(path), access, SHARE_READING, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


@contextmanager
def told_to_close(path):
    with open_in_excel(path), pytest.raises(OSError) as raised:
        yield
    assert describe(raised.value) == f"{path}: {IN_USE}"


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "write"),
    [("table.csv", write_csv), ("table.xlsx", lambda path, rows: write_xlsx(path, {"lids": rows}))],
    ids=["csv", "xlsx"],
)
def test_a_table_is_named_and_left_as_it_was(tmp_path, name, write):
    write(tmp_path / name, [["old"]])
    before = contents_of(tmp_path)
    with told_to_close(tmp_path / name):
        write(tmp_path / name, [["new"]])
    assert contents_of(tmp_path) == before


def test_an_export_changes_nothing_until_its_table_is_closed(cli, study, tmp_path):
    out = tmp_path / "out"
    add_case(study)
    finish(study, Export(out))
    add_case(study)
    before = contents_of(out)

    with open_in_excel(out / "glands.csv"):
        status, _, errors = cli("export", study.folder, "--out", out)
    assert (status, errors) == (1, [f"{out / 'glands.csv'}: {IN_USE}"])
    assert contents_of(out) == before

    assert cli("export", study.folder, "--out", out)[0] == 0
    assert len(rows_of(out / "glands.csv")) == 10


@pytest.mark.parametrize("name", ["images.csv", "glands.csv", "glands/lid1.png"])
def test_an_export_can_be_run_again_after_a_file_was_opened_during_it(study, tmp_path, name):
    out = tmp_path / "out"
    add_case(study)
    finish(study, Export(out))
    add_case(study)

    job = run_job(study.folder, Export(out))
    next(job)
    with told_to_close(out / name):
        list(job)

    finish(study, Export(out))
    finish(study, Export(tmp_path / "fresh"))
    for table in ("images.csv", "glands.csv"):
        assert rows_of(out / table) == rows_of(tmp_path / "fresh" / table)
    assert not list(out.rglob(".meibodesk-partial-*"))


def test_erasing_waits_for_an_open_key_and_then_reports_every_export(study, tmp_path):
    add_case(study, subject="A")
    add_case(study, subject="B")
    for name in ("first", "second"):
        finish(study, ExportTables(tmp_path / name, de_identify=True))
    keys = sorted((study.folder / "keys").iterdir())

    with told_to_close(keys[-1]):
        finish(study, Erase("A"))
    assert len(every_case(study)) == 2

    report = " ".join(finish(study, Erase("A")).report)
    assert all(key.name in report for key in keys)


def test_a_file_that_is_open_for_a_moment_is_replaced(tmp_path, monkeypatch):
    path = tmp_path / "study.json"
    path.write_bytes(b"old")
    with path.open("rb") as scanner:
        monkeypatch.setattr(files.time, "sleep", lambda _seconds: scanner.close())
        files.write_whole(path, b"new")
    assert path.read_bytes() == b"new"
