import cv2
import numpy as np

from meibodesk.plugins import Array


def blur(values: Array, across: float, down: float | None = None) -> Array:
    return cv2.GaussianBlur(values, (0, 0), across, sigmaY=down or across)


def levelled(view: Array) -> Array:
    """From about 0 to 1, whatever the exposure and the bit depth."""
    low, high = np.percentile(view, [1, 99])
    return np.asarray(np.clip((view - low) / max(high - low, 1e-6), 0, 1.2), np.float32)
