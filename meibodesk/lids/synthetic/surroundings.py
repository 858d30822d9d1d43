"""Painting all that lies round a generated eyelid: the skin, the eye, the lid's margin, its lashes and the everter.

Depths are those of `anatomy`. Pictures are floats of `SIZE`, from about 0 to 1.
"""

import cv2
import numpy as np
from numpy.random import Generator
from shapely import Polygon

from meibodesk.arrays import Array
from meibodesk.lids.geometry.raster import Outline, as_outline, rasterise
from meibodesk.lids.synthetic.anatomy import ACROSS, SIZE, Plate
from meibodesk.lids.synthetic.textures import blurred, noise, paint, paint_glints, paint_lashes, vessels
from meibodesk.lids.terms import Lid

MARGIN_DEPTH = -0.09  # the outer edge of the lid's margin, where the lashes grow
BEHIND_EYELID_DEPTH = 0.9  # the eye begins here, hidden behind the eyelid

LASH_COUNT = 110
OTHER_LID_LASH_COUNT = 45
IRIS_RADIUS_PX = 175
PUPIL_RADIUS_PX = 50
EYE_VESSEL_COUNT = 12
CORNER_RADIUS_PX = 6  # the corners of the eye are rounded by this
CREASE_STRETCH = 2


def paint_surroundings(rng: Generator, plate: Plate, lid: Lid) -> Array:
    """Returns the whole scene, with room for the eyelid to be painted on it."""
    other_lid_depth = rng.uniform(1.25, 1.6) if lid is Lid.UPPER else rng.uniform(1.7, 2.5)
    opening = as_outline(plate.band(MARGIN_DEPTH, other_lid_depth).buffer(CORNER_RADIUS_PX))
    outward = -1 if lid is Lid.UPPER else 1  # from the eyelid to its lashes, down the picture

    picture = _skin(rng, opening)
    _paint_eye(rng, picture, plate, other_lid_depth)
    other_roots = plate.at(rng.uniform(-0.9, 0.9, OTHER_LID_LASH_COUNT), other_lid_depth + 0.12)
    paint_lashes(rng, picture, other_roots, direction=-outward, scale=0.55)
    roots = plate.at(rng.uniform(-0.98, 0.98, LASH_COUNT), MARGIN_DEPTH - rng.uniform(0, 0.05, LASH_COUNT))
    paint_lashes(rng, picture, roots, direction=outward)
    if lid is Lid.LOWER:
        _paint_everter(rng, picture, plate)

    margin = rng.uniform(0.52, 0.68) + 0.06 * noise(rng, SIZE, grain=90) + 0.02 * noise(rng, SIZE, grain=7)
    paint(picture, plate.band(MARGIN_DEPTH, 0.1), margin, softness=4)
    return picture


def _skin(rng: Generator, opening: Outline) -> Array:
    """Returns a whole picture of skin, whose folds and creases run round the eye's `opening`."""
    outside = (~rasterise([opening], SIZE)).astype(np.uint8)
    distance = cv2.distanceTransform(outside, cv2.DIST_L2, 3)
    # Measured in a narrowed picture, the lines of equal distance run on past the corners, as creases do.
    narrowed = cv2.distanceTransform(outside[:, ::CREASE_STRETCH].copy(), cv2.DIST_L2, 5)
    wandering = cv2.resize(narrowed, SIZE[::-1]) + 20 * noise(rng, SIZE, grain=300) + 2 * noise(rng, SIZE, grain=45)
    columns = np.indices(SIZE, np.float32)[1]

    def following_the_eye(length: int, width: int) -> Array:
        """Returns noise in streaks of about that length and width."""
        streaks = noise(rng, (SIZE.height, SIZE.width * width // length), grain=width)
        return cv2.remap(streaks, columns * (width / length), wandering, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)

    # Heights are in pixels. Where a wave passes through zero, its absolute value has a sharp valley: a crease.
    folds = 9 * np.abs(following_the_eye(length=700, width=110)) ** 0.8
    creases = 1.1 * np.abs(following_the_eye(length=150, width=17)) * np.clip(noise(rng, SIZE, grain=240) + 0.6, 0, 1.5)
    pores = 0.3 * noise(rng, SIZE, grain=4.5)
    height = 18 * noise(rng, SIZE, grain=420) + blurred(folds, 2) + creases + pores

    lit_from_above = 0.4 * np.gradient(height, axis=0)
    in_hollows = 0.045 * (height - blurred(height, 14))
    toward_eye = 1 - 0.4 * np.exp(-distance / 12) - 0.25 * np.exp(-distance / 80)
    tone = rng.uniform(0.55, 0.72) + 0.08 * noise(rng, SIZE, grain=380)
    return np.asarray((tone + lit_from_above + in_hollows) * toward_eye, np.float32)


def _paint_eye(rng: Generator, picture: Array, plate: Plate, other_lid_depth: float) -> None:
    """Paints what shows between the plate's far edge and the other lid, and that lid's margin."""
    pupil = plate.at(rng.uniform(-0.2, 0.2, 1), other_lid_depth + rng.uniform(-0.15, 0.15))[0]
    rows, columns = np.indices(SIZE, np.float32)
    radius, angle = cv2.cartToPolar(columns - float(pupil[0]), rows - float(pupil[1]))

    corners = plate.at(np.resize([-0.85, 0.85], EYE_VESSEL_COUNT), rng.uniform(1, other_lid_depth, EYE_VESSEL_COUNT))
    veins = vessels(rng, SIZE, corners[::2], heading=0) + vessels(rng, SIZE, corners[1::2], heading=np.pi)
    white = (rng.uniform(0.5, 0.65) + 0.04 * noise(rng, SIZE, grain=70)) * (1 - 0.15 * veins - radius / 1500)
    # The iris has fibres that run outward, and darkens toward its rim.
    fibres = cv2.remap(noise(rng, (256, 32), grain=1.6), radius / 16, angle * 40, cv2.INTER_LINEAR)
    iris = rng.uniform(0.3, 0.42) + 0.04 * fibres - 0.17 * (radius / IRIS_RADIUS_PX) ** 5
    iris *= np.clip((radius - PUPIL_RADIUS_PX) / 5, 0.1, 1)
    eye = np.where(radius < IRIS_RADIUS_PX, iris, white * np.clip(0.4 + (radius - IRIS_RADIUS_PX) / 25, 0, 1))

    between_lids = plate.band(1, other_lid_depth)
    out_of_shadow = blurred(rasterise([between_lids], SIZE), 11) ** 2
    other_margin = rng.uniform(0.4, 0.55) + 0.05 * noise(rng, SIZE, grain=60)
    paint(picture, plate.band(BEHIND_EYELID_DEPTH, other_lid_depth + 0.1), other_margin, softness=5)
    paint(picture, plate.band(BEHIND_EYELID_DEPTH, other_lid_depth), eye * out_of_shadow + 0.04, softness=3)
    paint_glints(rng, picture, plate.at(rng.uniform(-0.8, 0.8, 3), other_lid_depth - 0.04))


def _paint_everter(rng: Generator, picture: Array, plate: Plate) -> None:
    """Paints the dark, curved blade that holds a lower lid down and hides most of its lashes."""
    top_edge = plate.at(rng.uniform(0.8, 0.95) * ACROSS, depth=0)
    bottom_corners = top_edge[[-1, 0]] + np.array([[170, 700], [-170, 700]])
    blade = Polygon(np.concatenate([top_edge, bottom_corners]))
    everter = as_outline(blade.buffer(-50).buffer(65))  # which rounds its corners

    inside = blurred(rasterise([everter], SIZE), 16)
    below_lid = blurred(rasterise([plate.band(MARGIN_DEPTH, 1)], SIZE), 30)
    sheen_on_rim = 0.5 * inside * (1 - inside)
    brightness = (rng.uniform(0.13, 0.22) + 0.025 * noise(rng, SIZE, grain=260) + sheen_on_rim) * (1 - 1.6 * below_lid)
    paint(picture, everter, brightness.clip(0.03), softness=5)
