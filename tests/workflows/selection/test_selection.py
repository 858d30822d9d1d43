"""Actions on many cases at once, and undoing each as one."""

from datetime import date

import pytest
import shapely

from meibodesk.errors import MeiboDeskError
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY
from meibodesk.lids.geometry.raster import Size, rasterise
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.study import schema, undoing
from meibodesk.study.assignments import BlindStart
from meibodesk.study.doubts import add_doubt
from meibodesk.study.people import sign_in
from meibodesk.study.terms import Status
from meibodesk.workflows.exporting.requests import Export
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Predraw
from meibodesk.workflows.selection import deciding, describing, outcome
from meibodesk.workflows.selection.dealing import Deal
from meibodesk.workflows.selection.redrawing import Redrawing
from tests.support.lab import (
    CLINICIAN,
    FIRST,
    LEAD,
    SECOND,
    STRIPS,
    add_case,
    add_generated,
    assign_blind,
    deal,
    editor_of,
    every_case,
    finish,
    lid_of,
    rows_of,
    save,
    without_gland,
)


def approve(study, seen=None, overrule=False):
    inspections = list(deciding.inspect_cases(study, seen or every_case(study)))
    return deciding.approve_cases(study, LEAD, inspections, overrule=overrule)


def correct_and_submit(study, person, case_id):
    editor = editor_of(study, person, case_id)
    editor.apply("Delete", without_gland(editor.annotation))
    editor.submit()


def states(study):
    with study.reading() as db:
        return undoing.states_of(db, [1, 2, 3])


@pytest.fixture
def three(any_study):
    """A submitted lid, a doubted one, and one that is approved and assigned."""
    for _ in range(3):
        add_case(any_study, subject="A")
    correct_and_submit(any_study, FIRST, 1)
    with any_study.writing() as db:
        add_doubt(db, db.execute(schema.progress.select().filter_by(case_id=2)).one().current_id, "It is dark.")
    editor_of(any_study, LEAD, 3).approve()
    deal(any_study, [3], Deal([SECOND.name]))
    return any_study


ACTIONS = {
    "approve": lambda study: approve(study, overrule=True),
    "send back": lambda study: deciding.send_back_cases(study, LEAD, every_case(study), "Again."),
    "deal": lambda study: deal(study, [1, 2, 3], Deal([FIRST.name, SECOND.name], share_read_twice=1)),
    "tag": lambda study: describing.tag_cases(study, LEAD, every_case(study), ["odd"]),
    "details": lambda study: describing.set_details(
        study, LEAD, every_case(study), {"subject": "B", "visit_day": date(2025, 1, 2), "device": "K5"}
    ),
    "remove": lambda study: describing.remove_selected(study, LEAD, every_case(study)),
}


@pytest.mark.parametrize("action", ACTIONS)
def test_one_undo_puts_every_row_back(three, action):
    before = states(three)
    done = ACTIONS[action](three)
    assert len(done.change.after) >= 2
    assert states(three) != before
    assert outcome.undo(three, done) == f"Undid: {done.title}."
    assert states(three) == before


def test_undo_leaves_alone_a_case_that_someone_has_worked_on_since(three):
    done = approve(three, overrule=True)
    correct_and_submit(three, SECOND, 1)
    editor_of(three, FIRST, 2).set_details(subject="C")
    assert outcome.undo(three, done).endswith("Left alone: 1 changed since.")
    second = every_case(three)[1]
    assert len(editor_of(three, LEAD, 1).annotation.glands) == 3
    assert (second.status, second.doubt, second.details.subject) == (Status.PREDRAWN, "It is dark.", "C")


def test_approving_many_stores_what_approving_each_would(three):
    def without_ids_and_times(state):
        varying = ("id", "made_at", "active_seconds")
        return {
            table: [{name: row[name] for name in row if name not in varying} for row in rows]
            for table, rows in state.work.items()
        }

    done = approve(three, overrule=True)
    together = states(three)
    outcome.undo(three, done)
    for case_id in (1, 2):
        editor_of(three, LEAD, case_id).approve()
    for case_id, state in states(three).items():
        assert without_ids_and_times(state) == without_ids_and_times(together[case_id])


def test_what_looks_wrong_or_is_unsettled_or_unseen_is_not_approved(study):
    add_case(study)
    add_case(study, lid_of([*STRIPS, shapely.box(385, 0, 399, 100)]))
    for _ in range(5):
        add_case(study)
    editor_of(study, FIRST, 3).comment("Is this right?", None)
    assign_blind(study, [4], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
    for editor in [editor_of(study, person, 5) for person in (FIRST, SECOND)]:
        editor.apply("Delete", without_gland(editor.annotation, len(editor.person.name) - 5))
    unfinished = editor_of(study, FIRST, 6)
    unfinished.apply("Delete", without_gland(unfinished.annotation))
    seen = every_case(study)
    inspections = list(deciding.inspect_cases(study, seen))
    correct_and_submit(study, FIRST, 7)  # after the check, and before the decision

    done = deciding.approve_cases(study, LEAD, inspections, overrule=False)
    assert inspections[1].concerns == ("Gland 6 reaches outside the eyelid.",)
    assert done.account == (
        "Approved 1 case. Left alone: 3 in which something looks wrong, 2 with versions to settle, "
        "1 changed by someone meanwhile."
    )
    assert set(approve(study, seen, overrule=True).change.after) == {2, 3, 6}


def test_details_never_replace_a_value_that_was_not_seen(three):
    seen = every_case(three)
    editor_of(three, FIRST, 1).set_details(subject="C")
    done = describing.set_details(three, LEAD, seen, {"subject": "B"})
    assert done.account == "Set the subject of 2 cases. Left alone: 1 changed by someone meanwhile."
    assert [case.details.subject for case in every_case(three)] == ["C", "B", "B"]


def test_a_tag_has_one_spelling_and_is_hidden_from_a_blind_reader(three):
    describing.tag_cases(three, LEAD, every_case(three)[:1], ["Severe"])
    describing.tag_cases(three, FIRST, every_case(three), ["severe", "dark"])
    describing.tag_cases(three, FIRST, every_case(three)[2:], [], taken_off=["dark"])
    assert [case.tags for case in every_case(three)] == [("dark", "Severe"), ("dark", "Severe"), ("Severe",)]
    assign_blind(three, [1], [FIRST.name, SECOND.name], BlindStart.EMPTY)
    assert editor_of(three, SECOND).case.tags == ()


@pytest.mark.parametrize("action", [deciding.send_back_cases, describing.remove_selected])
def test_an_annotator_cannot_decide_on_a_selection(three, action):
    reason = ["Again."] if action is deciding.send_back_cases else []
    with pytest.raises(MeiboDeskError, match="Only the lab lead"):
        action(three, FIRST, every_case(three), *reason)


def test_only_the_selected_cases_that_nobody_has_worked_on_are_drawn_again_and_that_is_undone(study):
    add_generated(study, 3, approve=False)
    correct_and_submit(study, FIRST, 1)
    before = every_case(study)
    redrawing = Redrawing(study, [1, 2])
    finish(study, redrawing.request)
    done = redrawing.outcome()
    assert done.account == "Drew 1 case again. Left alone: 1 that people have worked on."
    assert [now != old for now, old in zip(every_case(study), before, strict=True)] == [False, True, False]
    outcome.undo(study, done)
    assert every_case(study) == before


def test_a_selection_is_exported_without_the_rest(three, tmp_path):
    finish(three, Export(tmp_path / "out", case_ids=(1, 3)))
    assert [row["stem"] for row in rows_of(tmp_path / "out" / "images.csv")] == ["lid1", "lid3"]


def test_a_case_that_is_dealt_out_and_untouched_is_not_approved_unnoticed(study):
    add_case(study)
    deal(study, [1], Deal([FIRST.name]))
    (inspection,) = deciding.inspect_cases(study, every_case(study))
    assert inspection.concerns == (deciding.NOT_BEGUN,)


def test_cases_are_not_dealt_to_a_clinician(study):
    add_case(study)
    sign_in(study, CLINICIAN)
    with pytest.raises(MeiboDeskError, match="is a clinician"):
        deal(study, [1], Deal(["Clinician"]))


def test_an_untouched_import_is_approved_without_what_the_model_added(study, tmp_path):
    generated = generate_lid(0)
    picture = save(tmp_path / "lid.png", generated.pixels)
    eyelid = rasterise([generated.annotation.eyelid], Size(*generated.pixels.shape))
    mask = save(tmp_path / "eyelids" / "lid.png", eyelid.astype("uint8") * 255)
    finish(study, Import([picture], LEAD, {Layer.EYELID: mask.parent}))
    finish(study, Predraw())
    assert editor_of(study, LEAD).standing.text == "Imported outlines, not approved. The model drew the glands."

    (inspection,) = deciding.inspect_cases(study, every_case(study))
    assert not any("worked on" in concern for concern in inspection.concerns)
    approve(study, overrule=True)
    assert editor_of(study, LEAD).approved.keys() & set(ANATOMY) == {Layer.EYELID}
