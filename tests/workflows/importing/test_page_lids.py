"""Exports of a page, and of a lid on its side, come back in as they were. Tables can name any of a page's lids."""

import numpy as np
import pytest

from meibodesk.api import open_study
from meibodesk.layers import Layer
from meibodesk.lids.terms import Eye
from meibodesk.study.folder import Study
from meibodesk.workflows.exporting.requests import Export
from meibodesk.workflows.importing.layouts import mask_folder_import
from meibodesk.workflows.importing.request import Import
from tests.support.lab import LEAD, add_case, editor_of, every_case, failures, finish, lid_of, rows_of
from tests.support.pages import DOUBT, add_page, doubt

FORMATS = [None, "imagej", "labelme", "coco"]  # None is the mask layout


@pytest.fixture
def other(tmp_path):
    with Study.open_or_create(tmp_path / "other") as study:
        yield study


def gland_masks(study):
    with open_study(study.folder) as opened:
        return {case.stem: opened.lid(case.stem).masks["glands"].tobytes() for case in every_case(study)}


def exported(study, out, file_format, with_images):
    """Exports a study, and returns the request that imports the export with its pictures or the original ones."""
    finish(study, Export(out, with_images=with_images, format=file_format))
    originals = None if with_images else study.folder.parent / "pictures"
    if file_format is None:
        return mask_folder_import(out, originals, LEAD)
    return Import([out] if with_images else [originals, out], LEAD)


@pytest.mark.parametrize("with_images", [True, False])
@pytest.mark.parametrize("file_format", FORMATS)
def test_a_pages_export_comes_back_lid_for_lid(study, other, tmp_path, file_format, with_images):
    _, boxes = add_page(study, 3)
    before = gland_masks(study)
    request = exported(study, tmp_path / "out", file_format, with_images)
    assert [row["image"] for row in rows_of(tmp_path / "out" / "images.csv")] == ["page.png"] * 3

    for target in (other, study):
        finish(target, request)
        assert gland_masks(target) == before
        lids = sorted(every_case(target), key=lambda case: case.stem)
        assert [case.image for case in lids] == ["page.png"] * 3
        assert np.abs(np.subtract([case.page_box for case in lids], boxes)).max() <= 2


def test_masks_of_a_pages_lids_need_no_table(study, other, tmp_path):
    add_page(study)
    finish(study, Export(tmp_path / "out"))
    finish(other, Import([tmp_path / "pictures"], LEAD, {Layer.GLANDS: tmp_path / "out" / "glands"}))
    assert gland_masks(other) == gland_masks(study)


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_lid_comes_back_the_same_way_up_and_is_still_doubted(study, other, tmp_path, file_format):
    doubt(study, add_case(study, lid_of().lying_at(3)))
    request = exported(study, tmp_path / "out", file_format, with_images=True)
    finish(study, request)
    finish(other, request if request.table else Import(request.paths, LEAD, table=tmp_path / "out" / "images.csv"))
    for target in (study, other):
        editor = editor_of(target, LEAD)
        assert (editor.annotation.quarter_turns, editor.case.quarter_turns, editor.doubt) == (3, 3, DOUBT)


def import_table(study, text):
    table = study.folder.parent / "table.csv"
    table.write_text(text)
    return failures(study, Import([], LEAD, table=table))


@pytest.mark.parametrize(
    "table",
    [
        "image,stem,eye\npage.png,page,OD\npage.png,page-2,OS",
        "image,eye\npage.png,OD\npage-2,OS",
        "stem,eye\npage,OD\nPAGE-2,OS",
    ],
)
def test_a_row_may_name_any_stem(study, table):
    add_page(study)
    assert import_table(study, table) == []
    assert [(case.details.eye, case.details.facts) for case in every_case(study)] == [(Eye.RIGHT, {}), (Eye.LEFT, {})]


def test_a_row_for_the_file_gives_every_lid_its_subject_and_only_the_first_its_eye(study):
    add_page(study)
    import_table(study, "image,subject,eye\npage.png,S,OD")
    assert [(case.details.subject, case.details.eye) for case in every_case(study)] == [("S", Eye.RIGHT), ("S", None)]


@pytest.mark.parametrize("table", ["image,stem,eye\npage.png,page-3,OS", "image,eye\nlid3-2.png,OS"])
def test_a_row_for_a_lid_that_is_not_there_goes_to_no_other(study, table):
    add_page(study)
    add_case(study)
    (failure,) = import_table(study, table)
    assert "no image in the study matches 1 row" in failure
    assert [case.details.eye for case in every_case(study)] == [None] * 3
