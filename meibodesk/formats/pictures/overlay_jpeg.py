"""A small JPEG of a lid with its outlines drawn on it, made without Qt."""

import cv2
import numpy as np
import shapely

from meibodesk.arrays import Array
from meibodesk.formats.pictures.images import as_8_bit, encode
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.exposure import well_exposed
from meibodesk.lids.geometry.raster import Size, rings
from meibodesk.lids.geometry.scaling import Crop
from meibodesk.lids.marks import marks_of

LONGER_SIDE_PX = 720
# The room on each side of the shapes, as a share of their longer side.
MARGIN_SHARE = 0.05
# OpenCV draws between pixels if it is given whole numbers of which this many low bits are a fraction.
SUBPIXEL_BITS = 3


def encode_overlay(pixels: Array, annotation: Annotation, around: Annotation, side_px: int = LONGER_SIDE_PX) -> bytes:
    """Returns a JPEG of a grey picture with the annotation's outlines.

    It is cropped to the shapes of `around`, so that several drawings of one lid line up. Its longer side has about
    `side_px` pixels.
    """
    crop = _crop_around(around, Size(*pixels.shape), side_px)
    grey = crop.view(as_8_bit(well_exposed(pixels))).round().astype(np.uint8)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    marks = marks_of(annotation)
    for _, shape in annotation.every_shape():
        paths = [_as_opencv_path(crop.to_view(ring)) for ring in rings(shape.outline)]
        colour = _as_bgr(marks[shape.id].colour)
        cv2.polylines(picture, paths, isClosed=True, color=colour, lineType=cv2.LINE_AA, shift=SUBPIXEL_BITS)
    return encode(picture, ".jpg")


def _crop_around(annotation: Annotation, size: Size, side_px: int) -> Crop:
    """Returns the crop that shows all of an annotation's shapes or, if it has none, the whole picture."""
    outlines = [shape.outline for _, shape in annotation.every_shape()]
    bounds = shapely.total_bounds(outlines) if outlines else np.array([0.0, 0.0, size.width, size.height])
    longer_side = (bounds[2:] - bounds[:2]).max()
    with_margin = bounds + MARGIN_SHARE * longer_side * np.array([-1, -1, 1, 1])
    return Crop.around(with_margin, size, scale=side_px / ((1 + 2 * MARGIN_SHARE) * longer_side))


def _as_opencv_path(points: Array) -> Array:
    """Converts points to OpenCV's fixed-point coordinates, in which a pixel's centre is at its index."""
    return np.asarray(np.round(2**SUBPIXEL_BITS * (points - 0.5)), np.int32)


def _as_bgr(colour: str) -> tuple[int, int, int]:
    """Converts "#rrggbb" to OpenCV's blue, green and red."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return blue, green, red
