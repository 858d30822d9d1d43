"""The ghost classifier beside the contrast rule, on real lids with faded glands: `python -m benchmarks.ghosts [SPLIT]`.

**The ghosts are synthetic.** Some of each MGD-1K lid's glands keep only a known share of their brightness over the lid
around them. Every other gland counts as normal, however faint it is by nature.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.common import graded_lids, labelled, report, scratch_study
from benchmarks.recipes import one_lid_a_subject
from meibodesk.arrays import Array
from meibodesk.formats.model_files import Task
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.edits.new_glands import separate_pieces
from meibodesk.lids.geometry.raster import Size, rasterise
from meibodesk.lids.predrawing.ghosts import ghost_chances
from meibodesk.models.ghosts.model import GhostModel
from meibodesk.stats.roc import area_under_roc
from meibodesk.workflows.jobs.requests import Train
from tests.support.lab import LEAD, add_case, editor_of, finish

STUDY_LIDS = 100  # of which a run learns from 70
TRAINING_STEPS = 1500
FADED_SHARE = 0.15  # of the glands
KEPT_SHARES = (0.15, 0.3, 0.5)  # of a faded gland's brightness over its surroundings
SURROUNDINGS_SIGMA_PX = 14
# Only what is broader than the camera's grain is faded, or a gland's smoothness alone would give it away.
GRAIN_SIGMA_PX = 2.5


class FadedLid(NamedTuple):
    """A lid whose faded glands are marked as ghosts. `kept` is each gland's share of its brightness, by its id."""

    pixels: Array
    truth: Annotation
    kept: dict[str, float]


def faded_lid(split: str, name: str, rng: np.random.Generator) -> FadedLid:
    pixels, truth = labelled(split, name)
    size = Size(*pixels.shape)
    tracing = separate_pieces(truth, size).layers[Layer.GLANDS]
    kept = {gland.id: rng.choice(KEPT_SHARES) if rng.random() < FADED_SHARE else 1.0 for gland in tracing.shapes}

    def blurred(picture: Array, sigma: float) -> Array:
        return cv2.GaussianBlur(picture.astype(np.float32), (0, 0), sigma)

    is_between = ~rasterise([gland.outline for gland in tracing.shapes], size)
    weights = blurred(is_between, SURROUNDINGS_SIGMA_PX)
    surroundings = blurred(pixels * is_between, SURROUNDINGS_SIGMA_PX) / weights.clip(1e-3)
    lost = sum((1 - kept[gland.id]) * rasterise([gland.outline], size) for gland in tracing.shapes)
    excess = blurred(pixels, GRAIN_SIGMA_PX) - surroundings
    faded = (pixels - blurred(lost, GRAIN_SIGMA_PX) * excess).round().clip(0, 255).astype(np.uint8)

    marked = tuple(replace(gland, ghost=bool(kept[gland.id] < 1)) for gland in tracing.shapes)
    return FadedLid(faded, truth.with_layer(Layer.GLANDS, replace(tracing, shapes=marked)), kept)


def report_marks(name: str, chances_of: Callable[[Annotation, Array], dict[str, float]], lids: list[FadedLid]) -> None:
    rows = []
    for lid in lids:
        chances = chances_of(lid.truth, lid.pixels)
        rows += [(share, chances.get(gland_id, 0)) for gland_id, share in lid.kept.items()]
    kept, chances = np.array(rows).T
    is_ghost = kept < 1
    is_marked = chances > 0.5
    report(f"{name}: area under the ROC curve", area_under_roc(is_ghost, chances))
    for share in KEPT_SHARES:
        report(f"  of {np.sum(kept == share)} glands at {share:.0%}, marked", is_marked[kept == share].mean())
    report(f"  of {np.sum(~is_ghost)} unchanged glands, passed", 1 - is_marked[~is_ghost].mean())
    report("  of its marks, those on faded glands", is_ghost[is_marked].mean())


def main(split: str = "test") -> None:
    rng = np.random.default_rng(0)
    with scratch_study() as study:
        for name in one_lid_a_subject("train")[:STUDY_LIDS]:
            lid = faded_lid("train", name, rng)
            editor_of(study, LEAD, add_case(study, lid.truth, lid.pixels, subject=name)).approve()
        model = GhostModel.load(finish(study, Train(Task.GHOSTS, minutes=60, steps=TRAINING_STEPS)).path)
    lids = [faded_lid(split, row["image"], rng) for row in graded_lids(split)]
    report_marks("Synthetic ghosts, by the rule", ghost_chances, lids)
    report_marks("Synthetic ghosts, by the network", model.probabilities, lids)


if __name__ == "__main__":
    main(*sys.argv[1:])
