"""Edge convolutions on points, whose neighbours are fixed or are chosen by learned spatial transformers.

They follow chapter 4 of Wang, *Structure-Aware Representation Learning*, 2023. The points of a batch's clouds lie one
after another along axis 0, so features are of shape (points, channels). The layers' names are in model files.
"""

from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from meibodesk.formats.model_files import Graph
from meibodesk.models.core.neighbours import nearest_in_clouds

GRAPHS = 4  # of neighbours in each layer
NEIGHBOURS = 10

AFFINE_INITIAL_STD = 0.25
PERSPECTIVE_INITIAL_STD = 0.05
COORDINATE_WEIGHTS_INITIAL_STD = 0.3
MIN_HOMOGENEOUS_DIVISOR = 0.3  # keeps a projective transform from throwing points to infinity
DEFORMATION_GAIN = 0.3


def pointwise(inputs: int, outputs: int) -> nn.Sequential:
    """Returns a layer that works on each point alone."""
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU(inplace=True))


def max_over_neighbours(features: Tensor, neighbours: Tensor) -> Tensor:
    """Returns `features[neighbours].max(dim=1).values`, where each row of `neighbours` has some points' indices.

    Pooling finds the winners four times as fast as `max` or `embedding_bag`, and only they need a gradient.
    """
    rows, count = neighbours.shape
    with torch.no_grad():
        gathered = features.index_select(0, neighbours.flatten())
        as_picture = gathered.view(1, rows, count, -1).permute(0, 3, 1, 2)
        _, indices = functional.max_pool2d(as_picture, kernel_size=(1, count), return_indices=True)
        winners = indices[0, :, :, 0].T  # by row and channel, as indices into the flattened `neighbours`
    return features.gather(0, neighbours.flatten()[winners])


class SpatialTransformer(nn.Module):
    """Moves the points in `GRAPHS` learned ways, so that each way gives a point other neighbours.

    An affine transformer multiplies the points by a matrix. A projective one then divides by a linear function of
    them, and a deformable one adds a linear function of their features.
    """

    def __init__(self, graph: Graph, channels: int) -> None:
        super().__init__()
        # Each matrix starts near the identity. Many random ones would flatten the cloud and join unrelated points.
        self.affine = nn.Parameter(torch.eye(3) + AFFINE_INITIAL_STD * torch.randn(GRAPHS, 3, 3))
        self.perspective: nn.Parameter | None = None
        self.deformation: nn.Parameter | None = None
        if graph is Graph.PROJECTIVE:
            self.perspective = nn.Parameter(PERSPECTIVE_INITIAL_STD * torch.randn(GRAPHS, 3, 1))
        if graph is Graph.DEFORMABLE:
            self.deformation = nn.Parameter(torch.zeros(GRAPHS, channels, 3))

    def forward(self, points: Tensor, features: Tensor) -> Tensor:
        """Returns coordinates of shape (`GRAPHS`, points, 3)."""
        # Each matrix is scaled to the identity's norm, so that the cloud keeps about its size.
        matrices = self.affine * 3**0.5 / torch.linalg.matrix_norm(self.affine, keepdim=True)
        moved: Tensor = points @ matrices
        if self.perspective is not None:
            divisors = 1 + (points / points.abs().max()) @ self.perspective
            moved = moved / divisors.clamp(min=MIN_HOMOGENEOUS_DIVISOR)
        if self.deformation is not None:
            moved = moved + DEFORMATION_GAIN * features @ self.deformation
        return moved


class EdgeConvolution(nn.Module):
    """A residual block in which each point learns the greatest difference of its neighbours from itself.

    The edge function is linear in the features and the coordinates. So it is worked out once for each point, and an
    edge's value is the difference between those of its two ends. Each graph has its own share of the channels.
    """

    def __init__(self, channels: int, graph: Graph) -> None:
        super().__init__()
        self.transformer = None if graph is Graph.FIXED else SpatialTransformer(graph, channels)
        # These two are the edge function's weights, on the features and on each graph's coordinates.
        self.of_features = nn.Linear(channels, channels, bias=False)
        self.of_places = nn.Parameter(COORDINATE_WEIGHTS_INITIAL_STD * torch.randn(GRAPHS, 3, channels // GRAPHS))
        self.norm = nn.BatchNorm1d(channels)
        self.mix = nn.Sequential(pointwise(channels, 2 * channels), nn.Linear(2 * channels, channels))

    def forward(self, features: Tensor, points: Tensor, fixed_neighbours: Tensor, counts: list[int]) -> Tensor:
        """Returns new features. `counts` say how many of the points belong to each cloud.

        `fixed_neighbours` has a row of indices for each point. Only a layer with no transformer uses it.
        """
        values = self.of_features(features)
        if self.transformer is None:
            values = values.addmm(points, self.of_places.transpose(0, 1).flatten(1))
            maxima = max_over_neighbours(values, fixed_neighbours)
        else:
            # Choosing neighbours has no gradient. The transformer is learned because its result enters the values too.
            coordinates = self.transformer(points, features)
            values = values + (coordinates @ self.of_places).transpose(0, 1).flatten(1)
            maxima = _max_in_each_graph(values, coordinates, counts)
        features = features + self.norm(maxima - values)
        return torch.as_tensor(features + self.mix(features))


def _max_in_each_graph(values: Tensor, coordinates: Tensor, counts: list[int]) -> Tensor:
    """Takes each graph's share of the channels over the neighbours that a point has in that graph's coordinates."""
    neighbours = torch.stack([_neighbours_within_clouds(of_graph, counts) for of_graph in coordinates], dim=1)
    # All graphs are done at once, with a row for each point and graph: row = GRAPHS * point + graph.
    graphs = torch.arange(GRAPHS, device=neighbours.device)[:, None]
    neighbour_rows = (GRAPHS * neighbours + graphs).flatten(0, 1)
    return max_over_neighbours(values.view(len(neighbour_rows), -1), neighbour_rows).view_as(values)


def _neighbours_within_clouds(points: Tensor, counts: list[int]) -> Tensor:
    """Returns the indices of each point's nearest points in its own cloud, in the shape (points, `NEIGHBOURS`)."""
    clouds = points.detach().nan_to_num().split(counts)
    first_indices = accumulate(counts, initial=0)
    within_clouds = nearest_in_clouds(clouds, clouds, NEIGHBOURS)
    return torch.cat([indices + first for indices, first in zip(within_clouds, first_indices, strict=False)])
