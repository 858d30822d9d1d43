"""Measures green learning on the public data: `python -m benchmarks.green [digits|shapes|jaws|retouching|graphs...]`.

Green learning fits its filters in closed form, with no back-propagation. `graphs` is the exception here: it trains a
small network with each kind of neighbourhood graph, on the same shapes.
"""

import resource
import sys
import time

import numpy as np
import torch
from torch import nn

from benchmarks.common import DATA, MGD1K, report, scratch_folder, scratch_study
from meibodesk.arrays import Array
from meibodesk.formats.json_files import read_json
from meibodesk.formats.model_files import Graph, Task
from meibodesk.jaws.pose import rotation_about
from meibodesk.jaws.scan import nearest_points, transform
from meibodesk.layers import Layer
from meibodesk.models.core.feeding import stacked
from meibodesk.models.research.green.classifiers import LeastSquares
from meibodesk.models.research.green.pixel_hop import PixelHop
from meibodesk.models.research.green.point_hop import CloudClassifier
from meibodesk.models.teeth.edge_convolution import NEIGHBOURS, EdgeConvolution, pointwise
from meibodesk.models.trainer import Budget, Recipe, tensors_of, train
from meibodesk.study.terms import Split
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import RecipeOptions, Train
from meibodesk.workflows.training.comparison import Comparison
from tests.support.lab import LEAD, finish

CPU = torch.device("cpu")

DIGIT_COUNT = 10_000
TRAINING_DIGITS = 8000  # the rest are scored
DIGITS_FOR_FILTERS = 2000  # the first of the training digits, on which the hops are fitted
CHANNELS_PER_HOP = (10, 60, 150)

SHAPE_CLASSES = 10
POINTS_PER_SHAPE = 160
POINT_SCALE = 5  # what the shapes' coordinates are multiplied by, as they enter the network


def digits() -> None:
    """Classifies MNIST's digits by PixelHop and by PixelHop++."""
    stored = np.load(DATA / "mnist/digits.npz")
    order = np.random.default_rng(0).permutation(DIGIT_COUNT)
    pictures = np.pad(stored["images"][order], ((0, 0), (2, 2), (2, 2))) / np.float32(255)  # 32 pixels square
    labels = stored["labels"][order].astype(int)

    for name, jointly, max_features in (("PixelHop", True, None), ("PixelHop++", False, 1500)):
        hops = PixelHop.fit(
            [pictures[:DIGITS_FOR_FILTERS]],
            CHANNELS_PER_HOP,
            window=5,
            padded=False,
            jointly=jointly,
            rng=np.random.default_rng(0),
        )
        features = np.concatenate([hops.pooled(batch) for batch in np.split(pictures, 10)])
        classifier = LeastSquares.fit(features[:TRAINING_DIGITS], labels[:TRAINING_DIGITS], max_features)
        predicted = classifier.scores(features[TRAINING_DIGITS:]).argmax(axis=1)
        accuracy = np.mean(predicted == labels[TRAINING_DIGITS:])
        parameters = hops.parameters + classifier.weights.size
        report(f"{name}, {parameters:,} parameters: digits right", accuracy, at_least=0.96)


def model_net(split: str) -> tuple[Array, Array]:
    """Returns ModelNet10's point clouds, as (shape, point, xyz), and their classes."""
    stored = np.load(DATA / f"modelnet10/{split}.npz")
    return stored["points"].astype(np.float32), stored["labels"].astype(int)


def shapes() -> None:
    """Classifies ModelNet10's shapes by PointHop and by PointHop++."""
    for name, jointly in (("PointHop", True), ("PointHop++", False)):
        classifier = CloudClassifier.fit(*model_net("train"), jointly, np.random.default_rng(0))
        clouds, labels = model_net("test")
        predicted = np.array([classifier.scores(cloud).argmax() for cloud in clouds])
        report(f"{name}: ModelNet10 right", np.mean(predicted == labels), at_least=0.85)


def train_in_a_study(imports: list[Import], trainings: list[Train]) -> None:
    """Trains as a lab would, and reports each run's figures on the held-out cases. Nothing is chosen by them."""
    with scratch_study() as study:
        for request in imports:
            finish(study, request)
        for training in trainings:
            run_folder = finish(study, training).path
            comparison = read_json(run_folder / "figures.json", Comparison)
            for figure in comparison.figures["all"]:
                name = f"{training.recipe}, {comparison.cases} cases: {figure.title} (current {figure.current:.3f})"
                report(name, figure.candidate)


def jaws() -> None:
    """Tells upper jaws from lower ones, and labels teeth, by PointHop. The `test` split is held out."""
    imports = [Import([DATA / "jaws" / split], LEAD, split=Split(split), approve=True) for split in ("train", "test")]
    trainings = [
        Train(Task.CLASSES, recipe="pointhop", options=RecipeOptions(column="jaw")),
        Train(Task.CLASSES, recipe="pointhop-joint", options=RecipeOptions(column="jaw")),
        Train(Task.TEETH, recipe="pointhop"),
        Train(Task.TEETH, recipe="pointhop-joint"),
    ]
    train_in_a_study(imports, trainings)


def retouching() -> None:
    """Rebuilds the check for retouched lids, and compares it with the shipped one. The `test` split is held out."""
    imports = [
        Import(
            [MGD1K / split / "images"],
            LEAD,
            masks={Layer.EYELID: MGD1K / split / "eyelid"},
            table=MGD1K / split / "grades.csv",
            split=Split(split),
            approve=True,
        )
        for split in ("train", "test")
    ]
    train_in_a_study(imports, [Train(Task.RETOUCHING, recipe="defakehop")])


class ShapeNetwork(nn.Module):
    """A small classifier of point clouds, built from the teeth model's edge convolutions."""

    def __init__(self, graph: Graph, width: int = 64) -> None:
        super().__init__()
        self.first = pointwise(3, width)
        self.last = pointwise(width, 2 * width)
        self.blocks = nn.ModuleList(EdgeConvolution(width, graph) for _ in range(2))
        self.head = nn.Linear(4 * width, SHAPE_CLASSES)

    def forward(self, clouds: torch.Tensor) -> torch.Tensor:
        """Returns each class's logit for clouds that are given as (shape, point, xyz)."""
        batch_size, point_count, _ = clouds.shape
        # The convolutions take the whole batch as one list of points, so neighbours are indexed into that list.
        points = POINT_SCALE * clouds.flatten(0, 1)
        neighbours = [
            nearest_points(cloud, cloud, NEIGHBOURS) + point_count * index for index, cloud in enumerate(clouds.numpy())
        ]
        features = self.first(points)
        for block in self.blocks:
            features = block(features, points, torch.from_numpy(np.concatenate(neighbours)), [point_count] * batch_size)
        features = self.last(features).view(batch_size, point_count, -1)
        return self.head(torch.cat([features.amax(dim=1), features.mean(dim=1)], dim=1))


class ShapeRecipe(Recipe):
    """Trains a `ShapeNetwork` on ModelNet10, with the shapes upright or `rotated` at random."""

    learning_rate = 5e-3
    batch_size = 16
    mixes_precision = False

    def __init__(self, graph: Graph, rotated: bool) -> None:
        super().__init__()
        self.network = ShapeNetwork(graph)
        self.max_angle_degrees = 360 if rotated else 0
        self.clouds, self.labels = model_net("train")

    def sample(self, cloud: Array, rng: np.random.Generator) -> Array:
        """Returns some of the cloud's points, turned about each axis."""
        rotations = [rotation_about(axis, self.max_angle_degrees * rng.random()) for axis in range(3)]
        points = rng.permutation(cloud)[:POINTS_PER_SHAPE]
        return transform(np.linalg.multi_dot(rotations), points).astype(np.float32)

    def forward(self, rng: np.random.Generator, batch_size: int, device: torch.device) -> dict[str, torch.Tensor]:
        chosen = rng.integers(len(self.clouds), size=batch_size)
        examples = [(self.sample(self.clouds[index], rng), self.labels[index]) for index in chosen]
        clouds, labels = tensors_of(stacked(examples), device)
        return {"class": nn.functional.cross_entropy(self.network(clouds), labels)}


def graphs(minutes: float = 0.6) -> None:
    """Repeats the dissertation's comparison of graphs (chapter 4) on a small network, each trained for equally long."""
    clouds, labels = model_net("test")
    for pose, rotated in (("upright", False), ("rotated", True)):
        for graph in Graph:
            torch.manual_seed(0)
            recipe = ShapeRecipe(graph, rotated)
            with scratch_folder() as scratch:
                *_, last_step = train(recipe, Budget(minutes), seed=0, checkpoint=scratch / "checkpoint", device=CPU)

            rng = np.random.default_rng(0)
            samples = np.stack([recipe.sample(cloud, rng) for cloud in clouds])
            with torch.inference_mode():
                logits = recipe.eval().network(torch.from_numpy(samples))
            accuracy = np.mean(logits.argmax(dim=1).numpy() == labels)
            report(f"{graph}, {pose}, {last_step.number} steps: ModelNet10 right", accuracy)


TRIALS = {"digits": digits, "shapes": shapes, "jaws": jaws, "retouching": retouching, "graphs": graphs}


def main(*names: str) -> None:
    for name in names or TRIALS:
        started = time.perf_counter()
        TRIALS[name]()
        report(f"{name}: seconds", time.perf_counter() - started)
        peak_kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        report("Most memory so far (GB)", peak_kilobytes / 1e6, at_most=4)


if __name__ == "__main__":
    main(*sys.argv[1:])
