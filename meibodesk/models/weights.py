"""Saving and loading a network's weights."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from meibodesk.errors import FileError
from meibodesk.files import digest, write_whole
from meibodesk.formats.model_files import INFO, WEIGHTS, ModelInfo, checked_weights

Network = TypeVar("Network", bound=nn.Module)


def load_network(folder: Path, info: ModelInfo, build: Callable[..., Network]) -> Network:
    path = checked_weights(folder, info)
    try:
        network = build(**info.widths)
        network.load_state_dict(load(path.read_bytes()))
    except (SafetensorError, RuntimeError, TypeError, KeyError):
        raise FileError(path, f"the weights do not fit a model for {info.task}") from None
    if not all(tensor.isfinite().all() for tensor in network.state_dict().values()):
        raise FileError(path, "some of the weights are not numbers")
    return network.eval()


def save_network(folder: Path, info: ModelInfo, network: nn.Module) -> None:
    write_whole(folder / WEIGHTS, save({name: t.cpu().contiguous() for name, t in network.state_dict().items()}))
    signed = info.model_copy(update={"weights_sha256": digest(folder / WEIGHTS)})
    write_whole(folder / INFO, signed.model_dump_json(indent=2).encode() + b"\n")
