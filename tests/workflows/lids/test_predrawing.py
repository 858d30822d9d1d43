"""The shipped model on a page: in a study, from the command line, and from Python."""

import numpy as np
import pytest
import shapely

from meibodesk.api import analyze, analyze_all
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Eye, Lid
from meibodesk.progress import Notice
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.requests import Predraw
from tests.released.comparing import read_mask
from tests.support.lab import LEAD, editor_of, every_case, finish, lid_of, rows_of, save
from tests.support.pages import as_grey, outer_eye, page_of


@pytest.fixture(scope="module")
def lids():
    return [generate_lid(9003, Lid.UPPER, loss=0.1).pixels, generate_lid(9004, Lid.LOWER, loss=0.1).pixels]


@pytest.fixture(scope="module")
def page(lids):
    """A page's grey pixels, with two lids and a photo of the outer eye, and the lids' boxes."""
    pixels, boxes = page_of(lids, others=[outer_eye(np.random.default_rng(0))])
    return as_grey(pixels), boxes


def predraw_notices(study):
    return [event.message for event in run_job(study.folder, Predraw()) if isinstance(event, Notice)]


def lies_in(mask, box):
    return 0 < np.count_nonzero(mask) == np.count_nonzero(box.of(mask))


def test_predrawing_cuts_a_page_once_and_a_table_may_describe_its_lids_beforehand(study, page, tmp_path):
    pixels, boxes = page
    table = tmp_path / "lids.csv"
    table.write_text("stem,subject,eye,lid\npage,S,OD,\npage-2,,OS,upper\npage-3,,OS,lower\n")
    finish(study, Import([save(tmp_path / "page.png", pixels)], LEAD, table=table))
    assert [case.stem for case in every_case(study)] == ["page"]

    cut, absent = predraw_notices(study)
    assert cut.startswith("page.png: a page of 2 lids (page, page-2).")
    assert "a table names the lid page-3, which was not found" in absent
    first, second = every_case(study)
    assert (first.id, first.stem, first.details.eye, first.details.lid) == (1, "page", Eye.RIGHT, Lid.UPPER)
    assert (second.details.subject, second.details.eye, second.details.lid) == ("S", Eye.LEFT, Lid.UPPER)
    for case, box in zip((first, second), boxes, strict=True):
        assert shapely.box(*box).covers(editor_of(study, LEAD, case.id).annotation.eyelid)

    finish(study, Import([tmp_path / "page.png"], LEAD))
    finish(study, Predraw(redraw=True))
    assert [case.box for case in every_case(study)] == [first.box, second.box]


def test_a_page_with_someones_work_is_not_cut(study, page, tmp_path):
    finish(study, Import([save(tmp_path / "page.png", page[0])], LEAD))
    editor = editor_of(study, LEAD)
    editor.apply("Draw", Annotation({Layer.GLANDS: lid_of().layers[Layer.GLANDS]}))
    assert "was not cut as it has someone's work" in predraw_notices(study)[-1]
    assert [case.box for case in every_case(study)] == [None]


def test_analyze_gives_each_lid_a_row_and_masks_in_the_pages_frame(cli, page, lids, tmp_path):
    pixels, boxes = page
    files = [save(tmp_path / "S_OD.png", pixels), save(tmp_path / "S_OD-2.png", np.rot90(lids[0]))]
    assert cli("analyze", *files, "--out", tmp_path / "out")[0] == 0
    rows = {row["stem"]: row for row in rows_of(tmp_path / "out" / "images.csv")}
    assert {stem: (row["image"], row["eye"], row["quarter_turns"]) for stem, row in rows.items()} == {
        "S_OD": ("S_OD.png", "", "0"),
        "S_OD-3": ("S_OD.png", "", "0"),
        "S_OD-2": ("S_OD-2.png", "OD", "3"),
    }
    assert "its eye is not known" in rows["S_OD-3"]["note"]
    masks = {stem: read_mask(tmp_path / "out" / "glands" / f"{stem}.png") for stem in rows}
    assert masks["S_OD-3"].shape == pixels.shape
    assert lies_in(masks["S_OD"], boxes[0])
    assert lies_in(masks["S_OD-3"], boxes[1])
    assert masks["S_OD-2"].shape == lids[0].shape[::-1]


def test_the_api_returns_one_lid_with_a_doubt_or_all_of_them(page):
    pixels, boxes = page
    first, second = analyze_all(pixels)
    assert lies_in(first.masks["eyelid"], boxes[0])
    assert lies_in(second.masks["eyelid"], boxes[1])
    alone = analyze(pixels)
    assert np.array_equal(alone.masks["glands"], first.masks["glands"])
    assert alone.lid["doubt"].startswith("The picture has 2 lids")
    assert "2 lids" not in (first.lid["doubt"] or "")


def test_a_small_lid_on_an_empty_page_is_found(lids):
    pixels, (box,) = page_of(lids[:1], panel=(480, 240))
    (found,) = analyze_all(np.pad(as_grey(pixels), ((0, 700), (0, 900)), constant_values=225))
    assert lies_in(found.masks["eyelid"], box)


def test_a_page_with_no_eyelid_gets_none():
    rng = np.random.default_rng(1)
    pixels, _ = page_of([as_grey(outer_eye(rng)) for _ in range(2)], panel=(480, 360))
    (found,) = analyze_all(as_grey(pixels))
    assert found.lid["status"] == "no eyelid found"
    assert found.lid["page_box"] is None
