"""The file from which a stopped training run goes on.

It is safetensors, and holds `network/<name>`, `optimiser/<parameter's index>/<name>` and `progress`.
"""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load
from torch import Tensor, nn
from torch.optim import Optimizer

from meibodesk.errors import FileError
from meibodesk.models.core import distributed
from meibodesk.models.core.weights import write_tensors

# The networks for casts and sketches have gained these since release 0.1. In a run of that release that is resumed,
# they begin to learn where it had stopped.
NEWER_LAYERS = ("recogniser.", "jaw_teller.", "placer.", "templates.")
OTHER_NETWORK = "this checkpoint is of another network, so the run cannot go on"


def save_checkpoint(path: Path, network: nn.Module, optimiser: Optimizer, steps_done: int, seconds: float) -> None:
    """Saves the state of a run. Where several processes train together, only the first one writes."""
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in state.items()}
    tensors["progress"] = torch.tensor([steps_done, seconds], dtype=torch.float64)
    if distributed.rank() == 0:
        write_tensors(path, tensors)


def load_checkpoint(path: Path, network: nn.Module, optimiser: Optimizer) -> tuple[int, float]:
    """Restores the network and the optimiser, and returns how many steps and seconds the run had taken."""
    tensors = load(path.read_bytes())
    try:
        missing, unexpected = network.load_state_dict(_under_prefix(tensors, "network/"), strict=False)
    except RuntimeError:  # a layer has another shape
        raise FileError(path, OTHER_NETWORK) from None
    if unexpected or not all(name.startswith(NEWER_LAYERS) for name in missing):
        raise FileError(path, OTHER_NETWORK)

    states = {}
    for index, parameter in enumerate(network.parameters()):
        state = _under_prefix(tensors, f"optimiser/{index}/")
        # AdamW has no state for a frozen parameter, or for one that Muon steps. A layer that gained outputs as it was
        # loaded, from an earlier release's checkpoint, begins its state anew.
        if state and state["exp_avg"].shape == parameter.shape:
            states[index] = {name: _in_layout_of(parameter, tensor) for name, tensor in state.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": states})

    steps_done, seconds = tensors["progress"].tolist()
    return int(steps_done), seconds


def has_tensor(path: Path | None, name: str) -> bool:
    """Says whether there is a checkpoint, and its network has a tensor of this name."""
    return path is not None and path.exists() and f"network/{name}" in load(path.read_bytes())


def _under_prefix(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _in_layout_of(parameter: Tensor, state: Tensor) -> Tensor:
    """Lays a part of the optimiser's state out in memory as its parameter is, for example channels last.

    The fused optimiser pairs values by their place in memory, and not by their indices.
    """
    if state.dim() == 0:  # the count of steps
        return state
    return torch.empty_like(parameter).copy_(state)
