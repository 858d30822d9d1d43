"""Ghost marks from a table with a row for each gland, such as an exported `glands.csv`."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from meibodesk.errors import FileError
from meibodesk.files import folded, readable_name
from meibodesk.formats.outlines.labels import OutlineRole, meaning_of, words_of
from meibodesk.formats.tables import cells
from meibodesk.formats.tables.reading import Row, Table, read_table
from meibodesk.layers import Origin, Source
from meibodesk.lids.annotation import Tracing
from meibodesk.progress import Notice
from meibodesk.wording import count_of
from meibodesk.workflows.importing.case_tables import HEADINGS, first_heading
from meibodesk.workflows.importing.finding import image_key

GLAND_HEADINGS = ("gland", "gland_number", "gland_no", "gland_id", "roi", "roi_name", "name")
MAX_ROWS_LISTED = 5  # in the notice about rows that match no gland

_GlandKey = float | str  # a gland's number, or the folded name of its ROI


def read_gland_cells(path: Path, encoding: str | None = None) -> Table:
    """Reads the cells of a table of glands as text, without asking what they mean."""
    return read_table(path, ["ghost"], encoding=encoding)


class GhostMarks:
    """Which glands of which images a table calls ghosts, and which normal. A faulty table raises `FileError`."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self._origin = Origin(Source.IMPORT, readable_name(path))
        self._marks: dict[str, dict[_GlandKey, bool]] = defaultdict(dict)  # by the image's folded stem
        self._unused_rows: dict[tuple[str, _GlandKey], str] = {}  # each as the notice describes it

        table = read_gland_cells(path, encoding)
        self.remarks = table.encoding_remarks()
        image_heading = first_heading(table, ("stem", *HEADINGS["image"]))
        gland_heading = first_heading(table, GLAND_HEADINGS)
        if image_heading is None or gland_heading is None:
            raise FileError(path, "a table of glands needs the columns image, gland and ghost")
        for row in table.rows:
            if not cells.is_missing(row.cells["ghost"]):
                self._add_row(table, row, image_heading, gland_heading)

    def _add_row(self, table: Table, row: Row, image_heading: str, gland_heading: str) -> None:
        """Records one row's mark. Raises `FileError` if the row is faulty, or contradicts an earlier one."""
        image = row.cells[image_heading]
        gland = row.cells[gland_heading]
        if cells.is_missing(gland):
            raise table.error(row, gland_heading, "is not a gland's number or name")
        try:
            is_ghost = _parse_ghost(row.cells["ghost"])
        except ValueError as fault:
            raise table.error(row, "ghost", str(fault)) from None
        stem = image_key(image)
        key = _gland_key(gland)
        if self._marks[stem].setdefault(key, is_ghost) != is_ghost:
            raise table.error(row, gland_heading, "is marked both ghost and normal")
        self._unused_rows.setdefault((stem, key), f"line {row.line} ({image}, {gland})")

    def mentions(self, stem: str) -> bool:
        return folded(stem) in self._marks

    def apply(self, glands: Tracing, stem: str, roi_names: Mapping[int, str]) -> Tracing:
        """Returns an image's glands with the table's marks, and notes which rows were used.

        `roi_names` has the name of each gland's ROI by the gland's number. A row that gives the name wins.
        """
        if not glands.separated:
            return glands  # the pieces of a one-class mask have no numbers that a table could mean
        marks = self._marks.get(folded(stem), {})
        shapes = []
        for gland in glands.shapes:
            name_key = _gland_key(roi_names.get(gland.number, ""))
            key = name_key if name_key in marks else gland.number
            if key in marks:
                self._unused_rows.pop((folded(stem), key), None)
                gland = replace(gland, ghost=marks[key], ghost_origin=self._origin)
            shapes.append(gland)
        return replace(glands, shapes=tuple(shapes))

    def report_unused(self, absent_stems: Collection[str]) -> Iterator[Notice]:
        """Yields a notice if any row has not been applied to a gland, but for those of images known to be absent."""
        rows = [row for (stem, _), row in self._unused_rows.items() if stem not in absent_stems]
        if not rows:
            return
        listed = ", ".join(rows[:MAX_ROWS_LISTED])
        if len(rows) > MAX_ROWS_LISTED:
            listed += ", …"
        yield Notice(f"{self.path}: no single imported gland matches {count_of(len(rows), 'row')}: {listed}")


def _gland_key(text: str) -> _GlandKey:
    try:
        return cells.parse_number(text)
    except ValueError:
        return folded(text).removesuffix(".roi")


def _parse_ghost(text: str) -> bool:
    """Reads a cell of the ghost column: a word such as "ghost" or "normal", or a yes or no."""
    role = meaning_of(words_of(text))
    if role in (OutlineRole.GHOST, OutlineRole.GLAND):
        return role is OutlineRole.GHOST
    return cells.parse_yes_or_no(text)
