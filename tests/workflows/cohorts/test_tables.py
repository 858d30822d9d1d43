"""The export of tables: of today's study, of a snapshot, and de-identified."""

from datetime import date

import numpy as np
import openpyxl

from meibodesk.formats.pictures.images import read_stored_pixels
from meibodesk.lids.geometry.raster import rasterise
from meibodesk.lids.terms import Eye
from tests.support.lab import EYELID, LEAD, SIZE, add_case, add_cohort, editor_of, picture_of, rows_of, without_gland


def export_tables(cli, study, out, *flags):
    """Runs the export, which must succeed, and returns the lines of its stderr."""
    status, _, messages = cli("export", study.folder, "--format", "tables", "--out", out, *flags)
    assert status == 0
    return messages


def test_tables_have_units_and_keep_text_as_text(cli, study, tmp_path):
    add_cohort(study, 2)
    add_case(study, subject="P1", eye=Eye.LEFT, lid="lower", visit_day=date(2025, 3, 25), facts={"code": "007"})
    out = tmp_path / "tables"
    export_tables(cli, study, out)

    subject = rows_of(out / "subjects.csv")[1]
    assert subject["lids"] == "3"
    assert subject["meiboscore_sum_od"] == ""
    assert subject["meiboscore_sum_os"] == "2"
    assert subject["full_name"] == "'=Person1"  # Without the quote, a spreadsheet would take it for a formula.

    sheet = openpyxl.load_workbook(out / "tables.xlsx")["lids"]
    last_lid = {cells[0].value: (cells[-1].value, cells[-1].data_type) for cells in sheet.columns}
    assert last_lid["full_name"] == ("=Person1", "s")
    assert last_lid["code"] == ("007", "s")
    assert last_lid["age"] == (21, "n")

    exported_columns = []
    for table in ("subjects", "lids", "glands"):
        exported_columns += [(table, column) for column in rows_of(out / f"{table}.csv")[0]]
    dictionary = {(row["table"], row["column"]): row for row in rows_of(out / "dictionary.csv")}
    assert list(dictionary) == exported_columns
    assert dictionary["glands", "length_mm"]["unit"] == "mm"

    _, _, errors = cli("export", study.folder, "--format", "tables", "--out", out)
    assert "not empty" in errors[0]


def test_a_snapshot_makes_the_same_tables_after_the_study_has_moved_on(cli, any_study, tmp_path):
    def csv_files(folder_name, *flags):
        export_tables(cli, any_study, tmp_path / folder_name, *flags)
        return {path.name: path.read_bytes() for path in (tmp_path / folder_name).glob("*.csv")}

    add_cohort(any_study, 2)
    editor_of(any_study, LEAD, 2).set_details(excluded="blinked")
    editor_of(any_study, LEAD, 3).approve()
    _, methods, _ = cli("snapshot", any_study.folder, "paper: 1")
    for phrase in ("3 meibography images of 2", "blinked: 1", "test model", "approved by the lab lead in 1."):
        assert phrase in methods
    before = csv_files("before")

    editor = editor_of(any_study, LEAD)
    editor.apply("Delete", without_gland(editor.annotation))
    editor.set_details(subject="other", mm_per_pixel=0.02)
    add_case(any_study)

    assert csv_files("frozen", "--snapshot", "PAPER: 1") == before
    assert csv_files("after") != before
    methods = (tmp_path / "frozen" / "methods.txt").read_text("utf-8")
    assert methods.startswith("We analysed")
    assert "MeiboDesk" in methods
    named = (tmp_path / "frozen" / "snapshot.txt").read_text("utf-8")
    assert named.startswith("Snapshot 'paper_ 1', frozen on 20")  # as it is listed
    _, _, errors = cli("snapshot", any_study.folder, "Paper: 1")
    assert "never changes" in errors[0]


def test_a_de_identified_export_has_no_name_date_or_burnt_in_text(cli, study, tmp_path):
    add_cohort(study, 6)
    add_case(study, subject="P0", visit_day=date(2025, 4, 4), facts={"seen": "2025-04-04"})
    out = tmp_path / "tables"

    messages = export_tables(cli, study, out, "--de-identify")

    assert messages[0] == "The lab's columns that are kept: age, group."
    assert "full_name (by its heading, it may be a name); seen (its text may" in messages[2]
    assert "may themselves identify" in messages[-2]
    file_names = [path.name for path in out.rglob("*")]
    table_texts = [path.read_text("utf-8") for path in out.rglob("*.csv")]
    written = " ".join(file_names + table_texts)
    for identifying in ("Person", "P0", "2025", "lid13"):
        assert identifying not in written

    lids = rows_of(out / "lids.csv")
    days_and_groups = sorted((lid["visit_day"], lid["group"]) for lid in lids)
    assert days_and_groups[-2:] == [("0", "B"), ("10", "A")]
    picture = read_stored_pixels(out / "images" / lids[0]["image"]).values
    assert np.array_equal(picture, picture_of() * rasterise([EYELID], SIZE))
    (key_file,) = (study.folder / "keys").iterdir()
    assert len(rows_of(key_file)) == 13
