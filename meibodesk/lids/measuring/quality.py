"""Faults of a picture that make its measurements doubtful: blur, glare, poor eversion, and a lid that is cut off."""

from enum import StrEnum
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from meibodesk.arrays import Array, Mask
from meibodesk.lids.geometry.lid_width import runs_out_of_frame, seen_lid_width, whole_lid_width
from meibodesk.lids.geometry.raster import Outline, Size, rasterise, rasterise_patch
from meibodesk.lids.geometry.regions import greatest_depth
from meibodesk.lids.geometry.scaling import lid_crop
from meibodesk.lids.terms import Lid

MIN_SHARPNESS = 0.3
# Sharpness compares the detail between the first two blurs with that between the last two. They are in pixels of a lid
# scaled to `scaling.LID_WIDTH`.
FINE_SIGMA_PX = 0.7
MIDDLE_SIGMA_PX = 1.5
COARSE_SIGMA_PX = 4

BURNT_OUT_LEVEL = 0.98  # of the greatest value that a pixel can have
MAX_GLARE_SHARE = 0.03  # of the eyelid
# Some devices turn glare into a flat, light grey. It is lighter than the first share of burnt-out white, or than so
# many times the lid's mean. Its neighbours differ by less than the last share of its own grey.
FLAT_GLARE_LEVEL = 0.85
FLAT_GLARE_RATIO = 1.3
FLAT_GLARE_SPREAD = 0.045
# A glint is this many times as bright as the lid round it, which is taken in a square of this many pixels.
GLINT_RATIO = 1.4
GLINT_WINDOW_PX = 21

# A lid's greatest depth over its width. Of MGD-1K's training lids, 6% of the upper and 2% of the lower have less.
MIN_EVERTED_DEPTHS = {Lid.UPPER: 0.3, Lid.LOWER: 0.13}

# A line is drawn just inside the picture's frame. The lid is cut off if it covers too much of that line.
# The shares are of the eyelid's width.
FRAME_INSET_SHARE = 0.006
MIN_FRAME_INSET_PX = 2
MAX_FRAME_CONTACT_SHARE = 0.04
EPSILON = 1e-6  # keeps a divisor from being 0

_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Fault(StrEnum):
    """Something that is wrong with a picture. The value is its word in a table."""

    BLURRED = "blurred"
    GLARE = "glare"
    POOR_EVERSION = "poor eversion"
    CUT_OFF = "cut off"

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_SENTENCES = {
    Fault.BLURRED: "The picture looks blurred.",
    Fault.GLARE: "Glare hides part of the lid.",
    Fault.POOR_EVERSION: "The lid looks poorly everted.",
    Fault.CUT_OFF: "The lid is cut off by the frame.",
}


class Quality(NamedTuple):
    """What is wrong with a picture, whichever lid it shows."""

    faults: frozenset[Fault] = frozenset()
    # The lid's greatest depth over its width, by which eversion is judged. It is unknown if the lid leaves the frame.
    depth_share: float | None = None

    def faults_as(self, lid: Lid | None) -> list[Fault]:
        """Returns all the faults, if the picture is of this lid."""
        faults = set(self.faults)
        if lid and self.depth_share is not None and self.depth_share < MIN_EVERTED_DEPTHS[lid]:
            faults.add(Fault.POOR_EVERSION)
        return [fault for fault in Fault if fault in faults]


def picture_quality(pixels: Array, eyelid: Outline) -> Quality:
    """Judges a grey picture within the eyelid. Without an eyelid, no fault can be found."""
    if eyelid.is_empty:
        return Quality()
    size = Size(*pixels.shape)
    crop = lid_crop(eyelid, size, whole_lid_width(eyelid, (), size), margin=0)
    inside = rasterise([crop.outline_in_view(eyelid)], crop.size)
    view = crop.view(pixels)

    faults = set()
    if _sharpness(view, inside) < MIN_SHARPNESS:
        faults.add(Fault.BLURRED)
        glare = view >= burnt_out_grey(pixels)  # all of a blurred picture is as flat as glare
    else:
        glare = glare_mask(view, inside, burnt_out_grey(pixels))
    if np.count_nonzero(glare & inside) > MAX_GLARE_SHARE * np.count_nonzero(inside):
        faults.add(Fault.GLARE)
    if _is_cut_off(eyelid, size):
        faults.add(Fault.CUT_OFF)
    return Quality(frozenset(faults), _depth_share(eyelid, size))


def _sharpness(view: Array, inside: Mask) -> float:
    """Returns the eyelid's detail finer than a gland, over its detail of a gland's size.

    As a ratio on a lid of standard width, it does not depend on exposure or resolution.
    """
    fine = cv2.GaussianBlur(view, (0, 0), FINE_SIGMA_PX)[inside]
    middle = cv2.GaussianBlur(view, (0, 0), MIDDLE_SIGMA_PX)[inside]
    coarse = cv2.GaussianBlur(view, (0, 0), COARSE_SIGMA_PX)[inside]
    return float(np.abs(fine - middle).sum() / (np.abs(middle - coarse).sum() + EPSILON))


def glare_mask(view: Array, inside: Mask, burnt_out: float) -> Mask:
    """Returns the glare in a view of a lid at the standard width: what is burnt out, flat light patches, and glints."""
    mean = cv2.mean(view, inside.view(np.uint8))[0]
    is_light = view > min(FLAT_GLARE_LEVEL * burnt_out, FLAT_GLARE_RATIO * mean)
    is_flat = cv2.morphologyEx(view, cv2.MORPH_GRADIENT, _NEIGHBOURS) < FLAT_GLARE_SPREAD * view
    # The crest of a bright gland is flat too, but narrow. A patch's rim is not flat, and is given back.
    cores = cv2.erode((is_light & is_flat).view(np.uint8), _NEIGHBOURS)
    patches = cv2.dilate(cores, _NEIGHBOURS, iterations=3).view(bool) & is_light
    surroundings = cv2.blur(view, (GLINT_WINDOW_PX, GLINT_WINDOW_PX))
    glints = view > GLINT_RATIO * np.maximum(surroundings, mean)
    return np.asarray((view >= burnt_out) | patches | glints)


def burnt_out_share(pixels: Array, eyelid: Outline) -> float:
    """Returns the share of the eyelid that is burnt out."""
    patch = rasterise_patch(eyelid, Size(*pixels.shape))
    values = pixels[patch.box][patch.mask]
    return np.count_nonzero(values >= burnt_out_grey(pixels)) / max(1.0, len(values))


def burnt_out_grey(pixels: Array) -> float:
    """Returns the value from which a pixel of this picture counts as burnt out."""
    return BURNT_OUT_LEVEL * np.iinfo(pixels.dtype).max


def _depth_share(eyelid: Outline, size: Size) -> float | None:
    if runs_out_of_frame(eyelid, size):
        return None
    return greatest_depth(eyelid) / seen_lid_width(eyelid, size)


def _is_cut_off(eyelid: Outline, size: Size) -> bool:
    """Tells whether the eyelid runs along the picture's frame for more than a short stretch."""
    eyelid_width = seen_lid_width(eyelid, size)
    inset = max(MIN_FRAME_INSET_PX, FRAME_INSET_SHARE * eyelid_width)
    inner_frame = shapely.box(inset, inset, size.width - inset, size.height - inset).boundary
    return eyelid.intersection(inner_frame).length > MAX_FRAME_CONTACT_SHARE * eyelid_width
