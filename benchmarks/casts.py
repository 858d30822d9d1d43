"""Measures how well jaws are reconstructed from their renders, and whether they get the right teeth.

python -m benchmarks.casts [SPLIT [MODEL_FOLDER...]]
"""

import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from benchmarks.common import DATA, report
from benchmarks.scoring import surface_distance
from meibodesk.arrays import Array
from meibodesk.formats.model_files import Task, read_info, shipped_model
from meibodesk.formats.scans.files import read_labels, read_scan
from meibodesk.jaws.fitting.result import Presence
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.reconstruction.photos import HEIGHT, WIDTH, Aspect, Light
from meibodesk.jaws.reconstruction.rendering import render
from meibodesk.jaws.samples import random_points
from meibodesk.jaws.scan import Scan
from meibodesk.models.cast.model import CastModel
from meibodesk.models.sketch.model import SketchModel
from meibodesk.workflows.scans.drafting import GivenPicture, draft_jaw
from meibodesk.workflows.scans.drafts import DraftJaw
from tests.support.scan_variations import with_gaps

SCORED_POINTS = 20_000
VIEWS = {"front": [Aspect.FRONT], "occlusal": [Aspect.OCCLUSAL], "both": list(Aspect)}
MAX_DISTANCES_MM = {Task.CAST: {"front": 0.9, "both": 0.65}, Task.SKETCH: {"front": 1.2}}

# A harder scene than `render`'s: a light from below, and stripes of the tone of the shadows, which training never has.
LIGHT_FROM_BELOW = Light((0.5, -0.3, 0.8), ambient=0.35)
STRIPED_BACKGROUND = 0.2 + 0.1 * np.sign(np.sin(np.add.outer(np.arange(HEIGHT), np.arange(WIDTH)) / 12))
TILTS_DEGREES = (-10, 10)


class TrueJaw(NamedTuple):
    """A scan, posed by its cusps as `render` poses it."""

    jaw: Jaw
    scan: Scan
    labels: Array


def true_jaws(split: str, has_gaps: bool = False) -> list[TrueJaw]:
    """Returns the split's jaws as they were scanned or, with `has_gaps`, with three teeth smoothed away."""
    jaws = []
    for path in sorted(DATA.glob(f"jaws/{split}/*.ply")):
        contents = read_scan(path)
        truth = read_labels(path, contents)
        scan = contents.scan
        labels = truth.labels(len(scan.vertices))
        if has_gaps:
            scan, labels = with_gaps(scan, labels)
        jaws.append(TrueJaw(truth.jaw, PosedJaw.of(scan, Labelling()).scan, labels))
    return jaws


def given(picture: Array) -> GivenPicture:
    return GivenPicture(picture / np.float32(255))


def renders(model: CastModel | SketchModel, scan: Scan, aspects: list[Aspect]) -> list[GivenPicture]:
    return [given(render(scan, model.task is Task.SKETCH, aspect.camera)) for aspect in aspects]


def surface_of(draft: DraftJaw) -> Scan:
    return draft.reconstruction.in_millimetres(None)


def distance(result: Scan, true: Scan) -> float:
    """Returns the mean distance both ways after a rigid fit."""
    rng = np.random.default_rng(0)
    points, true_points = (random_points(scan, SCORED_POINTS, rng).astype(float) for scan in (result, true))
    return surface_distance(points, true_points)


def mean_distance(drafts: list[DraftJaw], jaws: list[TrueJaw]) -> float:
    return fmean(distance(surface_of(draft), true.scan) for draft, true in zip(drafts, jaws, strict=True))


def report_recognition(name: str, drafts: list[DraftJaw], jaws: list[TrueJaw]) -> None:
    wrong = [draft for draft, true in zip(drafts, jaws, strict=True) if draft.reconstruction.jaw is not true.jaw]
    report(f"{name}: called the other jaw", len(wrong))
    report(f"{name}: warned of", sum(bool(draft.warning) for draft in drafts))


def report_teeth(name: str, drafts: list[DraftJaw], jaws: list[TrueJaw], has_targets: bool) -> None:
    """Reports how many absent teeth were left out and how many present ones kept, wisdom teeth aside."""
    of_absent = []
    of_present = []
    for draft, true in zip(drafts, jaws, strict=True):
        for tooth in draft.reconstruction.teeth:
            (of_present if tooth.number in true.labels else of_absent).append(tooth.finding)
    left_out = of_absent.count(Presence.ABSENT) / len(of_absent)
    kept = 1 - of_present.count(Presence.ABSENT) / len(of_present)
    report(f"{name}: of {len(of_absent)} absent teeth, left out", left_out, at_least=0.8 if has_targets else None)
    report(f"{name}: absent teeth that were called seen", of_absent.count(Presence.SEEN))
    report(f"{name}: of {len(of_present)} present teeth, kept", kept, at_least=0.97 if has_targets else None)


def report_one_jaw(model: CastModel | SketchModel, jaws: list[TrueJaw]) -> None:
    """Reports the distances for jaws that are all upper or all lower."""
    jaw = jaws[0].jaw
    for name, aspects in VIEWS.items():
        pictures = [renders(model, true.scan, aspects) for true in jaws]
        started = time.perf_counter()
        drafts = [draft_jaw(model, each) for each in pictures]
        title = f"{len(jaws)} {jaw} jaws, {name}"
        report(f"{title}: seconds", (time.perf_counter() - started) / len(jaws), at_most=3)
        report(f"{title}: distance (mm)", mean_distance(drafts, jaws), at_most=MAX_DISTANCES_MM[model.task].get(name))
        report_recognition(title, drafts, jaws)
        if name == "front":  # a model that is no worse with the next jaw's picture is not using the picture
            report(f"{title}: with pictures swapped (mm)", mean_distance(drafts[1:] + drafts[:1], jaws))
    usual = model.network.templates.value.of(jaw).usual.mesh
    report(f"The usual {jaw} jaw, with no picture (mm)", fmean(distance(usual, true.scan) for true in jaws))


def report_tilts(model: CastModel | SketchModel, jaws: list[TrueJaw]) -> None:
    for tilt in TILTS_DEGREES:
        camera = replace(Aspect.FRONT.camera, elevation=Aspect.FRONT.camera.elevation + tilt)
        is_sketch = model.task is Task.SKETCH
        pictures = [render(true.scan, is_sketch, camera, LIGHT_FROM_BELOW, STRIPED_BACKGROUND) for true in jaws]
        drafts = [draft_jaw(model, [given(picture)]) for picture in pictures]
        report(f"Front, in a harder scene and tilted by {tilt:+} (mm)", mean_distance(drafts, jaws))


def measure(folder: Path, jaws: list[TrueJaw], gapped: list[TrueJaw]) -> None:
    """Reports every figure of the model in this folder."""
    model = (SketchModel if read_info(folder).task is Task.SKETCH else CastModel).load(folder)
    print(f"\n{model.info.name}")
    for jaw in Jaw:
        report_one_jaw(model, [true for true in jaws if true.jaw is jaw])
    for name in ("front", "both"):
        drafts = [draft_jaw(model, renders(model, true.scan, VIEWS[name])) for true in gapped]
        report_teeth(
            f"Three teeth gone, {name}", drafts, gapped, has_targets=name == "both" and model.task is Task.CAST
        )
        report_recognition(f"Three teeth gone, {name}", drafts, gapped)
    report_tilts(model, jaws)


def main(split: str = "test", *named_folders: str) -> None:
    folders = [Path(folder) for folder in named_folders] or [shipped_model(Task.CAST), shipped_model(Task.SKETCH)]
    jaws = true_jaws(split)
    gapped = true_jaws(split, has_gaps=True)
    for folder in folders:
        measure(folder, jaws, gapped)


if __name__ == "__main__":
    main(*sys.argv[1:])
