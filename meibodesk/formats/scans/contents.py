"""What the reader of each scan format returns, and the checks that the readers share.

A reader is a function `decode` of a file's bytes. For a damaged file it raises `ValueError`, with the cause in the
user's words.
"""

import re
from dataclasses import dataclass

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.jaws.scan import Scan

# The limit on a scan's vertices, and on its faces.
MAX_ELEMENTS = 6_000_000
MAX_COORDINATE = 1e9

CUT_SHORT = "the file is cut short"
UTF8_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_LINE_BREAK = re.compile(rb"\r*\n")


@dataclass(frozen=True)
class Contents:
    """The scan in a file and, if the file has them, its `labels`: one for each vertex, and not yet checked.

    If some of the file's points are empty and were left out, `is_kept` has an entry for each of the file's points.
    """

    scan: Scan
    labels: Array | None = None
    is_kept: Mask | None = None

    @property
    def notes(self) -> list[str]:
        """Remarks for the user on what of the file was not used."""
        if self.is_kept is None:
            return []
        return [
            f"{np.count_nonzero(~self.is_kept):,} of its {len(self.is_kept):,} points are empty (NaN), and left out"
        ]


def with_line_feeds(text: bytes) -> bytes:
    """Ends every line with a line feed alone. Old Mac programs write a carriage return, and Windows both, or more."""
    if b"\r" not in text:
        return text
    return text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def body_after(content: bytes, header_end: int) -> bytes:
    """Returns what follows the line break at `header_end`, which closes the last line of a header.

    Binary data may begin with a line feed. So in a header of carriage returns alone, only one byte is the break.
    """
    line_break = _LINE_BREAK.match(content, header_end)
    if line_break and b"\n" in content[:header_end]:
        return content[line_break.end() :]
    return content[header_end + 1 :]


def check_count(count: int, things: str) -> None:
    """Refuses a count that is negative or too large. `things` says what was counted, such as "faces"."""
    if not 0 <= count <= MAX_ELEMENTS:
        raise ValueError(f"it has {count:,} {things}, and the limit is {MAX_ELEMENTS:,}")


def numbers_in(text: bytes) -> Array:
    """Returns the numbers in a text that holds nothing else but white space, as float64."""
    if not text.strip():
        return np.empty(0)
    try:
        return np.fromstring(text, sep=" ")
    except ValueError:
        raise ValueError("there is text where numbers should be") from None


def scan_of(vertices: Array, corners: Array | None = None, corner_counts: Array | None = None) -> Scan:
    """Checks what a reader found, and returns it as a scan whose faces are all triangles.

    `vertices` has shape (N, 3). `corners` holds the vertex indices of every polygon, one polygon after another, and
    `corner_counts` says how many each polygon has. Without polygons, the scan is a point cloud.
    """
    _check_vertices(vertices)
    precision = np.float32 if vertices.itemsize <= 4 else np.float64
    vertices = np.ascontiguousarray(vertices, precision)
    if corners is None or corner_counts is None or len(corner_counts) == 0:
        return Scan(vertices)

    if corner_counts.min() < 3:
        raise ValueError(f"face {corner_counts.argmin() + 1:,} has fewer than three corners")
    is_vertex_index = (corners >= 0) & (corners < len(vertices)) & (corners % 1 == 0)
    if not is_vertex_index.all():
        raise ValueError(f"a face names a vertex that is not among its {len(vertices):,}")
    return Scan(vertices, _triangulate(corners, corner_counts))


def _check_vertices(vertices: Array) -> None:
    check_count(len(vertices), "vertices")
    if len(vertices) == 0:
        raise ValueError("the scan is empty")
    is_sound = (np.abs(vertices) < MAX_COORDINATE).all(axis=1)  # NaN fails this too
    if not is_sound.all():
        number = is_sound.argmin() + 1
        raise ValueError(f"vertex {number:,} has a coordinate that is not a number, or is absurdly large")


def _triangulate(corners: Array, corner_counts: Array) -> Array:
    """Cuts each polygon into a fan of triangles from its first corner: (0, 1, 2), (0, 2, 3), and so on."""
    triangle_counts = corner_counts - 2
    triangle_total = int(triangle_counts.sum())
    check_count(triangle_total, "faces")

    # Each of these has an entry for each triangle. `first` and `second` are positions in `corners`.
    first = (np.cumsum(corner_counts) - corner_counts).repeat(triangle_counts)
    first_triangle_of_fan = (np.cumsum(triangle_counts) - triangle_counts).repeat(triangle_counts)
    place_in_fan = np.arange(triangle_total) - first_triangle_of_fan
    second = first + 1 + place_in_fan
    return np.stack([corners[first], corners[second], corners[second + 1]], axis=1).astype(np.int32)
