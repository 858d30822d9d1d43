"""Training reconstruction from a photo: the outline, the front view's points, and the occlusal view."""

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
from meibodesk.jaws.reconstruction.depth_views import Reprojected
from meibodesk.models.cast import depth_losses
from meibodesk.models.cast.examples import finder_example, front_example, random_view
from meibodesk.models.cast.network import CastNetwork, FrontPrediction, partial_views
from meibodesk.models.core.feeding import Feed, random_record, stacked
from meibodesk.models.trainer import Recipe, tensors_of

# The L1 losses on depth, in millimetres, have a weight of 1.
OUTLINE_LOSS_WEIGHT = 3
TEETH_LOSS_WEIGHT = 2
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


def _random_batch(examples: Sequence[Path], rng: Generator, batch_size: int) -> _Batch:
    views = [random_view(random_record(examples, rng), rng) for _ in range(batch_size)]
    half = max(batch_size // 2, 2)  # is enough for the finder and the occlusal network, whose tasks are easier
    for_finder = stacked([finder_example(view, rng) for view in views[:half]])
    return _Batch(for_finder, for_front=stacked([front_example(view, rng) for view in views]))


class CastRecipe(Recipe):
    """Trains all of a `CastNetwork` from new weights. Each of the `examples` is a file of one jaw's views."""

    network: CastNetwork
    learning_rate = 4e-3
    batch_size = 8
    weight_decay = 0.08

    def __init__(
        self, network: CastNetwork, examples: Sequence[Path], completion: Completion = Completion.SLOPES
    ) -> None:
        super().__init__()
        self.network = network
        self._completion = completion
        self.feed = Feed(functools.partial(_random_batch, examples))
        # Training in several processes allows no weights that want a gradient and get none.
        network.critic.requires_grad_(completion is not Completion.SLOPES)

    def forward(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        """Returns the losses of all three networks. The occlusal one completes the front one's own prediction."""
        batch = self.feed.take(rng, batch_size)
        photos, masks = tensors_of(batch.for_finder, device)
        logits = self.network.finder(photos[:, None])[:, 0].float()
        outline_loss = functional.binary_cross_entropy_with_logits(logits, masks)

        half = len(photos)
        cut_outs, points, places, heights = tensors_of(batch.for_front, device)
        outlines = cut_outs[:, 1] > 0
        front_losses, aligned = _front_losses(self.network.from_front(cut_outs), points, places, outlines)

        occlusal_losses = self._occlusal_losses(partial_views(aligned, outlines[:half]), heights[:half], rng)
        return {"outline": OUTLINE_LOSS_WEIGHT * outline_loss, **front_losses, **occlusal_losses}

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


def _front_losses(
    front: FrontPrediction, true_points: Tensor, true_places: Tensor, outlines: Tensor
) -> tuple[dict[str, Tensor], FrontPrediction]:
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
    teeth_loss = place_losses[known[:, ::2, ::2]].mean()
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
