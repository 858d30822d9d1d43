"""Every recipe with gradients can learn one small batch, through the trainer. Green recipes are tested on new cases.

Each limit on a new network's loss is well under what it reaches when only its biases may change.
"""

from functools import cache, partial

import numpy as np
import pytest
import torch

from meibodesk.formats.model_files import Graph, Sharing, Task, shipped_model
from meibodesk.lids.geometry.raster import Size
from meibodesk.models.core.devices import CPU
from meibodesk.models.core.feeding import Feed
from meibodesk.models.lids.training import recipe as lid_recipes
from meibodesk.models.research.published import networks
from meibodesk.models.teeth import recipe as teeth_recipes
from meibodesk.models.trainer import Budget, Recipe, train
from meibodesk.workflows.jobs.requests import RecipeOptions
from meibodesk.workflows.training.learner import make_learner
from meibodesk.workflows.training.material import gather_material
from meibodesk.workflows.training.options import apply_options
from meibodesk.workflows.training.tasks import description_of
from tests.support.lab import result_of

PLAIN = RecipeOptions()
LID_LIMITS = {"glands": 0.85, "eyelid": 0.85}
TEETH_LIMITS = {"numbers": 1, "gum line": 0.9}
BOX_LIMITS = {"numbers": 2.3, "gum line": 1.3, "boxes": 2}
# For a recipe that starts afresh: its options, its steps, and the most that some of its losses may be at the end.
AFRESH = [
    (Task.LIDS, "scratch", PLAIN, 20, LID_LIMITS),
    (Task.LIDS, "scratch", RecipeOptions(orthogonal=True, ring=Sharing.BLOCK), 30, LID_LIMITS),  # its steps are shorter
    (Task.LIDS, "pspnet", PLAIN, 15, {"eyelid": 0.35}),
    (Task.LIDS, "reseg", PLAIN, 40, {"eyelid": 0.6, "glands": 0.75, "separation": 0.3}),
    (Task.GHOSTS, "two-branch", PLAIN, 20, {"ghosts": 0.25}),
    *((Task.TEETH, graph.value, PLAIN, 20, TEETH_LIMITS) for graph in Graph),
    *((Task.TEETH, name, PLAIN, 20, TEETH_LIMITS) for name in ("lattice", "lattice-deformable")),
    *((Task.TEETH, name, PLAIN, 20, BOX_LIMITS) for name in ("voxel", "voxel-deformable")),
    (Task.CAST, "scratch", PLAIN, 20, {"teeth": 6.5, "occlusal depth": 3.8}),
    (Task.SKETCH, "scratch", PLAIN, 20, {"teeth": 5, "restoring": 5.7}),
    (Task.SKETCH, "shapes", PLAIN, 20, {"chamfer": 8}),
]
FROM_A_MODEL = [
    (task, recipe.name)
    for task in (Task.LIDS, Task.TEETH, Task.CAST, Task.SKETCH)
    for recipe in description_of(task).recipes
    if recipe.adapts
]


class OnOneBatch(Recipe):
    """Shows another recipe's network the same two examples at every step."""

    batch_size = 2

    def __init__(self, recipe):
        super().__init__()
        self.recipe = recipe
        self.network = recipe.network
        for setting in ("learning_rate", "weight_decay", "mixes_precision", "muon", "orthogonality"):
            setattr(self, setting, getattr(recipe, setting))
        for feed in (module for module in recipe.modules() if isinstance(module, Feed)):
            batch = cache(partial(feed.prepare, np.random.default_rng(0), self.batch_size))
            feed.prepare = lambda _rng, _size, batch=batch: batch()

    def forward(self, rng, batch_size, device):
        return self.recipe(np.random.default_rng(0), batch_size, device)


@pytest.fixture(autouse=True)
def small(few_examples, monkeypatch):
    monkeypatch.setattr("meibodesk.jaws.reconstruction.usual_jaw.BEND_MODES", 10)
    monkeypatch.setattr("meibodesk.models.research.published.voxels.GRID_SIDE", 32)
    monkeypatch.setattr("meibodesk.models.lids.network.FINDER_AREA", 64 * 128)
    monkeypatch.setattr(lid_recipes, "ON_A_PROCESSOR", lid_recipes.Capacity(2, Size(64, 64), 1000, 1))
    monkeypatch.setattr(networks.PSPNet, "side", 48)
    monkeypatch.setattr("meibodesk.models.research.published.recipe.SMALL_VIEWS_UNTIL", 0)  # they are another batch
    monkeypatch.setattr(networks.ReSeg, "side", 48)

    def front_teeth(stored, rng, whole_view=teeth_recipes.random_view):
        view = whole_view(stored, rng)
        return view[np.argsort(-view.points[:, 0])[:700]]

    monkeypatch.setattr(teeth_recipes, "random_view", front_teeth)


def losses_on_one_batch(lab, folder, task, name, options, steps):
    """Returns the losses of the first step, and of the last."""
    torch.manual_seed(0)
    with lab.reading() as db:
        cases = gather_material(db, task).cases
    recipe, info = result_of(make_learner(task, lab, CPU, options).prepare(cases, name, shipped_model(task), "new"))
    apply_options(recipe, info, options, seed=0)
    first, *_, last = train(OnOneBatch(recipe), Budget(60, steps), 0, folder / "checkpoint", CPU)
    return first.losses, last.losses


def test_no_recipe_with_gradients_is_left_out():
    timed = {(task, recipe.name) for task in Task for recipe in description_of(task).recipes if recipe.timed}
    assert {(task, name) for task, name, *_ in AFRESH} | set(FROM_A_MODEL) == timed


@pytest.mark.parametrize(
    ("task", "name", "options", "steps", "limits"), AFRESH, ids=[f"{task} {name}" for task, name, *_ in AFRESH]
)
def test_a_new_network_learns_it(lids_and_a_jaw, tmp_path, task, name, options, steps, limits):
    _, last = losses_on_one_batch(lids_and_a_jaw, tmp_path, task, name, options, steps)
    assert {loss: last[loss] for loss, limit in limits.items() if not last[loss] < limit} == {}


@pytest.mark.parametrize(("task", "name"), FROM_A_MODEL)
def test_a_trained_network_gets_better_at_it(lids_and_a_jaw, tmp_path, task, name):
    first, last = losses_on_one_batch(lids_and_a_jaw, tmp_path, task, name, PLAIN, steps=6)
    assert sum(last.values()) < 0.85 * sum(first.values())


def test_pspnet_begins_on_small_views_and_ends_on_whole_ones(lids_and_a_jaw, tmp_path, monkeypatch):
    monkeypatch.setattr("meibodesk.models.research.published.recipe.SMALL_VIEWS_UNTIL", 0.5)
    sides = []
    forward = networks.PSPNet.forward
    monkeypatch.setattr(networks.PSPNet, "forward", lambda *args: sides.append(args[1].shape[-1]) or forward(*args))
    losses_on_one_batch(lids_and_a_jaw, tmp_path, Task.LIDS, "pspnet", PLAIN, steps=4)
    assert sides == [24, 24, 48, 48]
