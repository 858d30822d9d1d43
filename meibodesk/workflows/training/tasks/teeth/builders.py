"""The builder of each recipe for teeth."""

from collections.abc import Generator, Sequence
from pathlib import Path

import numpy as np

from meibodesk.arrays import lengths
from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import Design, Graph, ModelInfo, Task
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw, places_of_labels
from meibodesk.jaws.pose import PosedJaw
from meibodesk.jaws.scan import Scan
from meibodesk.models.research.green.teeth import GreenTeethRecipe
from meibodesk.models.research.published.lattice import LATTICE_WIDTHS
from meibodesk.models.research.published.voxel_recipe import VoxelRecipe
from meibodesk.models.research.published.voxels import VOXEL_WIDTHS
from meibodesk.models.teeth.model import TeethModel
from meibodesk.models.teeth.network import TEETH_WIDTHS, TeethNetwork
from meibodesk.models.teeth.recipe import AdaptingTeethRecipe, ContinuingTeethRecipe, TeethRecipe, store_example
from meibodesk.progress import Event, Progress
from meibodesk.workflows.training.learner import Inputs, NotAdaptableError, Preparing
from meibodesk.workflows.training.material import ApprovedCase
from meibodesk.workflows.training.tasks.teeth.learner import TeethLearner

# A scan is learned from only if, in its approved pose, more than so many samples of teeth lie near the top.
CROWN_DEPTH_MM = 8
MIN_CROWN_SAMPLES = 500

SAME_POINT_MM = 1e-3  # a sample this close to its vertex is the vertex itself

WIDTHS = {Design.OWN: TEETH_WIDTHS, Design.LATTICE: LATTICE_WIDTHS, Design.VOXEL: VOXEL_WIDTHS}


def adapt(learner: TeethLearner, inputs: Inputs, *, slowly: bool) -> Preparing:
    """Goes on from the starting model: `slowly`, or nearly as fast as from random weights."""
    examples = yield from _examples(learner, inputs.cases)
    assert inputs.start is not None  # a model ships
    start = TeethModel.load(inputs.start, learner.device)
    if not isinstance(start.network, TeethNetwork):
        raise NotAdaptableError(start.info)
    info = start.info.model_copy(update={"name": inputs.model_name, "posed_by_teeth": True})
    recipe = AdaptingTeethRecipe if slowly else ContinuingTeethRecipe
    return recipe(start.network, examples), info


def from_scratch(learner: TeethLearner, inputs: Inputs, *, design: Design, graph: Graph) -> Preparing:
    """Trains a network from random weights. `graph` is how it chooses each point's neighbours."""
    examples = yield from _examples(learner, inputs.cases)
    info = ModelInfo(
        task=Task.TEETH, name=inputs.model_name, widths=WIDTHS[design], design=design, graph=graph, posed_by_teeth=True
    )
    network = TeethModel.network_builder(info)(**info.widths)
    recipe = VoxelRecipe if design is Design.VOXEL else TeethRecipe
    return recipe(network, examples), info


def point_hop(learner: TeethLearner, inputs: Inputs, *, jointly: bool) -> Preparing:
    """Fits PointHop++ or, `jointly`, the first PointHop, which has one Saab transform for all of a hop's channels."""
    examples = yield from _examples(learner, inputs.cases)
    info = ModelInfo(task=Task.TEETH, name=inputs.model_name, widths={}, design=Design.GREEN, posed_by_teeth=True)
    return GreenTeethRecipe(examples, jointly=jointly), info


def _examples(learner: TeethLearner, cases: Sequence[ApprovedCase]) -> Generator[Event, None, list[tuple[Path, Jaw]]]:
    """Returns the file and the jaw of each usable case, and makes the files that are not cached."""
    examples = []
    for done, approved in enumerate(cases):
        yield Progress("Preparing examples", done, len(cases))
        case, truth = learner.load(approved)
        if not truth.teeth or truth.jaw is None:
            continue
        path = learner.example_path(approved)
        if not path.exists():
            _store_if_usable(learner.original(case), truth, path)
        if path.exists():
            examples.append((path, truth.jaw))
    if not examples:
        raise MeiboDeskError("None of the approved scans shows teeth that can be learned from.")
    return examples


def _store_if_usable(scan: Scan, truth: Labelling, path: Path) -> None:
    """Writes the scan's samples, each with its tooth's place in the arch, unless it shows too little of the crowns."""
    jaw = PosedJaw.of(scan, truth)
    if jaw is None:
        return
    samples = jaw.samples

    # The networks learn places along the arch, which are alike for both jaws. They count from 1, as 0 is the gum.
    labels = truth.labels(len(scan.vertices))
    places = 1 + places_of_labels(labels[jaw.kept[samples.vertex]])

    near_top = samples.points[:, 1] > -CROWN_DEPTH_MM
    if np.count_nonzero(places[near_top]) > MIN_CROWN_SAMPLES:
        is_vertex = lengths(samples.points - jaw.scan.vertices[samples.vertex]) < SAME_POINT_MM
        store_example(samples, places, is_vertex, path)
