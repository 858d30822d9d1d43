"""Writing a folder of results, which has a few files for each source picture or scan, and some tables.

The same folder can be written again. A ledger in it lists each file that was written, with a hash of its content. Only
a file that is still as the ledger says is ever replaced, so a user's own files and edits are safe.
A file is written under another name first, so a kill or a full disk never leaves a part of one under its own.

A source's files share a *stem*, such as `lid` in `eyelid/lid.png` and `glands/lid.png`. Names are compared by
`files.folded`, as Windows and macOS compare them.
"""

import csv
import hashlib
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self
from uuid import uuid4

from meibodesk.errors import FileError
from meibodesk.files import digest, folded, free_stem, make_folder, move_into_place, require_closed, safe_folder_name
from meibodesk.formats.ledger import LedgerEntry, append_to_ledger, encode_ledger, read_ledger
from meibodesk.formats.tables.spreadsheets import ENCODING, Value, csv_cell
from meibodesk.paths import with_room

LEDGER = ".meibodesk-written"
_PARTIAL_PREFIX = ".meibodesk-partial-"


class ResultFolder:
    """A folder that is being written. Use it in a `with` block, at whose end the tables are written."""

    def __init__(
        self, folder: Path, columns: Mapping[str, Sequence[str]], places: Sequence[str], wholes: Sequence[str] = ()
    ) -> None:
        """Opens a folder for writing, and creates it if need be. Every name is relative to it, with forward slashes.

        `columns` gives the columns of each table, by file name. Each table must have the column `stem`.
        `places` are the files that a source can have, with {} for its stem. `wholes` are any further files, which are
        about every source. Raises `FileError` if a table, or one of `wholes`, is there and may not be replaced.
        """
        make_folder(folder)
        folder = with_room(folder)
        self.folder = folder
        self._columns = columns
        self._stems_name_folders = any("{}/" in place for place in places)

        entries = read_ledger(folder / LEDGER)
        self._hashes_by_name: dict[str, set[str]] = defaultdict(set)
        self._names_by_source: dict[str, set[str]] = defaultdict(set)
        for entry in entries:
            self._hashes_by_name[folded(entry.name)].add(entry.sha256)
            self._names_by_source[entry.source].add(entry.name)
        for table in columns:
            self._check_replaceable(table, kind="table")
        for name in wholes:
            self._check_replaceable(name, kind="file")

        _delete_partial_files(folder, entries)
        self._written_names: set[str] = set()  # folded, and of this run only
        self._source_by_stem = _sources_by_stem(entries, places)
        self._files_by_stem = _files_by_stem(folder, places)
        self._claimed_stems: set[str] = set()
        self._withdrawn_stems: set[str] = set()
        self.earlier_stems: set[str] = set()  # those whose rows stay from earlier runs, once the tables are written
        # Rows wait in temporary files, so that a large job does not keep them in memory.
        self._new_rows = {table: _temporary_text_file(folder) for table in columns}
        self._spools: list[IO[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        """Writes the tables, also when the job is cut short, unless that was because something could not be written."""
        try:
            if isinstance(error, OSError):
                raise error  # a row may be half written, and must not stay in the table
            for table, new_rows in self._new_rows.items():
                self._write_table(table, new_rows)
            self._shorten_ledger()
        except OSError as fault:
            fault.filename = fault.filename or str(self.folder)  # the error of a full disk names no place
            raise
        finally:
            temporary_files: list[IO[Any]] = [*self._new_rows.values(), *self._spools]
            for file in temporary_files:
                with suppress(OSError):  # on a full disk, closing fails too
                    file.close()

    def write(self, wanted_stem: str, source: str, files: Mapping[str, bytes]) -> str:
        """Claims a stem and writes a source's files, whose contents are given by place. Returns the stem."""
        stem = self.claim(wanted_stem, source)
        for place, content in files.items():
            self.put(place.format(stem), content, source)
        return stem

    def claim(self, wanted_stem: str, source: str) -> str:
        """Returns a stem whose files are free to write: the wanted one, or else that with a number such as `-2`.

        `source` is any text that tells one source file from another. The stem's files from an earlier run are deleted.
        """
        if self._stems_name_folders:
            wanted_stem = safe_folder_name(wanted_stem)
        stem = free_stem(wanted_stem, lambda candidate: self._is_taken(candidate, source))
        self._claimed_stems.add(folded(stem))
        for path in self._files_by_stem.get(folded(stem), []):
            path.unlink(missing_ok=True)
        return stem

    def put(self, name: str, content: bytes, source: str = "") -> None:
        """Writes a file of a stem that was claimed, or one of `wholes`."""
        # The ledger comes first, so that a crash cannot leave a whole file that seems to be the user's.
        self._record(LedgerEntry(name, hashlib.sha256(content).hexdigest(), source))
        with self._replacing(name) as partial:
            partial.write_bytes(content)

    def spool(self) -> IO[bytes]:
        """Returns a temporary file, in which one of `wholes` can grow until it is given to `put_spooled`."""
        self._spools.append(tempfile.TemporaryFile(dir=self.folder, prefix=_PARTIAL_PREFIX))  # noqa: SIM115
        return self._spools[-1]

    def put_spooled(self, name: str, spool: IO[bytes]) -> None:
        spool.seek(0)
        with self._replacing(name) as partial:
            with partial.open("wb") as file:
                shutil.copyfileobj(spool, file)
            self._record(LedgerEntry(name, digest(partial)))

    def put_unless_taken(self, name: str, content: bytes, source: str) -> bool:
        """Writes a further file of a source, unless a user's has that name. Returns whether it now has this content."""
        path = self.folder / name
        if not self._is_replaceable(path):
            return path.read_bytes() == content  # even if it is equal, it stays the user's
        self.put(name, content, source)
        return True

    def take_back(self, source: str, is_unwanted: Callable[[PurePosixPath], bool]) -> list[Path]:
        """Deletes the unwanted files that earlier runs wrote for a source. Returns those that stay, being edited."""
        edited = []
        for name in sorted(self._names_by_source.get(source, ())):
            path = self.folder / name
            # A folder may come from anywhere, so its ledger is not trusted to name only what is inside it.
            if not is_unwanted(PurePosixPath(name)) or not path.resolve().is_relative_to(self.folder.resolve()):
                continue
            if self._is_replaceable(path):
                path.unlink(missing_ok=True)
            else:
                edited.append(path)
        return edited

    def withdraw(self, source: str) -> list[Path]:
        """Deletes all that earlier runs wrote for a source, and its rows. Returns the files that stay, being edited."""
        self._withdrawn_stems.update(stem for stem, owner in self._source_by_stem.items() if owner == source)
        return self.take_back(source, lambda _name: True)

    def add_rows(self, table: str, rows: Sequence[Mapping[str, Value]]) -> None:
        """Adds rows to a table. Each has a value for every one of the table's columns."""
        writer = csv.writer(self._new_rows[table])
        for row in rows:
            writer.writerow([csv_cell(row[column]) for column in self._columns[table]])

    def _is_taken(self, stem: str, source: str) -> bool:
        """Tells whether a stem is in use: in this run, by another source in an earlier run, or by a user's file."""
        key = folded(stem)
        if key in self._claimed_stems or self._source_by_stem.get(key, source) != source:
            return True
        return not all(self._is_replaceable(path) for path in self._files_by_stem.get(key, []))

    def _write_table(self, table: str, new_rows: IO[str]) -> None:
        """Writes a table with the rows that stay from earlier runs, and then the new ones."""
        new_rows.seek(0)
        with self._replacing(table, to_disk=True) as partial:
            with partial.open("w", encoding=ENCODING, newline="") as file:
                writer = csv.DictWriter(file, self._columns[table], extrasaction="ignore")
                writer.writeheader()
                writer.writerows(self._rows_to_keep(table))
                file.writelines(new_rows)
            self._record(LedgerEntry(table, digest(partial)))

    def _rows_to_keep(self, table: str) -> Iterator[dict[str, str]]:
        """Yields the rows that earlier runs wrote for stems that this run has not written again."""
        path = self.folder / table
        if not path.exists():
            return
        rewritten_stems = {csv_cell(stem) for stem in self._claimed_stems | self._withdrawn_stems}
        with path.open(encoding=ENCODING, newline="") as file:
            for row in csv.DictReader(file):
                if folded(row["stem"]) not in rewritten_stems:
                    self.earlier_stems.add(row["stem"])
                    yield row

    def _check_replaceable(self, name: str, kind: str) -> None:
        path = self.folder / name
        require_closed(path)
        if not self._is_replaceable(path):
            raise FileError(path, f"this {kind} was edited or is not MeiboDesk's; choose another folder")

    def _is_replaceable(self, path: Path) -> bool:
        """Tells whether a file is absent, or is exactly as an earlier run wrote it."""
        if not path.exists():
            return True
        hashes = self._hashes_by_name.get(folded(path.relative_to(self.folder).as_posix()))
        if not hashes:
            return False
        # An empty file holds nobody's work. It is what a power cut leaves of a file that was just written.
        return path.stat().st_size == 0 or digest(path) in hashes

    def _record(self, entry: LedgerEntry) -> None:
        append_to_ledger(self.folder / LEDGER, entry)

    def _shorten_ledger(self) -> None:
        """Keeps only the newest entry of each file that this run wrote, so that the ledger does not grow for ever."""
        newest_first = []
        superseded_names = set()
        for entry in reversed(read_ledger(self.folder / LEDGER)):
            name = folded(entry.name)
            if name not in superseded_names:
                newest_first.append(entry)
            if name in self._written_names:
                superseded_names.add(name)
        with self._replacing(LEDGER, to_disk=True) as partial:
            partial.write_bytes(encode_ledger(reversed(newest_first)))

    @contextmanager
    def _replacing(self, name: str, *, to_disk: bool = False) -> Iterator[Path]:
        """Gives a temporary path that takes the place of the file `name`, and that the next run can tell as a leftover.

        It waits for the disk only with `to_disk`, as waiting for each of thousands of masks would be slow.
        """
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = with_room(path.parent) / f"{_PARTIAL_PREFIX}{uuid4().hex[:8]}"
        try:
            yield partial
            if to_disk:
                with partial.open("rb+") as written:
                    os.fsync(written)
            move_into_place(partial, path)
            self._written_names.add(folded(name))
        finally:
            partial.unlink(missing_ok=True)


def _delete_partial_files(folder: Path, entries: Sequence[LedgerEntry]) -> None:
    """Deletes the files that were being written when a run was killed. The ledger names the folders they can be in."""
    for subfolder in {"", *(entry.name.rpartition("/")[0] for entry in entries)}:
        for path in (folder / subfolder).glob(f"{_PARTIAL_PREFIX}*"):
            path.unlink()


def _temporary_text_file(folder: Path) -> IO[str]:
    return tempfile.TemporaryFile("w+", encoding="utf-8", newline="", dir=folder, prefix=_PARTIAL_PREFIX)


def _sources_by_stem(entries: Sequence[LedgerEntry], places: Sequence[str]) -> dict[str, str]:
    """Returns the source for which each folded stem was last used."""
    pattern = _pattern_of(places)
    sources = {}
    for entry in entries:
        # A name that is two folders deep is of a part of a source, such as one tooth, and is named for that part.
        if not entry.source or entry.name.count("/") >= 2:
            continue
        # A name that fits no place is from a run that wrote another format.
        stem = _stem_in(entry.name, pattern) or Path(entry.name).stem
        sources[folded(stem)] = entry.source
    return sources


def _files_by_stem(folder: Path, places: Sequence[str]) -> dict[str, list[Path]]:
    """Returns the files in the folder that fit any of the places, whoever wrote them, by folded stem."""
    pattern = _pattern_of(places)
    files: dict[str, list[Path]] = {}
    for depth in {place.count("/") for place in places}:
        for path in folder.glob("*/" * depth + "*"):
            stem = _stem_in(path.relative_to(folder).as_posix(), pattern)
            if stem is not None:
                files.setdefault(folded(stem), []).append(path)
    return files


def _pattern_of(places: Sequence[str]) -> re.Pattern[str]:
    """Returns a pattern that matches any of the places, with a group for each one's stem."""
    alternatives = [re.escape(place).replace(re.escape("{}"), "([^/]+)") for place in places]
    return re.compile("|".join(alternatives), re.IGNORECASE)


def _stem_in(name: str, pattern: re.Pattern[str]) -> str | None:
    """Returns the stem in a file's name, or None if the name fits no place."""
    match = pattern.fullmatch(name)
    if match is None:
        return None
    # Only the group of the place that matched took part. For a place without {}, the whole name stands in.
    return match[match.lastindex or 0]
