"""The columns that count, for each lid, the glands that have each of the lab's own marks."""

from collections import Counter
from collections.abc import Sequence

from meibodesk.formats.tables.spreadsheets import Value

PREFIX = "glands_marked_"
MEANING = "Number of glands that a person gave this mark of the lab's"


def add_mark_counts(rows: Sequence[dict[str, Value]], counts_by_row: Sequence[Counter[str]]) -> None:
    """Gives rows of lids a column for each mark that any has. It is empty where the glands were not counted."""
    marks = sorted({mark for counts in counts_by_row for mark in counts})
    for row, counts in zip(rows, counts_by_row, strict=True):
        for mark in marks:
            row[PREFIX + mark] = None if row["gland_count"] is None else counts[mark]
