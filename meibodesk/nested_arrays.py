"""Taking a dataclass apart into named arrays, and putting it together again.

Its fields are arrays, numbers, text, enums, further such dataclasses, or lists of any of these, and may be None. Each
array is named by its path, such as `/hops/0/kept`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from itertools import count
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from meibodesk.arrays import Array


def flatten(value: object, path: str = "") -> Iterator[tuple[str, Array]]:
    """Yields each array, number or text within a value, with its path."""
    if is_dataclass(value):
        for field in fields(value):
            yield from flatten(getattr(value, field.name), f"{path}/{field.name}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from flatten(item, f"{path}/{index}")
    elif value is not None:
        yield path, np.asarray(value)


def rebuild(hint: Any, arrays: Mapping[str, Array], path: str = "") -> Any:
    """Undoes `flatten` for the value at a path. `hint` is that value's type annotation."""
    if get_origin(hint) is UnionType:
        own_hint, _none = get_args(hint)
        return rebuild(own_hint, arrays, path) if _holds_any(arrays, path) else None
    if get_origin(hint) is list:
        (item_hint,) = get_args(hint)
        return [rebuild(item_hint, arrays, item_path) for item_path in _item_paths(arrays, path)]
    if isinstance(hint, type) and is_dataclass(hint):
        field_hints = get_type_hints(hint)
        return hint(**{name: rebuild(field_hints[name], arrays, f"{path}/{name}") for name in field_hints})
    if isinstance(hint, type) and issubclass(hint, int | float | str):
        return hint(arrays[path].item())
    return arrays[path]


def _item_paths(arrays: Mapping[str, Array], list_path: str) -> Iterator[str]:
    """Yields the paths of a list's items. Its length is not stored: it ends at the first index with nothing in it."""
    for index in count():
        item_path = f"{list_path}/{index}"
        if not _holds_any(arrays, item_path):
            return
        yield item_path


def _holds_any(arrays: Mapping[str, Array], path: str) -> bool:
    return any(name == path or name.startswith(f"{path}/") for name in arrays)
