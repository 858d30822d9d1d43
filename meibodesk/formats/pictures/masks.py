"""Turning mask images into layers of outlines, and back. What a mask's values mean is told in `formats.masks`.

A *one-class* mask of glands says only what is inside them. A *numbered* one gives each a value or a colour of its own.
"""

from pathlib import Path

import numpy as np
import scipy

from meibodesk.arrays import Array, Mask
from meibodesk.errors import FileError
from meibodesk.files import readable_name
from meibodesk.formats.masks.levels import Levels, read_levels
from meibodesk.formats.masks.readings import OTHER, MaskValue, Reading, guess_reading
from meibodesk.formats.outlines.labels import OutlineRole
from meibodesk.formats.pictures.images import encode
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import Annotation, Shape, Tracing
from meibodesk.lids.geometry.raster import Size, rasterise, rasterise_numbered, trace, trace_numbered

# The limit on a mask's pieces, on its holes, and on its numbers.
MAX_PIECES = 5000

# The roles whose pixels make up each layer. In one picture of classes, all the others are painted over the eyelid.
ROLES_OF_LAYER = {
    Layer.EYELID: (OutlineRole.EYELID, OutlineRole.ATROPHY, OutlineRole.GLAND, OutlineRole.GHOST),
    Layer.ATROPHY: (OutlineRole.ATROPHY,),
    Layer.GLANDS: (OutlineRole.GLAND, OutlineRole.GHOST),
    Layer.UNREADABLE: (OutlineRole.UNREADABLE,),
}


def read_mask(path: Path, layer: Layer, size: Size) -> Tracing:
    """Reads the mask of one layer, for a picture of this size. A mask that leaves a doubt is refused."""
    levels = read_levels(path)
    check_mask_size(path, levels, size)
    reading = guess_reading(levels, layer)
    if reading.doubt:
        raise FileError(path, reading.doubt)
    return tracing_of(path, levels, reading, layer)


def check_mask_size(path: Path, levels: Levels, size: Size) -> None:
    height, width = levels.indices.shape
    if (height, width) != size:
        raise FileError(path, f"the mask is {width} x {height} but its image is {size.width} x {size.height}")


def tracing_of(path: Path, levels: Levels, reading: Reading, layer: Layer) -> Tracing:
    """Returns one layer of the mask at `path`.

    The glands of a one-class mask are its connected pieces, and the tracing is marked as not separated.
    """
    origin = Origin(Source.IMPORT, readable_name(path))
    marked = reading.levels_with(levels, *ROLES_OF_LAYER[layer])
    inside = levels.where(marked)
    pieces, piece_count = scipy.ndimage.label(inside)
    _, hole_count = scipy.ndimage.label(~inside)
    if max(piece_count, hole_count, len(marked)) > MAX_PIECES:
        raise FileError(path, f"the mask has over {MAX_PIECES} pieces; is it a photograph?")
    if layer is not Layer.GLANDS:
        return Tracing.of(trace(inside), origin)

    is_numbered = levels.is_exact and MaskValue(OTHER, OutlineRole.GLAND) in reading.values
    is_ghost = levels.where(reading.levels_with(levels, OutlineRole.GHOST))
    if is_numbered:
        numbers = _numbers_of_levels(levels, marked)
    else:
        numbers = _numbers_of_pieces(inside, is_ghost) if is_ghost.any() else pieces

    marks_ghosts = any(role is OutlineRole.GHOST for _, role in reading.values)
    ghost_numbers = set(np.unique(numbers[is_ghost]).tolist())
    shapes = []
    for number, outline in trace_numbered(numbers):
        if marks_ghosts:
            shapes.append(Shape(outline, origin, number, ghost=number in ghost_numbers, ghost_origin=origin))
        else:
            shapes.append(Shape(outline, origin, number))
    return Tracing(origin, tuple(shapes), separated=is_numbered or not shapes)


def _numbers_of_levels(levels: Levels, marked: list[int]) -> Array:
    """Gives each gland's pixels their own value as its number. Colours are counted from 1."""
    names = [levels.names[level] for level in marked]
    are_numbers = all(name.isdecimal() and name != "0" for name in names)
    number_of_level = np.zeros(len(levels.names), np.uint16)
    number_of_level[marked] = list(map(int, names)) if are_numbers else range(1, len(marked) + 1)
    return np.asarray(number_of_level[levels.indices])


def _numbers_of_pieces(inside: Mask, is_ghost: Mask) -> Array:
    """Numbers the connected pieces, keeping a ghost apart from a gland that it touches."""
    numbers, count = scipy.ndimage.label(inside & ~is_ghost)
    ghost_numbers, _ = scipy.ndimage.label(is_ghost)
    return np.where(is_ghost, ghost_numbers + count, numbers)


def encode_mask(annotation: Annotation, layer: Layer, size: Size) -> bytes:
    """Returns a layer's mask as a PNG: for glands in 16 bits, with their numbers, and for the others as 0 and 255."""
    if layer is Layer.GLANDS:
        numbered_outlines = [(gland.number, gland.outline) for gland in annotation.glands]
        return encode(rasterise_numbered(numbered_outlines, size))
    inside = rasterise([annotation.outline(layer)], size)
    return encode(inside.view(np.uint8) * np.uint8(255))
