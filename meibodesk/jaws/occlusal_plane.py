"""Finding the plane that a jaw's cusps touch, in a scan of any pose. Lengths are millimetres."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from meibodesk.arrays import Array, dots, unit
from meibodesk.jaws.scan import at_most, nearest_points, principal_axes

MIN_CUSPS = 6

# A cusp is a point that is higher than all its neighbours, and that passes these tests.
CUSP_NEIGHBOURS = 18
MIN_BULGE_ALIGNMENT = 0.6  # the cosine between its normal and its bulge; at a ragged edge the two are at right angles
MIN_BULGE_MM = 0.25  # how far it stands above its neighbours' mean
MAX_LEVEL_NEIGHBOURS = 4  # a ridge has more
LEVEL_TOLERANCE_MM = 0.2
FAINT_SHARE = 0.5  # of the bulge and of the tolerance, which worn cusps still reach

# Planes are fitted by RANSAC, through three cusps at a time.
ROUGH_TRIES = 200
FINE_TRIES = 1500
ON_PLANE_MM = 1.5  # cusps lie this near the occlusal plane, which is not quite flat
MIN_TILT_COSINE = 0.7  # between a plane's normal and the direction in which its cusps were found
ABOVE_PLANE_PENALTY = 30  # a score is divided by 1 + this times the share of the jaw that rises above the plane
MAX_POINTS_FOR_PENALTY = 1500
FULL_BREADTH_MM = 12  # cusps whose standard deviation is this large in both directions score no higher for more

MAX_CANDIDATES = 3
SAME_PLANE_COSINE = 0.8
MIN_CANDIDATE_SCORE = 0.5  # of the best plane's score, which the rough wall of a cast can reach


@dataclass(frozen=True)
class OcclusalPlane:
    """The points p with `up` @ p = `height`. The crowns point along `up`, and a higher `score` is a likelier plane."""

    up: Array
    height: float
    score: float


class CuspFinder:
    """Finds cusps and their plane among evenly spread points, which are centred on the origin.

    The normals may face either way. With `takes_faint` cusps, it also finds more that are none.
    """

    def __init__(self, points: Array, normals: Array, takes_faint: bool = False) -> None:
        self._strictness = FAINT_SHARE if takes_faint else 1
        self.axes = principal_axes(points)
        self._points = points
        self._normals = normals
        self._neighbours = nearest_points(points, points, CUSP_NEIGHBOURS + 1)[:, 1:]
        self._bulges = points - points[self._neighbours].mean(axis=1)

    def candidate_planes(self) -> list[OcclusalPlane]:
        """Returns the distinct planes that may be the occlusal one, the likeliest first."""
        # Up is not known, so 18 directions are tried: along each principal axis, and between each two.
        mixes = [mix for mix in product((-1, 0, 1), repeat=3) if np.count_nonzero(mix) in (1, 2)]
        fits = (self._fit_plane(unit(np.array(mix) @ self.axes), ROUGH_TRIES) for mix in mixes)
        planes = [plane for plane in fits if plane is not None]

        candidates: list[OcclusalPlane] = []
        for plane in sorted(planes, key=lambda plane: -plane.score):
            is_distinct = all(plane.up @ better.up < SAME_PLANE_COSINE for better in candidates)
            scores_well = all(plane.score > MIN_CANDIDATE_SCORE * better.score for better in candidates)
            if is_distinct and scores_well:
                candidates.append(plane)
        return [self._fit_plane(rough.up, FINE_TRIES) or rough for rough in candidates[:MAX_CANDIDATES]]

    def cusps(self, up: Array) -> Array:
        """Returns the points from which the surface falls away on every side, unlike those on a ridge or an edge."""
        heights = self._points @ up
        peaks = np.flatnonzero(heights >= heights[self._neighbours].max(axis=1))
        bulges = self._bulges[peaks]
        drops = np.sort(heights[peaks, None] - heights[self._neighbours[peaks]], axis=1)

        is_dome = np.abs(dots(self._normals[peaks], unit(bulges))) > MIN_BULGE_ALIGNMENT
        stands_out = bulges @ up > self._strictness * MIN_BULGE_MM
        is_no_ridge = drops[:, MAX_LEVEL_NEIGHBOURS] > self._strictness * LEVEL_TOLERANCE_MM
        return np.asarray(self._points[peaks[is_dome & stands_out & is_no_ridge]])

    def _fit_plane(self, up: Array, tries: int) -> OcclusalPlane | None:
        """Returns the plane about across `up` that most cusps touch, and that little of the jaw rises above."""
        cusps = self.cusps(up)
        if len(cusps) < MIN_CUSPS:
            return None
        first, second, third = cusps[np.random.default_rng(0).integers(len(cusps), size=(3, tries))]
        normals = unit(np.cross(second - first, third - first))
        normals *= np.sign(normals @ up)[:, None]
        heights = dots(normals, first)

        # `touching` has a row for each cusp and a column for each plane, and is 1 for a cusp on the plane.
        touching = np.exp(-(((cusps @ normals.T - heights) / ON_PLANE_MM) ** 2))
        rises = at_most(self._points, MAX_POINTS_FOR_PENALTY) @ normals.T - heights
        share_above = (rises > 2 * ON_PLANE_MM).mean(axis=0)
        scores = touching.sum(axis=0) / (1 + ABOVE_PLANE_PENALTY * share_above)
        scores = np.where(normals @ up > MIN_TILT_COSINE, scores, 0)

        best = scores.argmax()
        if not scores[best]:
            return None
        return _plane_through(cusps, touching[:, best], up, scores[best])


def _plane_through(cusps: Array, weights: Array, up: Array, score: float) -> OcclusalPlane:
    """Fits a plane to weighted cusps by least squares, and scales its score by how broadly they spread in it."""
    middle = weights @ cusps / weights.sum()
    covariance = (cusps - middle).T * weights @ (cusps - middle) / weights.sum()
    variances, axes = np.linalg.eigh(covariance)
    normal = axes[:, 0] * np.sign(axes[:, 0] @ up)
    # An arch is broad in both directions of its plane, and the rough wall of a cast is not.
    breadth = min(abs(variances[1]) ** 0.5, FULL_BREADTH_MM)
    return OcclusalPlane(normal, height=float(normal @ middle), score=float(score * breadth))
