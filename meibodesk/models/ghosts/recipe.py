"""Training the ghost network on glands that people have marked as ghosts or as normal.

A *ghost* is a gland that is faint but still visible. The network is shown each gland as two small pictures, which are
called *views*: the whole lid with the gland marked, and the gland alone. The module `views` makes them.
"""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from meibodesk.arrays import Array
from meibodesk.models.core.feeding import Feed
from meibodesk.models.ghosts.network import GhostNetwork
from meibodesk.models.ghosts.views import GLAND_SIZE, WHOLE_SIZE, batches_of
from meibodesk.models.trainer import Recipe

LABEL_SMOOTHING = 0.03  # the targets are this far from 0 and from 1
LOG_CONTRAST_STD = 0.1  # a gland's contrast is changed by about a tenth
MAX_NOISE_STD = 0.3  # beside a picture whose standard deviation is 1
MAX_SIDEWAYS_SHIFT_PX = 2
PICTURE_AXES = (2, 3)  # the rows and the columns of a batch


class GhostRecipe(Recipe):
    """Trains on batches that are half ghosts, as ghosts are rare.

    `glands` has the ghosts under True and the normal glands under False.
    A gland is given as the path of the file that holds its lid's views, and the index of its own record in that file.
    """

    network: GhostNetwork
    learning_rate = 2e-3
    batch_size = 32

    def __init__(self, network: GhostNetwork, glands: dict[bool, list[tuple[Path, int]]]) -> None:
        super().__init__()
        self.network = network
        self.feed = Feed(partial(_random_batch, glands))

    def forward(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        views, are_ghosts, noise = self.feed.take(rng, batch_size)
        lid_views, gland_views = _augmented(*batches_of(views, device), torch.from_numpy(noise).to(device), rng)
        logits = self.network(lid_views, gland_views).float()
        targets = LABEL_SMOOTHING + (1 - 2 * LABEL_SMOOTHING) * torch.from_numpy(are_ghosts).to(device)
        return {"ghosts": functional.binary_cross_entropy_with_logits(logits, targets)}


def _random_batch(
    glands: dict[bool, list[tuple[Path, int]]], rng: Generator, batch_size: int
) -> tuple[Array, Array, Array]:
    """Returns the records of some glands' views, whether each is a ghost, and noise for the view of each gland."""
    are_ghosts = np.arange(batch_size) % 2 == 1
    views = []
    for is_ghost in are_ghosts.tolist():
        pool = glands[is_ghost]
        path, row = pool[rng.integers(len(pool))]
        views.append(np.load(path, mmap_mode="r")[[row]])  # a copy, so that the file is closed again
    noise = rng.standard_normal((batch_size, 1, *GLAND_SIZE), np.float32)
    return np.concatenate(views), are_ghosts, noise


def _augmented(lid_views: Tensor, gland_views: Tensor, noise: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
    """Changes the glands' contrast, adds noise to them, and shifts and mirrors both batches of views."""
    contrast_draws = rng.lognormal(0, LOG_CONTRAST_STD, (len(gland_views), 1, 1, 1)).astype(np.float32)
    contrasts = torch.from_numpy(contrast_draws).to(gland_views.device)
    gland_views = gland_views * contrasts + noise * rng.uniform(0, MAX_NOISE_STD)

    # `roll` brings back at one side what leaves at the other, so a shift hides no part of the gland.
    lengthwise = int(rng.integers(GLAND_SIZE.height))
    sideways = int(rng.integers(-MAX_SIDEWAYS_SHIFT_PX, MAX_SIDEWAYS_SHIFT_PX + 1))
    gland_views = gland_views.roll([lengthwise, sideways], PICTURE_AXES)

    # Moving the lid about keeps the network from learning where each training ghost lies.
    lid_views = lid_views.roll(rng.integers(0, WHOLE_SIZE).tolist(), PICTURE_AXES)
    mirrored_axes = [axis for axis in PICTURE_AXES if rng.random() < 0.5]
    return lid_views.flip(mirrored_axes), gland_views.flip(mirrored_axes)
