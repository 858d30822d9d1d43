"""The other recipes for tasks on lids, and the options that recipes take."""

from pathlib import Path

import pytest
import shapely
import torch

from meibodesk.formats.model_files import CARD_FILE, WEIGHTS_FILE, Design, Task, read_info, shipped_model
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.models import trainer
from meibodesk.models.core.checkpoints import save_checkpoint
from meibodesk.models.core.devices import CPU
from meibodesk.models.lids.model import LidModel
from meibodesk.models.lids.training.recipe import LidRecipe
from meibodesk.models.research.green import lids as green_lids
from meibodesk.models.research.green import retouching_model
from meibodesk.models.research.published import networks, resnet
from meibodesk.study import runs
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Predraw
from meibodesk.workflows.training.material import gather_material
from meibodesk.workflows.training.run_folder import Run
from meibodesk.workflows.training.tasks.lids.learner import LidLearner
from tests.support.lab import LEAD, add_generated, editor_of, finish, result_of, save


def test_pixelhop_learns_from_five_lids_and_is_promoted_like_any_other(cli, train, lid_study, tmp_path, monkeypatch):
    monkeypatch.setattr(green_lids, "TRAINING_VIEWS", 16)
    monkeypatch.setattr(green_lids, "TRAINING_PIXELS", 20_000)
    monkeypatch.setattr(green_lids, "FIRST_PASS_ROUNDS", 30)
    monkeypatch.setattr(green_lids, "MAIN_TARGET_ROUNDS", 30)
    monkeypatch.setattr("meibodesk.workflows.training.verdict.MAX_CASES_SHOWN", 1)
    result = train(lid_study.folder, "--recipe", "pixelhop")
    assert result["candidate"]["gland_iou"] > 0.6
    assert result["candidate"]["eyelid_iou"] == pytest.approx(result["current"]["eyelid_iou"], abs=0.001)
    shipped_name = read_info(shipped_model(Task.LIDS)).name
    assert Run(Path(result["run"])).config().start == shipped_name  # by which erasing finds all that it has seen
    assert f"Its eyelids are those of `{shipped_name}`" in Path(result["run"], CARD_FILE).read_text("utf-8")

    run_name = Path(result["run"]).name
    runs.promote(lid_study, Task.LIDS, run_name, LEAD)
    picture = save(tmp_path / "new.png", generate_lid(1).pixels)
    case_id = finish(lid_study, Import([picture], LEAD)).first_case_id
    finish(lid_study, Predraw())
    assert editor_of(lid_study, LEAD, case_id).annotation.glands[0].origin.name == run_name

    _, _, errors = cli("train", lid_study.folder)
    assert "cannot be adapted" in errors[-1]


def test_training_further_goes_on_from_the_starting_model_and_keeps_no_copy(train, study, few_subjects, monkeypatch):
    monkeypatch.setattr(LidRecipe, "generated_count", 1)
    add_generated(study, 4)
    result = train(study.folder, "--recipe", "further")
    assert result["candidate"]["gland_iou"] == pytest.approx(result["current"]["gland_iou"], abs=0.05)
    assert result["candidate"]["gland_iou"] > 0.6
    assert read_info(Path(result["run"])).widths == read_info(shipped_model(Task.LIDS)).widths


@pytest.mark.parametrize(
    ("recipe", "options", "expected_losses"),
    [
        ("pspnet", [], {"any atrophy"}),
        ("reseg", ["--orthogonal", "--ring", "block"], {"count", "separation", "orthogonality"}),
    ],
    ids=["pspnet", "reseg"],
)
def test_the_dissertations_recipes_train_with_the_options_and_draw(
    train, study, few_subjects, monkeypatch, recipe, options, expected_losses
):
    monkeypatch.setattr(networks.PSPNet, "side", 64)
    monkeypatch.setattr(resnet, "FIRST_STAGE_WIDTH", 16)
    monkeypatch.setattr(networks.ReSeg, "side", 64)
    add_generated(study, 4)
    result = train(study.folder, "--recipe", recipe, "--8-bit", *options)
    assert not result["better"]

    run = Run(Path(result["run"]))
    info = read_info(run.folder)
    assert info.design is Design(recipe)
    assert info.eight_bit
    assert expected_losses <= run.logged_losses()[0].losses.keys()
    assert "--8-bit" in (run.folder / CARD_FILE).read_text("utf-8")

    eyelid = shapely.box(100, 100, 500, 300)
    drawn = LidModel.load(run.folder, torch.device("cpu")).draw(generate_lid(1).pixels, eyelid).annotation
    assert drawn.eyelid.symmetric_difference(eyelid).area < 20


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ring", "global"], "adapt for lids does not take --ring"),
        (["--recipe", "pixelhop", "--8-bit", "--orthogonal"], "does not take --8-bit or --orthogonal"),
        (["--recipe", "reseg", "--ring", "global", "--imagenet"], "cannot start from ImageNet"),
    ],
)
def test_an_option_that_does_not_fit_is_refused_before_any_work(cli, lid_study, options, cause):
    status, _, errors = cli("train", lid_study.folder, *options)
    assert status == 1
    assert cause in errors[0]
    assert not lid_study.runs_folder.exists()


def test_the_check_for_retouching_is_trained_on_a_labs_own_lids(train, lid_study, monkeypatch):
    monkeypatch.setattr(retouching_model, "GENERATED_LIDS", 0)
    monkeypatch.setattr(retouching_model, "RETOUCHED_COPIES", 30)
    result = train(lid_study.folder, "--task", "retouching")
    assert result["candidate"]["auc"] > 0.7

    trained_bytes = Path(result["run"], WEIGHTS_FILE).stat().st_size
    shipped_bytes = (shipped_model(Task.RETOUCHING) / WEIGHTS_FILE).stat().st_size
    assert trained_bytes < 2 * shipped_bytes


def test_a_stopped_reseg_run_of_the_first_release_goes_on_with_its_own_decoder(lid_study, tmp_path, monkeypatch):
    monkeypatch.setattr(networks.ReSeg, "side", 32)
    first = networks.ReSeg()
    checkpoint = tmp_path / "checkpoint"
    save_checkpoint(checkpoint, first, torch.optim.AdamW(first.parameters()), steps_done=7, seconds=1)
    with lid_study.reading() as db:
        cases = gather_material(db, Task.LIDS).training[:1]
    recipe, info = result_of(LidLearner(lid_study, CPU).prepare(cases, "reseg", None, "old", checkpoint))
    (step,) = trainer.train(recipe, trainer.Budget(minutes=1, steps=8), 0, checkpoint, CPU)
    assert (step.number, info.widths) == (8, {})
