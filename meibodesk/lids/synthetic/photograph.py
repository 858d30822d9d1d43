"""Painting a generated lid as an infrared camera sees it. Pictures are floats of `SIZE`, from about 0 to 1."""

import cv2
import numpy as np
from numpy.random import Generator

from meibodesk.arrays import Array
from meibodesk.lids.annotation import Shape
from meibodesk.lids.geometry.raster import rasterise, rasterise_patch
from meibodesk.lids.synthetic.anatomy import SIZE, Plate
from meibodesk.lids.synthetic.surroundings import MARGIN_DEPTH, paint_surroundings
from meibodesk.lids.synthetic.textures import blurred, noise, paint, paint_glints, vessels
from meibodesk.lids.terms import Lid

GLINT_COUNT = 5
TEAR_GLINT_COUNT = 4  # in the tears that gather along the far edge
VESSEL_COUNT = 14
CORNER_DIMMING = 0.3  # the share of the light that the picture's corners lack


def photograph(rng: Generator, plate: Plate, lid: Lid, glands: tuple[Shape, ...]) -> Array:
    """Paints the whole scene, and returns it in 8 bits, with a camera's blur and grain."""
    picture = paint_surroundings(rng, plate, lid)
    paint(picture, plate.band(near=0, far=1), _eyelid_tissue(rng, plate, lid, glands), softness=3)

    on_eyelid = plate.at(rng.uniform(-0.9, 0.9, GLINT_COUNT), rng.uniform(0, 1, GLINT_COUNT))
    in_tears = plate.at(rng.uniform(-0.9, 0.9, TEAR_GLINT_COUNT), depth=1.06)
    paint_glints(rng, picture, np.concatenate([on_eyelid, in_tears]))

    down, across = np.ogrid[-1 : 1 : SIZE.height * 1j, -1 : 1 : SIZE.width * 1j]
    picture *= 1 - CORNER_DIMMING * (down**2 + across**2) / 2
    soft = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.8, 1.3))
    grainy = soft + 0.016 * noise(rng, SIZE, grain=1.5)
    return np.asarray(255 * np.clip(grainy, 0, 1)).astype(np.uint8)


def _eyelid_tissue(rng: Generator, plate: Plate, lid: Lid, glands: tuple[Shape, ...]) -> Array:
    """Returns a whole picture of the eyelid's surface: the glands' stripes on a mottled ground, under fine vessels."""
    # The plate is rolled over, so it is brightest in its middle and darkens toward its edges.
    dome = blurred(rasterise([plate.band(2 * MARGIN_DEPTH, 1)], SIZE), 24)
    ground = rng.uniform(0.2, 0.3) + 0.33 * dome
    ground += 0.045 * noise(rng, SIZE, grain=170) + 0.016 * noise(rng, SIZE, grain=18)
    contrast = rng.uniform(0.17, 0.3)
    unevenness = 1 + 0.2 * noise(rng, SIZE, grain=120)

    roots = plate.at(rng.uniform(-0.8, 0.8, VESSEL_COUNT), depth=1)
    toward_margin = -np.pi / 2 if lid is Lid.UPPER else np.pi / 2
    shadows = 0.1 * vessels(rng, SIZE, roots, heading=toward_margin)
    return np.asarray((ground + contrast * _gland_stripes(rng, glands) * unevenness) * (1 - shadows))


def _gland_stripes(rng: Generator, glands: tuple[Shape, ...]) -> Array:
    """Returns a whole picture that is bright on the glands, faint on the ghosts, and below 0 between them."""
    brightness = np.zeros(SIZE, np.float32)
    for gland in glands:
        patch = rasterise_patch(gland.outline, SIZE)
        brightness[patch.box][patch.mask] = rng.uniform(0.2, 0.35) if gland.ghost else rng.uniform(0.75, 1.1)
    # A gland is a string of small sacs, the acini. They fray its edge, and make it look lumpy.
    rows, columns = np.indices(SIZE, np.float32)
    frayed = cv2.remap(brightness, columns + 1.3 * noise(rng, SIZE, grain=6), rows, cv2.INTER_LINEAR)
    acini = 1 + rng.uniform(0.19, 0.28) * noise(rng, SIZE, grain=rng.uniform(4, 5))
    stripes: Array = cv2.GaussianBlur(frayed, (0, 0), rng.uniform(2.2, 3.2)) * acini
    stripes -= 0.5 * cv2.blur(stripes, (45, 45))
    return stripes
