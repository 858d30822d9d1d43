"""Making a front view and an occlusal view agree. Lengths are the usual jaw's millimetres.

Each view is exact across its picture, and guesses its depths. So the depths of both are bent, each along its own
camera's line of sight, until their surfaces meet. The front view may also be moved, turned and scaled as a whole.
"""

import numpy as np
import scipy

from meibodesk.arrays import Array, lengths
from meibodesk.jaws.fitting.observation import MIN_SHARED_TEETH, Observation
from meibodesk.jaws.reconstruction.photos import LOOKED_AT, Aspect
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.scan import Scan, one_in_each_cell

JAW_RADIUS_MM = 25
# How far each kind of motion usually takes a point at the jaw's rim. A view's depths are stretched along x, y and z.
WHOLE_MOTION_MM = 2
STRETCHES_MM = {Aspect.FRONT: (1, 0.3, 1), Aspect.OCCLUSAL: (0.3, 1.2, 0.3)}
BUMP_MM = 0.9
BUMP_RADIUS_MM = 9
BUMP_SPACING_MM = 12

REACHES_MM = (8, 5, 3, 2.5, 2)  # of each round; a pair of points that is further apart counts for little
TOOTH_PAIR_WEIGHT = 0.3
GUM_PAIR_WEIGHT = 0.4  # where the gum faces the front camera; seen aslant, as the palate is, it counts for far less
SLIDING_COST = 0.05  # of a slip along the surface, beside 1 for a step off it

# The front view's outline bounds the heights even of what it hides, such as the back of the palate.
OUTLINE_ROUNDS = 2
TRIED_RISES_MM = np.linspace(-6, 6, 25)
INSIDE_MM = 0.3
RISE_RADIUS_MM = 7
STAYING_WEIGHT = 0.1  # of a point that is inside already, beside 1 for one that must move


def reconciled(front: Observation, occlusal: Observation, jaw: ScanWithPlaces) -> tuple[Observation, Observation]:
    """Returns both views, moved until they agree. `jaw` has been fitted to the occlusal one, and stands for it."""
    if (front.teeth.has_tooth & jaw.has_tooth).sum() < MIN_SHARED_TEETH:
        return front, occlusal
    bumps = one_in_each_cell(jaw.scan.vertices, BUMP_SPACING_MM)

    def front_motions(points: Array) -> Array:
        return np.concatenate([_whole_motions(points), _depth_motions(points, front, bumps)], axis=2)

    def occlusal_motions(points: Array) -> Array:
        return _depth_motions(points, occlusal, bumps)

    of_front, of_occlusal = _best_amounts(front, jaw, front_motions(front.points), occlusal_motions(jaw.scan.vertices))
    moved_front = front.moved_by(lambda points: front_motions(points) @ of_front)
    moved_occlusal = occlusal.moved_by(lambda points: occlusal_motions(points) @ of_occlusal)
    for _ in range(OUTLINE_ROUNDS):
        moved_occlusal = _within_outline_of(moved_front, moved_occlusal)
    return moved_front, moved_occlusal


def _within_outline_of(front: Observation, occlusal: Observation) -> Observation:
    """Raises or lowers the occlusal view smoothly, wherever it would stick out of the front view's outline."""
    up = np.array([0, 1, 0])
    is_inside = front.beyond_outline(occlusal.points[:, None] + TRIED_RISES_MM[:, None] * up) < INSIDE_MM
    least_rises = TRIED_RISES_MM[np.where(is_inside, np.abs(TRIED_RISES_MM), np.inf).argmin(axis=1)]
    rises = np.where(is_inside.any(axis=1), least_rises, 0)

    bumps = one_in_each_cell(occlusal.points, RISE_RADIUS_MM)[:, ::2]  # their x and z
    heights = _bumps_at(occlusal.points[:, ::2], bumps, RISE_RADIUS_MM)
    weighted = heights.T * np.where(rises == 0, STAYING_WEIGHT, 1)
    amounts = np.linalg.solve(weighted @ heights + np.eye(len(bumps)), weighted @ rises)
    return occlusal.moved_by(lambda points: np.outer(_bumps_at(points[:, ::2], bumps, RISE_RADIUS_MM) @ amounts, up))


def _best_amounts(
    front: Observation, jaw: ScanWithPlaces, front_motions: Array, jaw_motions: Array
) -> tuple[Array, Array]:
    """Returns how much of each of its motions the front view takes, and how much of each of its own the jaw does."""
    of_front = np.zeros(front_motions.shape[2], np.float32)
    of_jaw = np.zeros(jaw_motions.shape[2], np.float32)
    is_on_tooth = np.isin(front.places, jaw.places) & (front.places > 0)
    for reach in REACHES_MM:
        points = front.points + front_motions @ of_front
        moved_jaw = jaw.with_vertices(jaw.scan.vertices + jaw_motions @ of_jaw)
        _, nearest = moved_jaw.scan.nearest(points)
        nearest[is_on_tooth] = moved_jaw.nearest(ScanWithPlaces(Scan(points), front.places).part(is_on_tooth))

        normals = jaw.scan.normals[nearest]
        facing = np.abs(normals @ front.camera.axes[2])
        weights = np.where(is_on_tooth, TOOTH_PAIR_WEIGHT, GUM_PAIR_WEIGHT * facing**4)
        weights /= (1 + (lengths(moved_jaw.scan.vertices[nearest] - points) / reach) ** 2) ** 2
        costs = weights[:, None, None] * (normals[:, :, None] * normals[:, None] + SLIDING_COST * np.eye(3))
        motions = np.concatenate([front_motions, -jaw_motions[nearest]], axis=2)
        count = motions.shape[2]
        weighted = (costs.astype(np.float32) @ motions).reshape(-1, count).T
        gaps = (jaw.scan.vertices[nearest] - front.points).ravel()
        amounts = np.linalg.solve(weighted @ motions.reshape(-1, count) + np.eye(count), weighted @ gaps)
        of_front, of_jaw = np.split(amounts.astype(np.float32), [len(of_front)])
    return of_front, of_jaw


def _whole_motions(points: Array) -> Array:
    """Returns the shifts, the small turns and a change of scale, in the shape (points, 3, motions)."""
    scaled = (points - LOOKED_AT) / JAW_RADIUS_MM
    shifts = [np.broadcast_to(axis, scaled.shape) for axis in np.eye(3)]
    turns = [np.cross(axis, scaled) for axis in np.eye(3)]
    return WHOLE_MOTION_MM * np.stack([*shifts, *turns, scaled], axis=2, dtype=np.float32)


def _depth_motions(points: Array, view: Observation, bumps: Array) -> Array:
    """Returns motions toward a view's camera, in the same shape: three stretches, and a bump at each of `bumps`."""
    stretches = (points - LOOKED_AT) * STRETCHES_MM[view.aspect] / JAW_RADIUS_MM
    amounts = np.hstack([stretches, BUMP_MM * _bumps_at(points, bumps, BUMP_RADIUS_MM)])
    return np.asarray(view.camera.axes[2][:, None] * amounts[:, None], np.float32)


def _bumps_at(points: Array, bumps: Array, radius: float) -> Array:
    """Returns the height at each point (rows) of a Gaussian on each bump's middle (columns)."""
    return np.asarray(np.exp(-scipy.spatial.distance.cdist(points, bumps, "sqeuclidean") / (2 * radius**2)))
