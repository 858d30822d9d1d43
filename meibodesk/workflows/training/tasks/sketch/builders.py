"""The builder of each recipe for sketch."""

from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.jaws.examples.renders import RenderViews
from meibodesk.jaws.examples.training_views import drawings_of_jaw, drawings_of_shape
from meibodesk.models.sketch.model import SketchModel
from meibodesk.models.sketch.network import SKETCH_WIDTHS, SketchNetwork
from meibodesk.models.sketch.recipe import AdaptingSketchRecipe, SketchRecipe
from meibodesk.workflows.training.learner import Inputs, Preparing
from meibodesk.workflows.training.tasks.common.reconstruction_examples import (
    jaw_examples,
    known_jaws,
    mesh_examples,
    prepare_tooth_by_tooth,
)
from meibodesk.workflows.training.tasks.sketch.learner import SketchLearner

DRAWINGS_PER_MESH = 60
DRAWINGS_PER_MESH_ON_A_GPU = 120  # it gets through so many more that it would learn fewer by heart


def adapt(learner: SketchLearner, inputs: Inputs) -> Preparing:
    """Goes on from the starting model: on jaws if it has an average jaw, and otherwise on meshes of any kind."""
    assert inputs.start is not None  # a model ships
    start = SketchModel.load(inputs.start, learner.device)
    if start.network.is_for_jaws:
        jaws = known_jaws(start.network.templates.value)
        examples = yield from jaw_examples(learner, inputs.cases, _drawings(learner, of_jaws=True), jaws)
    else:
        examples = yield from mesh_examples(learner, inputs.cases, _drawings(learner, of_jaws=False))
    info = start.info.model_copy(update={"name": inputs.model_name})
    return AdaptingSketchRecipe(start.network, examples), info


def train_further(learner: SketchLearner, inputs: Inputs) -> Preparing:
    """Goes on from the starting model's weights at full speed, on jaws."""
    assert inputs.start is not None  # a model ships
    start = SketchModel.load(inputs.start)
    return _on_jaws(learner, inputs, start.info.widths, start.network)


def from_scratch(learner: SketchLearner, inputs: Inputs) -> Preparing:
    """Trains the network on jaws from random weights, with the lab's own usual jaws."""
    return _on_jaws(learner, inputs, SKETCH_WIDTHS, start=None)


def from_any_meshes(learner: SketchLearner, inputs: Inputs) -> Preparing:
    """Trains the network on meshes of any kind from random weights. It has no average jaw, and gives clouds."""
    examples = yield from mesh_examples(learner, inputs.cases, _drawings(learner, of_jaws=False))
    info = ModelInfo(task=Task.SKETCH, name=inputs.model_name, widths=SKETCH_WIDTHS)
    return SketchRecipe(SketchNetwork(**SKETCH_WIDTHS, tooth_by_tooth=False), examples), info


def _on_jaws(
    learner: SketchLearner, inputs: Inputs, widths: dict[str, tuple[int, ...]], start: SketchNetwork | None
) -> Preparing:
    preparing = prepare_tooth_by_tooth(learner, inputs, SketchNetwork, widths, _drawings(learner, of_jaws=True), start)
    network, examples, info = yield from preparing
    return SketchRecipe(network, examples), info


def _drawings(learner: SketchLearner, of_jaws: bool) -> RenderViews:
    count = DRAWINGS_PER_MESH_ON_A_GPU if learner.device.type == "cuda" else DRAWINGS_PER_MESH
    return RenderViews(drawings_of_jaw if of_jaws else drawings_of_shape, count)
