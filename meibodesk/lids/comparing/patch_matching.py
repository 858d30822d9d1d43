"""Finding patches of one picture's gland pattern in another picture.

Points are (N, 2) arrays of x and y. Distances are in pixels of a lid scaled to `scaling.LID_WIDTH`.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from meibodesk.arrays import Array
from meibodesk.lids.geometry.raster import Size

# A function that takes points of one picture to the same places in another.
Warp = Callable[[Array], Array]

HALF_PATCH_PX = 20
# A patch whose pattern varies less than this is blank, and is like nothing.
MIN_PATCH_SPREAD = 0.05

# The pattern is the detail between these two blurs.
FINE_SIGMA_PX = 1
COARSE_SIGMA_PX = 3.5
# The detail is divided by its own strength nearby. A share of its mean strength is added to that, so that the noise in
# blank areas is not blown up.
STRENGTH_SIGMA_PX = 12
MEAN_STRENGTH_SHARE = 0.3

# A warp is smooth, so it is worked out on a grid with this many points a side, and interpolated in between.
WARP_GRID_POINTS = 64
EPSILON = 1e-6  # keeps a divisor from being 0


class Matches(NamedTuple):
    """Where each patch was found, and its `likeness` there: a correlation, of at most 1."""

    points: Array
    likeness: Array


def gland_pattern(view: Array) -> Array:
    """Returns a picture's detail at the scale of glands and finer, from -1 to 1, with lighting and glare evened out."""
    detail = cv2.GaussianBlur(view, (0, 0), FINE_SIGMA_PX) - cv2.GaussianBlur(view, (0, 0), COARSE_SIGMA_PX)
    local_strength = cv2.GaussianBlur(np.abs(detail), (0, 0), STRENGTH_SIGMA_PX)
    strength = local_strength + MEAN_STRENGTH_SHARE * np.abs(detail).mean() + EPSILON
    return np.asarray(np.tanh(detail / (2 * strength)), np.float32)


def find_patches(source: Array, target: Array, warp: Warp, centres: Array, reach: int) -> Matches:
    """Looks in the pattern `target` for the patches of the pattern `source` that have these whole-number `centres`.

    `warp` is the present estimate of where points of the source lie in the target. Each patch is looked for within
    `reach` pixels of that place.
    """
    # The target is laid over the source, with a border of `reach` all round. A patch that is exactly where the warp
    # puts it is then found at (reach, reach) of its search window.
    height, width = source.shape
    bordered_size = Size(height + 2 * reach, width + 2 * reach)
    laid_over = warp_picture(target, lambda points: warp(points - reach), bordered_size)

    patch_side = 2 * HALF_PATCH_PX
    window_side = patch_side + 2 * reach
    places_in_window = []
    likeness = []
    for left, top in centres - HALF_PATCH_PX:
        patch = source[top : top + patch_side, left : left + patch_side]
        window = laid_over[top : top + window_side, left : left + window_side]
        _, best_correlation, _, best_place = cv2.minMaxLoc(cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED))
        places_in_window.append(best_place)
        _, spread = cv2.meanStdDev(patch)
        likeness.append(best_correlation if spread.item() > MIN_PATCH_SPREAD else 0)
    return Matches(warp(centres + np.array(places_in_window) - reach), np.array(likeness))


def warp_picture(pixels: Array, source_of: Warp, size: Size) -> Array:
    """Returns a picture of `size` in which each point shows what `pixels` has at `source_of(point)`."""
    cell_centres = np.arange(WARP_GRID_POINTS) + 0.5
    x, y = np.meshgrid(cell_centres * size.width / WARP_GRID_POINTS, cell_centres * size.height / WARP_GRID_POINTS)
    grid_sources = source_of(np.stack([x.ravel(), y.ravel()], axis=1))
    # OpenCV wants array indices, which are pixel centres less a half.
    grid_indices = grid_sources.reshape(WARP_GRID_POINTS, WARP_GRID_POINTS, 2) - 0.5
    indices = cv2.resize(grid_indices.astype(np.float32), size[::-1])
    return cv2.remap(pixels, indices[..., 0], indices[..., 1], cv2.INTER_LINEAR)
