"""Training reconstruction from a photo: the outline, each pixel's point and tooth, and the occlusal depth map."""

import functools
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from meibodesk.arrays import Array
from meibodesk.models.cast import depth_losses
from meibodesk.models.cast.examples import finder_example, random_view, reader_example
from meibodesk.models.cast.network import CastNetwork, PixelPrediction, partial_views
from meibodesk.models.cast.reprojection import Reprojected
from meibodesk.models.core.feeding import Feed, random_record, stacked
from meibodesk.models.trainer import Recipe, tensors_of

# The L1 losses on depth, in millimetres, have a weight of 1.
OUTLINE_LOSS_WEIGHT = 3
TEETH_LOSS_WEIGHT = 3
VIEW_LOSS_WEIGHT = 0.5
JAW_LOSS_WEIGHT = 0.5
FRONT_SLOPES_LOSS_WEIGHT = 0.7
OCCLUSAL_OUTLINE_LOSS_WEIGHT = 4
# The chapter weighs adversarial, L1 and fidelity as 1, 100 and 10, on depths from -1 to 1: here about 30 mm.
ADVERSARIAL_LOSS_WEIGHT = 0.15
FIDELITY_LOSS_WEIGHT = 1.5

FORGIVEN_SHIFT_SHARE = 0.85  # where the jaw lies as a whole cannot be seen, so most of that error is not counted
MAX_SLOPE_ERROR_MM = 4  # between two pixels
PATCHES_PER_VIEW = 300


class Completion(StrEnum):
    """What trains the occlusal view besides L1. All but `SLOPES` include the adversarial loss."""

    SLOPES = "slopes"
    CONTEXTUAL = "contextual"
    CHAMFER = "chamfer"
    ADVERSARIAL = "adversarial"


class _Batch(NamedTuple):
    """The stacked parts of the finder's examples, and of the front network's, of which there are more."""

    for_finder: list[Array]
    for_front: list[Array]


def _random_batch(examples: Sequence[Path], has_occlusal: bool, rng: Generator, batch_size: int) -> _Batch:
    """Returns a batch whose first half is from the front, and whose second is occlusal if it `has_occlusal` views."""
    views = [
        random_view(_random_record(examples, has_occlusal and index >= _half_of(batch_size), rng), rng)
        for index in range(batch_size)
    ]
    # Half are enough for the finder, whose task is easier.
    chosen = rng.permutation(batch_size)[: _half_of(batch_size)]
    for_finder = stacked([finder_example(views[index], rng) for index in chosen])
    return _Batch(for_finder, for_front=stacked([reader_example(view, rng) for view in views]))


def _half_of(batch_size: int) -> int:
    return max(batch_size // 2, 2)  # batch normalisation needs two


def _random_record(examples: Sequence[Path], is_occlusal: bool, rng: Generator) -> Array:
    """Returns a stored view from that aspect. Every jaw's file has some from each."""
    while True:
        record = random_record(examples, rng)
        if record["is_occlusal"] == is_occlusal:
            return record


class CastRecipe(Recipe):
    """Trains all of a `CastNetwork` at full speed. Each of the `examples` is a file of one jaw's views."""

    network: CastNetwork
    learning_rate = 2.5e-3
    batch_size = 10
    gpu_batch_size = 40
    weight_decay = 0.08
    muon = True

    def __init__(
        self, network: CastNetwork, examples: Sequence[Path], completion: Completion = Completion.SLOPES
    ) -> None:
        super().__init__()
        self.network = network
        self._completion = completion
        self.feed = Feed(functools.partial(_random_batch, examples, network.recogniser is not None))
        # Training in several processes allows no weights that want a gradient and get none.
        network.critic.requires_grad_(completion is not Completion.SLOPES)

    def forward(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        """Returns the losses of all three networks. The occlusal one completes the front one's own prediction."""
        batch = self.feed.take(rng, batch_size)
        photos, masks, true_views = tensors_of(batch.for_finder, device)
        logits, views = self.network.find(photos[:, None])
        losses = {"outline": OUTLINE_LOSS_WEIGHT * functional.binary_cross_entropy_with_logits(logits, masks)}

        cut_outs, is_occlusal, points, places, heights, is_upper = tensors_of(batch.for_front, device)
        outlines = cut_outs[:, 1] > 0
        predicted = self.network.read(cut_outs, is_occlusal)
        front_losses, aligned = _front_losses(predicted, points, places, outlines)
        if views is not None:
            losses["view"] = VIEW_LOSS_WEIGHT * functional.cross_entropy(views, true_views)
            losses["jaw"] = JAW_LOSS_WEIGHT * functional.binary_cross_entropy_with_logits(predicted.is_upper, is_upper)

        half = _half_of(batch_size)
        occlusal_losses = self._occlusal_losses(partial_views(aligned, outlines[:half]), heights[:half], rng)
        return losses | front_losses | occlusal_losses

    def _occlusal_losses(self, partial: Tensor, heights: Tensor, rng: Generator) -> dict[str, Tensor]:
        """Completes the `partial` views, and compares them with the true `heights`, which are NaN beside the jaw."""
        outline_logits, completed = self.network.from_above(partial)
        on_jaw = heights.isfinite()
        true = heights.nan_to_num()
        errors = (completed - true) * on_jaw
        outline_loss = functional.binary_cross_entropy_with_logits(outline_logits, on_jaw.float())
        losses = {
            "occlusal outline": OCCLUSAL_OUTLINE_LOSS_WEIGHT * outline_loss,
            "occlusal depth": errors.abs().sum() / on_jaw.sum(),
        }
        if self._completion is Completion.SLOPES:
            losses["relief"] = _slope_errors(errors[..., None], on_jaw) / on_jaw.sum()
            return losses

        confidence = partial[:, Reprojected.CONFIDENCE]
        completer_loss, critic_loss = depth_losses.adversarial(self.network.critic, confidence, completed, true, on_jaw)
        losses["adversarial"] = ADVERSARIAL_LOSS_WEIGHT * completer_loss
        losses["critic"] = critic_loss
        if self._completion is not Completion.ADVERSARIAL:
            losses["relief"] = self._fidelity_loss(completed, true, on_jaw, rng)
        return losses

    def _fidelity_loss(self, completed: Tensor, true: Tensor, on_jaw: Tensor, rng: Generator) -> Tensor:
        """Returns the weighted contextual or Chamfer loss between random patches of the two maps."""
        draws = torch.from_numpy(rng.random((len(true), PATCHES_PER_VIEW), np.float32)).to(true.device)
        with torch.autocast(true.device.type, enabled=False):
            patches, true_patches = depth_losses.patches_of(completed, true, on_jaw, draws)
            if self._completion is Completion.CONTEXTUAL:
                return FIDELITY_LOSS_WEIGHT * depth_losses.contextual(patches, true_patches)
            # The distance between two patches, over their side, is the RMS of their pixels' differences.
            return FIDELITY_LOSS_WEIGHT * depth_losses.chamfer(patches, true_patches) / depth_losses.PATCH_SIDE


class AdaptingCastRecipe(CastRecipe):
    """Goes on from a trained network, slowly."""

    learning_rate = 5e-4
    weight_decay = 0.0
    muon = False


def _front_losses(
    front: PixelPrediction, true_points: Tensor, true_places: Tensor, outlines: Tensor
) -> tuple[dict[str, Tensor], PixelPrediction]:
    """Returns the front network's losses, and its prediction with most of each jaw's overall shift taken out."""
    known = true_points.isfinite().all(dim=-1) & outlines
    errors = (front.points - true_points.nan_to_num()) * known[..., None]
    mean_errors = errors.sum(dim=(1, 2), keepdim=True) / known.sum(dim=(1, 2))[:, None, None, None]
    errors = errors - FORGIVEN_SHIFT_SHARE * mean_errors * known[..., None]
    aligned = front._replace(points=front.points - FORGIVEN_SHIFT_SHARE * mean_errors)

    # This is the negative log likelihood of a Laplace distribution. Weighing it by the root of its own spread keeps
    # the network from giving up on hard pixels, and from being ruled by them.
    surprise = errors.abs().sum(dim=-1) / front.spread + front.spread.log()
    pixel_losses = surprise * front.spread.detach().sqrt()
    depth_loss = ((pixel_losses * known).sum() + FRONT_SLOPES_LOSS_WEIGHT * _slope_errors(errors, known)) / known.sum()

    # Places are predicted at half the size.
    place_losses = functional.cross_entropy(front.places, true_places[:, ::2, ::2].long(), reduction="none")
    known_places = known[:, ::2, ::2]
    teeth_loss = (place_losses * known_places).sum() / known_places.sum()
    return {"teeth": TEETH_LOSS_WEIGHT * teeth_loss, "front depth": depth_loss}, aligned


def _slope_errors(errors: Tensor, known: Tensor) -> Tensor:
    """Sums how much `errors`, of shape (batch, rows, columns, axes), change between neighbouring known pixels.

    An error that changes from one pixel to the next is a lost detail, which a mere shift is not.
    """
    down = errors.diff(dim=1).abs().sum(dim=-1).clamp(max=MAX_SLOPE_ERROR_MM)
    across = errors.diff(dim=2).abs().sum(dim=-1).clamp(max=MAX_SLOPE_ERROR_MM)
    known_down = known[:, 1:] & known[:, :-1]
    known_across = known[:, :, 1:] & known[:, :, :-1]
    return (down * known_down).sum() + (across * known_across).sum()
