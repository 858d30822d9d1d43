"""Reading CSV and xlsx tables as people really save them.

The header may be below a title, on any sheet of a workbook, and a CSV file may use any of the usual separators. So each
sheet, or each separator, is tried as a *candidate*, and the one with the widest header is read.
"""

import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from meibodesk.errors import FileError
from meibodesk.formats.tables.text import HOW_TO_NAME_ENCODING, RawRow, is_unicode, read_text, split_rows

MAX_FILE_BYTES = 50_000_000
MAX_UNZIPPED_BYTES = 200_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 1000
# The header is looked for in this many rows at the top.
HEADER_SEARCH_ROWS = 30

CSV_SEPARATORS = (",", ";", "\t", "|")
# So many of a table's names are shown, and so much of each, for the user to see whether they were decoded rightly.
SHOWN_NAMES = 4
MAX_SHOWN_NAME_LENGTH = 30

# The apostrophe that `spreadsheets.cell` puts before text that a spreadsheet would run as a formula.
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@'])")

# The rows of a sheet or a file.
_RawRows = Iterator[RawRow]


@dataclass(frozen=True)
class Row:
    """One row below the header. `line` counts from 1 at the top of the file, and `cells` are by `column_key`."""

    line: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    """A table that was read. `headings` gives each column's heading as it was written, by its `column_key`."""

    path: Path
    headings: dict[str, str]
    rows: list[Row]
    # The encoding that it was read in, if it is text and is not Unicode.
    code_page: str | None = None

    def sample_names(self) -> list[str]:
        """Returns the first few cells and headings that a wrong encoding would garble: those beyond ASCII."""
        texts = chain(*(row.cells.values() for row in self.rows), self.headings.values())
        names = dict.fromkeys(" ".join(text.split()) for text in texts if not text.isascii())
        return [name[:MAX_SHOWN_NAME_LENGTH] for name in islice(names, SHOWN_NAMES)]

    def encoding_remarks(self) -> list[str]:
        """Returns a remark that shows how the table was decoded, unless it is Unicode."""
        if self.code_page is None:
            return []
        names = ", ".join(self.sample_names()) or "no unusual letters"
        reading = f"read as {self.code_page}, it has {names}"
        return [f"{self.path}: {reading}. If that is wrong, {HOW_TO_NAME_ENCODING}."]

    def error(self, row: Row, column: str, cause: str) -> FileError:
        """Returns an error that names one cell. `cause` continues the sentence, as in "is not a number"."""
        return FileError(self.path, f"line {row.line}: {self.headings[column]} '{row.cells[column]}' {cause}")


class _Candidate(NamedTuple):
    """A way to read a file: a header, and the rows below it."""

    header: RawRow
    body: _RawRows

    @property
    def width(self) -> int:
        """How many columns have a heading."""
        return len([heading for heading in self.header.cells if heading.strip()])


def column_key(heading: str) -> str:
    """Returns a heading without differences of case and punctuation: "Subject ID" gives "subject_id"."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def read_table(path: Path, keys: Collection[str], unheaded: Sequence[str] = (), encoding: str | None = None) -> Table:
    """Reads a table whose header has at least one of the columns `keys`, which are in the form of `column_key`.

    If there is no such header, `unheaded` can give the headings, for a table with just that many columns.
    `encoding` is that of a text file that is not Unicode.
    """
    if path.stat().st_size > MAX_FILE_BYTES:
        raise FileError(path, f"the table is over {MAX_FILE_BYTES // 10**6} MB")
    code_page = None
    if zipfile.is_zipfile(path):
        readings = _read_sheets(path)
    else:
        text, code_page = read_text(path, encoding)
        readings = (split_rows(text, separator) for separator in CSV_SEPARATORS)
    try:
        table = _read_body(path, _choose_candidate(path, readings, keys, unheaded))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise FileError(path, f"the table is damaged ({error})") from None
    except FileError as error:
        raise with_encoding_advice(error, code_page) from None
    return replace(table, code_page=code_page)


def needs_encoding(path: Path) -> bool:
    """Tells whether a table is text that is not Unicode. A file that cannot be read at all is not."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES or zipfile.is_zipfile(path):
            return False
        return not is_unicode(path)
    except OSError:
        return False


def with_encoding_advice(error: FileError, code_page: str | None) -> FileError:
    """Adds to a table's fault that it may come of the code page in which the table was read, if there is one."""
    if code_page is None:
        return error
    return type(error)(error.path, f"{error.cause}. It was read as {code_page}; if it is not, {HOW_TO_NAME_ENCODING}")


def _choose_candidate(
    path: Path, readings: Iterable[_RawRows], keys: Collection[str], unheaded: Sequence[str]
) -> _Candidate:
    """Returns the first of the widest headers or, if there is none, the first reading that fits `unheaded`."""
    with_header = []
    without_header = []
    searched_rows = []
    for rows in readings:
        top_rows = list(islice(rows, HEADER_SEARCH_ROWS))
        searched_rows += top_rows
        for index, row in enumerate(top_rows):
            if any(column_key(cell) in keys for cell in row.cells):
                with_header.append(_Candidate(row, body=chain(top_rows[index + 1 :], rows)))
        if unheaded and any(_count_filled(row.cells) == len(unheaded) for row in top_rows):
            without_header.append(_Candidate(RawRow(0, list(unheaded)), body=chain(top_rows, rows)))

    if with_header:
        return max(with_header, key=lambda candidate: candidate.width)
    if without_header:
        return without_header[0]
    for row in searched_rows:
        _refuse_stray_quote(path, row)  # it may have taken in the header
    examples = " or ".join(sorted(keys)[:4])
    raise FileError(path, f"no header row was found; a column must be named {examples}")


def _refuse_stray_quote(path: Path, row: RawRow) -> None:
    if row.has_stray_quote:
        cause = f'line {row.line} has a quotation mark (") that joins the cells or rows after it into one'
        raise FileError(path, f"{cause}; remove it, or save the table as xlsx")


def _count_filled(cells: Iterable[str]) -> int:
    return len([cell for cell in cells if cell])


def _read_body(path: Path, candidate: _Candidate) -> Table:
    """Reads the rows below a header. Empty rows, repeats of the header, and columns without a heading are left out."""
    _refuse_stray_quote(path, candidate.header)
    header = candidate.header.cells
    keys = _column_keys(path, header)
    rows = []
    for raw_row in candidate.body:
        _refuse_stray_quote(path, raw_row)
        line = raw_row.line
        if line > MAX_ROWS:
            raise FileError(path, f"the table has over {MAX_ROWS} rows")
        cells = [_cleaned(cell) for cell in raw_row.cells]
        if any(cells[len(keys) :]):
            raise FileError(path, f"line {line} has more cells than the header; put quotes round text with a separator")
        repeats_header = [column_key(cell) for cell in cells] == keys
        if any(cells) and not repeats_header:
            rows.append(Row(line, {key: cell for key, cell in zip_longest(keys, cells, fillvalue="") if key}))
    headings = {key: heading.strip() for key, heading in zip(keys, header, strict=True) if key}
    return Table(path, headings, rows)


def _column_keys(path: Path, header: list[str]) -> list[str]:
    """Returns each column's key, which is empty for one without a heading. No two may be the same."""
    keys = [column_key(heading) for heading in header]
    if len(keys) > MAX_COLUMNS:
        raise FileError(path, f"the table has over {MAX_COLUMNS} columns")
    for heading, key in zip(header, keys, strict=True):
        if key and keys.count(key) > 1:
            raise FileError(path, f"two columns are named '{heading.strip()}'")
    return keys


def _cleaned(cell: str) -> str:
    """Returns a cell without null characters, space at its ends, or the guard against formulas."""
    return _FORMULA_GUARD.sub("", cell.replace("\0", "").strip())


def _read_sheets(path: Path) -> Iterator[_RawRows]:
    """Yields the rows of each sheet of a workbook. A formula gives the value that it last had."""
    import openpyxl  # a quarter of a second that most commands never need

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED_BYTES:
            raise FileError(path, f"the workbook unpacks to over {MAX_UNZIPPED_BYTES // 10**6} MB")
    # A read-only workbook keeps its file open, so it is given a copy in memory.
    workbook = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs record a wrong size, beyond which openpyxl would read nothing
        yield (_row_as_text(line, values) for line, values in enumerate(sheet.iter_rows(values_only=True), 1))


def _row_as_text(line: int, values: Iterable[object]) -> RawRow:
    return RawRow(line, [_cell_as_text(value) for value in values])


def _cell_as_text(value: object) -> str:
    """Returns a workbook's cell as a person would type it. Excel keeps a date as midnight, and 12 may be 12.0."""
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
