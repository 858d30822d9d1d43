"""Reconstructing a jaw from a photo or a sketch, by command and into a study."""

import cv2
import numpy as np
import pytest
from PIL import Image

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.comparing.distances import surface_errors
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.workflows.exporting.requests import ExportScans
from meibodesk.workflows.jobs.requests import Check, Predraw, Reconstruct
from meibodesk.workflows.scans.reconstructions import ASSUMED_TEETH, CAUTION, DraftJaw, add_reconstruction, pair_picture
from tests.support.lab import CLINICIAN, LEAD, every_case, failures, finish, rows_of, save
from tests.support.scan_variations import random_pose
from tests.support.synthetic_jaws import add_scan, jaw_picture, lifelike_jaw, save_scan, scan_editor

PHOTO_AND_SKETCH = pytest.mark.parametrize("sketch", [False, True], ids=["photo", "sketch"])
PICTURE_SHAPE = (480, 640)


def flags_for(sketch):
    return ["--sketch"] if sketch else []


def draft_of(study, photo):
    return DraftJaw.read(finish(study, Reconstruct(photo)).path)


@PHOTO_AND_SKETCH
def test_a_real_jaw_in_any_pose_comes_back_from_its_render(cli, data, tmp_path, sketch):
    true_jaw = read_scan(data / "jaws/val/067_U.ply").scan
    other_jaw = read_scan(data / "jaws/val/022_U.ply").scan
    moved = save_scan(tmp_path / "jaw.ply", true_jaw.moved(random_pose(0)))
    picture = tmp_path / "front.png"
    status, _, _ = cli("render", moved, "--out", picture, *flags_for(sketch))
    assert status == 0

    outputs = ["--out", tmp_path / "cloud.ply", "--mesh", tmp_path / "mesh.stl"]
    status, _, lines = cli("reconstruct", picture, *outputs, *flags_for(sketch))
    assert status == 0
    assert "scale is assumed" in lines[0]
    assert f"{ASSUMED_TEETH} {CAUTION}" in lines[1]

    cloud = read_scan(tmp_path / "cloud.ply").scan
    assert len(cloud.vertices) > 50_000
    assert surface_errors(cloud, true_jaw).chamfer < 1
    assert surface_errors(cloud, other_jaw).chamfer > 1
    mesh = read_scan(tmp_path / "mesh.stl").scan
    assert not mesh.pieces_of(np.arange(len(mesh.vertices))).any()  # it is all one piece, number 0


def test_a_phone_photo_is_scaled_by_its_width_and_nothing_is_overwritten(cli, tmp_path):
    on_a_table = cv2.copyMakeBorder(jaw_picture(), 500, 90, 100, 260, cv2.BORDER_REPLICATE)
    enlarged = cv2.resize(on_a_table, None, fx=3, fy=3)
    photo = save(tmp_path / "phone.jpg", cv2.cvtColor(enlarged, cv2.COLOR_GRAY2BGR))
    true_jaw, _ = lifelike_jaw()
    width_mm = np.ptp(true_jaw.vertices[:, 2])
    out = tmp_path / "cloud.ply"

    status, _, _ = cli("reconstruct", photo, "--out", out, "--width-mm", width_mm)
    assert status == 0
    cloud = read_scan(out).scan
    assert np.ptp(cloud.vertices[:, 2]) == pytest.approx(width_mm, abs=0.2)
    assert surface_errors(cloud, true_jaw).chamfer < 0.8

    status, _, errors = cli("reconstruct", photo, "--out", out)
    assert status == 1
    assert errors == [f"{out}: this file exists; choose another name"]
    status, _, _ = cli("reconstruct", photo, "--out", tmp_path / "new.ply", "--width-mm", "nan")
    assert status == 2


def blank(sketch):
    """Returns white paper, or a black table."""
    return np.full(PICTURE_SHAPE, 255 if sketch else 0, np.uint8)


def noise(sketch):
    return np.random.default_rng(0).integers(256, size=PICTURE_SHAPE, dtype=np.uint8)


def eyelid(sketch):
    return generate_lid(0).pixels


def disc(sketch):
    if sketch:
        return cv2.circle(blank(sketch), (320, 240), 180, color=(40,), thickness=3)
    return cv2.circle(blank(sketch), (320, 240), 180, color=(200,), thickness=cv2.FILLED)


def upside_down_jaw(sketch):
    return jaw_picture(sketch=sketch)[::-1].copy()


@PHOTO_AND_SKETCH
@pytest.mark.parametrize("make_picture", [blank, noise, eyelid, disc, upside_down_jaw])
def test_a_picture_of_something_else_gets_a_warning(cli, tmp_path, sketch, make_picture):
    path = save(tmp_path / "other.png", make_picture(sketch))
    status, _, lines = cli("reconstruct", path, "--out", tmp_path / "cloud.ply", *flags_for(sketch))
    assert status == 1
    assert lines[0].startswith(str(path))
    assert "unlike the" in lines[0]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((name, "as a mouth is") for name in ("front", "upper-occlusal", "lower-occlusal")),
        *((name, "few teeth can be made out") for name in ("left", "right")),
    ],
)
def test_a_photo_of_a_mouth_gets_a_warning(cli, data, tmp_path, name, reason):
    status, _, lines = cli("reconstruct", data / f"mouth/{name}.jpg", "--out", tmp_path / "cloud.ply")
    assert status == 1
    assert reason in lines[0]


@pytest.mark.parametrize(
    ("tint", "is_warned"), [((1, 0.5, 0.55), True), ((1, 0.9, 0.6), False), ((0.6, 0.8, 1), False)]
)
def test_only_the_colours_of_flesh_are_taken_for_a_mouth(study, tmp_path, tint, is_warned):
    Image.fromarray((jaw_picture()[..., None] * np.array(tint)).astype(np.uint8)).save(tmp_path / "tinted.png")
    assert bool(draft_of(study, tmp_path / "tinted.png").warning) == is_warned


def test_a_reconstruction_is_labelled_sculpted_and_exported_as_any_scan_is(any_study, tmp_path):
    photo = save(tmp_path / "cast é.png", jaw_picture())
    case_id = add_reconstruction(any_study, photo, draft_of(any_study, photo), 60, LEAD)
    assert add_reconstruction(any_study, photo, draft_of(any_study, photo), 60, LEAD) == case_id

    finish(any_study, Predraw())
    editor = scan_editor(any_study, LEAD, case_id)
    assert len(editor.annotation.teeth) >= 12
    assert 0.25 < editor.source.inferred.mean() < 0.6

    finish(any_study, ExportScans(tmp_path / "before"))
    shifts = np.zeros((editor.case.scan.vertices, 3))
    shifts[7] = (0, 2, 0)
    editor.apply("Pull", editor.annotation.sculpted(shifts).sculpted(shifts))
    assert scan_editor(any_study, LEAD, case_id).changes_since(editor.predrawing) == "changes to the shape"

    finish(any_study, ExportScans(tmp_path / "after"))
    before = read_scan(tmp_path / "before/cast é reconstructed.ply").scan
    after = read_scan(tmp_path / "after/cast é reconstructed.ply").scan
    assert np.abs(after.vertices - before.vertices - 2 * shifts).max() <= 1e-4
    as_stl = read_scan(tmp_path / "after/reconstructed/cast é reconstructed.stl").scan
    assert len(as_stl.faces) == len(after.faces)
    note = rows_of(tmp_path / "after/scans.csv")[0]["note"]
    assert note == f"Reconstructed from cast é.png by cast-1. Scaled to a width of 60 mm. {CAUTION}"
    assert {(row["reconstructed"], row["certainty"]) for row in rows_of(tmp_path / "after/teeth.csv")} == {("1", "")}

    assert failures(any_study, Check()) == []
    any_study.original_path(editor.source.original).unlink()
    assert "the stored copy of cast é.png is missing" in failures(any_study, Check())[0]


def test_a_picture_is_paired_only_with_a_true_scan_and_by_someone_who_may_edit(cli, study, tmp_path):
    add_scan(study, "Jaw.ply", *lifelike_jaw())
    photo = save(tmp_path / "cast é.png", jaw_picture())
    draft = draft_of(study, photo)
    add_reconstruction(study, photo, draft, None, LEAD)

    status, _, _ = cli("pair", study.folder, "jaw", photo)
    assert status == 0
    (picture,) = scan_editor(study, LEAD).pictures
    true_outline = jaw_picture() > 40
    assert np.mean(picture.outline == true_outline) > 0.99

    _, _, errors = cli("pair", study.folder, "cast é reconstructed", photo)
    assert "is not the mesh of a true scan" in errors[0]
    _, _, errors = cli("pair", study.folder, "other", photo)
    assert "no scan named other" in errors[0]
    with pytest.raises(MeiboDeskError, match="Clinicians"):
        pair_picture(study, photo, draft, every_case(study)[0], CLINICIAN)


def test_a_model_of_another_task_is_refused(cli, tmp_path):
    photo = save(tmp_path / "photo.png", jaw_picture())
    cast_model = shipped_model(Task.CAST)
    _, _, errors = cli("analyze", photo, "--out", tmp_path / "out", "--model", cast_model)
    assert "for cast, not for lids" in errors[0]
    _, _, errors = cli("reconstruct", photo, "--sketch", "--out", tmp_path / "cloud.ply", "--model", cast_model)
    assert "for cast, not for sketch" in errors[0]
