"""Masks of pictures with an EXIF rotation. Many programs ignore it, and draw on the pixels as they are stored."""

from dataclasses import replace

import cv2
import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.formats.masks.levels import Levels
from meibodesk.formats.pictures.images import StoredFrame, as_8_bit
from meibodesk.formats.pictures.orientation import ALREADY_UPRIGHT, upright_pixels
from meibodesk.workflows.importing.request import MaskFrame

RIM_WIDTH_PX = 6
# A mask clearly fits its picture one way if the step in brightness at its edge is this many of 255 greys, and so many
# times what it is the other way.
MIN_STEP = 2
MIN_STEP_RATIO = 3


def fits_either_way(levels: Levels, frame: StoredFrame) -> bool:
    """Tells whether a mask's size leaves open which way it was drawn, as it does after a half turn or in a mirror."""
    if frame.orientation == ALREADY_UPRIGHT or not levels.indices.shape == frame.size == frame.stored:
        return False
    return not np.array_equal(levels.indices, upright_pixels(levels.indices, frame.orientation))


def turned_upright(levels: Levels, frame: StoredFrame) -> Levels:
    return replace(levels, indices=upright_pixels(levels.indices, frame.orientation))


def frame_that_fits(marked: Mask, pixels: Array, frame: StoredFrame) -> MaskFrame | None:
    """Returns the way in which a mask's edges follow those of the upright picture, or None if that is not clear."""
    greys = as_8_bit(pixels)
    as_upright = _step_at_edge(marked, greys)
    as_stored = _step_at_edge(upright_pixels(marked, frame.orientation), greys)
    if max(as_upright, as_stored) < max(MIN_STEP, MIN_STEP_RATIO * min(as_upright, as_stored)):
        return None
    return MaskFrame.UPRIGHT if as_upright > as_stored else MaskFrame.STORED


def _step_at_edge(marked: Mask, greys: Array) -> float:
    """Returns by how much a picture is brighter just inside a mask's edge than just outside."""
    square = np.ones((2 * RIM_WIDTH_PX + 1,) * 2, np.uint8)
    is_rim = cv2.morphologyEx(marked.view(np.uint8), cv2.MORPH_GRADIENT, square) > 0
    if not is_rim.any():
        return 0
    return float(greys[is_rim & marked].mean() - greys[is_rim & ~marked].mean())
