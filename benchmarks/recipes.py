"""Compares the recipes for lids. They are trained by `meibodesk train`, on a study that this makes.

python -m benchmarks.recipes study FOLDER LIDS      # a number of MGD-1K's training lids, `all`, or `generated`
meibodesk train FOLDER --recipe reseg --imagenet --steps 4000 --minutes 600
python -m benchmarks.recipes score SPLIT RUN...     # `val`, `test` or `generated`; a RUN may be `shipped`
"""

import sys
import time
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from benchmarks.common import MGD1K, graded_lids, labelled, report
from benchmarks.scoring import iou, lone_glands_found
from meibodesk.formats.model_files import WEIGHTS_FILE, Task, shipped_model
from meibodesk.layers import Layer
from meibodesk.lids.comparing.agreement import agreement
from meibodesk.lids.geometry.raster import Size, rasterise, rasterise_numbered
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.models.core.devices import choose_device
from meibodesk.models.lids.model import LidModel
from meibodesk.study import splits
from meibodesk.study.folder import Study
from meibodesk.study.terms import Split
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.training.run_folder import Run
from tests.support.lab import LEAD, add_generated, every_case, finish

JUDGING_LIDS = 5  # the fewest that a run takes, as its model is scored here afterwards
GENERATED_LIDS = 200
UNSEEN_SEEDS = range(7000, 7100)
LEVELLING_SHARE = 0.1  # of a run's log, whose mean loss is compared with that of the stretch before


class ModelScores(NamedTuple):
    """A model's figures over the lids that it is scored on."""

    gland_iou: float
    eyelid_iou: float
    lone_recall: float
    seconds: float


def one_lid_a_subject(split: str) -> list[str]:
    """Returns the names of one lid of each of the split's subjects, in a random order that is always the same."""
    rows = np.random.default_rng(0).permutation(graded_lids(split))
    return list({row["subject"]: row["image"] for row in rows}.values())


def import_lids(study: Study, part: str, names: list[str], split: Split) -> None:
    paths = [MGD1K / part / "images" / name for name in names]
    masks = {layer: MGD1K / part / layer for layer in (Layer.EYELID, Layer.GLANDS)}
    finish(study, Import(paths, LEAD, masks, split=split, approve=True))


def import_generated(study: Study) -> None:
    add_generated(study, GENERATED_LIDS + JUDGING_LIDS)
    subjects = [splits.units_of(case)[0] for case in every_case(study)]
    dealt = dict.fromkeys(subjects, Split.TRAIN) | dict.fromkeys(subjects[:JUDGING_LIDS], Split.VALIDATION)
    with study.writing() as db:
        splits.store_splits(db, dealt)


def make_study(folder: str, lids: str) -> None:
    with Study.open_or_create(Path(folder)) as study:
        if lids == "generated":
            import_generated(study)
            return
        if lids == "all":
            names = [row["image"] for row in graded_lids("train")]
        else:
            names = one_lid_a_subject("train")[: int(lids)]
        import_lids(study, "train", names, Split.TRAIN)
        import_lids(study, "val", one_lid_a_subject("val")[:JUDGING_LIDS], Split.VALIDATION)


def score_model(model: LidModel, split: str) -> ModelScores:
    gland_ious = []
    eyelid_ious = []
    found = []
    seconds = []
    for row in graded_lids(split):
        pixels, truth = labelled(split, row["image"])
        started = time.perf_counter()
        drawn = model.draw(pixels).annotation
        seconds.append(time.perf_counter() - started)

        size = Size(*pixels.shape)
        numbered = [(gland.number, gland.outline) for gland in drawn.glands]
        gland_numbers = rasterise_numbered(numbered, size).astype(np.int32)
        true_glands = rasterise([truth.outline(Layer.GLANDS)], size)
        gland_ious.append(iou(gland_numbers > 0, true_glands))
        eyelid_ious.append(iou(rasterise([drawn.eyelid], size), rasterise([truth.eyelid], size)))
        found += lone_glands_found(gland_numbers, true_glands)
    return ModelScores(fmean(gland_ious), fmean(eyelid_ious), fmean(found), median(seconds))


def report_atrophy(model: LidModel) -> None:
    """Reports how well a model draws atrophy on generated lids, and whether it tells the lids that have none."""
    ious = []
    drawn_where_none = []
    for seed in UNSEEN_SEEDS:
        generated = generate_lid(seed)
        drawn = model.draw(generated.pixels).annotation
        if generated.annotation.shapes(Layer.ATROPHY):
            overlap = agreement(drawn, generated.annotation, Size(*generated.pixels.shape))
            ious.append(overlap.iou.get(Layer.ATROPHY, 0))
        else:
            drawn_where_none.append(bool(drawn.shapes(Layer.ATROPHY)))
    report(f"Synthetic: atrophy IoU on {len(ious)} lids that have some", fmean(ious))
    report("Synthetic: of those, lids in which none is found", ious.count(0))
    report(f"Synthetic: of {len(drawn_where_none)} lids with none, those given some", sum(drawn_where_none))


def describe_run(run: Run) -> str:
    """Returns a run's recipe, lids, steps and time, and by how much its loss still fell toward the end."""
    config = run.config()
    options = config.options
    flags = {"orthogonal": options.orthogonal, f"{options.ring} ring": options.ring, "ImageNet": options.imagenet}
    name = ", ".join([config.recipe, *(flag for flag, is_set in flags.items() if is_set)])
    description = f"{name}; {len(config.training)} lids; seed {config.seed}"
    logged = run.logged_losses()
    description += f"; {logged[-1].step} steps in {logged[-1].seconds:.0f} s"
    totals = [sum(loss for name, loss in entry.losses.items() if name != "orthogonality") for entry in logged]
    count = round(LEVELLING_SHARE * len(totals))
    if count:
        description += f"; loss {fmean(totals[-2 * count : -count]):.3f}, then {fmean(totals[-count:]):.3f}"
    return description


def score(split: str, *names: str) -> None:
    device = choose_device("auto")
    for name in names:
        folder = shipped_model(Task.LIDS) if name == "shipped" else Path(name)
        print(name if name == "shipped" else describe_run(Run(folder)))
        model = LidModel.load(folder, device)
        if split == "generated":
            report_atrophy(model)
            continue
        scores = score_model(model, split)
        megabytes = (folder / WEIGHTS_FILE).stat().st_size / 1e6
        print(
            f"  gland IoU {scores.gland_iou:.3f}, eyelid IoU {scores.eyelid_iou:.3f}, "
            f"lone recall {scores.lone_recall:.2f}, {megabytes:.2f} MB, {scores.seconds:.2f} s an image",
            flush=True,
        )


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    {"study": make_study, "score": score}[command](*arguments)
