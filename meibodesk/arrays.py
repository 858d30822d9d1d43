"""Names for NumPy's array types."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]


def largest_piece(mask: Mask) -> Mask:
    pieces = scipy.ndimage.label(mask)[0]
    return np.asarray(mask & (pieces == np.bincount(pieces[mask], minlength=1).argmax()))
