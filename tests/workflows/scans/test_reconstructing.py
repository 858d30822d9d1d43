"""Reconstructing a jaw from a photo or a sketch, by command."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

from meibodesk.formats.model_files import Task, shipped_model
from meibodesk.formats.scans.files import read_scan
from meibodesk.jaws.comparing.distances import surface_errors
from meibodesk.jaws.edits.sculpting import smoothed_away
from meibodesk.jaws.fitting.result import Presence
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.reconstruction.photos import Aspect, Camera
from meibodesk.jaws.reconstruction.rendering import render
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.workflows.scans.reconstructions import CAUTION
from tests.support.drafts import draft_of
from tests.support.lab import rows_of, save
from tests.support.scan_variations import random_pose
from tests.support.synthetic_jaws import jaw_picture, lifelike_jaw, save_scan, true_marks

PHOTO_AND_SKETCH = pytest.mark.parametrize("sketch", [False, True], ids=["photo", "sketch"])
PICTURE_SHAPE = (480, 640)


def flags_for(sketch):
    return ["--sketch"] if sketch else []


def written(out):
    """Returns the cloud that `reconstruct` wrote, and the document beside it."""
    return read_scan(out).scan, json.loads(out.with_suffix(".json").read_text())


def absent_in(document):
    return {int(number) for number, presence in document["teeth"].items() if presence == "absent"}


def save_marks(path, marks):
    path.write_text(json.dumps(marks))
    return path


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
    assert CAUTION in lines[1]

    cloud = read_scan(tmp_path / "cloud.ply").scan
    assert len(cloud.vertices) > 50_000
    assert surface_errors(cloud, true_jaw).chamfer < 1
    assert surface_errors(cloud, other_jaw).chamfer > 1
    mesh = read_scan(tmp_path / "mesh.stl").scan
    assert not mesh.pieces_of(np.arange(len(mesh.vertices))).any()  # it is all one piece, number 0


def real_jaw_without(data, name, gone, tmp_path):
    """Writes a real jaw with some teeth smoothed away, and returns the file and the scan."""
    path = data / f"jaws/val/{name}.ply"
    scan, document = written(path)
    scan = smoothed_away(scan, np.isin(document["labels"], gone))
    return save_scan(tmp_path / "jaw.ply", scan), scan


@PHOTO_AND_SKETCH
def test_both_views_of_a_real_lower_jaw_give_its_teeth_and_no_other(cli, data, tmp_path, sketch):
    path, scan = real_jaw_without(data, "067_L", [33, 46], tmp_path)
    pictures = [tmp_path / f"{aspect}.png" for aspect in Aspect]
    for aspect, picture in zip(Aspect, pictures, strict=True):
        cli("render", path, "--view", aspect, "--out", picture, *flags_for(sketch))
    status, _, _ = cli("reconstruct", *pictures, "--out", tmp_path / "cloud.ply", *flags_for(sketch))
    cloud, document = written(tmp_path / "cloud.ply")
    assert (status, document["jaw"], absent_in(document)) == (0, "lower", {33, 46})
    assert surface_errors(cloud, scan).chamfer < (0.9 if sketch else 0.65)


def test_a_gap_in_a_sketch_from_the_front_stays_a_gap(cli, data, tmp_path):
    path, _ = real_jaw_without(data, "067_U", [12], tmp_path)
    cli("render", path, "--sketch", "--out", tmp_path / "sketch.png")
    cli("reconstruct", tmp_path / "sketch.png", "--sketch", "--out", tmp_path / "cloud.ply")
    assert absent_in(written(tmp_path / "cloud.ply")[1]) == {12}


@pytest.mark.parametrize(("jaw", "gone"), [(Jaw.UPPER, (12, 25)), (Jaw.LOWER, (33, 46))])
def test_a_gap_stays_a_gap_and_the_jaw_is_recognised(cli, tmp_path, jaw, gone):
    # The occlusal view comes second for one jaw, and first for the other.
    aspects = list(Aspect) if jaw is Jaw.UPPER else list(Aspect)[::-1]
    pictures = [save(tmp_path / f"{aspect}.png", jaw_picture(0, False, aspect, jaw, gone)) for aspect in aspects]
    status, _, lines = cli("reconstruct", *pictures, "--out", tmp_path / "cloud.ply")
    cloud, document = written(tmp_path / "cloud.ply")
    scan, labels = lifelike_jaw(0, jaw, gone)
    assert (status, document["jaw"], absent_in(document)) == (0, jaw, set(gone))
    assert f"Absent: {gone[0]}, {gone[1]}." in lines[-1]
    assert len(document["labels"]) == len(cloud.vertices)
    assert set(document["labels"]) == set(labels.tolist())
    assert surface_errors(cloud, scan).chamfer < 0.6


@pytest.mark.parametrize("quarter_turns", [1, 2])
def test_a_photo_is_read_any_way_up_and_in_a_mirror(cli, tmp_path, quarter_turns):
    upright = jaw_picture(aspect=Aspect.OCCLUSAL, without=(15,))
    photo = save(tmp_path / "photo.png", np.rot90(upright[:, ::-1], quarter_turns).copy())
    status, _, _ = cli("reconstruct", photo, "--mirror", "--out", tmp_path / "cloud.ply")
    _, document = written(tmp_path / "cloud.ply")
    assert (status, absent_in(document)) == (0, {15})

    x, y = true_marks(*lifelike_jaw(without=(15,)))[16]
    spot = np.zeros(upright.shape, bool)
    spot[int(y), int(x)] = True
    (row_and_column,) = np.argwhere(np.rot90(spot[:, ::-1], quarter_turns))
    assert document["marks"]["16"] == pytest.approx(row_and_column[::-1], abs=8)


def test_the_marks_that_come_out_are_corrected_and_go_back_in(cli, tmp_path):
    photo = save(tmp_path / "photo.png", jaw_picture(aspect=Aspect.OCCLUSAL, without=(24,)))
    cli("reconstruct", photo, "--out", tmp_path / "first.ply")
    first, document = written(tmp_path / "first.ply")
    marks = document["marks"]
    marks["15"][0] -= 12.5  # 2 mm outward
    marks["12"] = None
    marks["24"] = true_marks(*lifelike_jaw())[24]
    marks["18"] = [10, 10]
    options = ["--marks", save_marks(tmp_path / "marks.json", marks), "--out", tmp_path / "second.ply"]
    status, _, lines = cli("reconstruct", photo, *options)
    second, corrected = written(tmp_path / "second.ply")
    assert status == 0
    assert "wisdom teeth are not reconstructed" in lines[0]
    assert [corrected["teeth"][number] for number in ("15", "12", "24")] == ["seen", "absent", "marked"]

    def shift_of(number):
        before = first.vertices[np.equal(document["labels"], number)].mean(axis=0)
        return second.vertices[np.equal(corrected["labels"], number)].mean(axis=0) - before

    assert shift_of(15) == pytest.approx([0, 0, -2], abs=0.35)
    assert shift_of(26) == pytest.approx([0, 0, 0], abs=0.15)
    _, _, errors = cli("reconstruct", photo, "--jaw", "lower", *options[:2], "--out", tmp_path / "third.ply")
    assert "these are upper teeth" in errors[-1]


def test_a_large_photo_of_a_mouth_needs_marks_which_tell_that_it_is_in_a_mirror(cli, tmp_path):
    Image.new("RGB", (2560, 1920), (200, 90, 100)).save(photo := tmp_path / "mouth.jpg")
    out = tmp_path / "cloud.ply"
    status, _, errors = cli("reconstruct", photo, "--out", out)
    assert (status, out.exists()) == (1, False)
    assert "as a mouth is" in errors[0]

    scan, labels = lifelike_jaw(3, Jaw.LOWER)
    marks = {number: (2560 - 4 * x, 4 * y) for number, (x, y) in true_marks(scan, labels).items()}
    status, _, lines = cli(
        "reconstruct", photo, "--marks", save_marks(tmp_path / "m.json", marks), "--width-mm", 58, "--out", out
    )
    cloud, document = written(out)
    assert (status, document["jaw"], set(document["teeth"].values())) == (0, "lower", {"marked"})
    assert "mirror image" in lines[-1]
    assert np.ptp(cloud.vertices[np.array(document["labels"]) > 0, 2]) == pytest.approx(
        58, abs=0.7
    )  # a tooth's points reach a little beyond its last vertex
    assert document["marks"]["36"] == pytest.approx(marks[36], abs=0.1)


def test_teeth_that_a_low_camera_hides_are_assumed_and_a_doubted_picture_shows_none(study, tmp_path):
    from_low = draft_of(study, save(tmp_path / "low.png", render(lifelike_jaw()[0], camera=Camera(elevation=8))))
    assert not {16, 17, 26, 27} & set(from_low.reconstruction.numbers_of(Presence.ABSENT))
    cut_off = draft_of(study, save(tmp_path / "cut.png", jaw_picture(aspect=Aspect.OCCLUSAL)[:260].copy()))
    assert "runs off its edge" in cut_off.warning
    assert cut_off.reconstruction.numbers_of(Presence.SEEN) == []


def test_pictures_that_do_not_go_together_are_warned_of(study, tmp_path):
    front = save(tmp_path / "front.png", jaw_picture())
    lower = save(tmp_path / "lower.png", jaw_picture(aspect=Aspect.OCCLUSAL, jaw=Jaw.LOWER))
    assert "another front view" in draft_of(study, front, front).warning
    assert "the other like a lower" in draft_of(study, front, lower).warning
    assert "does not look like the upper jaw" in draft_of(study, lower, jaw=Jaw.UPPER).warning


def test_a_phone_photo_is_scaled_by_its_width_and_nothing_is_overwritten(cli, tmp_path):
    on_a_table = cv2.copyMakeBorder(jaw_picture(), 500, 90, 100, 260, cv2.BORDER_REPLICATE)
    enlarged = cv2.resize(on_a_table, None, fx=3, fy=3)
    photo = save(tmp_path / "phone.jpg", cv2.cvtColor(enlarged, cv2.COLOR_GRAY2BGR))
    true_jaw, _ = lifelike_jaw()
    width_mm = np.ptp(true_jaw.vertices[:, 2])
    out = tmp_path / "cloud.ply"

    out.with_suffix(".json").write_text("my notes")
    status, _, lines = cli("reconstruct", photo, "--out", out, "--width-mm", width_mm)
    assert status == 0
    assert "the labels were not written" in lines[0]
    assert out.with_suffix(".json").read_text() == "my notes"
    cloud = read_scan(out).scan
    assert np.ptp(cloud.vertices[:, 2]) == pytest.approx(width_mm, abs=0.2)
    assert surface_errors(cloud, true_jaw).chamfer < 0.8

    status, _, errors = cli("reconstruct", photo, "--out", out)
    assert status == 1
    assert errors == [f"{out}: this file exists; choose another name"]
    status, _, _ = cli("reconstruct", photo, "--out", tmp_path / "new.ply", "--width-mm", "nan")
    assert status == 2


def test_a_width_may_be_between_two_teeth(cli, tmp_path):
    photo = save(tmp_path / "photo.png", jaw_picture(aspect=Aspect.OCCLUSAL))
    cli("reconstruct", photo, "--out", tmp_path / "cloud.ply", "--width-mm", 40, "--width-across", "molars")
    cloud, document = written(tmp_path / "cloud.ply")
    right, left = (cloud.vertices[np.equal(document["labels"], number)].mean(axis=0) for number in (16, 26))
    assert np.linalg.norm(right - left) == pytest.approx(40, abs=0.3)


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


def part_of_a_jaw(sketch):
    return jaw_picture(sketch=sketch)[:, :260].copy()


@PHOTO_AND_SKETCH
@pytest.mark.parametrize("make_picture", [blank, noise, eyelid, disc, part_of_a_jaw])
def test_a_picture_of_something_else_gets_a_warning(cli, tmp_path, sketch, make_picture):
    path = save(tmp_path / "other.png", make_picture(sketch))
    status, _, lines = cli("reconstruct", path, "--out", tmp_path / "cloud.ply", *flags_for(sketch))
    assert status == 1
    assert lines[0].startswith(str(path))
    assert "cannot be read" in lines[0]


@pytest.mark.parametrize("name", ["front", "upper-occlusal", "lower-occlusal", "left", "right"])
def test_a_photo_of_a_mouth_gets_a_warning(cli, data, tmp_path, name):
    status, _, lines = cli("reconstruct", data / f"mouth/{name}.jpg", "--out", tmp_path / "cloud.ply")
    assert status == 1
    assert "as a mouth is" in lines[0]


@pytest.mark.parametrize(
    ("tint", "is_warned"), [((1, 0.5, 0.55), True), ((1, 0.9, 0.6), False), ((0.6, 0.8, 1), False)]
)
def test_only_the_colours_of_flesh_are_taken_for_a_mouth(study, tmp_path, tint, is_warned):
    Image.fromarray((jaw_picture()[..., None] * np.array(tint)).astype(np.uint8)).save(tmp_path / "tinted.png")
    assert bool(draft_of(study, tmp_path / "tinted.png").warning) == is_warned


def test_a_model_of_another_task_is_refused(cli, tmp_path):
    photo = save(tmp_path / "photo.png", jaw_picture())
    cast_model = shipped_model(Task.CAST)
    _, _, errors = cli("analyze", photo, "--out", tmp_path / "out", "--model", cast_model)
    assert "for cast, not for lids" in errors[0]
    _, _, errors = cli("reconstruct", photo, "--sketch", "--out", tmp_path / "cloud.ply", "--model", cast_model)
    assert "for cast, not for sketch" in errors[0]


def test_a_reconstruction_that_is_imported_as_a_scan_is_doubted_and_not_approved(cli, study, tmp_path):
    cli("reconstruct", save(tmp_path / "photo.png", jaw_picture()), "--out", tmp_path / "cloud.ply")
    status, _, errors = cli("import", study.folder, tmp_path / "cloud.ply", "--approve")
    assert status == 1
    assert any("not approved, as it is a reconstruction" in line for line in errors)
    cli("export", study.folder, "--format", "scans", "--out", tmp_path / "out")
    (row,) = rows_of(tmp_path / "out/scans.csv")
    assert "reconstructed from a picture" in row["doubt"]
    assert row["status"] != "approved"
    assert row["reconstructed"] == "1"
    assert {row["reconstructed"] for row in rows_of(tmp_path / "out/teeth.csv")} == {"1"}
