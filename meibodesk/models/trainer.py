"""The one training loop, for every task. It works to a time budget and resumes from its checkpoint."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from meibodesk.models.devices import mixed_precision

CHECKPOINT_SECONDS = 60


class Recipe(Protocol):
    @property
    def network(self) -> nn.Module: ...

    def losses(self, rng: Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        """Draws one batch, runs the network on it, and names the terms whose sum is minimised."""


@dataclass(frozen=True)
class Schedule:
    minutes: float
    learning_rate: float = 4e-3
    batch_size: int = 6
    seed: int = 0


@dataclass(frozen=True)
class Step:
    number: int
    seconds: float
    losses: dict[str, float]


def train(recipe: Recipe, schedule: Schedule, checkpoint: Path, device: torch.device) -> Iterator[Step]:
    network = recipe.network.to(device, memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.03, fused=True)
    number, seconds = _resume(checkpoint, network, optimiser) if checkpoint.exists() else (0, 0.0)
    started, saved, budget = time.monotonic() - seconds, seconds, 60 * schedule.minutes
    while seconds < budget:
        progress = seconds / budget
        optimiser.param_groups[0]["lr"] = schedule.learning_rate * min(0.02 + progress / 0.02, 1, (1 - progress) / 0.7)
        with mixed_precision(device):
            losses = recipe.losses(np.random.default_rng([schedule.seed, number]), schedule.batch_size, device)
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        number, seconds = number + 1, time.monotonic() - started
        if seconds - saved > CHECKPOINT_SECONDS or seconds >= budget:
            _save(checkpoint, network, optimiser, number, seconds)
            saved = seconds
        yield Step(number, seconds, {name: loss.item() for name, loss in losses.items()})


def _save(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, number: int, seconds: float) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in state.items()}
    tensors["progress"] = torch.tensor([number, seconds], dtype=torch.float64)
    partial = path.with_suffix(".partial")
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, partial)
    partial.replace(path)


def _resume(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> tuple[int, float]:
    tensors = load_file(path)

    def under(prefix: str) -> dict[str, Tensor]:
        return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}

    network.load_state_dict(under("network/"))
    # The fused optimiser pairs values by their place in memory, so its state needs each parameter's layout.
    state = {
        index: {
            name: torch.empty_like(parameter).copy_(tensor) if tensor.dim() else tensor
            for name, tensor in under(f"optimiser/{index}/").items()
        }
        for index, parameter in enumerate(network.parameters())
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": {i: kept for i, kept in state.items() if kept}})
    number, seconds = tensors["progress"].tolist()
    return int(number), seconds
