"""These tests run on a pretend GPU, in a process that `tests/models/test_on_a_gpu.py` starts."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch

from meibodesk import device_reports
from meibodesk.models.core import devices
from tests.pretend_gpu import device
from tests.workflows.training.conftest import few_examples, few_subjects, lids_and_a_jaw, one_second_a_step, train  # noqa: F401


@pytest.fixture(autouse=True)
def card(monkeypatch):
    """Makes "auto" find the pretend device, and gives its state."""
    monkeypatch.setattr(device, "state", device.State())
    monkeypatch.setattr(devices, "available_devices", lambda: [device.NAME, "cpu"])
    monkeypatch.setattr(device_reports, "_given_warnings", set())
    # Torch has no generator of random numbers for such a device.
    with_usual_generator = SimpleNamespace(Generator=lambda _device: torch.Generator(), empty=torch.empty)
    monkeypatch.setattr("meibodesk.models.lids.training.batch_random.torch", with_usual_generator)
    monkeypatch.setattr("meibodesk.models.trainer.feeding_ahead", lambda _: nullcontext())  # it takes seconds to start
    yield device.state
    assert bool(device_reports._given_warnings) == device.state.is_faulty


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)
