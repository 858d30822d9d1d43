"""Orthogonal kernels, kernels drawn from a ring, and 8-bit weights."""

import copy

import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional

from meibodesk.formats.model_files import WEIGHTS_FILE, ModelInfo, Ring, Sharing, Task, read_info, shipped_model
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.models.core import compact
from meibodesk.models.core.optimiser import Optimiser
from meibodesk.models.core.weights import load_network, save_network
from meibodesk.models.lids.model import LidModel
from meibodesk.models.lids.network import LidNetwork

WIDTHS = {"finder": (8, 16), "tracer": (8, 16, 24)}


@pytest.mark.parametrize(("kernel_size", "stride"), [(3, 1), (3, 2), (4, 2), (6, 2)])
def test_the_orthogonal_penalty_is_that_of_the_explicit_toeplitz_matrix(kernel_size, stride):
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(2, 3, kernel_size, stride, bias=False)
    side = 20
    # The layer's response to each single pixel is one column of the matrix that it multiplies by.
    responses = layer(torch.eye(2 * side * side).view(-1, 2, side, side))
    toeplitz = responses.flatten(1).T
    deviations = (toeplitz @ toeplitz.T - torch.eye(len(toeplitz))).view(3, *responses.shape[2:], -1)
    middle = responses.shape[-1] // 2
    expected = deviations[:, middle, middle].square().sum().item()
    assert compact.orthogonality_penalty(layer).item() == pytest.approx(expected, rel=1e-4)


def test_a_seed_gives_the_same_kernel_on_every_machine():
    ring = torch.nn.Parameter(torch.arange(1.0, 7).view(1, 6))
    kernel = compact.RingConvolution(torch.nn.Conv2d(2, 1, 2), ring, start=3, seed=0).weight
    assert (kernel.flatten() / 8).tolist() == [4, -6, -5, 5, -1, -4, -3, -2]


@pytest.mark.parametrize("sharing", Sharing)
def test_a_model_with_rings_saves_no_kernel_and_loads_to_the_same_outputs(tmp_path, sharing):
    torch.manual_seed(0)
    network = LidNetwork(**WIDTHS).eval()
    picture = torch.randn(1, 1, 32, 32)
    kernel_values = sum(layer.weight.numel() for layer in compact.spatial_convolutions(network).values())
    info = ModelInfo(task=Task.LIDS, name="small", widths=WIDTHS, ring=Ring(sharing=sharing, share=0.25, seed=7))

    compact.draw_from_rings(network, info.ring)
    functional.mse_loss(network.tracer(picture), torch.zeros(1, 4, 32, 32)).backward()
    assert network.rings[-1].grad.any()
    assert (len(network.rings) > 1) == (sharing is Sharing.BLOCK)

    save_network(tmp_path, info, network)
    saved = load_file(tmp_path / WEIGHTS_FILE)
    assert {tensor.shape[-1] for tensor in saved.values() if tensor.dim() == 4} == {1}
    ring_values = sum(tensor.numel() for name, tensor in saved.items() if name.startswith("rings"))
    assert ring_values == pytest.approx(kernel_values / 4, rel=0.05)

    loaded = load_network(tmp_path, read_info(tmp_path), LidNetwork)
    assert torch.allclose(loaded.tracer(picture), network.tracer(picture), atol=1e-6)


def test_in_8_bits_the_lid_model_is_about_a_quarter_the_size_and_draws_alike(tmp_path):
    full = LidModel.load(shipped_model(Task.LIDS), torch.device("cpu"))
    save_network(tmp_path, full.info.model_copy(update={"eight_bit": True}), full.network)
    assert (tmp_path / WEIGHTS_FILE).stat().st_size < 0.27 * (shipped_model(Task.LIDS) / WEIGHTS_FILE).stat().st_size

    small = LidModel.load(tmp_path, full.device)
    pixels = generate_lid(1).pixels
    full_share = (full.draw(pixels).evidence.glands > 0.5).mean()
    small_share = (small.draw(pixels).evidence.glands > 0.5).mean()
    assert abs(full_share - small_share) < 0.05 * full_share


def test_a_frozen_network_has_no_orthogonal_penalty():
    frozen = torch.nn.Conv2d(2, 3, 3).requires_grad_(False)
    assert compact.orthogonality_penalty(frozen).item() == 0


def test_a_ring_keeps_a_layers_groups_and_refuses_padding_that_it_would_change():
    settings = Ring(sharing=Sharing.GLOBAL, share=0.5, seed=0)
    network = torch.nn.Sequential(torch.nn.Conv2d(4, 4, 3, groups=2))
    compact.draw_from_rings(network, settings)
    features = torch.randn(1, 4, 5, 5)
    layer = network[0]
    assert torch.equal(layer(features), functional.conv2d(features, layer.weight, layer.bias, groups=2))

    reflecting = torch.nn.Sequential(torch.nn.Conv2d(4, 4, 3, padding=1, padding_mode="reflect"))
    with pytest.raises(ValueError, match="reflect padding"):
        compact.draw_from_rings(reflecting, settings)


def test_a_ring_is_stepped_by_muon_as_a_kernel_of_its_own_would_be():
    """With a share of 1, each of the ring's values is in one place of the kernel. This fan-in is not scaled."""
    torch.manual_seed(0)
    plain = torch.nn.Sequential(torch.nn.Conv2d(compact.RING_FAN_IN // 4, 8, 2))
    shared = copy.deepcopy(plain)
    compact.draw_from_rings(shared, Ring(sharing=Sharing.GLOBAL, share=1, seed=0))
    plain[0].weight.data = shared[0].weight.detach().clone()
    before = plain[0].weight.detach().clone()
    batches = torch.randn(3, 2, 4, compact.RING_FAN_IN // 4, 5, 5)

    for network in (plain, shared):
        optimiser = Optimiser(network, weight_decay=0.1, muon=True)
        for first, second in batches:
            optimiser.zero_grad()
            (network[0](first).square().mean() + network[0](second).mean()).backward()
            optimiser.step()
    assert not torch.allclose(plain[0].weight, before, atol=1e-4)
    assert torch.allclose(shared[0].weight, plain[0].weight, atol=1e-6)
