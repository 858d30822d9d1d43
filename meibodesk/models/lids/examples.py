"""Labelled lids, set upright, brought to one scale and kept on disk so that memory does not grow with their number.

An example's file is a uint8 array of shape (3, height, width): the picture, the glands' centres, and a plane whose
bits are the six masks of `Plane`, from `EYELID` in the lowest bit on.
"""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np

from meibodesk.arrays import Array, Mask, write_array
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.geometry.lid_width import taught_lid_width
from meibodesk.lids.geometry.raster import Outline, Size, rasterise, rasterise_numbered
from meibodesk.lids.geometry.regions import traced_region
from meibodesk.lids.geometry.scaling import Crop
from meibodesk.lids.geometry.turning import turn_picture
from meibodesk.lids.predrawing.separation import centredness, separate_mask
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Lid

STORED_LID_WIDTH = 576  # pixels, of the whole lid, however much of it the picture shows
STORED_MARGIN = 0.6  # how much of the picture is kept on each side of the eyelid, as a share of its width


class Plane(IntEnum):
    """The planes of a training example. A layer teaches only where its `_KNOWN` plane says that it was traced."""

    PICTURE = 0
    CENTRES = 1  # high along the middle of each gland; it is known where the glands are
    EYELID = 2
    GLANDS = 3
    ATROPHY = 4
    EYELID_KNOWN = 5
    GLANDS_KNOWN = 6
    ATROPHY_KNOWN = 7


MASK_PLANES = tuple(Plane)[Plane.EYELID :]


def bit_of(plane: Plane) -> int:
    """Returns the value of the bit that holds one of the `MASK_PLANES` in an example's file."""
    return 1 << MASK_PLANES.index(plane)


@dataclass(frozen=True)
class LidExample:
    """A file that `store_example` wrote, and whether it shows an upper or a lower lid."""

    path: Path
    lid: Lid

    def packed(self) -> Array:
        """Reads the example as its file holds it."""
        return np.asarray(np.load(self.path))

    def planes(self) -> Array:
        """Reads the example, as an array of shape (`Plane`, height, width) with values from 0 to 255."""
        picture, centres, packed_masks = self.packed()
        masks = [((packed_masks >> bit) & 1) * 255 for bit in range(len(MASK_PLANES))]
        return np.stack([picture, centres, *masks])


def store_example(pixels: Array, annotation: Annotation, eyelid: Outline, path: Path) -> None:
    """Writes a labelled lid as a training example.

    `eyelid` sets the crop and the scale. Where nobody drew an eyelid it may be a model's, which is marked as unknown
    and so is not taught.
    """
    lid_width = taught_lid_width(eyelid, annotation.glands, Size(*pixels.shape))
    write_array(path, pack_example(pixels, annotation, eyelid, lid_width))


def pack_example(pixels: Array, annotation: Annotation, eyelid: Outline, lid_width: float) -> Array:
    """Returns what an example's file holds, for a lid that would be `lid_width` pixels wide if it were whole."""
    size = Size(*pixels.shape)
    bounds = np.array(eyelid.bounds)
    with_margin = bounds + STORED_MARGIN * lid_width * np.array([-1, -1, 1, 1])
    crop = Crop.around(with_margin, size, STORED_LID_WIDTH / lid_width)

    def mask_of(*outlines: Outline) -> Mask:
        return crop.view(rasterise(outlines, size)) > 0.5

    glands = mask_of(*(gland.outline for gland in annotation.glands))
    masks = [
        mask_of(eyelid),
        glands,
        mask_of(annotation.outline(Layer.ATROPHY)),
        mask_of(traced_region(annotation, Layer.EYELID, size)),
        mask_of(traced_region(annotation, Layer.GLANDS, size)),
        mask_of(traced_region(annotation, Layer.ATROPHY, size)),
    ]
    packed_masks = np.packbits(masks, axis=0, bitorder="little")[0]
    centres = 255 * centredness(_numbered_glands(annotation, glands, crop))

    picture = crop.view(_without_caption(pixels, rasterise([eyelid], size)))
    picture = cv2.normalize(picture, picture, 0, 255, cv2.NORM_MINMAX)
    upright = [turn_picture(plane, annotation.quarter_turns) for plane in (picture, centres, packed_masks)]
    return np.stack(upright).round().astype(np.uint8)


def generated_example(seed: int, folder: Path) -> LidExample:
    """Returns the example of a generated lid, and writes it into the folder unless it is there already."""
    lid = Lid.UPPER if seed % 2 else Lid.LOWER
    path = folder / f"generated-{seed}.npy"
    if not path.exists():
        generated = generate_lid(seed, lid)
        store_example(generated.pixels, generated.annotation, generated.annotation.eyelid, path)
    return LidExample(path, lid)


def _numbered_glands(annotation: Annotation, gland_mask: Mask, crop: Crop) -> Array:
    """Returns each pixel's gland number in the crop's view, or 0.

    Outlines that are not single glands are separated by rule, so that the network does not learn to fuse glands.
    """
    if annotation.glands and annotation.layers[Layer.GLANDS].separated:
        outlines = [crop.outline_in_view(gland.outline) for gland in annotation.glands]
        return rasterise_numbered(enumerate(outlines, 1), crop.size)
    return separate_mask(gland_mask)


def _without_caption(pixels: Array, eyelid: Mask) -> Array:
    """Returns the picture with its top left corner mirrored over its top right one, except within the eyelid.

    Devices print the eye and the lid in that corner, and the network must not learn to read them.
    """
    height, width = pixels.shape
    corner = np.s_[: height // 9, width - width // 5 :]
    picture = pixels.astype(np.float32)
    mirrored = picture[:, ::-1]
    picture[corner] = np.where(eyelid[corner], picture[corner], mirrored[corner])
    return picture
