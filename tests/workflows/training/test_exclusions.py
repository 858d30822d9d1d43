"""No path of training reaches an excluded case, or another that shows the same lid or jaw."""

import numpy as np
import pytest
import torch

from meibodesk.errors import FileError
from meibodesk.formats.model_files import WEIGHTS_FILE, Task
from meibodesk.progress import TimedProgress
from meibodesk.study.cast_pictures import CastPicture, ReconstructionRecord, add_picture
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import RecipeOptions, Train
from meibodesk.workflows.training.material import gather_material
from meibodesk.workflows.training.run_folder import runs_of
from meibodesk.workflows.training.tasks.cast.learner import CastLearner
from meibodesk.workflows.training.tasks.classes.learner import ClassLearner
from meibodesk.workflows.training.tasks.lids.learner import LidLearner
from meibodesk.workflows.training.tasks.lids.uncorrected import uncorrected_pictures
from tests.support.lab import LEAD, add_case, editor_of, every_case, picture_of
from tests.support.pages import add_page, import_page
from tests.support.synthetic_jaws import add_scan, made_jaw, scan_editor

CPU = torch.device("cpu")
REASON = "consent withdrawn"


def material_of(study, task):
    with study.reading() as db:
        return gather_material(db, task)


@pytest.mark.parametrize("approved", [True, False])
def test_an_excluded_lid_is_learned_from_under_no_name_and_its_neighbour_still_is(study, approved):
    add_case(study, pixels=picture_of(), excluded=REASON)
    add_case(study, pixels=picture_of(), name="copy.bmp")
    (_, second_id), boxes = add_page(study)
    editor_of(study, LEAD, second_id).set_details(excluded=REASON)
    if approved:
        for case in every_case(study):
            editor_of(study, LEAD, case.id).approve()
        for task in (Task.LIDS, Task.GHOSTS, Task.GRADES, Task.RETOUCHING):
            material = material_of(study, task)
            assert [case.name for case in material.cases] == ["page.png"]
            assert "1 case showing the same as an excluded one" in material.warnings[-1]
        return

    import_page(study, name="uncut copy.png")
    events = uncorrected_pictures(LidLearner(study, CPU), training=[])
    next(events)
    with pytest.raises(StopIteration) as ended:
        next(events)
    assert [picture.read().shape for picture in ended.value.value] == [boxes[0].size]


def test_an_excluded_scans_photo_reconstruction_and_class_are_not_learned_from(study):
    photo = {"name": "photo.png", "original": "ab.png", "sketch": False, "outline": np.ones((2, 2), bool)}
    made_from_photo = ReconstructionRecord("model", width_mm=None, doubtful=False)
    for seed, name in enumerate(["excluded.ply", "reconstructed.ply", "other.ply"]):
        case_id = add_scan(study, name, *made_jaw(step=1.5, seed=seed))
        scan_editor(study, LEAD, case_id).approve()
        with study.writing() as db:
            add_picture(db, case_id, CastPicture(**photo, making=made_from_photo if seed == 1 else None))
    other = every_case(study)[2]
    assert len(CastLearner(study, CPU).paired_pictures(other)) == 1

    scan_editor(study, LEAD, 1).set_details(excluded=REASON)
    for task in (Task.TEETH, Task.CAST, Task.SKETCH, Task.CLASSES):
        assert [case.name for case in material_of(study, task).cases] == ["other.ply"]
    assert CastLearner(study, CPU).paired_pictures(other) == []
    assert ClassLearner(study, CPU, RecipeOptions(column="jaw")).true_classes == {other.id: "upper"}


def test_a_run_stops_and_is_not_resumed_once_one_of_its_cases_is_excluded(cli, study, few_subjects):
    for number in range(4):
        editor_of(study, LEAD, add_case(study, subject=f"P{number}")).approve()
    job = run_job(study.folder, Train(Task.LIDS, minutes=1.5 / 60))
    next(event for event in job if isinstance(event, TimedProgress))
    (run,) = runs_of(study, Task.LIDS)
    sampled = run.config().held_out[0]
    assert run.sample_path.exists()

    editor_of(study, LEAD, sampled.case_id).set_details(excluded=REASON)
    with pytest.raises(FileError, match=f"uses {sampled.name}, now excluded"):
        list(job)
    assert not run.sample_path.exists()
    assert not (run.folder / WEIGHTS_FILE).exists()

    status, _, errors = cli("train", study.folder, "--task", "lids", "--resume")
    assert status == 1
    assert "start a new run" in errors[-1]
