"""Training the tasks cast and sketch, on bent copies of the shipped model's average jaw and on boxes."""

from functools import partial
from pathlib import Path

import numpy as np
import open3d
import pytest

from meibodesk.formats.model_files import CARD_FILE, Task, shipped_model, unpack_model
from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.comparing.distances import surface_errors
from meibodesk.jaws.edits.labels import with_jaw
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.photos import Aspect
from meibodesk.jaws.scan import Scan
from meibodesk.models.core.devices import CPU
from meibodesk.study import runs
from meibodesk.workflows.scans.reconstructions import CAUTION, add_reconstruction, pair_pictures
from meibodesk.workflows.training.material import gather_material
from meibodesk.workflows.training.run_folder import Run
from meibodesk.workflows.training.tasks.cast.learner import CastLearner
from tests.support.drafts import draft_of
from tests.support.lab import LEAD, result_of, save
from tests.support.synthetic_jaws import add_scan, jaw_picture, lifelike_jaw, save_scan, scan_editor, true_marks

TASKS_PACKAGE = "meibodesk.workflows.training.tasks"


@pytest.fixture(autouse=True)
def less_work(few_subjects, monkeypatch):
    """Renders few views of each jaw, and measures distances on fewer points, which can only make them larger."""
    monkeypatch.setattr(f"{TASKS_PACKAGE}.cast.builders.VIEWS_PER_JAW", 2)
    monkeypatch.setattr(f"{TASKS_PACKAGE}.sketch.builders.DRAWINGS_PER_MESH", 2)
    monkeypatch.setattr("meibodesk.jaws.reconstruction.usual_jaw.BEND_MODES", 40)
    monkeypatch.setattr("meibodesk.jaws.fitting.tooth_fit.FIT_ROUNDS", 4)
    monkeypatch.setattr("meibodesk.jaws.fitting.tooth_fit.ROUGH_FIT_ROUNDS", 2)
    on_fewer_points = partial(surface_errors, count=5000)
    monkeypatch.setattr(f"{TASKS_PACKAGE}.common.reconstruction_learner.surface_errors", on_fewer_points)


def train_and_promote(train, study, task, recipe):
    """Checks that a recipe's model is judged, promoted and then reconstructs, and returns its run."""
    sketch = task is Task.SKETCH
    for seed in range(4):
        scan_editor(study, LEAD, add_scan(study, f"{seed}.ply", *lifelike_jaw(seed))).approve()

    # One jaw to learn from and one to judge by each get a real picture.
    with study.reading() as db:
        material = gather_material(db, task)
    for approved in (material.training[0], material.held_out[0]):
        seed = int(Path(approved.name).stem)
        picture = save(study.folder.parent / f"{seed}.png", jaw_picture(seed, sketch))
        case = scan_editor(study, LEAD, approved.case_id).case
        pair_pictures(study, [picture], draft_of(study, picture, sketch=sketch), case, LEAD)

    result = train(study.folder, "--task", task, "--recipe", recipe)
    run = Run(Path(result["run"]))
    assert run.comparison().cases == 2
    assert list(result["current"]) == ["chamfer_mm", "f_score", "paired_mm", "both_mm"]
    assert result["current"]["chamfer_mm"] < 1
    assert result["current"]["paired_mm"] < 1
    assert CAUTION in (run.folder / CARD_FILE).read_text("utf-8")

    runs.promote(study, task, run.name, LEAD)
    assert draft_of(study, picture, sketch=sketch).model == run.name
    return run


def test_an_adapted_cast_model_is_trained_by_the_recipes_losses_and_keeps_its_skill(train, study):
    run = train_and_promote(train, study, Task.CAST, "contextual")
    assert {"adversarial", "relief"} <= run.logged_losses()[0].losses.keys()
    chamfer_mm = run.comparison().figures["all"][0]
    assert chamfer_mm.candidate == pytest.approx(chamfer_mm.current, abs=0.1)


def test_a_sketch_model_started_afresh_is_no_better(train, study):
    run = train_and_promote(train, study, Task.SKETCH, "scratch")
    assert not run.comparison().better
    chamfer_mm = run.comparison().figures["all"][0]
    assert chamfer_mm.candidate > chamfer_mm.current


def test_a_model_of_the_first_release_is_adapted_as_it_is_or_goes_on_tooth_by_tooth(study, tmp_path):
    unpack_model(Path(__file__).parents[2] / "released/0.1.0/models/cast.meibomodel", tmp_path / "old")
    for jaw in Jaw:
        editor = scan_editor(study, LEAD, add_scan(study, f"{jaw}.ply", *lifelike_jaw()))
        editor.apply("Choose the jaw", with_jaw(editor.annotation, jaw))
        editor.approve()
    cases = material_of(study, Task.CAST).cases
    for name, known_jaws in (("adapt", None), ("continue", list(Jaw))):
        recipe, info = result_of(CastLearner(study, CPU).prepare(cases, name, tmp_path / "old", "new"))
        templates = recipe.network.templates.value
        assert (templates and templates.jaws) == known_jaws
        assert info.tooth_by_tooth == ("jaw" in recipe(np.random.default_rng(0), 4, CPU)) == bool(known_jaws)


def material_of(study, task):
    with study.reading() as db:
        return gather_material(db, task)


def add_correction(study, seed, true_scan=None):
    """Adds an approved reconstruction whose shape has been changed, and returns its editor."""
    photo = save(study.folder.parent / f"cast {seed}.png", jaw_picture(seed))
    case_id = add_reconstruction(study, [photo], draft_of(study, photo), None, LEAD, true_scan)
    editor = scan_editor(study, LEAD, case_id)
    editor.apply("Pull", editor.annotation.sculpted(np.ones((editor.case.scan.vertices, 3))))
    editor.approve()
    return editor


def add_marked(study, name, pixels):
    """Adds and approves a reconstruction from a picture with true marks on it."""
    photo = save(study.folder.parent / name, pixels)
    draft = draft_of(study, photo).with_marks(true_marks(*lifelike_jaw()), Jaw.UPPER)
    scan_editor(study, LEAD, add_reconstruction(study, [photo], draft, None, LEAD)).approve()


def test_only_a_reconstruction_that_was_corrected_is_learned_from_and_none_is_judged_by(study):
    editors = [add_correction(study, seed) for seed in range(2)]
    editors[1].undo()
    editors[1].approve()
    add_marked(study, "cast.png", jaw_picture(aspect=Aspect.OCCLUSAL))
    add_marked(study, "unreadable.png", np.zeros((480, 640), np.uint8))
    material = material_of(study, Task.CAST)
    assert [case.case_id for case in material.training] == [1, 3]
    assert material.held_out == []
    assert material.warnings == [
        "Left out: 1 scan reconstructed from a picture, whose shape nobody has corrected.",
        "Left out: 1 scan made from marks alone.",
    ]
    assert material_of(study, Task.TEETH).cases == []

    learner = CastLearner(study, CPU)
    assert list(learner.prepare(material.training, "adapt", shipped_model(Task.CAST), "new"))
    judge = learner.load_judge(shipped_model(Task.CAST))
    assert judge(editors[0].case, learner.original(editors[0].case), editors[0].annotation).rows == []


def test_the_counts_hold_no_sparse_jaw_and_no_correction_of_a_held_out_jaw(study):
    for seed in range(3):
        gone = (11, 12, 13, 14, 15) if seed == 2 else ()
        scan_editor(study, LEAD, add_scan(study, f"{seed}.ply", *lifelike_jaw(seed, without=gone))).approve()
    (held_out,) = material_of(study, Task.CAST).held_out
    add_correction(study, 0, true_scan=scan_editor(study, LEAD, held_out.case_id).case)
    for task in (Task.CAST, Task.SKETCH):
        material = material_of(study, task)
        assert sorted(case.name for case in material.cases) == ["0.ply", "1.ply"]
        assert "Left out: 1 scan with under 10 teeth." in material.warnings
        assert "Left out: 1 corrected reconstruction of a jaw that is held out." in material.warnings


def test_a_sketch_model_learns_from_any_folder_of_meshes_and_gives_a_cloud(cli, train, tmp_path):
    for seed in range(4):
        sides = np.random.default_rng(seed).uniform(0.3, 1, 3)
        box = open3d.geometry.TriangleMesh.create_box(*sides)
        save_scan(tmp_path / f"boxes/{seed}.ply", Scan(np.array(box.vertices), np.array(box.triangles)))
    result = train(tmp_path / "study", "--task", "sketch", "--meshes", tmp_path / "boxes")
    assert list(result["candidate"]) == ["chamfer_mm", "f_score"]

    page = save(tmp_path / "page.png", jaw_picture(sketch=True))
    cli("reconstruct", page, "--sketch", "--model", result["run"], "--out", tmp_path / "cloud.ply")
    assert read_scan(tmp_path / "cloud.ply").scan.is_cloud


def test_a_folder_of_meshes_is_refused_for_another_task(cli, tmp_path):
    status, _, errors = cli("train", tmp_path / "study", "--task", "cast", "--meshes", tmp_path)
    assert status == 2
    assert "--meshes is for --task sketch" in errors[-1]


def test_a_model_that_is_trained_further_on_upper_jaws_no_longer_claims_to_know_lower_ones(study):
    scan_editor(study, LEAD, add_scan(study, "upper.ply", *lifelike_jaw())).approve()
    cases = material_of(study, Task.CAST).cases
    recipe, _ = result_of(CastLearner(study, CPU).prepare(cases, "continue", shipped_model(Task.CAST), "new"))
    assert recipe.network.templates.value.jaws == [Jaw.UPPER]
