"""The shipped model on MGD-1K's lids, as other cameras might give them: `python -m benchmarks.other_devices [SPLIT]`.

Each drawing is carried back into the original picture, and scored on the part that the changed one shows. These are
imitations. `benchmarks.cameras` has real pictures from other devices.
"""

import sys
from collections import defaultdict
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from benchmarks.common import graded_lids, labelled, report
from benchmarks.scoring import iou
from meibodesk.arrays import Array, Mask
from meibodesk.layers import Layer
from meibodesk.lids.geometry.raster import Outline, Size, rasterise
from meibodesk.lids.geometry.regions import central_band
from meibodesk.lids.geometry.scaling import resize
from meibodesk.lids.measuring.quality import burnt_out_grey
from meibodesk.workflows.lids.drawing import Drawer
from meibodesk.workflows.lids.framed_drawing import begin_every_lid

UNMOVED = np.eye(2, 3)
CLOSE_UP_SIZE = Size(480, 640)
PAGE_BORDER_PX = 30
DARK_FALL_OFF = 3  # the lid's corners get half the light of its middle
DARK_DETAIL_PX = 80  # what is finer loses half its contrast
MIN_SHOWN_AREA_PX = 50  # of a gland that is counted


class Changed(NamedTuple):
    """A changed picture, and the affine matrix that takes the original's points into it."""

    pixels: Array
    matrix: Array = UNMOVED


class Drawn(NamedTuple):
    """A drawing in the original picture's frame. With no eyelid found, its percent atrophy is NaN."""

    glands: list[Outline]
    atrophy_pct: float
    certainty: float


class Outcome(NamedTuple):
    """How the drawing of a changed picture compares with that of the original."""

    iou_lost: float
    points_moved: float  # of percent atrophy
    count: int
    original_count: int


def scaled(pixels: Array, _eyelid: Outline, factor: float) -> Changed:
    height, width = pixels.shape
    return Changed(resize(pixels, Size(round(height * factor), round(width * factor))), factor * UNMOVED)


def cropped_to_eyelid(pixels: Array, eyelid: Outline) -> Changed:
    left, top, right, bottom = map(round, eyelid.bounds)
    return Changed(pixels[top:bottom, left:right], np.array([[1.0, 0, -left], [0, 1, -top]]))


def padded_to_four_by_three(pixels: Array, _eyelid: Outline) -> Changed:
    height, width = pixels.shape
    border = (width * 3 // 4 - height) // 2
    return Changed(np.pad(pixels, ((border, border), (0, 0))), np.array([[1.0, 0, 0], [0, 1, border]]))


def rotated(pixels: Array, _eyelid: Outline, degrees: float) -> Changed:
    width_and_height = np.array(pixels.shape[::-1])
    # OpenCV counts from the middle of the first pixel, and outlines count from its corner.
    for_pixels = cv2.getRotationMatrix2D((width_and_height - 1) / 2, degrees, 1)
    for_outlines = cv2.getRotationMatrix2D(width_and_height / 2, degrees, 1)
    return Changed(cv2.warpAffine(pixels, for_pixels, width_and_height), for_outlines)


def with_gamma(pixels: Array, _eyelid: Outline, gamma: float) -> Changed:
    greys = 255 * (pixels / 255) ** gamma
    return Changed(greys.round().astype(np.uint8))


def without_text(pixels: Array, _eyelid: Outline) -> Changed:
    """Paints over the top right corner, where the device prints the eye and the lid."""
    height, width = pixels.shape
    corner = np.zeros_like(pixels)
    corner[: height // 9, -width // 5 :] = 1
    return Changed(cv2.inpaint(pixels, corner, 2, cv2.INPAINT_TELEA))


def close_up(pixels: Array, eyelid: Outline) -> Changed:
    """Enlarges the middle half of the lid's width to fill a small sensor."""
    left, _, right, _ = eyelid.bounds
    middle = (eyelid & central_band(eyelid)).centroid
    factor = 2 * CLOSE_UP_SIZE.width / (right - left)
    corner = factor * np.array([middle.x, middle.y]) - np.array(CLOSE_UP_SIZE[::-1]) / 2
    enlarged = cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
    x, y = np.clip(corner.round().astype(int), 0, np.subtract(enlarged.shape, CLOSE_UP_SIZE)[::-1])
    part = enlarged[y : y + CLOSE_UP_SIZE.height, x : x + CLOSE_UP_SIZE.width]
    return Changed(part.copy(), np.array([[factor, 0, -x], [0, factor, -y]]))


def underexposed(pixels: Array, eyelid: Outline) -> Changed:
    """Leaves little light, which falls off from the lid's middle, and less detail. What was burnt out still is."""
    left, _, right, _ = eyelid.bounds
    rows, columns = np.indices(pixels.shape)
    from_middle = np.hypot(columns - eyelid.centroid.x, rows - eyelid.centroid.y) / (right - left)
    lamp = np.exp(-DARK_FALL_OFF * from_middle**2)
    surroundings = cv2.blur(pixels.astype(float), (DARK_DETAIL_PX, DARK_DETAIL_PX))
    flattened = (pixels + surroundings) / 2
    faint = np.random.default_rng(0).normal(lamp * (15 + flattened / 7), 1).round().clip(0, 255)
    return Changed(np.where(pixels >= burnt_out_grey(pixels), 255, faint).astype(np.uint8))


def on_its_side(pixels: Array, _eyelid: Outline) -> Changed:
    return Changed(np.rot90(pixels).copy(), np.array([[0.0, 1, 0], [-1, 0, pixels.shape[1]]]))


def first_on_a_page(pixels: Array, eyelid: Outline) -> Changed:
    """Shows four smaller copies between light borders, as a device's screen export does."""
    small, matrix = scaled(pixels, eyelid, factor=0.7)
    framed = np.pad(small, PAGE_BORDER_PX, constant_values=240)
    return Changed(np.tile(framed, (2, 2)), matrix + np.array([[0, 0, PAGE_BORDER_PX]]))


CHANGES = {
    "Close up": close_up,
    "Dark, with glints": underexposed,
    "On its side": on_its_side,
    "One of four on a page": first_on_a_page,
    "Half the resolution": partial(scaled, factor=0.5),
    "Twice the resolution": partial(scaled, factor=2),
    "Cropped to the eyelid": cropped_to_eyelid,
    "Padded to 4:3": padded_to_four_by_three,
    "Turned 15 degrees left": partial(rotated, degrees=15),
    "Turned 15 degrees right": partial(rotated, degrees=-15),
    "Gamma 0.6": partial(with_gamma, gamma=0.6),
    "Gamma 1.6": partial(with_gamma, gamma=1.6),
    "Text removed": without_text,
}


def carried_back(outline: Outline, matrix: Array) -> Outline:
    back = cv2.invertAffineTransform(matrix)
    return shapely.transform(outline, lambda points: points @ back[:, :2].T + back[:, 2])


def draw(drawer: Drawer, changed: Changed) -> Drawn:
    drawing = begin_every_lid(drawer, changed.pixels)()[0].drawing
    drawn = drawing.annotation
    if drawn.no_eyelid:
        return Drawn([], atrophy_pct=np.nan, certainty=0)
    glands = [carried_back(gland.outline, changed.matrix) for gland in drawn.glands]
    return Drawn(glands, 100 * drawn.outline(Layer.ATROPHY).area / drawn.eyelid.area, drawing.certainty)


def compare(original: Drawn, drawn: Drawn, changed: Changed, true_glands: Mask) -> Outcome:
    size = Size(*true_glands.shape)
    shown = carried_back(shapely.box(0, 0, *changed.pixels.shape[::-1]), changed.matrix)
    is_shown = rasterise([shown], size)
    before, after = (iou(rasterise(each.glands, size) & is_shown, true_glands & is_shown) for each in (original, drawn))
    original_count, count = (
        sum((gland & shown).area > MIN_SHOWN_AREA_PX for gland in each.glands) for each in (original, drawn)
    )
    return Outcome(before - after, abs(drawn.atrophy_pct - original.atrophy_pct), count, original_count)


def report_change(name: str, outcomes: list[Outcome]) -> None:
    iou_lost, points_moved, counts, original_counts = np.array(outcomes).T
    report(f"{name}: gland IoU lost", iou_lost.mean(), at_most=0.03)
    report(f"{name}: count of glands, against unchanged", counts.sum() / original_counts.sum(), 0.85, 1.15)
    report(f"{name}: points of atrophy moved, median", np.nanmedian(points_moved))
    report(f"{name}: pictures with no eyelid found", np.isnan(points_moved).sum())


def report_certainty(certainties: list[float], ious: list[float]) -> None:
    """Reports how well the model's certainty picks out its worst drawings."""
    fifth = round(len(ious) / 5)
    least_trusted = np.argsort(certainties)[:fifth]
    worst = np.argsort(ious)[:fifth]
    report("Share of the worst fifth in the least trusted fifth", np.isin(worst, least_trusted).mean(), at_least=0.5)


def main(split: str = "test") -> None:
    drawer = Drawer.load("auto", None)
    certainties = []
    ious = []
    outcomes_by_change = defaultdict(list)
    for row in graded_lids(split):
        pixels, truth = labelled(split, row["image"])
        size = Size(*pixels.shape)
        true_glands = rasterise([truth.outline(Layer.GLANDS)], size)
        original = draw(drawer, Changed(pixels))
        certainties.append(original.certainty)
        ious.append(iou(rasterise(original.glands, size), true_glands))
        for name, change in CHANGES.items():
            changed = change(pixels, truth.eyelid)
            outcomes_by_change[name].append(compare(original, draw(drawer, changed), changed, true_glands))
    for name, outcomes in outcomes_by_change.items():
        report_change(name, outcomes)
    report_certainty(certainties, ious)


if __name__ == "__main__":
    main(*sys.argv[1:])
