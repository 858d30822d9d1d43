"""The pretend device catches planted faults of each kind."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.nn import functional

from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.models.teeth import edge_convolution
from meibodesk.models.teeth.model import TeethModel
from tests.pretend_gpu.device import PRETEND
from tests.support.synthetic_jaws import lifelike_jaw


def on_another_thread(picture):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(picture.relu).result()


FAULTS = {
    "two devices": lambda picture: picture + torch.ones(5),
    "numpy": lambda picture: picture.numpy(),
    "float64": lambda picture: picture.double(),
    "no take": lambda picture: picture.take(picture.long()),
    "divide": lambda picture: functional.adaptive_avg_pool2d(picture, 2),
    "one thread": on_another_thread,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_refused(cause):
    with pytest.raises(AssertionError, match=cause):
        FAULTS[cause](torch.ones(1, 1, 5, 5, device=PRETEND))


def test_a_fault_deep_in_a_model_is_not_hidden_by_the_fallback(monkeypatch):
    monkeypatch.setattr(edge_convolution, "max_over_neighbours", lambda features, rows: features.take(rows))
    with pytest.raises(AssertionError, match="MPS has no take"):
        TeethModel.load(shipped_model(Task.TEETH), PRETEND).label(lifelike_jaw(0)[0])
