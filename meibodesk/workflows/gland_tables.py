"""Ghost marks from a table with a row for each gland, such as an exported `glands.csv`."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from meibodesk.errors import FileError
from meibodesk.files import folded, readable_name
from meibodesk.formats import cells
from meibodesk.formats.tables import read_table
from meibodesk.layers import Origin, Source
from meibodesk.lids.annotation import Tracing
from meibodesk.workflows.case_tables import HEADINGS, image_key


class GhostMarks:
    def __init__(self, path: Path) -> None:
        table = read_table(path, ["ghost"])
        image = next((name for name in ("stem", *HEADINGS["image"]) if name in table.headings), None)
        if image is None or "gland" not in table.headings:
            raise FileError(path, "a table of glands needs the columns image, gland and ghost")
        self._origin = Origin(Source.IMPORT, readable_name(path))
        self._marks: dict[str, dict[float, bool]] = defaultdict(dict)
        for row in table.rows:
            if cells.is_missing(row.cells["ghost"]):
                continue
            column = "gland"
            try:
                number = cells.parse_number(row.cells[column])
                ghost = cells.parse_yes_or_no(row.cells[column := "ghost"])
            except ValueError as fault:
                raise table.error(row, column, str(fault)) from None
            if self._marks[image_key(row.cells[image])].setdefault(number, ghost) != ghost:
                raise table.error(row, "gland", "is marked both ghost and normal")

    def applied(self, glands: Tracing, stem: str) -> Tracing:
        """Numbers mean nothing in a one-class mask."""
        marks = self._marks.get(folded(stem), {}) if glands.separated else {}
        shapes = (
            replace(gland, ghost=marks[gland.number], ghost_origin=self._origin) if gland.number in marks else gland
            for gland in glands.shapes
        )
        return replace(glands, shapes=tuple(shapes))
