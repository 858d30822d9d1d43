"""A mask file as a few *levels*: its distinct greys, numbers or colours. A photograph has no such thing."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from meibodesk.arrays import Array, Mask
from meibodesk.errors import FileError
from meibodesk.formats.masks import blending
from meibodesk.formats.pictures.images import read_stored_pixels
from meibodesk.formats.pictures.stored_pixels import StoredPixels, without_alpha

TRANSPARENT = "transparent"
MAX_VALUE = 65535
# A mask of classes has at most so many levels. More are glands' numbers, or noise.
MAX_CLASSES = 8
# A JPEG whose values span less than this has lost them in its own noise.
MIN_LOSSY_SPAN = 16
# In a mask, at least this share of the edges are those of its two largest levels: the background, and maybe the eyelid.
MIN_SHARE_OF_EDGES = 0.15


class PhotographError(FileError):
    """A file that was given as a mask is a photograph."""

    def __init__(self, path: Path, cause: str = "it is a photograph, and not a mask") -> None:
        super().__init__(path, cause)


class UnusableMaskError(FileError):
    """A file is plainly a mask, but was saved in a way that cannot be read rightly."""


@dataclass(frozen=True)
class Levels:
    """A mask. `indices` gives each pixel's level, and the levels go from the darkest or lowest to the brightest.

    `names` are what the user calls the levels: "255", "#fde724" or "transparent". `is_exact` is false if blur or noise
    had to be removed, so that neither the names nor any glands' numbers are exact.
    """

    indices: Array
    names: tuple[str, ...]
    is_exact: bool = True

    @cached_property
    def areas(self) -> Array:
        return np.bincount(self.indices.ravel(), minlength=len(self.names))

    @cached_property
    def contacts(self) -> Array:
        """Each pair of neighbouring pixels whose levels differ, as a row of those two levels."""
        pairs = []
        for first, second in ((self.indices[1:], self.indices[:-1]), (self.indices[:, 1:], self.indices[:, :-1])):
            differs = first != second
            pairs.append(np.column_stack([first[differs], second[differs]]))
        return np.concatenate(pairs)

    def where(self, levels: list[int]) -> Mask:
        """Returns the pixels that have any of these levels."""
        is_wanted = np.zeros(len(self.names), bool)
        is_wanted[levels] = True
        return is_wanted[self.indices]


def read_levels(path: Path) -> Levels:
    """Reads a mask of any kind, upright. Raises `PhotographError` for a photograph, or else `FileError`."""
    stored = read_stored_pixels(path)
    levels = _levels_of(path, stored)
    if stored.has_further_pictures:
        raise UnusableMaskError(path, "the mask has several pages or channels; save each as a file of its own")
    return levels


def _levels_of(path: Path, stored: StoredPixels) -> Levels:
    values = _as_compared(stored)
    if not np.isfinite(values).all() or values.min() < 0 or values.max() > MAX_VALUE:
        raise FileError(path, f"the mask's values must lie between 0 and {MAX_VALUE}")

    levels = None if stored.lossy else _exact_levels(values)
    if levels is None or _is_blended(levels, values):
        return _unblended_levels(path, values, is_lossy=stored.lossy)
    if stored.palette is not None and _indices_are_the_mask(stored):
        levels = _exact_levels(without_alpha(stored.values))
    if not _has_background(levels):
        raise PhotographError(path)
    return levels


def looks_like_mask(path: Path) -> bool:
    """Tells a mask, even one that cannot be used, from a photograph. A file that is damaged is no mask."""
    try:
        read_levels(path)
    except UnusableMaskError:
        return True
    except FileError:
        return False
    return True


def repeats_photograph(levels: Levels, greys: Array) -> bool:
    """Tells whether most of a file's marked pixels have a photograph's own greys, as in a cut-out or an overlay."""
    grey_of_level = np.array([int(name) if name.isdecimal() else -1 for name in levels.names])
    is_marked = levels.indices > 0
    same_count = np.count_nonzero(is_marked & (grey_of_level[levels.indices] == greys))
    return bool(same_count > np.count_nonzero(is_marked) / 2)


def _as_compared(stored: StoredPixels) -> Array:
    """Returns the values by which pixels differ: grey, RGB, or RGB and alpha in which all that is transparent is 0."""
    if stored.palette is not None and stored.palette.dtype != np.uint8:
        return without_alpha(stored.values)  # ImageJ's 16-bit colour tables, even those that invert, only display
    colours = stored.colours
    has_alpha = stored.values.ndim == 3 and stored.values.shape[2] in (2, 4)
    if has_alpha and np.ptp(stored.values[..., -1]) > 0:
        alpha = stored.values[..., -1]
        is_visible = alpha > alpha.max() / 2
        if np.ptp(colours[is_visible], axis=0).max() == 0:  # painted in one colour, the mask is in the alpha alone
            return alpha
        rgb = colours if colours.ndim == 3 else np.dstack([colours] * 3)
        return np.asarray(np.dstack([rgb, np.full_like(alpha, alpha.max())]) * is_visible[..., None])
    if colours.ndim == 3 and np.all(colours == colours[..., :1]):
        return colours[..., 0]
    return colours


def _indices_are_the_mask(stored: StoredPixels) -> bool:
    """Tells a palette that only displays numbers, as Pascal VOC's does, from one that only compresses colours."""
    assert stored.palette is not None
    used_indices = np.flatnonzero(np.bincount(stored.values.ravel()))
    used_colours = stored.palette[used_indices]
    is_black = used_colours.max(axis=1) == 0
    all_grey = np.all(used_colours == used_colours[:, :1])
    if len(used_colours) > 1 and np.all(used_colours == used_colours[0]):
        return True  # they differ in transparency alone
    return not is_black.any() or (is_black[0] and not all_grey)


def _exact_levels(values: Array) -> Levels:
    """Makes a level of each distinct value."""
    if values.ndim == 2 and values.dtype in (np.uint8, np.uint16):  # counting is far quicker than sorting
        is_used = np.bincount(values.ravel()) > 0
        index_of_value = (np.cumsum(is_used) - 1).astype(np.int32)
        return Levels(index_of_value[values], tuple(map(str, np.flatnonzero(is_used))))
    keys = values
    if values.ndim == 3:
        keys = values.astype(np.uint64) @ (np.uint64(1) << np.arange(0, 16 * values.shape[2], 16, dtype=np.uint64))
    _, first_places, indices = np.unique(keys, return_index=True, return_inverse=True)
    distinct = values.reshape(keys.size, -1)[first_places]
    return _in_order(indices.reshape(keys.shape), distinct, values.dtype, is_exact=True)


def _in_order(indices: Array, level_values: Array, number_type: np.dtype, *, is_exact: bool) -> Levels:
    """Returns levels from the darkest to the brightest. `level_values` has a row of channels for each."""
    order = np.argsort(level_values.sum(axis=1, dtype=float), kind="stable")
    names = tuple(_name_of(value, number_type) for value in level_values[order].tolist())
    return Levels(np.argsort(order).astype(np.int32)[indices], names, is_exact)


def _name_of(channels: list[float], number_type: np.dtype) -> str:
    if len(channels) == 4 and channels[3] == 0:
        return TRANSPARENT
    if len(set(channels[:3])) == 1:
        return f"{channels[0]:g}" if number_type.kind == "f" else str(round(channels[0]))
    per_byte = 257 if number_type == np.uint16 else 1
    return "#" + "".join(f"{round(channel / per_byte):02x}" for channel in channels[:3])


def _is_blended(levels: Levels, values: Array) -> bool:
    """Tells whether most of a mask's distinct values are only soft edges or noise."""
    if len(levels.names) <= 2:
        return False
    has_fractions = values.dtype.kind == "f" and bool(np.any(values % 1))
    if len(levels.names) > MAX_CLASSES and (has_fractions or blending.is_speckled(levels.indices)):
        return True
    return blending.has_soft_edges(levels.indices)


def _unblended_levels(path: Path, values: Array, *, is_lossy: bool) -> Levels:
    if is_lossy and 0 < np.ptp(values) < MIN_LOSSY_SPAN and values.min() == 0:
        raise UnusableMaskError(path, "its values are so small that JPEG has spoilt them; save the mask as PNG")
    unblended = blending.unblend(values, is_lossy=is_lossy)
    if unblended is None:
        raise PhotographError(path)
    indices, level_values = unblended
    return _in_order(indices, level_values, values.dtype, is_exact=False)


def _has_background(levels: Levels) -> bool:
    """Tells glands' numbers, which lie on a background, from the greys of a smooth picture, which lie on each other."""
    if len(levels.names) <= MAX_CLASSES:
        return True
    two_largest = np.argsort(levels.areas)[-2:]
    return bool(np.isin(levels.contacts, two_largest).any(axis=1).mean() >= MIN_SHARE_OF_EDGES)
