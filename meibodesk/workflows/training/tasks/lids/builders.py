"""The builder of each recipe for lids."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from meibodesk.arrays import Array
from meibodesk.formats.model_files import Design, ModelInfo, Task, own_design_or_shipped, shipped_model
from meibodesk.models.core.checkpoints import has_tensor
from meibodesk.models.lids import device_signature
from meibodesk.models.lids.model import LidModel
from meibodesk.models.lids.network import LID_WIDTHS, LidNetwork
from meibodesk.models.lids.training.recipe import AdaptingRecipe, LidRecipe, NewDeviceRecipe
from meibodesk.models.research.green.lids import GreenGlandNetwork, GreenLidRecipe
from meibodesk.models.research.published.networks import RESEG_WIDTHS, WholeLidNetwork
from meibodesk.models.research.published.recipe import PublishedRecipe
from meibodesk.progress import Notice
from meibodesk.workflows.training.learner import Inputs, NotAdaptableError, Preparing
from meibodesk.workflows.training.material import ApprovedCase
from meibodesk.workflows.training.tasks.lids.examples import LabExamples, generated_examples, lab_examples
from meibodesk.workflows.training.tasks.lids.learner import LidLearner
from meibodesk.workflows.training.tasks.lids.uncorrected import uncorrected_pictures

FURTHER_RATE_SHARE = 0.4  # of the learning rate for new weights, at which trained ones lose what is finest in them


def adapt(learner: LidLearner, inputs: Inputs) -> Preparing:
    """Goes on from the starting model: slowly on pictures like those that it knows, and freely on another device's."""
    start = _starting_model(learner, inputs)
    lab = yield from lab_examples(learner, inputs.cases, start)
    network = start.network
    if not isinstance(network, LidNetwork):
        raise NotAdaptableError(start.info)

    # The model keeps an unchanged copy of its first networks, to draw the pictures that are unlike the lab's.
    network.keep_original()
    first_widths = {f"first_{part}": start.info.widths[part] for part in LID_WIDTHS}

    signatures = _device_signatures(learner, inputs.cases)
    is_new_device = device_signature.are_from_another_device(signatures, network.looks.cpu().numpy())
    recipe_class = NewDeviceRecipe if is_new_device else AdaptingRecipe
    _store_signatures(network, signatures)

    generated = yield from generated_examples(recipe_class.generated_count, lab)
    uncorrected = yield from uncorrected_pictures(learner, inputs.cases)
    info = ModelInfo(
        task=Task.LIDS,
        name=inputs.model_name,
        widths=first_widths | start.info.widths,
        draws_atrophy=lab.teach_atrophy or start.info.draws_atrophy,
        uncorrected_pictures=len(uncorrected),
    )
    return recipe_class(network, lab.examples, generated, uncorrected, learner.device), info


def from_scratch(learner: LidLearner, inputs: Inputs) -> Preparing:
    """Trains MeiboDesk's own networks from random weights."""
    lab = yield from lab_examples(learner, inputs.cases, _starting_model(learner, inputs))
    info = ModelInfo(task=Task.LIDS, name=inputs.model_name, widths=LID_WIDTHS, draws_atrophy=lab.teach_atrophy)
    return (yield from _whole_training(learner, inputs, lab, LidNetwork(**LID_WIDTHS), info))


def further(learner: LidLearner, inputs: Inputs) -> Preparing:
    """Trains as `from_scratch` does, but from the starting model's weights. It keeps no unchanged copy of them."""
    start = _starting_model(learner, inputs)
    network = start.network
    if not isinstance(network, LidNetwork):
        raise NotAdaptableError(start.info)
    lab = yield from lab_examples(learner, inputs.cases, start)
    network.first = None
    widths = {part: start.info.widths[part] for part in LID_WIDTHS}
    info = ModelInfo(task=Task.LIDS, name=inputs.model_name, widths=widths, draws_atrophy=lab.teach_atrophy)
    recipe, info = yield from _whole_training(learner, inputs, lab, network, info)
    recipe.learning_rate *= FURTHER_RATE_SHARE
    return recipe, info


def _whole_training(
    learner: LidLearner, inputs: Inputs, lab: LabExamples, network: LidNetwork, info: ModelInfo
) -> Preparing:
    """Prepares a network to learn all that it will know from this study's pictures, and from generated lids."""
    _store_signatures(network, _device_signatures(learner, inputs.cases))
    generated = yield from generated_examples(LidRecipe.generated_count, lab)
    uncorrected = yield from uncorrected_pictures(learner, inputs.cases)
    info = info.model_copy(update={"uncorrected_pictures": len(uncorrected)})
    return LidRecipe(network, lab.examples, generated, uncorrected, learner.device), info


def pixel_hop(learner: LidLearner, inputs: Inputs, *, jointly: bool) -> Preparing:
    """Fits PixelHop++ or, `jointly`, the first PixelHop, which has one Saab transform for all of a hop's channels."""
    start = inputs.start and own_design_or_shipped(inputs.start, Task.LIDS)
    lender = _starting_model(learner, replace(inputs, start=start))
    assert isinstance(lender.network, LidNetwork)
    yield Notice(f"PixelHop learns the glands. Its eyelids are those of {lender.info.name}.")
    lab = yield from lab_examples(learner, inputs.cases, lender)
    widths = {part: lender.info.widths[part] for part in LID_WIDTHS}
    network = GreenGlandNetwork(**widths)
    network.borrow_eyelids(lender.network)
    info = ModelInfo(
        task=Task.LIDS, name=inputs.model_name, widths=widths, design=Design.GREEN, eyelids_from=lender.info.name
    )
    return GreenLidRecipe(network, lab.examples, jointly=jointly), info


def pspnet(learner: LidLearner, inputs: Inputs) -> Preparing:
    """Trains the PSPNet of the dissertation's chapter 2."""
    return _published(learner, inputs, Design.PSPNET, widths={})


def reseg(learner: LidLearner, inputs: Inputs) -> Preparing:
    """Trains the ReSeg network of the dissertation's chapter 3."""
    is_run_of_first_release = has_tensor(inputs.checkpoint, "up.0.weight")  # it goes on with the decoder that it has
    return _published(learner, inputs, Design.RESEG, {} if is_run_of_first_release else RESEG_WIDTHS)


def _published(learner: LidLearner, inputs: Inputs, design: Design, widths: dict[str, tuple[int, ...]]) -> Preparing:
    lab = yield from lab_examples(learner, inputs.cases, _starting_model(learner, inputs))
    info = ModelInfo(
        task=Task.LIDS, name=inputs.model_name, widths=widths, design=design, draws_atrophy=lab.teach_atrophy
    )
    network = LidModel.network_builder(info)(**widths)
    assert isinstance(network, WholeLidNetwork)
    return PublishedRecipe(network, lab.examples), info


def _starting_model(learner: LidLearner, inputs: Inputs) -> LidModel:
    """Loads the starting model. A recipe that starts afresh needs it too, to find eyelids that nobody traced."""
    folder = inputs.start or shipped_model(Task.LIDS)
    assert folder is not None
    return LidModel.load(folder, learner.device)


def _device_signatures(learner: LidLearner, cases: Sequence[ApprovedCase]) -> Array:
    """Returns the numbers that tell one device's pictures from another's: a row for each of an even sample of cases."""
    count = min(len(cases), device_signature.SIGNATURES_KEPT)
    signatures = []
    for index in np.linspace(0, len(cases) - 1, count, dtype=int):
        case, _ = learner.load(cases[index])
        signatures.append(device_signature.signature_of(learner.original(case)))
    return np.array(signatures)


def _store_signatures(network: LidNetwork, signatures: Array) -> None:
    """Has the network remember the lab's device. The rows are repeated to fill its buffer, whose size is fixed."""
    network.looks.copy_(torch.from_numpy(np.resize(signatures, network.looks.shape)))
