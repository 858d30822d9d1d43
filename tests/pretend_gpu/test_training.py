"""Every recipe with gradients takes steps on the device, resumes there, and its model then works there."""

import pickle
from contextlib import closing

import numpy as np
import pytest

from meibodesk.formats.model_files import Graph, Task, shipped_model
from meibodesk.models import trainer
from meibodesk.models.core.feeding import Feed
from meibodesk.models.research.published import networks
from meibodesk.workflows.jobs.requests import RecipeOptions
from meibodesk.workflows.training.learner import make_learner
from meibodesk.workflows.training.material import gather_material
from meibodesk.workflows.training.options import apply_options
from tests.pretend_gpu.device import PRETEND
from tests.support.lab import add_generated, result_of

PLAIN = RecipeOptions()
RECIPES = [
    (Task.LIDS, "adapt", PLAIN),
    (Task.LIDS, "scratch", RecipeOptions(orthogonal=True, ring="global")),
    (Task.LIDS, "pspnet", PLAIN),
    (Task.LIDS, "reseg", PLAIN),
    (Task.GHOSTS, "two-branch", PLAIN),
    *((Task.TEETH, graph.value, PLAIN) for graph in (Graph.PROJECTIVE, Graph.DEFORMABLE)),
    *((Task.TEETH, name, PLAIN) for name in ("adapt", "lattice-deformable", "voxel")),
    *((Task.CAST, name, PLAIN) for name in ("adapt", "contextual", "chamfer")),
    (Task.SKETCH, "adapt", PLAIN),
]


@pytest.fixture(autouse=True)
def less_work(few_examples, monkeypatch):
    monkeypatch.setattr(networks.PSPNet, "side", 40)  # its features are then 5 wide, which no cells divide
    monkeypatch.setattr(networks.ReSeg, "side", 64)


@pytest.mark.parametrize(("task", "name", "options"), RECIPES, ids=[f"{task} {name}" for task, name, _ in RECIPES])
def test_a_recipe_steps_and_resumes_and_its_model_is_judged(lids_and_a_jaw, card, tmp_path, task, name, options):
    learner = make_learner(task, lids_and_a_jaw, PRETEND, options)
    with lids_and_a_jaw.reading() as db:
        cases = gather_material(db, task).cases
    recipe, info = result_of(learner.prepare(cases, name, shipped_model(task), "new"))
    info = apply_options(recipe, info, options, seed=0)
    recipe.batch_size = 2
    before = [weights.detach().cpu() for weights in recipe.network.parameters()]

    for number in (1, 2):
        with closing(trainer.train(recipe, trainer.Budget(minutes=1), 0, tmp_path / "checkpoint", PRETEND)) as steps:
            step = next(steps)
        assert step.number == number
        assert np.isfinite(list(step.losses.values())).all()
    after = list(recipe.network.parameters())
    assert {weights.device.type for weights in after} == {PRETEND.type}
    assert any(not old.equal(new.cpu()) for old, new in zip(before, after, strict=True))
    for module in recipe.modules():
        if isinstance(module, Feed):
            sent = pickle.dumps(module.prepare)
            assert len(sent) < 100_000  # as it goes to other processes, without the network
            assert pickle.dumps(pickle.loads(sent)(np.random.default_rng(0), 2))

    card.operations.clear()
    case, truth = learner.load(cases[0])
    learner.judge(info, recipe.network)(case, learner.original(case), truth)
    assert card.operations


def test_a_whole_run_with_uncorrected_pictures_keeps_to_one_thread(study, train, few_subjects, card, two_threads):
    add_generated(study, 4)
    add_generated(study, 2, approve=False, first_seed=6000)
    result = train(study.folder, steps=3)
    assert result["candidate"]["gland_iou"] == pytest.approx(result["current"]["gland_iou"], abs=0.1)
    assert "aten::convolution_backward" in card.operations
