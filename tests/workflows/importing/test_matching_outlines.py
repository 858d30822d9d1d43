"""Which picture a file of outlines, or the mask of one gland, is imported for."""

import base64

import numpy as np
import pytest

from meibodesk.formats.pictures.images import encode
from meibodesk.layers import Layer
from meibodesk.lids.geometry.raster import rasterise
from tests.support.foreign_files import roi_bytes, save_labelme, save_roi_set
from tests.support.lab import EYELID, SIZE, STRIPS, picture_of, save
from tests.support.outlined_lids import ATROPHY, AWKWARD, drawn, lid, outlines, same


def glands_of_each_case(study):
    return [outlines(annotation) for annotation in drawn(study).values()]


@pytest.mark.parametrize(
    "roi_set", ["lid 1.zip", "LID 1_RoiSet.ZIP", "lid 1.png.zip", "RoiSet_lid 1.zip", "RoiSet.zip", "lid 1/RoiSet.zip"]
)
@pytest.mark.parametrize("named", ["lid 1.png", ""], ids=["picture", "folder"])
def test_default_names_are_guessed_wherever_fiji_users_keep_them(cli, study, tmp_path, roi_set, named):
    folder = tmp_path / "in"
    lid(folder, "lid 1.png")
    save_roi_set(folder / roi_set, [*STRIPS, ATROPHY, EYELID])
    _, _, messages = cli("import", study.folder, folder / named)
    assert len(messages) == 1

    (annotation,) = drawn(study).values()
    assert outlines(annotation) == same(STRIPS)
    assert annotation.eyelid.area == EYELID.area
    assert annotation.outline(Layer.ATROPHY).area == ATROPHY.area
    assert [(gland.number, gland.ghost) for gland in annotation.glands] == [(number, None) for number in range(1, 6)]


def test_namesakes_get_their_own_outlines_or_a_failure(cli, study, tmp_path):
    for visit, gland in (("a", STRIPS[0]), ("b", STRIPS[1])):
        lid(tmp_path / "in" / visit / "images")
        save_roi_set(tmp_path / "in" / visit / "rois" / "lid.zip", [gland])
    save_roi_set(tmp_path / "elsewhere" / "lid.zip", STRIPS)
    status, _, (message,) = cli("import", study.folder, tmp_path / "in", tmp_path / "elsewhere")
    assert status == 1
    assert "several images are named lid" in message
    assert glands_of_each_case(study) == [same(STRIPS[:1]), same(STRIPS[1:2])]


def test_an_unpacked_roi_set_goes_by_its_folder_and_not_by_its_default_names(cli, study, tmp_path):
    folder = tmp_path / "in"
    lid(folder, "0001.png")
    lid(folder, "0007.png")
    (folder / "0007").mkdir()
    (folder / "0007" / "0001-0115-0080.roi").write_bytes(roi_bytes(STRIPS[0]))
    cli("import", study.folder, folder)
    assert glands_of_each_case(study) == [[], same(STRIPS[:1])]


def cvat_image(name, *, width, gland_left):
    box = f'<box label="gland" xtl="{gland_left}" ytl="9" xbr="99" ybr="20"/>'
    return f'<image name="{name}" width="{width}" height="240">{box}</image>'


def test_cvat_names_its_pictures_by_folder_and_a_wrong_size_is_refused(cli, study, tmp_path):
    folder = tmp_path / "in"
    lid(folder / "a", "lid.png")
    lid(folder / "b", "lid.png")
    lid(folder / "c", "half.png")
    images = [
        cvat_image("b/lid.png", width=400, gland_left=1),
        cvat_image("a\\lid.png", width=400, gland_left=2),
        cvat_image("half.png", width=200, gland_left=3),
        cvat_image("gone.png", width=400, gland_left=4),
    ]
    task = tmp_path / "task.xml"
    task.write_text(f"<annotations>{''.join(images)}</annotations>")

    status, _, (missing_image, wrong_size) = cli("import", study.folder, folder, task)
    assert status == 1
    assert "gone.png" in missing_image
    assert "200 x 240, but half.png is 400 x 240" in wrong_size
    left_edges = [[gland.bounds[0] for gland in glands] for glands in glands_of_each_case(study)]
    assert left_edges == [[2], [1], []]


def test_a_labelme_file_brings_the_picture_that_it_holds(cli, study, tmp_path):
    image_data = base64.b64encode(encode(picture_of())).decode()
    save_labelme(tmp_path / "in" / "a.json", [("gland", STRIPS[0])], imagePath="..\\..\\lid.png", imageData=image_data)
    for _ in range(2):
        status, _, _ = cli("import", study.folder, tmp_path / "in")
        assert status == 0
    assert list(drawn(study)) == ["lid"]
    assert glands_of_each_case(study) == [same(STRIPS[:1])]
    status, _, _ = cli("check", study.folder)
    assert status == 0


@pytest.mark.parametrize("mask_path", ["in/1/{}.png", "in/1_glands/1_{}.png", "masks/1/{}.png", "masks/1_{}.png"])
def test_a_png_for_each_gland(cli, study, tmp_path, mask_path):
    lid(tmp_path / "in", "1.jpg")
    shapes = {"1": AWKWARD[1], "gland_10": AWKWARD[2], "ghost2": AWKWARD[3], "eyelid": EYELID}
    areas = {}
    for name, outline in shapes.items():
        mask = rasterise([outline], SIZE)
        save(tmp_path / mask_path.format(name), mask * np.uint8(255))
        areas[name] = mask.sum()

    options = ["--gland-masks", tmp_path / "masks"] if mask_path.startswith("masks") else []
    status, _, messages = cli("import", study.folder, tmp_path / "in", *options)
    assert status == 0
    assert messages == [
        "Added 1 image to study, and read outlines for 1 image. Pre-drawing adds what is missing, such as atrophy."
    ]

    annotation = drawn(study)["1"]
    assert {gland.number: (gland.ghost, gland.outline.area) for gland in annotation.glands} == {
        1: (False, areas["1"]),
        10: (False, areas["gland_10"]),
        2: (True, areas["ghost2"]),
    }
    assert annotation.eyelid.area == EYELID.area
    assert annotation.layers[Layer.GLANDS].separated


def test_a_mask_of_all_the_glands_is_not_taken_for_one(cli, study, tmp_path):
    save(tmp_path / "masks" / "lid_glands.png", rasterise(STRIPS[:2], SIZE) * np.uint8(255))
    status, _, _ = cli("import", study.folder, lid(tmp_path), "--gland-masks", tmp_path / "masks")
    assert status == 0
    annotation = drawn(study)["lid"]
    assert outlines(annotation) == same(STRIPS[:2])
    assert not annotation.layers[Layer.GLANDS].separated


def test_outlines_without_any_image_are_a_failure(cli, study, tmp_path):
    save_roi_set(tmp_path / "in" / "lid.zip", STRIPS)
    status, _, (message,) = cli("import", study.folder, tmp_path / "in")
    assert status == 1
    assert message.endswith("no image has its stem")


@pytest.mark.parametrize("roi_set", ["lid__RoiSet.zip", "lid_RoiSet.zip", "lid_.zip"])
def test_a_stem_may_end_in_an_underscore(cli, study, tmp_path, roi_set):
    lid(tmp_path / "in", "lid_.png")
    lid(tmp_path / "in", "other.png")
    save_roi_set(tmp_path / "in" / roi_set, STRIPS)
    cli("import", study.folder, tmp_path / "in")
    assert outlines(drawn(study)["lid_"]) == same(STRIPS)


@pytest.mark.parametrize("subsets", [["Test", "Train"], ["Train"]])
def test_a_cvat_projects_subsets_keep_their_own_outlines(cli, study, tmp_path, subsets):
    left_by_subset = {"Train": 1, "Test": 2}
    images = [
        cvat_image("lid.png", width=400, gland_left=left).replace("<image", f'<image subset="{subset}"')
        for subset, left in left_by_subset.items()
    ]
    for subset in subsets:
        lid(tmp_path / "in" / "images" / subset)
    (tmp_path / "in" / "annotations.xml").write_text(f"<annotations>{''.join(images)}</annotations>")
    _, _, messages = cli("import", study.folder, tmp_path / "in")
    left_edges = [[gland.bounds[0] for gland in glands] for glands in glands_of_each_case(study)]
    assert left_edges == [[left_by_subset[subset]] for subset in subsets]
    assert ("no image was found for Test/lid.png" in messages[0]) == ("Test" not in subsets)
