"""Erasing a subject reaches the runs, the snapshot and the key that a release wrote."""

import json
import shutil

from meibodesk.workflows.training.run_folder import Run

TRAINED = "lids-20261229-0636-c031"
STOPPED = "lids-20261229-0636-a71a"


def files_with(folder, text):
    """Returns the files that have the text in any letter case. Weights and pictures could have any few bytes."""
    searched = [path for path in folder.rglob("*") if path.suffix in (".json", ".jsonl", ".csv", ".md")]
    return [path for path in searched if text.casefold() in path.read_text("utf-8").casefold()]


def test_the_models_that_learned_from_a_subject_are_listed_with_their_descendants(any_old_study, run):
    runs = any_old_study / "runs"
    child = shutil.copytree(runs / TRAINED, runs / "lids-20270101-0000-aaaa")
    for name, changes in (("config.json", {"start": TRAINED, "training": []}), ("model.json", {"name": child.name})):
        (child / name).write_text(json.dumps(json.loads((child / name).read_text()) | changes))
    assert len(files_with(any_old_study, "S11")) == 4

    report = run("remove", any_old_study, "--subject", "S11", "--erase", "--yes")
    assert f"{TRAINED} learned from them.\n{child.name} was adapted from {TRAINED}." in report
    assert f"were deleted: {STOPPED}" in report
    assert files_with(any_old_study, "S11") == []
    assert "since erased" in (child / "card.md").read_text("utf-8")
    run("check", any_old_study)
    run("model", "list", any_old_study)


def test_a_subject_who_only_judged_a_model_leaves_no_picture_in_its_run(old_study, run, tmp_path):
    trained = Run(old_study / "runs" / TRAINED)
    judge = trained.config().held_out[0]
    assert len(list(trained.folder.glob(f"cases/{judge.case_id}-*"))) == 3

    report = run("remove", old_study, "--subject", judge.name.removesuffix(".png"), "--erase", "--yes")
    assert "No model that was trained in this study learned from them." in report
    assert not list(trained.folder.glob(f"cases/{judge.case_id}-*"))
    assert not trained.sample_path.exists()
    assert files_with(old_study, judge.name) == []
    run("export", old_study, "--format", "tables", "--snapshot", "paper 1", "--out", tmp_path / "out")


def test_a_scan_is_erased_with_its_labels_and_pictures(old_study, run):
    before = len(list(old_study.glob("originals/*/*")))
    for stem in ("jaw", "narrow"):
        run("remove", old_study, "--case", stem, "--erase", "--yes")
    assert len(list(old_study.glob("originals/*/*"))) == before - 2
    run("check", old_study)


def test_nothing_is_erased_while_a_run_is_training(old_study, cli):
    with Run(old_study / "runs" / STOPPED).lock:
        status, _, (message,) = cli("remove", old_study, "--subject", "S11", "--erase", "--yes")
    assert status == 1
    assert "stop it before you erase" in message
