"""Reading what a lab's table says about its images, subjects and visits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TypeVar

from meibodesk.errors import FileError
from meibodesk.files import folded
from meibodesk.formats import mgd1k
from meibodesk.formats.mask_layout import EXPORT_HEADING
from meibodesk.formats.tables import cells
from meibodesk.formats.tables.cells import AmbiguousDateError, DateOrder
from meibodesk.formats.tables.reading import Row, Table, read_table, with_encoding_advice
from meibodesk.lids.annotation import Extent
from meibodesk.lids.pages import Box
from meibodesk.study.splits import parse_split
from meibodesk.study.terms import Details, Split
from meibodesk.workflows.lids.columns import LID_COLUMNS

Parsed = TypeVar("Parsed")

# For each field that is understood, the headings that labs give it. The first one that a table has is used.
HEADINGS = {
    "image": ("image", "image_name", "image_file", "file", "file_name", "filename", "stem"),
    "subject": ("subject", "subject_id", "subject_code", "patient", "patient_id", "participant", "participant_id"),
    "visit_day": ("visit_date", "date", "exam_date", "date_of_visit"),
    "eye": ("eye", "laterality"),
    "lid": ("lid", "eyelid"),
    "device": ("device",),
    "mm_per_pixel": ("mm_per_pixel",),
    "clinician_grade": ("clinician_grade", "meiboscore", "grade"),
    "split": ("split",),
    "separated": ("glands_separated",),
    "traced": ("glands_traced",),
}
# Fields that are read only from a table that MeiboDesk exported. In a lab's own, such columns are the lab's.
EXPORTED_FIELDS = ("page_box", "quarter_turns", "doubt", "excluded")


class DateOrderNeededError(FileError):
    """A date can be read day first or month first. The window then asks, and the command line has `--dates`."""


@dataclass(frozen=True)
class TableRow:
    """One row of a table. With no `image`, it is about a subject or a visit.

    `stem` tells apart the lids of a page, and images of one name. The fields from `separated` on, but for `stem`, come
    from the columns of an exported `images.csv`. None is an empty cell.
    """

    line: int
    image: str | None
    details: Details
    split: Split | None
    separated: bool | None
    traced: Extent | None
    stem: str | None
    page_box: Box | None = None
    quarter_turns: int | None = None
    doubt: str | None = None
    excluded: str | None = None


@dataclass(frozen=True)
class CaseTable:
    """The rows of a table of images or subjects, and remarks for the user on what was assumed in reading it."""

    rows: list[TableRow]
    remarks: list[str]


def first_heading(table: Table, headings: Sequence[str]) -> str | None:
    """Returns the first of these headings that the table has."""
    return next((heading for heading in headings if heading in table.headings), None)


def read_case_table(
    path: Path, dates: DateOrder | None = None, encoding: str | None = None, *, of_mgd1k: bool = False
) -> CaseTable:
    """Reads a table of images or subjects. Its first fault raises `FileError`, so that none of it is half applied.

    Without `dates`, the order of day and month is told from the dates themselves.
    `of_mgd1k` says that this is the table of grades of the MGD-1K data set, which has no header.
    """
    table = read_case_cells(path, encoding, of_mgd1k=of_mgd1k)
    parser = _RowParser(table, dates)
    try:
        parsed = [parser.parse(row) for row in table.rows]
        rows = [row for row in parsed if row is not None]
        _refuse_contradictions(path, rows)
    except FileError as error:
        raise with_encoding_advice(error, table.code_page) from None
    return CaseTable(rows, [*table.encoding_remarks(), *_remarks_on_codes(path, rows)])


def read_case_cells(path: Path, encoding: str | None = None, *, of_mgd1k: bool = False) -> Table:
    """Reads the cells of a table of images or subjects as text, without asking what they mean."""
    assumed_headings = mgd1k.GRADE_COLUMNS if of_mgd1k or mgd1k.is_grade_table(path) else ()
    return read_table(path, HEADINGS["image"] + HEADINGS["subject"], assumed_headings, encoding)


def _remarks_on_codes(path: Path, rows: Sequence[TableRow]) -> list[str]:
    """Returns a remark on each subject's code, such as NA, that a program may have written for an unknown subject."""
    codes = dict.fromkeys(row.details.subject for row in rows)
    return [
        f"{path}: '{code}' is taken for one subject's code. If it stands for an unknown subject, leave the cell empty."
        for code in codes
        if code and cells.is_missing(code)
    ]


def _refuse_contradictions(path: Path, rows: Sequence[TableRow]) -> None:
    """Raises `FileError` if two rows about the same image, or the same lid of a subject's visit, differ."""
    first_rows: dict[tuple[object, ...], TableRow] = {}
    for row in rows:
        details = row.details
        topic: tuple[object, ...]
        if row.image:
            topic = (folded(row.image), row.stem)
        else:
            topic = (folded(details.subject or ""), details.visit_day, details.eye, details.lid)
        first = first_rows.setdefault(topic, row)
        if first.details != details:
            raise FileError(path, f"lines {first.line} and {row.line} differ about {row.image or details.subject}")


class _RowParser:
    """Turns the cells of one table into values."""

    def __init__(self, table: Table, dates: DateOrder | None) -> None:
        self._table = table
        self._heading_of: dict[str, str] = {}  # by field, for the fields that the table has
        for field_name, headings in HEADINGS.items():
            if heading := first_heading(table, headings):
                self._heading_of[field_name] = heading

        self._date_order = dates
        if dates is None and "visit_day" in self._heading_of:
            self._date_order = cells.date_order(row.cells[self._heading_of["visit_day"]] for row in table.rows)

        # Every other column is one of the lab's own, except the measurements in a table that MeiboDesk exported.
        known = {"stem", *self._heading_of.values()}
        if EXPORT_HEADING in table.headings:
            self._heading_of |= {name: name for name in EXPORTED_FIELDS if name in table.headings}
            known.update(EXPORTED_FIELDS, (column.name for column in LID_COLUMNS))
        self._fact_headings = [heading for heading in table.headings if heading not in known]
        # Among words, such as the names of treatments, "none" is one more. Among numbers it is a missing one.
        self._headings_of_words = {heading for heading in self._fact_headings if _has_words(table, heading)}

    def parse(self, row: Row) -> TableRow | None:
        """Returns None for a row that has at most one cell filled and names nothing, such as a footnote."""
        image = self._name(row, "image")
        subject = self._name(row, "subject")
        has_images = "image" in self._heading_of
        if (image if has_images else subject) is None:
            filled_cells = [cell for cell in row.cells.values() if cell]
            if len(filled_cells) > 1:
                raise FileError(self._table.path, f"line {row.line} names no {'image' if has_images else 'subject'}")
            return None

        details = Details(
            subject=subject,
            visit_day=self._value(row, "visit_day", self._parse_date),
            eye=self._value(row, "eye", cells.parse_eye),
            lid=self._value(row, "lid", cells.parse_lid),
            device=self._value(row, "device", str),
            mm_per_pixel=self._value(row, "mm_per_pixel", cells.parse_scale),
            clinician_grade=self._value(row, "clinician_grade", cells.parse_grade),
            facts=self._facts(row),
        )
        return TableRow(
            line=row.line,
            image=image,
            details=details,
            separated=self._value(row, "separated", cells.parse_yes_or_no),
            traced=self._value(row, "traced", _parse_traced),
            split=self._value(row, "split", parse_split),
            stem=row.cells.get("stem") or None,
            page_box=self._value(row, "page_box", _parse_box),
            quarter_turns=self._value(row, "quarter_turns", _parse_quarter_turns),
            doubt=self._value(row, "doubt", str),
            excluded=self._cell(row, "excluded") or None,  # any text is a reason, even "?"
        )

    def _cell(self, row: Row, field_name: str) -> str:
        """Returns a row's cell for one field. It is empty if the table has no such column."""
        heading = self._heading_of.get(field_name)
        return row.cells[heading] if heading else ""

    def _name(self, row: Row, field_name: str) -> str | None:
        name = self._cell(row, field_name)
        return None if cells.is_missing_name(name) else name

    def _value(self, row: Row, field_name: str, parse: Callable[[str], Parsed]) -> Parsed | None:
        """Parses a row's cell for one field. Returns None if the table has no such column, or the cell is empty."""
        heading = self._heading_of.get(field_name)
        if heading is None or cells.is_missing(row.cells[heading]):
            return None
        try:
            return parse(row.cells[heading])
        except AmbiguousDateError as doubt:
            error = self._table.error(row, heading, f"{doubt}; say whether the day or the month comes first")
            raise DateOrderNeededError(self._table.path, error.cause) from None
        except ValueError as fault:
            raise self._table.error(row, heading, str(fault)) from None

    def _parse_date(self, text: str) -> date:
        return cells.parse_date(text, self._date_order)

    def _facts(self, row: Row) -> dict[str, str]:
        filled = []
        for heading in self._fact_headings:
            is_the_word_none = heading in self._headings_of_words and folded(row.cells[heading]) == "none"
            if is_the_word_none or not cells.is_missing(row.cells[heading]):
                filled.append(heading)
        return {heading: cells.with_decimal_point(row.cells[heading]) for heading in filled}


def _has_words(table: Table, heading: str) -> bool:
    """Tells whether most of a column's known cells have a letter."""
    known = [row.cells[heading] for row in table.rows if not cells.is_missing(row.cells[heading])]
    return sum(any(map(str.isalpha, cell)) for cell in known) > len(known) / 2


def _parse_box(text: str) -> Box:
    sides = text.split()
    if len(sides) != len(Box._fields) or not all(side.isdecimal() for side in sides):
        raise ValueError("is not four whole numbers: left, top, right and bottom")
    return Box(*map(int, sides))


def _parse_quarter_turns(text: str) -> int:
    if text not in ("0", "1", "2", "3"):
        raise ValueError("is not 0, 1, 2 or 3")
    return int(text)


def _parse_traced(text: str) -> Extent | None:
    """Returns None for the whole lid, which is the default."""
    return Extent(folded(text)) if folded(text) in (Extent.CENTRAL, Extent.REGION) else None
