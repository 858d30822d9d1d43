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
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction import sketches
from meibodesk.jaws.reconstruction.depth_views import MIRROR, mirrored_places
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.models.cast.depth_losses import chamfer
from meibodesk.models.core.feeding import Feed, random_record, stacked
from meibodesk.models.sketch.network import SketchNetwork
from meibodesk.models.trainer import Recipe, tensors_of

# The Chamfer distance has a weight of 1.
RESTORING_LOSS_WEIGHT = 10
VIEW_LOSS_WEIGHT = 3
TEETH_LOSS_WEIGHT = 6
JAW_LOSS_WEIGHT = 0.5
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
    places: Array
    is_upper: Array


def _random_batch(
    examples: Sequence[Path], max_shake: float, only_front: bool, rng: Generator, batch_size: int
) -> list[Array]:
    """Returns the stacked fields of so many `_Example`s."""
    drawings: list[Array] = []
    while len(drawings) < batch_size:
        drawing = random_record(examples, rng)
        if not only_front or Aspect.of(drawing["axes"]) is Aspect.FRONT:
            drawings.append(drawing)
    return stacked([_random_example(drawing, max_shake, rng) for drawing in drawings])


def _random_example(drawing: Array, max_shake: float, rng: Generator) -> _Example:
    """Reads a `DRAWING_DTYPE` record, mirrors it half the time, and roughens it."""
    lines = drawing["lines"] / np.float32(255)
    cloud = drawing["cloud"].astype(np.float32)
    axes = drawing["axes"]
    places = drawing["places"]
    if rng.random() < 0.5:
        lines = lines[:, ::-1].copy()
        cloud = cloud * MIRROR
        places = mirrored_places(places[:, ::-1])
        # The camera is mirrored with the shape, and then its first axis, the picture's right, is reversed.
        axes = axes * MIRROR * np.array([[-1], [1], [1]], np.float32)

    rough = lines
    if rng.random() < SPARSER_CHANCE:
        rough = sketches.sparser(rough, rng)
    if rough.any() and rng.random() < UNSTEADY_CHANCE:
        rough = sketches.unsteady(rough, max_shake * rng.random(), rng)
    return _Example(lines, sketches.dilated(rough), cloud, axes, places, np.array(drawing["is_upper"], np.float32))


class SketchRecipe(Recipe):
    """Trains a `SketchNetwork` at full speed. Each of the `examples` is a file of one shape's drawings."""

    network: SketchNetwork
    learning_rate = 3e-3
    batch_size = 10
    gpu_batch_size = 40
    weight_decay = 0.1
    muon = True

    def __init__(self, network: SketchNetwork, examples: Sequence[Path]) -> None:
        super().__init__()
        self.network = network
        templates = network.templates.value
        jaws = templates.jaws if templates else [Jaw.UPPER]
        self._starting_points = {jaw: network.starting_points(jaw) for jaw in jaws}
        max_shake = MAX_JAW_SHAKE_PX if network.is_for_jaws else MAX_SHAPE_SHAKE_PX
        only_front = network.is_for_jaws and templates is None
        self.feed = Feed(partial(_random_batch, examples, max_shake, only_front))

    def forward(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        """Returns the losses of the restorer, if there is one, of the cloud and the camera, and of any teeth."""
        batch = _Example(*self.feed.take(rng, batch_size))
        lines, rough, true_clouds, true_axes, places, is_upper = tensors_of(batch, device)

        losses = {}
        if self.network.restorer:
            restored = self.network.restore(rough)
            losses["restoring"] = RESTORING_LOSS_WEIGHT * functional.binary_cross_entropy_with_logits(restored, lines)
            lines = restored.detach().sigmoid()  # in use, too, the rest of the network sees restored lines

        drawings = self.network(lines)
        starts = [self._random_start(Jaw.UPPER if upper else Jaw.LOWER, rng) for upper in batch.is_upper]
        clouds = self.network.move(drawings, torch.from_numpy(np.stack(starts)).to(device))
        axes = drawings.axes
        with torch.autocast(device.type, enabled=False):
            if drawings.places is not None:
                jaw_loss = functional.binary_cross_entropy_with_logits(drawings.is_upper, is_upper)
                losses["jaw"] = JAW_LOSS_WEIGHT * jaw_loss
                losses["teeth"] = TEETH_LOSS_WEIGHT * functional.cross_entropy(drawings.places, places.long())
            losses["chamfer"] = chamfer(clouds, true_clouds)
            losses["view"] = VIEW_LOSS_WEIGHT * (axes - true_axes).abs().mean()
            skew = torch.eye(3, device=device) - axes @ axes.mT
            losses["orthogonality"] = ORTHOGONAL_AXES_LOSS_WEIGHT * skew.square().sum(dim=(1, 2)).mean()
        return losses

    def _random_start(self, jaw: Jaw, rng: Generator) -> Array:
        """Returns some of a jaw's starting points. A network that has only one set of them uses that for any shape."""
        points = self._starting_points.get(jaw, next(iter(self._starting_points.values())))
        return np.asarray(rng.choice(points, POINTS_PER_STEP, replace=False))


class AdaptingSketchRecipe(SketchRecipe):
    """Goes on from a trained network, slowly."""

    learning_rate = 4e-4
    weight_decay = 0.0
    muon = False
