"""The shipped model on MGD-1K's lids, resized, framed and toned anew: `python -m benchmarks.other_devices [SPLIT]`.

Each drawing is carried back into the original picture and scored there, against the whole reference. These changes
are mild imitations. `benchmarks.cameras` has harder ones, and real pictures from other devices.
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
from meibodesk.lids.geometry.scaling import resize
from meibodesk.workflows.lids.drawing import Drawer

UNMOVED = np.eye(2, 3)
WHOLLY_WRONG_POINTS = 100  # of percent atrophy, for a picture in which no eyelid is found


class Changed(NamedTuple):
    """A changed picture, and the affine matrix that takes the original's points into it."""

    pixels: Array
    matrix: Array = UNMOVED


class Outcome(NamedTuple):
    """How one drawing did. With no eyelid found, its percent atrophy is NaN and the rest are 0."""

    gland_iou: float
    atrophy_pct: float
    certainty: float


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


CHANGES = {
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


def draw_and_score(drawer: Drawer, changed: Changed, true_glands: Mask) -> Outcome:
    drawing = drawer.draw(changed.pixels)
    drawn = drawing.annotation
    if drawn.no_eyelid:
        return Outcome(gland_iou=0, atrophy_pct=np.nan, certainty=0)
    back = cv2.invertAffineTransform(changed.matrix)
    coefficients = [*back[:, :2].flat, *back[:, 2]]
    outlines = [shapely.affinity.affine_transform(gland.outline, coefficients) for gland in drawn.glands]
    return Outcome(
        gland_iou=iou(rasterise(outlines, Size(*true_glands.shape)), true_glands),
        atrophy_pct=100 * drawn.outline(Layer.ATROPHY).area / drawn.eyelid.area,
        certainty=drawing.certainty,
    )


def report_change(name: str, unchanged: list[Outcome], changed: list[Outcome]) -> None:
    pairs = list(zip(unchanged, changed, strict=True))
    iou_lost = [before.gland_iou - after.gland_iou for before, after in pairs]
    points_moved = [abs(after.atrophy_pct - before.atrophy_pct) for before, after in pairs]
    points_moved = np.nan_to_num(points_moved, nan=WHOLLY_WRONG_POINTS)
    report(f"{name}: gland IoU lost", np.mean(iou_lost), at_most=0.03)
    report(f"{name}: points of atrophy moved, median", np.median(points_moved), at_most=4)
    report(f"{name}: pictures with no eyelid found", sum(np.isnan(outcome.atrophy_pct) for outcome in changed))


def report_certainty(outcomes: list[Outcome]) -> None:
    """Reports how well the model's certainty picks out its worst drawings."""
    fifth = round(len(outcomes) / 5)
    least_trusted = np.argsort([outcome.certainty for outcome in outcomes])[:fifth]
    worst = np.argsort([outcome.gland_iou for outcome in outcomes])[:fifth]
    report("Share of the worst fifth in the least trusted fifth", np.isin(worst, least_trusted).mean(), at_least=0.5)


def main(split: str = "test") -> None:
    drawer = Drawer.load("auto", None)
    unchanged = []
    outcomes_by_change = defaultdict(list)
    for row in graded_lids(split):
        pixels, truth = labelled(split, row["image"])
        true_glands = rasterise([truth.outline(Layer.GLANDS)], Size(*pixels.shape))
        unchanged.append(draw_and_score(drawer, Changed(pixels), true_glands))
        for name, change in CHANGES.items():
            outcomes_by_change[name].append(draw_and_score(drawer, change(pixels, truth.eyelid), true_glands))
    for name, outcomes in outcomes_by_change.items():
        report_change(name, unchanged, outcomes)
    report_certainty(unchanged)


if __name__ == "__main__":
    main(*sys.argv[1:])
