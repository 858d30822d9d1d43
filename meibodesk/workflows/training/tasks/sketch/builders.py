"""The builder of each recipe for sketch."""

import numpy as np

from meibodesk.arrays import Array
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.jaws.examples.training_views import drawings_of_jaw, drawings_of_shape
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.models.sketch.model import SketchModel
from meibodesk.models.sketch.network import SKETCH_WIDTHS, SketchNetwork
from meibodesk.models.sketch.recipe import AdaptingSketchRecipe, SketchRecipe
from meibodesk.workflows.training.learner import Inputs, Preparing
from meibodesk.workflows.training.tasks.common.reconstruction_examples import (
    jaw_examples,
    known_jaws,
    mesh_examples,
    prepare_tooth_by_tooth,
    take_weights,
)
from meibodesk.workflows.training.tasks.sketch.learner import SketchLearner

DRAWINGS_PER_MESH = 60


def adapt(learner: SketchLearner, inputs: Inputs) -> Preparing:
    """Goes on from the starting model: on jaws if it has an average jaw, and otherwise on meshes of any kind."""
    assert inputs.start is not None  # a model ships
    start = SketchModel.load(inputs.start, learner.device)
    if start.network.is_for_jaws:
        examples = yield from jaw_examples(learner, inputs.cases, _draw_jaw, known_jaws(start.network.templates.value))
    else:
        examples = yield from mesh_examples(learner, inputs.cases, _draw_shape)
    info = start.info.model_copy(update={"name": inputs.model_name})
    return AdaptingSketchRecipe(start.network, examples), info


def train_further(learner: SketchLearner, inputs: Inputs) -> Preparing:
    """Goes on from the starting model's weights at full speed, on jaws and with the lab's own usual ones."""
    assert inputs.start is not None  # a model ships
    start = SketchModel.load(inputs.start)
    network = SketchNetwork(**start.info.widths, tooth_by_tooth=True)
    take_weights(network, start.network)
    return (yield from _on_jaws(learner, inputs, network, start.info.widths))


def from_scratch(learner: SketchLearner, inputs: Inputs) -> Preparing:
    """Trains the network on jaws from random weights, with the lab's own usual jaws."""
    return (yield from _on_jaws(learner, inputs, SketchNetwork(**SKETCH_WIDTHS, tooth_by_tooth=True), SKETCH_WIDTHS))


def from_any_meshes(learner: SketchLearner, inputs: Inputs) -> Preparing:
    """Trains the network on meshes of any kind from random weights. It has no average jaw, and gives clouds."""
    examples = yield from mesh_examples(learner, inputs.cases, _draw_shape)
    info = ModelInfo(task=Task.SKETCH, name=inputs.model_name, widths=SKETCH_WIDTHS)
    return SketchRecipe(SketchNetwork(**SKETCH_WIDTHS, tooth_by_tooth=False), examples), info


def _on_jaws(
    learner: SketchLearner, inputs: Inputs, network: SketchNetwork, widths: dict[str, tuple[int, ...]]
) -> Preparing:
    examples, info = yield from prepare_tooth_by_tooth(learner, inputs, network, widths, _draw_jaw)
    return SketchRecipe(network, examples), info


def _draw_jaw(jaw: ScanWithPlaces, is_upper: bool, rng: np.random.Generator) -> Array:
    return drawings_of_jaw(jaw, is_upper, DRAWINGS_PER_MESH, rng)


def _draw_shape(mesh: ScanWithPlaces, _is_upper: bool, rng: np.random.Generator) -> Array:
    return drawings_of_shape(mesh.scan, DRAWINGS_PER_MESH, rng)
