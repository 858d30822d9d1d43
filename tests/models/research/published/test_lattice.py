"""The permutohedral lattice, and the convolution on it."""

import torch

from meibodesk.formats.model_files import Graph
from meibodesk.models.research.published.lattice import BilateralConvolution, Lattice


def random_points(count):
    torch.manual_seed(0)
    return 3 * torch.randn(count, 3)


def test_each_point_is_a_mean_of_four_corners_that_are_all_neighbours():
    lattice = Lattice.of(random_points(200), torch.zeros(200, dtype=torch.long))
    assert (lattice.weights >= 0).all()
    assert lattice.weights.sum(dim=1).allclose(torch.ones(200))
    for corners in lattice.corners.tolist():
        assert all(set(corners) <= set(lattice.neighbours[corner].tolist()) for corner in corners)


def test_what_is_read_from_the_lattice_has_no_jump_between_its_cells():
    along = torch.linspace(-2, 2, 4001)[:, None] * torch.tensor([1, -0.7, 0.3]) + 0.1
    lattice = Lattice.of(along, torch.zeros(len(along), dtype=torch.long))
    values = lattice.slice(random_points(len(lattice.neighbours)))
    assert values.std() > 1
    assert values.diff(dim=0).abs().max() < 0.05


def test_a_transformer_is_learned_and_joins_no_two_jaws():
    points = random_points(60)
    features = torch.randn(60, 8, requires_grad=True)
    layer = BilateralConvolution(8, 8, Graph.DEFORMABLE).eval()
    layer(features, points, (torch.arange(60) >= 40).long())[:40].square().sum().backward()
    assert all(weights.grad.any() for weights in layer.transformer.parameters())
    assert features.grad[:40].any()
    assert not features.grad[40:].any()
