"""PSPNet's pooling is torch's own, so that a model that was trained with either draws alike."""

import pytest
import torch

from meibodesk.models.research.published.networks import PYRAMID_BINS, GridMeans


@pytest.mark.parametrize("bins", PYRAMID_BINS)
def test_the_means_are_those_of_adaptive_pooling(bins):
    features = torch.rand(2, 3, 50, 7, generator=torch.Generator().manual_seed(0))
    assert GridMeans(bins)(features).allclose(torch.nn.AdaptiveAvgPool2d(bins)(features), atol=1e-6)
