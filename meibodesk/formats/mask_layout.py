"""The mask layout: `eyelid/`, `atrophy/` and `glands/` with one PNG a picture, `images.csv` and `glands.csv`.

A folder can be written again. A ledger in it lists each file written, so that nothing else is ever replaced.
"""

import csv
import hashlib
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Self

from meibodesk.errors import FileError
from meibodesk.files import digest, folded, free_stem, replacing
from meibodesk.formats.masks import encode_mask
from meibodesk.formats.spreadsheets import ENCODING, Value, cell
from meibodesk.lids.annotation import ANATOMY, Annotation
from meibodesk.lids.raster import Size

LEDGER = ".meibodesk-written"
IMAGES, GLANDS = "images.csv", "glands.csv"
PICTURES = "images"


class MaskFolder:
    def __init__(self, folder: Path, columns: Mapping[str, Sequence[str]]) -> None:
        """`columns` are by table. Each table has the column `stem`."""
        self.folder = folder
        self._columns = columns
        folder.mkdir(parents=True, exist_ok=True)
        ledger = folder / LEDGER
        lines = ledger.read_text("ascii", "replace").splitlines() if ledger.exists() else []
        entries = [json.loads(line) for line in lines if line.endswith("]")]
        self._written = {(folded(name), content) for name, content, _ in entries}
        self._pictures = {folded(Path(name).stem): picture for name, _, picture in entries if picture}
        for table in columns:
            if not self._replaceable(folder / table):
                raise FileError(folder / table, "this table was edited or is not MeiboDesk's; choose another folder")
        self._masks: dict[str, list[Path]] = {}
        for path in chain.from_iterable((folder / layer).glob("*.[pP][nN][gG]") for layer in ANATOMY):
            self._masks.setdefault(folded(path.stem), []).append(path)
        self._stems: set[str] = set()
        self._rows = {table: tempfile.TemporaryFile("w+", encoding="utf-8", newline="") for table in columns}  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Writes the tables, also when the job is cut short. Rows of earlier runs for other pictures stay."""
        for table, rows in self._rows.items():
            with rows, replacing(self.folder / table) as partial:
                rows.seek(0)
                with partial.open("w", encoding=ENCODING, newline="") as file:
                    writer = csv.DictWriter(file, self._columns[table], extrasaction="ignore")
                    writer.writeheader()
                    writer.writerows(self._earlier_rows(table))
                    file.writelines(rows)
                self._record(table, digest(partial), "")

    def write_masks(self, wanted_stem: str, picture: str, annotation: Annotation, size: Size) -> str:
        """Returns the stem used. `picture` tells one source file from another. An undrawn layer gets no file."""

        def taken(stem: str) -> bool:
            key = folded(stem)
            mine = self._pictures.get(key, picture) == picture and all(map(self._replaceable, self._masks.get(key, [])))
            return key in self._stems or not mine

        stem = free_stem(wanted_stem, taken)
        self._stems.add(folded(stem))
        for path in self._masks.get(folded(stem), []):
            path.unlink()
        for layer in ANATOMY:
            if layer in annotation.layers or annotation.no_eyelid:
                content = encode_mask(annotation, layer, size)
                self._record(f"{layer}/{stem}.png", hashlib.sha256(content).hexdigest(), picture)
                (self.folder / layer).mkdir(exist_ok=True)
                (self.folder / layer / f"{stem}.png").write_bytes(content)
        return stem

    def add_rows(self, table: str, rows: Sequence[Mapping[str, Value]]) -> None:
        csv.writer(self._rows[table]).writerows([cell(row[name]) for name in self._columns[table]] for row in rows)

    def _earlier_rows(self, table: str) -> Iterator[dict[str, str]]:
        if (self.folder / table).exists():
            rewritten = {cell(stem) for stem in self._stems}
            with (self.folder / table).open(encoding=ENCODING, newline="") as file:
                yield from (row for row in csv.DictReader(file) if folded(row["stem"]) not in rewritten)

    def _replaceable(self, path: Path) -> bool:
        return not path.exists() or (folded(path.relative_to(self.folder).as_posix()), digest(path)) in self._written

    def _record(self, name: str, content: str, picture: str) -> None:
        with (self.folder / LEDGER).open("a", encoding="ascii") as ledger:
            print(json.dumps([name, content, picture]), file=ledger)
