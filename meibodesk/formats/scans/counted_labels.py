"""Labels that count a jaw's teeth along its arch, from 1, as MeshSegNet's do. They name no jaw and no side."""

import re
from pathlib import Path

import numpy as np

from meibodesk.arrays import Array
from meibodesk.jaws.numbering import GUM, PLACES, Jaw, arch_of
from meibodesk.jaws.scan import Scan

FIRST_FDI_NUMBER = 11
# With any other count, it is unknown which teeth are missing.
FULL_COUNTS = (PLACES - 2, PLACES)
_JAW_WORDS = {
    Jaw.UPPER: {"u", "up", "upper", "upperjaw", "maxilla", "maxillary"},
    Jaw.LOWER: {"l", "down", "low", "lower", "lowerjaw", "mandible", "mandibular"},
}
COUNTED_NOTE = "its labels count the teeth along the arch, and were numbered as if none was missing; check the numbers"


def are_counted(labels: Array) -> bool:
    """Says whether labels count the teeth: they are whole numbers up to 16, and some are too low for FDI numbers."""
    numbers = np.unique(labels[labels != GUM])
    return bool(np.isin(numbers, range(1, PLACES + 1)).all() and (numbers < FIRST_FDI_NUMBER).any())


def as_fdi_numbers(labels: Array, scan: Scan, path: Path) -> Array:
    """Numbers counted teeth. The file's name gives the jaw, and the scan's shape the side that they are counted from.

    Raises `ValueError` where that cannot be done.
    """
    counts = labels.astype(int)
    count = counts.max()
    if count not in FULL_COUNTS or len(np.unique(counts[counts != GUM])) != count:
        raise ValueError("they count the teeth along the arch, but not 14 or 16 of them, so their numbers are unknown")
    words = set(re.findall("[a-z]+", path.stem.lower()))
    jaws = [jaw for jaw in Jaw if words & _JAW_WORDS[jaw]]
    if len(jaws) != 1:
        raise ValueError("they count the teeth along the arch, so the file's name must say upper or lower")
    if GUM not in counts:
        raise ValueError("they count the teeth along the arch, and with no gum the two sides cannot be told apart")

    unused = (PLACES - count) // 2
    numbers = arch_of(jaws[0])[unused : unused + count]
    if not _counts_toward_positive_z(counts, scan):
        numbers.reverse()
    return np.asarray(np.array([GUM, *numbers])[counts])


def _counts_toward_positive_z(counts: Array, scan: Scan) -> bool:
    """Says whether the counts rise as places do. In the standard pose, z is forward times up."""
    middles = np.array([scan.vertices[counts == count].mean(axis=0) for count in range(1, counts.max() + 1)])
    forward = middles.mean(axis=0) - (middles[0] + middles[-1]) / 2
    up = middles.mean(axis=0) - scan.vertices[counts == GUM].mean(axis=0)
    return bool(np.cross(forward, up) @ (middles[-1] - middles[0]) > 0)
