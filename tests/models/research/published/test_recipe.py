"""The discriminative loss, on a known answer."""

import pytest
import torch

from meibodesk.models.research.published.recipe import discriminative_loss


def test_the_discriminative_loss_has_its_margins():
    in_glands = torch.tensor([[[[1, 1, 0, 0]], [[0, 0, 0, 0]], [[0, 0, 1, 0]]]]).bool()
    embeddings = torch.tensor([[[[-1.0, 1, 2, 50]]]])
    pull = 0.5**2 / 2  # each pixel of the first of two glands is 0.5 past its margin
    push = 1**2  # the means, 0 and 2, are 1 short of their margin
    toward_origin = 1e-3  # and are on average 1 from the origin
    assert discriminative_loss(embeddings, in_glands).item() == pytest.approx(pull + push + toward_origin)
