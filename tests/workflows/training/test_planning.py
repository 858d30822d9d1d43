"""What the Train page decides by itself, and the current model's own figures."""

from dataclasses import replace

import pytest

from meibodesk.formats.json_files import write_json
from meibodesk.formats.model_files import Task
from meibodesk.jaws.edits.labels import with_jaw
from meibodesk.jaws.numbering import Jaw
from meibodesk.layers import Layer
from meibodesk.study import splits
from meibodesk.study.terms import Split
from meibodesk.workflows.training.description import OPTION_NOTES, Option
from meibodesk.workflows.training.material import ApprovedCase, Material, gather_material
from meibodesk.workflows.training.planning import (
    Hardware,
    cases_for_full_speed,
    choose_recipe,
    reason_to_retrain,
    what_is_missing,
)
from meibodesk.workflows.training.run_folder import Run, RunConfig
from meibodesk.workflows.training.tasks import description_of
from tests.support.lab import LEAD, add_case, editor_of, every_case
from tests.support.synthetic_jaws import add_scan, lifelike_jaw, scan_editor

PROCESSOR = Hardware("the processor", is_nvidia=False)
CARD = Hardware("NVIDIA RTX", is_nvidia=True)


def material_of(count):
    cases = [ApprovedCase(number, "", str(number), Split.TRAIN, {Layer.GLANDS: "first"}) for number in range(count)]
    return Material(cases, test_locked=False, warnings=[], splits={})


@pytest.mark.parametrize(
    ("jaws", "minutes", "hardware", "recipe"),
    [
        (150, 10, PROCESSOR, "adapt"),
        (150, 60, PROCESSOR, "continue"),
        (150, 10, CARD, "continue"),
        (40, 600, CARD, "adapt"),
    ],
)
def test_the_recipe_goes_by_the_cases_the_time_and_the_hardware(jaws, minutes, hardware, recipe):
    assert choose_recipe(Task.TEETH, jaws, minutes, hardware).name == recipe


def test_every_recipe_and_option_has_a_note():
    assert [recipe.name for task in Task for recipe in description_of(task).recipes if not recipe.note] == []
    assert set(OPTION_NOTES) == set(Option) - {Option.COLUMN}


def test_retraining_is_called_worthwhile_only_once_enough_is_new_or_corrected(tmp_path):
    assert reason_to_retrain(material_of(24), runs=[]) is None
    assert "25 cases are approved" in reason_to_retrain(material_of(25), runs=[])

    run = Run(tmp_path)
    used = material_of(200).cases
    write_json(run.config_path, RunConfig(Task.LIDS, "adapt", 1, 1, 0, None, None, used, [], []), RunConfig)
    assert "200 cases are approved" in reason_to_retrain(material_of(200), [run])  # the run has not finished
    run.figures_path.touch()
    grown = material_of(240)
    assert reason_to_retrain(grown, [run]) is None
    grown.cases[:10] = [replace(case, revisions={Layer.GLANDS: "second"}) for case in grown.cases[:10]]
    assert "50 cases have been approved or corrected" in reason_to_retrain(grown, [run])


def test_a_lack_of_ghosts_is_named_before_a_run(study):
    for number in range(10):
        editor_of(study, LEAD, add_case(study, subject=f"s{number}")).approve()
    with study.reading() as db:
        assert what_is_missing(db, Task.LIDS, gather_material(db, Task.LIDS)) is None
        assert "0 ghosts and 25 normal glands" in what_is_missing(db, Task.GHOSTS, gather_material(db, Task.GHOSTS))


def test_the_current_model_is_not_scored_on_a_locked_test_set_and_no_split_is_stored(cli, lid_study):
    with lid_study.writing() as db:
        splits.store_splits(db, {splits.units_of(every_case(lid_study)[0])[0]: Split.TEST})
        splits.lock_test(db, LEAD, True)
        unlocked = 10 - len(gather_material(db, Task.LIDS).locked)
        stored = splits.stored_splits(db)
    status, printed, errors = cli("model", "score", lid_study.folder, "--minutes", 0)
    assert status == 0
    assert unlocked < 10
    assert any(f"Scored on 5 of the {unlocked} approved cases" in line for line in [printed, *errors])
    assert "Gland overlap (IoU)" in printed
    with lid_study.reading() as db:
        assert splits.stored_splits(db) == stored


def test_upper_jaws_alone_are_never_chosen_to_train_at_full_speed(study, monkeypatch):
    monkeypatch.setattr("meibodesk.workflows.training.planning.MIN_JAWS_OF_EACH_KIND", 1)
    counts = []
    for jaw in Jaw:
        editor = scan_editor(study, LEAD, add_scan(study, f"{jaw}.ply", *lifelike_jaw()))
        editor.apply("Choose the jaw", with_jaw(editor.annotation, jaw))
        editor.approve()
        with study.reading() as db:
            material = gather_material(db, Task.CAST)
            material.cases[:] = [replace(case, split=Split.TRAIN) for case in material.cases]
            counts.append(cases_for_full_speed(db, Task.CAST, material))
    assert counts == [0, 2]
