"""Scores runs of chapter 4's recipes for teeth: `python -m benchmarks.point_networks SPLIT RUN...`.

Each RUN is the folder of a `meibodesk train --task teeth`. Labels are scored with each jaw in a random pose. A
detector's boxes are scored in the pose that the true labels give, as boxes lie along its axes. A tooth is found if a
box overlaps its own by an IoU of a half.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from benchmarks.common import report
from benchmarks.teeth import jaw_paths, score
from meibodesk.formats.scans.files import read_labels, read_scan
from meibodesk.jaws.numbering import places_of_labels
from meibodesk.jaws.pose import PosedJaw, crowns_of
from meibodesk.models.core.devices import CPU
from meibodesk.models.research.published.voxels import VoxelDetector, likely_boxes, true_boxes
from meibodesk.models.teeth.model import TeethModel
from meibodesk.models.teeth.network import SPACINGS_MM, concatenated, level_arrays
from meibodesk.workflows.training.run_folder import Run

MIN_BOX_IOU = 0.5


def box_ious(middles: Tensor, sizes: Tensor, other_middles: Tensor, other_sizes: Tensor) -> Tensor:
    """Returns the IoU of each box (rows) with each other box (columns)."""
    lows = torch.maximum((middles - sizes / 2)[:, None], other_middles - other_sizes / 2)
    highs = torch.minimum((middles + sizes / 2)[:, None], other_middles + other_sizes / 2)
    shared = (highs - lows).clamp(min=0).prod(dim=2)
    return shared / (sizes.prod(dim=1)[:, None] + other_sizes.prod(dim=1) - shared)


@torch.inference_mode()
def report_boxes(detector: VoxelDetector, paths: list[Path]) -> None:
    teeth_found = []
    boxes_right = []
    for path in paths:
        contents = read_scan(path)
        truth = read_labels(path, contents)
        jaw = PosedJaw.of(contents.scan, truth)
        samples = crowns_of(jaw.samples).thinned(SPACINGS_MM[0])
        labels = 1 + places_of_labels(truth.labels(len(contents.scan.vertices))[jaw.kept[samples.vertex]])
        levels = [level.on(CPU) for level in level_arrays([samples])]
        boxes = likely_boxes(
            detector.propose(levels, torch.from_numpy(concatenated([samples.normals]))).boxes.chosen(0)
        )

        middles, sizes = true_boxes(levels[0], torch.from_numpy(labels).long())
        is_there = sizes.amin(dim=2) > 0
        matches = box_ious(middles[is_there], sizes[is_there], boxes.middles, boxes.sizes) >= MIN_BOX_IOU
        teeth_found += matches.any(dim=1).tolist()
        boxes_right += matches.any(dim=0).tolist()
    report(f"  of {len(teeth_found)} teeth, found as a box", np.mean(teeth_found), at_least=0.85)
    report(f"  of {len(boxes_right)} boxes, those of a tooth", np.mean(boxes_right))


def main(split: str, *folders: str) -> None:
    paths = jaw_paths(split)
    for folder in folders:
        run = Run(Path(folder))
        last = run.logged_losses()[-1]
        print(f"{run.config().recipe}: {last.step} steps in {last.seconds:.0f} s")
        model = TeethModel.load(run.folder)
        scores = score(model, paths)
        report(f"  mean IoU of {len(paths)} jaws", np.mean(scores.mean_ious), at_least=0.7)
        report("  its standard error", np.std(scores.mean_ious) / len(paths) ** 0.5)
        report("  teeth right", np.mean(scores.teeth_right))
        if isinstance(model.network, VoxelDetector):
            report_boxes(model.network, paths)


if __name__ == "__main__":
    main(*sys.argv[1:])
