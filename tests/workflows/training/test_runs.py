"""A training run from start to end: what it keeps, stopping and resuming, splits, and what becomes of its model."""

import json
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from meibodesk.formats.model_files import WEIGHTS_FILE, Task, read_info, shipped_model
from meibodesk.layers import Layer
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.progress import TimedProgress
from meibodesk.study import runs
from meibodesk.study.folder import Study
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import Predraw, Train
from meibodesk.workflows.training.material import gather_material
from meibodesk.workflows.training.run_folder import Run, RunState, runs_of
from tests.support.lab import LEAD, add_case, add_generated, editor_of, every_case, finish, rows_of, save


@pytest.fixture(scope="module")
def trained_folder(ten_approved_lids, tmp_path_factory):
    """The folder of a study with twelve approved lids and one finished run, whose examples are in the cache."""
    folder = shutil.copytree(ten_approved_lids, tmp_path_factory.mktemp("trained") / "study")
    with Study.open(folder) as study:
        add_generated(study, 2, first_seed=5010)
        finish(study, Train(Task.LIDS, minutes=0.001))
    return folder


@pytest.fixture
def trained_study(trained_folder, tmp_path):
    with Study.open(shutil.copytree(trained_folder, tmp_path / "trained")) as study:
        yield study


@pytest.fixture
def run(trained_study):
    (only_run,) = runs_of(trained_study, Task.LIDS)
    return only_run


def test_a_run_keeps_what_made_it_and_promotes_nothing(trained_study, run):
    file_names = {path.name for path in run.folder.iterdir()}
    assert file_names >= {"config.json", "figures.json", "log.jsonl", "card.md", WEIGHTS_FILE}

    config = run.config()
    training_groups = {case.group for case in config.training}
    assert training_groups.isdisjoint(case.group for case in config.held_out)
    first = config.training[0]
    assert first.revisions["glands"] == editor_of(trained_study, LEAD, first.case_id).head.revision_id

    assert read_info(run.folder).draws_atrophy
    assert runs.current_models(trained_study)[Task.LIDS] == shipped_model(Task.LIDS)


def test_drawings_that_are_approved_unchanged_are_warned_of_and_leave_atrophy_to_the_rule(study, tmp_path):
    for seed in range(10):
        save(tmp_path / "lids" / f"{seed}.png", generate_lid(seed, loss=0.4).pixels)
    finish(study, Import([tmp_path / "lids"], LEAD))
    finish(study, Predraw())
    for case in every_case(study):
        editor = editor_of(study, LEAD, case.id)
        assert editor.annotation.shapes(Layer.ATROPHY)
        editor.approve()

    run = Run(finish(study, Train(Task.LIDS, minutes=0.001)).path)
    assert not read_info(run.folder).draws_atrophy
    assert any("approved just as the current model draws them" in each for each in run.comparison().warnings)


def test_a_stopped_run_resumes_from_the_command_line(cli, trained_study):
    job = run_job(trained_study.folder, Train(Task.LIDS, minutes=2.5 / 60))  # three steps
    next(event for event in job if isinstance(event, TimedProgress))
    job.close()
    (stopped,) = (run for run in runs_of(trained_study, Task.LIDS) if run.state is RunState.STOPPED)
    assert [entry.step for entry in stopped.logged_losses()] == [1]

    status, printed, _ = cli("train", trained_study.folder, "--task", "lids", "--resume", "--json")
    assert status == 0
    result = json.loads(printed)
    assert Path(result["run"]) == stopped.folder
    assert isinstance(result["better"], bool)
    assert result["current"]["gland_iou"] > 0.5
    assert result["candidate"]["gland_iou"] > 0.5
    assert [entry.step for entry in stopped.logged_losses()] == [1, 2, 3]  # the first step is not taken again


def test_too_few_subjects_are_refused_with_their_count(cli, study):
    editor_of(study, LEAD, add_case(study)).approve()
    status, _, errors = cli("train", study.folder, "--task", "lids")
    assert status == 1
    assert "1 case of 1 subject to learn from" in errors[0]


def test_the_labs_own_split_is_kept_and_a_locked_test_set_stays_out_of_the_verdict(cli, trained_study, tmp_path):
    study = trained_study
    kept_id = add_case(study, subject="kept")
    without_subject_id = add_case(study)
    for case_id in (kept_id, without_subject_id):
        editor_of(study, LEAD, case_id).approve()
    table = tmp_path / "split.csv"
    table.write_text("subject,split\nKEPT,Test\n")
    finish(study, Import([], LEAD, table=table))
    cli("model", "lock-test", study.folder)

    with study.reading() as db:
        material = gather_material(db, Task.LIDS)
    locked_ids = {case.case_id for case in material.locked}
    assert kept_id in locked_ids
    assert locked_ids.isdisjoint(case.case_id for case in material.training + material.held_out)
    assert "subject of 1 case is unknown" in material.warnings[0]

    table.write_text("subject,split\nkept,train\n")
    _, _, errors = cli("import", study.folder, "--table", table)
    assert "cannot move" in errors[0]


@pytest.fixture
def model_file(cli, trained_study, run, tmp_path):
    path = tmp_path / "exported.meibomodel"
    cli("model", "export", trained_study.folder, run.name, "--out", path)
    return path


def test_a_model_travels_to_another_study_as_one_file(cli, run, model_file, study):
    _, printed, _ = cli("model", "import", study.folder, model_file)
    imported = Run(Path(printed.strip()))
    assert (imported.folder / WEIGHTS_FILE).read_bytes() == (run.folder / WEIGHTS_FILE).read_bytes()

    status, _, _ = cli("model", "promote", study.folder, imported.name)
    assert status == 0
    _, listing, _ = cli("model", "list", study.folder)
    assert f"* {imported.name}" in listing


def test_a_damaged_or_foreign_model_file_is_refused_by_name(cli, model_file, study, tmp_path):
    cut_short = tmp_path / "cut short.meibomodel"
    with zipfile.ZipFile(model_file) as whole, zipfile.ZipFile(cut_short, "w") as damaged:
        for name in whole.namelist():
            content = whole.read(name)
            damaged.writestr(name, content[:-4] if name == WEIGHTS_FILE else content)
    foreign = tmp_path / "foreign.pt"
    foreign.write_bytes(b"\x80\x04pickled")

    for path in (cut_short, foreign):
        status, _, errors = cli("model", "import", study.folder, path)
        assert status == 1
        assert path.name in errors[0]


def test_any_two_models_are_compared_on_the_held_out_cases(cli, trained_study, run):
    _, printed, _ = cli("model", "compare", trained_study.folder, run.name, "shipped", "--json")
    (gland_iou,) = (change for change in run.comparison().figures["all"] if change.name == "gland_iou")
    assert json.loads(printed)["current"]["gland_iou"] == pytest.approx(gland_iou.candidate, abs=1e-3)


def test_ghosts_are_learned_from_an_exported_folder_cross_validated_and_then_drawn(cli, train, trained_study, tmp_path):
    add_generated(trained_study, 10, first_seed=6000)
    masks = tmp_path / "masks"
    cli("export", trained_study.folder, "--out", masks, "--with-images")

    result = train(tmp_path / "other", "--task", "ghosts", "--masks", masks, "--folds", 2, steps=2)
    ghost_run = Run(Path(result["run"]))
    assert ghost_run.comparison().cases == 22
    assert len(ghost_run.comparison().roc) == 2

    cli("analyze", masks / "images" / "lid1.png", "--out", tmp_path / "out", "--model", ghost_run.folder)
    assert rows_of(tmp_path / "out" / "images.csv")[0]["ghost_origin"] == "model"


@pytest.mark.skipif(sys.platform == "win32", reason="torchrun needs libuv, which torch for Windows is built without")
def test_two_gloo_processes_train_one_model(trained_study):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        free_port = probe.getsockname()[1]
    torchrun = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {free_port}".split()
    options = ["--task", "lids", "--device", "cpu", "--minutes", "0.03", "--json"]
    command = [sys.executable, *torchrun, "-m", "meibodesk", "train", trained_study.folder, *options]

    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=400).stdout)
    assert Run(Path(result["run"])).state is RunState.FINISHED
    assert len(runs_of(trained_study, Task.LIDS)) == 2
