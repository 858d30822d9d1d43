"""Training the dissertation's networks: its resizing, cropping and losses, by MeiboDesk's one trainer."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from meibodesk.arrays import Array
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.geometry.scaling import resize
from meibodesk.lids.predrawing.separation import separate
from meibodesk.lids.terms import Lid
from meibodesk.models.core.feeding import Feed, stacked
from meibodesk.models.lids.examples import LidExample, Plane
from meibodesk.models.lids.losses import overlap_loss, pixel_loss
from meibodesk.models.lids.network import standardise
from meibodesk.models.research.published.networks import MAX_GLANDS, PSPNet, ReSeg, WholeLidNetwork, WholeLidOutput
from meibodesk.models.trainer import Recipe, tensors_of

# A picture is resized to so many times the network's side, and then cropped at random.
PSPNET_OVERSIZE = 420 / 400
RESEG_OVERSIZE = 262 / 256

# On a processor a step of PSPNet takes many seconds. So it first learns from views of half the side, of which it gets
# through four times as many, and only the rest of the time is spent at the published size.
SMALL_VIEWS_UNTIL = 0.75  # of the budget

PSPNET_LEARNING_RATE = 1e-3
RESEG_LEARNING_RATE = 4e-3  # nearly all of its weights are new

# Every other loss has a weight of 1.
SEPARATION_LOSS_WEIGHT = 0.3  # it starts ten times as high as those of the masks, and would drown them
UPPER_OR_LOWER_LOSS_WEIGHT = 0.1
ANY_ATROPHY_LOSS_WEIGHT = 0.1

# These are of the discriminative loss (De Brabandere and others, 2017).
PULL_MARGIN = 0.5  # a pixel this near its gland's mean is left alone
PUSH_MARGIN = 1.5  # means that are twice this far apart are left alone
MEAN_NORM_WEIGHT = 1e-3

CORE_CENTREDNESS = 100  # of 255; the parts of glands above this do not touch one another


class _Framing(NamedTuple):
    """How a network is shown a picture: the side of its crop and of the whole, and whether it tells glands apart."""

    side: int
    uncropped_side: int
    numbers_glands: bool


class PublishedRecipe(Recipe):
    """Trains PSPNet or ReSeg on whole pictures."""

    network: WholeLidNetwork
    batch_size = 2
    gpu_batch_size = 16

    def __init__(self, network: WholeLidNetwork, examples: Sequence[LidExample]) -> None:
        super().__init__()
        self.network = network
        is_reseg = isinstance(network, ReSeg)
        # On an NVIDIA card, autocast runs a recurrent layer in float16, in which small gradients become 0.
        self.mixes_precision = not is_reseg
        self.learning_rate = RESEG_LEARNING_RATE if is_reseg else PSPNET_LEARNING_RATE
        uncropped_side = round(network.side * (RESEG_OVERSIZE if is_reseg else PSPNET_OVERSIZE))
        self.feed = Feed(partial(_random_batch, examples, _Framing(network.side, uncropped_side, is_reseg)))
        self._prefers_small_views = False

    def before_step(self, progress: float, budget_seconds: float) -> None:
        self._prefers_small_views = isinstance(self.network, PSPNet) and progress < SMALL_VIEWS_UNTIL

    def forward(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        """Returns the losses that both networks have, and those of the heads that only this one has."""
        planes, gland_numbers, is_upper = tensors_of(self.feed.take(rng, batch_size), device)
        planes = planes.float()
        if self._prefers_small_views and device.type == "cpu":
            planes = functional.avg_pool2d(planes, 2)
        prediction = self.network(planes[:, Plane.PICTURE : Plane.PICTURE + 1])

        losses = {}
        for name, output, target, known in (
            ("eyelid", WholeLidOutput.EYELID, Plane.EYELID, Plane.EYELID_KNOWN),
            ("glands", WholeLidOutput.GLANDS, Plane.GLANDS, Plane.GLANDS_KNOWN),
            ("atrophy", WholeLidOutput.ATROPHY, Plane.ATROPHY, Plane.ATROPHY_KNOWN),
        ):
            losses[name] = overlap_loss(prediction.maps[:, output], planes[:, target], planes[:, known])
        upper_loss = functional.binary_cross_entropy_with_logits(prediction.upper, is_upper)
        losses["lid"] = UPPER_OR_LOWER_LOSS_WEIGHT * upper_loss

        if prediction.any_atrophy is not None:
            has_atrophy = planes[:, Plane.ATROPHY].amax(dim=(1, 2)).round()
            is_known = planes[:, Plane.ATROPHY_KNOWN].amax(dim=(1, 2)).round()
            losses["any atrophy"] = ANY_ATROPHY_LOSS_WEIGHT * pixel_loss(prediction.any_atrophy, has_atrophy, is_known)
        if prediction.embeddings is not None and prediction.gland_count is not None:
            in_glands = gland_numbers[:, None] == torch.arange(1, MAX_GLANDS + 1, device=device)[:, None, None]
            true_counts = in_glands.flatten(2).any(dim=2).sum(dim=1)
            losses["count"] = functional.mse_loss(prediction.gland_count / MAX_GLANDS, true_counts / MAX_GLANDS)
            losses["separation"] = SEPARATION_LOSS_WEIGHT * discriminative_loss(prediction.embeddings, in_glands)
        return losses


def _random_batch(examples: Sequence[LidExample], framing: _Framing, rng: Generator, batch_size: int) -> list[Array]:
    chosen = [examples[index] for index in rng.integers(len(examples), size=batch_size)]
    return stacked([_random_view(example, framing, rng) for example in chosen])


def _random_view(example: LidExample, framing: _Framing, rng: Generator) -> tuple[Array, Array, Array]:
    """Returns a square crop's planes, each of its pixels' gland number, and 1 for an upper lid or else 0."""
    stored = example.planes()
    size = Size(framing.uncropped_side, framing.uncropped_side)
    planes = np.stack([resize(plane, size) for plane in stored]) / np.float32(255)
    planes[Plane.PICTURE] = standardise(planes[Plane.PICTURE])
    gland_numbers = np.zeros(size, np.uint8)
    if framing.numbers_glands:
        gland_numbers = numbers_of_glands(stored, size) * (planes[Plane.GLANDS] > 0.5)

    top, left = rng.integers(framing.uncropped_side - framing.side + 1, size=2)
    columns = np.arange(left, left + framing.side)[:: rng.choice([-1, 1])]  # half the views are mirrored
    crop = np.s_[..., top : top + framing.side, columns]
    return planes[crop].astype(np.float16), gland_numbers[crop], np.array(example.lid is Lid.UPPER, np.float32)


def numbers_of_glands(planes: Array, size: Size) -> Array:
    """Returns each pixel's gland number at this size, given an example's planes.

    An example keeps no numbers, but its centres tell touching glands apart. Only the `MAX_GLANDS` largest get one.
    """
    centres = planes[Plane.CENTRES]
    separated = separate(planes[Plane.GLANDS] > 0, centres > CORE_CENTREDNESS, centres.astype(np.float32))
    areas = np.bincount(separated.ravel())[1:]
    largest = np.argsort(-areas)[: min(np.count_nonzero(areas), MAX_GLANDS)]
    new_numbers = np.zeros(1 + len(areas), np.uint8)
    new_numbers[1 + largest] = np.arange(1, 1 + len(largest))
    return cv2.resize(new_numbers[separated], size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def discriminative_loss(embeddings: Tensor, in_glands: Tensor) -> Tensor:
    """Pulls each gland's pixels to their mean, pushes the means apart, and keeps them near the origin.

    `embeddings` are (batch, length, height, width). `in_glands` are masks of shape (batch, glands, height, width),
    which do not overlap, and of which any may be empty. The result is the mean over the batch.
    """
    pixels = embeddings.flatten(2).mT
    membership = in_glands.flatten(2).float()
    areas = membership.sum(dim=2, keepdim=True).clamp(min=1)
    exists = membership.amax(dim=2)
    gland_counts = exists.sum(dim=1).clamp(min=1)
    means = membership @ pixels / areas

    too_far = ((pixels - membership.mT @ means).norm(dim=2, keepdim=True) - PULL_MARGIN).relu()
    pull = (membership @ too_far**2 / areas).sum(dim=(1, 2)) / gland_counts

    is_pair = (exists[:, :, None] * exists[:, None]).triu(diagonal=1)
    too_near = (2 * PUSH_MARGIN - (means[:, :, None] - means[:, None]).norm(dim=3)).relu()
    push = (is_pair * too_near**2).sum(dim=(1, 2)) / is_pair.sum(dim=(1, 2)).clamp(min=1)
    toward_origin = means.norm(dim=2).sum(dim=1) / gland_counts
    return torch.as_tensor((pull + push + MEAN_NORM_WEIGHT * toward_origin).mean())
