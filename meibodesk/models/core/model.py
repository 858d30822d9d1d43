"""What every trained model has in common: its description, its network, its device, and how it is loaded."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, Concatenate, Generic, ParamSpec, Self, TypeVar

import torch
from torch import nn

from meibodesk.device_reports import report_fallback
from meibodesk.formats.model_files import Design, ModelInfo, Task, read_info
from meibodesk.layers import Origin, Source
from meibodesk.models.core.devices import CPU, first_line, is_out_of_memory
from meibodesk.models.core.weights import load_network

Network = TypeVar("Network", bound=nn.Module)
Model = TypeVar("Model", bound="TrainedModel[Any]")
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class TrainedModel(ABC, Generic[Network]):
    """A network on a device. The subclass for each task adds the methods that put it to use.

    The network is not copied, so it may be one that is still being trained. Green models always run on the processor.
    """

    task: ClassVar[Task]

    def __init__(self, info: ModelInfo, network: Network, device: torch.device = CPU) -> None:
        self.info = info
        self.device = CPU if info.design is Design.GREEN else device
        self.network = network.to(self.device)
        self.origin = Origin(Source.MODEL, info.name)  # of whatever the model draws
        # A copy that takes over if the device fails, after which nothing may be readable from there.
        self._on_processor: Network | None = None

    @classmethod
    def load(cls, folder: Path, device: torch.device = CPU) -> Self:
        """Loads a model's folder. One that is damaged, or is for another task, raises a `FileError`."""
        info = read_info(folder, cls.task)
        model = cls(info, load_network(folder, info, cls.network_builder(info)), CPU)
        if device == CPU or info.design is Design.GREEN:
            return model
        try:
            on_device = cls(info, deepcopy(model.network), device)
        except RuntimeError as error:
            _report_failure(error)
            return model
        on_device._on_processor = model.network
        return on_device

    def _fall_back(self) -> None:
        """Goes over to the processor. The device's network is left as it is, as other threads may be running it."""
        assert self._on_processor is not None
        self.network = self._on_processor
        self.device = CPU

    @staticmethod
    @abstractmethod
    def network_builder(info: ModelInfo) -> Callable[..., Network]:
        """Returns what makes an untrained network of the kind that `info` describes, given its widths as keywords."""


def with_fallback(
    method: Callable[Concatenate[Model, Arguments], Result],
) -> Callable[Concatenate[Model, Arguments], Result]:
    """Has a loaded model's method run again on the processor if a GPU fails at it. The model then stays there."""

    @wraps(method)
    def run(model: Model, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        may_fall_back = model.device != CPU and model._on_processor is not None
        try:
            return method(model, *arguments, **keywords)
        except RuntimeError as error:  # torch has no narrower kind for all that can go wrong on a device
            if not may_fall_back:
                raise
            if model.device != CPU:  # or another thread has met the fault first
                _report_failure(error)
                model._fall_back()
        return method(model, *arguments, **keywords)

    return run


def _report_failure(error: RuntimeError) -> None:
    if is_out_of_memory(error):
        report_fallback("The graphics card has run out of memory, so the processor goes on in its place.")
    else:
        report_fallback(f"The graphics card has failed, so the processor goes on. Its error was: {first_line(error)}")
