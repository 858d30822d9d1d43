"""XYZ text: one point a line, under any title, with any further columns."""

import io
import re

import charset_normalizer
import numpy as np

from meibodesk.formats.scans.contents import Contents, check_count, scan_of

_NUMBER = r'"?[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?"?'
_FIRST_POINT = re.compile(rf"^[ \t]*{_NUMBER}(?:[,; \t]+{_NUMBER}){{2}}", re.MULTILINE)


def decode(content: bytes) -> Contents:
    text = str(charset_normalizer.from_bytes(content).best() or "").replace("\r", "\n")
    if not (first := _FIRST_POINT.search(text, 0, 20_000)):
        raise ValueError("no line at its top has three numbers")
    text = text[first.start() :]
    line = text[:1000].split("\n")[0]
    # Where something else parts the numbers, a comma between digits is a decimal comma.
    if '"' in line or len(re.split(r"(?<!,)[;\s]+", line.strip(", \t"))) >= 3:
        text = (
            re.sub(r"(?<=\d),(?=\d)", ".", text) if '"' not in line else re.sub(r'"([^",]*),([^",]+)"', r"\1.\2", text)
        )
    check_count(text.count("\n") // 2, "lines or more")
    plain = io.StringIO(text.translate(str.maketrans(',;"', "   ")))
    try:
        points = np.loadtxt(plain, usecols=(0, 1, 2), comments="#", ndmin=2)
    except ValueError as fault:
        row = re.search(r"row (\d+)", str(fault))
        raise ValueError(f"a line near point {row[1] if row else 1} does not begin with three numbers") from None
    return Contents(scan_of(points))
