"""The eyelid, as the bright band of upright stripes nearest the middle of the picture.

The weights were chosen by a random search on one in eight of MGD-1K's training lids.
"""

import cv2
import numpy as np
import shapely

from meibodesk.plugins import Array, Crop, Outline, Size, smooth_outline
from meibodesk_ridges.filters import blur, levelled

WIDTH = 640  # at which the stripes are looked for
COARSER = 4  # and how much smaller the band is traced


def find_eyelid(pixels: Array) -> Outline:
    """Empty only for a blank or tiny picture: any other has some band that is most like an eyelid."""
    height, width = pixels.shape
    if min(height, width) < 32 or not 0.1 < height / width < 3 or pixels.min() == pixels.max():
        return shapely.Polygon()
    coarse = Crop(0, 0, width, height, Size(round(WIDTH / COARSER * height / width), WIDTH // COARSER))
    view = levelled(Crop(0, 0, width, height, Size(COARSER * coarse.size.height, WIDTH)).view(pixels))
    clear = cv2.morphologyEx(view, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))  # without glints
    light, upright, level, lashes = (
        cv2.resize(values, coarse.size[::-1], interpolation=cv2.INTER_AREA)
        for values in (
            clear,
            abs(blur(clear, 2, 5) - blur(clear, 5)),
            abs(blur(clear, 5, 2) - blur(clear, 5)),
            cv2.morphologyEx(view, cv2.MORPH_BLACKHAT, np.ones((4, 4), np.uint8)).clip(0),
        )
    )
    band = _band(_likeness(light, upright, level, lashes), np.gradient(blur(light, 1.5, 0.8), axis=0))
    return coarse.outline_in_picture(smooth_outline(band, sigma=3, tolerance=0.15))


def _likeness(light: Array, upright: Array, level: Array, lashes: Array) -> Array:
    """Above 0 where the picture is more like an eyelid than not."""

    def amount(values: Array) -> Array:
        return np.asarray(np.log(blur(values, 33, 12) + 0.002))

    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in light.shape), indexing="ij")
    brightness = np.log(blur(np.minimum(light, 0.66), 2.3, 1.15) + 0.05)
    score = amount(upright) - amount(level) - 0.56 * amount(lashes) + 1.7 * brightness - 2.6 * x**2 - 3.5 * y**2
    return np.asarray(np.minimum(np.exp(score - np.percentile(score, 97)), 1) - 0.36, np.float32)


def _band(likeness: Array, brightening: Array) -> Array:
    """Between two smooth lines that take in the most likeness, and run along edges where the light falls off."""
    rows, columns = np.arange(len(likeness))[:, None], np.arange(likeness.shape[1])
    middle, above = _best_line(blur(likeness, 2, 4), 0.044), np.cumsum(likeness, axis=0)
    top = _best_line(np.where(rows < middle, 34 * brightening - above, -99), 0.24)
    bottom = _best_line(np.where(rows > middle, above - 34 * brightening, -99), 0.24)
    worth = above - 6 * brightening
    running = np.concatenate([[0], np.cumsum(worth[bottom, columns] - worth[top, columns] - 0.4)])
    right = int((running - np.minimum.accumulate(running)).argmax())
    left = int(running[: right + 1].argmin())
    from_middle = abs(columns - (left + right) / 2) / (0.57 * (right - left) + 1e-6)
    taper = np.sqrt(np.clip(1 - from_middle**6, 0, 1))
    return np.asarray(abs(rows - (top + bottom) / 2) < 0.52 * (bottom - top) * taper)


def _best_line(gain: Array, stiffness: float) -> Array:
    """The row in each column, by dynamic programming."""
    rows = np.arange(len(gain))
    cost, total, came_from = stiffness * (rows[:, None] - rows) ** 2, gain[:, 0], []
    for column in gain.T[1:]:
        options = total - cost
        came_from.append(options.argmax(axis=1))
        total = options.max(axis=1) + column
    line = [total.argmax()]
    for earlier in reversed(came_from):
        line.append(earlier[line[-1]])
    return np.array(line[::-1])
