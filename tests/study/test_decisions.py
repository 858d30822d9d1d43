"""A decision is about what the person saw, and a blind reader sees nothing of the other's work."""

from dataclasses import replace

import pytest
import shapely

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.model_files import Task
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import Tracing
from meibodesk.study import runs, schema
from meibodesk.study.assignments import BlindStart
from meibodesk.study.case_view import OutdatedViewError, cases_as_shown_to
from meibodesk.study.terms import Status
from meibodesk.workflows.importing.request import Import
from tests.study.records import delete_a_gland, rows_by_table
from tests.support.lab import (
    CLINICIAN,
    FIRST,
    LEAD,
    SECOND,
    add_case,
    assign_blind,
    editor_of,
    every_case,
    failures,
    picture_of,
    save,
    without_gland,
)

DECISIONS = {
    "approve": lambda editor: editor.approve(),
    "approve a layer": lambda editor: editor.approve([Layer.EYELID]),
    "send back": lambda editor: editor.send_back("No."),
    "submit": lambda editor: editor.submit(),
    "choose": lambda editor: editor.choose(editor.head.revision_id),
}


def versions_of(editor):
    return [editor.at(version.revision_id) for version in editor.versions]


def import_eyelid(study, **options):
    """Imports a mask of the first lid's eyelid, and returns the failures as one text."""
    mask = save(study.folder.parent / "eyelids" / "lid1.png", 255 * (picture_of() > 120).astype("uint8"))
    request = Import([study.folder.parent / "pictures"], LEAD, {Layer.EYELID: mask.parent}, **options)
    return " ".join(failures(study, request))


@pytest.mark.parametrize("decide", DECISIONS.values(), ids=DECISIONS)
def test_a_decision_on_a_stale_view_changes_nothing_and_shows_the_new_work(any_study, decide):
    add_case(any_study)
    lead = editor_of(any_study, LEAD)
    annotator = delete_a_gland(any_study, FIRST)
    annotator.submit()
    before = rows_by_table(any_study)
    with pytest.raises(OutdatedViewError, match=r"first has changed lid1.png.* first has submitted lid1.png"):
        decide(lead)
    assert rows_by_table(any_study) == before
    assert lead.annotation == annotator.annotation
    decide(lead)


def test_a_stale_submit_does_not_take_back_an_approval(study):
    add_case(study)
    annotator = delete_a_gland(study, FIRST)
    editor_of(study, LEAD).approve()
    with pytest.raises(OutdatedViewError, match="lead has approved"):
        annotator.submit()
    assert every_case(study)[0].status is Status.APPROVED


def test_ones_own_edits_and_other_peoples_comments_do_not_outdate_a_view(study):
    add_case(study)
    lead = delete_a_gland(study, LEAD)
    editor_of(study, FIRST).comment("Fine.", None)
    lead.approve()
    assert every_case(study)[0].status is Status.APPROVED


def test_work_from_ones_own_other_window_stays_in_view(study):
    add_case(study)
    stale = editor_of(study, FIRST)
    other_window = delete_a_gland(study, FIRST)
    stale.apply("Delete", without_gland(stale.annotation, 4))
    assert versions_of(editor_of(study, LEAD)) == [stale.annotation, other_window.annotation]


def test_a_stale_edit_hides_neither_an_import_nor_the_edit_under_it(study):
    add_case(study)
    stale = editor_of(study, SECOND)
    delete_a_gland(study, FIRST)
    assert import_eyelid(study) == ""
    imported = editor_of(study, LEAD).annotation
    stale.apply("Delete", without_gland(stale.annotation, 4))
    assert versions_of(editor_of(study, LEAD)) == [stale.annotation, imported]


def test_an_approving_import_sets_no_version_aside_and_ends_no_blind_reading(study):
    add_case(study)
    assign_blind(study, [1], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
    reader = delete_a_gland(study, FIRST)
    assert "awaits review" in import_eyelid(study, approve=True)
    lead = editor_of(study, LEAD)
    assert versions_of(lead) == [reader.annotation, lead.annotation]  # the import is the lead's own version
    assert editor_of(study, SECOND).blind


@pytest.mark.parametrize("submits", [False, True])
def test_an_import_approves_no_unreadable_area_that_the_lead_has_not_seen(study, submits):
    add_case(study)
    assert import_eyelid(study, approve=True) == ""
    editor = editor_of(study, FIRST)
    glare = Tracing.of(shapely.box(30, 30, 90, 90), Origin(Source.PERSON, FIRST.name))
    editor.apply("Glare", editor.annotation.with_layer(Layer.UNREADABLE, glare))
    if submits:
        editor.submit()
    before = editor_of(study, LEAD).view
    assert "awaits review" in import_eyelid(study, approve=True)
    assert editor_of(study, LEAD).view == before


def test_a_lead_who_reads_blind_cannot_set_the_other_reading_aside(study):
    add_case(study)
    assign_blind(study, [1], [LEAD.name, FIRST.name], BlindStart.PREDRAWING)
    with pytest.raises(MeiboDeskError, match="blind"):
        editor_of(study, LEAD).approve()


def test_a_detail_that_someone_has_just_set_is_shown_and_not_overwritten(study):
    add_case(study)
    stale = editor_of(study, LEAD)
    editor_of(study, CLINICIAN).set_details(clinician_grade=2)
    with pytest.raises(OutdatedViewError, match=r"grade by eye of lid1.png to 2"):
        stale.set_details(clinician_grade=1)
    assert stale.case.details.clinician_grade == 2
    stale.set_details(clinician_grade=1)
    assert stale.view.grades == {"clinician": 2, "lead": 1}


def test_a_rollback_from_a_stale_list_undoes_nothing(study):
    with study.writing() as db:
        for run in ("lids-a", "lids-b"):
            db.execute(schema.promotions.insert().values(task=Task.LIDS, run=run, rollback=False, author="deputy"))
    with pytest.raises(MeiboDeskError, match="lids-b current"):
        runs.roll_back(study, Task.LIDS, LEAD, seen=[None, "lids-a"])
    assert runs.roll_back(study, Task.LIDS, LEAD, seen=[None, "lids-a", "lids-b"]) == "lids-a"


def test_a_blind_reader_sees_the_same_whatever_the_other_has_done(any_study):
    def shown_to_second():
        with any_study.reading() as db:
            listed = cases_as_shown_to(db, every_case(any_study), SECOND)
        return editor_of(any_study, SECOND).view, listed

    add_case(any_study)
    assign_blind(any_study, [1], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
    before = shown_to_second()
    first = delete_a_gland(any_study, FIRST)
    first.apply("Ungradable", replace(first.annotation, ungradable="glare"))
    first.set_details(clinician_grade=3)
    first.comment("Mostly gone.", None)
    first.submit()
    with pytest.raises(MeiboDeskError, match="other readers would see"):
        first.set_details(excluded="blurred")
    assert shown_to_second() == before


def test_blind_readers_grade_each_for_themselves_and_the_chosen_version_brings_its_grade(any_study):
    add_case(any_study)
    assign_blind(any_study, [1], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
    for person, grade in ((FIRST, 1), (SECOND, 3)):
        delete_a_gland(any_study, person).set_details(clinician_grade=grade)
    assert [editor_of(any_study, person).case.details.clinician_grade for person in (FIRST, SECOND)] == [1, 3]
    assert every_case(any_study)[0].details.clinician_grade is None
    assert editor_of(any_study, CLINICIAN).view.grades == {}

    lead = editor_of(any_study, LEAD)
    assert lead.view.grades == {"first": 1, "second": 3}
    lead.choose(lead.versions[1].revision_id)
    assert every_case(any_study)[0].details.clinician_grade == 3
