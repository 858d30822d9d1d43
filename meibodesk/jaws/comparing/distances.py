"""How far one scan lies from another's surface, and whether that makes a good fit."""

from dataclasses import dataclass

import numpy as np
import scipy

from meibodesk.arrays import Array, dots, lengths
from meibodesk.jaws.samples import random_points, samples_of
from meibodesk.jaws.scan import Scan, kd_tree, transform

TOLERANCE_SHARE = 1 / 150  # of a scan's width, so about 0.45 mm on a jaw
MIN_OVERLAP = 0.25
MIN_COVERED_SHARE = 0.03  # of the larger scan; a smaller scrap fits anywhere
MAX_RMS_SHARE = 0.4  # of the tolerance; surfaces that merely cross one another give 0.58
NEAR_SHARE = 0.15  # of the tolerance
MIN_COINCIDENT = 0.12

# A sample's disc reaches so many times the usual distance to the fifth nearest sample, counting itself.
DISC_REACH = 1.5
DISC_NEIGHBOURS = 5
DISC_FLARE = 0.5  # a point may lie further beside a disc by this share of its height over it

F_SCORE_THRESHOLD_MM = 0.5
ICP_ROUNDS = 40
ICP_POINT_STEP = 8  # the rigid fit uses every so many points
EPSILON = 1e-9  # keeps a divisor from being 0


@dataclass(frozen=True)
class Fit:
    """How well two scans lie on one another. Lengths are in the scans' units."""

    overlap: float  # the share of one scan that lies within `tolerance` of the other
    rms: float | None  # the distance of that share, or None if there is no overlap
    tolerance: float
    coincident: float = 0  # the share of that scan that lies right on the other, beyond what crossing it would give

    @property
    def poor(self) -> bool:
        """Whether the fit is not to be believed. One in which a part lies exactly is right, whatever the rest does."""
        if self.coincident >= MIN_COINCIDENT:
            return False
        return self.overlap < MIN_OVERLAP or self.rms is None or self.rms > MAX_RMS_SHARE * self.tolerance

    @property
    def merit(self) -> float:
        """A score from 0 to 1 by which fits are compared. It is higher for more overlap and for less distance."""
        if self.rms is None:
            return 0
        return self.overlap * (1 - self.rms / self.tolerance)


class Surface:
    """A scan as little discs, close enough together to stand for its surface.

    `width` sets the tolerance and the spacing, so two surfaces that are to be compared are given the same.
    """

    def __init__(self, scan: Scan, width: float) -> None:
        self.tolerance = TOLERANCE_SHARE * width
        self.samples = samples_of(scan, self.tolerance / 2)
        self.sparse = self.samples.thinned(3 * self.tolerance).points  # these are enough to judge a fit by
        self._tree = kd_tree(self.samples.points)
        gaps, _ = self._tree.query(self.sparse, [min(DISC_NEIGHBOURS, len(self.samples))])
        self._disc_radius = max(DISC_REACH * float(np.median(gaps)), self.tolerance / 2)

    def distances(self, points: Array, furthest: float) -> Array:
        """Returns each point's signed distance from the surface, which is above zero outside.

        It is NaN beyond `furthest`, and past the scan's edge, where there is nothing to compare with.
        """
        gaps, nearest = self._tree.query(points, distance_upper_bound=furthest + self._disc_radius)
        has_sample = np.isfinite(gaps)
        nearest = np.where(has_sample, nearest, 0)

        offsets = points - self.samples.points[nearest]
        normals = self.samples.normals[nearest]
        heights = dots(offsets, normals)
        sideways = lengths(offsets - heights[:, None] * normals)
        is_over_disc = sideways < self._disc_radius + DISC_FLARE * np.abs(heights)
        return np.where(has_sample & is_over_disc & (np.abs(heights) <= furthest), heights, np.nan)


def fit_of(moving: Surface, fixed: Surface, matrix: Array) -> Fit:
    """Returns the fit when `matrix` takes one surface onto the other.

    It is measured on the scan that overlaps more, so that a part fits its whole.
    """
    of_moving = fixed.distances(transform(matrix, moving.sparse), fixed.tolerance)
    of_fixed = moving.distances(transform(np.linalg.inv(matrix), fixed.sparse), fixed.tolerance)
    less_covered, more_covered = sorted([of_moving, of_fixed], key=_covered_share)
    is_scrap = _covered_share(less_covered) < MIN_COVERED_SHARE
    distances = less_covered if is_scrap else more_covered

    known = distances[np.isfinite(distances)]
    rms = float(np.sqrt(np.mean(known**2))) if len(known) else None
    # Surfaces that cross are equally often at every distance, so the far ones tell how many near ones are chance.
    near_count = np.count_nonzero(np.abs(known) < NEAR_SHARE * fixed.tolerance)
    by_chance = (len(known) - near_count) * NEAR_SHARE / (1 - NEAR_SHARE)
    return Fit(len(known) / len(distances), rms, fixed.tolerance, float(near_count - by_chance) / len(distances))


def _covered_share(distances: Array) -> float:
    return float(np.isfinite(distances).mean())


@dataclass(frozen=True, eq=False)
class SurfaceErrors:
    """The distances between points on a reconstruction and points on the true surface, in millimetres."""

    of_found: Array  # from each point of the reconstruction to the nearest true one
    of_true: Array  # from each true point to the nearest of the reconstruction
    true: Array  # the true points themselves

    @property
    def chamfer(self) -> float:
        """The mean distance, averaged over both directions."""
        return float(self.of_found.mean() + self.of_true.mean()) / 2

    @property
    def f_score(self) -> float:
        """The harmonic mean of the shares of each surface that lie near the other."""
        precision = float(np.mean(self.of_found < F_SCORE_THRESHOLD_MM))
        recall = float(np.mean(self.of_true < F_SCORE_THRESHOLD_MM))
        return 2 * precision * recall / max(precision + recall, EPSILON)


def surface_errors(reconstructed: Scan, true: Scan, count: int = 20_000) -> SurfaceErrors:
    """Compares two jaws that are in about the same pose, on `count` points of each, after a rigid fit."""
    rng = np.random.default_rng(0)
    points = random_points(reconstructed, count, rng).astype(float)
    target = Scan(random_points(true, count, rng).astype(float))
    points = _fitted_rigidly(points, target)

    of_found, _ = target.nearest(points)
    of_true, _ = Scan(points).nearest(target.vertices)
    return SurfaceErrors(of_found, of_true, target.vertices)


def _fitted_rigidly(points: Array, target: Scan) -> Array:
    """Moves points onto a cloud by point-to-point ICP, starting with their centres together."""
    points = points - points.mean(axis=0) + target.vertices.mean(axis=0)
    for _ in range(ICP_ROUNDS):
        sources = points[::ICP_POINT_STEP]
        _, nearest = target.nearest(sources)
        matches = target.vertices[nearest]
        source_centre = sources.mean(axis=0)
        match_centre = matches.mean(axis=0)
        rotation = scipy.spatial.transform.Rotation.align_vectors(matches - match_centre, sources - source_centre)[0]
        points = rotation.apply(points - source_centre) + match_centre
    return np.asarray(points)
