"""The builder of each recipe for cast."""

import numpy as np

from meibodesk.arrays import Array
from meibodesk.jaws.examples.training_views import training_views
from meibodesk.jaws.reconstruction.placed_scan import ScanWithPlaces
from meibodesk.models.cast.model import CastModel
from meibodesk.models.cast.network import CAST_WIDTHS, CastNetwork
from meibodesk.models.cast.recipe import AdaptingCastRecipe, CastRecipe, Completion
from meibodesk.workflows.training.learner import Inputs, Preparing
from meibodesk.workflows.training.tasks.cast.learner import CastLearner
from meibodesk.workflows.training.tasks.common.reconstruction_examples import (
    jaw_examples,
    known_jaws,
    prepare_tooth_by_tooth,
    take_weights,
)

VIEWS_PER_JAW = 120


def adapt(learner: CastLearner, inputs: Inputs, *, completion: str) -> Preparing:
    """Goes on from the starting model. `completion` names the losses that train the occlusal view."""
    assert inputs.start is not None  # a model ships
    start = CastModel.load(inputs.start, learner.device)
    examples = yield from jaw_examples(learner, inputs.cases, _render_views, known_jaws(start.network.templates.value))
    info = start.info.model_copy(update={"name": inputs.model_name})
    return AdaptingCastRecipe(start.network, examples, Completion(completion)), info


def train_further(learner: CastLearner, inputs: Inputs) -> Preparing:
    """Goes on from the starting model's weights at full speed, with the lab's own usual jaws."""
    assert inputs.start is not None  # a model ships
    start = CastModel.load(inputs.start)
    network = CastNetwork(**start.info.widths, tooth_by_tooth=True)
    take_weights(network, start.network)
    return (yield from _at_full_speed(learner, inputs, network, start.info.widths))


def from_scratch(learner: CastLearner, inputs: Inputs) -> Preparing:
    """Trains the network from random weights, with the lab's own usual jaws."""
    return (yield from _at_full_speed(learner, inputs, CastNetwork(**CAST_WIDTHS, tooth_by_tooth=True), CAST_WIDTHS))


def _at_full_speed(
    learner: CastLearner, inputs: Inputs, network: CastNetwork, widths: dict[str, tuple[int, ...]]
) -> Preparing:
    examples, info = yield from prepare_tooth_by_tooth(learner, inputs, network, widths, _render_views)
    return CastRecipe(network, examples), info


def _render_views(jaw: ScanWithPlaces, is_upper: bool, rng: np.random.Generator) -> Array:
    return training_views(jaw, is_upper, VIEWS_PER_JAW, rng)
