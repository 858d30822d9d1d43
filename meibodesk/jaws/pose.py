"""The standard pose: anterior is +x, crowns point to +y, and the occlusal plane is y = 0.

A pose is the 4 x 4 matrix that takes a scan there. Lengths are millimetres.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from meibodesk.arrays import Array, lengths, unit
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.jaws.numbering import places_of_labels
from meibodesk.jaws.occlusal_plane import MIN_CUSPS, CuspFinder, OcclusalPlane
from meibodesk.jaws.samples import Samples, samples_of
from meibodesk.jaws.scan import Scan, at_most, matrix_of, transform, translation
from meibodesk.jaws.usual_arch import pose_from_teeth

SAMPLE_SPACING_MM = 0.35
CUSP_SEARCH_SPACING_MM = 1.0
MIN_POINTS = 100  # fewer vertices or samples are no jaw

CROWN_DEPTH_MM = 16  # below the occlusal plane; what lies deeper is gum, palate or a cast's base
SAMPLED_DEPTH_MM = CROWN_DEPTH_MM + 4
MAX_JAW_RADIUS_MM = 65  # from the arch's middle; nothing further off is part of the jaw
MAX_SCAN_WIDTH_MM = 40 * MAX_JAW_RADIUS_MM
CUSP_DEPTH_MM = 2  # the surface this near the occlusal plane faces up

# The arch is fitted to the cusps in a slab that is centred a little below the occlusal plane.
SLAB_CENTRE_DEPTH_MM = 1
SLAB_HALF_THICKNESS_MM = 4
HEADING_STEP_DEGREES = 2
REWEIGHTING_ROUNDS = 5
ARCH_HALF_WIDTH_MM = 3.0  # a molar's cusps lie this far to each side of the arch
USUAL_BEND = -0.045  # the coefficient of z^2 in the arch's parabola, per millimetre
MIN_BEND_SHARE = 0.25  # of the usual bend; a flatter parabola is no arch
UNUSUAL_BEND_WEIGHT = 3
BEARING_ORIGIN_MM = 30  # bearings along the arch are taken from this far behind its middle

MAX_POINTS_FOR_CENTRING = 50_000

# Takes a scan's samples, and returns their pose if it finds one.
PoseSearch = Callable[[Samples], Array | None]


@dataclass(frozen=True)
class PosedJaw:
    """A scan in the standard pose, as it is sculpted, without what was cropped away, and with its normals outward."""

    scan: Scan
    samples: Samples  # of the crowns and of the gum near them
    pose: Array
    kept: Array  # the index that each of its vertices has in the original scan

    @classmethod
    def of(cls, scan: Scan, given: Labelling, search: PoseSearch | None = None) -> "PosedJaw | None":
        """Poses a scan by the pose that is `given`, or by the teeth that are, or else by its cusps.

        Returns None if no jaw is found. A `search` takes the place of the cusps' likeliest pose.
        """
        labels = given.labels(len(scan.vertices))
        kept = labels != REMOVED
        scan = given.apply_sculpting(scan)
        if kept.sum() < MIN_POINTS or scan.width > MAX_SCAN_WIDTH_MM:
            return None
        if not kept.all():
            scan = scan.part(kept)
        # Far from the origin, single precision would be too coarse.
        centring = translation(-np.median(scan.vertices, axis=0))
        scan = scan.moved(centring)

        samples = samples_of(scan, SAMPLE_SPACING_MM)
        pose = None if given.matrix is None else given.matrix @ np.linalg.inv(centring)
        if pose is None and given.jaw:
            places = places_of_labels(labels[kept][samples.vertex])
            pose = pose_from_teeth(samples.points, samples.normals, places, given.jaw)
        if pose is None:
            pose = (search or _likeliest_pose)(samples)
        posed_samples = None if pose is None else jaw_samples(samples, pose)
        if pose is None or posed_samples is None:
            return None

        posed = scan.moved(pose)
        normals = scan.normals @ pose[:3, :3].T
        outward = outward_sign(posed.vertices, normals) * normals
        return cls(posed.with_normals(outward), posed_samples, pose @ centring, np.flatnonzero(kept))


def crowns_of(posed: Samples) -> Samples:
    """Returns those samples of a jaw in the standard pose that are no deeper than crowns reach."""
    return posed[posed.points[:, 1] > -CROWN_DEPTH_MM]


def find_poses(samples: Samples, takes_faint_cusps: bool = False) -> list[Array]:
    """Returns the possible poses, the likeliest first. Nearly always there is one, or else none.

    The samples' normals may face either way.
    """
    if len(samples) < MIN_POINTS:
        return []
    even = samples.thinned(CUSP_SEARCH_SPACING_MM)
    centre = np.median(even.points, axis=0)
    finder = CuspFinder(even.points - centre, even.normals, takes_faint_cusps)

    poses = []
    for plane in finder.candidate_planes():
        cusps = finder.cusps(plane.up)
        heights = cusps @ plane.up - plane.height
        cusps = cusps[np.abs(heights + SLAB_CENTRE_DEPTH_MM) < SLAB_HALF_THICKNESS_MM]
        if len(cusps) >= MIN_CUSPS:
            levelling = _levelling(plane, finder.axes)
            poses.append(_facing_forward(transform(levelling, cusps)) @ levelling @ translation(-centre))
    return poses


def pose_from_view(points: Array, axes: Array) -> Array:
    """Returns the pose of a scan that a person has turned to look onto its crowns, with the front teeth up.

    The rows of `axes` are the screen's right, its up and the way to the viewer, in the scan's coordinates.
    """
    right, up, to_viewer = axes
    rotation = np.stack([up, to_viewer, right])
    low, high = np.percentile(at_most(points, MAX_POINTS_FOR_CENTRING) @ rotation.T, [1, 99], axis=0)
    origin = (low + high) / 2
    origin[1] = high[1]  # the top of the crowns
    return matrix_of(rotation, -origin)


def outward_sign(posed: Array, normals: Array) -> int:
    """Returns 1, or -1 for a scan that is inside out, whose normals point down on the cusps. `posed` are its points."""
    on_cusps = np.abs(posed[:, 1]) < CUSP_DEPTH_MM
    return 1 if normals[on_cusps, 1].sum() >= 0 else -1


def bearings_on_arch(posed: Array) -> Array:
    """Returns an angle for each point of the standard pose, which rises along the arch from -z to +z."""
    return np.asarray(np.arctan2(posed[..., 2], posed[..., 0] + BEARING_ORIGIN_MM))


def rotation_about(axis: int, degrees: float) -> Array:
    """Returns the 4 x 4 matrix of a turn about x, y or z (0, 1 or 2), anticlockwise as seen from the axis's tip."""
    other_axes = [(axis + 1) % 3, (axis + 2) % 3]
    cosine = np.cos(np.radians(degrees))
    sine = np.sin(np.radians(degrees))
    matrix = np.eye(4)
    matrix[np.ix_(other_axes, other_axes)] = [[cosine, -sine], [sine, cosine]]
    return matrix


def _likeliest_pose(samples: Samples) -> Array | None:
    return next((pose for pose in find_poses(samples) if jaw_samples(samples, pose) is not None), None)


def jaw_samples(samples: Samples, pose: Array) -> Samples | None:
    """Poses the samples that lie where a jaw does, with their normals outward. None is too few where crowns belong."""
    posed = samples.moved(pose)
    jaw = posed[(lengths(posed.points) < MAX_JAW_RADIUS_MM) & (posed.points[:, 1] > -SAMPLED_DEPTH_MM)]
    if len(crowns_of(jaw)) < MIN_POINTS:
        return None
    return replace(jaw, normals=outward_sign(jaw.points, jaw.normals) * jaw.normals)


def _levelling(plane: OcclusalPlane, axes: Array) -> Array:
    """Returns a matrix that takes the plane to y = 0. Which way the jaw then faces is arbitrary."""
    most_level_axis = axes[np.abs(axes @ plane.up).argmin()]
    z_axis = unit(np.cross(most_level_axis, plane.up))
    x_axis = np.cross(plane.up, z_axis)
    return matrix_of(np.stack([x_axis, plane.up, z_axis]), np.array([0, -plane.height, 0]))


class _Arch(NamedTuple):
    """A parabola that opens toward -x: its middle in the occlusal plane, and how badly it fits the cusps."""

    middle: Array
    cost: float


def _facing_forward(cusps: Array) -> Array:
    """Returns the turn about y, and the shift, that make levelled cusps an arch about the origin with its front at +x.

    It tries every heading, and takes the one in which the cusps lie closest to a parabola.
    """
    best_cost = np.inf
    best_matrix = np.eye(4)
    for degrees in range(0, 360, HEADING_STEP_DEGREES):
        turn = rotation_about(1, degrees)
        arch = _fit_arch(transform(turn, cusps))
        if arch is not None and arch.cost < best_cost:
            best_cost = arch.cost
            best_matrix = translation(-arch.middle) @ turn
    return best_matrix


def _fit_arch(cusps: Array) -> _Arch | None:
    """Fits x = offset + slope z + bend z^2 to the cusps. Returns None if that does not open toward -x as arches do."""
    x, _, z = cusps.T
    terms = np.vander(z, 3, increasing=True)
    weights = np.ones(len(z))
    # Least squares is repeated with less weight on the cusps that lie far off, which may be no cusps at all.
    for _ in range(REWEIGHTING_ROUNDS):
        coefficients = np.linalg.lstsq(terms * weights[:, None], x * weights)[0]
        offset, slope, bend = coefficients
        # Dividing by the slant turns a miss along x into about the distance from the curve.
        slant = np.hypot(1, slope + 2 * bend * z)
        squared_misses = ((x - terms @ coefficients) / slant / ARCH_HALF_WIDTH_MM) ** 2
        weights = 1 / np.sqrt((1 + squared_misses) * slant)
    if bend >= MIN_BEND_SHARE * USUAL_BEND:
        return None

    midline_z = -slope / (2 * bend)
    front_x = offset + slope * midline_z / 2
    on_arch = squared_misses < 2**2  # within twice the half width
    back_x = x[on_arch].min(initial=x.max())
    cost = np.log1p(squared_misses).sum() + UNUSUAL_BEND_WEIGHT * np.log(bend / USUAL_BEND) ** 2
    return _Arch(middle=np.array([(front_x + back_x) / 2, 0, midline_z]), cost=cost)
