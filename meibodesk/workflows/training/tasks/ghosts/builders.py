"""The builder of the recipe for ghosts."""

from collections.abc import Generator, Sequence
from pathlib import Path

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import ModelInfo, Task
from meibodesk.models.ghosts.model import GhostModel
from meibodesk.models.ghosts.network import GHOST_WIDTHS, GhostNetwork
from meibodesk.models.ghosts.recipe import GhostRecipe
from meibodesk.models.ghosts.views import store_gland_views
from meibodesk.progress import Event, Progress
from meibodesk.workflows.training.learner import Inputs, Preparing
from meibodesk.workflows.training.material import ApprovedCase
from meibodesk.workflows.training.tasks.ghosts.learner import GhostLearner
from meibodesk.workflows.training.tasks.ghosts.marks import marked_glands, too_few

GlandExample = tuple[Path, int]  # the file of a lid's glands, and the gland's row in it


def two_branch(learner: GhostLearner, inputs: Inputs) -> Preparing:
    """Trains the two-branch classifier: from the starting model if there is one, and otherwise afresh."""
    ghosts, normal = yield from _gland_examples(learner, inputs.cases)
    if lack := too_few(len(ghosts), len(normal)):
        raise MeiboDeskError(lack)

    if inputs.start is None:
        network = GhostNetwork(**GHOST_WIDTHS)
        info = ModelInfo(task=Task.GHOSTS, name=inputs.model_name, widths=GHOST_WIDTHS)
    else:
        start = GhostModel.load(inputs.start, learner.device)
        network = start.network
        info = ModelInfo(task=Task.GHOSTS, name=inputs.model_name, widths=start.info.widths)
    return GhostRecipe(network, {False: normal, True: ghosts}), info


def _gland_examples(
    learner: GhostLearner, cases: Sequence[ApprovedCase]
) -> Generator[Event, None, tuple[list[GlandExample], list[GlandExample]]]:
    """Returns the examples of ghosts and those of normal glands, and makes the files that are not cached."""
    ghosts = []
    normal = []
    for done, approved in enumerate(cases):
        yield Progress("Preparing examples", done, len(cases))
        case, annotation = learner.load(approved)
        glands = marked_glands(annotation)
        path = learner.example_path(approved)
        if glands and not path.exists():
            store_gland_views(annotation, glands, learner.original(case), path)
        for row, gland in enumerate(glands):
            if gland.ghost:
                ghosts.append((path, row))
            else:
                normal.append((path, row))
    return ghosts, normal
