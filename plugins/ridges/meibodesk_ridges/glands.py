"""Glands, as bright ridges that run with their neighbours. Distances are on a lid that is `LID_WIDTH` wide.

The settings were chosen by a random search on 24 of MGD-1K's training lids.
"""

import cv2
import numpy as np
import scipy
import skimage

from meibodesk.plugins import Array, Crop, Outline, Size, rasterise, smooth_outline
from meibodesk_ridges.filters import blur, levelled

LID_WIDTH = 512
RIM = 12  # of the eyelid, where glands are seldom seen
CREST, FOOT = 0.6, -0.15  # of a ridge, in units of the answers round about
SHORTEST, SMALLEST, WIDEST = 16, 120, 22
LEANS = np.radians(np.linspace(-40, 40, 7))


def find_glands(pixels: Array, eyelid: Outline) -> list[Outline]:
    """From left to right."""
    bounds = np.array(eyelid.bounds)
    crop = Crop.around(bounds, Size(*pixels.shape), LID_WIDTH / max(bounds[2:] - bounds[:2]))
    inside = rasterise([crop.outline_in_view(eyelid).buffer(-RIM)], crop.size)
    if not inside.any():
        return []
    ridges = _ridges(levelled(crop.view(pixels)))
    energy = np.sqrt(blur(ridges**2 * inside, 7) / (blur(inside.astype(np.float32), 7) + 1e-6))
    ridges /= energy + 0.8 * np.median(energy[inside]) + 1e-5
    crests = scipy.ndimage.label(inside & (ridges > CREST))[0]
    for number, box in enumerate(scipy.ndimage.find_objects(crests), 1):
        if box[0].stop - box[0].start < SHORTEST:
            crests[box][crests[box] == number] = 0
    near = scipy.ndimage.distance_transform_edt(crests == 0) < WIDEST / 2
    numbers = skimage.segmentation.watershed(-ridges, crests, mask=inside & near & (ridges > FOOT), watershed_line=True)
    glands = []
    for number, box in enumerate(scipy.ndimage.find_objects(numbers), 1):
        if box and np.count_nonzero(gland := numbers[box] == number) >= SMALLEST:
            glands.append(smooth_outline(gland, sigma=1.6, tolerance=0.45, top=box[0].start, left=box[1].start))
    glands = sorted(filter(None, glands), key=lambda gland: gland.centroid.x)
    return [crop.outline_in_picture(gland) for gland in glands]


def _ridges(view: Array) -> Array:
    """Of filters that lean either way, those count most that answer most strongly round about."""
    answers = np.array([cv2.filter2D(view, -1, _ridge_filter(lean)) for lean in LEANS])
    weights = np.array([blur(answer**2, 10) for answer in answers]) ** 1.3
    return np.asarray((answers * weights).sum(axis=0) / (weights.sum(axis=0) + 1e-20))


def _ridge_filter(lean: float) -> Array:
    """The second derivative of a long Gaussian, across it."""
    y, x = np.mgrid[-24:25, -24:25]
    across = (x * np.cos(lean) - y * np.sin(lean)) / 2.7
    along = (x * np.sin(lean) + y * np.cos(lean)) / 12.5
    bell = np.exp(-(across**2 + along**2) / 2)
    kernel = (1 - across**2) * bell / bell.sum()
    return np.asarray(kernel - kernel.mean(), np.float32)
