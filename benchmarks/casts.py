"""Reconstructing upper jaws from their renders: `python -m benchmarks.casts [SPLIT [MODEL_FOLDER]]`."""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.common import DATA, report
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.distances import Errors, surface_errors
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.photos import HEIGHT, MM_PER_PIXEL, WIDTH, Camera, Light
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.rendering import Solid, render
from meibodesk.jaws.scan import Scan, lengths
from meibodesk.models.cast_model import CastModel

# Training has no light from this far below, no stripes, and no camera over 7 degrees from `render`'s.
FROM_BELOW = Light((0.5, -0.3, 0.8), ambient=0.35)
STRIPES = 0.2 + 0.1 * np.sign(np.sin(np.add.outer(np.arange(HEIGHT), np.arange(WIDTH)) / 12))


def in_sight(jaw: Scan, points: np.ndarray) -> np.ndarray:
    return lengths(Solid(jaw).hit(*Camera().rays(Camera().project(points)))[0] - points) < 0.3


def summarise(name: str, errors: list[Errors]) -> float:
    report(f"{name}: mean distance (mm)", chamfer := np.mean([one.chamfer for one in errors]))
    report(f"{name}: F-score at 0.5 mm", np.mean([one.f_score for one in errors]))
    return chamfer


def main(split: str = "test", folder: str | None = None) -> None:
    cv2.setNumThreads(1)
    model = CastModel.load(Path(folder) if folder else shipped_model(Task.CAST), torch.device("cpu"))
    jaws = [PosedJaw.of(read_scan(path).scan, Labelling()).scan for path in sorted(DATA.glob(f"jaws/{split}/*_U.ply"))]

    def cloud_of(picture: np.ndarray) -> Scan:
        found = model.reconstruct(picture)
        return found.fused.cloud.scaled(MM_PER_PIXEL / found.units_per_pixel)

    pictures, started = list(map(render, jaws)), time.perf_counter()
    clouds = list(map(cloud_of, pictures))
    report("Seconds a picture", (time.perf_counter() - started) / len(jaws), at_most=3)
    usual = summarise("From `render`", errors := list(map(surface_errors, clouds, jaws)))
    seen = np.concatenate([in_sight(jaw, one.true) for jaw, one in zip(jaws, errors, strict=True)])
    distances = np.concatenate([one.of_true for one in errors])
    report(f"The {seen.mean():.0%} of the scan that is visible: distance to the result (mm)", distances[seen].mean())
    report("The hidden part: distance to the result (mm)", distances[~seen].mean())
    swapped = summarise("Pictures swapped", list(map(surface_errors, clouds[1:] + clouds[:1], jaws)))
    report("Worse when swapped (mm)", swapped - usual, at_least=0.2)
    for tilt in (-10, 10):
        others = (render(jaw, False, Camera(Camera.elevation + tilt), FROM_BELOW, STRIPES) for jaw in jaws)
        tilted = np.mean([one.chamfer for one in map(surface_errors, map(cloud_of, others), jaws)])
        report(f"Worse with a new light, background and tilt of {tilt:+} (mm)", tilted - usual, at_most=0.15)


if __name__ == "__main__":
    main(*sys.argv[1:])
