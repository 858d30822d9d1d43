"""The usual upper jaw from above: many jaws averaged tooth upon tooth, so that its teeth stay sharp."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from meibodesk.arrays import Array
from meibodesk.jaws.depth_views import COLUMNS, OCCLUSAL_MIDDLE, OCCLUSAL_SPACING, ROWS, occlusal_places

STIFFNESS = 15
RELUCTANCE = 4
_COARSE = occlusal_places().reshape(ROWS // 4, 4, COLUMNS // 4, 4, 2).mean(axis=(1, 3))


@dataclass(frozen=True, eq=False)
class UsualJaw:
    """`teeth` are the middles of 17 to 27."""

    heights: Array
    teeth: Array

    @classmethod
    def of(cls, views: Sequence[Array]) -> "UsualJaw":
        """Each view counts with its mirror image."""
        jaws = [(view["heights"].astype(np.float32), view["teeth"]) for view in views]
        jaws += [(heights[:, ::-1], mirrored_teeth(teeth)) for heights, teeth in jaws]
        teeth = np.nanmean([teeth for _, teeth in jaws], axis=0)
        laid = np.ma.masked_invalid([_carried(heights, own, teeth) for heights, own in jaws])
        heights, known = np.ma.median(laid, axis=0).filled(0), laid.count(axis=0) >= len(jaws) / 4  # type: ignore[no-untyped-call]
        nearest = scipy.ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
        beyond = scipy.ndimage.gaussian_filter(heights[tuple(nearest)], 2)
        return cls(np.where(known, heights, beyond).astype(np.float32), teeth)

    def on(self, teeth: Array) -> Array:
        """Its heights, bent so that its teeth lie on these. A missing tooth is NaN."""
        return _carried(self.heights, self.teeth, teeth)

    def fitted(self, teeth: Array, partial: Array) -> Array:
        """As `on`, once the arch of teeth is shifted, stretched and bent a little to suit the heights that are seen."""
        seen, (x, _, z) = np.isfinite(partial), (teeth - teeth.mean(axis=0)).T / 20
        ways = np.column_stack([np.ones(len(x)), x, z, x * z])

        def moved(amounts: Array) -> Array:
            return self.on(teeth + ways @ amounts.reshape(-1, 3))

        def misfit(amounts: Array) -> Array:
            gaps = (partial - moved(amounts))[seen]
            # From the front one also sees under the crowns, so a point below the surface says little.
            return np.append(np.tanh(np.where(gaps < 0, gaps / 2, gaps) / 1.5), RELUCTANCE * amounts)

        amounts = np.zeros(3 * ways.shape[1])
        for _ in range(8):
            now = misfit(amounts)
            slopes = np.column_stack([misfit(amounts + step) - now for step in 0.3 * np.eye(len(amounts))]) / 0.3
            amounts -= np.linalg.lstsq(slopes, now)[0]
        return moved(amounts)


def mirrored_teeth(teeth: Array) -> Array:
    return np.asarray(teeth[::-1] * np.array([1, 1, -1], np.float32))


def _carried(heights: Array, source: Array, target: Array) -> Array:
    known = np.isfinite(source + target).all(axis=1)
    source, target = source[known], target[known]
    shifts = np.column_stack([(source - target)[:, [2, 0]], (target - source)[:, 1]])
    spline = scipy.interpolate.RBFInterpolator(target[:, [2, 0]], shifts, smoothing=STIFFNESS)
    field = cv2.resize(spline(_COARSE.reshape(-1, 2)).reshape(*_COARSE.shape[:2], 3), (COLUMNS, ROWS))
    pixels = (occlusal_places() + field[..., :2] - OCCLUSAL_MIDDLE) / OCCLUSAL_SPACING + [
        (COLUMNS - 1) / 2,
        (ROWS - 1) / 2,
    ]
    x, y = pixels.astype(np.float32).transpose(2, 0, 1)
    moved = cv2.remap(np.ascontiguousarray(heights), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved + field[..., 2], np.float32)
