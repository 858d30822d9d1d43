"""What exports say of a lid that two people have read blind."""

import pytest

from meibodesk.errors import MeiboDeskError
from meibodesk.study.assignments import BlindStart
from meibodesk.study.terms import Status
from meibodesk.workflows.exporting.requests import ExportTables
from meibodesk.workflows.jobs.permissions import require_permission
from meibodesk.workflows.review.agreement import blind_pairs
from meibodesk.workflows.selection.dealing import Deal, assign_cases
from tests.support.lab import FIRST, LEAD, SECOND, add_case, assign_blind, editor_of, rows_of, without_gland


@pytest.fixture
def read_twice(study):
    """A study whose first lid has five glands by the model, four by the first reader and three by the second."""
    add_case(study)
    add_case(study)
    assign_blind(study, [1], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
    for count, reader in enumerate((FIRST, SECOND), start=1):
        editor = editor_of(study, reader)
        for _ in range(count):
            editor.apply("Delete", without_gland(editor.annotation))
        editor.set_details(clinician_grade=count)
        editor.submit()
    return study


@pytest.mark.parametrize(("layout", "table"), [("tables", "lids.csv"), ("masks", "images.csv")])
def test_the_models_drawing_is_not_exported_as_submitted(cli, read_twice, tmp_path, layout, table):
    cli("export", read_twice.folder, "--format", layout, "--out", tmp_path / "before")
    unsettled, other = rows_of(tmp_path / "before" / table)
    assert (unsettled["status"], other["status"]) == ("in progress", "pre-drawn")
    assert (unsettled["unsettled"], other["unsettled"]) == ("1", "0")

    lead = editor_of(read_twice, LEAD)
    lead.choose(editor_of(read_twice, SECOND).head.revision_id)
    cli("export", read_twice.folder, "--format", layout, "--out", tmp_path / "after")
    settled, _ = rows_of(tmp_path / "after" / table)
    assert (settled["status"], settled["gland_count"], settled["unsettled"]) == ("submitted", "3", "0")


@pytest.mark.parametrize("settled", [False, True])
def test_each_readers_measurements_and_grade_are_exported_by_name(cli, read_twice, tmp_path, settled):
    if settled:
        editor_of(read_twice, LEAD).choose(editor_of(read_twice, FIRST).head.revision_id)
    status, _, _ = cli("export", read_twice.folder, "--format", "tables", "--readings", "--out", tmp_path / "out")
    assert status == 0
    rows = rows_of(tmp_path / "out" / "readings.csv")
    found = [(row["stem"], row["reader"], row["gland_count"], row["grade_by_eye"]) for row in rows]
    assert found == [("lid1", "first", "4", "1"), ("lid1", "second", "3", "2")]
    meanings = [row["meaning"] for row in rows_of(tmp_path / "out" / "dictionary.csv") if row["table"] == "readings"]
    assert len(meanings) == len(rows[0])
    assert "From the lab's own table" not in meanings


def test_readings_are_for_the_lead_and_never_in_a_de_identified_export(cli, read_twice, tmp_path):
    with pytest.raises(MeiboDeskError, match="Only the lab lead"):
        require_permission(FIRST, ExportTables(tmp_path / "out", readings=True))
    flags = ["--format", "tables", "--readings", "--de-identify"]
    status, _, messages = cli("export", read_twice.folder, *flags, "--out", tmp_path / "out")
    assert status != 0
    assert "by name" in messages[0]
    assert not (tmp_path / "out").exists()


def test_a_lead_who_has_yet_to_read_a_lid_is_not_given_the_other_reading(cli, study, tmp_path):
    add_case(study)
    assign_blind(study, [1], [FIRST.name, LEAD.name], BlindStart.PREDRAWING)
    editor_of(study, FIRST).submit()
    _, _, messages = cli("export", study.folder, "--format", "tables", "--readings", "--out", tmp_path / "out")
    assert "1 case still being read" in messages[0]
    assert not (tmp_path / "out" / "readings.csv").exists()


def exported_readings(cli, study, folder):
    cli("export", study.folder, "--format", "tables", "--readings", "--out", folder)
    rows = rows_of(folder / "readings.csv")
    return [(row["reader"], row["round"], row["gland_count"], row["grade_by_eye"]) for row in rows]


def test_a_reading_keeps_its_blind_grade_and_outlasts_a_new_assignment(cli, read_twice, tmp_path):
    editor_of(read_twice, FIRST).set_details(clinician_grade=0)  # still blind
    editor_of(read_twice, LEAD).choose(editor_of(read_twice, FIRST).head.revision_id)
    editor_of(read_twice, SECOND).set_details(clinician_grade=3)  # having seen the other's
    assign_cases(read_twice, LEAD, [1], Deal([FIRST.name]))
    assert exported_readings(cli, read_twice, tmp_path / "out") == [("first", "1", "4", "0"), ("second", "1", "3", "2")]


def test_readers_who_are_sent_back_see_why_and_their_first_readings_stay(cli, read_twice, tmp_path):
    lead = editor_of(read_twice, LEAD)
    lead.comment("The second has too few.", None)
    lead.send_back("Look at the left edge.")
    first = editor_of(read_twice, FIRST)
    (reason,) = first.comments
    first.reply(reason.id, "I now have three.")
    first.apply("Delete", without_gland(first.annotation))
    first.submit()

    second = editor_of(read_twice, SECOND)
    assert second.case.status is Status.RETURNED
    assert [(comment.text, comment.replies) for comment in second.comments] == [("Look at the left edge.", ())]
    second.submit()
    assert exported_readings(cli, read_twice, tmp_path / "out") == [
        ("first", "1", "4", "1"),
        ("first", "2", "3", "1"),
        ("second", "1", "3", "2"),
        ("second", "2", "3", "2"),
    ]
    with read_twice.reading() as db:
        assert [[reading.round for reading in pair] for pair in blind_pairs(db)] == [[1, 1]]
