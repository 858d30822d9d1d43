"""The area that a lid's glands leave bare, without the gaps between neighbours.

The glands are widened, blurred and cut back to their own size. That fills a narrow gap wholly, a wider one in part, and
that of a missing gland hardly at all. So the area changes smoothly with the outlines, and a speck hides little of it.
The work is done on a view of the lid's own frame, in which the margin is at the top.
"""

from collections.abc import Sequence

import contourpy
import cv2
import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from meibodesk.arrays import Array, Mask
from meibodesk.lids.geometry.frame import COLUMNS, LidFrame
from meibodesk.lids.geometry.raster import Outline, Patch, Size, as_outline, mask_of, rasterise, rasterise_patches

PIXELS_PER_COLUMN = 2.5
BORDER_COLUMNS = 12  # round the eyelid, so that the view's edge does not reach into the blur

# Glands open at the margin even where they cannot be seen to. Each is taken to go on by this share of its length.
HIDDEN_LENGTH_SHARE = 0.5

# A gap is filled wholly if it is wider than the lid's usual gap by no more than this share of the glands' spacing.
# A missing gland widens it by a whole spacing.
GAP_SLACK_SHARE = 0.25
# Limits to that gap, as shares of the eyelid's width. The second holds when the few glands that are left lie far apart.
MIN_FILLED_GAP_SHARE = 0.02
MAX_FILLED_GAP_SHARE = 0.05

# Glands are widened by one sigma of the blur. Their own edge is then where the blurred picture has this level, and a
# gap reaches that level if it is under so many sigmas wide. Both follow from the normal distribution.
EDGE_LEVEL = 0.841
FILLED_GAP_SIGMAS = 2.4

SIMPLIFY_TOLERANCE_PX = 0.6  # removes the steps of the view's pixels


def bare_area(frame: LidFrame, glands: Sequence[Outline], hidden: Outline) -> Outline:
    """Returns the area, in and round the eyelid, that is bare of glands. What is `hidden` is not taken to be bare."""
    top_left = np.array([0, frame.margin.min()]) - BORDER_COLUMNS
    bottom_right = np.array([COLUMNS, frame.far_edge.max()]) + BORDER_COLUMNS
    width, height = np.ceil((bottom_right - top_left) * PIXELS_PER_COLUMN).astype(int)
    size = Size(height, width)

    def to_view(points: Array) -> Array:
        return np.asarray((frame.to_frame(points) - top_left) * PIXELS_PER_COLUMN)

    def to_picture(points: Array) -> Array:
        return frame.to_picture(points / PIXELS_PER_COLUMN + top_left)

    hidden_in_view, *glands_in_view = shapely.transform([hidden, *glands], to_view)
    patches = list(rasterise_patches(glands_in_view, size))
    drawn = mask_of(patches, size)
    occupied = drawn | rasterise([hidden_in_view, *_hidden_starts(glands_in_view, patches)], size)
    is_bare = ~(drawn | _with_gaps_filled(occupied, _widest_filled_gap(drawn)))
    return as_outline(shapely.transform(_rough_outline(is_bare), to_picture))


def _rough_outline(mask: Mask) -> BaseGeometry:
    """Returns a mask's pieces with their holes, without the steps of its pixels. It is quicker than `raster.trace`."""
    generator = contourpy.contour_generator(z=mask, fill_type=contourpy.FillType.OuterOffset)
    pieces = []
    for points, ring_starts in zip(*generator.filled(0.5, 1.5), strict=True):
        outer_ring, *holes = np.split(points + 0.5, ring_starts[1:-1])  # a pixel's centre is half past its index
        pieces.append(shapely.Polygon(outer_ring, holes))
    return shapely.MultiPolygon(pieces).simplify(SIMPLIFY_TOLERANCE_PX, preserve_topology=False)


def _hidden_starts(glands: Sequence[Outline], patches: Sequence[Patch]) -> list[Outline]:
    """Returns a copy of each gland, moved toward the margin along the way that it runs."""
    copies = []
    for gland, patch in zip(glands, patches, strict=True):
        moments = cv2.moments(patch.mask.view(np.uint8), binaryImage=True)
        if moments["mu02"] > 0:
            height = np.sqrt(12 * moments["mu02"] / moments["m00"])  # that of an even strip with this spread
            slant = moments["mu11"] / moments["mu02"]
            rise = HIDDEN_LENGTH_SHARE * height
            copies.append(translate(gland, -slant * rise, -rise))
    return copies


def _widest_filled_gap(glands: Mask) -> float:
    """Returns the width of the widest gap that still lies between neighbours, from the lid's own gaps and glands."""
    edges = np.diff(glands.view(np.int8), axis=1)
    rows, columns = np.nonzero(edges)
    lengths = np.diff(columns)
    in_one_row = np.diff(rows) == 0
    begins_gland = edges[rows, columns][:-1] > 0
    gaps = lengths[in_one_row & ~begins_gland]
    girths = lengths[in_one_row & begins_gland]

    widest = 0.0
    if len(gaps) and len(girths):
        usual_gap = _middle_mean(gaps)
        widest = usual_gap + GAP_SLACK_SHARE * (usual_gap + _middle_mean(girths))
    lid_width = COLUMNS * PIXELS_PER_COLUMN
    return float(np.clip(widest, MIN_FILLED_GAP_SHARE * lid_width, MAX_FILLED_GAP_SHARE * lid_width))


def _middle_mean(lengths: Array) -> float:
    """Returns the mean of the middle half. A median of whole pixels would move in steps."""
    quarter = len(lengths) // 4
    return float(np.sort(lengths)[quarter : len(lengths) - quarter].mean())


def _with_gaps_filled(mask: Mask, widest_gap: float) -> Mask:
    sigma = widest_gap / FILLED_GAP_SIGMAS
    distances = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    widened = np.clip(sigma + 1 - distances, 0, 1)  # the last pixel counts in part
    return np.asarray(cv2.GaussianBlur(widened, (0, 0), sigma) > EDGE_LEVEL)
