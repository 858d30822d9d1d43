"""Names for NumPy's array types, and the few operations on arrays that lids and jaws share."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from meibodesk.files import replacing

Array = NDArray[Any]
Mask = NDArray[np.bool_]

_NO_LENGTH = 1e-20  # stands in for a length of 0, so that nothing is divided by it


def largest_piece(mask: Mask) -> Mask:
    """Returns the largest connected piece of a mask. An empty mask stays empty."""
    pieces = scipy.ndimage.label(mask)[0]
    areas = np.bincount(pieces[mask], minlength=1)
    return np.asarray(mask & (pieces == areas.argmax()))


def dots(one: Array, other: Array) -> Array:
    """Returns the dot products of two arrays of vectors, which lie along the last axis."""
    return np.asarray(np.einsum("...i,...i", one, other))


def lengths(vectors: Array) -> Array:
    """Returns the length of each vector along the last axis."""
    return np.asarray(np.sqrt(dots(vectors, vectors)))


def unit(vectors: Array) -> Array:
    """Scales each vector along the last axis to a length of 1. A vector of zeros stays as it is."""
    return np.asarray(vectors / np.maximum(lengths(vectors), _NO_LENGTH)[..., None])


def write_array(path: Path, array: Array, within: Path | None = None) -> None:
    """Writes a NumPy file that is whole or absent. Its folders are made as `replacing` makes them."""
    with replacing(path, within) as temporary:
        np.save(temporary, array)
