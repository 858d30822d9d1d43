"""The shipped model on three devices' real pictures: `python -m benchmarks.cameras [FOLDER]`.

Only MGD-1K has a reference. So this counts the drawings that are doubted, and draws each picture again after a slight
change, as of a retake. Neither shows that a drawing is right, so the overlays are written into FOLDER, to be looked at.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import shapely
import skimage

from benchmarks.common import DATA, MGD1K, report
from benchmarks.other_devices import Changed, carried_back, rotated, with_gamma
from meibodesk.api import Analysis, analyze
from meibodesk.arrays import Array
from meibodesk.formats.pictures.images import encode

DEVICES = {
    "MGD-1K": MGD1K / "test" / "images",
    "Close-ups": DATA / "close-ups" / "test",
    "Keratograph": DATA / "keratograph" / "images",
}
RETAKE_TURN_DEGREES = 3
RETAKE_GAMMAS = (0.9, 1.1)
RETAKE_NOISE_STD = 1.5
RETAKE_MAX_TRIM_PX = 12
SAME_GLAND_IOU = 0.5
COMPARED_COLUMNS = ("gland_count", "atrophy_pct", "gland_density_pct")

# Blue, green and red.
LAYER_COLOURS = {"eyelid": (255, 160, 0), "glands": (0, 255, 0)}
DOUBT_COLOUR = (80, 80, 255)


def retaken(pixels: Array, rng: np.random.Generator) -> Changed:
    """Returns the picture slightly turned, framed otherwise and exposed anew, with new noise."""
    anywhere = shapely.Polygon()
    turned, matrix = rotated(pixels, anywhere, rng.uniform(-RETAKE_TURN_DEGREES, RETAKE_TURN_DEGREES))
    left, top = rng.integers(RETAKE_MAX_TRIM_PX, size=2)
    exposed, _ = with_gamma(turned[top:, left:], anywhere, rng.uniform(*RETAKE_GAMMAS))
    noisy = rng.normal(exposed, RETAKE_NOISE_STD).round().clip(0, 255).astype(np.uint8)
    return Changed(noisy, matrix - np.array([[0, 0, left], [0, 0, top]]))


def share_of_same_glands(first: Analysis, second: Analysis, matrix: Array) -> float:
    """Returns the share of both drawings' glands that have a match in the other."""
    ones = np.array(list(first.outlines.values()), object)[:, None]
    others = np.array([carried_back(outline, matrix) for outline in second.outlines.values()], object)
    shared = shapely.area(shapely.intersection(ones, others))
    ious = shared / (shapely.area(ones) + shapely.area(others) - shared)
    return 2 * np.count_nonzero(ious > SAME_GLAND_IOU) / (ones.size + others.size)


def write_overlay(analysis: Analysis, path: Path) -> None:
    """Writes the picture with the edges of its masks, and with its doubt if it has one."""
    overlay = cv2.cvtColor(analysis.pixels, cv2.COLOR_GRAY2BGR)
    for layer, colour in LAYER_COLOURS.items():
        overlay[skimage.segmentation.find_boundaries(analysis.masks[layer], mode="inner")] = colour
    cv2.putText(overlay, analysis.lid["doubt"] or "", (5, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.5, DOUBT_COLOUR)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(overlay))


def report_device(name: str, images: Path, overlays: Path | None) -> None:
    rng = np.random.default_rng(0)
    paths = sorted(images.iterdir())
    doubted_count = 0
    counts = []
    same_shares = []
    differences = []
    for path in paths:
        first = analyze(path)
        doubted_count += bool(first.lid["doubt"])
        if overlays:
            write_overlay(first, overlays / name / f"{path.stem}.png")
        retake = retaken(first.pixels, rng)
        second = analyze(retake.pixels, lid=first.lid["lid"])
        if first.outlines and second.outlines:
            counts.append(first.lid["gland_count"])
            same_shares.append(share_of_same_glands(first, second, retake.matrix))
            differences.append([second.lid[column] - first.lid[column] for column in COMPARED_COLUMNS])

    report(f"{name}: doubted, of {len(paths)}", doubted_count, at_most=len(paths) / 4)
    report(f"{name}: share with glands both times", len(counts) / len(paths), at_least=0.97)
    report(f"{name}: share of the glands that are the same", np.mean(same_shares), at_least=0.9)
    report(f"{name}: glands a lid, median", np.median(counts))
    for column, limit in zip(COMPARED_COLUMNS, 1.96 * np.sqrt(np.mean(np.square(differences), axis=0)), strict=True):
        report(f"{name}: 95% limit of agreement of {column}", limit)


def main(folder: str | None = None) -> None:
    for name, images in DEVICES.items():
        report_device(name, images, Path(folder) if folder else None)


if __name__ == "__main__":
    main(*sys.argv[1:])
