"""The one training loop, for every task. It works to a budget and resumes from its checkpoint."""

import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from meibodesk.arrays import Array
from meibodesk.errors import MeiboDeskError
from meibodesk.models.core import compact, distributed
from meibodesk.models.core.checkpoints import load_checkpoint, save_checkpoint
from meibodesk.models.core.devices import is_out_of_memory, mixed_precision
from meibodesk.models.core.feeding import feeding_ahead
from meibodesk.models.core.optimiser import Optimiser

CHECKPOINT_INTERVAL_SECONDS = 30
MAX_SAVING_SHARE = 0.02  # of the time; a network that takes long to save is saved less often
MAX_GRADIENT_NORM = 2.0  # longer gradients are scaled down to this
SMALLEST_BATCH_SIZE = 2  # a batch this small is not halved again when it does not fit in memory

# The learning rate rises, holds at its peak, and falls in a straight line to zero.
WARMUP_START = 0.02  # of the peak rate
WARMUP_SHARE = 0.02  # of the budget
DECAY_SHARE = 0.7  # of the budget


class Recipe(nn.Module, ABC):
    """How one network is trained: its batches, its losses and the optimiser's settings.

    A plugin's `build` is given a prepared recipe. It may change the attributes below, or freeze a part of the network
    with `requires_grad_(False)`. It may also return a recipe of its own for the same network:

        class WithoutAtrophy(Recipe):
            def __init__(self, prepared):
                super().__init__()
                self.prepared = prepared
                self.network = prepared.network
                self.learning_rate = prepared.learning_rate
                self.batch_size = prepared.batch_size

            def forward(self, rng, batch_size, device):
                losses = self.prepared(rng, batch_size, device)
                del losses["atrophy"]
                return losses

    The trainer moves the recipe to the device. For each step it calls `train()` and then `forward`, and follows the
    gradient of the losses' sum. It also keeps the time, the checkpoints and the schedule of the learning rate.
    """

    # What is trained. Only its weights are optimised and saved, so any other module of the recipe stays as it is.
    # A network for lids has a `finder`, which locates the eyelid, and a `tracer`, which draws within it.
    network: nn.Module
    # The peak of the schedule. The rate rises to it over the first 2% of the time, and falls over the last 70%.
    learning_rate: float
    # Examples in one step of one process. The trainer halves it when the device runs out of memory.
    batch_size: int
    # What `batch_size` is prepared as for an NVIDIA card, on which a small batch takes as long as a larger one.
    gpu_batch_size: int | None = None
    # AdamW's decoupled weight decay.
    weight_decay = 0.03
    # Whether `forward` runs under bfloat16 autocast, on a device that has bfloat16 in hardware.
    mixes_precision = True
    # Whether Muon, in place of AdamW, steps the convolution kernels between the first layer and the last.
    muon = False
    # The weight of a penalty on kernels that are not orthogonal. The run's options set it, after `build`.
    orthogonality = 0.0

    @abstractmethod
    def forward(self, rng: np.random.Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        """Draws one batch, runs the network on it, and returns the weighted scalar losses by name.

        Their sum is minimised, and the run's log records each under its name. Take every random choice from `rng`,
        which is seeded by the run, the step and the process. Use the `batch_size` that is given here, as it may be
        smaller than the recipe's own.
        """

    def before_step(self, progress: float, budget_seconds: float) -> None:
        """Does any work that is due when a share `progress` of the budget is spent. Most recipes have none."""


class GreenRecipe(Recipe):
    """A recipe with no gradients. It is fitted in one pass on the processor, and ignores the time budget."""

    learning_rate = 0.0
    batch_size = 1

    @abstractmethod
    def fit(self, rng: np.random.Generator) -> None:
        """Fits the model, and stores it in `network`."""

    def forward(self, rng: np.random.Generator, batch_size: int, device: torch.device) -> dict[str, Tensor]:
        raise TypeError("a green recipe has no gradients")


def tensors_of(arrays: Sequence[Array], device: torch.device) -> list[Tensor]:
    return [torch.from_numpy(array).to(device) for array in arrays]


@dataclass(frozen=True)
class Budget:
    """How long to train: for so many `minutes`, or so many `steps` if those are done sooner."""

    minutes: float
    steps: int | None = None

    def share_spent(self, seconds: float, steps_done: int) -> float:
        share = seconds / (60 * self.minutes)
        if self.steps is not None:
            share = max(share, steps_done / self.steps)
        return min(share, 1)


@dataclass(frozen=True)
class Step:
    """A finished training step. `number` and `seconds` count from the run's start, across any stops."""

    number: int
    seconds: float
    batch_size: int
    losses: dict[str, float]


def train(
    recipe: Recipe, budget: Budget, seed: int, checkpoint: Path, device: torch.device
) -> Generator[Step, None, None]:
    """Trains the recipe's network in place, and yields after each step until the budget is spent.

    If the `checkpoint` file exists, training goes on from it. Closing the generator saves the checkpoint.
    """
    if isinstance(recipe, GreenRecipe):
        yield _fit_in_one_step(recipe, seed)
        return
    # A processor's cores are all busy with the step itself.
    with nullcontext() if device.type == "cpu" else feeding_ahead(recipe):
        yield from _descend(recipe, budget, seed, checkpoint, device)


def _descend(
    recipe: Recipe, budget: Budget, seed: int, checkpoint: Path, device: torch.device
) -> Generator[Step, None, None]:
    """Trains a recipe that has gradients."""
    nn.utils.convert_conv2d_weight_memory_format(recipe.to(device), torch.channels_last)
    network = recipe.network
    optimiser = Optimiser(network, recipe.weight_decay, muon=recipe.muon, orthogonal=recipe.orthogonality > 0)
    steps_done = 0
    seconds = 0.0
    if checkpoint.exists():
        steps_done, seconds = load_checkpoint(checkpoint, network, optimiser)
    objective = DistributedDataParallel(recipe) if distributed.world_size() > 1 else recipe

    batch_size = recipe.batch_size
    started = time.monotonic() - seconds
    save_due_at = seconds + CHECKPOINT_INTERVAL_SECONDS
    progress = budget.share_spent(seconds, steps_done)
    while progress < 1:
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * _share_of_peak_rate(progress)
        optimiser.zero_grad()
        _announce_step(recipe, progress, 60 * budget.minutes)
        rng = np.random.default_rng([seed, steps_done, distributed.rank()])
        try:
            losses = _back_propagate(recipe, objective, rng, batch_size, device)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            batch_size = _smaller_batch_size(batch_size, device)
            continue

        gradient_norm = nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
        if gradient_norm.isfinite():  # one NaN would spread to every weight
            optimiser.step()
        steps_done += 1
        # All processes go by the first one's clock, so that they stop after the same step.
        seconds = distributed.from_first_process(time.monotonic() - started)
        progress = budget.share_spent(seconds, steps_done)

        if seconds > save_due_at or progress == 1:
            save_checkpoint(checkpoint, network, optimiser, steps_done, seconds)
            saving_seconds = time.monotonic() - started - seconds
            save_due_at = seconds + max(CHECKPOINT_INTERVAL_SECONDS, saving_seconds / MAX_SAVING_SHARE)
        try:
            yield Step(steps_done, seconds, batch_size, {name: loss.item() for name, loss in losses.items()})
        except GeneratorExit:
            save_checkpoint(checkpoint, network, optimiser, steps_done, seconds)
            raise


def _fit_in_one_step(recipe: GreenRecipe, seed: int) -> Step:
    started = time.monotonic()
    recipe.fit(np.random.default_rng(seed))
    return Step(number=1, seconds=time.monotonic() - started, batch_size=recipe.batch_size, losses={})


def _announce_step(recipe: Recipe, progress: float, budget_seconds: float) -> None:
    """Calls `before_step` of the recipe and of any that it holds, as a plugin's may hold the prepared one."""
    for part in recipe.modules():
        if isinstance(part, Recipe):
            part.before_step(progress, budget_seconds)


def _share_of_peak_rate(progress: float) -> float:
    """Returns the schedule of the learning rate, when a share `progress` of the budget is spent."""
    rising = WARMUP_START + progress / WARMUP_SHARE
    falling = (1 - progress) / DECAY_SHARE
    return min(rising, 1, falling)


def _back_propagate(
    recipe: Recipe, objective: nn.Module, rng: np.random.Generator, batch_size: int, device: torch.device
) -> dict[str, Tensor]:
    """Computes the gradients of one batch, and returns its losses.

    `objective` is the recipe itself, or its wrapper that averages gradients over several processes.
    """
    recipe.train()
    precision = mixed_precision(device) if recipe.mixes_precision else nullcontext()
    with precision:
        losses: dict[str, Tensor] = objective(rng, batch_size, device)
        if recipe.orthogonality:
            penalty = recipe.orthogonality * compact.orthogonality_penalty(recipe.network)
            # A recipe may have a loss of its own by this name, as that of sketches does.
            losses["orthogonality"] = losses.get("orthogonality", 0) + penalty
    torch.stack(list(losses.values())).sum().backward()
    return losses


def _smaller_batch_size(batch_size: int, device: torch.device) -> int:
    """Returns the size to try after a batch ran out of memory, or raises an error if there is none."""
    # Several processes take each step together, so one of them cannot try again alone.
    if batch_size <= SMALLEST_BATCH_SIZE or distributed.world_size() > 1:
        raise MeiboDeskError(f"there is too little memory on the {device.type} device to train") from None
    return batch_size // 2
