"""Noticing the pictures that a device exports into a folder. None is filed until a person says whose it is."""

import hashlib
import threading
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from meibodesk.errors import FileError
from meibodesk.files import write_whole
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES, is_picture, read_stored_pixels
from meibodesk.workflows.clinic.arriving.pictures import MAX_PICTURES
from meibodesk.workflows.importing.finding import all_files_under

MAX_FILES = 50_000
# A file counts as written once it has been unchanged for this long, and can be read.
QUIET_SECONDS = 2
# One that still cannot be read is offered after this long, so that someone is told what is wrong with it.
PATIENCE_SECONDS = 60
# Pictures that were written further apart than this are taken to be of different patients.
MAX_GAP_SECONDS = 120


class _Sighting(NamedTuple):
    """A new file: what it was like when it last changed, and when that was first seen."""

    signature: str
    written_at: float
    since: float


class FolderWatch:
    """The new pictures in a folder and below it. `ledger` is the file that remembers which are not new.

    It holds hashes, as the files' names may be those of patients. `look` may be called from another thread.
    """

    def __init__(self, folder: Path, ledger: Path) -> None:
        self.folder = folder
        self._ledger = ledger
        self._handled = set(ledger.read_text("ascii", errors="ignore").split()) if ledger.exists() else None
        self._sightings: dict[Path, _Sighting] = {}
        self._whole: set[str] = set()
        self._lock = threading.Lock()
        self.overwritten: list[Path] = []  # whole pictures that the device replaced before anyone had filed them
        self._next_patients: list[float] = []  # the times at which it began to do so

    def look(self, now: float) -> list[Path]:
        """Returns the new pictures that are whole, the oldest first. `now` is in seconds, on any steady clock.

        At the first look ever, all that is there counts as old. Raises `FileError` if the folder cannot be watched.
        """
        files = self._list_files()
        with self._lock:
            if self._handled is None:
                self._store(signature for signature, _ in files.values())
            new = {path: file for path, file in files.items() if file[0] not in (self._handled or ())}
            earlier = self._sightings
            self._sightings = {}
            for path, (signature, written_at) in new.items():
                is_unchanged = path in earlier and earlier[path].signature == signature
                self._sightings[path] = earlier[path] if is_unchanged else _Sighting(signature, written_at, now)
            sightings = self._sightings
            self._note_overwritten(earlier)
        ready = [path for path, sighting in sightings.items() if self._is_ready(path, sighting, now)]
        return sorted(ready, key=lambda path: sightings[path].written_at)

    def _note_overwritten(self, earlier: dict[Path, _Sighting]) -> None:
        for path, sighting in sorted(self._sightings.items(), key=lambda item: item[1].written_at):
            before = earlier.get(path, sighting)
            if before.signature == sighting.signature or before.signature not in self._whole - (self._handled or set()):
                continue
            self.overwritten.append(path)
            if not any(time > before.written_at for time in self._next_patients):
                self._next_patients.append(sighting.written_at)

    def _are_of_one_patient(self, earlier: Path, later: Path) -> bool:
        start, end = (self._sightings[path].written_at for path in (earlier, later))
        return end - start <= MAX_GAP_SECONDS and not any(start < time <= end for time in self._next_patients)

    @property
    def new_count(self) -> int:
        """How many new pictures the last look found, whole or not."""
        return len(self._sightings)

    def first_batch(self, ready: list[Path]) -> list[Path]:
        """Returns those of the `ready` pictures that were written together with the oldest, in one folder."""
        batch: list[Path] = []
        for path in [path for path in ready if path in self._sightings and path.parent == ready[0].parent]:
            if batch and not self._are_of_one_patient(batch[-1], path):
                break
            batch.append(path)
        return batch[:MAX_PICTURES]

    def signatures_of(self, paths: Iterable[Path]) -> dict[Path, str]:
        """Returns what tells these new files, as they were at the last look, from later ones of the same names."""
        sightings = self._sightings
        return {path: sightings[path].signature for path in paths if path in sightings}

    def mark_handled(self, signatures: Iterable[str]) -> None:
        """Stops offering the files that had these signatures."""
        with self._lock:
            self._store(signatures)
            self.overwritten = []

    def _store(self, signatures: Iterable[str]) -> None:
        self._handled = {*(self._handled or ()), *signatures}
        write_whole(self._ledger, "\n".join(self._handled).encode())

    def _list_files(self) -> dict[Path, tuple[str, float]]:
        """Returns each picture's signature, and the time at which it was written."""
        if not self.folder.is_dir():
            raise FileError(self.folder, "the watched folder cannot be reached")
        paths = list(islice(all_files_under(self.folder), MAX_FILES + 1))
        if len(paths) > MAX_FILES:
            raise FileError(self.folder, f"a watched folder may hold at most {MAX_FILES:,} files")
        files = {}
        for path in paths:
            with suppress(OSError):  # the device has just renamed it
                if path.suffix.lower() in IMAGE_SUFFIXES or (not path.suffix and is_picture(path)):
                    status = path.stat()
                    facts = f"{path.relative_to(self.folder)} {status.st_size} {status.st_mtime_ns}"
                    files[path] = (hashlib.sha256(facts.encode(errors="replace")).hexdigest()[:20], status.st_mtime)
        return files

    def _is_ready(self, path: Path, sighting: _Sighting, now: float) -> bool:
        quiet_seconds = now - sighting.since
        if sighting.signature in self._whole or quiet_seconds >= PATIENCE_SECONDS:
            return True
        if quiet_seconds >= QUIET_SECONDS:
            with suppress(FileError):
                read_stored_pixels(path)
                self._whole.add(sighting.signature)
        return sighting.signature in self._whole
