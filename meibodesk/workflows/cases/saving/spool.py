"""The files in the user's own folder that hold waiting saves, so that they outlast the window.

Each place of each study has a folder of them, so that a copy of a study is never sent the original's edits.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from meibodesk.errors import FileError
from meibodesk.formats.json_files import read_json, write_json
from meibodesk.study.folder import Study, read_marker
from meibodesk.workflows.cases.saving.saves import Save

# A save's file is named by its time in nanoseconds. A file that is only half written begins with a dot instead.
SAVE_FILE_PATTERN = "[0-9]*.json"
PLACE_FILE = "place.json"
FOLDER_NAME_LENGTH = 16  # hexadecimal digits of a hash


@dataclass(frozen=True)
class Place:
    """Where a study was when edits to it were spooled.

    `inode` is the number by which the disk knows its folder. It stays when the folder is renamed or moved on the same
    disk, and is 0 where the system has no such numbers.
    """

    study_id: str
    folder: str
    inode: int

    def is_left(self) -> bool:
        """Says whether the study is no longer there."""
        try:
            return read_marker(Path(self.folder)).id != self.study_id
        except (FileError, OSError):
            return True


@dataclass(frozen=True)
class SpooledFile:
    """A save's file. `other_folder` is the place of the study that it was made on, if that may be another copy."""

    path: Path
    other_folder: str | None = None


class Spool:
    """The files of one study's waiting saves."""

    def __init__(self, study: Study) -> None:
        self._place = Place(study.marker.id, str(study.folder.resolve()), _inode_of(study.folder))
        identity = ascii((self._place.study_id, self._place.folder))
        name = hashlib.sha256(identity.encode()).hexdigest()[:FOLDER_NAME_LENGTH]
        self.folder = platformdirs.user_data_path("MeiboDesk", appauthor=False) / "outbox" / name
        self._last_stamp_ns = 0

    def files(self) -> list[SpooledFile]:
        """Returns the files, the oldest first. They include those from places that the study has left."""
        found = [SpooledFile(path) for path in self.folder.glob(SAVE_FILE_PATTERN)]
        for folder, place in self._left_places():
            is_this_folder = place.inode == self._place.inode != 0
            other_folder = None if is_this_folder else place.folder
            found += [SpooledFile(path, other_folder) for path in folder.glob(SAVE_FILE_PATTERN)]
        for file in found:
            if file.path.stem.isdecimal():
                self._last_stamp_ns = max(self._last_stamp_ns, int(file.path.stem))
        return sorted(found, key=lambda file: file.path.name)

    def _left_places(self) -> Iterator[tuple[Path, Place]]:
        for path in self.folder.parent.glob(f"*/{PLACE_FILE}"):
            if path.parent == self.folder:
                continue
            with suppress(FileError, OSError):
                place = read_json(path, Place)
                if place.study_id == self._place.study_id and place.is_left():
                    yield path.parent, place

    def write(self, save: Save) -> Path | None:
        """Writes a save's file, and returns its path. Returns None if this disk cannot be written either."""
        # The names keep the order of the saves, even if the clock stands still or goes back.
        self._last_stamp_ns = max(self._last_stamp_ns + 1, time.time_ns())
        path = self.folder / f"{self._last_stamp_ns}.json"
        try:
            write_json(self.folder / PLACE_FILE, self._place, Place)
            write_json(path, save, Save)
        except OSError:
            return None
        return path


def delete_file(path: Path) -> None:
    """Deletes a save's file, and with a folder's last one its note of the place."""
    with suppress(FileNotFoundError, NotADirectoryError):
        path.unlink()
        if not any(path.parent.glob(SAVE_FILE_PATTERN)):
            (path.parent / PLACE_FILE).unlink()


def _inode_of(folder: Path) -> int:
    try:
        return folder.stat().st_ino
    except OSError:
        return 0
