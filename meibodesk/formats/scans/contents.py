"""What every reader gives, and the checks that they share. A reader raises `ValueError` with the cause."""

from dataclasses import dataclass

import numpy as np

from meibodesk.arrays import Array
from meibodesk.jaws.scan import Scan

MOST_ELEMENTS = 6_000_000  # of vertices, and of faces
CUT_SHORT = "the file is cut short"


@dataclass(frozen=True)
class Contents:
    """`labels`, one a vertex, are as the file has them."""

    scan: Scan
    labels: Array | None = None


def check_count(count: int, things: str) -> int:
    if not 0 <= count <= MOST_ELEMENTS:
        raise ValueError(f"it has {count:,} {things}, and the limit is {MOST_ELEMENTS:,}")
    return count


def numbers_in(text: bytes) -> Array:
    try:
        return np.fromstring(text, sep=" ") if text.strip() else np.empty(0)
    except ValueError:
        raise ValueError("there is text where numbers should be") from None


def scan_of(vertices: Array, corners: Array | None = None, sides: Array | None = None) -> Scan:
    """`corners` are those of every polygon in turn, and `sides` says how many each has."""
    if not check_count(len(vertices), "vertices"):
        raise ValueError("the scan is empty")
    if not (sound := (np.abs(vertices) < 1e9).all(axis=1)).all():
        raise ValueError(f"vertex {sound.argmin() + 1:,} has a coordinate that is not a number, or is absurdly large")
    vertices = np.ascontiguousarray(vertices, np.float32 if vertices.itemsize <= 4 else np.float64)
    if corners is None or sides is None or not len(sides):
        return Scan(vertices)
    if sides.min() < 3:
        raise ValueError(f"face {sides.argmin() + 1:,} has fewer than three corners")
    if not ((corners >= 0) & (corners < len(vertices)) & (corners % 1 == 0)).all():
        raise ValueError(f"a face names a vertex that is not among its {len(vertices):,}")
    fans = sides - 2
    check_count(int(fans.sum()), "faces")
    first = (np.cumsum(sides) - sides).repeat(fans)
    second = first + 1 + np.arange(len(first)) - (np.cumsum(fans) - fans).repeat(fans)
    return Scan(vertices, np.stack([corners[first], corners[second], corners[second + 1]], axis=1).astype(np.int32))
