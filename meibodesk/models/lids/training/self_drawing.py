"""Learning from pictures that nobody has corrected: the network draws them itself, and learns from what it is sure of.

It draws each picture as it is, with every look and rule that drawing has. It then learns that drawing from views
that are fainter, darker or closer, and so learns more than it knew (Xie and others' "noisy student", 2020).
"""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import torch

from meibodesk.arrays import Array
from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.lids.doubts import Doubt
from meibodesk.lids.geometry.scaling import LID_WIDTH
from meibodesk.lids.terms import Lid
from meibodesk.models.core.devices import threaded_map
from meibodesk.models.lids.examples import pack_example
from meibodesk.models.lids.model import LidModel
from meibodesk.models.lids.network import LidNetwork
from meibodesk.models.lids.training.shelf import Item, Kind

# The shares of the training time at which the pictures are drawn anew. Before the first, the network has to learn
# enough from approved work. After the last, it needs time to learn from the drawings.
ROUNDS = (0.3, 0.5, 0.7)
ROUND_SHARE = 0.04  # of the training time, at most, goes on one round of drawing
AVERAGED_SHARE = 0.03  # of the training time: the weights that draw are a running mean over about this long
UNFIT_TO_TEACH = {Doubt.EYELID_UNSURE, Doubt.WAY_UP_UNSURE}


@dataclass(frozen=True)
class Uncorrected:
    """A picture with no approved outlines: how to read it, and which lid it shows if that is known."""

    read: Callable[[], Array]
    lid: Lid | None = None


class SelfDrawing:
    """Keeps `items`: the network's latest trusted drawings of the uncorrected pictures, as examples."""

    def __init__(self, pictures: Sequence[Uncorrected]) -> None:
        self._pictures = pictures
        self._drawn: dict[int, Item | None] = {}
        self._next_picture = 0
        self._rounds_done = 0
        self._progress = 0.0
        self._mean_network: LidNetwork | None = None

    @property
    def items(self) -> list[Item]:
        """The examples so far. A picture whose drawing is doubted gives none."""
        return [item for item in self._drawn.values() if item]

    def keep_up(self, network: LidNetwork, progress: float, budget_seconds: float) -> bool:
        """Follows the network through one step, and draws if a round is due. Returns whether it drew."""
        if not self._pictures or self._rounds_done == len(ROUNDS):
            return False
        mean_network = self._averaged(network, progress)
        rounds_due = sum(progress >= start for start in ROUNDS)
        if rounds_due == self._rounds_done:
            return False
        self._rounds_done = rounds_due
        self._draw_round(mean_network, ROUND_SHARE * budget_seconds)
        return True

    @torch.no_grad()
    def _averaged(self, network: LidNetwork, progress: float) -> LidNetwork:
        """Updates and returns the running mean of the weights, which draws better than those of any one step."""
        if self._mean_network is None:
            self._mean_network = deepcopy(network).requires_grad_(False)
            self._mean_network.first = None  # the networks that are learning draw every picture
        weight = min((progress - self._progress) / AVERAGED_SHARE, 1)
        self._progress = progress
        torch._foreach_lerp_(_learned(self._mean_network), _learned(network), weight)
        return self._mean_network

    def _draw_round(self, network: LidNetwork, seconds: float) -> None:
        """Draws as many pictures as there is time for, beginning where the last round ended."""
        deadline = time.monotonic() + seconds
        info = ModelInfo(task=Task.LIDS, name="in training", widths={})
        model = LidModel(info, network, network.looks.device)
        count = len(self._pictures)
        places = [(self._next_picture + step) % count for step in range(count)]
        pictures = [self._pictures[place] for place in places]
        with closing(threaded_map(partial(_self_drawn, model), pictures, model.device)) as items:
            for place, item in zip(places, items, strict=True):
                self._drawn[place] = item
                self._next_picture = place + 1
                if time.monotonic() > deadline:
                    break


def _learned(network: LidNetwork) -> list[torch.Tensor]:
    """Returns the weights and the batch statistics of the finder and the tracer."""
    parts = (network.finder, network.tracer)
    tensors = [tensor for part in parts for tensor in (*part.parameters(), *part.buffers())]
    return [tensor for tensor in tensors if tensor.is_floating_point()]


def _self_drawn(model: LidModel, picture: Uncorrected) -> Item | None:
    """Returns the model's drawing of the picture as an example, unless the eyelid is missed or in doubt."""
    try:
        pixels = picture.read()
    except MeiboDeskError:
        return None  # a damaged picture that nobody approved is no reason to lose a run
    drawing = model.draw(pixels)
    if drawing.evidence is None or drawing.lid is None or UNFIT_TO_TEACH.intersection(drawing.doubts):
        return None
    if picture.lid not in (None, drawing.lid):
        return None
    lid_width = LID_WIDTH / drawing.evidence.crop.scale.mean()
    packed = pack_example(pixels, drawing.annotation, drawing.annotation.eyelid, lid_width)
    return Item(packed, Kind.SELF_DRAWN, drawing.lid)
