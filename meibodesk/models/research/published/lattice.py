"""SplatNet for teeth, with and without spatial transformers: chapter 4 of Wang's dissertation, after Su et al., 2018.

A layer spreads the points' features onto a permutohedral lattice, convolves them there, and reads them back. That
lattice is a grid of cubes, sheared along its diagonal, in which each cube is cut into six tetrahedra.

The points of a batch's jaws lie one after another along axis 0. The layers' names are in model files.
"""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from meibodesk.formats.model_files import Graph
from meibodesk.models.teeth.edge_convolution import GRAPHS, SpatialTransformer, pointwise
from meibodesk.models.teeth.network import OUTPUT_SIZES, POSITION_UNIT_MM, Level, TeethPrediction

# The channels of the first pointwise layer, and then of each layer on a lattice.
LATTICE_WIDTHS: dict[str, tuple[int, ...]] = {"layers": (24, 32, 48, 64, 64, 64)}
FINEST_CELL_MM = 1.6  # each further layer's cells are twice as large
HEAD_WIDTH = 128
POINT_INPUTS = 6  # a normal and a position

SHEAR = 1 / 3  # so much of the sum of a point's coordinates is added to each, which makes the tetrahedra nearly regular
# A vertex is named by one number, whose digits to this base are its jaw and its three coordinates on the grid.
KEY_BASE = 4096
AXIS_STEPS = (KEY_BASE**2, KEY_BASE, 1)
_FORWARD_STEPS = [x * AXIS_STEPS[0] + y * AXIS_STEPS[1] + z * AXIS_STEPS[2] for x, y, z in product((0, 1), repeat=3)]
# From a vertex's key to its own, and to those of the 14 vertices that share an edge with it.
NEIGHBOUR_STEPS = (*_FORWARD_STEPS, *(-step for step in _FORWARD_STEPS[1:]))
MIN_VERTEX_WEIGHT = 1e-3  # keeps a vertex that its points barely touch from dividing by 0


class Lattice(NamedTuple):
    """The vertices of those tetrahedra that hold a point."""

    corners: Tensor  # (points, 4): the vertices around each point
    weights: Tensor  # (points, 4): its barycentric coordinates, through which a transformer gets its gradient
    neighbours: Tensor  # (vertices, `NEIGHBOUR_STEPS`); one past the last vertex stands for any that holds no point

    @classmethod
    def of(cls, positions: Tensor, jaw_of_point: Tensor) -> "Lattice":
        """Builds the lattice around positions, which are in units of its cells. No two jaws share a vertex."""
        limit = KEY_BASE // 2 - 2
        sheared = (positions + SHEAR * positions.sum(dim=1, keepdim=True)).nan_to_num().clamp(-limit, limit)
        cubes = sheared.detach().floor()
        # The way through a cube along a point's largest coordinate first, and its smallest last, passes its corners.
        fractions, axes = (sheared - cubes).sort(dim=1, descending=True)
        weights = functional.pad(fractions, (1, 0), value=1) - functional.pad(fractions, (0, 1))
        axis_steps = axes.new_tensor(AXIS_STEPS)
        first_keys = jaw_of_point * KEY_BASE**3 + ((cubes.long() + KEY_BASE // 2) * axis_steps).sum(dim=1)
        keys = torch.cat([first_keys[:, None], axis_steps[axes]], dim=1).cumsum(dim=1)

        vertices, corners = keys.unique(return_inverse=True)
        wanted = vertices[:, None] + vertices.new_tensor(NEIGHBOUR_STEPS)
        found = torch.searchsorted(vertices, wanted).clamp(max=len(vertices) - 1)
        return cls(corners, weights, torch.where(vertices[found] == wanted, found, len(vertices)))

    def splat(self, features: Tensor) -> Tensor:
        """Returns, for each vertex, the weighted mean of its points' features."""
        with_ones = functional.pad(features, (0, 1), value=1)
        sums = with_ones.new_zeros(len(self.neighbours), with_ones.shape[1])
        for corners, weights in zip(self.corners.T, self.weights.T, strict=True):
            sums = sums.index_add(0, corners, with_ones * weights[:, None])
        return sums[:, :-1] / (sums[:, -1:] + MIN_VERTEX_WEIGHT)

    def around_each_vertex(self, of_vertices: Tensor) -> Tensor:
        """Returns a row for each vertex, with its own features and its neighbours' side by side."""
        padded = functional.pad(of_vertices, (0, 0, 0, 1))
        return padded.index_select(0, self.neighbours.flatten()).view(len(self.neighbours), -1)

    def slice(self, of_vertices: Tensor) -> Tensor:
        """Returns the vertices' features, interpolated at each point."""
        at_corners = of_vertices.index_select(0, self.corners.flatten()).view(*self.corners.shape, -1)
        return (at_corners * self.weights[..., None]).sum(dim=1)


class BilateralConvolution(nn.Module):
    """A convolution on one lattice or, with a transformer, on one for each of its ways of moving the points.

    Each lattice gives a share of the outputs, so the layer has as many weights either way.
    """

    def __init__(self, inputs: int, outputs: int, graph: Graph) -> None:
        super().__init__()
        self.transformer = None if graph is Graph.FIXED else SpatialTransformer(graph, inputs)
        count = 1 if graph is Graph.FIXED else GRAPHS
        self.kernels = nn.ModuleList(
            nn.Linear(len(NEIGHBOUR_STEPS) * inputs, outputs // count, bias=False) for _ in range(count)
        )
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, features: Tensor, positions: Tensor, jaw_of_point: Tensor) -> Tensor:
        moved = positions[None] if self.transformer is None else self.transformer(positions, features)
        outputs = []
        for kernel, of_lattice in zip(self.kernels, moved, strict=True):
            lattice = Lattice.of(of_lattice, jaw_of_point)
            outputs.append(lattice.slice(kernel(lattice.around_each_vertex(lattice.splat(features)))))
        return torch.relu(self.norm(torch.cat(outputs, dim=1)))


class LatticeNetwork(nn.Module):
    """Convolves on ever coarser lattices, and labels each point by what all the layers made of it."""

    def __init__(self, layers: Sequence[int], graph: Graph) -> None:
        super().__init__()
        self.first = pointwise(POINT_INPUTS, layers[0])
        self.layers = nn.ModuleList(BilateralConvolution(before, after, graph) for before, after in pairwise(layers))
        self.last = nn.Sequential(pointwise(sum(layers), HEAD_WIDTH), nn.Linear(HEAD_WIDTH, sum(OUTPUT_SIZES)))

    def forward(self, levels: list[Level], normals: Tensor) -> TeethPrediction:
        """Labels the points of the finest level, whose normals are given. It uses no other level."""
        points = levels[0].points
        jaw_of_point = levels[0].jaw_of_point()
        by_layer = [self.first(torch.cat([normals, points / POSITION_UNIT_MM], dim=1))]
        for depth, layer in enumerate(self.layers):
            by_layer.append(layer(by_layer[-1], points / (FINEST_CELL_MM * 2**depth), jaw_of_point))
        return TeethPrediction.of_outputs(self.last(torch.cat(by_layer, dim=1)))
