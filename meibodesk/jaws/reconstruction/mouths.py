"""Telling a photo of a mouth from one of a plaster cast, by its colours."""

import cv2
import numpy as np

from meibodesk.arrays import Array

# Gums, lips and tongue lie this near to pure red on the circle of hues. Yellow plaster and wood lie further.
MAX_DEGREES_FROM_RED = 20
MIN_FLESH_SATURATION = 0.2
MIN_FLESH_SHARE = 0.4
SAMPLES_A_SIDE = 200


def has_colours_of_mouth(colours: Array) -> bool:
    """Says whether much of a picture is red or pink. It is grey, or has red, green and blue first, on any scale."""
    if colours.ndim < 3 or colours.shape[2] < 3:
        return False
    step = max(1, max(colours.shape) // SAMPLES_A_SIDE)
    hues, saturations, _ = cv2.split(cv2.cvtColor(colours[::step, ::step, :3].astype(np.float32), cv2.COLOR_RGB2HSV))
    is_flesh = (np.minimum(hues, 360 - hues) < MAX_DEGREES_FROM_RED) & (saturations > MIN_FLESH_SATURATION)
    return bool(is_flesh.mean() > MIN_FLESH_SHARE)
