"""The voxel detector's boxes."""

import torch

from meibodesk.jaws.numbering import PLACES
from meibodesk.models.research.published.voxels import Boxes, likely_boxes, true_boxes
from meibodesk.models.teeth.network import Level


def test_a_tooths_box_is_that_of_its_points_in_its_own_jaw():
    points = torch.tensor([[1.0, -2, 3], [5, -8, 4], [90, 90, 90], [-7, -7, -7], [-5, -6, -1]])
    middles, sizes = true_boxes(Level(points, [3, 2], None, None, None), labels=torch.tensor([3, 3, 0, 3, 3]))
    assert middles[:, 2].tolist() == [[3, -5, 3.5], [-6, -6.5, -4]]
    assert sizes[:, 2].tolist() == [[4, 6, 1], [2, 1, 6]]
    assert sizes.any(dim=2).sum() == 2


def test_of_boxes_on_one_tooth_the_likeliest_is_kept():
    scores = torch.tensor([1.0, 3, 2, -4])
    middles = torch.tensor([[0.0, 0, 0], [1, 5, 1], [6, 0, 0], [20, 0, 0]])
    boxes = Boxes(scores, middles, torch.ones(4, 3), torch.zeros(4, PLACES), torch.zeros(4))
    assert likely_boxes(boxes).scores.tolist() == [3, 2]
