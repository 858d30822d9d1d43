"""Line drawings as a network sees them: found on the page, framed, and for training drawn again by an unsteady hand.

`lines` are a view of shape (`ROWS`, `COLUMNS`), from 0 for paper to 1 for ink.
"""

import cv2
import numpy as np
import skimage
from numpy.random import Generator

from meibodesk.arrays import Array, Mask
from meibodesk.jaws.reconstruction.depth_views import COLUMNS, ROWS, ViewPlacement

CLOUD_POINTS = 3000
# One stored drawing for training.
DRAWING_DTYPE = np.dtype(
    [
        ("lines", "u1", (ROWS, COLUMNS)),  # from 0 to 255
        ("cloud", "f2", (CLOUD_POINTS, 3)),  # the shape that it shows
        ("axes", "f4", (3, 3)),  # of its camera
        ("places", "u1", (ROWS // 2, COLUMNS // 2)),
        ("is_upper", "?"),
    ]
)

MIN_INK_CONTRAST = 0.12  # of the range from black to white
MIN_SHARE_OF_DARKEST = 0.4  # ink also has this share of the strongest contrast on the page
MIN_GROUP_SHARE = 0.03  # a group of strokes with less ink than this share of the largest group's is a speck
INK_THRESHOLD = 0.2  # of a resampled drawing, in which thin lines are faint

HANDLES = 16  # the points by which a drawing is bent
HANDLE_SOFTNESS = 20  # squared pixels; it keeps a handle's weight finite at the handle itself
BEND_GRID_STEP = 4  # pixels between the points at which the bend is worked out
MAX_DROPPED_STROKE_PX = 40


def ink_of(tones: Array) -> Mask:
    """Returns what stands out from the paper around it, be that white, shadowed or black. Specks are left out.

    `tones` are a picture of any size, from 0 to 1.
    """
    # Most of a page is paper, so dark ink takes the mean below the median.
    if np.median(tones) <= tones.mean():
        tones = 1 - tones
    page_side = max(tones.shape)
    wider_than_any_pen = _square(page_side // 16 + 3)
    contrast = cv2.morphologyEx(tones, cv2.MORPH_BLACKHAT, wider_than_any_pen)
    ink = (contrast > max(MIN_INK_CONTRAST, MIN_SHARE_OF_DARKEST * float(contrast.max()))).astype(np.uint8)

    # Strokes that nearly touch make one group.
    groups = skimage.measure.label(cv2.dilate(ink, _square(page_side // 60 + 1)))
    ink_in_group = np.bincount(groups.ravel(), weights=ink.ravel())
    return np.asarray((ink > 0) & (ink_in_group[groups] > MIN_GROUP_SHARE * ink_in_group.max()))


def framed_lines(ink: Mask) -> tuple[Array, ViewPlacement]:
    """Returns the lines of a page's ink, of one width whatever the pen, and where that view lies on the page."""
    frame = ViewPlacement.of(ink)
    fine = frame.twice_as_fine().cut(ink.astype(np.float32))
    skeleton = skimage.morphology.skeletonize(fine > INK_THRESHOLD).astype(np.float32)
    # Halving the size halves the tone of a line that is one pixel wide.
    lines = 2 * cv2.resize(skeleton, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
    return lines.clip(0, 1), frame


def dilated(lines: Array) -> Array:
    """Thickens the lines, which makes strokes of any style look alike."""
    return cv2.dilate((lines > INK_THRESHOLD).astype(np.float32), np.ones((3, 3)))


def unsteady(lines: Array, amount: float, rng: Generator) -> Array:
    """Bends a drawing by rigid moving least squares (Schaefer and others, 2006).

    Random handles on the strokes move by about `amount` pixels, and every other point takes the turn and the shift
    that best follow the handles near it.
    """
    # Positions are complex numbers, column + i row, so that a turn is a multiplication.
    rows, columns = np.nonzero(lines)
    handles = (columns + 1j * rows)[rng.integers(len(rows), size=HANDLES)]
    moved = handles + amount * (rng.normal(size=HANDLES) + 1j * rng.normal(size=HANDLES))
    first = (BEND_GRID_STEP - 1) / 2
    grid_rows = np.arange(first, ROWS, BEND_GRID_STEP)
    grid_columns = np.arange(first, COLUMNS, BEND_GRID_STEP)
    grid = np.add.outer(1j * grid_rows, grid_columns)[..., None]  # the last axis is for the handles

    weights = 1 / (np.abs(grid - handles) ** 2 + HANDLE_SOFTNESS) ** 2
    weights /= weights.sum(axis=2, keepdims=True)
    old_centres = (weights * handles).sum(axis=2, keepdims=True)
    new_centres = (weights * moved).sum(axis=2, keepdims=True)
    covariances = (weights * np.conj(handles - old_centres) * (moved - new_centres)).sum(axis=2, keepdims=True)
    turns = np.exp(1j * np.angle(covariances))
    shifts = (grid - old_centres) * turns + new_centres - grid

    field = cv2.resize(np.dstack([shifts.real, shifts.imag]).astype(np.float32), (COLUMNS, ROWS))
    y, x = np.indices(lines.shape, np.float32)
    return cv2.remap(lines, x + field[..., 0], y + field[..., 1], cv2.INTER_LINEAR)


def sparser(lines: Array, rng: Generator) -> Array:
    """Leaves out short strokes and breaks long ones, as people do."""
    strokes = skimage.measure.label(lines > 0)
    is_long = np.bincount(strokes.ravel()) > rng.uniform(0, MAX_DROPPED_STROKE_PX)
    # Lines break at the peaks of a smooth random field.
    field = cv2.resize(rng.normal(size=(12, 16)).astype(np.float32), (COLUMNS, ROWS))
    is_unbroken = field < rng.uniform(0.7, 2.5)
    return np.asarray(lines * is_long[strokes] * is_unbroken)


def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)
