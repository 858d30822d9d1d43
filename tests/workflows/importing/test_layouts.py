"""MeiboDesk's own exports come back by naming their folders."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import shapely

from meibodesk.formats.pictures.images import read_picture
from meibodesk.formats.result_folder import LEDGER
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY, Extent, Tracing
from meibodesk.study.folder import Study
from tests.support.lab import LEAD, MODEL, STRIPS, add_case, editor_of, every_case, lid_of, picture_of


def contents(folder):
    """Returns each case's subject, exclusion, areas and glands, by the case's name."""
    by_name = {}
    with Study.open(folder) as study:
        for case in every_case(study):
            annotation = editor_of(study, LEAD, case.id).annotation
            areas = [annotation.layers[layer].outline.area for layer in ANATOMY]
            glands = [(gland.number, gland.ghost) for gland in annotation.glands]
            by_name[case.name] = (case.details.subject, case.excluded, areas, glands)
    return by_name


@pytest.fixture
def lab(study):
    """A study of a lid with a ghost, one with a single gland, and one with none."""
    lid = lid_of()
    glands = lid.layers[Layer.GLANDS]
    ghost = replace(glands.shapes[0], ghost=True, ghost_origin=glands.origin)
    add_case(study, lid.with_layer(Layer.GLANDS, replace(glands, shapes=(ghost, *glands.shapes[1:]))), subject="NA")
    add_case(study, lid_of(STRIPS[:1]), subject="P2")
    add_case(study, lid_of([]), subject="P3")
    return study


@pytest.mark.parametrize("format_name", ["masks", "imagej", "labelme", "coco", "geojson"])
def test_an_export_comes_back_whole_even_without_its_hidden_file(lab, cli, tmp_path, format_name):
    cli("export", lab.folder, "--format", format_name, "--with-images", "--out", tmp_path / "out")
    (tmp_path / "out" / LEDGER).unlink()
    assert cli("import", tmp_path / "again", tmp_path / "out")[0] == 0
    assert contents(tmp_path / "again") == contents(lab.folder)


def test_two_exports_at_once_each_bring_their_own_masks(lab, cli, tmp_path):
    with Study.open_or_create(tmp_path / "other" / "study") as other:
        add_case(other, lid_of(STRIPS[:2]), pixels=picture_of(STRIPS[:2]), subject="Q1")
    for study, out in ((lab, "first"), (other, "second")):
        cli("export", study.folder, "--with-images", "--out", tmp_path / out)
    assert cli("import", tmp_path / "again", tmp_path / "first", tmp_path / "second")[0] == 0
    with Study.open(tmp_path / "again") as again:
        counts = {c.details.subject: len(editor_of(again, LEAD, c.id).annotation.glands) for c in every_case(again)}
    assert counts == {"NA": 5, "P2": 1, "P3": 0, "Q1": 2}


def test_an_export_without_images_needs_them_named(lab, cli, tmp_path):
    cli("export", lab.folder, "--out", tmp_path / "out")
    status, _, (message,) = cli("import", tmp_path / "again", tmp_path / "out")
    assert status == 1
    assert "this export has no images" in message

    assert cli("import", tmp_path / "again", tmp_path / "out", lab.folder.parent / "pictures")[0] == 0
    assert contents(tmp_path / "again") == contents(lab.folder)


def test_an_excluded_case_comes_back_excluded_or_is_named(lab, cli, tmp_path):
    editor_of(lab, LEAD, 2).set_details(excluded="consent withdrawn")
    cli("export", lab.folder, "--with-images", "--out", tmp_path / "out")
    status, _, messages = cli("import", tmp_path / "again", tmp_path / "out")
    assert status == 0
    assert any("lid2 is not imported. It was excluded (consent withdrawn)" in message for message in messages)
    assert contents(tmp_path / "again").keys() == {"lid1.png", "lid3.png"}

    shutil.copy(lab.folder.parent / "pictures/lid2.png", tmp_path / "out/images")
    cli("import", tmp_path / "again", tmp_path / "out")
    assert contents(tmp_path / "again") == contents(lab.folder)


def test_a_dark_deep_picture_keeps_its_brightness_through_a_shared_export(study, cli, tmp_path):
    dark = picture_of().astype(np.uint16)
    add_case(study, pixels=16 * dark, subject="P1")
    add_case(study, pixels=dark, subject="P2")
    cli("export", study.folder, "--format", "tables", "--de-identify", "--out", tmp_path / "out")
    brightest = sorted(read_picture(path).pixels.max() for path in (tmp_path / "out/images").iterdir())
    assert brightest == [round(65535 * value / 4095) for value in (dark.max().item(), 16 * dark.max().item())]


def test_an_unreadable_area_comes_back_with_the_masks(study, cli, tmp_path):
    glare = shapely.box(30, 30, 90, 90)
    add_case(study, lid_of().with_layer(Layer.UNREADABLE, Tracing.of(glare, MODEL)))
    add_case(study)
    cli("export", study.folder, "--with-images", "--out", tmp_path / "out")
    status, _, messages = cli("import", tmp_path / "again", tmp_path / "out")
    assert (status, len(messages)) == (0, 1)
    with Study.open(tmp_path / "again") as again:
        assert len(every_case(again)) == 2
        assert editor_of(again, LEAD).annotation.outline(Layer.UNREADABLE).equals(glare)


def test_a_traced_region_that_masks_cannot_keep_is_mentioned(study, cli, tmp_path):
    glands = replace(lid_of().layers[Layer.GLANDS], extent=Extent.REGION, region=shapely.box(20, 20, 200, 220))
    add_case(study, lid_of().with_layer(Layer.GLANDS, glands))
    cli("export", study.folder, "--with-images", "--out", tmp_path / "out")
    _, _, messages = cli("import", tmp_path / "again", tmp_path / "out")
    assert any("traced only within a region" in message for message in messages)
