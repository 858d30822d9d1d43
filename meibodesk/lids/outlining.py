"""From a network's maps to outlines that a person can edit. Distances are at `scaling.LID_WIDTH`."""

from collections.abc import Iterator

import cv2
import numpy as np
import scipy
import shapely
from shapely import Polygon

from meibodesk.arrays import Array, Mask
from meibodesk.lids.curves import smooth_closed
from meibodesk.lids.raster import as_outline, largest, trace
from meibodesk.lids.separation import separate

GLAND_LEVEL = 0.45
SMALLEST_GLAND = 110


def smooth_outline(mask: Mask, sigma: float, tolerance: float, top: int = 0, left: int = 0) -> Polygon:
    """The mask's largest piece, without holes."""
    piece = largest(trace(mask, top, left))
    if piece.length < 8 * sigma:
        return Polygon()
    smooth = Polygon(smooth_closed(shapely.get_coordinates(piece.exterior), sigma))
    return largest(as_outline(smooth.simplify(tolerance)))


def gland_outlines(glands: Array, centres: Array) -> Iterator[tuple[Polygon, float]]:
    """Each gland, with how certain the network is of it from 0 to 1."""
    ridge = cv2.GaussianBlur(centres, (0, 0), 0.7)
    crest = ridge - cv2.GaussianBlur(ridge, (0, 0), 3)
    return numbered_outlines(separate(glands > GLAND_LEVEL, (crest > 0.02) & (ridge > 0.15), ridge), glands)


def numbered_outlines(numbers: Array, glands: Array) -> Iterator[tuple[Polygon, float]]:
    for number, box in enumerate(scipy.ndimage.find_objects(numbers), 1):
        if box is not None and np.count_nonzero(gland := numbers[box] == number) >= SMALLEST_GLAND:
            outline = smooth_outline(gland, sigma=1.6, tolerance=0.45, top=box[0].start, left=box[1].start)
            if not outline.is_empty:
                yield outline, float(glands[box][gland].mean())
