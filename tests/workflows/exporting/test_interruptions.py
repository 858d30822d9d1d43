"""Exports that a kill or a full disk cuts short, and exports of originals that are not whole."""

import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from meibodesk.api import MeiboDeskError, open_study
from meibodesk.workflows.cohorts.records import freeze_snapshot, records_of
from meibodesk.workflows.exporting.requests import Export, ExportScans, ExportTables
from meibodesk.workflows.jobs.requests import Measure
from tests.support.lab import LEAD, add_case, every_case, failures, finish, picture_of, rows_of, save
from tests.support.synthetic_jaws import add_scan, made_jaw

REQUESTS = {
    "masks": lambda out: Export(out, with_images=True),
    "imagej": lambda out: Export(out, with_images=True, format="imagej"),
    "coco": lambda out: Export(out, format="coco"),
    "scans": ExportScans,
    "tables": ExportTables,
    "de-identified": lambda out: ExportTables(out, de_identify=True),
}


def add_coarse_scan(study, name, seed=0):
    """Adds a jaw with only its two central incisors labelled, so that it exports as few files."""
    scan, labels = made_jaw(step=1.5, seed=seed)
    return add_scan(study, name, scan, labels * ((labels == 11) | (labels == 21)))


def contents(folder):
    """Returns all that is in a folder, hidden or not. A workbook holds the time, so only its name counts."""
    return {
        path.relative_to(folder): path.read_bytes() if path.is_file() and path.suffix != ".xlsx" else None
        for path in folder.rglob("*")
    }


def copy_lasting(source, target):
    """Copies a file, unless it is an open temporary one. Windows lets nobody read that, and deletes it at a kill."""
    with suppress(PermissionError):
        shutil.copy2(source, target)


@contextmanager
def as_kills_would_leave(folder):
    """Gives a list that gains a copy of the folder before each move or deletion, and halfway through each write."""
    copies = []
    write_bytes, replace, rmdir, unlink = Path.write_bytes, Path.replace, Path.rmdir, Path.unlink

    def copy(path):
        if path.is_relative_to(folder) and path.exists():
            target = folder.with_name(f"killed-{len(copies)}")
            copies.append(shutil.copytree(folder, target, copy_function=copy_lasting))

    def write_by_halves(path, content):
        write_bytes(path, content[: len(content) // 2])
        copy(path)
        write_bytes(path, content)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_by_halves)
        for step in (replace, rmdir, unlink):
            patch.setattr(Path, step.__name__, lambda path, *more, do=step, **how: (copy(path), do(path, *more, **how)))
        yield copies


@contextmanager
def room_for(size):
    """Has the system refuse whatever would make a file larger than `size` bytes, as it does on a full disk."""
    resource = pytest.importorskip("resource", reason="Windows cannot limit the size of a process's files")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("kind", REQUESTS)
def test_an_export_that_was_killed_anywhere_runs_again_as_a_clean_one(study, tmp_path, kind):
    add_coarse_scan(study, "jaw.ply") if kind == "scans" else add_case(study, subject="P1")
    clean = tmp_path / "clean"
    with as_kills_would_leave(clean) as killed_folders:
        finish(study, REQUESTS[kind](clean))
    assert len(killed_folders) > 4
    for folder in killed_folders:
        finish(study, REQUESTS[kind](folder))
        assert contents(folder) == contents(clean), folder.name


@pytest.mark.parametrize("kind", ["masks", "imagej", "scans"])
def test_an_export_runs_again_after_a_full_disk(study, tmp_path, kind):
    for number in range(2):
        add_coarse_scan(study, f"jaw{number}.ply", number) if kind == "scans" else add_case(study)
    finish(study, REQUESTS[kind](tmp_path / "clean"))
    for size in (0, 50, 300, 1000, 2000):  # within the ledger's first line, a mask, and a table
        out = tmp_path / str(size)
        with room_for(size), pytest.raises(OSError, match="too large") as refusal:
            finish(study, REQUESTS[kind](out))
        assert refusal.value.filename == str(out)
        finish(study, REQUESTS[kind](out))
        assert contents(out) == contents(tmp_path / "clean"), size


def test_tables_that_fail_leave_no_file_and_no_key(study, tmp_path):
    add_case(study)
    (study.folder / "keys").write_text("a file, where the folder should be")
    with pytest.raises(FileExistsError):
        finish(study, REQUESTS["de-identified"](tmp_path / "out"))
    assert contents(tmp_path / "out") == {}


def test_an_empty_mask_is_written_again_and_a_users_files_are_not(study, tmp_path):
    for _ in range(3):
        add_case(study)
    out = tmp_path / "out"
    finish(study, Export(out))
    mask = (out / "eyelid/lid1.png").read_bytes()
    (out / "eyelid/lid1.png").write_bytes(b"")
    (out / "eyelid/lid2.png").write_bytes(b"corrected")
    own_picture = save(out / "images/lid3.png", picture_of() // 2).read_bytes()

    (failure,) = failures(study, Export(out, with_images=True))
    assert "lid3.png: another picture has this name" in failure
    assert (out / "images/lid3.png").read_bytes() == own_picture
    assert (out / "eyelid/lid1.png").read_bytes() == mask
    assert (out / "eyelid/lid2.png").read_bytes() == b"corrected"
    assert sorted(row["stem"] for row in rows_of(out / "images.csv")) == ["lid1", "lid2", "lid2-2", "lid3"]


def test_unfinished_tables_are_not_cleared_once_someone_has_edited_one(study, tmp_path):
    add_case(study)
    with as_kills_would_leave(tmp_path / "out") as killed_folders:
        finish(study, ExportTables(tmp_path / "out"))
    folder = killed_folders[-1]
    (folder / "lids.csv").write_text("my analysis")
    before = contents(folder)
    with pytest.raises(MeiboDeskError, match="not empty"):
        finish(study, ExportTables(folder))
    assert contents(folder) == before


@pytest.mark.parametrize("kind", [*REQUESTS, "snapshot"])
def test_an_original_that_is_altered_or_missing_fails_its_case_alone(study, tmp_path, kind):
    for number in range(3):
        add_coarse_scan(study, f"jaw{number}.ply", number) if kind == "scans" else add_case(study)
    finish(study, Measure([record.version for record in records_of(study)]))
    freeze_snapshot(study, "paper", LEAD)
    altered, missing, _ = every_case(study)
    paths = [study.original_path(case.original) for case in every_case(study)]
    shutil.copyfile(paths[2], paths[0])  # a sound file, but another case's
    paths[1].unlink()

    out = tmp_path / "out"
    request = ExportTables(out, snapshot="paper") if kind == "snapshot" else REQUESTS[kind](out)
    assert sorted(failures(study, request)) == sorted(
        [
            f"{paths[0]}: the stored copy of {altered.name} has changed; import that file again to mend it",
            f"{paths[1]}: the stored copy of {missing.name} is missing; import that file again to mend it",
        ]
    )
    (table,) = (path for path in out.iterdir() if path.name in ("images.csv", "lids.csv", "scans.csv"))
    assert len(rows_of(table)) == 1
    if kind == "masks":
        with open_study(study.folder) as opened, pytest.raises(MeiboDeskError, match="has changed"):
            opened.lid(altered.stem)
