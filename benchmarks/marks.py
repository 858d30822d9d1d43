"""Measures the arch that marks alone give: on one patient's real photos, and on made-up marks of scanned jaws.

python -m benchmarks.marks [SPLIT [MODEL_FOLDER]]
"""

import sys
import time
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.casts import TrueJaw, distance, true_jaws
from benchmarks.common import DATA, report
from meibodesk.arrays import Array
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.formats.scans.files import read_labels, read_scan
from meibodesk.jaws.fitting.marks import ToothMarks, follow
from meibodesk.jaws.fitting.result import Reconstruction, Span, Width
from meibodesk.jaws.fitting.tooth_fit import JawFit
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.reconstruction.depth_views import numbers_of, places_of
from meibodesk.jaws.reconstruction.photos import Camera, pixel_centres
from meibodesk.jaws.reconstruction.rendering import RayCaster
from meibodesk.jaws.scan import Scan
from meibodesk.models.cast.model import CastModel

PHOTO_SHAPE = (1080, 1440)
# The middles of the teeth in the photos of `mouth`, from the patient's right to their left. A model placed them by eye,
# once, and without the scans.
# fmt: off
MOUTH_MARKS = {
    Jaw.UPPER: {
        17: (205, 925), 16: (225, 805), 15: (220, 645), 14: (235, 510), 13: (350, 395), 12: (490, 310), 11: (680, 280),
        21: (900, 300), 22: (1070, 355), 23: (1165, 465), 24: (1210, 595), 25: (1245, 710), 26: (1180, 845),
        27: (1215, 935),
    },
    Jaw.LOWER: {
        47: (155, 205), 46: (200, 385), 45: (220, 560), 44: (240, 725), 43: (410, 760), 42: (495, 870), 41: (640, 880),
        31: (785, 870), 32: (930, 850), 33: (1060, 790), 34: (1140, 655), 35: (1180, 510), 36: (1235, 360),
        37: (1200, 180),
    },
}
# fmt: on

# The made-up photos, whose marks are a little out.
ELEVATIONS_DEGREES = (40, 95)
SWING_STD_DEGREES = 4
DISTANCES_MM = (70, 400)  # from a phone's to a macro lens's
CLICK_ERROR_MM = 0.3
MM_PER_PIXEL = 0.07


def crowns_of(scan: Scan, labels: Array) -> Scan:
    return scan.part(places_of(labels) > 0)


def width_of(crowns: Scan) -> Width:
    return Width(float(np.ptp(crowns.vertices[:, 2])), Span.TEETH)


def distance_at_true_width(result: Reconstruction, true_crowns: Scan) -> float:
    scan = result.in_millimetres(width_of(true_crowns))
    return distance(crowns_of(scan, result.labels), true_crowns)


def made_up_marks(true: TrueJaw, rng: np.random.Generator) -> ToothMarks:
    """Returns the middle of what a random occlusal camera sees of each tooth."""
    camera = Camera(
        elevation=rng.uniform(*ELEVATIONS_DEGREES),
        swing=rng.normal(0, SWING_STD_DEGREES),
        roll=rng.uniform(0, 360),
        distance=1 / rng.uniform(1 / DISTANCES_MM[1], 1 / DISTANCES_MM[0]),
    )
    positions = pixel_centres(np.zeros(2), spacing=0.45, width=250, height=250)
    hits = RayCaster(true.scan).seen(camera, positions)
    seen = np.where(np.isfinite(hits.points[..., 0]), true.labels[hits.vertices], 0)
    marks = {}
    for number in np.intersect1d(seen, numbers_of(true.jaw)[1:]).tolist():
        middle = positions[seen == number].mean(axis=0) + rng.normal(0, CLICK_ERROR_MM, 2)
        marks[number] = tuple(middle / MM_PER_PIXEL + np.array(PHOTO_SHAPE[::-1]) / 2)
    return marks


def report_made_up(usual: JawFit, jaws: list[TrueJaw]) -> None:
    rng = np.random.default_rng(0)
    marks = [made_up_marks(true, rng) for true in jaws]
    crowns = [crowns_of(true.scan, true.labels) for true in jaws]
    started = time.perf_counter()
    results = [follow(usual, each, PHOTO_SHAPE, width_of(true)) for each, true in zip(marks, crowns, strict=True)]
    title = f"Made-up marks on {len(jaws)} {usual.template.jaw} jaws"
    report(f"{title}: seconds", (time.perf_counter() - started) / len(jaws))
    distances = [
        distance_at_true_width(result.reconstruction, true) for result, true in zip(results, crowns, strict=True)
    ]
    report(f"{title}: crowns' distance (mm)", fmean(distances))
    report(f"{title}: the usual jaw's (mm)", fmean(distance_at_true_width(usual.result(), true) for true in crowns))
    report(f"{title}: doubted or mirrored", sum(result.is_implausible or result.is_mirrored for result in results))


def report_mouth(usual: JawFit) -> None:
    jaw = usual.template.jaw
    path = DATA / f"mouth/{jaw}.ply"
    contents = read_scan(path)
    true_crowns = PosedJaw.of(contents.scan, read_labels(path, contents)).scan
    result = follow(usual, MOUTH_MARKS[jaw], PHOTO_SHAPE, width_of(true_crowns))
    marked_mm = distance_at_true_width(result.reconstruction, true_crowns)
    usual_mm = distance_at_true_width(usual.result(), true_crowns)
    report(f"The {jaw} jaw of `mouth`: crowns' distance (mm)", marked_mm)
    report(f"The {jaw} jaw of `mouth`: the usual jaw's (mm)", usual_mm)
    report(f"The {jaw} jaw of `mouth`: less by a share of", 1 - marked_mm / usual_mm, at_least=0.25)
    report(f"The {jaw} jaw of `mouth`: doubted or mirrored", result.is_implausible or result.is_mirrored)


def main(split: str = "test", folder: str = "") -> None:
    templates = CastModel.load(Path(folder) if folder else shipped_model(Task.CAST)).network.templates.value
    jaws = true_jaws(split)
    for jaw in Jaw:
        usual = JawFit.unread(templates.of(jaw))
        report_made_up(usual, [true for true in jaws if true.jaw is jaw])
        if split == "test":  # `mouth` is for testing only
            report_mouth(usual)


if __name__ == "__main__":
    main(*sys.argv[1:])
