"""Importing masks: which files are found, what they are taken to mark, and how a doubt is refused and settled."""

import shlex
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import ExifTags, Image

from meibodesk.layers import Layer
from meibodesk.lids.geometry.raster import rasterise, rasterise_numbered
from meibodesk.study.folder import Study
from tests.support.lab import EYELID, LEAD, SIZE, STRIPS, editor_of, every_case, picture_of, save

LID = rasterise([EYELID], SIZE).astype(np.uint8)
NUMBERS = rasterise_numbered(enumerate(STRIPS, 1), SIZE).astype(np.uint8)
GLANDS = (NUMBERS > 0).astype(np.uint8)
CLASSES = LID + GLANDS  # the eyelid is 1, and the glands 2
GLAND_AREA = sum(strip.area for strip in STRIPS)
PHOTO = picture_of() + np.random.default_rng(0).integers(0, 30, SIZE, np.uint8)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, pixels in files.items():
        save(Path(name), pixels)


def annotations():
    """Returns what is drawn on each case of the study, by the case's name."""
    with Study.open(Path("study")) as study:
        return {case.name: editor_of(study, LEAD, case.id).annotation for case in every_case(study)}


def areas():
    """Returns the area of each layer of the study's only case."""
    (annotation,) = annotations().values()
    return {layer: tracing.outline.area for layer, tracing in annotation.layers.items()}


@pytest.mark.parametrize(
    "name", ["lid_mask.png", "lid-seg.tif", "LID_gt.bmp", "lid.jpg.png", "mask_lid.png", "lid_Simple Segmentation.png"]
)
def test_a_mask_is_matched_despite_a_usual_ending(cli, name):
    write({"in/lid.jpg": PHOTO, f"masks/{name}": 255 * LID})
    assert cli("import", "study", "in", "--eyelid-masks", "masks")[0] == 0
    assert areas() == {Layer.EYELID: EYELID.area}


@pytest.mark.parametrize("named", ["in", "in/lid.jpg"])
def test_masks_beside_their_photograph_become_its_layers_and_no_cases(cli, named):
    write({"in/lid.jpg": PHOTO, "in/lid_eyelid.png": 255 * LID, "in/lid_gland_mask.png": 255 * GLANDS})
    assert cli("import", "study", named)[0] == 0
    assert areas() == {Layer.EYELID: EYELID.area, Layer.GLANDS: GLAND_AREA}


def test_folders_named_for_layers_are_found_beside_the_photographs(cli):
    write({"in/photos/lid.jpg": PHOTO, "in/eyelid/lid.png": LID, "in/masks/glands/lid.png": NUMBERS})
    assert cli("import", "study", "in")[0] == 0
    assert areas() == {Layer.EYELID: EYELID.area, Layer.GLANDS: GLAND_AREA}


@pytest.mark.parametrize("name", ["lid.png", "lid_mask.png"])
def test_the_folder_of_masks_may_be_that_of_the_photographs(cli, name):
    write({"in/lid.jpg": PHOTO, f"in/{name}": 255 * GLANDS})
    assert cli("import", "study", "in", "--gland-masks", "in")[0] == 0
    assert areas() == {Layer.GLANDS: GLAND_AREA}


def test_a_photograph_is_never_a_mask(cli):
    write({"in/lid.png": PHOTO, "masks/lid.png": PHOTO // 2})
    status, _, messages = cli("import", "study", "in", "--gland-masks", "masks")
    assert (status, areas()) == (1, {})
    assert f"{Path('masks/lid.png')}: it is a photograph, and not a mask" in messages


def test_a_photograph_with_a_name_like_a_masks_is_a_case(cli):
    write({"in/lid.png": PHOTO, "in/lid_eyelid.png": PHOTO // 2})
    cli("import", "study", "in")
    assert annotations().keys() == {"lid.png", "lid_eyelid.png"}


def test_of_the_same_glands_twice_the_numbered_ones_are_taken(cli):
    write({"in/lid.png": PHOTO, "masks/lid_fg.png": 255 * GLANDS, "masks/lid_ins.png": NUMBERS})
    assert cli("import", "study", "in", "--gland-masks", "masks")[0] == 0
    assert annotations()["lid.png"].layers[Layer.GLANDS].separated


def test_two_different_masks_for_one_layer_are_refused(cli):
    write({"in/lid.png": PHOTO, "masks/lid_gt.png": GLANDS, "masks/lid_pred.png": np.roll(GLANDS, 3)})
    status, _, messages = cli("import", "study", "in", "--gland-masks", "masks")
    assert (status, areas()) == (1, {})
    assert any("is another mask for the same image and layer" in message for message in messages)


COLOURED_CLASSES = np.array([(0, 0, 0), (0, 128, 0), (0, 0, 128)], np.uint8)[CLASSES]
BOTH_LAYERS = {Layer.EYELID: EYELID.area, Layer.GLANDS: GLAND_AREA}


@pytest.mark.parametrize(
    ("name", "mask", "options", "expected"),
    [
        ("masks/lid.png", CLASSES, ["--gland-masks", "masks"], BOTH_LAYERS),
        ("masks/lid.png", 127 * CLASSES, ["--gland-masks", "masks"], BOTH_LAYERS),
        ("masks/lid.png", COLOURED_CLASSES, ["--gland-masks", "masks"], BOTH_LAYERS),
        ("in/lid_mask.png", CLASSES, [], BOTH_LAYERS),
        ("in/lid_mask.png", 255 * GLANDS, [], {Layer.GLANDS: GLAND_AREA}),
        ("in/lid_mask.png", 255 * LID, [], {Layer.EYELID: EYELID.area}),
    ],
    ids=["numbers", "greys", "colours", "beside the photograph", "unnamed glands", "unnamed eyelid"],
)
def test_a_doubtful_mask_is_refused_with_options_that_then_import_it(cli, name, mask, options, expected):
    write({"in/lid.png": PHOTO, name: mask})
    status, _, messages = cli("import", "study", "in", *options)
    assert (status, areas()) == (1, {})
    (refusal,) = (message for message in messages if message.startswith(f"{Path(name)}: not imported"))

    advised = shlex.split(refusal.partition("as with ")[2])
    assert cli("import", "study", "in", *options, *advised)[0] == 0
    assert areas() == expected


def test_a_mask_with_one_class_of_a_series_with_two_is_not_read_as_glands(cli):
    write({"in/a.png": PHOTO, "in/b.png": PHOTO // 2, "masks/a.png": CLASSES, "masks/b.png": LID})
    assert cli("import", "study", "in", "--gland-masks", "masks")[0] == 1
    assert not annotations()["b.png"].layers

    cli("import", "study", "in", "--gland-masks", "masks", "--mask-value", "1=eyelid", "--mask-value", "2=gland")
    without_glands = annotations()["b.png"]
    assert (without_glands.eyelid.area, without_glands.layers[Layer.GLANDS].shapes) == (EYELID.area, ())


def test_the_second_class_of_an_atrophy_mask_is_guessed_to_be_atrophy(cli):
    write({"in/lid.png": PHOTO, "masks/lid.png": LID + LID * (np.arange(SIZE.width) > 300)})
    _, _, messages = cli("import", "study", "in", "--atrophy-masks", "masks")
    assert any(message.endswith("--mask-value 1=eyelid --mask-value 2=atrophy") for message in messages)


def test_a_mask_that_would_be_read_against_its_series_is_refused(cli):
    at_edge = np.zeros(SIZE, np.uint8)
    at_edge[150:, 10:-10] = 1
    write({"in/a.png": PHOTO, "in/b.png": PHOTO // 2, "masks/a.png": ~(255 * LID), "masks/b.png": ~(255 * at_edge)})
    assert cli("import", "study", "in", "--eyelid-masks", "masks")[0] == 1
    assert not annotations()["b.png"].layers


def test_a_stack_of_masks_is_refused_and_not_cut_to_its_first_page(cli):
    write({"in/lid.png": PHOTO})
    pages = [Image.fromarray(255 * (number == NUMBERS).astype(np.uint8)) for number in range(1, 6)]
    pages[0].save("in/lid_glands.tif", save_all=True, append_images=pages[1:])
    status, _, messages = cli("import", "study", "in")
    assert (status, areas()) == (1, {})
    assert any("the mask has several pages" in message for message in messages)


def test_a_class_can_mark_ghosts(cli):
    write({"in/lid.png": PHOTO, "masks/lid.png": GLANDS + (NUMBERS > 3)})
    cli("import", "study", "in", "--gland-masks", "masks", "--mask-value", "1=gland", "--mask-value", "2=ghost")
    assert [gland.ghost for gland in annotations()["lid.png"].glands] == [False, False, False, True, True]


def test_black_on_white_is_read_with_a_notice_and_can_be_overruled(cli):
    write({"in/lid.png": PHOTO, "masks/lid.png": 255 - 255 * LID})
    status, _, messages = cli("import", "study", "in", "--eyelid-masks", "masks")
    assert (status, areas()) == (0, {Layer.EYELID: EYELID.area})
    assert any("255 is taken for the background" in message for message in messages)

    Path("study").rename("first study")
    cli("import", "study", "in", "--eyelid-masks", "masks", "--mask-value", "255=eyelid")
    assert areas() == {Layer.EYELID: LID.size - EYELID.area}


@pytest.mark.parametrize("choices", [["2"], ["two=gland"], ["2=tooth"], ["2=gland", "2=eyelid"], ["0=background"]])
def test_a_choice_that_makes_no_sense_is_wrong_usage(cli, choices):
    options = [word for choice in choices for word in ("--mask-value", choice)]
    assert cli("import", "study", "in", *options)[0] == 2


UPPER_PART = shapely.box(40, 20, 300, 100)


def write_upside_down(upright_photo):
    """Writes a photograph that its EXIF tag turns by half, and a mask of `UPPER_PART` drawn on its stored pixels."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    Image.fromarray(np.rot90(upright_photo, 2)).save("lid.jpg", exif=exif)
    write({"masks/lid.png": np.rot90(rasterise([UPPER_PART], SIZE), 2).astype(np.uint8)})


def test_a_mask_that_fits_only_when_turned_with_its_photograph_is_turned(cli):
    write_upside_down(picture_of([UPPER_PART]))
    assert cli("import", "study", "lid.jpg", "--eyelid-masks", "masks")[0] == 0
    assert annotations()["lid.jpg"].eyelid.equals(UPPER_PART)


@pytest.mark.parametrize(("frame", "top"), [("stored", 20), ("upright", 140)])
def test_a_mask_that_could_lie_either_way_needs_its_frame(cli, frame, top):
    write_upside_down(picture_of([]))
    status, _, messages = cli("import", "study", "lid.jpg", "--eyelid-masks", "masks")
    assert (status, areas()) == (1, {})
    assert any("--mask-frame" in message for message in messages)

    cli("import", "study", "lid.jpg", "--eyelid-masks", "masks", "--mask-frame", frame)
    assert annotations()["lid.jpg"].eyelid.bounds[1] == top


def test_analysing_passes_over_masks(cli):
    write({"in/lid.png": PHOTO, "in/lid_mask.png": 255 * LID})
    _, _, messages = cli("analyze", "in", "--out", "out")
    assert any(message.startswith("Passed over 1 mask") for message in messages)
    assert "lid_mask" not in Path("out/images.csv").read_text("utf-8")
