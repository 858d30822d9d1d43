"""Reading values as people type them into tables and file names.

Each `parse_` function raises `ValueError` for text that it cannot read. The message continues a sentence that begins
with that text, as in "'x' is not a number".
"""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from enum import StrEnum
from typing import TypeVar

from dateutil import parser

from meibodesk.lids.terms import Eye, Lid

Term = TypeVar("Term")

# What people, spreadsheets and statistics programs write for a value that is unknown.
MISSING_VALUES = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "?", ".", "unknown"})
YES_WORDS = ("1", "yes", "y", "true")
NO_WORDS = ("0", "no", "n", "false")
MEIBOSCORES = (0, 1, 2, 3)
MAX_MM_PER_PIXEL = 10

# These words count wherever they occur in a name.
_EYE_WORDS = {"od": Eye.RIGHT, "right": Eye.RIGHT, "os": Eye.LEFT, "left": Eye.LEFT}
_LID_WORDS = {"upper": Lid.UPPER, "ul": Lid.UPPER, "lower": Lid.LOWER, "ll": Lid.LOWER}
# The further ones here count only as a whole cell, whose column says whether "L" is left or lower.
_EYE_CELLS = _EYE_WORDS | {"r": Eye.RIGHT, "re": Eye.RIGHT, "l": Eye.LEFT, "le": Eye.LEFT}
_LID_CELLS = _LID_WORDS | {"u": Lid.UPPER, "superior": Lid.UPPER, "l": Lid.LOWER, "inferior": Lid.LOWER}
# A word in lower case, with a capital or without, or a run of capitals: "ODUpper" is "OD" and "Upper".
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
# A comma before exactly three digits may mark thousands, as in 1,250, unless only a 0 is before it.
_NUMBER_WITH_DECIMAL_COMMA = re.compile(r"[+-]?(\d+,(\d{1,2}|\d{4,})|0,\d+)")

# Such as 25/03/2024 or 3.25.24. The two groups are the day and the month, in an order that is not yet known.
_DATE_WITH_YEAR_LAST = re.compile(r"(\d{1,2})[./\- ]+(\d{1,2})[./\- ]+(?:\d{4}|\d{2})\b")
# Such as 25032024.
_COMPACT_DATE_WITH_YEAR_LAST = re.compile(r"^(\d\d)(\d\d)(?=(19|20)\d\d$)")
_YEAR = re.compile(r"(19|20)\d\d")
# Excel stores a date as a count of days, and a CSV file may show that count. These are from 1954 to 2091.
_EXCEL_DAY_COUNT = re.compile(r"[2-6]\d{4}(\.\d+)?")
_EXCEL_DAY_ZERO = date(1899, 12, 30)
# The parser fills in what a date lacks from a default. With two that differ in every part, such a date reads two ways.
_DIFFERENT_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))


class DateOrder(StrEnum):
    """Whether 03/04/2024 is the third of April or the fourth of March."""

    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class AmbiguousDateError(ValueError):
    """A date reads differently in the two orders, and the order is not known."""


def is_missing(text: str) -> bool:
    """Tells whether a cell is empty, or says in some way that its value is unknown."""
    return text.strip().casefold() in MISSING_VALUES


def is_missing_name(text: str) -> bool:
    """Tells whether a cell that should name a subject or a file names none. NA and Nan may be initials or a name."""
    is_word = text.isalpha() and text.casefold() != "unknown"
    return is_missing(text) and not is_word


def eye_and_lid_in_name(stem: str) -> tuple[Eye | None, Lid | None]:
    """Returns the eye and the lid that a name such as `P12_OD_upper` gives. Only whole words count."""
    return _term_in(stem, _EYE_WORDS), _term_in(stem, _LID_WORDS)


def _term_in(text: str, term_by_word: Mapping[str, Term]) -> Term | None:
    """Returns the one term that the text's words stand for. Text that gives none, or both, gives None."""
    words = [word.casefold() for word in _WORD.findall(text)]
    terms = {term_by_word[word] for word in words if word in term_by_word}
    return terms.pop() if len(terms) == 1 else None


def parse_eye(text: str) -> Eye:
    """Reads an eye, such as "OD", "O.S.", "R" or "left eye"."""
    eye = _EYE_CELLS.get(text.casefold().replace(".", "")) or _term_in(text, _EYE_WORDS)
    if eye is None:
        raise ValueError("is not an eye; write OD or OS")
    return eye


def parse_lid(text: str) -> Lid:
    """Reads a lid, such as "upper", "U", "inferior" or "lower lid"."""
    lid = _LID_CELLS.get(text.casefold()) or _term_in(text, _LID_WORDS)
    if lid is None:
        raise ValueError("is not a lid; write upper or lower")
    return lid


def parse_number(text: str) -> float:
    """Reads a number with a decimal point or comma. No measure here is large enough to need a thousands separator."""
    in_ascii = text.strip().replace("−", "-").replace(",", ".")
    if not _NUMBER.fullmatch(in_ascii):
        raise ValueError("is not a number")
    return float(in_ascii)


def parse_yes_or_no(text: str) -> bool:
    """Reads one of `YES_WORDS` or `NO_WORDS`. A spreadsheet's "1.0" and "0,00" count too."""
    word = re.sub(r"[.,]0+$", "", text.casefold())
    if word in YES_WORDS:
        return True
    if word in NO_WORDS:
        return False
    raise ValueError("is neither yes nor no; write 1 or 0")


def parse_grade(text: str) -> int:
    """Reads a meiboscore."""
    grade = parse_number(text)
    if grade not in MEIBOSCORES:
        raise ValueError("is not a meiboscore; write 0, 1, 2 or 3")
    return int(grade)


def parse_scale(text: str) -> float:
    """Reads a picture's scale, in millimetres per pixel."""
    scale = parse_number(text)
    if not 0 < scale <= MAX_MM_PER_PIXEL:
        raise ValueError(f"is not a scale; give millimetres per pixel, above 0 and at most {MAX_MM_PER_PIXEL}")
    return scale


def date_order(texts: Iterable[str]) -> DateOrder | None:
    """Returns the order that a column's own dates prove, as 25/03/2024 does. None if they prove neither, or both."""
    proven_orders = set()
    for text in texts:
        match = _DATE_WITH_YEAR_LAST.match(_with_dashes(text))
        if match is None:
            continue
        # A number over 12 cannot be the month.
        if int(match[1]) > 12:
            proven_orders.add(DateOrder.DAY_FIRST)
        if int(match[2]) > 12:
            proven_orders.add(DateOrder.MONTH_FIRST)
    return proven_orders.pop() if len(proven_orders) == 1 else None


def parse_date(text: str, order: DateOrder | None) -> date:
    """Reads a date in any usual form. Raises `AmbiguousDateError` if the order matters and `order` is None."""
    if _EXCEL_DAY_COUNT.fullmatch(text):
        return date.fromordinal(_EXCEL_DAY_ZERO.toordinal() + int(float(text)))

    text = _with_dashes(text)
    starts_with_year = _YEAR.match(text) is not None  # After a year, the month always comes next.
    day_first = _parse_whole_date(text, day_first=not starts_with_year)
    month_first = _parse_whole_date(text, day_first=False)
    if day_first is None or month_first is None:
        raise ValueError("is not a whole date; write it as 2024-03-25")
    if order is None and day_first != month_first:
        earlier, later = sorted([day_first, month_first])
        raise AmbiguousDateError(f"could be {earlier:%d %B %Y} or {later:%d %B %Y}")
    return month_first if order == DateOrder.MONTH_FIRST else day_first


def _with_dashes(text: str) -> str:
    """Rewrites the dates of file names, such as 25032024 and 25_03_2024, as 25-03-2024."""
    return _COMPACT_DATE_WITH_YEAR_LAST.sub(r"\1-\2-", text).replace("_", "-")


def _parse_whole_date(text: str, day_first: bool) -> date | None:
    """Reads a date in one order. Returns None if it lacks its day, its month or its year."""
    try:
        readings = {
            parser.parse(text, default=default, ignoretz=True, dayfirst=day_first).date()
            for default in _DIFFERENT_DEFAULTS
        }
    except (ValueError, OverflowError):
        raise ValueError("is not a date; write it as 2024-03-25") from None
    return readings.pop() if len(readings) == 1 else None


def with_decimal_point(text: str) -> str:
    """Returns the cell of a user's own column as it is stored: with a point in place of a decimal comma."""
    if _NUMBER_WITH_DECIMAL_COMMA.fullmatch(text):
        return text.replace(",", ".")
    return text
