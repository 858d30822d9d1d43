"""The network that labels a jaw in the standard pose, and how its points are shown to it.

The points of a batch's jaws lie one after another along axis 0. The layers' names are in model files.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from meibodesk.arrays import Array
from meibodesk.formats.model_files import Graph
from meibodesk.jaws.numbering import PLACES
from meibodesk.jaws.samples import Samples
from meibodesk.jaws.scan import nearest_points, one_in_each_cell
from meibodesk.models.teeth.edge_convolution import NEIGHBOURS, EdgeConvolution, max_over_neighbours, pointwise

# These three are by level, from the finest to the coarsest.
TEETH_WIDTHS: dict[str, tuple[int, ...]] = {"levels": (32, 64, 96, 128)}
SPACINGS_MM = (0.7, 1.6, 3.2, 6.4)
BLOCK_COUNTS = (1, 1, 2, 2)

FINEST_NEIGHBOURS = 8
POOLED_POINTS = 8  # each point of a level takes the maximum over so many of the finer level's
ATTENTION_LAYERS = 2
ATTENTION_HEADS = 4

EDGE_INPUTS = 8  # a step and a turn of the normal, which are vectors, and a rise and a bend
EDGE_FEATURES = 16
POINT_INPUTS = 4  # a normal and a height
OUTPUT_SIZES = (1, 1, PLACES, 3)  # of the fields of `TeethPrediction`

# These scale the network's inputs and outputs to values near 1. Trained weights depend on them.
POSITION_UNIT_MM = 20
HEIGHT_UNIT_MM = 8
TO_MIDDLE_UNIT_MM = 3
TURN_GAIN = 2
RISE_GAIN = 4
BEND_GAIN = 2


@dataclass(frozen=True)
class Level:
    """The points of a batch's jaws at one spacing, and the indices of their nearest points within their own jaw."""

    points: Tensor
    counts: list[int]  # of each jaw's points
    neighbours: Tensor  # a row for each point, at this level; the first is the point itself
    finer: Tensor  # a row for each point, at the next finer level; it is empty at the finest
    coarser: Tensor  # one for each point, at the next coarser level; it is empty at the coarsest

    def jaw_of_point(self) -> Tensor:
        """Returns the index within the batch of each point's jaw."""
        return torch.arange(len(self.counts)).repeat_interleave(torch.tensor(self.counts)).to(self.points.device)


class LevelArrays(NamedTuple):
    """A `Level` as it is worked out, before it goes to a device."""

    points: Array
    counts: list[int]
    neighbours: Array
    finer: Array
    coarser: Array

    def on(self, device: torch.device) -> Level:
        arrays = (self.points, self.neighbours, self.finer, self.coarser)
        points, neighbours, finer, coarser = (torch.from_numpy(array).to(device) for array in arrays)
        return Level(points, self.counts, neighbours, finer, coarser)


class TeethPrediction(NamedTuple):
    """What the network says of each point of the finest level."""

    tooth: Tensor  # the logit that it is on a tooth
    upper: Tensor  # the logit that this is an upper tooth
    places: Tensor  # (points, `PLACES`): the logits of the tooth's place along the arch
    to_middle: Tensor  # (points, 3): the step to the tooth's middle, in millimetres

    @classmethod
    def of_outputs(cls, outputs: Tensor) -> "TeethPrediction":
        """Splits a network's last layer, which has a row for each point."""
        tooth, upper, places, to_middle = outputs.split(OUTPUT_SIZES, dim=1)
        return cls(tooth[:, 0], upper[:, 0], places, TO_MIDDLE_UNIT_MM * to_middle)


def level_arrays(jaws: Sequence[Samples]) -> list[LevelArrays]:
    """Returns the levels of a batch of jaws, from the finest on. The jaws are already thinned to the finest spacing."""
    clouds_by_level = [[jaw.points for jaw in jaws]]
    for spacing in SPACINGS_MM[1:]:
        clouds_by_level.append([one_in_each_cell(cloud, spacing) for cloud in clouds_by_level[-1]])

    levels = []
    for depth, clouds in enumerate(clouds_by_level):
        neighbours = _nearest_in_same_jaw(clouds, clouds, FINEST_NEIGHBOURS if depth == 0 else NEIGHBOURS)
        finer = np.empty(0, int)
        if depth > 0:
            finer = _nearest_in_same_jaw(clouds_by_level[depth - 1], clouds, POOLED_POINTS)
        coarser = np.empty(0, int)
        if depth + 1 < len(clouds_by_level):
            coarser = _nearest_in_same_jaw(clouds_by_level[depth + 1], clouds, 1).flatten()
        levels.append(LevelArrays(concatenated(clouds), [len(cloud) for cloud in clouds], neighbours, finer, coarser))
    return levels


def concatenated(arrays: Sequence[Array]) -> Array:
    """Joins an array for each jaw into one of float32."""
    return np.concatenate(arrays, dtype=np.float32)


def _nearest_in_same_jaw(among: Sequence[Array], to: Sequence[Array], count: int) -> Array:
    """Does `nearest_points` for each jaw, and returns indices into the concatenation of `among`."""
    indices = []
    first_index = 0
    for candidates, points in zip(among, to, strict=True):
        indices.append(nearest_points(candidates, points, count) + first_index)
        first_index += len(candidates)
    return np.concatenate(indices)


class TeethNetwork(nn.Module):
    """A U-Net of edge convolutions, with attention at its bottom. `levels` are the channels of each level.

    `graph` says how neighbours are chosen on the way down. The finest level, which only has to find creases, and the
    way up always use the fixed graph.
    """

    def __init__(self, levels: Sequence[int], graph: Graph) -> None:
        super().__init__()
        finest = levels[0]
        coarsest = levels[-1]
        # These two describe the surface at each point.
        self.edge = nn.Sequential(nn.Linear(EDGE_INPUTS, EDGE_FEATURES), nn.ReLU(inplace=True))
        self.first = pointwise(EDGE_FEATURES + POINT_INPUTS, finest)

        # On the way down, `located` tells each coarser point where it is.
        self.located = nn.ModuleList(nn.Linear(3, width) for width in levels[1:])
        self.down = nn.ModuleList(pointwise(fine, coarse) for fine, coarse in pairwise(levels))
        self.blocks = nn.ModuleList()
        for depth, (width, count) in enumerate(zip(levels, BLOCK_COUNTS, strict=True)):
            level_graph = Graph.FIXED if depth == 0 else graph
            self.blocks.append(nn.ModuleList(EdgeConvolution(width, level_graph) for _ in range(count)))

        # A tooth's number depends on all the others, so the coarsest points all attend to one another.
        self.whole = nn.Sequential()
        for _ in range(ATTENTION_LAYERS):
            self.whole.append(
                nn.TransformerEncoderLayer(
                    coarsest, ATTENTION_HEADS, dim_feedforward=2 * coarsest, dropout=0.0, norm_first=True
                )
            )

        self.up = nn.ModuleList(pointwise(coarse, fine) for fine, coarse in pairwise(levels))
        self.refine = nn.ModuleList(EdgeConvolution(width, Graph.FIXED) for width in levels[:-1])
        self.last = nn.Sequential(pointwise(finest, 2 * finest), nn.Linear(2 * finest, sum(OUTPUT_SIZES)))

    def forward(self, levels: list[Level], normals: Tensor) -> TeethPrediction:
        """Labels the points of the finest level, whose normals are given."""
        by_level = self._encode(levels, self._surface_features(levels[0], normals))
        features = torch.cat([self.whole(jaw) for jaw in by_level[-1].split(levels[-1].counts)])

        for depth in reversed(range(len(levels) - 1)):
            level = levels[depth]
            features = by_level[depth] + self.up[depth](features).index_select(0, level.coarser)
            features = self.refine[depth](features, level.points / SPACINGS_MM[depth], level.neighbours, level.counts)

        return TeethPrediction.of_outputs(self.last(features))

    def _encode(self, levels: list[Level], features: Tensor) -> list[Tensor]:
        """Goes down from the finest level's features, and returns those of every level."""
        by_level = []
        for depth, level in enumerate(levels):
            if depth > 0:
                pooled = self.down[depth - 1](max_over_neighbours(features, level.finer))
                features = pooled + self.located[depth - 1](level.points / POSITION_UNIT_MM)
            for block in self.blocks[depth].children():
                features = block(features, level.points / SPACINGS_MM[depth], level.neighbours, level.counts)
            by_level.append(features)
        return by_level

    def _surface_features(self, level: Level, normals: Tensor) -> Tensor:
        """Describes each point by how the surface bends toward its neighbours, which is what tells a crease."""
        neighbours = level.neighbours[:, 1:]
        steps = (level.points[neighbours] - level.points[:, None]) / SPACINGS_MM[0]
        turns = normals[neighbours] - normals[:, None]
        rises = (steps * normals[:, None]).sum(dim=2, keepdim=True)  # above the point's tangent plane
        bends = (steps * turns).sum(dim=2, keepdim=True)  # below zero in a crease
        edges = self.edge(torch.cat([steps, TURN_GAIN * turns, RISE_GAIN * rises, BEND_GAIN * bends], dim=2))

        heights = level.points[:, 1:2] / HEIGHT_UNIT_MM
        point_inputs = torch.cat([edges.mean(dim=1), normals, heights], dim=1)
        return torch.as_tensor(self.first(point_inputs))
