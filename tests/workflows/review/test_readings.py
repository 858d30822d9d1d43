"""What exports say of a lid that two people have read blind."""

import pytest

from meibodesk.differences import Side
from meibodesk.errors import MeiboDeskError
from meibodesk.layers import Layer
from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.terms import Lid
from meibodesk.study.assignments import BlindStart
from meibodesk.study.terms import Status
from meibodesk.workflows.cases.queue import is_ready_to_settle
from meibodesk.workflows.exporting.requests import Export, ExportTables
from meibodesk.workflows.jobs.dispatch import run_job
from meibodesk.workflows.jobs.permissions import require_permission
from meibodesk.workflows.review.agreement import blind_pairs
from meibodesk.workflows.review.settling import Settlement
from meibodesk.workflows.selection.dealing import Deal, assign_cases
from tests.support.lab import (
    FIRST,
    LEAD,
    SECOND,
    add_case,
    assign_blind,
    deal,
    editor_of,
    every_case,
    finish,
    glands_to,
    lid_of,
    rows_of,
    without_gland,
)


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
    deal(read_twice, [1], Deal([FIRST.name]))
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


@pytest.mark.parametrize("names", [[], ["third"], [FIRST.name]])
def test_a_case_stays_unsettled_when_it_is_freed_or_assigned_anew(read_twice, tmp_path, names):
    deal(read_twice, [1], Deal(names))
    finish(read_twice, Export(tmp_path / "out"))
    row, _ = rows_of(tmp_path / "out" / "images.csv")
    assert (row["status"], row["unsettled"]) == ("in progress", "1")
    assert is_ready_to_settle(every_case(read_twice)[0], LEAD)

    lead = editor_of(read_twice, LEAD)
    assert [head.author for head in lead.versions] == ["first", "second"]
    lead.choose(lead.versions[0].revision_id)
    assert not every_case(read_twice)[0].is_unsettled


def test_assigning_leaves_alone_a_case_that_was_dealt_out_since_it_was_listed(study):
    add_case(study)
    seen = every_case(study)
    assign_blind(study, [1], [FIRST.name, SECOND.name], BlindStart.EMPTY)
    assert "1 changed by someone" in assign_cases(study, LEAD, seen, Deal(["third"])).account
    assert every_case(study)[0].assignees == ("first", "second")


def test_a_reader_who_edits_after_submitting_is_waited_for_until_they_undo_it(read_twice):
    first = editor_of(read_twice, FIRST)
    first.apply("Delete", without_gland(first.annotation))
    assert editor_of(read_twice, LEAD).view.unsubmitted_readers == ["first"]
    assert not is_ready_to_settle(every_case(read_twice)[0], LEAD)
    first.undo()
    assert is_ready_to_settle(every_case(read_twice)[0], LEAD)


def test_the_leads_own_correction_is_a_version_to_settle_too(read_twice):
    lead = editor_of(read_twice, LEAD)
    lead.apply("Delete", without_gland(lead.annotation, 4))
    assert [head.author for head in lead.versions] == ["first", "second", "lead"]
    assert is_ready_to_settle(every_case(read_twice)[0], LEAD)


def test_each_reader_gets_the_leads_pins_and_sees_no_answer_to_the_other(read_twice):
    lead = editor_of(read_twice, LEAD)
    lead.comment("Look here.", (80, 80))
    lead.send_back("See the pin.")
    first = editor_of(read_twice, FIRST)
    pin, _ = first.comments
    first.reply(pin.id, "I gave it 1.")
    editor_of(read_twice, LEAD).reply(pin.id, "1 is right.")
    first.resolve(pin.id, True)
    seen = [(each.text, each.resolved, each.replies) for each in editor_of(read_twice, SECOND).comments]
    assert seen == [("Look here.", False, ()), ("See the pin.", False, ())]


def test_a_reader_cannot_export_the_work_from_before_their_reading(read_twice, tmp_path):
    list(run_job(read_twice.folder, Export(tmp_path / "out"), FIRST))
    assert [row["stem"] for row in rows_of(tmp_path / "out" / "images.csv")] == ["lid2"]


def test_settling_derives_the_atrophy_for_the_lid_that_the_case_has_become(study):
    add_case(study, derive_atrophy(lid_of(glands_to(150)), Lid.UPPER))
    assign_blind(study, [1], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
    editor_of(study, FIRST).submit()
    second = editor_of(study, SECOND)
    second.set_details(lid=Lid.LOWER)
    second.submit()

    lead = editor_of(study, LEAD)
    assert "not derived for the lower lid" in lead.concerns()[0].text
    settlement = Settlement(lead, tuple(lead.versions))
    settlement.take_layer(None, Side.FIRST)
    lead.settle(settlement.result, settlement.heads)
    assert lead.annotation.layers[Layer.ATROPHY].lid is Lid.LOWER
    assert not lead.concerns()
