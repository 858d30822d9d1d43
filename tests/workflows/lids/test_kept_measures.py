"""An export from the measures that a study has kept equals one that measures every lid."""

from dataclasses import replace

import pytest
import shapely
from openpyxl import load_workbook

from meibodesk.api import open_study
from meibodesk.formats.tables import spreadsheets
from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import Annotation, Extent, Tracing
from meibodesk.lids.pages import Box
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study import cases, pages
from meibodesk.workflows.exporting.requests import Export, ExportTables
from meibodesk.workflows.lids import measuring
from tests.support.lab import (
    LEAD,
    MODEL,
    add_case,
    add_generated,
    editor_of,
    every_case,
    failures,
    finish,
    lid_of,
    rows_of,
    without_gland,
)


@pytest.fixture
def varied(study):
    """A study with a lifelike lid, and a plain one of each kind that is measured in a way of its own."""
    add_generated(study, 1)
    plain = lid_of()
    add_case(study, eye=Eye.LEFT, mm_per_pixel=0.02)
    add_case(study, replace(plain, ungradable="blurred"))
    add_case(study, Annotation({Layer.EYELID: Tracing(MODEL)}))
    add_case(study, Annotation({Layer.GLANDS: plain.layers[Layer.GLANDS]}))
    add_case(study, plain.with_layer(Layer.GLANDS, replace(plain.layers[Layer.GLANDS], extent=Extent.CENTRAL)))
    add_case(study, plain.with_layer(Layer.UNREADABLE, Tracing.of(shapely.box(60, 0, 100, 240), MODEL)))
    return study


def exported(study, out):
    """Returns the content of the tables, and of an export of outlines."""
    finish(study, ExportTables(out / "tables"))
    finish(study, Export(out / "coco", format="coco"))
    paths = [*out.glob("*/*.csv"), out / "coco/annotations.json"]
    return {path.relative_to(out): path.read_bytes() for path in paths}


def afresh(study, out):
    with study.writing() as db:
        measuring.forget_figures(db)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(measuring, "_keep_if_possible", lambda *_: None)
        return exported(study, out)


def test_a_second_export_reads_no_picture_and_follows_changed_details(varied, tmp_path):
    exported(varied, tmp_path / "first")
    with varied.writing() as db:
        cases.update_case(db, 1, Source.PERSON, eye=Eye.LEFT, mm_per_pixel=0.03, subject="other")
        cases.update_case(db, 2, Source.PERSON, eye=Eye.RIGHT, lid=Lid.LOWER)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(measuring, "case_pixels", None)
        from_kept = exported(varied, tmp_path / "second")
    assert from_kept == afresh(varied, tmp_path / "plain")


def test_an_edit_or_a_new_box_is_measured_again(varied, tmp_path):
    before = exported(varied, tmp_path / "first")
    editor = editor_of(varied, LEAD, 2)
    editor.apply("Delete", without_gland(editor.annotation))
    with varied.writing() as db:
        pages.set_box(db, cases.get_case(db, 1), Box(400, 0, 900, 640))
    after = exported(varied, tmp_path / "second")
    assert after != before
    assert after == afresh(varied, tmp_path / "plain")


def test_a_lid_whose_picture_has_changed_is_left_out_though_it_was_measured(study, tmp_path):
    add_case(study)
    add_case(study)
    exported(study, tmp_path / "first")
    study.original_path(every_case(study)[0].original).write_bytes(b"other")
    (failure,) = failures(study, ExportTables(tmp_path / "second"))
    assert "lid1.png has changed" in failure
    assert [row["stem"] for row in rows_of(tmp_path / "second/lids.csv")] == ["lid2"]


def test_the_apis_tables_are_the_workbooks(varied, tmp_path):
    finish(varied, ExportTables(tmp_path / "out"))
    workbook = load_workbook(tmp_path / "out/tables.xlsx")
    with open_study(varied.folder) as opened:
        tables = opened.tables()
    assert list(tables) == workbook.sheetnames
    for name, rows in tables.items():
        headings, *cells = workbook[name].values
        assert len(rows) == len(cells)
        for row, in_sheet in zip(rows, cells, strict=True):
            assert row == pytest.approx(dict(zip(headings, in_sheet, strict=True)))
            assert list(map(type, row.values())) == list(map(type, in_sheet))


def test_a_long_table_goes_on_in_another_sheet_and_text_stays_text(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "MAX_SHEET_ROWS", 3)
    texts = ["=1+1", "<r><t>a</t></r>", "http://example.org", " 007", "{=A1}"]
    spreadsheets.write_xlsx(tmp_path / "long.xlsx", {"glands": [["note"], *([text] for text in texts)]})
    workbook = load_workbook(tmp_path / "long.xlsx")
    assert workbook.sheetnames == ["glands", "glands 2"]
    cells = [cell for sheet in workbook for (cell,) in sheet.rows]
    assert [cell.value for cell in cells] == ["note", *texts[:3], "note", *texts[3:]]
    assert {cell.data_type for cell in cells} == {"s"}
