"""Training reconstruction from a sketch, on clean drawings that are roughened as a person might draw them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from meibodesk.arrays import Array
from meibodesk.jaws.reconstruction import sketches
from meibodesk.jaws.reconstruction.depth_views import MIRROR
from meibodesk.models.cast.depth_losses import chamfer
from meibodesk.models.core.feeding import Feed, random_record, stacked
from meibodesk.models.sketch.network import SketchNetwork
from meibodesk.models.trainer import Recipe, tensors_of

# The Chamfer distance has a weight of 1.
RESTORING_LOSS_WEIGHT = 10
VIEW_LOSS_WEIGHT = 3
ORTHOGONAL_AXES_LOSS_WEIGHT = 0.1

POINTS_PER_STEP = 600
SPARSER_CHANCE = 0.5
UNSTEADY_CHANCE = 0.7
MAX_JAW_SHAKE_PX = 2.0  # teeth are small, and a drawing of them is careful
MAX_SHAPE_SHAKE_PX = 4.0


class _Example(NamedTuple):
    """One drawing of a batch, clean and roughened, with the shape that it shows and the axes of its camera."""

    lines: Array
    rough: Array
    cloud: Array
    axes: Array


def _random_batch(examples: Sequence[Path], max_shake: float, rng: Generator, batch_size: int) -> list[Array]:
    """Returns the stacked fields of so many `_Example`s."""
    return stacked([_random_example(random_record(examples, rng), max_shake, rng) for _ in range(batch_size)])


def _random_example(drawing: Array, max_shake: float, rng: Generator) -> _Example:
    """Reads a `DRAWING_DTYPE` record, mirrors it half the time, and roughens it."""
    lines = drawing["lines"] / np.float32(255)
    cloud = drawing["cloud"].astype(np.float32)
    axes = drawing["axes"]
    if rng.random() < 0.5:
        lines = lines[:, ::-1].copy()
        cloud = cloud * MIRROR
        # The camera is mirrored with the shape, and then its first axis, the picture's right, is reversed.
        axes = axes * MIRROR * np.array([[-1], [1], [1]], np.float32)

    rough = lines
    if rng.random() < SPARSER_CHANCE:
        rough = sketches.sparser(rough, rng)
    if rough.any() and rng.random() < UNSTEADY_CHANCE:
        rough = sketches.unsteady(rough, max_shake * rng.random(), rng)
    return _Example(lines, sketches.dilated(rough), cloud, axes)


class SketchRecipe(Recipe):
    """Trains a `SketchNetwork` from new weights. Each of the `examples` is a file of one shape's drawings."""

    network: SketchNetwork
    learning_rate = 3e-3
    batch_size = 10
    weight_decay = 0.1

    def __init__(self, network: SketchNetwork, examples: Sequence[Path]) -> None:
        super().__init__()
        self.network = network
        self._starting_points = network.starting_points()
        max_shake = MAX_JAW_SHAKE_PX if network.usual.value else MAX_SHAPE_SHAKE_PX
        self.feed = Feed(partial(_random_batch, examples, max_shake))

    def forward(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        """Returns the losses of the restorer, if there is one, and of the cloud and the camera."""
        lines, rough, true_clouds, true_axes = tensors_of(self.feed.take(rng, batch_size), device)

        losses = {}
        if self.network.restorer:
            restored = self.network.restore(rough)
            losses["restoring"] = RESTORING_LOSS_WEIGHT * functional.binary_cross_entropy_with_logits(restored, lines)
            lines = restored.detach().sigmoid()  # in use, too, the rest of the network sees restored lines

        start = torch.from_numpy(rng.choice(self._starting_points, POINTS_PER_STEP, replace=False)).to(device)
        clouds, axes = self.network(lines, start)
        with torch.autocast(device.type, enabled=False):
            losses["chamfer"] = chamfer(clouds, true_clouds)
            losses["view"] = VIEW_LOSS_WEIGHT * (axes - true_axes).abs().mean()
            skew = torch.eye(3, device=device) - axes @ axes.mT
            losses["orthogonality"] = ORTHOGONAL_AXES_LOSS_WEIGHT * skew.square().sum(dim=(1, 2)).mean()
        return losses


class AdaptingSketchRecipe(SketchRecipe):
    """Goes on from a trained network, slowly."""

    learning_rate = 4e-4
    weight_decay = 0.0
