"""AdamW, with Muon's steps for the kernels of a recipe that asks for them."""

import torch
from torch import Tensor, nn

from meibodesk.models.core import distributed
from meibodesk.models.core.compact import RingConvolution

ADAM_BETAS = (0.9, 0.98)
MUON_MOMENTUM = 0.95
# AdamW usually moves a value by this share of the learning rate. Muon is scaled to match, so one rate suits both.
ADAM_STEP_RMS = 0.2
# Before a normalisation, a step counts by how far it turns a filter. Free filters grow to a length of about 4, and
# orthogonal ones are held at 1. With steps of the full size they would be turned too far to settle.
ORTHOGONAL_STEP_SHARE = 0.25

NEWTON_SCHULZ_STEPS = 5
# Each step takes a singular value s to a s + b s^3 + c s^5. These are Muon's a, b and c.
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
EPSILON = 1e-7  # keeps a divisor from being 0


class Optimiser(torch.optim.AdamW):
    """Steps a network by AdamW and, with `muon`, its inner kernels and its rings by Muon (Jordan et al., 2024).

    Muon moves a kernel equally far in every direction of its gradient. Torch's own Muon takes only matrices, and
    works in bfloat16, which most processors emulate slowly. Muon's momenta are not a part of `state_dict`.
    `orthogonal` says that the loss keeps the kernels orthogonal.
    """

    def __init__(
        self, network: nn.Module, weight_decay: float, *, muon: bool = False, orthogonal: bool = False
    ) -> None:
        super().__init__(network.parameters(), betas=ADAM_BETAS, weight_decay=weight_decay, fused=True)
        self._muon_step_rms = ADAM_STEP_RMS * (ORTHOGONAL_STEP_SHARE if orthogonal else 1)
        self._kernel_momenta: dict[Tensor, Tensor] = {}
        self._ring_layer_momenta: dict[RingConvolution, Tensor] = {}
        if muon:
            kernels = filter(_is_inner_kernel, network.parameters())
            ring_layers = [layer for layer in network.modules() if isinstance(layer, RingConvolution)]
            self._kernel_momenta = {kernel: torch.zeros_like(kernel) for kernel in kernels}
            self._ring_layer_momenta = {layer: torch.zeros_like(layer.factors) for layer in ring_layers}

    def zero_grad(self, set_to_none: bool = True) -> None:
        super().zero_grad(set_to_none)
        for layer in self._ring_layer_momenta:
            layer.kernel_gradient = None

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for kernel, momentum in self._kernel_momenta.items():
            if kernel.grad is not None:
                change = self._muon_change(kernel.grad, momentum)
                self._decay(kernel)
                kernel.add_(change)
                kernel.grad = None  # AdamW passes over a parameter that has no gradient.
        self._step_rings()
        super().step()

    def _step_rings(self) -> None:
        """Moves each ring by the sum of the changes that its layers would make to kernels of their own."""
        for layer, momentum in self._ring_layer_momenta.items():
            if layer.ring.grad is not None:
                self._decay(layer.ring)
                layer.ring.grad = None
            if layer.kernel_gradient is not None:
                gradient = distributed.mean_over_processes(layer.kernel_gradient)
                layer.move_ring(self._muon_change(gradient, momentum))

    def _decay(self, weights: Tensor) -> None:
        settings = self.param_groups[0]
        weights.mul_(1 - settings["lr"] * settings["weight_decay"])

    def _muon_change(self, gradient: Tensor, momentum: Tensor) -> Tensor:
        """Updates a kernel's momentum in place, and returns what to add to the kernel."""
        # This is Nesterov's momentum, as a matrix with a row for each filter.
        momentum.lerp_(gradient, 1 - MUON_MOMENTUM)
        direction = gradient.lerp(momentum, MUON_MOMENTUM).flatten(1)
        # The values of an orthogonal matrix have an RMS of 1 / sqrt(its longer side).
        step_size: float = self.param_groups[0]["lr"] * self._muon_step_rms * max(direction.shape) ** 0.5
        return -step_size * orthogonalised(direction).view(gradient.shape)


def _is_inner_kernel(parameter: Tensor) -> bool:
    """Tells a convolution's kernel that suits Muon. The first and last layers learn better by AdamW."""
    if parameter.dim() != 4:
        return False
    outputs, inputs, height, _ = parameter.shape
    return outputs > 1 and inputs > 1 and height > 1


def orthogonalised(matrix: Tensor) -> Tensor:
    """Returns the matrix with every singular value brought near 1, by Newton-Schulz iteration."""
    linear, cubic, quintic = NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / (matrix.norm() + EPSILON)  # the iteration needs singular values of at most 1
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        # `addmm` gives beta a + alpha b c in one operation. On a GPU, their number sets the time, and not their size.
        higher_terms = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, higher_terms, matrix, beta=linear)
    return matrix
