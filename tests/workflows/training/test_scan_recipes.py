"""Training the tasks teeth and classes, on made-up jaws."""

from pathlib import Path

import numpy as np
import pytest

from meibodesk.formats.model_files import CARD_FILE, Design, Graph, Task, read_info, shipped_model
from meibodesk.jaws.scan import Scan
from meibodesk.models.research.green import teeth as green_teeth
from meibodesk.study import runs
from meibodesk.workflows.exporting.requests import ExportScans
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Predraw
from meibodesk.workflows.training.run_folder import Run
from tests.support.lab import LEAD, every_case, finish, rows_of
from tests.support.synthetic_jaws import add_scan, lifelike_jaw, made_jaw, save_scan, scan_editor

MESH_STEP_MM = 0.8  # coarse, so that the jaws are quick to label


def add_approved_jaws(study, count):
    """Adds jaws named by their numbers. The arches of the odd ones are narrow."""
    for number in range(count):
        scan, labels = made_jaw(MESH_STEP_MM, number)
        if number % 2 == 1:
            scan = Scan(scan.vertices * np.float32([1, 1, 0.8]), scan.faces)
        scan_editor(study, LEAD, add_scan(study, f"{number}.ply", scan, labels)).approve()


def train_and_promote_teeth(train, study, recipe):
    """Trains on a study of four jaws, checks that the model is judged, promoted and used, and returns its run."""
    run = Run(Path(train(study.folder, "--task", "teeth", "--recipe", recipe)["run"]))
    assert run.comparison().cases == 2
    assert list(run.comparison().figures) == ["all", "upper"]

    runs.promote(study, Task.TEETH, run.name, LEAD)
    new_scan, _ = made_jaw(MESH_STEP_MM, seed=4)
    case_id = finish(study, Import([save_scan(study.folder.parent / "new.ply", new_scan)], LEAD)).first_case_id
    finish(study, Predraw())
    assert scan_editor(study, LEAD, case_id).annotation.origin.name == run.name
    return run


def test_an_adapted_teeth_model_keeps_the_design_and_the_skill_of_the_one_it_began_as(train, study, few_subjects):
    # The shipped model makes nothing of the jaws of domes.
    for seed in range(4):
        scan_editor(study, LEAD, add_scan(study, f"{seed}.ply", *lifelike_jaw(seed))).approve()
    run = train_and_promote_teeth(train, study, "adapt")
    shipped = read_info(shipped_model(Task.TEETH))
    adapted = read_info(run.folder)
    assert (adapted.graph, adapted.widths) == (shipped.graph, shipped.widths)
    assert adapted.weights_sha256 != shipped.weights_sha256
    assert f"It began as `{shipped.name}`" in (run.folder / CARD_FILE).read_text("utf-8")

    mean_iou = run.comparison().figures["all"][0]
    assert mean_iou.current > 0.5
    assert mean_iou.candidate == pytest.approx(mean_iou.current, abs=0.05)


def test_a_teeth_model_started_afresh_has_the_recipes_graph_and_is_no_better(train, study, few_subjects):
    add_approved_jaws(study, 4)
    run = train_and_promote_teeth(train, study, "deformable")
    assert read_info(run.folder).graph is Graph.DEFORMABLE
    assert not run.comparison().better
    assert "It began afresh." in (run.folder / CARD_FILE).read_text("utf-8")


def test_a_run_ends_after_its_steps_and_its_detector_is_judged_from_its_file(train, study, few_subjects):
    add_approved_jaws(study, 4)
    run = Run(Path(train(study.folder, "--task", "teeth", "--recipe", "voxel", "--steps", 2, steps=100)["run"]))
    assert run.logged_losses()[-1].step == 2
    assert "--steps 2" in (run.folder / CARD_FILE).read_text("utf-8")
    assert read_info(run.folder).design is Design.VOXEL
    assert not run.comparison().better


def test_pointhop_labels_teeth(train, study, few_subjects, monkeypatch):
    monkeypatch.setattr(green_teeth, "TRAINING_VIEWS", 12)
    monkeypatch.setattr(green_teeth, "TRAINING_POINTS", 20_000)
    add_approved_jaws(study, 7)
    figures = train(study.folder, "--task", "teeth", "--recipe", "pointhop")["candidate"]
    assert figures["gum_iou"] > 0.7
    assert figures["teeth_right"] > 0.5


def test_a_column_is_learned_from_scans_and_the_answers_stand_beside_it(cli, train, study, tmp_path):
    add_approved_jaws(study, 14)
    spellings = ["wide", "Narrow", "Wide", "narrow "]
    rows = [f"{number}.ply;{spellings[number % 4]}" for number in range(14)]
    table = tmp_path / "arches.csv"
    table.write_text("\n".join(["file;Arch form", *rows]))
    finish(study, Import([], LEAD, table=table))

    _, _, errors = cli("train", study.folder, "--task", "classes", "--column", "age")
    assert "they have: jaw, arch_form" in errors[-1]
    result = train(study.folder, "--task", "classes", "--column", "ARCH FORM")
    assert result["current"]["balanced_accuracy"] == 0.5
    assert result["candidate"]["balanced_accuracy"] == 1

    runs.promote(study, Task.CLASSES, Path(result["run"]).name, LEAD)
    status, _, _ = cli("classify", study.folder)
    assert status == 0
    assert every_case(study)[3].details.facts == {"arch_form": "narrow", "arch_form (model)": "Narrow"}
    finish(study, ExportScans(tmp_path / "out"))
    assert rows_of(tmp_path / "out/scans.csv")[0]["model_classes"] == "arch_form (model): wide"
