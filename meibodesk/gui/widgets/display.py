"""Turns pixels into images for the screen. Brightness, contrast and CLAHE never change what is measured."""

from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtGui import QImage

from meibodesk.arrays import Array
from meibodesk.lids.exposure import well_exposed

CLAHE_CLIP_LIMIT = 3
CLAHE_TILES = (8, 8)
# The highest contrast multiplies differences of grey by this, and the lowest divides them by it.
MAX_CONTRAST_GAIN = 4


@dataclass(frozen=True)
class Display:
    """How a grey picture is shown. The defaults leave it as it is, unless it is so dark that it must be brightened.

    `brightness` and `contrast` run from -1 to 1. `clahe` evens out the contrast across the picture, by
    contrast-limited adaptive histogram equalisation.
    """

    brightness: float = 0
    contrast: float = 0
    clahe: bool = False

    def image(self, pixels: Array) -> QImage:
        """Returns an 8-bit image of 8-bit or 16-bit grey pixels."""
        shown: Array = np.ascontiguousarray(well_exposed(pixels))
        if self.clahe:
            shown = cv2.createCLAHE(CLAHE_CLIP_LIMIT, CLAHE_TILES).apply(shown)
        table = self._lookup_table(level_count=np.iinfo(pixels.dtype).max + 1)
        grey = cv2.LUT(shown, table) if pixels.dtype == np.uint8 else table[shown]
        height, width = grey.shape
        # The copy owns its pixels. Without it, the image would point into an array that is about to be freed.
        return QImage(grey.data, width, height, width, QImage.Format.Format_Grayscale8).copy()

    def _lookup_table(self, level_count: int) -> Array:
        """Returns the 8-bit grey that each of a picture's grey levels is shown as."""
        levels = np.linspace(0, 1, level_count)
        from_mid_grey = levels - 0.5 + self.brightness / 2
        gain = MAX_CONTRAST_GAIN**self.contrast
        curve: Array = np.clip(from_mid_grey * gain + 0.5, 0, 1)
        return np.round(255 * curve).astype(np.uint8)


def colour_image(rgb: Array) -> QImage:
    """Returns an image of 8-bit pixels that are shaped (height, width, 3)."""
    rgb = np.ascontiguousarray(rgb)
    height, width = rgb.shape[:2]
    bytes_per_line = rgb.strides[0]
    return QImage(rgb.data, width, height, bytes_per_line, QImage.Format.Format_RGB888).copy()


def rgb_of(image: QImage) -> Array:
    """Undoes `colour_image`."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3]
