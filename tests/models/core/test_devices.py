"""Choosing a device and a precision, and working on several threads."""

import pytest
import torch

from meibodesk.errors import MeiboDeskError
from meibodesk.models.core import devices


def test_a_device_that_is_absent_is_refused_by_name():
    absent = "mps" if torch.cuda.is_available() else "cuda"
    with pytest.raises(MeiboDeskError, match=f"this computer has no {absent}"):
        devices.choose_device(absent)


@pytest.mark.parametrize(("native", "expected"), [(False, torch.float32), (True, torch.bfloat16)])
def test_mixed_precision_is_bfloat16_only_where_the_processor_has_it(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    with devices.mixed_precision(torch.device("cpu")):
        assert torch.nn.Conv2d(1, 1, 1)(torch.ones(1, 1, 2, 2)).dtype == expected


def test_work_on_every_core_comes_back_in_order(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    squares = devices.threaded_map(lambda number: number * number, range(20))
    assert list(squares) == [number * number for number in range(20)]


def test_no_card_may_round_the_inputs_of_a_convolution(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    devices.choose_device("auto")
    assert not torch.backends.cudnn.allow_tf32


def test_the_users_choice_stands_in_for_auto_but_not_for_a_named_device(monkeypatch):
    monkeypatch.setattr(devices, "available_devices", lambda: ["cuda", "cpu"])
    monkeypatch.setattr(devices, "fault_of", lambda _device: "")
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _device: "a card")
    assert devices.choose_device("auto").type == "cuda"
    monkeypatch.setenv("MEIBODESK_DEVICE", "cpu")
    assert [devices.choose_device(name).type for name in ("auto", "cuda")] == ["cpu", "cuda"]
