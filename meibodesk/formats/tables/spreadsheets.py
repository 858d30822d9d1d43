"""Writing tables that a spreadsheet opens as they are meant: accents intact, and text never run as a formula."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from meibodesk.files import replacing

if TYPE_CHECKING:
    from xlsxwriter.worksheet import Worksheet

# What a cell can hold. None is unknown, and is written as an empty cell.
Value = str | int | float | bool | date | None

ENCODING = "utf-8-sig"  # without the byte order mark, Excel shows accents and Chinese as gibberish

# A float is written with six significant digits. From this size on it is written whole, so that it gets no exponent.
MIN_ROUNDED_TO_WHOLE = 1e5

# Text that starts like this may be run as a formula. The apostrophe is here because it is the guard itself.
_FORMULA_START = re.compile(r"\s*[=+\-@']|[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")

MAX_SHEET_ROWS = 1_000_000  # below the header; Excel's sheets end a little further down
_WORKBOOK_OPTIONS = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "nan_inf_to_errors": True}


def csv_cell(value: Value) -> str:
    """Returns a value as the text of a CSV cell. Text that looks like a formula is guarded by an apostrophe."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < MIN_ROUNDED_TO_WHOLE else f"{value:.0f}"
    if isinstance(value, str) and _FORMULA_START.match(value) and not _SIGNED_NUMBER.fullmatch(value):
        return f"'{value}"
    if isinstance(value, bool):
        return "1" if value else "0"
    return str(value)


def write_csv(path: Path, rows: Iterable[Sequence[Value]]) -> None:
    """Writes a CSV file. The header, if there is one, is the first of `rows`."""
    with replacing(path) as partial, partial.open("w", encoding=ENCODING, newline="") as file:
        writer = csv.writer(file)
        for row in rows:
            writer.writerow([csv_cell(value) for value in row])


def write_xlsx(path: Path, sheets: Mapping[str, Iterable[Sequence[Value]]]) -> None:
    """Writes a workbook, given each sheet's rows by its title. A sheet's first row is its header.

    A table with more rows than a sheet takes goes on in a sheet such as "glands 2".
    """
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with replacing(path) as partial:
        workbook = Workbook(partial, _WORKBOOK_OPTIONS)
        for title, rows in sheets.items():
            header, *body = rows
            for start in range(0, max(len(body), 1), MAX_SHEET_ROWS):
                own_title = f"{title} {1 + start // MAX_SHEET_ROWS}" if start else title
                _fill_sheet(workbook.add_worksheet(own_title), [header, *body[start : start + MAX_SHEET_ROWS]])
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the `OSError` that it wraps


def _fill_sheet(sheet: "Worksheet", rows: Sequence[Sequence[Value]]) -> None:
    """Writes rows, with 1 and 0 for booleans. Text is written as text, so it never becomes a formula or a link."""
    sheet.freeze_panes(1, 0)  # the header stays in view
    for row_index, row in enumerate(rows):
        for column_index, value in enumerate(row):
            if value is None or value == "":
                continue
            if isinstance(value, str):
                sheet.write_string(row_index, column_index, _CONTROL_CHARACTER.sub(" ", value))
            elif isinstance(value, date):
                sheet.write_datetime(row_index, column_index, value)
            else:
                sheet.write_number(row_index, column_index, value + 0)  # adding makes a boolean a number
