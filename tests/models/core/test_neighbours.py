"""The search that a GPU makes for neighbours finds what the tree does."""

import torch

from meibodesk.models.core.neighbours import by_every_distance, nearest_in_clouds


def test_measuring_every_distance_finds_the_trees_neighbours_in_clouds_of_different_sizes():
    torch.manual_seed(0)
    among = [10 * torch.randn(count, 3) for count in (40, 7, 90)]
    to = [10 * torch.randn(count, 3) for count in (5, 60, 30)]
    for quick, plain in zip(by_every_distance(among, to, 6), nearest_in_clouds(among, to, 6), strict=True):
        assert quick.equal(plain)
