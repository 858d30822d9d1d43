"""Turning what a front view shows into a view from above, as in chapter 6. `depth_views` defines the views."""

from enum import IntEnum

import torch
from torch import Tensor

from meibodesk.jaws.reconstruction.depth_views import (
    COLUMNS,
    EPSILON,
    MAX_EDGE_LENGTH,
    OCCLUSAL_MIDDLE,
    OCCLUSAL_SPACING,
    ROWS,
)

BELOW_ANY_JAW = -99.0
CONFIDENCE_GAIN = 10


class Reprojected(IntEnum):
    """The planes of a front view that has been turned into the occlusal view."""

    HEIGHTS = 0  # NaN where the front view shows nothing
    CONFIDENCE = 1  # 0 there
    TOOTH_PROBABILITY = 2


@torch.no_grad()
def reprojected(front: Tensor, spread: Tensor, tooth_probability: Tensor, seen: Tensor) -> Tensor:
    """Returns what a batch of front views show from above, in the shape (batch, `Reprojected`, rows, columns).

    `front` has the point that each pixel shows, and `spread` how far out that may be. Only `seen` pixels are used.
    """
    pixels = torch.cat([front, spread[..., None], tooth_probability[..., None]], dim=3)
    # The front view sees the crowns aslant, so its rows land far apart. A point is added between each two.
    is_joined = seen[:, 1:] & seen[:, :-1] & (front.diff(dim=1).norm(dim=3) < MAX_EDGE_LENGTH)
    between_rows = (pixels[:, 1:] + pixels[:, :-1]) / 2
    x, heights, z, spreads, tooth_probabilities = torch.cat([pixels, between_rows], dim=1).flatten(1, 2).unbind(dim=2)
    cells = _cells(x, z, is_used=torch.cat([seen, is_joined], dim=1).flatten(1))

    empty = heights.new_zeros(len(front), ROWS * COLUMNS + 1)
    highest = (empty + BELOW_ANY_JAW).scatter_reduce(1, cells, heights, "amax")
    # A point counts for less if it is uncertain, or if it lies under another and so is hidden from above.
    weights = (heights - highest.gather(1, cells)).exp() / spreads**2

    def sum_in_cells(values: Tensor) -> Tensor:
        return empty.scatter_add(1, cells, values)[:, :-1].reshape(-1, ROWS, COLUMNS)

    total_weights = sum_in_cells(weights)
    planes = [
        sum_in_cells(weights * heights) / total_weights,
        (CONFIDENCE_GAIN * total_weights).log1p(),
        sum_in_cells(weights * tooth_probabilities) / total_weights.clamp(min=EPSILON),
    ]
    return torch.stack(planes, dim=1)


def _cells(x: Tensor, z: Tensor, is_used: Tensor) -> Tensor:
    """Returns the flat index of each point's pixel from above. Unused points, and those beyond it, get one more."""
    middle_z, middle_x = OCCLUSAL_MIDDLE.tolist()
    rows = ((x - middle_x) / OCCLUSAL_SPACING + ROWS / 2).floor().long()
    columns = ((z - middle_z) / OCCLUSAL_SPACING + COLUMNS / 2).floor().long()
    is_inside = (rows >= 0) & (rows < ROWS) & (columns >= 0) & (columns < COLUMNS)
    return torch.where(is_used & is_inside, rows * COLUMNS + columns, ROWS * COLUMNS)
