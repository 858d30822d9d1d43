"""Training the dissertation's networks: its resizing, cropping and losses, by MeiboDesk's one trainer."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import skimage
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from meibodesk.arrays import Array
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.geometry.scaling import resize
from meibodesk.lids.terms import Lid
from meibodesk.models.core.feeding import Feed, stacked
from meibodesk.models.lids.examples import LidExample, Plane
from meibodesk.models.lids.losses import pixel_loss
from meibodesk.models.lids.network import standardise
from meibodesk.models.research.published.networks import MAX_GLANDS, PSPNet, WholeLidNetwork, WholeLidOutput
from meibodesk.models.trainer import Recipe, tensors_of

# A picture is resized to so many times the network's side, and then cropped at random.
PSPNET_OVERSIZE = 420 / 400
RESEG_OVERSIZE = 262 / 256

# Every other loss has a weight of 1.
UPPER_OR_LOWER_LOSS_WEIGHT = 0.1
ANY_ATROPHY_LOSS_WEIGHT = 0.1

# These are of the discriminative loss (De Brabandere and others, 2017).
PULL_MARGIN = 0.5  # a pixel this near its gland's mean is left alone
PUSH_MARGIN = 1.5  # means that are twice this far apart are left alone
MEAN_NORM_WEIGHT = 1e-3

CORE_CENTREDNESS = 140  # of 255; the parts of glands above this do not touch one another
CORE_GROWTH = 4  # pixels by which a core is grown to cover its gland


class PublishedRecipe(Recipe):
    """Trains PSPNet or ReSeg on whole pictures."""

    network: WholeLidNetwork
    learning_rate = 1e-3
    batch_size = 2

    def __init__(self, network: WholeLidNetwork, examples: Sequence[LidExample]) -> None:
        super().__init__()
        self.network = network
        oversize = PSPNET_OVERSIZE if isinstance(network, PSPNet) else RESEG_OVERSIZE
        self.feed = Feed(partial(_random_batch, examples, network.side, round(network.side * oversize)))

    def forward(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        """Returns the losses that both networks have, and those of the heads that only this one has."""
        planes, gland_numbers, is_upper = tensors_of(self.feed.take(rng, batch_size), device)
        prediction = self.network(planes[:, Plane.PICTURE : Plane.PICTURE + 1])

        losses = {}
        for name, output, target, known in (
            ("eyelid", WholeLidOutput.EYELID, Plane.EYELID, Plane.EYELID_KNOWN),
            ("glands", WholeLidOutput.GLANDS, Plane.GLANDS, Plane.GLANDS_KNOWN),
            ("atrophy", WholeLidOutput.ATROPHY, Plane.ATROPHY, Plane.ATROPHY_KNOWN),
        ):
            losses[name] = pixel_loss(prediction.maps[:, output], planes[:, target], planes[:, known])
        upper_loss = functional.binary_cross_entropy_with_logits(prediction.upper, is_upper)
        losses["lid"] = UPPER_OR_LOWER_LOSS_WEIGHT * upper_loss

        if prediction.any_atrophy is not None:
            has_atrophy = planes[:, Plane.ATROPHY].amax(dim=(1, 2)).round()
            is_known = planes[:, Plane.ATROPHY_KNOWN].amax(dim=(1, 2)).round()
            losses["any atrophy"] = ANY_ATROPHY_LOSS_WEIGHT * pixel_loss(prediction.any_atrophy, has_atrophy, is_known)
        if prediction.embeddings is not None and prediction.gland_count is not None:
            # One of the distinct numbers is the background's 0.
            true_counts = prediction.gland_count.new_tensor([len(numbers.unique()) - 1 for numbers in gland_numbers])
            losses["count"] = functional.mse_loss(prediction.gland_count / MAX_GLANDS, true_counts / MAX_GLANDS)
            of_each_picture = list(map(discriminative_loss, prediction.embeddings, gland_numbers))
            losses["separation"] = torch.stack(of_each_picture).mean()
        return losses


def _random_batch(
    examples: Sequence[LidExample], side: int, uncropped_side: int, rng: Generator, batch_size: int
) -> list[Array]:
    chosen = [examples[index] for index in rng.integers(len(examples), size=batch_size)]
    return stacked([_random_view(example, side, uncropped_side, rng) for example in chosen])


def _random_view(example: LidExample, side: int, uncropped_side: int, rng: Generator) -> tuple[Array, Array, Array]:
    """Returns a square crop's planes, each of its pixels' gland number, and 1 for an upper lid or else 0."""
    stored = example.planes()
    size = Size(uncropped_side, uncropped_side)
    planes = np.stack([resize(plane, size) for plane in stored]) / np.float32(255)
    planes[Plane.PICTURE] = standardise(planes[Plane.PICTURE])

    # An example keeps no gland numbers, but the cores of its glands tell touching ones apart.
    cores = skimage.measure.label(stored[Plane.CENTRES] > CORE_CENTREDNESS)
    cores = skimage.transform.resize(cores, size, order=0, anti_aliasing=False)
    gland_numbers = skimage.segmentation.expand_labels(cores, CORE_GROWTH) * (planes[Plane.GLANDS] > 0.5)

    top, left = rng.integers(uncropped_side - side + 1, size=2)
    crop = np.s_[..., top : top + side, left : left + side]
    return planes[crop], gland_numbers[crop].astype(np.int64), np.array(example.lid is Lid.UPPER, np.float32)


def discriminative_loss(embeddings: Tensor, gland_numbers: Tensor) -> Tensor:
    """Pulls each gland's pixels to their mean, pushes the means apart, and keeps them near the origin.

    It is for one picture: `embeddings` are (length, height, width), and `gland_numbers` (height, width).
    """
    pixels = embeddings.flatten(1).T[gland_numbers.flatten() > 0]  # a row for each pixel of a gland
    if not len(pixels):
        return embeddings.sum() * 0  # a zero that is still a part of the graph
    _, gland_of_pixel = gland_numbers[gland_numbers > 0].unique(return_inverse=True)
    areas = gland_of_pixel.bincount()
    gland_count = len(areas)
    means = pixels.new_zeros(gland_count, pixels.shape[1]).index_add(0, gland_of_pixel, pixels) / areas[:, None]

    too_far = ((pixels - means[gland_of_pixel]).norm(dim=1) - PULL_MARGIN).relu()
    pull = (too_far**2 / areas[gland_of_pixel]).sum() / gland_count

    first, second = torch.triu_indices(gland_count, gland_count, offset=1, device=means.device)  # every pair, once
    too_near = (2 * PUSH_MARGIN - (means[first] - means[second]).norm(dim=1)).relu()
    push = (too_near**2).sum() / max(len(first), 1)
    return torch.as_tensor(pull + push + MEAN_NORM_WEIGHT * means.norm(dim=1).mean())
