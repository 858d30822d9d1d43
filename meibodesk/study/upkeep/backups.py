"""Backing a study up as one zip file, and restoring it.

A backup has `study.json`, the records as an SQLite file whichever database the study uses, and the stored files. An
automatic backup lacks the files, which restoring takes from the study that it lies in.
"""

import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from meibodesk.errors import FileError
from meibodesk.files import make_folder, move_into_place, replacing, write_whole
from meibodesk.paths import with_room
from meibodesk.progress import Event, Finished, Produced, Progress
from meibodesk.study.folder import (
    BACKUPS_FOLDER,
    KEYS_FOLDER,
    LOCAL_DATABASE,
    ORIGINALS_FOLDER,
    RESTORE_MARK,
    RUNS_FOLDER,
    SNAPSHOTS_FOLDER,
    Study,
)
from meibodesk.study.removal import originals_in_use
from meibodesk.study.terms import MARKER, is_study
from meibodesk.study.upkeep.check import check_records
from meibodesk.study.upkeep.copies import records_copy, writing_to
from meibodesk.study.upkeep.erasing import compact
from meibodesk.study.upkeep.scratch import scratch_folder

MAX_FILES_IN_BACKUP = 1_000_000
STORED_FOLDERS = (ORIGINALS_FOLDER, RUNS_FOLDER, SNAPSHOTS_FOLDER, KEYS_FOLDER)
_RECORDS_ONLY = b"Records only"  # the comment of an automatic backup's zip file


def back_up(study: Study, archive: Path) -> Iterator[Event]:
    """Writes a study into one new zip file. A study that is not whole is backed up as it is, and each fault named."""
    if archive.exists():
        raise FileError(archive, "the file exists; give the backup a new name")
    yield Progress("Backing up")
    compact(study)
    with records_copy(study, fallback=archive.parent) as copy:
        is_whole = yield from check_records(study, writing_to(copy, name=str(study.folder)))
        yield from write_backup(study, copy, archive, stored_files(study.root))
    if is_whole:
        yield Finished(f"Backed {study.name} up to {archive}.")
    else:
        yield Finished(f"Backed {study.name} up to {archive}, but it is not whole. Keep your earlier backups.")


def write_backup(study: Study, records: Path, archive: Path, files: list[Path] | None) -> Iterator[Progress]:
    """Writes a zip file, which is whole or absent. With None for `files`, it is an automatic backup."""
    with scratch_folder(archive.parent) as scratch:
        unfinished = scratch / "backup.zip"
        with unfinished.open("wb") as output:
            with zipfile.ZipFile(output, "w", strict_timestamps=False) as backup:
                backup.comment = _RECORDS_ONLY if files is None else b""
                backup.write(records, LOCAL_DATABASE, zipfile.ZIP_DEFLATED, compresslevel=1)
                backup.writestr(MARKER, replace(study.marker, database=None).encode())
                for done, path in enumerate(files or []):
                    yield Progress("Backing up", done, len(files or []))
                    if path.exists():  # a run that has just ended deletes its checkpoints
                        backup.write(path, path.relative_to(study.root))
            output.flush()
            os.fsync(output)
        move_into_place(unfinished, archive)


def stored_files(folder: Path) -> list[Path]:
    """Lists a study's stored files, without hidden ones such as those that are still being written."""
    files = []
    for name in STORED_FOLDERS:
        files += [path for path in (folder / name).rglob("[!.]*") if path.is_file()]
    return files


def may_restore_into(folder: Path) -> bool:
    """Says whether a folder is new or empty, or holds only a restore that was cut short."""
    folder = with_room(folder)
    if not folder.exists():
        return True
    if (folder / RESTORE_MARK).exists():
        return not is_study(folder)
    return folder.is_dir() and not any(folder.iterdir())


def restore(archive: Path, folder: Path) -> Iterator[Event]:
    """Unpacks a backup into a new or empty folder, so that restoring never replaces a study."""
    if not may_restore_into(folder):
        raise FileError(folder, "the folder is not empty; restore into a new one")
    try:
        with zipfile.ZipFile(with_room(archive.parent) / archive.name) as backup:
            yield from _unpack(backup, archive, folder)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise FileError(archive, f"the backup is damaged ({error})") from None
    yield Produced(f"Restored the study to {folder}.", folder)


def _unpack(backup: zipfile.ZipFile, archive: Path, folder: Path) -> Iterator[Progress]:
    """Fills a folder. The marker comes last, so that a restore which is cut short does not look like a study."""
    names = backup.namelist()
    if MARKER not in names or LOCAL_DATABASE not in names or len(names) > MAX_FILES_IN_BACKUP:
        raise FileError(archive, "not a MeiboDesk backup")
    members = [member for member in backup.infolist() if member.filename != MARKER]
    home = with_room(archive.absolute().parent.parent)
    is_automatic = backup.comment == _RECORDS_ONLY
    if is_automatic and not (home / ORIGINALS_FOLDER).is_dir():
        advice = f"put it back in its study's folder `{BACKUPS_FOLDER}`, so that they can be taken from there"
        raise FileError(archive, f"an automatic backup has no pictures; {advice}")

    make_folder(folder)
    root = with_room(folder)
    _begin_restore(root)
    if sum(member.file_size for member in members) > shutil.disk_usage(root).free:
        raise FileError(archive, f"there is too little free space in {folder}")
    for done, member in enumerate(members):
        yield Progress("Restoring", done, len(members))
        backup.extract(member, root)
    if is_automatic:
        yield from _copy_stored_files(home, root)
    write_whole(root / MARKER, backup.read(MARKER))
    (root / RESTORE_MARK).unlink()


def _copy_stored_files(home: Path, folder: Path) -> Iterator[Progress]:
    """Copies a study's files to restored records, but for the originals that came after those were backed up."""
    with writing_to(folder / LOCAL_DATABASE) as db:
        in_use = originals_in_use(db)
    originals = home / ORIGINALS_FOLDER
    files = [path for path in stored_files(home) if path.name in in_use or originals not in path.parents]
    for done, path in enumerate(files):
        yield Progress("Restoring", done, len(files))
        with replacing(folder / path.relative_to(home)) as copy:
            shutil.copyfile(path, copy)


def _begin_restore(folder: Path) -> None:
    """Marks a folder as being restored, and deletes what an earlier attempt unpacked there."""
    (folder / RESTORE_MARK).touch()
    (folder / LOCAL_DATABASE).unlink(missing_ok=True)
    for name in STORED_FOLDERS:
        shutil.rmtree(folder / name, ignore_errors=True)
