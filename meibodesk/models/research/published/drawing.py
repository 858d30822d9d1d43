"""What the dissertation's networks make of a picture: masks, and a number for each gland."""

import warnings
from typing import NamedTuple

import numpy as np
import scipy
import torch

from meibodesk.arrays import Array, Mask
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.geometry.scaling import LID_WIDTH, resize
from meibodesk.models.lids.network import standardise
from meibodesk.models.research.published.networks import WholeLidNetwork, WholeLidOutput

VIEW_WIDTH = round(1.4 * LID_WIDTH)  # pixels; at this width a usual picture shows its lid as large as the tracer does
MAX_CLUSTERED_PIXELS = 4000  # k-means is fitted to so many, and then applied to all


class Masks(NamedTuple):
    """A published network's result, in a view with the picture's proportions whose longer side is `VIEW_WIDTH`."""

    probabilities: Array  # (`WholeLidOutput`, height, width)
    gland_numbers: Array  # (height, width), and 0 outside the glands
    is_upper: bool
    are_separated: bool  # whether each number is one gland, and not a piece that may hold several


@torch.inference_mode()
def masks_of(network: WholeLidNetwork, pixels: Array, device: torch.device) -> Masks:
    """Runs the network on a grey picture, and separates the glands.

    ReSeg's glands are separated by clustering its embeddings, as in chapter 3. PSPNet's maps are coarser than the
    gaps between glands, so its pieces are left as they are, and marked as not separated.
    """
    square = standardise(resize(pixels, Size(network.side, network.side)).astype(np.float32))
    prediction = network(torch.from_numpy(square)[None, None].to(device))

    longest_side = max(pixels.shape)
    size = Size(*(max(round(side * VIEW_WIDTH / longest_side), 1) for side in pixels.shape))
    probabilities = np.stack([resize(plane, size) for plane in prediction.maps[0].sigmoid().cpu().numpy()])
    if prediction.any_atrophy is not None and prediction.any_atrophy < 0:
        probabilities[WholeLidOutput.ATROPHY] = 0

    glands = probabilities[WholeLidOutput.GLANDS] > 0.5
    is_upper = bool(prediction.upper > 0)
    if prediction.embeddings is None or prediction.gland_count is None:
        piece_numbers, _ = scipy.ndimage.label(glands)
        return Masks(probabilities, piece_numbers, is_upper, are_separated=False)

    planes = prediction.embeddings[0].cpu().numpy()
    embeddings = np.stack([resize(plane, size)[glands] for plane in planes], axis=1)
    gland_numbers = _cluster_glands(glands, embeddings, count=round(float(prediction.gland_count)))
    return Masks(probabilities, gland_numbers, is_upper, are_separated=True)


def _cluster_glands(glands: Mask, embeddings: Array, count: int) -> Array:
    """Numbers the mask's pixels from 1 to `count` by k-means. `embeddings` has a row for each of those pixels."""
    from sklearn.cluster import KMeans  # slow to import

    numbers = np.zeros(glands.shape, np.int32)
    subset = embeddings[:: 1 + len(embeddings) // MAX_CLUSTERED_PIXELS]
    if 0 < count <= len(subset):
        with warnings.catch_warnings(action="ignore"):  # an untrained network gives fewer distinct points than glands
            clusters = KMeans(count, n_init=2, random_state=0).fit(subset)
            numbers[glands] = 1 + clusters.predict(embeddings)
    return numbers
