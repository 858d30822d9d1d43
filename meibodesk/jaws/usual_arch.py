"""Where each tooth usually stands in the standard pose, and the pose that a jaw's own labelled teeth give it.

Lengths are millimetres.
"""

from typing import NamedTuple

import numpy as np
import scipy

from meibodesk.arrays import Array, dots, lengths, unit
from meibodesk.jaws.numbering import NO_PLACE, PLACES, Jaw
from meibodesk.jaws.scan import matrix_of, transform

MIN_TEETH = 4  # fewer do not settle a pose
MIN_POINTS_ON_TOOTH = 15
TIP_QUANTILE = 0.98
# A crown's direction counts as a point this far from its middle. It alone settles the roll of a straight row of teeth.
DIRECTION_WEIGHT_MM = 8
# Tips that span both sides settle the occlusal plane by themselves, and teeth that lean must not tilt it.
BOTH_SIDES_MM = 35
DIRECTION_WEIGHT_ON_BOTH_SIDES_MM = 2
OUTLIER_MM = 4  # a tooth this far from its usual spot counts half
REWEIGHTING_ROUNDS = 3
# The distance between two neighbours' middles departs from the usual one by Student's t of this scale and shape.
SPACING_SCALE_MM = 0.7
SPACING_DEGREES_OF_FREEDOM = 4

# The means of the 109 jaws of 3D-IOSSeg's `train` part and their mirror images, from the central incisor back, on the
# side of +z. A row has the x, y and z of the crown's middle, the y of its tip, and its surface's mean direction.
# fmt: off
_HALF_ARCHES = {
    Jaw.UPPER: [
        [ 20.2,  -3.8,   4.4,  -0.5,  0.63,  0.73,  0.20],
        [ 17.0,  -3.7,  11.5,  -0.8,  0.47,  0.81,  0.27],
        [ 12.2,  -3.3,  17.1,  -0.1,  0.38,  0.84,  0.36],
        [  4.9,  -2.2,  19.7,   0.3,  0.20,  0.95,  0.16],
        [ -1.9,  -1.9,  22.2,   0.3,  0.09,  0.97,  0.13],
        [-10.5,  -1.8,  24.3,   0.4,  0.02,  0.98,  0.11],
        [-19.7,  -2.9,  27.7,  -0.2, -0.09,  0.90,  0.38],
        [-28.0,  -4.7,  27.2,  -2.0, -0.15,  0.82,  0.48],
    ],
    Jaw.LOWER: [
        [ 19.7,  -2.7,   2.7,   0.5,  0.26,  0.93,  0.05],
        [ 18.2,  -2.8,   8.0,   0.4,  0.17,  0.95,  0.14],
        [ 15.0,  -3.3,  13.5,   0.3,  0.24,  0.91,  0.25],
        [  8.8,  -3.2,  17.3,  -0.4,  0.17,  0.96,  0.15],
        [  1.8,  -3.0,  19.8,  -0.7,  0.08,  0.98,  0.06],
        [ -7.1,  -2.5,  22.7,  -0.4,  0.10,  0.98, -0.01],
        [-17.3,  -1.3,  25.0,   1.0,  0.11,  0.93, -0.16],
        [-25.4,   0.2,  28.2,   2.2,  0.37,  0.87, -0.26],
    ],
}
# fmt: on


class Crowns(NamedTuple):
    """Some teeth of one jaw. Each array has a row for each tooth."""

    places: Array
    middles: Array
    directions: Array  # the unit mean of the surface's outward normals
    tip_heights: Array  # these have a meaning only in about the standard pose

    @classmethod
    def of(cls, points: Array, normals: Array, places: Array) -> "Crowns":
        """Sums up evenly spread points, each with its tooth's place or `NO_PLACE`. The normals may face either way."""
        counts = np.bincount(places[places != NO_PLACE], minlength=PLACES)
        present = np.flatnonzero(counts >= MIN_POINTS_ON_TOOTH)
        middles = np.zeros((len(present), 3))
        directions = np.zeros((len(present), 3))
        tip_heights = np.zeros(len(present))
        for row, place in enumerate(present):
            on_tooth = places == place
            middles[row] = points[on_tooth].mean(axis=0)
            is_outward = dots(normals[on_tooth], points[on_tooth] - middles[row]).sum() > 0
            directions[row] = normals[on_tooth].mean(axis=0) * (1 if is_outward else -1)
            tip_heights[row] = np.quantile(points[on_tooth, 1], TIP_QUANTILE)
        return cls(present, middles, unit(directions), tip_heights)

    @property
    def tips(self) -> Array:
        """The middles, at the height of the tips. Unlike a middle, a tip does not move with the gum line."""
        return np.column_stack([self.middles[:, 0], self.tip_heights, self.middles[:, 2]])


def usual_crowns(jaw: Jaw, places: Array) -> Crowns:
    half = np.array(_HALF_ARCHES[jaw])
    mirrored = half[::-1] * [1, 1, -1, 1, 1, 1, -1]
    rows = np.vstack([mirrored, half])[places]
    return Crowns(places, rows[:, :3], rows[:, 4:], rows[:, 3])


def upper_log_odds(places: Array, middles: Array) -> float:
    """Returns the log odds that teeth are spaced as in an upper jaw, whose incisors are far wider than a lower's.

    The teeth are in the order of their places, and in any pose.
    """
    are_neighbours = np.diff(places) == 1

    def log_likelihood(jaw: Jaw) -> float:
        usual = usual_crowns(jaw, places).middles
        departures = (lengths(np.diff(middles, axis=0)) - lengths(np.diff(usual, axis=0)))[are_neighbours]
        freedom = SPACING_DEGREES_OF_FREEDOM
        return float(-(freedom + 1) / 2 * np.log1p((departures / SPACING_SCALE_MM) ** 2 / freedom).sum())

    return log_likelihood(Jaw.UPPER) - log_likelihood(Jaw.LOWER)


def pose_from_teeth(points: Array, normals: Array, places: Array, jaw: Jaw) -> Array | None:
    """Returns the matrix that lays these teeth on the usual ones, or None if they are too few.

    The arguments are as for `Crowns.of`, in any pose.
    """
    crowns = Crowns.of(points, normals, places)
    if len(crowns.places) < MIN_TEETH:
        return None
    usual = usual_crowns(jaw, crowns.places)
    rough = _best_fit(crowns.middles, crowns.directions, usual.middles, usual.directions)
    crowns = Crowns.of(transform(rough, points), normals @ rough[:3, :3].T, places)
    return _best_fit(crowns.tips, crowns.directions, usual.tips, usual.directions) @ rough


def _best_fit(points: Array, directions: Array, true_points: Array, true_directions: Array) -> Array:
    """Returns the rigid motion that best takes points and directions to others. Those that fit badly count less."""
    spans_both_sides = np.ptp(true_points[:, 2]) > BOTH_SIDES_MM
    direction_mm = DIRECTION_WEIGHT_ON_BOTH_SIDES_MM if spans_both_sides else DIRECTION_WEIGHT_MM
    weights = np.ones(len(points))
    matrix = np.eye(4)
    for _ in range(REWEIGHTING_ROUNDS):
        middle = np.average(points, axis=0, weights=weights)
        true_middle = np.average(true_points, axis=0, weights=weights)
        rotation, _ = scipy.spatial.transform.Rotation.align_vectors(
            np.vstack([true_points - true_middle, direction_mm * true_directions]),
            np.vstack([points - middle, direction_mm * directions]),
            np.tile(weights, 2),
        )
        matrix = matrix_of(rotation.as_matrix(), true_middle - rotation.apply(middle))
        weights = 1 / (1 + (lengths(transform(matrix, points) - true_points) / OUTLIER_MM) ** 2)
    return matrix
