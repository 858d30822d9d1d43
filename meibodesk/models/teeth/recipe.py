"""Training the teeth network on labelled jaws."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from meibodesk.arrays import Array, write_array
from meibodesk.jaws.numbering import GUM, Jaw
from meibodesk.jaws.samples import Samples
from meibodesk.models.core.feeding import Feed
from meibodesk.models.teeth.augmentation import POINT_DTYPE, random_view, steps_to_middles
from meibodesk.models.teeth.network import Level, LevelArrays, TeethPrediction, concatenated, level_arrays
from meibodesk.models.trainer import Recipe, tensors_of

# The loss on the teeth's numbers has a weight of 1.
GUM_LINE_LOSS_WEIGHT = 3
MIDDLES_LOSS_WEIGHT = 0.25
UPPER_OR_LOWER_LOSS_WEIGHT = 0.4
MIDDLES_QUADRATIC_BELOW_MM = 0.5  # above this, the loss on a step to a tooth's middle is linear

TeethExample = tuple[Path, Jaw]  # a file that `store_example` wrote, and which jaw it holds


def store_example(samples: Samples, places: Array, own: Array, path: Path) -> None:
    """Writes a jaw's samples, which are in the standard pose, as a training example. They are shuffled.

    `places` are 0 for gum, or 1 to 16 along the arch. `own` marks the samples that are the scan's own vertices.
    """
    rows = np.zeros(len(samples), POINT_DTYPE)
    rows["point"] = samples.points
    rows["normal"] = samples.normals
    rows["place"] = places
    rows["own"] = own
    write_array(path, rows[np.random.default_rng(0).permutation(len(rows))])


class _Batch(NamedTuple):
    """Some jaws as the network is shown them, and what it should say of each point of their finest level."""

    levels: list[LevelArrays]
    normals: Array
    places: Array
    to_middle: Array
    is_upper: Array


class Targets(NamedTuple):
    """What a network should say of each point of a batch's finest level."""

    labels: Tensor  # 0 for gum, or 1 to 16 along the arch
    to_middle: Tensor
    is_upper: Tensor


def _random_batch(pools: Sequence[Sequence[TeethExample]], rng: Generator, batch_size: int) -> _Batch:
    # A batch takes upper and lower jaws in turn. Otherwise batch normalisation would hide which is which.
    examples = [pool[int(rng.integers(len(pool)))] for pool in islice(cycle(pools), batch_size)]
    views = [random_view(np.load(path), rng) for path, _ in examples]
    are_upper = [np.full(len(view), jaw is Jaw.UPPER) for view, (_, jaw) in zip(views, examples, strict=True)]
    return _Batch(
        levels=level_arrays(views),
        normals=concatenated([view.normals for view in views]),
        places=np.concatenate([view.vertex for view in views]).astype(np.int64),
        to_middle=concatenated([steps_to_middles(view) for view in views]),
        is_upper=concatenated(are_upper),
    )


class TeethRecipe(Recipe):
    """Trains a network that gives a `TeethPrediction`, from new weights."""

    learning_rate = 5e-3
    batch_size = 2
    gpu_batch_size = 8
    weight_decay = 0.05
    mixes_precision = False  # bfloat16 cannot tell near points apart, and is slower when no two batches are one size

    def __init__(self, network: nn.Module, examples: Sequence[TeethExample]) -> None:
        super().__init__()
        self.network = network
        by_jaw = [[(path, jaw) for path, jaw in examples if jaw is wanted] for wanted in Jaw]
        self.feed = Feed(partial(_random_batch, [pool for pool in by_jaw if pool]))

    def forward(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        batch = self.feed.take(rng, batch_size)
        normals, *targets = tensors_of([batch.normals, batch.places, batch.to_middle, batch.is_upper], device)
        return self.losses([level.on(device) for level in batch.levels], normals, Targets(*targets))

    def losses(self, levels: list[Level], normals: Tensor, targets: Targets) -> dict[str, Tensor]:
        """Runs the network on a batch, and returns its weighted losses."""
        return _losses(self.network(levels, normals), *targets)


class ContinuingTeethRecipe(TeethRecipe):
    """Goes on from a trained network, with enough jaws for it to learn much that is new."""

    learning_rate = 2.5e-3


class AdaptingTeethRecipe(TeethRecipe):
    """Goes on from a trained network, slowly, so that a few jaws do not undo what it knew."""

    learning_rate = 3e-4
    weight_decay = 0.0

    def train(self, mode: bool = True) -> "AdaptingTeethRecipe":
        """Stays in evaluation mode, so that batch normalisation keeps the statistics of the original jaws."""
        return super().train(False)


def _losses(prediction: TeethPrediction, labels: Tensor, true_steps: Tensor, is_upper: Tensor) -> dict[str, Tensor]:
    """Returns the weighted losses. Only that of the gum line counts the points of the gum."""
    on_tooth = labels != GUM
    misses = functional.smooth_l1_loss(
        prediction.to_middle, true_steps, reduction="none", beta=MIDDLES_QUADRATIC_BELOW_MM
    )
    gum_line_loss = functional.binary_cross_entropy_with_logits(prediction.tooth, on_tooth.float())
    jaw_loss = functional.binary_cross_entropy_with_logits(prediction.upper[on_tooth], is_upper[on_tooth])
    return {
        "numbers": functional.cross_entropy(prediction.places[on_tooth], labels[on_tooth] - 1),
        "gum line": GUM_LINE_LOSS_WEIGHT * gum_line_loss,
        "middles": MIDDLES_LOSS_WEIGHT * misses[on_tooth].sum() / on_tooth.sum().clamp(min=1),
        "jaw": UPPER_OR_LOWER_LOSS_WEIGHT * jaw_loss,
    }
