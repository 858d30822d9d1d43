"""Telling a photo of a mouth from one of a plaster cast, by its colours."""

import cv2
import numpy as np

from meibodesk.arrays import Array

# Gums, lips and tongue lie this near to pure red on the circle of hues. Yellow plaster and wood lie further.
MAX_DEGREES_FROM_RED = 20
MIN_FLESH_SATURATION = 0.2
# A photo with more flesh than the first is of a mouth. So is one with more than the second, if it cannot be read.
MOUTH_SHARE = 0.4
UNREADABLE_MOUTH_SHARE = 0.15
SAMPLES_A_SIDE = 200


def flesh_share(colours: Array) -> float:
    """Returns the share of a picture that is red or pink. It is grey, or has RGB first, on any scale."""
    if colours.ndim < 3 or colours.shape[2] < 3:
        return 0
    step = max(1, max(colours.shape) // SAMPLES_A_SIDE)
    hues, saturations, _ = cv2.split(cv2.cvtColor(colours[::step, ::step, :3].astype(np.float32), cv2.COLOR_RGB2HSV))
    is_flesh = (np.minimum(hues, 360 - hues) < MAX_DEGREES_FROM_RED) & (saturations > MIN_FLESH_SATURATION)
    return float(is_flesh.mean())
