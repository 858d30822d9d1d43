"""Storing edits, working side by side or blind, and approving, on both databases."""

import numpy as np
import pytest
import sqlalchemy as sql

from meibodesk.errors import MeiboDeskError
from meibodesk.layers import Layer
from meibodesk.study.assignments import BlindStart
from meibodesk.study.folder import Study
from meibodesk.study.terms import Status
from meibodesk.workflows.cases.outbox import Outbox
from meibodesk.workflows.lids.editing import LidEditor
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
    without_gland,
)
from tests.support.random_edits import random_edit


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_are_stored_exactly_and_undo_back_to_the_start_after_a_restart(any_study, seed):
    rng = np.random.default_rng(seed)
    editor = editor_of(any_study, FIRST, add_case(any_study))
    states = [editor.annotation]
    for _ in range(30):
        if editor.apply("Edit", random_edit(rng, editor.annotation)):
            states.append(editor.annotation)

    for state in reversed(states):
        editor = editor_of(any_study, FIRST)  # a new editor knows only what was stored
        assert editor.annotation == state
        editor.undo()
    assert every_case(any_study)[0].status is Status.PREDRAWN
    editor_of(any_study, FIRST).redo()
    assert editor_of(any_study, FIRST).annotation == states[1]


def test_a_shape_is_stored_once_however_many_revisions_hold_it(any_study):
    add_case(any_study)
    shapes = rows_by_table(any_study)["shapes"]
    delete_a_gland(any_study, FIRST)
    assert rows_by_table(any_study)["shapes"] == shapes


def test_two_people_saving_one_case_both_keep_their_work(any_study):
    add_case(any_study)
    first = editor_of(any_study, FIRST)
    second = editor_of(any_study, SECOND)
    first.apply("Delete", without_gland(first.annotation, 0))
    second.apply("Delete", without_gland(second.annotation, 4))
    for editor, other_person in ((first, SECOND), (second, FIRST)):
        reopened = editor_of(any_study, editor.person)
        assert reopened.annotation == editor.annotation
        assert [rival.author for rival in reopened.rivals] == [other_person.name]

    editor_of(any_study, LEAD).choose(first.head.revision_id)
    assert editor_of(any_study, SECOND).annotation == first.annotation


def test_taking_turns_is_no_conflict(any_study):
    add_case(any_study)
    for person in (FIRST, SECOND, FIRST):
        assert delete_a_gland(any_study, person).rivals == []
    assert len(editor_of(any_study, LEAD).annotation.glands) == 2


def test_blind_from_empty_shows_neither_the_model_nor_the_other_person(any_study):
    case_id = add_case(any_study)
    annotation = editor_of(any_study, LEAD).annotation
    assign_blind(any_study, [case_id], [FIRST.name, SECOND.name], BlindStart.EMPTY)
    editor_of(any_study, FIRST).apply("Draw", annotation)

    second = editor_of(any_study, SECOND)
    assert second.annotation.layers == {}
    assert second.predrawing is None
    assert second.visible_history == []
    assert second.rivals == []


def test_layers_are_approved_one_by_one_and_only_by_the_lead(any_study):
    add_case(any_study)
    with pytest.raises(MeiboDeskError, match="Only the lab lead"):
        editor_of(any_study, FIRST).approve()
    with pytest.raises(MeiboDeskError, match="Clinicians"):
        delete_a_gland(any_study, CLINICIAN)
    editor_of(any_study, LEAD).approve([Layer.EYELID])
    assert every_case(any_study)[0].status is Status.PARTLY_APPROVED


@pytest.mark.parametrize(
    ("pragma", "cause"), [("query_only = ON", "read-only"), ("max_page_count = 1", "disk is full")]
)
def test_edits_that_cannot_be_written_are_kept_and_saved_after_a_restart(study, pragma, cause):
    rng = np.random.default_rng(0)
    outbox = Outbox(study)
    editor = LidEditor(study, add_case(study), FIRST, outbox)
    sql.event.listen(study.engine, "connect", lambda connection, _: connection.execute(f"PRAGMA {pragma}"))
    while outbox.waiting < 3:
        editor.apply("Edit", random_edit(rng, editor.annotation))
    assert cause in str(outbox.last_error)

    with Study.open(study.folder) as reopened:
        Outbox(reopened).retry()
        assert editor_of(reopened, FIRST).annotation == editor.annotation
