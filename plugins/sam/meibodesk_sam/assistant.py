"""From a click to a gland. Distances are on a lid that is `LID_WIDTH` wide.

Shown a whole lid and one point, SAM outlines the lid. So it is shown a third of the lid with the shading taken out, is
given three points along the gland, and is believed only where its answer is as narrow as a gland.
"""

from typing import Protocol

import cv2
import numpy as np

from meibodesk.plugins import Array, Click, Crop, Outline, Size, smooth_outline

LID_WIDTH = 512
SIDE = 1024  # of what SAM looks at
STEPS = 9  # parts to a lid's width. Looking takes seconds, so clicks near one another share a part
PROMPT = np.array([[0, 0], [0, -12], [0, 12]])
WIDEST = 18
MOST_KEPT = 12  # each takes 17 MB


class Segmenter(Protocol):
    def look_at(self, view: Array) -> object:
        """`view` is `SIDE` square, from 0 to 1."""

    def masks(self, seen: object, points: Array) -> Array:
        """Several guesses at the object that the points lie on, each above 0 inside it."""


class Assistant:
    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter
        self._pixels: Array | None = None
        self._seen: dict[Crop, object] = {}

    def __call__(self, click: Click) -> Outline | None:
        part = _part_around(click)
        if click.pixels is not self._pixels or len(self._seen) >= MOST_KEPT:
            self._pixels, self._seen = click.pixels, {}
        if part not in self._seen:
            self._seen[part] = self._segmenter.look_at(_flattened(part.view(click.pixels)))
        point, extent = part.to_view(click.point), np.array(part.size[::-1])
        x, y = np.clip(point, 0, extent - 1).astype(int)
        glands = []
        for guess in self._segmenter.masks(self._seen[part], (point + PROMPT) * SIDE / extent):
            inside = cv2.resize(guess, part.size[::-1], interpolation=cv2.INTER_AREA) > 0
            pieces = cv2.connectedComponents(inside.astype(np.uint8), connectivity=4)[1]
            if inside[y, x] and (piece := pieces == pieces[y, x]).sum() < WIDEST * piece.any(axis=1).sum():
                glands.append(piece)
        if not glands:
            return None
        return part.outline_in_picture(smooth_outline(max(glands, key=np.count_nonzero), sigma=1.6, tolerance=0.45))


def _part_around(click: Click) -> Crop:
    """Where no eyelid is drawn round the click, the lid is taken to fill most of the frame."""
    size, (x, y) = Size(*click.pixels.shape), click.point
    left, top, right, bottom = click.annotation.eyelid.bounds
    if not (left <= x <= right and top <= y <= bottom):
        left, right, step = 0.15 * size.width, 0.85 * size.width, 0.08 * size.width
        top, bottom = (np.floor(y / step) + np.array([-1, 2])) * step
    width = max(right - left, size.width / 8)
    start = left + (np.floor((x - left) * STEPS / width) - 1) * width / STEPS
    return Crop.around(np.array([start, top, start + 3 * width / STEPS, bottom]), size, LID_WIDTH / width)


def _flattened(view: Array) -> Array:
    stripes = cv2.GaussianBlur(view, (0, 0), 1.2, sigmaY=3) - cv2.GaussianBlur(view, (0, 0), 12)
    large = cv2.resize(stripes, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    low, high = np.percentile(large, [1, 99])
    return np.asarray(np.clip((large - low) / max(high - low, 1e-6), 0, 1), np.float32)
