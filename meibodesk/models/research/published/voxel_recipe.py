"""Training the voxel detector: which cells hold a tooth's middle, that tooth's box and place, and the gum line."""

import torch
from torch import Tensor
from torch.nn import functional

from meibodesk.jaws.numbering import GUM
from meibodesk.models.research.published.voxels import VoxelDetector, true_boxes
from meibodesk.models.teeth.network import Level
from meibodesk.models.teeth.recipe import GUM_LINE_LOSS_WEIGHT, UPPER_OR_LOWER_LOSS_WEIGHT, Targets, TeethRecipe

# From above, a cell this near a tooth's middle must find it, and one beyond the second distance must not.
FINDING_WITHIN_MM = 1.8
SILENT_BEYOND_MM = 2.8
ABSENT_TOOTH_MM = 1000.0
BOX_LOSS_WEIGHT = 0.3
BOX_QUADRATIC_BELOW_MM = 0.5


class VoxelRecipe(TeethRecipe):
    """Trains a `VoxelDetector` from new weights, on the same views as any network for teeth."""

    network: VoxelDetector
    learning_rate = 3e-3

    def losses(self, levels: list[Level], normals: Tensor, targets: Targets) -> dict[str, Tensor]:
        anchors, boxes, tooth = self.network.propose(levels, normals)
        middles, sizes = true_boxes(levels[0], targets.labels)
        is_absent = sizes.amin(dim=2) == 0
        distances = torch.cdist(anchors[..., ::2], middles[..., ::2]).masked_fill(is_absent[:, None], ABSENT_TOOTH_MM)
        distances, places = distances.min(dim=2)
        must_find = distances < FINDING_WITHIN_MM
        is_judged = must_find | (distances > SILENT_BEYOND_MM)

        def over_finding_cells(values: Tensor, chosen: Tensor = must_find) -> Tensor:
            return (values * chosen).sum() / must_find.sum().clamp(min=1)

        true = torch.cat([middles, sizes], dim=2).take_along_dim(places[..., None], dim=1)
        proposed = torch.cat([boxes.middles, boxes.sizes], dim=2)
        box_errors = functional.smooth_l1_loss(proposed, true, reduction="none", beta=BOX_QUADRATIC_BELOW_MM)
        is_upper = torch.stack([of_jaw[0] for of_jaw in targets.is_upper.split(levels[0].counts)])
        return {
            "finding": over_finding_cells(_surprise(boxes.scores, must_find), is_judged),
            "boxes": BOX_LOSS_WEIGHT * over_finding_cells(box_errors.sum(dim=2)),
            "numbers": over_finding_cells(functional.cross_entropy(boxes.places.mT, places, reduction="none")),
            "jaw": UPPER_OR_LOWER_LOSS_WEIGHT * over_finding_cells(_surprise(boxes.upper, is_upper[:, None])),
            "gum line": GUM_LINE_LOSS_WEIGHT * _surprise(tooth, targets.labels != GUM).mean(),
        }


def _surprise(logits: Tensor, truth: Tensor) -> Tensor:
    """Returns the cross-entropy of each logit."""
    return functional.binary_cross_entropy_with_logits(logits, truth.float().expand_as(logits), reduction="none")
