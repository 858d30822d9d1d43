"""Photos made from stored views, under lights and before backgrounds that a phone might meet.

Every picture here is of shape (`ROWS`, `COLUMNS`), with tones from about 0 to 1 until it is standardised.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from meibodesk.arrays import Array
from meibodesk.jaws.reconstruction.depth_views import COLUMNS, MIRROR, NORMAL_SCALE, ROWS, mirrored_places
from meibodesk.jaws.reconstruction.photos import Aspect, Light, on_jaw, shaded
from meibodesk.models.cast.network import QUARTER_TURNS, cut_out, standardised

WHOLE_PHOTO_SCALES = ((0.3, 0.3 / 1.3), (1, 1.3))  # of the jaw, across and down: the smallest and the largest
CLOSE_UP_SCALES = (0.78, 1)
MAX_SQUEEZE = 1.4  # a picture of any shape is squeezed to the finder's, which changes the jaw's proportions
TURNED_CHANCE = 0.4
SCALE_ON_SIDE = 0.8  # a jaw on its side must be smaller to fit the frame
LIGHT_FROM_BELOW_CHANCE = 0.15  # as when a photo has been turned the right way up
PLASTER_BASE_CHANCE = 0.15
SHADED_HOLLOWS_CHANCE = 0.3
DARK_BACKGROUND_CHANCE = 0.65
PATTERNED_BACKGROUND_CHANCE = 0.8
SHARP_BLOTCHES_CHANCE = 0.3
TABLE_EDGE_CHANCE = 0.3
OUTLINE_NOISE_STD = 0.12
MAX_OUTLINE_NOISE = 0.45  # under a half, so that it moves only the outline and makes no holes


@dataclass(frozen=True, eq=False)
class LitView:
    """A stored view, made ready for one training step."""

    tones: Array  # a real photo's, or else the jaw's under some light and on black
    jaw: Array  # 1 on the jaw, and 0 beside it
    is_real: bool
    # These are the targets, as in `VIEW_DTYPE`.
    points: Array
    places: Array
    heights: Array
    is_occlusal: bool
    is_upper: bool

    def mirrored(self) -> "LitView":
        """Returns the view of the jaw's mirror image, whose left and right teeth have swapped."""
        return replace(
            self,
            tones=_flipped(self.tones),
            jaw=_flipped(self.jaw),
            points=_flipped(self.points) * MIRROR,
            places=mirrored_places(_flipped(self.places)),
            heights=_flipped(self.heights),
        )


class ReaderExample(NamedTuple):
    """What the front network is shown, and the targets for it and for the occlusal network."""

    cut_out: Array
    is_occlusal: Array
    points: Array
    places: Array
    heights: Array
    is_upper: Array


def random_view(stored: Array, rng: Generator) -> LitView:
    """Reads a `VIEW_DTYPE` record. It lights the jaw at random unless it has a real photo, and may mirror it."""
    normals = stored["normals"].astype(np.float32)
    points = stored["points"].astype(np.float32)
    aspect = Aspect.OCCLUSAL if stored["is_occlusal"] else Aspect.FRONT
    nearness = points @ aspect.camera.axes[2].astype(np.float32)
    photo = stored["photo"].astype(np.float32)
    is_real = bool(photo[0, 0])
    view = LitView(
        tones=photo / 255 if is_real else _randomly_lit(normals / NORMAL_SCALE, nearness, rng),
        jaw=on_jaw(normals).astype(np.float32),
        is_real=is_real,
        points=points,
        places=np.array(stored["places"]),
        heights=stored["heights"].astype(np.float32),
        is_occlusal=bool(stored["is_occlusal"]),
        is_upper=bool(stored["is_upper"]),
    )
    return view if rng.random() < 0.5 else view.mirrored()


def finder_example(view: LitView, rng: Generator) -> tuple[Array, Array, Array]:
    """Returns a standardised photo for the finder, the jaw's mask in it, and the recogniser's class for it."""
    turns = int(rng.integers(1, QUARTER_TURNS)) if rng.random() < TURNED_CHANCE else 0
    middle = ((COLUMNS - 1) / 2, (ROWS - 1) / 2)
    turning = cv2.getRotationMatrix2D(middle, 90 * turns, SCALE_ON_SIDE if turns % 2 else 1)
    matrix = _random_placement(rng) @ np.vstack([turning, [0, 0, 1]])
    jaw = cv2.warpAffine(view.jaw, matrix, (COLUMNS, ROWS))
    if view.is_real:
        photo = cv2.warpAffine(view.tones, matrix, (COLUMNS, ROWS), borderMode=cv2.BORDER_REPLICATE)
    else:
        background = _random_background(rng)
        if rng.random() < PLASTER_BASE_CHANCE:
            plaster_tone = float(view.tones[view.jaw > 0].mean())
            background = _with_base(background, jaw, plaster_tone, rng)
        photo = cv2.warpAffine(view.tones, matrix, (COLUMNS, ROWS)) + (1 - jaw) * background
    return _as_photographed(photo, rng), jaw, np.array(QUARTER_TURNS * view.is_occlusal + turns, np.int64)


def reader_example(view: LitView, rng: Generator) -> ReaderExample:
    """Cuts the jaw out along an outline that is a little wrong, as the finder's or a person's is."""
    photo = view.tones
    if not view.is_real:
        background_tone = np.float32(rng.random() ** 2)
        photo = photo + (1 - view.jaw) * background_tone

    noise = _enlarged(rng.normal(0, OUTLINE_NOISE_STD, (12, 16))).clip(-MAX_OUTLINE_NOISE, MAX_OUTLINE_NOISE)
    edge_softness = 1.2 if rng.random() < 0.5 else 0.4
    outline = cv2.GaussianBlur(view.jaw, (0, 0), edge_softness) + noise > 0.5
    return ReaderExample(
        cut_out=cut_out(_as_photographed(photo, rng), outline),
        is_occlusal=np.array(view.is_occlusal),
        points=view.points,
        places=view.places,
        heights=view.heights,
        is_upper=np.array(view.is_upper, np.float32),
    )


def _flipped(picture: Array) -> Array:
    return picture[:, ::-1].copy()


def _enlarged(coarse: Array) -> Array:
    """Stretches a few random values over a whole picture, which makes them a smooth field."""
    return cv2.resize(coarse.astype(np.float32), (COLUMNS, ROWS))


def _random_placement(rng: Generator) -> Array:
    """Returns an affine matrix that puts the jaw anywhere in the picture, or leaves it nearly filling it.

    The finder meets the first when it sees a whole photo, and the second when it looks again, closer.
    """
    is_whole_photo = rng.random() < 0.5
    scales = rng.uniform(*WHOLE_PHOTO_SCALES) if is_whole_photo else np.full(2, rng.uniform(*CLOSE_UP_SCALES))
    scales[1] = np.clip(scales[1], scales[0] / MAX_SQUEEZE, scales[0] * MAX_SQUEEZE)
    shift = rng.random(2) * (1 - scales) * [COLUMNS, ROWS]
    return np.column_stack([np.diag(scales), shift])


def _randomly_lit(normals: Array, nearness: Array, rng: Generator) -> Array:
    """Returns the jaw's tones under a random light, which is seldom from below."""
    from_right = rng.uniform(-0.8, 0.8)
    from_above = max(rng.uniform(-0.4, 0.9), -0.15)
    if rng.random() < LIGHT_FROM_BELOW_CHANCE:
        from_above = -from_above
    ambient, gloss, plaster = rng.uniform([0.1, 0, 0.55], [0.55, 0.25, 1])
    tones = shaded(normals, Light((from_right, from_above, 0.85), ambient, gloss, plaster), background=0)

    if rng.random() < SHADED_HOLLOWS_CHANCE:  # less light reaches what lies deeper than its surroundings
        nearness = np.nan_to_num(nearness, nan=-30)
        hollow_mm = (cv2.blur(nearness, (7, 7)) - nearness).clip(0, 3)
        tones *= 1 - rng.uniform(0, 0.15) * hollow_mm
    return tones


def _random_background(rng: Generator) -> Array:
    """Returns a background that is plain, or has blotches of two sizes and perhaps the edge of a table."""
    tone = rng.uniform(0, 0.35) if rng.random() < DARK_BACKGROUND_CHANCE else rng.random()
    background = np.full((ROWS, COLUMNS), tone, np.float32)
    if rng.random() >= PATTERNED_BACKGROUND_CHANCE:
        return background

    fine_cells = int(4 * 15 ** rng.random())  # from 4 to 60
    for cells in (3, fine_cells):
        blotches = _enlarged(rng.normal(0, 1, (cells, cells)))
        contrast = rng.uniform(0, 0.12)
        if rng.random() < SHARP_BLOTCHES_CHANCE:
            blotches = np.sign(blotches)
        background += contrast * blotches
    if rng.random() < TABLE_EDGE_CHANCE:
        edge_row = rng.integers(ROWS)
        background[edge_row:] += rng.normal(0, 0.15)
    return background


def _with_base(background: Array, jaw: Array, plaster_tone: float, rng: Generator) -> Array:
    """Paints the base that a plaster cast stands on into the background, as it is no part of the jaw."""
    jaw_width = int(jaw.any(axis=0).sum())
    middle_row = np.average(np.arange(ROWS), weights=jaw.sum(axis=1))
    lower_half = jaw * (np.arange(ROWS)[:, None] > middle_row)

    # The base is the lower half of the jaw, smeared downward and a little to each side.
    depth = int(jaw_width * rng.uniform(0.05, 0.3))
    overhang = int(jaw_width * rng.uniform(0, 0.05))
    base = cv2.dilate(lower_half.astype(np.float32), np.ones((1 + depth, 1 + 2 * overhang)), anchor=(overhang, depth))
    wall_shading = _enlarged(rng.normal(0.85, 0.12, (1, 6)))
    return np.asarray(base * plaster_tone * wall_shading + (1 - base) * background, np.float32)


def _as_photographed(tones: Array, rng: Generator) -> Array:
    """Adds a camera's gamma, blur and grain, and standardises the result."""
    gamma = rng.uniform(0.7, 1.3)
    blur = 0.35 + 0.7 * rng.random() ** 3
    grain = rng.uniform(0, 0.02) * rng.standard_normal(tones.shape, np.float32)
    return standardised(cv2.GaussianBlur(tones.clip(0, 1) ** gamma, (0, 0), blur) + grain)
