"""What is meant for a picture in one patient's folder never goes to its namesake in another's."""

import pytest

from tests.support.lab import LEAD, editor_of, every_case, picture_of, save

OUTLINE = '<image name="{}/upper.png"><polygon label="eyelid" points="20,20;380,20;380,220"/></image>'

REMARKS = {"row": "no image in the study matches", "outline": "upper.png", "mask": "no glands mask has the stem"}


def subjects(study):
    return [case.details.subject for case in every_case(study)]


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text("image,subject\nabe/upper.png,A\nbob\\upper.png,B\n")
    return tmp_path / "t.csv"


def test_rows_find_namesakes_by_their_folders(cli, study, tmp_path, table):
    save(tmp_path / "in/abe/upper.png", picture_of())
    save(tmp_path / "in/bob/upper.png", picture_of() // 2)
    status, _, messages = cli("import", study.folder, tmp_path / "in", "--table", table)
    assert status == 0, messages
    assert subjects(study) == ["A", "B"]


def test_two_rows_that_fit_one_case_and_differ_are_both_refused(cli, study, tmp_path, table):
    cli("import", study.folder, save(tmp_path / "in/abe/upper.png", picture_of()))
    status, _, messages = cli("import", study.folder, "--table", table)
    assert (status, subjects(study)) == (1, [None])
    assert "line 2: not used, as line 3 says otherwise of upper.png" in messages[0]


@pytest.mark.parametrize(("folder", "is_used"), [("P01", False), ("other", False), ("P02", True), ("renamed", True)])
@pytest.mark.parametrize("kind", ["row", "outline", "mask"])
def test_only_what_may_be_for_a_pictures_own_folder_is_used(cli, study, tmp_path, kind, folder, is_used):
    save(tmp_path / "in/P02/upper.png", picture_of())
    save(tmp_path / "in/other/lower.png", picture_of() // 2)
    options = []
    if kind == "row":
        (tmp_path / "t.csv").write_text(f"image,subject\n{folder}/upper.png,S\n")
        options = ["--table", tmp_path / "t.csv"]
    elif kind == "outline":
        (tmp_path / "in/annotations.xml").write_text(f"<annotations>{OUTLINE.format(folder)}</annotations>")
    else:
        save(tmp_path / "masks" / folder / "upper.png", picture_of() // 160)
        options = ["--gland-masks", tmp_path / "masks"]

    _, _, messages = cli("import", study.folder, tmp_path / "in", *options)
    (upper,) = (case for case in every_case(study) if case.name == "upper.png")
    assert bool(upper.details.subject or upper.current_id) == is_used
    assert is_used or REMARKS[kind] in messages[0]


def test_a_table_that_comes_again_keeps_corrections_and_names_what_it_changes(cli, study, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("image,subject,eye\nlid.png,Mistyped,OD\n")
    cli("import", study.folder, save(tmp_path / "lid.png", picture_of()), "--table", table)
    editor_of(study, LEAD).set_details(subject="Corrected")
    table.write_text("image,subject,eye\nlid.png,Mistyped,OS\n")
    _, _, (kept, changed, _) = cli("import", study.folder, "--table", table)
    assert (subjects(study), every_case(study)[0].details.eye) == (["Corrected"], "OS")
    assert "the subject of lid.png (Corrected, and not Mistyped)" in kept
    assert "the eye of lid.png (from OD to OS)" in changed
