"""Random views of a labelled jaw, as other scanners and other mouths would vary it. Lengths are millimetres.

A jaw here is `Samples` in the standard pose, whose `vertex` holds no vertex but each point's label: 0 for gum, or 1 to
16 for a tooth's place along the arch. So the labels follow their points when samples are picked or thinned.
"""

from dataclasses import replace

import numpy as np
import scipy
from numpy.random import Generator

from meibodesk.arrays import Array, Mask, lengths, unit
from meibodesk.jaws.numbering import GUM, PLACES
from meibodesk.jaws.pose import CROWN_DEPTH_MM, rotation_about
from meibodesk.jaws.samples import Samples, near_teeth
from meibodesk.jaws.scan import matrix_of, nearest_points, sums_by, translation
from meibodesk.models.teeth.network import SPACINGS_MM

# One point of a stored jaw. `place` is its label, and `own` marks the scan's own vertices among the samples.
POINT_DTYPE = np.dtype([("point", "f4", 3), ("normal", "f2", 3), ("place", "u1"), ("own", "?")])
MAX_POINTS_USED_WHOLE = 80_000  # of a larger jaw, a view takes every second point

COARSE_MESH_CHANCE = 0.6
EXTRACTION_CHANCE = 0.08
MISSING_TEETH_CHANCES = (0.5, 0.14, 0.12, 0.12, 0.06, 0.04, 0.02)  # of losing none, one, two and so on
MEMBRANE_CHANCE = 0.6  # that a gap is spanned smoothly from tooth to tooth, and not sunk to the gum
ONE_SIDE_CHANCE = 0.25
PAST_THE_MIDLINE_MM = (-8, 14)  # how far a scan of one side reaches into the other
CUT_SHORT_CHANCE = 0.12
BASE_CHANCE = 0.15
TRIMMED_GUM_CHANCE = 0.8  # the far gum takes half the time, and teaches little
GUM_MARGINS_MM = (0.5, 4.5)
SPACING_FACTORS = (0.95, 1.15)
MAX_NORMAL_NOISE_STD = 0.1

# These imitate a pose that is a little wrong. They are about, or along, x, y and z.
TURN_STDS_DEGREES = np.array([2.5, 5, 3])
SHIFT_STDS_MM = np.array([2.5, 0.6, 1.5])
# The search for a pose starts from rough ones, above all on a part of an arch.
ROUGH_POSE_CHANCE_IF_WHOLE = 0.1
ROUGH_POSE_CHANCE_IF_CUT = 0.55
ROUGH_TURN_STDS_DEGREES = np.array([8, 20, 6])
ROUGH_SHIFT_STDS_MM = np.array([6, 1, 8])
# These make another mouth.
SIZE_FACTORS = (0.93, 1.07)
SHEAR_STD = 0.03
WAVE_COUNT = 6
WAVE_FREQUENCY_STD = 0.12  # radians a millimetre
WAVE_AMPLITUDE_STD_MM = 0.3

MIN_TEETH_LEFT = 4
EXTRACTED_KINDS = (4, 4, 4, 5)  # mostly the first premolar, and sometimes the second
EXTRACTED_SIDES = ((-1,), (1,), (-1, 1), (-1, 1))  # as signs of z
MIN_CROWN_POINTS = 50
MEMBRANE_NEIGHBOURS = 8
MEMBRANE_ANCHORING = 1e-4  # keeps a speck of crown, which has no neighbours that stay, in its place

BASE_CELL_MM = 0.5
WALL_POINTS_PER_CELL = 25

LEVEL = np.array([1, 0, 1])  # a vector times this loses its height
UP = np.array([0, 1, 0])


def random_view(stored: Array, rng: Generator) -> Samples:
    """Returns one view of a stored jaw, which is an array of `POINT_DTYPE`, thinned for the network."""
    jaw = _as_random_scan(stored, rng)
    if rng.random() < 0.5:
        jaw = _mirrored(jaw)
    if rng.random() < EXTRACTION_CHANCE:
        jaw = _after_extraction(jaw, rng)
    if missing_count := rng.choice(len(MISSING_TEETH_CHANCES), p=MISSING_TEETH_CHANCES):
        jaw = _without_teeth(jaw, missing_count, rng)
    whole_size = len(jaw)
    if rng.random() < ONE_SIDE_CHANCE:
        jaw = _one_side(jaw, rng)
    elif rng.random() < CUT_SHORT_CHANCE:
        jaw = _cut_short(jaw, rng)
    is_rough = rng.random() < (ROUGH_POSE_CHANCE_IF_CUT if len(jaw) < whole_size else ROUGH_POSE_CHANCE_IF_WHOLE)
    if rng.random() < BASE_CHANCE:
        jaw = _on_a_base(jaw, rng)
    if rng.random() < TRIMMED_GUM_CHANCE:
        jaw = jaw[near_teeth(jaw.points, jaw.points[_on_teeth(jaw)], margin=rng.uniform(*GUM_MARGINS_MM))]
    jaw = _bent(jaw, rng, is_rough)

    # What is deeper than crowns reach is cut off, but never more than half of the points.
    floor = min(-CROWN_DEPTH_MM, np.median(jaw.points[:, 1]))
    jaw = jaw[jaw.points[:, 1] > floor].thinned(SPACINGS_MM[0] * rng.uniform(*SPACING_FACTORS))
    noise = rng.normal(0, rng.uniform(0, MAX_NORMAL_NOISE_STD), jaw.normals.shape)
    return replace(jaw, normals=unit(jaw.normals + noise))


def steps_to_middles(jaw: Samples) -> Array:
    """Returns the step from each point to the mean of the points that have its label."""
    labels = jaw.vertex
    middles = sums_by(labels, jaw.points) / np.bincount(labels).clip(1)[:, None]
    return np.asarray(middles[labels] - jaw.points)


def _on_teeth(jaw: Samples) -> Mask:
    return np.asarray(jaw.vertex != GUM)


def _as_random_scan(stored: Array, rng: Generator) -> Samples:
    """Reads the points in a new order, which decides which of them are left after thinning."""
    rows = np.roll(stored, rng.integers(len(stored)))
    if len(rows) > MAX_POINTS_USED_WHOLE:
        rows = rows[::2]
    if rng.random() < COARSE_MESH_CHANCE:  # a coarse mesh is sampled at its own vertices first
        rows = np.concatenate([rows[rows["own"]], rows[~rows["own"]]])
    return Samples(rows["point"], rows["normal"].astype(np.float32), rows["place"].astype(int))


def _mirrored(jaw: Samples) -> Samples:
    labels = np.where(_on_teeth(jaw), PLACES + 1 - jaw.vertex, GUM)
    return Samples(jaw.points * [1, 1, -1], jaw.normals * [1, 1, -1], labels)


def _bent(jaw: Samples, rng: Generator, is_rough: bool) -> Samples:
    """Turns, stretches and shifts the jaw, and then bends it by a few long waves."""
    about_x, about_y, about_z = rng.normal(0, ROUGH_TURN_STDS_DEGREES if is_rough else TURN_STDS_DEGREES)
    turn = rotation_about(0, about_x) @ rotation_about(1, about_y) @ rotation_about(2, about_z)
    stretch = np.eye(3) * rng.uniform(*SIZE_FACTORS) + rng.normal(0, SHEAR_STD, (3, 3))
    middle = jaw.points[_on_teeth(jaw)].mean(axis=0) * LEVEL
    shift = rng.normal(0, ROUGH_SHIFT_STDS_MM if is_rough else SHIFT_STDS_MM)
    moved = jaw.moved(translation(middle + shift) @ turn @ matrix_of(stretch) @ translation(-middle))

    frequencies = rng.normal(0, WAVE_FREQUENCY_STD, (3, WAVE_COUNT)).astype(np.float32)
    phases = rng.uniform(0, 7, WAVE_COUNT)  # a little over one period
    amplitudes = rng.normal(0, WAVE_AMPLITUDE_STD_MM, (WAVE_COUNT, 3))
    return replace(moved, points=moved.points + np.sin(moved.points @ frequencies + phases) @ amplitudes)


def _without_teeth(jaw: Samples, count: int, rng: Generator) -> Samples:
    """Takes teeth away, and leaves gum. The last tooth of each side is twice as likely to go as another."""
    present = np.unique(jaw.vertex[_on_teeth(jaw)])
    if len(present) < count + MIN_TEETH_LEFT or _on_teeth(jaw).all():
        return jaw
    chances = np.ones(len(present))
    chances[[0, -1]] = 2
    lost = rng.choice(present, count, replace=False, p=chances / chances.sum())
    if rng.random() < MEMBRANE_CHANCE:
        return _with_membranes(jaw, lost)
    for label in lost:
        jaw = _with_tooth_sunk(jaw, label, rng)
    return jaw


def _with_membranes(jaw: Samples, lost: Array) -> Samples:
    """Spans the gaps as a soap film would: each point of a lost crown goes to the mean of its neighbours."""
    is_lost = np.isin(jaw.vertex, lost)
    rest = jaw[~is_lost]
    crowns = jaw[is_lost].thinned(SPACINGS_MM[0])
    count = len(crowns)
    points = np.vstack([crowns.points, rest.thinned(SPACINGS_MM[0]).points])
    neighbours = nearest_points(points, crowns.points, MEMBRANE_NEIGHBOURS + 1)[:, 1:]
    weights = np.full(neighbours.size, 1 / MEMBRANE_NEIGHBOURS)
    rows = np.arange(count).repeat(MEMBRANE_NEIGHBOURS)
    means = scipy.sparse.csc_array((weights, (rows, neighbours.ravel())), shape=(count, len(points)))
    system = (1 + MEMBRANE_ANCHORING) * scipy.sparse.eye_array(count, format="csc") - means[:, :count]
    film = scipy.sparse.linalg.splu(system).solve(
        means[:, count:] @ points[count:] + MEMBRANE_ANCHORING * crowns.points
    )

    # A normal is the direction in which a point's neighbours spread least.
    points[:count] = film
    offsets = points[neighbours] - film[:, None]
    normals = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets).eigenvectors[:, :, 0]
    normals *= np.where(normals[:, 1:2] < 0, -1, 1)
    labels = np.append(rest.vertex, np.full(count, GUM))
    return Samples(np.vstack([rest.points, film]), np.vstack([rest.normals, normals]), labels)


def _with_tooth_sunk(jaw: Samples, label: int, rng: Generator) -> Samples:
    """Sinks one crown into a low ridge of gum."""
    labels = jaw.vertex
    on_teeth = _on_teeth(jaw)
    gone = labels == label
    points = jaw.points.copy()
    points[gone, 1] = _gum_heights_under(crown=jaw.points[gone], gum=jaw.points[~on_teeth])
    # The new gum is a shallow dome, or a dish.
    outward = (points[gone] - points[gone].mean(axis=0)) * LEVEL
    radii = lengths(outward)
    curvature = rng.uniform(-0.03, 0.05)
    points[gone, 1] += curvature * (radii.max() ** 2 - radii**2) / 2

    # Its normals follow from that curvature, and from the slope of the plane that best fits it.
    slope = np.linalg.lstsq(outward, points[gone, 1] - points[gone, 1].mean())[0]
    normals = jaw.normals.copy()
    normals[gone] = unit(curvature * outward - slope + UP)
    return Samples(points, normals, np.where(gone, GUM, labels))


def _gum_heights_under(crown: Array, gum: Array) -> Array:
    """Returns a height for each point of a crown: a mean of the gum around it, weighted by inverse distance."""
    gum = gum[::3]
    rim = gum[np.unique(nearest_points(among=gum, to=crown[::10], count=2))]
    squared_distances = scipy.spatial.distance.cdist(crown[:, [0, 2]], rim[:, [0, 2]], "sqeuclidean")
    weights = 1 / (squared_distances + 0.5) ** 1.5
    return np.asarray(weights @ rim[:, 1] / weights.sum(axis=1))


def _after_extraction(jaw: Samples, rng: Generator) -> Samples:
    """Takes out a premolar, on one side or on both, and closes the gap as braces do."""
    kind = rng.choice(EXTRACTED_KINDS)
    for side in EXTRACTED_SIDES[rng.integers(len(EXTRACTED_SIDES))]:
        # The midline lies between the labels 8 and 9, and kinds are counted back from it.
        label = PLACES // 2 + kind if side > 0 else PLACES // 2 + 1 - kind
        jaw = _with_gap_closed(jaw, label, side)
    return jaw


def _with_gap_closed(jaw: Samples, label: int, side: int) -> Samples:
    """Cuts out a tooth and the gum beside it, and moves forward all that lies behind. It needs both neighbours."""
    labels = jaw.vertex
    in_front = jaw.points[labels == label - side]
    crown = jaw.points[labels == label]
    behind = jaw.points[labels == label + side]
    if min(len(in_front), len(crown), len(behind)) <= MIN_CROWN_POINTS:
        return jaw

    backward = unit((behind.mean(axis=0) - in_front.mean(axis=0)) * LEVEL)
    gap_start, gap_end = np.quantile(crown @ backward, [0.01, 0.99])
    along = jaw.points @ backward
    gum_on_this_side = (labels == GUM) & (side * jaw.points[:, 2] > 0)
    gum_in_gap = gum_on_this_side & (along > gap_start) & (along <= gap_end)
    gum_behind = gum_on_this_side & (along > gap_end)
    teeth_behind = _on_teeth(jaw) & (side * (labels - label) > 0)

    shifts = np.outer(gum_behind | teeth_behind, (gap_end - gap_start) * backward)
    closed = replace(jaw, points=jaw.points - shifts)
    return closed[(labels != label) & ~gum_in_gap]


def _on_a_base(jaw: Samples, rng: Generator) -> Samples:
    """Stands the jaw on a cast's base: walls drop from the scan's edge to a level shelf of plaster."""
    below_the_teeth = np.quantile(jaw.points[_on_teeth(jaw), 1], 0.01) - 1
    shelf_height = min(rng.uniform(-CROWN_DEPTH_MM - 5, -9), below_the_teeth)
    jaw = jaw[jaw.points[:, 1] > shelf_height]

    # A grid over x and z, with a margin on every side, holds the scan's lowest height in each cell.
    x_and_z = jaw.points[:, ::2]
    corner = x_and_z.min(axis=0) - rng.uniform(2, 7)
    cells = ((x_and_z - corner) / BASE_CELL_MM).astype(int)
    lowest = np.full(cells.max(axis=0) + cells.min(axis=0), np.inf)
    np.minimum.at(lowest, tuple(cells.T), jaw.points[:, 1])
    is_covered = scipy.ndimage.binary_closing(np.isfinite(lowest))

    # The walls are points at random heights under the scan's edge. They face down the slope of the blurred mask.
    is_edge = np.isfinite(lowest) & ~scipy.ndimage.binary_erosion(is_covered)
    wall_cells = np.argwhere(is_edge).repeat(WALL_POINTS_PER_CELL, axis=0)
    blurred = scipy.ndimage.gaussian_filter(is_covered.astype(float), rng.uniform(0.7, 2))
    inward = np.stack(list(np.gradient(blurred)), axis=-1)[tuple(wall_cells.T)]
    wall_normals = np.insert(-unit(inward), 1, 0, axis=1)
    wall_heights = shelf_height + rng.random(len(wall_cells)) * (lowest[tuple(wall_cells.T)] - shelf_height)

    shelf_cells = np.argwhere(~is_covered)
    cell_centres = corner + BASE_CELL_MM * np.concatenate([wall_cells, shelf_cells]) + BASE_CELL_MM / 2
    heights = np.append(wall_heights, np.full(len(shelf_cells), shelf_height))
    base_points = np.insert(cell_centres, 1, heights, axis=1)
    return Samples(
        np.concatenate([jaw.points, base_points]),
        np.concatenate([jaw.normals, wall_normals, np.tile(UP, (len(shelf_cells), 1))]),
        np.concatenate([jaw.vertex, np.full(len(base_points), GUM)]),
    )


def _one_side(jaw: Samples, rng: Generator) -> Samples:
    """Keeps about half the arch, as a scan for one crown or a few does."""
    kept = rng.choice([-1, 1]) * jaw.points[:, 2] > -rng.uniform(*PAST_THE_MIDLINE_MM)
    return jaw[kept] if np.count_nonzero(_on_teeth(jaw)[kept]) > MIN_TEETH_LEFT * MIN_CROWN_POINTS else jaw


def _cut_short(jaw: Samples, rng: Generator) -> Samples:
    """Ends the scan before the back of the mouth, or before the end of one side. Up to 40% of the teeth go."""
    kept_direction = unit(np.array([rng.uniform(0, 1), 0, rng.uniform(-1, 1)]))
    along = jaw.points @ kept_direction
    return jaw[along >= np.quantile(along[_on_teeth(jaw)], rng.uniform(0, 0.4))]
