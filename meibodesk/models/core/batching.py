"""Running the views that several threads have for a GPU together, as one batch."""

import threading
from dataclasses import dataclass

import torch
from torch import Tensor, nn

MAX_BATCH_PIXELS = 2_000_000  # about 20 whole lids, which need under 1 GB


@dataclass(eq=False)
class _Request:
    network: nn.Module
    view: Tensor
    output: Tensor | None = None


class Batcher:
    """Runs networks on a device. Views that arrive while it is busy wait, and those of one size then go together.

    So nothing ever waits for a batch to fill, and batches grow only where the device is what holds the work up.
    Views are never padded to one size, as a lid's outlines would then depend on the lids beside it.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._waiting: list[_Request] = []
        self._turn = threading.Lock()

    def run(self, network: nn.Module, view: Tensor) -> Tensor:
        """Returns a network's output for a batch of one view. Both are on the processor."""
        if self._device.type == "cpu":  # which is no quicker in batches, and has a core for each thread
            return torch.as_tensor(network(view))
        request = _Request(network, view)
        self._waiting.append(request)
        with self._turn:
            try:
                if request.output is None:  # or another thread has had its turn, and taken this view along
                    self._run_with_its_like(request)
            finally:
                self._waiting.remove(request)
        assert request.output is not None
        return request.output

    def _run_with_its_like(self, first: _Request) -> None:
        batch = [first]
        for other in self._waiting.copy():
            is_alike = other.network is first.network and other.view.shape == first.view.shape
            has_room = (len(batch) + 1) * first.view.numel() <= MAX_BATCH_PIXELS
            if other is not first and other.output is None and is_alike and has_room:
                batch.append(other)
        views = torch.cat([request.view for request in batch]).to(self._device)
        for request, output in zip(batch, first.network(views).cpu().split(1), strict=True):
            request.output = output
