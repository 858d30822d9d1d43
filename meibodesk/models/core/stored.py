"""Keeping what is learned without gradients, such as boosted trees or an average jaw, among a network's weights."""

from collections.abc import Mapping
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from meibodesk.nested_arrays import flatten, rebuild

Value = TypeVar("Value")


class Stored(nn.Module, Generic[Value]):
    """A module that holds one dataclass as its `value`, and saves and loads it with the state dict.

    The dataclass's fields are arrays, numbers, further such dataclasses, or lists of them, all of any size. Each array
    or number becomes a buffer that is named by its path, such as `/hops/0/kept`. So the fields' names are a part of
    the model's file, and must not change. `value` is None until one is put or loaded.
    """

    def __init__(self, value_type: type[Value]) -> None:
        super().__init__()
        self._value_type = value_type
        self.value: Value | None = None
        self.register_load_state_dict_pre_hook(Stored._before_loading)  # type: ignore[no-untyped-call]

    def put(self, value: Value) -> None:
        self.value = value
        self._buffers.clear()
        for path, array in flatten(value):
            self.register_buffer(path, torch.from_numpy(np.array(array, order="C")))

    def _before_loading(self, state: Mapping[str, Tensor], prefix: str, *_: object) -> None:
        """Rebuilds the value, which also makes the buffers that `load_state_dict` is about to look for."""
        arrays = {
            name.removeprefix(prefix): tensor.cpu().numpy() for name, tensor in state.items() if name.startswith(prefix)
        }
        if arrays:
            self.put(rebuild(self._value_type, arrays))
