"""Reconstructs cameras from free-hand sketches that training never saw: `python -m benchmarks.sketches [MINUTES]`.

Two models learn from synthetic drawings of three quarters of the meshes: one that first standardises a sketch's lines,
and one that takes them as drawn. The baseline retrieves the training mesh whose drawing is most like the sketch.

Each cloud is centred and scaled to a diagonal of 1. The Chamfer distance is the mean squared distance to the nearest
point of the other cloud, summed over both ways. The earth mover's distance is the mean distance in the best pairing.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import scipy
import torch

from benchmarks.common import DATA, report, scratch_folder
from meibodesk.arrays import Array
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.examples.training_views import drawings_of_shape
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.jaws.reconstruction.sketches import framed_lines, ink_of
from meibodesk.jaws.samples import random_points
from meibodesk.jaws.scan import Scan, jaw_sized
from meibodesk.models.sketch.model import SketchModel
from meibodesk.models.sketch.network import SKETCH_WIDTHS, SketchNetwork
from meibodesk.models.sketch.recipe import SketchRecipe
from meibodesk.models.trainer import Budget, train
from meibodesk.workflows.scans.reconstructions import read_grey_levels

CPU = torch.device("cpu")
DRAWINGS_PER_MESH = 30
POINTS_PER_CLOUD = 1024
JAW_DIAGONAL_MM = 70  # the size that `jaw_sized` gives a shape

# The widths of each model's networks. The second lacks the network that standardises the lines.
MODEL_WIDTHS = {"Standardised": SKETCH_WIDTHS, "As drawn": {"hourglass": SKETCH_WIDTHS["hourglass"]}}


def unit_cloud(scan: Scan, rng: np.random.Generator) -> Array:
    """Returns points scattered over the shape, centred and scaled to a diagonal of 1."""
    return random_points(jaw_sized(scan), POINTS_PER_CLOUD, rng) / JAW_DIAGONAL_MM


def report_distances(name: str, results: list[Scan], truths: list[Scan]) -> None:
    """Reports the mean Chamfer and earth mover's distances between each result and its true mesh."""
    rng = np.random.default_rng(0)
    chamfers = []
    earth_movers = []
    for result, truth in zip(results, truths, strict=True):
        distances = scipy.spatial.distance.cdist(unit_cloud(result, rng), unit_cloud(truth, rng))
        chamfer = np.mean(distances.min(axis=0) ** 2) + np.mean(distances.min(axis=1) ** 2)
        best_pairing = scipy.optimize.linear_sum_assignment(distances)
        chamfers.append(10_000 * chamfer)
        earth_movers.append(100 * distances[best_pairing].mean())
    for title, values in (("Chamfer x 10,000", chamfers), ("earth mover's x 100", earth_movers)):
        report(f"{name}: {title} (standard error {scipy.stats.sem(values):.1f})", np.mean(values))


def descriptor_of(lines: Array) -> Array:
    """Returns a blurred thumbnail of a drawing as a unit vector, so that a dot product says how alike two are."""
    thumbnail = cv2.GaussianBlur(lines.astype(np.float32), (0, 0), 3)[::4, ::4].ravel()
    return thumbnail / (np.linalg.norm(thumbnail) + 1e-6)


def write_examples(meshes: list[Scan], folder: Path) -> list[Path]:
    """Writes a file of synthetic drawings for each mesh, and returns their paths."""
    rng = np.random.default_rng(0)
    paths = [folder / f"{number}.npy" for number in range(len(meshes))]
    for mesh, path in zip(meshes, paths, strict=True):
        np.save(
            path, drawings_of_shape(ScanWithPlaces(mesh, np.zeros(len(mesh.vertices))), False, DRAWINGS_PER_MESH, rng)
        )
    return paths


def retrieve(sketches: list[Array], meshes: list[Scan], examples: list[Path]) -> list[Scan]:
    """Returns, for each sketch, the mesh that has the drawing most like it."""
    descriptors = []
    for path in examples:
        descriptors += [descriptor_of(lines) for lines in np.load(path)["lines"]]
    gallery = np.array(descriptors)

    retrieved = []
    for sketch in sketches:
        lines = framed_lines(ink_of(sketch))[0]
        best_drawing = (gallery @ descriptor_of(lines)).argmax()
        retrieved.append(meshes[best_drawing // DRAWINGS_PER_MESH])
    return retrieved


def train_model(name: str, examples: list[Path], minutes: float, scratch: Path) -> tuple[SketchModel, int]:
    """Trains one of the models in `MODEL_WIDTHS` afresh, and returns it with its number of steps."""
    widths = MODEL_WIDTHS[name]
    torch.manual_seed(0)
    network = SketchNetwork(**widths)
    steps = list(train(SketchRecipe(network, examples), Budget(minutes), seed=0, checkpoint=scratch / name, device=CPU))
    return SketchModel(ModelInfo(task=Task.SKETCH, name=name, widths=widths), network, CPU), len(steps)


def main(minutes: float = 4) -> None:
    """Reports the baseline, and each model after training it for this long."""
    torch.set_flush_denormal(True)
    paths = sorted(DATA.glob("sketches/*.ply"))
    held_out = paths[::4]
    training_meshes = [read_scan(path).scan for path in paths if path not in held_out]
    truths = [read_scan(path).scan for path in held_out]
    sketches = [read_grey_levels(path.with_suffix(".png")) for path in held_out]
    print(f"{len(training_meshes)} meshes to learn from, and {len(sketches)} sketches of others")

    with scratch_folder() as scratch:
        examples = write_examples(training_meshes, scratch)
        report_distances("Retrieval", retrieve(sketches, training_meshes, examples), truths)
        for name in MODEL_WIDTHS:
            model, step_count = train_model(name, examples, minutes, scratch)
            results = [model.read(sketch, model.outline(sketch)).cloud for sketch in sketches]
            report_distances(f"{name}, {step_count} steps", results, truths)
            # A model that uses its sketch does worse against the mesh of the sketch before.
            report_distances(f"{name}, swapped", results[1:] + results[:1], truths)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
