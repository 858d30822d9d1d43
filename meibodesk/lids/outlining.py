"""From a network's maps to outlines that a person can edit. Distances are at `scaling.LID_WIDTH`."""

from collections.abc import Iterator

import cv2
import numpy as np
import scipy
from shapely import Polygon

from meibodesk.arrays import Array, Mask
from meibodesk.lids.curves import smooth_closed
from meibodesk.lids.raster import as_outline, largest, rings, trace
from meibodesk.lids.separation import separate
from meibodesk.lids.stripes import arch_across_stripes

GLAND_LEVEL = 0.45
SMALLEST_GLAND = 110
TIGHTEST_BAY = 40
LEAST_RIDGE = 0.1
LEAST_ARCH = 0.0045


def smooth_outline(mask: Mask, sigma: float, tolerance: float, top: int = 0, left: int = 0) -> Polygon:
    """The mask's largest piece, without holes."""
    piece = largest(trace(mask, top, left))
    if piece.length < 8 * sigma:
        return Polygon()
    smooth = as_outline(Polygon(smooth_closed(rings(piece)[0], sigma)))
    return largest(as_outline(smooth.simplify(tolerance, preserve_topology=False)))


def eyelid_outline(chance: Array) -> Polygon:
    """Without the notches that a lash or a reflection leaves."""
    outline = smooth_outline(cv2.GaussianBlur(chance, (0, 0), 3) > 0.5, sigma=8, tolerance=0.2)
    return largest(outline.buffer(TIGHTEST_BAY).buffer(-TIGHTEST_BAY).simplify(0.6))


def gland_outlines(glands: Array, centres: Array) -> Iterator[tuple[Polygon, float]]:
    """Each gland, with how certain the network is of it from 0 to 1."""
    ridge = cv2.GaussianBlur(centres, (0, 0), 0.7)
    cores = (arch_across_stripes(ridge) > LEAST_ARCH) & (ridge > LEAST_RIDGE)
    return numbered_outlines(separate(glands > GLAND_LEVEL, cores, ridge), glands)


def numbered_outlines(numbers: Array, glands: Array) -> Iterator[tuple[Polygon, float]]:
    for number, box in enumerate(scipy.ndimage.find_objects(numbers), 1):
        if box is not None and np.count_nonzero(gland := numbers[box] == number) >= SMALLEST_GLAND:
            outline = smooth_outline(gland, sigma=1.6, tolerance=0.45, top=box[0].start, left=box[1].start)
            if not outline.is_empty:
                yield outline, float(glands[box][gland].mean())
