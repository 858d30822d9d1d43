"""A doubt stays with a drawing until a person has looked, and reaches every result."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest

from meibodesk.api import open_study
from meibodesk.layers import Layer
from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.terms import Eye, Lid
from meibodesk.workflows.exporting.requests import Export
from meibodesk.workflows.jobs.requests import Report
from tests.support.lab import (
    CLINICIAN,
    FIRST,
    LEAD,
    add_case,
    editor_of,
    every_case,
    finish,
    lid_of,
    rows_of,
    without_gland,
)
from tests.support.pages import DOUBT, doubt


def doubts(study):
    return [case.doubt for case in every_case(study)]


@pytest.fixture
def editor(study):
    doubt(study, add_case(study, derive_atrophy(lid_of(), Lid.UPPER), subject="S", eye=Eye.RIGHT))
    return editor_of(study, LEAD)


def test_an_edit_lifts_the_doubt_and_going_back_restores_it(any_study):
    doubt(any_study, add_case(any_study))
    editor = editor_of(any_study, FIRST)
    editor.apply("Delete", without_gland(editor.annotation))
    assert doubts(any_study) == [editor.doubt] == [""]
    editor.undo()
    assert doubts(any_study) == [editor.doubt] == [DOUBT]
    editor.redo()
    editor.restore(editor.predrawing_id)
    assert doubts(any_study) == [editor.doubt] == [DOUBT]


@pytest.mark.parametrize(("person", "action"), [(CLINICIAN, "confirm_drawing"), (FIRST, "submit"), (LEAD, "approve")])
def test_a_persons_verdict_lifts_the_doubt(study, editor, person, action):
    getattr(editor_of(study, person), action)()
    assert doubts(study) == [""]


def test_details_a_turn_and_one_approved_layer_do_not(study, editor):
    editor.set_details(lid=Lid.LOWER, clinician_grade=2)
    editor.turn(1)
    assert editor.take_as_upright()
    editor.approve([Layer.ATROPHY])
    assert doubts(study) == [DOUBT]


def test_another_size_of_glands_does_not_lift_a_doubt_about_the_eyelid(study, editor):
    assert editor.apply_glands(without_gland(lid_of()), doubt="")
    assert doubts(study) == [DOUBT]


def test_approved_results_are_not_doubted_for_a_later_drawing(study, editor):
    editor.approve()
    editor.apply_drawing(without_gland(lid_of()), Lid.UPPER, DOUBT)
    assert doubts(study) == [DOUBT]
    assert editor_of(study, CLINICIAN).doubt == ""
    with open_study(study.folder) as opened:
        assert opened.lid("lid1").lid["doubt"] is None
        assert opened.tables()["lids"][0]["doubt"] is None


def test_tables_keep_the_numbers_beside_the_doubt(study, editor, tmp_path):
    finish(study, Export(tmp_path / "out"))
    (lid,) = rows_of(tmp_path / "out" / "images.csv")
    assert (lid["doubt"], lid["gland_count"]) == (DOUBT, "5")
    assert lid["meiboscore"].isdigit()
    assert {gland["doubt"] for gland in rows_of(tmp_path / "out" / "glands.csv")} == {DOUBT}
    with open_study(study.folder) as opened:
        assert opened.tables()["subjects"][0]["doubt"] == f"lid1: {DOUBT}"


def test_the_report_says_why_and_gives_no_grade_until_someone_has_looked(study, editor, tmp_path):
    add_case(study, **replace(editor.case.details, lid=Lid.LOWER).known())
    editor.set_details(clinician_grade=1)  # which may have come from a table, with nobody looking at the outlines

    def report_texts():
        finish(study, Report("S", tmp_path / "report.svg"))
        return list(map(str.strip, ElementTree.parse(tmp_path / "report.svg").getroot().itertext()))

    texts = report_texts()
    assert f"OD upper: Doubted. {DOUBT}" in texts
    assert texts.count("doubted") == 3  # in place of the meiboscore, the Pult grade and the suggested grade
    filled = [text for text in texts if text]
    assert (
        filled[filled.index("Grade by eye (0 to 3)") + 1] == "1"
    )  # a person's grade does not come from the outlines, and stands
    editor.confirm_drawing()
    texts = report_texts()
    assert not [text for text in texts if "doubted" in text.lower()]
    assert "Meiboscore 1 of 6, one lid by eye" in texts
