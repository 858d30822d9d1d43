"""The two views in which the ghost network sees a gland: marked on the whole lid, and alone and straightened."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import shapely
import torch
from torch import Tensor

from meibodesk.arrays import Array, write_array
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.lids.geometry.centreline import centreline
from meibodesk.lids.geometry.curves import arc_lengths, normals, resample, sample_bilinear
from meibodesk.lids.geometry.lid_width import seen_lid_width
from meibodesk.lids.geometry.raster import Size, largest_polygon, rasterise
from meibodesk.lids.geometry.scaling import LID_WIDTH, Crop, resize
from meibodesk.models.lids.network import standardise

WHOLE_SIZE = Size(64, 128)
GLAND_SIZE = Size(64, 32)
# One gland's views. The whole view has two channels: the picture, and the gland's mask.
VIEWS_DTYPE = np.dtype([("whole", np.float16, (2, *WHOLE_SIZE)), ("gland", np.float16, (1, *GLAND_SIZE))])

# These two are pixels of a lid at its standard width.
MARGIN_PX = 20  # around the glands
ILLUMINATION_SIGMA_PX = 20  # changes of tone that are broader than this are taken out
MASK_GAIN = 3  # the mask's value, beside a picture whose standard deviation is 1
MIN_LINE_LENGTH_PX = 1e-6  # a line of no length cannot be resampled at a spacing of 0


def gland_views(annotation: Annotation, glands: Sequence[Shape], pixels: Array) -> Array:
    """Returns a `VIEWS_DTYPE` record for each of the `glands`, which are some or all of the annotation's."""
    size = Size(*pixels.shape)
    # By the eyelid as it is seen, also in a close-up: that is the scale at which labs' stored models learned.
    scale = LID_WIDTH / seen_lid_width(annotation.eyelid, size)
    bounds = shapely.total_bounds([gland.outline for gland in annotation.glands])
    crop = Crop.around(bounds + MARGIN_PX * np.array([-1, -1, 1, 1]) / scale, size, scale)
    outlines = {gland.id: crop.outline_in_view(gland.outline) for gland in annotation.glands}

    picture = crop.view(pixels)
    evenly_lit = picture - cv2.GaussianBlur(picture, (0, 0), ILLUMINATION_SIGMA_PX)
    picture = standardise(evenly_lit, within=rasterise(outlines.values(), crop.size))
    small_picture = resize(picture, WHOLE_SIZE)

    views = np.zeros(len(glands), VIEWS_DTYPE)
    for view, gland in zip(views, glands, strict=True):
        mask = rasterise([outlines[gland.id]], crop.size).astype(float)
        view["whole"] = (small_picture, MASK_GAIN * resize(mask, WHOLE_SIZE))
        # Half a pixel is taken off to go from the outlines' coordinates to the picture's indices.
        line = centreline(largest_polygon(gland.outline))
        view["gland"] = _straightened(picture, crop.to_view(line) - 0.5)
    return views


def store_gland_views(annotation: Annotation, glands: Sequence[Shape], pixels: Array, path: Path) -> None:
    write_array(path, gland_views(annotation, glands, pixels))


def batches_of(views: Array, device: torch.device) -> tuple[Tensor, Tensor]:
    """Returns the whole views and the gland views of some records, as the network takes them."""
    whole = torch.from_numpy(views["whole"].astype(np.float32))
    gland = torch.from_numpy(views["gland"].astype(np.float32))
    return whole.to(device), gland.to(device)


def _straightened(picture: Array, line: Array) -> Array:
    """Returns the strip of the picture along a line, with its whole length in `GLAND_SIZE.height` rows."""
    length = max(arc_lengths(line)[-1], MIN_LINE_LENGTH_PX)
    line = resample(line, length / (GLAND_SIZE.height - 1))
    line = line[np.linspace(0, len(line) - 1, GLAND_SIZE.height).astype(int)]  # exactly one point for each row
    sideways = np.arange(GLAND_SIZE.width)[:, None] - (GLAND_SIZE.width - 1) / 2
    return sample_bilinear(picture, line[:, None] + sideways * normals(line)[:, None])
