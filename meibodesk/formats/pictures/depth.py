"""Bit depth: which of a picture file's numbers is white.

Contrast is measured as a share of white, so a wrong depth changes it by a factor of four or more. Cameras put 10, 12 or
14 bits into 16, and many files do not say how many. Then the depth is the least usual one that holds the picture.
"""

import math

import cv2
import numpy as np

from meibodesk.arrays import Array

CAMERA_BIT_DEPTHS = (8, 10, 12, 14, 16)
MAX_BIT_DEPTH = 32
FULL_WHITE = 65535

_WHITES_OF_INTEGERS = tuple(2**bits - 1 for bits in (*CAMERA_BIT_DEPTHS, 20, 24, MAX_BIT_DEPTH))
# Floats run from 0 to 1, or somewhat further after filtering, or else they are a camera's own numbers.
_WHITES_OF_FLOATS = (1, 2, 4, 8, *_WHITES_OF_INTEGERS)
# Sharpening or resizing takes the glints of a float picture a little past its white.
MAX_OVERSHOOT = 1.1
# This share of the pixels, at each end of the range, does not count: a sensor has hot and dead ones.
OUTLIER_SHARE = 0.0005
# A small picture may have this many outliers at each end, up to the given share of its pixels.
OUTLIERS_OF_SMALL_PICTURE = 9
MAX_OUTLIER_SHARE = 0.01


def white_of_bits(bits: int) -> int:
    return int(2**bits - 1)


def describe_white(white: float) -> str:
    """Returns a depth in words: "12 bits" for a white of 4095, and "0 to 1" for one of 1."""
    bits = math.log2(white + 1)
    if bits >= min(CAMERA_BIT_DEPTHS) and bits.is_integer():
        return f"{bits:.0f} bits"
    return f"0 to {white:g}"


def least_white(values: Array) -> float:
    """Returns the least usual white that holds a picture, but for its outliers."""
    black, highlight = _range_without_outliers(values)
    span = highlight - black
    if values.dtype.kind == "f":
        return next((white for white in _WHITES_OF_FLOATS if span <= MAX_OVERSHOOT * white), span)
    return next((white for white in _WHITES_OF_INTEGERS if span <= white), span)


def stated_white(values: Array, bits: int) -> int:
    """Returns the white of unsigned values of which the file says that only so many bits are significant.

    Those are either the low bits, or else the values have been scaled up to fill their type, as PNG's standard asks.
    """
    _, highlight = _range_without_outliers(values)
    if highlight <= white_of_bits(bits):
        return white_of_bits(bits)
    return int(np.iinfo(values.dtype).max)


def as_full_range(values: Array, white: float) -> Array:
    """Returns the values as uint8 or uint16, scaled so that `white` is the greatest value of that type."""
    if values.dtype in (np.uint8, np.uint16):
        greatest = np.iinfo(values.dtype).max
        if white == greatest:
            return values
        return cv2.multiply(values, np.full(4, greatest / white))  # OpenCV takes a factor for each of four channels
    black, _ = _range_without_outliers(values)
    shares = (np.nan_to_num(values.astype(float), nan=black) - black).clip(0, white) / white
    return np.asarray(np.round(FULL_WHITE * shares), np.uint16)


def _range_without_outliers(values: Array) -> tuple[float, float]:
    """Returns a picture's black, which is 0 unless it has negative values, and its highlight."""
    numbers = values[np.isfinite(values)] if values.dtype.kind == "f" else values.ravel()
    if numbers.size == 0:
        return 0, 0
    least_count = min(OUTLIERS_OF_SMALL_PICTURE, MAX_OUTLIER_SHARE * numbers.size)
    outlier_count = int(max(least_count, OUTLIER_SHARE * numbers.size))
    places = [outlier_count, numbers.size - 1 - outlier_count]
    shadow, highlight = np.partition(numbers, places)[places].tolist()
    return min(0, shadow), highlight
