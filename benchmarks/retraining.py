"""What retraining wins and what it forgets: `python -m benchmarks.retraining [TRIAL...]`.

The lab's lids come from MGD-1K's `val` and are scored on `test`, so the shipped model has seen neither.
With `--tuning` they come from `train` and are scored on `val`.
"""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import shapely

from benchmarks.common import graded_lids, labelled, report, run_command
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.lids.agreement import agreement, overlap
from meibodesk.lids.annotation import Annotation, Extent, Layer, Tracing
from meibodesk.lids.generated import generate_lid
from meibodesk.lids.new_glands import separate_pieces
from meibodesk.lids.raster import Array, Size, as_outline, rasterise
from meibodesk.lids.regions import central_band
from meibodesk.lids.scaling import Crop
from meibodesk.study import runs, schema
from meibodesk.study.folder import Study
from meibodesk.workflows.drawing import Drawer
from meibodesk.workflows.requests import Train
from meibodesk.workflows.training.run_folder import Run
from tests.lab import LEAD, add_case, add_generated, editor_of, finish

LAB, SCORED = ("train", "val") if "--tuning" in sys.argv else ("val", "test")
Lid = tuple[Array, Annotation]


def unchanged(pixels: Array, truth: Annotation) -> Lid:
    return pixels, truth


def new_device(pixels: Array, truth: Annotation) -> Lid:
    """A tighter crop, fewer and oblong pixels, a soft lens, and a tone curve that washes the glands out."""
    crop = Crop(90, 30, 1190, 610, Size(348, 560))
    view = cv2.GaussianBlur(crop.view(pixels), (0, 0), 2.8) / 255
    frame = shapely.box(0, 0, *crop.size[::-1])

    def carried(tracing: Tracing) -> Tracing:
        shapes = (replace(s, outline=as_outline(crop.outline_in_view(s.outline) & frame)) for s in tracing.shapes)
        return replace(tracing, shapes=tuple(shape for shape in shapes if shape.outline))

    toned = (40 + 190 * (1 - (1 - view) ** 2.2)).astype(np.uint8)
    return toned, Annotation({layer: carried(tracing) for layer, tracing in truth.layers.items()})


def central_only(pixels: Array, truth: Annotation) -> Lid:
    glands, band = separate_pieces(truth, Size(*pixels.shape)).layers[Layer.GLANDS], central_band(truth.eyelid)
    kept = tuple(gland for gland in glands.shapes if gland.outline.intersects(band))
    return pixels, truth.with_layer(Layer.GLANDS, replace(glands, shapes=kept, extent=Extent.CENTRAL))


def lab_lids(change: Callable[..., Lid]) -> Iterator[tuple[dict[str, str], Lid]]:
    rows = sorted(graded_lids(LAB), key=lambda row: row["subject"])[:30]
    return ((row, change(*labelled(LAB, row["image"]))) for row in rows)


def retrain(
    study: Study, lids: Iterable[tuple[dict[str, str], Lid]], minutes: float = 5, task: Task = Task.LIDS
) -> Run:
    for row, (pixels, truth) in lids:
        editor_of(study, LEAD, add_case(study, truth, pixels, subject=row["subject"], lid=row["lid"])).approve()
    finished = finish(study, Train(task, minutes))
    print(f"  {finished.message}")
    return Run(Path(finished.result))


def gland_iou(model: Path | None, change: Callable[..., Lid], outer: bool = False) -> float:
    drawer, scores = Drawer.load("cpu", model), []
    for row in graded_lids(SCORED):
        pixels, truth = change(*labelled(SCORED, row["image"]))
        size = Size(*pixels.shape)
        seen = ~rasterise([central_band(truth.eyelid)] * outer, size)
        both = (drawer.lids.draw(pixels).annotation, truth)
        scores.append(overlap(*(seen & rasterise([gland.outline for gland in lid.glands], size) for lid in both)))
    return float(np.mean(scores))


def device(study: Study) -> None:
    run = retrain(study, lab_lids(new_device))
    (usual, dropped), (kept, regained) = (
        [gland_iou(m, c) for c in (unchanged, new_device)] for m in (None, run.folder)
    )
    report("New device: gland IoU that it costs the shipped model", usual - dropped, at_least=0.08)
    report("New device: share of that won back", (regained - dropped) / (usual - dropped), at_least=0.7)
    report("New device: gland IoU given up on unchanged images", usual - kept, at_most=0.02)


def central(study: Study) -> None:
    run = retrain(study, lab_lids(central_only))
    before, after = (gland_iou(model, unchanged, outer=True) for model in (None, run.folder))
    report("Central glands only: IoU lost on the outer glands", before - after, at_most=0.02)


def mismatched(study: Study) -> None:
    rows, lids = zip(*lab_lids(unchanged), strict=True)
    order = np.roll(np.arange(len(lids)), 7)
    run = retrain(study, ((row, (lid[0], lids[other][1])) for row, lid, other in zip(rows, lids, order, strict=True)))
    report("Mismatched masks: judged better", run.comparison().better, at_most=0)
    report(
        "Mismatched masks: current model changed",
        runs.current_models(study)[Task.LIDS] != shipped_model(Task.LIDS),
        at_most=0,
    )


def synthetic(study: Study) -> None:
    add_generated(study, 60)
    atrophy, ghosts = (Drawer.load("cpu", retrain(study, [], 2, task).folder) for task in (Task.LIDS, Task.GHOSTS))
    overlaps, marks = [], []
    for made in map(generate_lid, range(7000, 7100)):
        truth = made.annotation
        if truth.shapes(Layer.ATROPHY):
            drawn = atrophy.draw(made.pixels).annotation
            overlaps.append(agreement(drawn, truth, Size(*made.pixels.shape)).iou.get(Layer.ATROPHY, 0))
        chances = ghosts.ghosts.chances(truth, made.pixels)
        marks += [(gland.ghost, chances[gland.id] > 0.5) for gland in truth.glands]
    ghost, marked = np.array(marks).T
    report(f"Synthetic: atrophy IoU on {len(overlaps)} lids that have some", np.mean(overlaps), at_least=0.8)
    report(f"Synthetic: sensitivity for {ghost.sum()} ghosts", marked[ghost].mean(), at_least=0.85)
    report("Synthetic: ghost specificity", 1 - marked[~ghost].mean(), at_least=0.85)


def memory(study: Study) -> None:
    """The 5,000 cases repeat 20 generated pictures, but each is prepared and stored as an example of its own."""
    add_generated(study, 20)
    with study.writing() as db:
        tables = (schema.cases, schema.revisions, schema.progress, schema.approvals)
        cases, revisions, progress, approvals = (
            db.execute(t.select().order_by(*t.primary_key)).mappings().all() for t in tables
        )
        for n in range(21, 5001):
            own = dict.fromkeys(("name", "stem", "folded_stem", "fingerprint"), name := f"copy{n}")
            db.execute(schema.cases.insert(), {**cases[n % 20], **own, "id": n, "subject_id": None})
            db.execute(schema.revisions.insert(), {**revisions[n % 20], "sequence": n, "id": name, "case_id": n})
            db.execute(schema.progress.insert(), {**progress[n % 20], "case_id": n, "current_id": name})
            db.execute(schema.approvals.insert(), [{**a, "case_id": n, "revision_id": name} for a in approvals[:4]])
            db.execute(
                schema.splits.insert(), {"unit": "picture", "key": name, "split": "train" if n % 50 else "validation"}
            )
    report(
        "Most memory (MB), 5,000 approved images", run_command("train", study.folder, "--minutes", 1)[1], at_most=4000
    )


if __name__ == "__main__":
    trials = {trial.__name__: trial for trial in (device, central, mismatched, synthetic, memory)}
    for name in [word for word in sys.argv[1:] if word != "--tuning"] or trials:
        with tempfile.TemporaryDirectory() as scratch, Study.open_or_create(Path(scratch, "study")) as opened:
            trials[name](opened)
