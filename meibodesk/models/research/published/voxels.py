"""VoxelNet for teeth, which finds each as a box: chapter 4 of Wang's dissertation, after Zhou and Tuzel, 2018.

Edge convolutions, with or without spatial transformers, describe the points before they are sorted into voxels. As in
the chapter, a transformer changes a point's features, and never its voxel. Boxes lie along the axes of the standard
pose, and lengths are millimetres. The layers' names are in model files.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from meibodesk.formats.model_files import Graph
from meibodesk.jaws.numbering import PLACES
from meibodesk.models.core.unet import UNet
from meibodesk.models.teeth.edge_convolution import EdgeConvolution, pointwise
from meibodesk.models.teeth.network import (
    HEIGHT_UNIT_MM,
    POINT_INPUTS,
    POSITION_UNIT_MM,
    SPACINGS_MM,
    Level,
    TeethPrediction,
)

# The channels of the points and of the voxels, and those at each level of the U-Net that proposes boxes.
VOXEL_WIDTHS: dict[str, tuple[int, ...]] = {"encoders": (32, 32), "proposer": (48, 64, 96, 128)}
EDGE_LAYERS = 2
EDGE_LEVEL = 1  # the points of the finest level would take four times as long

# The grid is centred on the jaw from above. A point beyond it joins the nearest voxel.
GRID_SIDE = 64
GRID_LAYERS = 8
VOXEL_MM = (1.5, 2.5, 1.5)  # along x, y and z
GRID_BOTTOM_MM = -17

ANCHOR_MM = 8  # a box is given by how it differs from a cube of this side, around its cell and this far down:
ANCHOR_HEIGHT_MM = -4
MAX_LOG_SIZE = 2
CONTEXT_FEATURES = 16  # that each cell hands back to its points
PROPOSAL_SIZES = (1, 3, 3, PLACES, 1, CONTEXT_FEATURES)  # a score, a middle, a size, the place, the jaw, the context

MIN_SCORE_LOGIT = -0.5
MIN_MIDDLE_DISTANCE_MM = 3.0  # a box that is nearer than this to a likelier one is of the same tooth
BOX_REACH = 1.25  # a point is gum unless it lies within so many times some box's size
GUM_LOGIT = -10.0


class Boxes(NamedTuple):
    """Boxes of teeth. All fields have the same leading axes, such as (boxes,) or (jaws, cells)."""

    scores: Tensor  # the logit that it is a tooth's
    middles: Tensor
    sizes: Tensor
    places: Tensor  # the logits of the tooth's place along the arch
    upper: Tensor  # the logit that it is an upper tooth

    def chosen(self, index: Tensor | int) -> "Boxes":
        return Boxes(*(field[index] for field in self))


class Proposals(NamedTuple):
    """What the network makes of a batch of jaws."""

    anchors: Tensor  # (jaws, cells, 3): the middle of each cell's anchor
    boxes: Boxes  # one for each cell
    tooth: Tensor  # for each point, the logit that it is on a tooth


class VoxelDetector(nn.Module):
    """Encodes the points of each voxel, convolves the voxels down to a view from above, and proposes boxes on that.

    A box does not say where the gum line runs, so a head of MeiboDesk's own tells that for each point.
    """

    def __init__(self, encoders: Sequence[int], proposer: Sequence[int], graph: Graph) -> None:
        super().__init__()
        of_points, of_voxels = encoders
        self.first = pointwise(POINT_INPUTS, of_points)
        self.edges = nn.ModuleList(EdgeConvolution(of_points, graph) for _ in range(EDGE_LAYERS))
        # Each sees a point beside a summary of its voxel: the step to its centroid, and then its greatest features.
        self.first_encoder = pointwise(2 * of_points + 3, of_voxels)
        self.second_encoder = pointwise(2 * of_voxels, of_voxels)
        self.middle = nn.Sequential(_halving_height(of_voxels), _halving_height(of_voxels))
        self.proposer = UNet(proposer, sum(PROPOSAL_SIZES), inputs=of_voxels * GRID_LAYERS // 4 + 2)
        self.gum_line = nn.Sequential(pointwise(2 * of_voxels + CONTEXT_FEATURES, 64), nn.Linear(64, 1))

    def forward(self, levels: list[Level], normals: Tensor) -> TeethPrediction:
        """Labels the points of one jaw, each by the box that it lies deepest in."""
        points = levels[0].points
        proposals = self.propose(levels, normals)
        boxes = likely_boxes(proposals.boxes.chosen(0))
        offsets = 2 * (boxes.middles - points[:, None]) / boxes.sizes  # 1 at a box's side
        own = boxes.chosen(offsets.norm(dim=2).argmin(dim=1))
        is_in_a_box = (offsets.abs().amax(dim=2) < BOX_REACH).any(dim=1) & (own.scores > MIN_SCORE_LOGIT)
        tooth = torch.where(is_in_a_box, proposals.tooth, GUM_LOGIT)
        return TeethPrediction(tooth, own.upper, own.places, to_middle=own.middles - points)

    def propose(self, levels: list[Level], normals: Tensor) -> Proposals:
        """Proposes a box at each cell of the view from above, for the points of the finest level."""
        level = levels[0]
        jaw_count = len(level.counts)
        jaw_of_point = level.jaw_of_point()
        corners = _grid_corners(level)
        steps = (level.points - corners[jaw_of_point]) / level.points.new_tensor(VOXEL_MM)
        x, y, z = steps.floor().long().clamp(min=0).T
        cells = (jaw_of_point * GRID_SIDE + x.clamp(max=GRID_SIDE - 1)) * GRID_SIDE + z.clamp(max=GRID_SIDE - 1)
        occupied, voxels = (cells * GRID_LAYERS + y.clamp(max=GRID_LAYERS - 1)).unique(return_inverse=True)

        def over_voxels(values: Tensor, reduction: str) -> Tensor:
            return _pooled(values, voxels, len(occupied), reduction)

        to_centroid = over_voxels(steps, "mean")[voxels] - steps
        features = self.first_encoder(torch.cat([self._describe_points(levels, normals), to_centroid], dim=1))
        features = self.second_encoder(torch.cat([features, over_voxels(features, "amax")[voxels]], dim=1))
        of_voxels = over_voxels(features, "amax")

        grid = of_voxels.new_zeros(jaw_count * GRID_SIDE**2 * GRID_LAYERS, of_voxels.shape[1])
        grid = grid.index_add(0, occupied, of_voxels).view(jaw_count, GRID_SIDE, GRID_SIDE, GRID_LAYERS, -1)
        from_above = self.middle(grid.permute(0, 4, 3, 1, 2)).flatten(1, 2)
        anchors = _anchors(corners)
        positions = anchors[..., ::2].mT.unflatten(2, (GRID_SIDE, GRID_SIDE)) / POSITION_UNIT_MM
        outputs = self.proposer(torch.cat([from_above, positions], dim=1)).flatten(2).mT
        scores, shifts, log_sizes, places, upper, context = outputs.split(PROPOSAL_SIZES, dim=2)
        sizes = ANCHOR_MM * log_sizes.clamp(-MAX_LOG_SIZE, MAX_LOG_SIZE).exp()
        boxes = Boxes(scores[..., 0], anchors + ANCHOR_MM / 2 * shifts, sizes, places, upper[..., 0])

        tooth = self.gum_line(torch.cat([features, of_voxels[voxels], context.flatten(0, 1)[cells]], dim=1))
        return Proposals(anchors, boxes, tooth[:, 0])

    def _describe_points(self, levels: list[Level], normals: Tensor) -> Tensor:
        """Returns each point's own features, beside those that the edge convolutions give its surroundings."""
        own = self.first(torch.cat([normals, levels[0].points[:, 1:2] / HEIGHT_UNIT_MM], dim=1))
        coarse = levels[EDGE_LEVEL]
        features = own[coarse.finer].mean(dim=1)
        for layer in self.edges:
            features = layer(features, coarse.points / SPACINGS_MM[EDGE_LEVEL], coarse.neighbours, coarse.counts)
        return torch.cat([own, features[levels[0].coarser]], dim=1)


def likely_boxes(boxes: Boxes) -> Boxes:
    """Returns one box for each tooth, of those proposed for one jaw. The likeliest is kept however unlikely it is."""
    boxes = boxes.chosen((boxes.scores > MIN_SCORE_LOGIT) | (boxes.scores == boxes.scores.max()))
    boxes = boxes.chosen(boxes.scores.argsort(descending=True))
    is_near = torch.cdist(boxes.middles[:, ::2], boxes.middles[:, ::2]) < MIN_MIDDLE_DISTANCE_MM
    return boxes.chosen(~is_near.triu(diagonal=1).any(dim=0))


def _halving_height(channels: int) -> nn.Sequential:
    convolution = nn.Conv3d(channels, channels, kernel_size=3, stride=(2, 1, 1), padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm3d(channels), nn.ReLU(inplace=True))


def _pooled(values: Tensor, groups: Tensor, group_count: int, reduction: str) -> Tensor:
    """Returns the "mean" or the "amax" of the rows in each group."""
    empty = values.new_zeros(group_count, values.shape[1])
    return empty.scatter_reduce(0, groups[:, None].expand_as(values), values, reduction, include_self=False)


def _grid_corners(level: Level) -> Tensor:
    """Returns the lowest x, y and z of each jaw's grid."""
    middles = torch.stack([(jaw.amin(dim=0) + jaw.amax(dim=0)) / 2 for jaw in level.points.split(level.counts)])
    corners = middles - middles.new_tensor(VOXEL_MM) * GRID_SIDE / 2
    corners[:, 1] = GRID_BOTTOM_MM
    return corners


def _anchors(corners: Tensor) -> Tensor:
    """Returns the middle of the anchor at each cell of each grid, in the shape (jaws, cells, 3)."""
    along_side = (torch.arange(GRID_SIDE, device=corners.device) + 0.5) * VOXEL_MM[0]
    x, z = torch.cartesian_prod(along_side, along_side).T
    y = torch.full_like(x, ANCHOR_HEIGHT_MM - GRID_BOTTOM_MM)
    return corners[:, None] + torch.stack([x, y, z], dim=1)


def true_boxes(level: Level, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the middles and the sizes of each jaw's teeth, as (jaws, `PLACES`, 3). An absent one has no size."""
    jaw_count = len(level.counts)
    groups = level.jaw_of_point() * (1 + PLACES) + labels
    bounds = _pooled(torch.cat([level.points, -level.points], dim=1), groups, jaw_count * (1 + PLACES), "amax")
    highest, lowest_negated = bounds.unflatten(0, (jaw_count, -1))[:, 1:].chunk(2, dim=2)
    return (highest - lowest_negated) / 2, highest + lowest_negated
