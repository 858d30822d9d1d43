"""Losses for completing a depth map, from chapter 6 of Wang, *Structure-Aware Representation Learning*, 2023.

Depth maps are in millimetres, and of shape (batch, rows, columns). `on_jaw` marks where the true one has a depth.
"""

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from meibodesk.models.core.neighbours import nearest_in_clouds

CONTEXTUAL_BANDWIDTH = 0.1  # the chapter's h
PATCH_SIDE = 5  # pixels
NEAREST_DISTANCE_FLOOR = 1e-3  # an exact match is at a distance of 0, which cannot be divided by


class Critic(nn.Sequential):
    """Gives, patch by patch, the logit that a depth map is a true one and not a completed one.

    Its three input channels are the map's slopes down and across, and where the partial map had anything.
    """

    def __init__(self, width: int = 16) -> None:
        super().__init__(
            nn.Conv2d(3, width, kernel_size=4, stride=2, padding=1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(width, 2 * width, kernel_size=4, stride=2, padding=1),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * width, 1, kernel_size=4, stride=1, padding=1),
        )


def adversarial(
    critic: Critic, confidence: Tensor, completed: Tensor, true: Tensor, on_jaw: Tensor
) -> tuple[Tensor, Tensor]:
    """Returns the completer's loss and the critic's. `confidence` is that of the partial map that was completed.

    Each loss reaches only its own network's weights, so one optimiser serves both.
    """
    interior = _eroded(on_jaw, side=3, padding=1)  # slopes mean nothing at the jaw's edge

    def critics_view(depths: Tensor) -> Tensor:
        slopes_down = functional.pad(depths.diff(dim=1), (0, 0, 1, 0)).tanh()
        slopes_across = functional.pad(depths.diff(dim=2), (1, 0)).tanh()
        return torch.stack([slopes_down, slopes_across, confidence], dim=1) * interior

    frozen_weights = {name: weights.detach() for name, weights in critic.named_parameters()}
    by_frozen_critic = functional_call(critic, frozen_weights, critics_view(completed))
    both = torch.cat([critics_view(true), critics_view(completed.detach())])
    of_true, of_completed = critic(both).float().chunk(2)

    # softplus(-x) is the cross-entropy of calling the logit x true, and softplus(x) that of calling it false.
    completer_loss = functional.softplus(-by_frozen_critic.float()).mean()
    critic_loss = (functional.softplus(-of_true).mean() + functional.softplus(of_completed).mean()) / 2
    return completer_loss, critic_loss


def patches_of(completed: Tensor, true: Tensor, on_jaw: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
    """Returns patches of both maps from the same random spots within the jaw, each less its mean.

    `draws` are uniform from 0 to 1, and of shape (batch, patches). The results are (batch, patches, pixels).
    """
    is_within_jaw = _eroded(on_jaw, side=PATCH_SIDE, padding=0).flatten(1)
    # A draw picks the patch at which the running count of the usable ones passes that share of their total.
    running_count = is_within_jaw.cumsum(dim=1)
    chosen = torch.searchsorted(running_count, draws * running_count[:, -1:], right=True)
    chosen = chosen.clamp(max=is_within_jaw.shape[1] - 1)

    def relief(depths: Tensor) -> Tensor:
        every_patch = functional.unfold(depths[:, None], PATCH_SIDE).mT
        patches = every_patch.take_along_dim(chosen[..., None], dim=1)
        return patches - patches.mean(dim=2, keepdim=True)

    return relief(completed), relief(true)


def contextual(predicted: Tensor, true: Tensor) -> Tensor:
    """Returns the contextual loss (equations 6.3 to 6.6) of two batches of patches, as `patches_of` gives them.

    It is small when every true patch has a counterpart of its own among the predicted ones, in whatever order.
    """
    cosines = functional.normalize(predicted, dim=2) @ functional.normalize(true, dim=2).mT
    distances = (1 - cosines).clamp(min=0)  # by picture, predicted patch and true patch
    relative = distances / (distances.amin(dim=2, keepdim=True) + NEAREST_DISTANCE_FLOOR)
    affinities = (-relative / CONTEXTUAL_BANDWIDTH).softmax(dim=2)
    best_for_each_true = affinities.amax(dim=1)
    return -best_for_each_true.mean(dim=1).log().mean()


def chamfer(predicted: Tensor, true: Tensor) -> Tensor:
    """Returns the mean distance to the nearest point of the other set, summed over both directions.

    Both are of shape (batch, points, dimensions).
    """
    predicted_clouds = predicted.detach().unbind()
    true_clouds = true.unbind()
    nearest_true = torch.stack(nearest_in_clouds(true_clouds, predicted_clouds, 1))
    nearest_predicted = torch.stack(nearest_in_clouds(predicted_clouds, true_clouds, 1))
    from_true = predicted - true.take_along_dim(nearest_true, dim=1)
    from_predicted = true - predicted.take_along_dim(nearest_predicted, dim=1)
    return torch.add(from_true.norm(dim=2).mean(), from_predicted.norm(dim=2).mean())


def _eroded(masks: Tensor, side: int, padding: int) -> Tensor:
    """Returns 1 for each square of that side that is wholly within a mask, in the shape (batch, 1, rows, columns)."""
    return -functional.max_pool2d(-masks[:, None].float(), side, stride=1, padding=padding)
