"""Trains every lid recipe on 5, 20 and 100 lids, for equally long: `python -m benchmarks.recipes [MINUTES [ROW...]]`.

It prints a Markdown table. A ROW is `shipped`, or a name in `VARIANTS`. Each model is scored on every second `val` lid,
and not on `test`, as the Train page's advice is chosen by these figures.
"""

import sys
import time
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.common import MGD1K, graded_lids, labelled, run_to_end, scorer, scratch_study
from meibodesk.formats.model_files import WEIGHTS_FILE, Sharing, Task, shipped_model
from meibodesk.layers import Layer
from meibodesk.lids.geometry.raster import Size, rasterise, rasterise_numbered
from meibodesk.models.core.weights import save_network
from meibodesk.models.lids.model import LidModel
from meibodesk.models.trainer import train
from meibodesk.study.folder import Study
from meibodesk.study.terms import Split
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import RecipeOptions
from meibodesk.workflows.training.material import ApprovedCase, gather_material
from meibodesk.workflows.training.options import apply_options
from meibodesk.workflows.training.tasks.lids.learner import LidLearner
from tests.support.lab import LEAD, finish

CPU = torch.device("cpu")
LID_COUNTS = (5, 20, 100)


class Trial(NamedTuple):
    """One training run of a variant."""

    lid_count: int
    seed: int


class Variant(NamedTuple):
    """A recipe with its options, and the runs to make of it."""

    recipe: str
    options: RecipeOptions
    trials: list[Trial]


class ModelScores(NamedTuple):
    """A model's means over the lids that it is scored on."""

    gland_iou: float
    eyelid_iou: float
    lone_recall: float
    seconds: float


EACH_LID_COUNT = [Trial(lid_count, seed=0) for lid_count in LID_COUNTS]
THREE_SEEDS = [Trial(lid_count=20, seed=seed) for seed in range(3)]
VARIANTS = {
    "adapt": Variant("adapt", RecipeOptions(), EACH_LID_COUNT),
    "pixelhop": Variant("pixelhop", RecipeOptions(), EACH_LID_COUNT),
    "pixelhop-joint": Variant("pixelhop-joint", RecipeOptions(), EACH_LID_COUNT),
    "scratch": Variant("scratch", RecipeOptions(), EACH_LID_COUNT),
    "plain": Variant("scratch", RecipeOptions(), THREE_SEEDS),
    "orthogonal": Variant("scratch", RecipeOptions(orthogonal=True), THREE_SEEDS),
    "ring": Variant("scratch", RecipeOptions(ring=Sharing.GLOBAL, eight_bit=True), EACH_LID_COUNT),
    "block-rings": Variant("scratch", RecipeOptions(ring=Sharing.BLOCK, eight_bit=True), [Trial(lid_count=20, seed=0)]),
    "pspnet": Variant("pspnet", RecipeOptions(imagenet=True), EACH_LID_COUNT),
    "reseg": Variant("reseg", RecipeOptions(imagenet=True), EACH_LID_COUNT),
}


def import_training_lids(study: Study) -> list[ApprovedCase]:
    """Imports and approves one lid of each of enough `train` subjects, and returns the cases in a random order."""
    rows = np.random.default_rng(0).permutation(graded_lids("train"))
    image_of_subject = {row["subject"]: row["image"] for row in rows}
    names = list(image_of_subject.values())[: max(LID_COUNTS)]

    paths = [MGD1K / "train" / "images" / name for name in names]
    masks = {layer: MGD1K / "train" / layer for layer in (Layer.EYELID, Layer.GLANDS)}
    finish(study, Import(paths, LEAD, masks, split=Split.TRAIN, approve=True))
    with study.reading() as db:
        cases = gather_material(db, Task.LIDS).training
    return sorted(cases, key=lambda case: names.index(case.name))


def score_model(model: LidModel) -> ModelScores:
    """Scores a model on every second `val` lid."""
    iou = scorer()["iou"]
    gland_ious = []
    eyelid_ious = []
    lone_glands_found = []
    seconds = []
    for row in graded_lids("val")[::2]:
        pixels, truth = labelled("val", row["image"])
        started = time.perf_counter()
        drawn = model.draw(pixels).annotation
        seconds.append(time.perf_counter() - started)

        size = Size(*pixels.shape)
        numbered = [(gland.number, gland.outline) for gland in drawn.glands]
        gland_numbers = rasterise_numbered(numbered, size).astype(np.int32)
        true_glands = rasterise([truth.outline(Layer.GLANDS)], size)
        gland_ious.append(iou(gland_numbers > 0, true_glands))
        eyelid_ious.append(iou(rasterise([drawn.eyelid], size), rasterise([truth.eyelid], size)))
        lone_glands_found += scorer()["lone_glands_found"](gland_numbers, true_glands)
    return ModelScores(fmean(gland_ious), fmean(eyelid_ious), fmean(lone_glands_found), fmean(seconds))


def score_cells(folder: Path) -> str:
    """Scores the model in a folder, and returns the last five cells of its row in the table."""
    scores = score_model(LidModel.load(folder, CPU))
    megabytes = (folder / WEIGHTS_FILE).stat().st_size / 1e6
    return (
        f"{scores.gland_iou:.3f} | {scores.eyelid_iou:.3f} | {scores.lone_recall:.2f} | "
        f"{megabytes:.2f} | {scores.seconds:.2f}"
    )


def print_shipped_rows(scratch: Path) -> None:
    """Prints the rows of the shipped model, as it is and with its weights saved in 8 bits."""
    shipped = shipped_model(Task.LIDS)
    model = LidModel.load(shipped, CPU)
    in_8_bits = scratch / "8-bit"
    save_network(in_8_bits, model.info.model_copy(update={"eight_bit": True}), model.network)
    print(f"| shipped | | | | | {score_cells(shipped)} |")
    print(f"| in 8 bits | | | | | {score_cells(in_8_bits)} |")


def print_trained_rows(name: str, study: Study, cases: list[ApprovedCase], minutes: float) -> None:
    """Makes each of a variant's training runs, and prints its row."""
    variant = VARIANTS[name]
    for lid_count, seed in variant.trials:
        torch.manual_seed(seed)
        preparing = LidLearner(study, CPU).prepare(cases[:lid_count], variant.recipe, start=None, model_name=name)
        recipe, info = run_to_end(preparing)
        info = apply_options(recipe, info, variant.options, seed)

        folder = study.folder.parent / f"{name}-{lid_count}-{seed}"
        *_, last_step = train(recipe, minutes, seed, folder / "checkpoint", CPU)
        save_network(folder, info, recipe.network)
        run_cells = f"{name} | {lid_count} | {seed} | {last_step.number} | {last_step.seconds:.0f}"
        print(f"| {run_cells} | {score_cells(folder)} |", flush=True)


def main(minutes: str = "1", *names: str) -> None:
    torch.set_flush_denormal(True)
    print("| Row | Lids | Seed | Steps | Training s | Gland IoU | Eyelid IoU | Lone recall | MB | s an image |")
    with scratch_study() as study:
        cases = import_training_lids(study)
        for name in names or ["shipped", *VARIANTS]:
            if name == "shipped":
                print_shipped_rows(study.folder.parent)
            else:
                print_trained_rows(name, study, cases, float(minutes))


if __name__ == "__main__":
    main(*sys.argv[1:])
