"""Which of the lab's columns a de-identified export shares: a safe default for each, and the user's choice over it.

The defaults follow the Safe Harbor method of the HIPAA Privacy Rule, 45 CFR 164.514(b)(2). A column that cannot be told
to be harmless is left out.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.tables.cells import parse_number
from meibodesk.formats.tables.reading import column_key
from meibodesk.workflows.cohorts.lab_numbers import limit_in
from meibodesk.workflows.cohorts.records import Record, fact_names
from meibodesk.workflows.exporting import column_words

DEVICE_COLUMN = "device"  # MeiboDesk's own column, but the lab types what is in it
GROUPED_AGE = 90  # Safe Harbor makes one group of this age and all above it
MAX_AGE = 130  # a larger number is no age, but a year, or a code for "unknown"
MIN_SUBJECTS_PER_CATEGORY = 3  # a rarer value could single someone out
MIN_IDENTIFYING_NUMBER = 1000  # a number this large may be a year or a record number
MAX_SCALE_POINT = 10  # whole numbers up to this are taken for the points of a scale, whatever their column's name
MAX_SAMPLES = 4

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_AGE_RANGE = re.compile(r"\d{1,2} ?[-–] ?\d{2}|\d{2} ?\+")
_WORD = re.compile(r"[^\W\d_]+")
_MAX_DIGITS_IN_CATEGORY = 2  # as in "week 12"; more could be a date or a postcode


@dataclass(frozen=True)
class SharedColumn:
    """One column, and whether it is safe to share. `remark` says why it is not, or what is done to it."""

    name: str
    samples: list[str]
    is_safe: bool
    remark: str = ""


def judge_columns(records: Sequence[Record]) -> list[SharedColumn]:
    """Returns the lab's columns with the default for each, and last the device's name if any lid has one."""
    columns = []
    for name in fact_names(records):
        subject_counts = _count_subjects(records, [record.details.facts.get(name) for record in records])
        risk = _risk(column_key(name), subject_counts)
        remark = risk or (f"ages over {GROUPED_AGE - 1} are grouped" if _units_per_year(name) else "")
        columns.append(SharedColumn(name, list(subject_counts)[:MAX_SAMPLES], is_safe=not risk, remark=remark))

    if devices := list(dict.fromkeys(record.details.device for record in records if record.details.device)):
        remark = "it may hold a serial number or a place, so devices are only numbered"
        columns.append(SharedColumn(DEVICE_COLUMN, devices[:MAX_SAMPLES], is_safe=False, remark=remark))
    return columns


def kept_names(columns: Sequence[SharedColumn], keep: Iterable[str], drop: Iterable[str]) -> list[str]:
    """Returns the names of the columns to share: the safe ones and those in `keep`, without those in `drop`."""
    kept = _find_columns(columns, keep)
    dropped = _find_columns(columns, drop)
    if both := kept & dropped:
        raise MeiboDeskError(f"The column {min(both)} cannot be both kept and dropped.")
    wanted = [column.name for column in columns if column.is_safe or column.name in kept]
    return [name for name in wanted if name not in dropped]


def with_old_age_grouped(name: str, text: str) -> str:
    """Returns a cell of the column `name` as it is shared: an age over 89 becomes ">=90", and all else stays."""
    units_per_year = _units_per_year(name)
    number = _NUMBER.search(text)
    if units_per_year is None or number is None or text.lstrip().startswith(("<", "≤", "-")):
        return text
    if GROUPED_AGE <= parse_number(number[0]) / units_per_year <= MAX_AGE:
        return f">={GROUPED_AGE * units_per_year:.0f}"
    return text


def _find_columns(columns: Sequence[SharedColumn], wanted_names: Iterable[str]) -> set[str]:
    """Returns the names of the columns that the user named, however they spelt them."""
    names = [column.name for column in columns]
    found = set()
    for wanted in wanted_names:
        matches = [wanted] if wanted in names else [name for name in names if column_key(name) == column_key(wanted)]
        if not matches:
            raise MeiboDeskError(f"There is no column {wanted} to choose; there are: {', '.join(names) or 'none'}.")
        found.update(matches)
    return found


def _count_subjects(records: Sequence[Record], cells: Sequence[str | None]) -> dict[str, int]:
    """Returns how many subjects have each value of a column. Values that differ only in case are one."""
    first_spellings: dict[str, str] = {}
    subjects = defaultdict(set)
    for record, cell in zip(records, cells, strict=True):
        if cell:
            subjects[first_spellings.setdefault(cell.casefold(), cell)].add(record.details.subject or record.case_id)
    return {cell: len(its_subjects) for cell, its_subjects in subjects.items()}


def _units_per_year(name: str) -> float | None:
    """Returns 1 for a column of ages in years, 12 for one in months and so on, and None for any other column."""
    key = column_key(name)
    if not column_words.AGE_NAME.search(key):
        return None
    return next((count for unit, count in column_words.UNITS_PER_YEAR.items() if unit.search(key)), 1)


def _risk(key: str, subject_counts: Mapping[str, int]) -> str | None:
    """Returns why a column is not safe to share, or None if it is."""
    for what, pattern in column_words.IDENTIFYING_NAMES.items():
        if pattern.search(key):
            return f"by its heading, it may be {what}"
    if _units_per_year(key):
        return _risk_of_ages(key, subject_counts)

    numbers = [number for cell in subject_counts if (number := _number_in(cell)) is not None]
    if any(abs(number) >= MIN_IDENTIFYING_NUMBER for number in numbers):
        return "its large numbers may be years or record numbers"
    if not all(_is_harmless_phrase(cell) for cell in subject_counts if _number_in(cell) is None):
        return "its text may hold names, places or dates"
    if numbers and column_words.MEASURE_NAME.search(key):
        return None
    if not all(number in range(MAX_SCALE_POINT + 1) for number in numbers):
        return "its heading does not say what the numbers measure"
    if any(count < MIN_SUBJECTS_PER_CATEGORY for count in subject_counts.values()):
        return f"fewer than {MIN_SUBJECTS_PER_CATEGORY} subjects share one of its values"
    return None


def _risk_of_ages(key: str, cells: Collection[str]) -> str | None:
    if _units_per_year(key) != 1:
        return "so exact an age may tell the date of birth"
    for cell in cells:
        if _AGE_RANGE.fullmatch(cell):
            continue
        age = _number_in(cell)
        if age is None or not 0 <= age <= MAX_AGE:
            return "some of its cells are not ages"
        if not (2 * age).is_integer():
            return "so exact an age may tell the date of birth"
    return None


def _number_in(cell: str) -> float | None:
    """Returns the number of a cell such as "12.5" or ">24", or None for any other cell."""
    try:
        return parse_number(cell)
    except ValueError:
        return limit_in(cell)


def _is_harmless_phrase(cell: str) -> bool:
    """Tells whether a cell, such as "Week 12" or "arm B", has only words that are known to name no person or place."""
    words = _WORD.findall(cell.casefold())
    # One letter names a group, and two may be someone's initials.
    letters = [word for word in words if len(word) == 1 and word.isascii()]
    unknown = [word for word in words if word not in letters and word not in column_words.HARMLESS_WORDS]
    digit_count = sum(character.isdigit() for character in cell)
    is_date = digit_count > 0 and not words  # such as 3/4
    return not unknown and not is_date and len(letters) <= 1 and digit_count <= _MAX_DIGITS_IN_CATEGORY
