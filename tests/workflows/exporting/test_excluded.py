"""What each export does with the cases that are excluded, or that a snapshot has and the study no longer does."""

import numpy as np
import pytest

from meibodesk.api import open_study
from meibodesk.formats.pictures.images import read_picture
from meibodesk.study import pages
from meibodesk.workflows.cohorts.records import freeze_snapshot, records_of
from tests.support.lab import LEAD, add_case, editor_of, picture_of, rows_of
from tests.support.pages import add_page, plain_page
from tests.support.synthetic_jaws import add_scan, made_jaw, scan_editor

REASON = "consent withdrawn"


@pytest.fixture
def export(cli, study, tmp_path):
    """A function that exports into the folder `out`, and returns all that the command said."""

    def run(*options, out="out"):
        status, _, messages = cli("export", study.folder, "--out", tmp_path / out, *options)
        assert status == 0, messages
        return " ".join(messages)

    return run


def exclude(study, case_id):
    editor_of(study, LEAD, case_id).set_details(excluded=REASON)


def names_in(folder, pattern="*.png"):
    return sorted(path.name for path in folder.glob(pattern))


def cells(table, column):
    return [row[column] for row in rows_of(table)]


@pytest.mark.parametrize(("format_name", "pictures"), [("masks", "out/images"), ("labelme", "out"), ("coco", "out")])
def test_an_excluded_lid_is_marked_and_its_picture_goes_only_when_asked_for(
    study, export, tmp_path, format_name, pictures
):
    add_case(study, pixels=picture_of())
    add_case(study, pixels=picture_of(), name="copy.bmp")
    add_case(study)
    exclude(study, 1)
    export("--format", format_name, "--with-images", "--with-excluded")
    assert names_in(tmp_path / pictures, "*.[pb][nm][gp]") == ["copy.bmp", "lid1.png", "lid3.png"]

    said = export("--format", format_name, "--with-images")  # which takes back what the first export wrote
    assert names_in(tmp_path / pictures, "*.[pb][nm][gp]") == ["lid3.png"]
    assert "1 excluded case" in said
    assert "1 case showing the same as an excluded one (copy.bmp)" in said
    assert cells(tmp_path / "out/images.csv", "excluded") == [REASON, "", ""]
    assert cells(tmp_path / "out/glands.csv", "excluded") == [REASON] * 5 + [""] * 10

    with study.writing() as db:
        pages.drop_lid(db, 1)
    export("--format", format_name, "--with-images")
    assert (tmp_path / pictures / "copy.bmp").exists()


def test_exporting_again_takes_back_a_removed_case_and_names_an_erased_one(cli, study, export, tmp_path):
    for _ in range(3):
        add_case(study)
    export("--with-images")
    cli("remove", study.folder, "--case", "lid2")
    cli("remove", study.folder, "--case", "lid3", "--erase", "--yes")
    assert "it also has 1 case from earlier (lid3)" in export("--with-images")
    assert cells(tmp_path / "out/images.csv", "stem") == ["lid3", "lid1"]
    assert not list((tmp_path / "out").rglob("lid2*"))


def test_a_copy_with_no_subject_stays_withheld_once_the_excluded_subject_is_removed(cli, study, export, tmp_path):
    add_case(study, pixels=picture_of(), subject="P1")
    add_case(study, pixels=picture_of(), name="copy.bmp")
    exclude(study, 1)
    cli("remove", study.folder, "--subject", "P1")
    export("--with-images")
    assert names_in(tmp_path / "out/images", "*") == []


def test_a_users_own_copy_of_an_excluded_picture_is_named_and_never_deleted(study, export, tmp_path):
    add_case(study)
    export("--format", "labelme", "--with-images", out="pictures")  # where the lab keeps lid1.png itself
    exclude(study, 1)
    said = export("--format", "labelme", "--with-images", out="pictures")
    assert "lid1.png: it may show an excluded or removed case" in said
    assert (tmp_path / "pictures/lid1.png").exists()


def test_an_excluded_lid_is_blanked_in_the_pictures_of_its_pages_other_lids(study, export, tmp_path):
    ids, boxes = add_page(study)
    export("--with-images")
    exclude(study, ids[1])
    assert "blanked in 1 picture" in export("--with-images")
    assert names_in(tmp_path / "out/images") == ["page.png"]
    expected, _ = plain_page()
    boxes[1].of(expected)[:] = 0
    assert np.array_equal(read_picture(tmp_path / "out/images/page.png").pixels, expected)

    with study.writing() as db:
        pages.drop_lid(db, ids[1])
    export("--with-images", out="after removal")
    assert np.array_equal(read_picture(tmp_path / "after removal/images/page.png").pixels, expected)

    export("--format", "tables", "--de-identify", out="shared")
    (picture,) = (tmp_path / "shared/images").iterdir()
    assert boxes[0].of(read_picture(picture).pixels).any()
    assert not boxes[1].of(read_picture(picture).pixels).any()


def test_an_excluded_scan_is_marked_and_its_meshes_go_only_when_asked_for(study, export, tmp_path):
    for seed, name in enumerate(["gone.ply", "kept.ply"]):
        add_scan(study, name, *made_jaw(step=1.5, seed=seed))
    scan_editor(study, LEAD).set_details(excluded=REASON)
    out = tmp_path / "out"
    export("--format", "scans", "--with-excluded")
    assert names_in(out, "gone.*") == ["gone.json", "gone.ply"]
    assert len(names_in(out, "teeth/gone/*")) == 14

    assert "1 excluded case" in export("--format", "scans")
    assert names_in(out, "*.ply") == ["kept.ply"]
    assert names_in(out, "*.json") == ["gone.json", "kept.json"]
    assert names_in(out, "teeth/gone/*") == []
    assert cells(out / "scans.csv", "excluded") == [REASON, ""]
    assert cells(out / "teeth.csv", "excluded") == [REASON] * 14 + [""] * 14


def test_a_snapshot_heeds_todays_exclusions_and_removals(study, export, tmp_path):
    add_case(study, subject="excluded since", pixels=picture_of())
    add_case(study, subject="its copy", pixels=picture_of())
    add_case(study, subject="excluded before", excluded="blurred")
    removed_id = add_case(study, subject="removed")
    add_case(study, subject="shared")
    freeze_snapshot(study, "paper", LEAD)
    exclude(study, 1)
    with study.writing() as db:
        pages.drop_lid(db, removed_id)

    said = export("--format", "tables", "--snapshot", "paper", "--de-identify", out="shared")
    for sentence in ("1 lid removed from the study", "2 excluded lids", "1 lid whose picture is also"):
        assert sentence in said
    (key,) = (study.folder / "keys").iterdir()
    assert cells(key, "real_subject") == ["shared"]
    assert names_in(tmp_path / "shared/images") == cells(tmp_path / "shared/lids.csv", "image") == ["lid00001.png"]

    said = export("--format", "tables", "--snapshot", "paper")
    assert "still counts 1 lid excluded since" in said
    assert cells(tmp_path / "out/lids.csv", "excluded") == [REASON, "", "blurred", ""]
    assert "1 lid removed" in (tmp_path / "out/methods.txt").read_text("utf-8")
    assert removed_id not in [record.case_id for record in records_of(study, "paper")]
    with open_study(study.folder) as opened, pytest.warns(UserWarning, match="1 lid removed"):
        assert len(opened.tables(snapshot="paper")["lids"]) == 4
        assert opened.lid("lid1").lid["excluded"] == REASON


@pytest.mark.parametrize(
    "options",
    [["--with-excluded"], ["--format", "tables", "--de-identify", "--with-excluded"], ["--keep-column", "age"]],
)
def test_a_flag_that_would_do_nothing_is_wrong_usage(cli, study, tmp_path, options):
    assert cli("export", study.folder, "--out", tmp_path / "out", *options)[0] == 2
