"""Small pieces of English that messages share."""

from collections.abc import Sequence
from datetime import UTC, datetime

RESEARCH_ONLY = "For research use only. MeiboDesk is not a medical device."


def count_of(count: int, noun: str) -> str:
    """Returns a count with its noun, such as "1 image" or "1,200 images"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def some_of(names: Sequence[str], limit: int = 6) -> str:
    """Returns names as words such as "a, b and c" or, if there are over `limit`, "a, b and 12 more"."""
    shown = list(names) if len(names) <= limit else [*names[:limit], f"{len(names) - limit:,} more"]
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"


def duration(seconds: float) -> str:
    """Returns a length of time in its two largest units, such as "2 h 5 min", "3 min 20 s" or "45 s"."""
    minutes, whole_seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    if minutes:
        return f"{minutes} min {whole_seconds} s"
    return f"{whole_seconds} s"


def display_text(value: object) -> str:
    """Returns a value as it is shown on screen. A time is taken to be in UTC, and is shown in local time."""
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.{_decimals_for(value)}f}"
    if isinstance(value, datetime):
        return f"{value.replace(tzinfo=UTC).astimezone():%Y-%m-%d %H:%M}"
    return str(value)


def _decimals_for(value: float) -> int:
    """Returns the number of decimals that shows two or three significant digits."""
    if abs(value) >= 99.95:  # With one decimal, such a value would round to 100.0 or more.
        return 0
    if 0 < abs(value) < 5:
        return 2
    return 1
