"""Options for a network of `nn.Conv2d` layers: orthogonal kernels, kernels drawn from a ring, and 8-bit weights.

Orthogonality is a penalty in training. It keeps a layer's filters from learning the same thing as each other.

A *ring* is one vector of trained values that many layers take their kernels from. Each layer takes the stretch after
the last layer's, and an index past the end wraps round to the start. So values are used several times, and a network
stores fewer of them than its kernels hold.

Both methods are from chapters 8 and 9 of J. Wang, *Structure-Aware Representation Learning and Its Medical
Applications* (PhD dissertation, 2023).
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from meibodesk.formats.model_files import Ring, Sharing

RING_ROW_LENGTH = 64  # a ring is kept as a matrix, so that each row has its own scale when it is saved in 8 bits
# A layer with more inputs to each filter (its fan-in) needs smaller weights. One with this fan-in takes the ring's
# values unscaled. Saved models depend on it.
RING_FAN_IN = 512
RING_INITIAL_STD = 0.03  # near 1 / sqrt(2 * RING_FAN_IN), which is a usual size for such a layer's first weights

SCALE_SUFFIX = ":scale"  # an 8-bit tensor's scales are stored under its own name with this ending
MAX_INT8 = 127
MIN_LARGEST_WEIGHT = 1e-12  # keeps the scale of a row of zeros from being 0


class RingConvolution(nn.Module):
    """A convolution whose kernel is a stretch of a ring, shuffled and with signs flipped by a seed.

    It takes its shape and its bias from the `plain` layer that it replaces. The stretch begins at `start`.
    """

    # Both have the kernel's shape: where each of its values is in the ring, and what that is multiplied by.
    ring_indices: Tensor
    factors: Tensor

    def __init__(self, plain: nn.Conv2d, ring_values: nn.Parameter, start: int, seed: int) -> None:
        super().__init__()
        if plain.padding_mode != "zeros":
            raise ValueError(f"a convolution with {plain.padding_mode} padding cannot draw its kernel from a ring")
        self.bias = plain.bias
        self.stride = plain.stride
        self.padding = plain.padding
        self.dilation = plain.dilation
        self.groups = plain.groups
        self._ring_values = (ring_values,)  # The tuple keeps the ring from being saved again with every layer.
        # The ring's own gradient is the sum over its layers, from which Muon could not tell this one's.
        self.kernel_gradient: Tensor | None = None

        # A saved model depends on these draws. Unlike the newer generators, this one is promised never to change.
        rng = np.random.RandomState(seed)
        shape = plain.weight.shape
        ring_indices = (start + rng.permutation(shape.numel())) % ring_values.numel()
        signs = 2.0 * rng.randint(2, size=shape.numel(), dtype=np.int32) - 1
        fan_in = shape[1:].numel()
        factors = signs * (RING_FAN_IN / fan_in) ** 0.5
        self.register_buffer("ring_indices", torch.from_numpy(ring_indices).long().view(shape), persistent=False)
        self.register_buffer("factors", torch.from_numpy(factors).float().view(shape), persistent=False)

    @property
    def ring(self) -> nn.Parameter:
        return self._ring_values[0]

    @property
    def weight(self) -> Tensor:
        """The kernel, as `nn.Conv2d` would hold it. Its gradients reach the ring, and add up in `kernel_gradient`."""
        values = self.ring.flatten().index_select(0, self.ring_indices.flatten())
        kernel = values.view_as(self.factors) * self.factors
        if kernel.requires_grad:
            kernel.register_hook(self._add_gradient)
        return kernel

    def _add_gradient(self, gradient: Tensor) -> None:
        self.kernel_gradient = gradient if self.kernel_gradient is None else self.kernel_gradient + gradient

    def move_ring(self, change: Tensor) -> None:
        """Adds a change in the kernel's shape to the ring's values that the kernel is drawn from."""
        self.ring.view(-1).index_add_(0, self.ring_indices.flatten(), (change * self.factors.sign()).flatten())

    def forward(self, features: Tensor) -> Tensor:
        return functional.conv2d(
            features,
            self.weight,
            self.bias,
            stride=self.stride,
            padding=self.padding,
            dilation=self.dilation,
            groups=self.groups,
        )


def spatial_convolutions(network: nn.Module) -> dict[str, nn.Conv2d | RingConvolution]:
    """Returns by name the convolutions whose kernels are larger than 1 x 1, which hold nearly all the weights."""
    return {
        name: layer
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Conv2d | RingConvolution) and layer.weight.shape[-1] > 1
    }


def self_convolution(kernel: Tensor, stride: int) -> Tensor:
    """Returns the inner product of every two filters, at each shift at which they overlap (equation 8.3).

    The shape is (filters, filters, shifts, shifts), and the middle shift is zero.
    """
    largest_shift = (kernel.shape[-1] - 1) // stride * stride
    return functional.conv2d(kernel, kernel, stride=stride, padding=largest_shift)


def orthogonality_penalty(network: nn.Module) -> Tensor:
    """Returns the squared distance of each trained layer's self-convolution from the identity, summed."""
    distances = []
    for layer in spatial_convolutions(network).values():
        kernel = layer.weight
        if not kernel.requires_grad:
            continue
        products = self_convolution(kernel, layer.stride[0]).float()
        middle = products.shape[-1] // 2
        # |P - I|^2 = |P|^2 - 2 trace(P) + filters, where I is the identity at zero shift and 0 at every other.
        distances.append(products.square().sum() - 2 * products[..., middle, middle].trace() + len(kernel))
    if not distances:  # Every such layer is frozen.
        return next(network.parameters()).new_zeros(())
    return torch.stack(distances).sum()


def draw_from_rings(network: nn.Module, settings: Ring) -> None:
    """Replaces the network's spatial convolutions with ones that draw from rings, and adds those as `network.rings`.

    The kernels start anew, so this is for a network that is yet to be trained or loaded.
    """
    rings = nn.ParameterList()
    seed = settings.seed
    for layers in _layers_of_each_ring(network, settings.sharing):
        kernel_values = sum(layer.weight.numel() for layer in layers.values())
        ring_size = settings.share * kernel_values
        rows = max(round(ring_size / RING_ROW_LENGTH), 1)
        values = nn.Parameter(RING_INITIAL_STD * torch.randn(rows, RING_ROW_LENGTH))
        rings.append(values)

        start = 0
        for name, layer in layers.items():
            seed += 1
            network.set_submodule(name, RingConvolution(layer, values, start, seed))
            start += layer.weight.numel()
    network.add_module("rings", rings)


def _layers_of_each_ring(network: nn.Module, sharing: Sharing) -> list[dict[str, nn.Conv2d]]:
    groups: dict[str, dict[str, nn.Conv2d]] = defaultdict(dict)
    for name, layer in spatial_convolutions(network).items():
        assert isinstance(layer, nn.Conv2d)
        group = _block_of(name) if sharing is Sharing.BLOCK else ""
        groups[group][name] = layer
    return list(groups.values())


def _block_of(layer_name: str) -> str:
    """Returns a layer's name as far as its first number, such as `tracer.down.2`, or else the name's first part."""
    parts = layer_name.split(".")
    for count, part in enumerate(parts, 1):
        if part.isdigit():
            return ".".join(parts[:count])
    return parts[0]


def plain_weights(network: nn.Module) -> dict[str, Tensor]:
    """Returns the state dict that a network with rings would have with ordinary convolutions."""
    kernels = {f"{name}.weight": layer.weight.detach() for name, layer in spatial_convolutions(network).items()}
    others = {name: tensor for name, tensor in network.state_dict().items() if not name.startswith("rings.")}
    return others | kernels


def quantise(tensors: Mapping[str, Tensor], names: set[str]) -> dict[str, Tensor]:
    """Returns the tensors with the named matrices and kernels in 8 bits, and a scale for each row or filter."""
    quantised = dict(tensors)
    for name in names:
        tensor = tensors[name]
        if tensor.dim() > 1:
            axes_of_a_row = tuple(range(1, tensor.dim()))
            largest = tensor.abs().amax(dim=axes_of_a_row, keepdim=True)
            scales = largest.clamp(min=MIN_LARGEST_WEIGHT) / MAX_INT8
            quantised[name] = (tensor / scales).round().to(torch.int8)
            quantised[name + SCALE_SUFFIX] = scales
    return quantised


def dequantise(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Undoes `quantise`. A tensor that has no scales is passed on as it is."""
    restored = {}
    for name, tensor in tensors.items():
        if name + SCALE_SUFFIX in tensors:
            restored[name] = tensor * tensors[name + SCALE_SUFFIX]
        elif not name.endswith(SCALE_SUFFIX):
            restored[name] = tensor
    return restored
