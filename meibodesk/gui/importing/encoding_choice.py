"""The choice of an encoding for tables that are not Unicode, with a preview of the names that it gives."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from meibodesk.errors import FileError
from meibodesk.formats.tables.reading import Table, needs_encoding
from meibodesk.formats.tables.text import DEFAULT_CODE_PAGE
from meibodesk.gui.widgets.builders import choice, chosen, column, label, show_text
from meibodesk.workflows.importing.case_tables import read_case_cells
from meibodesk.workflows.importing.gland_tables import read_gland_cells

# The code pages in which Excel saves plain CSV, by the language of Windows.
CODE_PAGES = {
    "Western European": DEFAULT_CODE_PAGE,
    "Central European": "windows-1250",
    "Baltic": "windows-1257",
    "Cyrillic": "windows-1251",
    "Greek": "windows-1253",
    "Turkish": "windows-1254",
    "Hebrew": "windows-1255",
    "Arabic": "windows-1256",
    "Thai": "cp874",
    "Vietnamese": "windows-1258",
    "Chinese, simplified": "gbk",
    "Chinese, traditional": "cp950",
    "Japanese": "cp932",
    "Korean": "cp949",
    "Western European, from a Mac": "mac-roman",
}


class EncodingChoice(QWidget):
    """A drop-down box of code pages, above some names of the tables as the chosen one reads them."""

    def __init__(self) -> None:
        super().__init__()
        # For each table that is not Unicode, a function that reads it in an encoding.
        self._readers: list[Callable[[str], Table]] = []
        self.box = choice({f"{language} ({name})": name for language, name in CODE_PAGES.items()}, self._show_preview)
        self.box.setMaxVisibleItems(len(CODE_PAGES))
        self.preview = label(look="note")
        self.setLayout(column(self.box, self.preview))

    @property
    def name(self) -> str | None:
        """The chosen encoding, or None if no table needs one."""
        return chosen(self.box) if self._readers else None

    def set_tables(self, case_table: Path | None, gland_table: Path | None) -> None:
        tables = ((case_table, read_case_cells), (gland_table, read_gland_cells))
        self._readers = [partial(read, path) for path, read in tables if path and needs_encoding(path)]
        self._show_preview()

    def _show_preview(self) -> None:
        try:
            names = [name for read in self._readers for name in read(chosen(self.box)).sample_names()]
        except (FileError, OSError):
            show_text(self.preview, "The table is not Unicode, and cannot be read in this encoding.", "warning")
        else:
            advice = "The table is not Unicode. Choose the encoding in which these read correctly:"
            show_text(self.preview, f"{advice}\n{'  ·  '.join(names)}", "note")
