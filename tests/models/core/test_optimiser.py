"""The direction and size of Muon's step. The trainer's tests cover training with it."""

import pytest
import torch

from meibodesk.models.core.optimiser import Optimiser, orthogonalised


@pytest.mark.parametrize(("rows", "columns"), [(8, 72), (16, 9)])
def test_muons_step_is_about_as_long_in_every_direction(rows, columns):
    noise = torch.randn(rows, columns, generator=torch.Generator().manual_seed(0))
    uneven_gradient = noise * torch.logspace(0, -1.5, rows)[:, None]
    lengths = torch.linalg.svdvals(orthogonalised(uneven_gradient))
    assert 0.6 < lengths.min() < lengths.max() < 1.25


def test_a_step_turns_an_orthogonal_filter_as_far_as_a_free_one_that_has_grown():
    def kernel_after_a_step(filter_length, orthogonal):
        torch.manual_seed(0)
        layer = torch.nn.Conv2d(8, 8, 3)
        torch.nn.init.orthogonal_(layer.weight, gain=filter_length)
        layer.weight.grad = torch.randn_like(layer.weight)
        Optimiser(layer, weight_decay=0, muon=True, orthogonal=orthogonal).step()
        return layer.weight / filter_length

    free = kernel_after_a_step(4, orthogonal=False)
    assert torch.allclose(kernel_after_a_step(1, orthogonal=True), free, atol=1e-6)
    assert not torch.allclose(kernel_after_a_step(1, orthogonal=False), free, atol=1e-6)
