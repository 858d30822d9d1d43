"""Textures for generated pictures, and for augmenting real ones. Pictures are floats, from 0 to 1."""

import cv2
import numpy as np
from numpy.random import Generator

from meibodesk.arrays import Array
from meibodesk.lids.geometry.raster import Outline, Size, rasterise

LASH_BRIGHTNESS = 0.05
POINTS_PER_LASH = 8
LASH_LENGTH_SHARES = (0.04, 0.13)  # of the picture's width
# The range of a lash's thickness, on a picture of this width.
LASH_THICKNESS_PX = (1, 3.5)
REFERENCE_WIDTH_PX = 1280
LASH_TAPER = (
    (POINTS_PER_LASH, 0.3),
    (POINTS_PER_LASH // 2 + 1, 1),
)  # up to so many points, this share of the thickness

GLINT_BRIGHTNESS = 1.3  # over 1, so that it is still burnt out after the camera's blur
GLINT_SCATTER_PX = (7, 2)  # across and down
VESSEL_STEP_PX = 9


def noise(rng: Generator, size: tuple[int, ...], grain: float) -> Array:
    """Returns smooth noise of shape `size`, with a spread near 1, in blotches about `grain` pixels across."""
    height, width = size[:2]
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def paint_lashes(rng: Generator, picture: Array, roots: Array, direction: int, scale: float = 1) -> None:
    """Paints a dark, tapering hair from each row (x, y) of `roots`, growing down the picture (1) or up it (-1)."""
    along = np.linspace(0, 1, POINTS_PER_LASH)[:, None]
    width = picture.shape[1]
    for root in roots:
        # A lash is a parabola. It leans away from the middle of the picture, and curls outward and back.
        lean = 2 * (root[0] / width - 0.5) + rng.normal(0, 0.3)
        heading = np.array([lean, direction])
        curl = np.array([rng.normal(0.5 * lean, 0.3), -0.3 * direction])
        length = scale * rng.uniform(*LASH_LENGTH_SHARES) * width
        lash = root + length * (along * heading + along**2 * curl)
        thickness = scale * rng.uniform(*LASH_THICKNESS_PX) * width / REFERENCE_WIDTH_PX
        for point_count, share in LASH_TAPER:
            stretch = lash[:point_count].astype(np.int32)
            pixels = max(1, round(share * thickness))
            cv2.polylines(picture, [stretch], isClosed=False, color=LASH_BRIGHTNESS, thickness=pixels)


def blurred(picture: Array, radius: float) -> Array:
    """Returns a picture or a mask under nearly a Gaussian blur, whose time does not grow with the `radius`."""
    side = 2 * round(2.2 * radius) + 1
    return cv2.stackBlur(picture.astype(np.float32), (side, side))


def paint(picture: Array, outline: Outline, brightness: Array | float, softness: float) -> None:
    """Paints one brightness, or a whole picture's, within an outline whose edge is blurred by `softness` pixels."""
    opacity = blurred(rasterise([outline], Size(*picture.shape)), softness)
    picture += opacity * (brightness - picture)


def paint_glints(rng: Generator, picture: Array, places: Array) -> None:
    """Paints a level scatter of tiny reflections, as wet tissue gives, at each row (x, y) of `places`."""
    for place in places:
        for speck in rng.normal(place, GLINT_SCATTER_PX, (rng.integers(2, 9), 2)).astype(int).tolist():
            cv2.circle(picture, speck, int(rng.integers(1, 3)), GLINT_BRIGHTNESS, cv2.FILLED)


def vessels(rng: Generator, size: Size, roots: Array, heading: float) -> Array:
    """Returns a picture that is up to 1 on thin lines, which wander from `roots` at about a `heading` in radians."""
    lines = np.zeros(size, np.float32)
    for root in roots:
        headings = heading + rng.normal(0, 0.35, rng.integers(8, 24)).cumsum()
        steps = VESSEL_STEP_PX * np.column_stack([np.cos(headings), np.sin(headings)])
        cv2.polylines(lines, [(root + steps.cumsum(axis=0)).astype(np.int32)], isClosed=False, color=1, thickness=2)
    return blurred(lines, 1)
