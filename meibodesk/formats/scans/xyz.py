"""XYZ text: one point a line, under any title, with any further columns."""

import io
import re

import charset_normalizer
import numpy as np

from meibodesk.formats.scans.contents import Contents, check_count, scan_of

_NUMBER = r'"?[-+]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?"?'
_FIRST_POINT = re.compile(rf"^[ \t]*{_NUMBER}(?:[,; \t]+{_NUMBER}){{2}}", re.MULTILINE)
_SEPARATORS = str.maketrans(',;"', "   ")


def decode(content: bytes) -> Contents:
    text = str(charset_normalizer.from_bytes(content).best() or "").replace("\r\n", "\n").replace("\r", "\n")
    check_count(text.count("\n"), "lines")
    if not (first := _FIRST_POINT.search(text, 0, 20_000)):
        raise ValueError("no line at its top has three numbers")
    above = text[: first.start()].strip().rpartition("\n")[2].lower().translate(_SEPARATORS).lstrip("/#").split()
    if len(above) >= 2 and all(re.fullmatch(_NUMBER, word) for word in above[-2:]) and not text.startswith("#"):
        raise ValueError("its first point does not have three numbers")
    columns = [above.index(axis) for axis in "xyz"] if set(above) >= set("xyz") else [0, 1, 2]
    plain = io.StringIO(_with_decimal_points(text[first.start() :]).translate(_SEPARATORS))
    try:
        return Contents(scan_of(np.loadtxt(plain, usecols=columns, comments="#", ndmin=2)))
    except ValueError as fault:
        if row := re.search(r"row (\d+)", str(fault)):
            raise ValueError(f"a line near point {row[1]} does not begin with three numbers") from None
        raise


def _with_decimal_points(text: str) -> str:
    """Where quotes or another separator part the numbers, a comma between digits is a decimal comma."""
    line = text[:1000].partition("\n")[0]
    if '"' in line:
        return re.sub(r'"([^",]*),([^",]+)"', r"\1.\2", text)
    parted = len(re.split(r"(?<!,)[;\s]+", line.strip(", \t"))) >= 3
    return re.sub(r"(?<=\d),(?=\d)", ".", text) if parted else text
