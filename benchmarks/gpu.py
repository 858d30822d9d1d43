"""Every task on a GPU, beside the processor: `python -m benchmarks.gpu [DEVICE [TASK...]]`.

Each task is trained briefly on the device, and the new model then works once there and once on the processor.
The speed targets are for an H100. With `cpu` for the device, it only shows that the benchmark itself runs.
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.casts import VIEWS, renders, surface_of, true_jaws
from benchmarks.common import DATA, MGD1K, graded_lids, labelled, network_inputs, report, scratch_study
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.comparing.distances import surface_errors
from meibodesk.jaws.labelling import Labelling
from meibodesk.layers import Layer
from meibodesk.lids.comparing.agreement import agreement
from meibodesk.lids.geometry.raster import Size
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.models.cast.model import CastModel
from meibodesk.models.core.devices import choose_device
from meibodesk.models.ghosts.model import GhostModel
from meibodesk.models.lids.model import LidModel
from meibodesk.models.sketch.model import SketchModel
from meibodesk.models.teeth.model import TeethModel
from meibodesk.study.folder import Study
from meibodesk.study.terms import Split
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Train
from meibodesk.workflows.scans.drafting import draft_jaw
from meibodesk.workflows.training.run_folder import Run
from tests.support.lab import LEAD, add_generated, finish

CPU = torch.device("cpu")
LIDS_PER_BATCH = 32
TIMED_BATCHES = 5
GENERATED_LIDS = 40
TRAINING_JAWS = 12
BRIEF_MINUTES = 0.2


def train(study: Study, task: Task, device: torch.device, minutes: float = BRIEF_MINUTES) -> Path:
    """Trains a model on the device, prints its verdict, and returns its folder."""
    finished = finish(study, Train(task, minutes, device=device.type))
    last = Run(finished.path).logged_losses()[-1]
    print(f"  {task}: {last.step} steps in {last.seconds:.0f} s. {finished.message}", flush=True)
    return finished.path


def lids_a_second(device: torch.device) -> float:
    """Returns how many lids the shipped networks get through, in batches and with no outlines made."""
    model = LidModel.load(shipped_model(Task.LIDS), device)
    pixels, _ = labelled("val", graded_lids("val")[-1]["image"])
    batches = [(part, views.repeat(LIDS_PER_BATCH, 1, 1, 1)) for part, views in network_inputs(model, pixels)]
    seconds = []
    with torch.inference_mode():
        for _ in range(TIMED_BATCHES):
            started = time.perf_counter()
            for part, views in batches:
                outputs = model.drawing_network.get_submodule(part)(views)
                outputs.sum().item()  # waits for the device
            seconds.append(time.perf_counter() - started)
    return LIDS_PER_BATCH / np.median(seconds)


def compare_lids(folder: Path, device: torch.device) -> None:
    on_device = LidModel.load(folder, device)
    on_processor = LidModel.load(folder, CPU)
    overlaps = []
    for row in graded_lids("val")[::5]:
        pixels, _ = labelled("val", row["image"])
        both = agreement(on_device.draw(pixels).annotation, on_processor.draw(pixels).annotation, Size(*pixels.shape))
        overlaps.append(both.iou[Layer.GLANDS])
    report("Lids: gland IoU between the devices", np.mean(overlaps), at_least=0.98)


def compare_ghosts(folder: Path, device: torch.device) -> None:
    lid = generate_lid(7000)
    on_device = GhostModel.load(folder, device).probabilities(lid.annotation, lid.pixels)
    on_processor = GhostModel.load(folder, CPU).probabilities(lid.annotation, lid.pixels)
    difference = max(abs(on_device[gland] - on_processor[gland]) for gland in on_device)
    report("Ghosts: greatest difference of a probability", difference, at_most=0.02)


def compare_teeth(folder: Path, device: torch.device) -> None:
    scan = read_scan(min(DATA.glob("jaws/val/*.ply"))).scan
    on_device = TeethModel.load(folder, device).label(scan, Labelling())
    on_processor = TeethModel.load(folder, CPU).label(scan, Labelling())
    alike = on_device.labels(len(scan.vertices)) == on_processor.labels(len(scan.vertices))
    report("Teeth: share of vertices labelled alike", alike.mean(), at_least=0.99)


def compare_reconstructions(folder: Path, device: torch.device, task: Task) -> None:
    model_class = SketchModel if task is Task.SKETCH else CastModel
    models = [model_class.load(folder, each) for each in (device, CPU)]
    pictures = renders(models[0], true_jaws("val")[0].scan, VIEWS["both"])
    on_device, on_processor = (surface_of(draft_jaw(model, pictures)) for model in models)
    sampling_noise = surface_errors(on_processor, on_processor).chamfer
    apart = surface_errors(on_device, on_processor).chamfer - sampling_noise
    report(f"{task.capitalize()}: distance between the devices (mm)", apart, at_most=0.05)


def lids(device: torch.device) -> None:
    """Times drawing and retraining on MGD-1K, and compares the retrained model's drawings."""
    report(f"Lids a second through the networks, {LIDS_PER_BATCH} at a time", lids_a_second(device), at_least=500)
    with scratch_study() as study:
        for part, split in (("train", Split.TRAIN), ("val", Split.VALIDATION)):
            masks = {layer: MGD1K / part / layer for layer in (Layer.EYELID, Layer.GLANDS)}
            finish(study, Import([MGD1K / part / "images"], LEAD, masks, split=split, approve=True))
        started = time.perf_counter()
        folder = train(study, Task.LIDS, device, minutes=1)
        report("Minutes to retrain on 722 lids, with one of steps", (time.perf_counter() - started) / 60, at_most=3)
        compare_lids(folder, device)


def ghosts(device: torch.device) -> None:
    with scratch_study() as study:
        add_generated(study, GENERATED_LIDS)
        compare_ghosts(train(study, Task.GHOSTS, device), device)


def jaws(task: Task, device: torch.device) -> None:
    """Trains and compares the model of teeth, of casts or of sketches."""
    with scratch_study() as study:
        finish(study, Import(sorted(DATA.glob("jaws/train/*_U.ply"))[:TRAINING_JAWS], LEAD, approve=True))
        folder = train(study, task, device)
        if task is Task.TEETH:
            compare_teeth(folder, device)
        else:
            compare_reconstructions(folder, device, task)


PARTS = {"lids": lids, "ghosts": ghosts} | {task: partial(jaws, task) for task in (Task.TEETH, Task.CAST, Task.SKETCH)}


def main(device_name: str = "cuda", *part_names: str) -> None:
    device = choose_device(device_name)
    for name in part_names or PARTS:
        PARTS[name](device)


if __name__ == "__main__":
    main(*sys.argv[1:])
