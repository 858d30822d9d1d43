"""Training in the several processes that `torchrun` starts. Without `torchrun`, this process trains alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import distributed

# It is long because the others wait while the first process prepares the examples and scores the model.
WAIT_TIMEOUT = timedelta(hours=6)


def world_size() -> int:
    """Returns how many processes train together."""
    if "MASTER_ADDR" not in os.environ:
        return 1
    return int(os.environ.get("WORLD_SIZE", "1"))


def rank() -> int:
    """Returns this process's number among those that train together. The first is 0."""
    if world_size() <= 1:
        return 0
    return int(os.environ.get("RANK", "0"))


@contextmanager
def process_group(device: torch.device) -> Iterator[torch.device]:
    """Joins the other processes for the length of the block, and gives the device that this one is to use.

    With CUDA, each process has a GPU of its own.
    """
    if world_size() == 1:
        yield device
        return
    backend = "gloo"
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
        if distributed.is_nccl_available():
            backend = "cpu:gloo,cuda:nccl"
    distributed.init_process_group(backend, timeout=WAIT_TIMEOUT)
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def from_first_process(value: float) -> float:
    """Returns the first process's `value` in every process. The others wait until the first has called this too."""
    shared = torch.tensor([value], dtype=torch.float64)
    if world_size() > 1:
        distributed.broadcast(shared, src=0)
    return shared.item()


def mean_over_processes(tensor: torch.Tensor) -> torch.Tensor:
    """Returns the mean of every process's `tensor`. Each waits until all have called this."""
    if world_size() == 1:
        return tensor
    total = tensor.clone(memory_format=torch.contiguous_format)
    distributed.all_reduce(total)
    return total / world_size()
