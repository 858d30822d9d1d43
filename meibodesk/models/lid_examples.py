"""Labelled lids, brought to one scale and kept on disk so that memory does not grow with their number."""

from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np

from meibodesk.lids.generated import SIZE, generate_lid
from meibodesk.lids.scaling import resize
from meibodesk.lids.raster import Array, Mask, Size, rasterise, rasterise_numbered
from meibodesk.lids.separation import centredness, separate_mask
from meibodesk.lids.terms import Lid

STORED_LID_WIDTH = 576


class Plane(IntEnum):
    PICTURE = 0
    CENTRES = 1
    EYELID = 2
    GLANDS = 3
    ATROPHY = 4
    EYELID_KNOWN = 5
    GLANDS_KNOWN = 6
    ATROPHY_KNOWN = 7


@dataclass(frozen=True)
class LabelledLid:
    """Masks at the picture's size. A layer teaches only where `known` says, by its `*_KNOWN` plane, it was traced.

    `eyelid` also sets the scale, so where nobody drew one it holds a model's, and is not known.
    """

    pixels: Array
    lid: Lid
    eyelid: Mask
    glands: Array
    separated: bool
    atrophy: Mask
    known: dict[Plane, Mask | bool] = field(default_factory=dict)


@dataclass(frozen=True)
class LidExample:
    path: Path
    lid: Lid

    def planes(self) -> Array:
        """`Plane` x height x width, from 0 to 255."""
        picture, centres, bits = np.load(self.path)
        return np.stack([picture, centres, *((bits >> bit & 1) * 255 for bit in range(6))])


def store_example(labelled: LabelledLid, path: Path) -> LidExample:
    left, top, width, height = cv2.boundingRect(labelled.eyelid.astype(np.uint8))
    reach = round(0.6 * max(width, height))
    box = np.s_[max(0, top - reach) : top + height + reach, max(0, left - reach) : left + width + reach]
    size = Size(*(max(1, round(side * STORED_LID_WIDTH / max(width, height))) for side in labelled.eyelid[box].shape))

    def scaled(mask: Mask | bool) -> Mask:
        return resize(np.broadcast_to(mask, labelled.eyelid.shape)[box].astype(np.float32), size) > 0.5

    glands = scaled(labelled.glands > 0)
    if labelled.separated:
        numbers = cv2.resize(labelled.glands[box], size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    else:
        numbers = separate_mask(glands)
    known = (scaled(labelled.known.get(plane, False)) for plane in list(Plane)[Plane.EYELID_KNOWN :])
    bits = np.packbits([scaled(labelled.eyelid), glands, scaled(labelled.atrophy), *known], 0, bitorder="little")[0]
    picture = resize(_without_caption(labelled.pixels, labelled.eyelid)[box], size)
    picture = cv2.normalize(picture, picture, 0, 255, cv2.NORM_MINMAX)
    np.save(path, np.stack([picture, 255 * centredness(numbers), bits]).round().astype(np.uint8))
    return LidExample(path, labelled.lid)


def generated_example(seed: int, path: Path) -> LidExample:
    made = generate_lid(seed)
    labelled = LabelledLid(
        made.pixels,
        made.lid,
        eyelid=rasterise([made.eyelid], SIZE),
        glands=rasterise_numbered(enumerate(made.glands, 1), SIZE),
        separated=True,
        atrophy=rasterise([made.atrophy], SIZE),
        known=dict.fromkeys(list(Plane)[Plane.EYELID_KNOWN :], True),
    )
    return store_example(labelled, path)


def _without_caption(pixels: Array, eyelid: Mask) -> Array:
    """Devices burn eye and lid into the top right corner. Mirror the picture's left over it, so none is learned."""
    height, width = pixels.shape
    corner = np.s_[: height // 9, width - width // 5 :]
    picture = pixels.astype(np.float32)
    picture[corner] = np.where(eyelid[corner], picture[corner], picture[:, ::-1][corner])
    return picture
