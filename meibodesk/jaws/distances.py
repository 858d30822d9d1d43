"""How far one scan lies from another's surface, and whether that makes a good fit."""

from dataclasses import dataclass

import numpy as np

from meibodesk.arrays import Array
from meibodesk.jaws.samples import samples_of
from meibodesk.jaws.scan import Scan, dots, lengths, transform

TOLERANCE = 1 / 150  # of a scan's width: about 0.45 mm on a jaw
LEAST_OVERLAP = 0.25
SMALLEST_PART = 0.03  # of the other scan; a smaller scrap fits anywhere
LOOSEST = 0.4  # RMS over tolerance; surfaces that merely cross one another give 0.58


@dataclass(frozen=True)
class Fit:
    """`overlap` is the share of one scan that lies within `tolerance` of the other, and `rms` that share's distance."""

    overlap: float
    rms: float | None
    tolerance: float

    @property
    def poor(self) -> bool:
        return self.overlap < LEAST_OVERLAP or self.rms is None or self.rms > LOOSEST * self.tolerance

    @property
    def merit(self) -> float:
        return 0 if self.rms is None else self.overlap * (1 - self.rms / self.tolerance)


class Surface:
    """A scan as little discs, close enough together to stand for its surface."""

    def __init__(self, scan: Scan, width: float) -> None:
        self.tolerance = TOLERANCE * width
        self.samples = samples_of(scan, self.tolerance / 2)
        self.sparse = self.samples.thinned(3 * self.tolerance).points
        self._tree = Scan(self.samples.points).tree
        gaps = self._tree.query(self.sparse, [min(5, len(self.samples))])[0]
        self._disc = max(1.5 * float(np.median(gaps)), self.tolerance / 2)

    def distances(self, points: Array, furthest: float) -> Array:
        """Above zero outside. NaN beyond `furthest`, or past the scan's edge, where there is nothing to compare."""
        gaps, nearest = self._tree.query(points, distance_upper_bound=furthest + self._disc)
        nearest = np.where(np.isfinite(gaps), nearest, 0)
        offsets, normals = points - self.samples.points[nearest], self.samples.normals[nearest]
        heights = dots(offsets, normals)
        aside = lengths(offsets - heights[:, None] * normals)
        over = (aside < self._disc + 0.5 * np.abs(heights)) & (np.abs(heights) <= furthest) & np.isfinite(gaps)
        return np.where(over, heights, np.nan)


def fit_of(moving: Surface, fixed: Surface, matrix: Array) -> Fit:
    """Taken the way round that overlaps more, so that a part fits its whole."""
    ways = ((fixed, transform(matrix, moving.sparse)), (moving, transform(np.linalg.inv(matrix), fixed.sparse)))
    less, near = sorted(
        (to.distances(points, fixed.tolerance) for to, points in ways), key=lambda d: np.isfinite(d).mean()
    )
    near = near if np.isfinite(less).mean() >= SMALLEST_PART else less
    found = near[np.isfinite(near)]
    return Fit(len(found) / len(near), float(np.sqrt(np.mean(found**2))) if len(found) else None, fixed.tolerance)
