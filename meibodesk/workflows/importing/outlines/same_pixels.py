"""Telling which imported glands are ones that a case has already. Files round coordinates, so pixels are compared."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from meibodesk.lids.annotation import Shape, Tracing
from meibodesk.lids.geometry.raster import Size, rasterise_patches


def are_divided_alike(old: Tracing, new: Tracing, size: Size) -> bool:
    """Returns whether each gland of either layer has just the pixels of one gland of the other."""
    return sorted(_pixel_keys(old.shapes, size)) == sorted(_pixel_keys(new.shapes, size))


def with_unchanged_glands_kept(old: Tracing, new: Tracing, size: Size) -> Tracing:
    """Returns the new glands, of which those that only repeat an old one keep its type, its note and its author."""
    old_by_pixels = dict(zip(_pixel_keys(old.shapes, size), old.shapes, strict=True))
    glands = []
    for key, gland in zip(_pixel_keys(new.shapes, size), new.shapes, strict=True):
        same = old_by_pixels.pop(key, None)
        if same and gland.ghost in (None, same.ghost):
            gland = replace(same, number=gland.number)
        glands.append(gland)
    return replace(new, shapes=tuple(glands))


def _pixel_keys(shapes: Sequence[Shape], size: Size) -> list[bytes]:
    """Returns for each shape a value that is equal for shapes that cover the same pixels."""
    if not shapes:
        return []
    patches = rasterise_patches([shape.outline for shape in shapes], size)
    return [(np.argwhere(patch.mask) + np.array([patch.top, patch.left])).tobytes() for patch in patches]
