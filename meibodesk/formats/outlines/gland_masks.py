"""Outlines that come as one mask file for each gland, such as `lid/gland-07.png` for the picture `lid.jpg`."""

from pathlib import Path

from meibodesk.errors import FileError
from meibodesk.formats.masks.levels import PhotographError, read_levels
from meibodesk.formats.masks.readings import guess_reading
from meibodesk.formats.outlines.areas import UnusableError, mask_outline
from meibodesk.formats.outlines.flags import EMPTY_LAYER_FLAGS, NOT_SEPARATED
from meibodesk.formats.outlines.interface import Roi, RoiSet
from meibodesk.formats.outlines.labels import OutlineRole, meaning_of, number_in, words_of
from meibodesk.formats.pictures.masks import tracing_of
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Tracing
from meibodesk.lids.geometry.raster import Size

# A mask with more pieces than this is not of one gland.
MAX_PIECES_OF_ONE_GLAND = 3


def read(path: Path, name: str) -> RoiSet:
    """Reads one mask file. `name` is what is left of its name without its picture's, such as "gland-07".

    The mask is usually of one shape. If the name has no number, and no role but gland, it may be of all the glands.
    """
    try:
        levels = read_levels(path)
    except PhotographError:
        return RoiSet(unusable=("a photograph",))
    reading = guess_reading(levels, Layer.GLANDS)
    if reading.doubt:
        raise FileError(path, f"not imported, as {reading.doubt}; save each gland's mask in white on black")
    inside = levels.where(reading.levels_with(levels, OutlineRole.GLAND))
    size = Size(*inside.shape)
    words = words_of(name)
    role = meaning_of(words)

    has_number = any(character.isdigit() for character in name)
    if role in (None, OutlineRole.GLAND) and not has_number:
        glands = tracing_of(path, levels, reading, Layer.GLANDS)
        if words in ("", "glands") or len(glands.shapes) > MAX_PIECES_OF_ONE_GLAND:
            return _all_glands(glands, size)

    try:
        outline = mask_outline(inside)
    except UnusableError as error:
        return RoiSet(unusable=(str(error),))
    label = name if role else OutlineRole.GLAND.value
    return RoiSet(rois=(Roi(outline, label, name, number_in(name)),), size=size)


def _all_glands(glands: Tracing, size: Size) -> RoiSet:
    """Returns the glands of a mask that holds them all."""
    rois = tuple(Roi(gland.outline, OutlineRole.GLAND.value, number=gland.number) for gland in glands.shapes)
    flags = set()
    if not rois:
        flags.add(EMPTY_LAYER_FLAGS[Layer.GLANDS])
    elif not glands.separated:
        flags.add(NOT_SEPARATED)
    return RoiSet(rois=rois, size=size, flags=frozenset(flags))
