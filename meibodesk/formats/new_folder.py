"""Writing an export whose files belong together, so that its folder must hold nothing else.

The files are made in a hidden folder within it, and are moved up once all are whole. Until the last has moved, a ledger
lists them. So the next export can clear away whatever a kill left, and yet never deletes a user's file.
"""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self
from uuid import uuid4

from meibodesk.errors import FileError
from meibodesk.files import digest, folded, make_folder, move_into_place
from meibodesk.formats.ledger import LedgerEntry, encode_ledger, read_ledger
from meibodesk.paths import with_room

UNFINISHED_LEDGER = ".meibodesk-unfinished"
_STAGING_PREFIX = ".meibodesk-staging-"
# Finder and Explorer leave these in a folder that someone has only looked into.
_FILE_MANAGERS_FILES = (".DS_Store", "Thumbs.db", "desktop.ini")


class NewFolder:
    """A folder that is being filled. In a `with` block, write the files into `staging`, and then call `finish`."""

    def __init__(self, folder: Path) -> None:
        """Creates the folder if need be. Raises `FileError` if it holds more than what an unfinished export left."""
        make_folder(folder)
        folder = with_room(folder)
        self._folder = folder
        self._ledger = folder / UNFINISHED_LEDGER
        self._clear_unfinished()
        self.staging = folder / f"{_STAGING_PREFIX}{uuid4().hex[:8]}"
        self._staged_ledger = self.staging / UNFINISHED_LEDGER
        self._is_finished = False

    def __enter__(self) -> Self:
        self.staging.mkdir()
        self._staged_ledger.touch()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """Takes back an export that was cancelled or has failed. What cannot be taken back is left to the next."""
        if isinstance(error, OSError) and not error.filename:
            error.filename = str(self._folder)  # the error of a full disk names no place
        if not self._is_finished:
            with suppress(OSError, FileError):
                if self.staging.exists():
                    shutil.rmtree(self.staging)
                if self._ledger.exists():
                    self._clear_unfinished()

    def finish(self, last_step: Callable[[], object] = lambda: None) -> None:
        """Moves the files into the folder. The export counts as finished only once `last_step` has been done too."""
        if not self._staged_ledger.exists():
            raise FileError(self._folder, "another export began in this folder meanwhile")
        staged = sorted(path for path in self.staging.iterdir() if path != self._staged_ledger)
        for path in staged:
            if (self._folder / path.name).exists():
                raise FileError(self._folder / path.name, "this appeared during the export, and was left as it is")

        files = [path for path in self.staging.rglob("[!.]*") if path.is_file()]
        entries = [LedgerEntry(path.relative_to(self.staging).as_posix(), digest(path)) for path in files]
        self._staged_ledger.write_bytes(encode_ledger(entries))
        for path in [self._staged_ledger, *staged]:
            move_into_place(path, self._folder / path.name)
        self.staging.rmdir()
        last_step()
        self._ledger.unlink()
        self._is_finished = True

    def _clear_unfinished(self) -> None:
        """Deletes what an unfinished export left. If anything else is there, it deletes nothing and raises an error."""
        stagings = list(self._folder.glob(f"{_STAGING_PREFIX}*"))
        written = {(folded(entry.name), entry.sha256) for entry in read_ledger(self._ledger)}
        written_folders = {name.rpartition("/")[0] for name, _ in written}
        moved = []
        for path in self._folder.rglob("*"):
            if path == self._ledger or path.name in _FILE_MANAGERS_FILES or any(map(path.is_relative_to, stagings)):
                continue
            name = folded(path.relative_to(self._folder).as_posix())
            is_our_folder = path.is_dir() and name in written_folders
            is_our_file = path.is_file() and bool(written) and (name, digest(path)) in written
            if not is_our_folder and not is_our_file:
                raise FileError(self._folder, "the folder is not empty; export the tables to a new one")
            moved.append(path)

        for path in [*moved, *stagings]:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)  # it may have gone with its folder
        self._ledger.unlink(missing_ok=True)
