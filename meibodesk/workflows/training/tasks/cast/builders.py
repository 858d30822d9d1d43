"""The builder of each recipe for cast."""

from meibodesk.jaws.examples.renders import RenderViews
from meibodesk.jaws.examples.training_views import training_views
from meibodesk.models.cast.model import CastModel
from meibodesk.models.cast.network import CAST_WIDTHS, CastNetwork
from meibodesk.models.cast.recipe import AdaptingCastRecipe, CastRecipe, Completion
from meibodesk.workflows.training.learner import Inputs, Preparing
from meibodesk.workflows.training.tasks.cast.learner import CastLearner
from meibodesk.workflows.training.tasks.common.reconstruction_examples import (
    jaw_examples,
    known_jaws,
    prepare_tooth_by_tooth,
)

VIEWS_PER_JAW = 120
VIEWS_PER_JAW_ON_A_GPU = 280  # it gets through so many more that it would learn fewer by heart


def adapt(learner: CastLearner, inputs: Inputs, *, completion: str) -> Preparing:
    """Goes on from the starting model. `completion` names the losses that train the occlusal view."""
    assert inputs.start is not None  # a model ships
    start = CastModel.load(inputs.start, learner.device)
    examples = yield from jaw_examples(
        learner, inputs.cases, _views(learner), known_jaws(start.network.templates.value)
    )
    info = start.info.model_copy(update={"name": inputs.model_name})
    return AdaptingCastRecipe(start.network, examples, Completion(completion)), info


def train_further(learner: CastLearner, inputs: Inputs) -> Preparing:
    """Goes on from the starting model's weights at full speed."""
    assert inputs.start is not None  # a model ships
    start = CastModel.load(inputs.start)
    return _at_full_speed(learner, inputs, start.info.widths, start.network)


def from_scratch(learner: CastLearner, inputs: Inputs) -> Preparing:
    """Trains the network from random weights, with the lab's own usual jaws."""
    return _at_full_speed(learner, inputs, CAST_WIDTHS, start=None)


def _at_full_speed(
    learner: CastLearner, inputs: Inputs, widths: dict[str, tuple[int, ...]], start: CastNetwork | None
) -> Preparing:
    preparing = prepare_tooth_by_tooth(learner, inputs, CastNetwork, widths, _views(learner), start)
    network, examples, info = yield from preparing
    return CastRecipe(network, examples), info


def _views(learner: CastLearner) -> RenderViews:
    return RenderViews(training_views, VIEWS_PER_JAW_ON_A_GPU if learner.device.type == "cuda" else VIEWS_PER_JAW)
