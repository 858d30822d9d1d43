"""Correcting where a page is cut, and what the rest of a study makes of its lids."""

import cv2
import numpy as np
import pytest
import shapely

from meibodesk.errors import MeiboDeskError
from meibodesk.lids.pages import Box
from meibodesk.lids.terms import Eye, Lid
from meibodesk.plugins import Click, ClickAssistant
from meibodesk.study.folder import Study
from meibodesk.study.terms import Status
from meibodesk.study.upkeep import backups
from meibodesk.workflows.cases.queue import Queue
from meibodesk.workflows.cases.thumbnails import thumbnail
from meibodesk.workflows.clinic.visits import UNKNOWN_EYE, LidView, left_out_sentence, visits_of
from meibodesk.workflows.jobs.requests import Check, Move
from meibodesk.workflows.lids.cutting import cut_page
from meibodesk.workflows.lids.stored import case_pixels, case_result
from meibodesk.workflows.plugins.clicks import LoadedAssistant
from meibodesk.workflows.plugins.registry import registry
from tests.support.lab import (
    CLINICIAN,
    FIRST,
    LEAD,
    SIZE,
    STRIPS,
    add_case,
    editor_of,
    every_case,
    finish,
    without_gland,
)
from tests.support.pages import add_page, doubt, import_page


def stems_and_boxes(study):
    return {case.stem: case.page_box for case in every_case(study)}


def correct(study, case_id):
    editor = editor_of(study, FIRST, case_id)
    editor.apply("Delete", without_gland(editor.annotation))
    return editor.annotation


def test_the_first_lid_keeps_the_case_and_the_others_share_only_what_is_true_of_the_page(any_study):
    case_id, boxes = import_page(any_study, name="S_OD_upper.png")
    editor_of(any_study, LEAD).set_details(subject="S", clinician_grade=2, facts={"age": "40"})
    cut_page(any_study, case_id, boxes[::-1], LEAD)
    first, second = every_case(any_study)
    assert (first.id, first.stem, first.page_box) == (case_id, "S_OD_upper", boxes[0])
    assert (second.image, second.stem, second.page_box) == ("S_OD_upper.png", "S_OD_upper-2", boxes[1])
    assert (first.details.eye, first.details.lid, first.details.clinician_grade) == (None, None, 2)
    assert second.details.known() == {"subject": "S", "facts": {"age": "40"}}


def test_only_an_untouched_lid_whose_box_changes_is_left_to_be_drawn_again(study):
    ids, boxes = add_page(study, 3)
    corrected = correct(study, ids[1])
    narrower = [box._replace(right=box.right - 50) for box in boxes[:2]]
    assert cut_page(study, ids[0], [*narrower, boxes[2]], LEAD) == ids
    assert [case.status for case in every_case(study)] == [Status.NEW, Status.IN_PROGRESS, Status.PREDRAWN]
    kept = editor_of(study, FIRST, ids[1])
    assert kept.annotation == corrected
    assert kept.case.box.right == corrected.eyelid.bounds[2]  # its box hides none of the work


def test_a_removed_lid_comes_back_with_its_box(any_study):
    ids, boxes = add_page(any_study)
    cut_page(any_study, ids[0], boxes[:1], LEAD)
    assert stems_and_boxes(any_study) == {"page": boxes[0]}
    assert cut_page(any_study, ids[0], boxes, LEAD) == ids
    assert len(editor_of(any_study, LEAD, ids[1]).annotation.glands) == 4


def test_a_lid_that_is_dropped_while_someone_corrects_it_comes_back_with_their_work(study):
    ids, boxes = add_page(study)
    editor = editor_of(study, FIRST, ids[1])
    cut_page(study, ids[0], boxes[:1], LEAD)
    editor.apply("Delete", without_gland(editor.annotation))
    assert list(stems_and_boxes(study)) == ["page", "page-2"]


def test_a_cut_that_would_lose_work_or_cannot_be_made_changes_nothing(study):
    ids, boxes = add_page(study)
    correct(study, ids[1])
    before = every_case(study)
    with pytest.raises(MeiboDeskError, match=r"page-2\.png has someone's work"):
        cut_page(study, ids[0], boxes[:1], LEAD)
    with pytest.raises(MeiboDeskError, match="must lie on the picture"):
        cut_page(study, ids[0], [*boxes, Box(0, 0, 5000, 100)], LEAD)
    with pytest.raises(MeiboDeskError, match="Clinicians"):
        cut_page(study, ids[0], boxes, CLINICIAN)
    assert every_case(study) == before


def test_a_page_can_be_made_one_picture_again(study):
    ids, _ = add_page(study)
    assert cut_page(study, ids[1], [], LEAD) == ids[:1]
    assert stems_and_boxes(study) == {"page": None}


def test_a_further_lid_takes_no_other_files_stem_and_is_listed_with_its_page(study):
    case_id, boxes = import_page(study)
    add_case(study, name="page-2.png")
    cut_page(study, case_id, boxes, LEAD)
    assert [case.stem for case in Queue().arrange(every_case(study), LEAD)] == ["page", "page-3", "page-2"]


def test_a_page_is_whole_after_a_move_and_a_backup(study, server, tmp_path):
    ids, _ = add_page(study)
    doubt(study, ids[1])
    editor_of(study, LEAD).turn(1)
    before = every_case(study)
    finish(study, Move(server.new_database()))
    with Study.open(study.folder) as moved:
        list(backups.back_up(moved, tmp_path / "backup.zip"))
    list(backups.restore(tmp_path / "backup.zip", tmp_path / "restored"))
    with Study.open(tmp_path / "restored") as restored:
        assert every_case(restored) == before
        finish(restored, Check())


def test_the_thumbnail_and_the_visit_show_the_lids_own_box_as_it_is_turned(study):
    ids, _ = add_page(study)
    editor_of(study, LEAD, ids[1]).turn(1)
    upright, turned = every_case(study)
    shapes = [cv2.imdecode(np.frombuffer(thumbnail(study, case), np.uint8), 0).shape for case in (upright, turned)]
    assert shapes == [(115, 192), (192, 115)]

    view = LidView.of(study, turned)
    exported = case_result(study, turned, case_pixels(study, turned)).measures
    assert view.pixels.shape == SIZE[::-1]
    shown = view.results_by_region["All glands"].measures
    assert shown.mean("local_contrast") == pytest.approx(exported.mean("local_contrast"))
    assert view.results_by_region["Central glands"].measures.gland_count == 3


def test_the_lids_of_a_page_are_no_retakes_and_stand_under_no_eye_until_it_is_said(study):
    ids, _ = add_page(study, 4, subject="S")
    (visit,) = visits_of(every_case(study))
    assert [visit.takes[site][0].id for site in visit.grid_sites] == ids
    assert [visit.column_title(eye) for eye in Eye] == [UNKNOWN_EYE] * 2
    assert left_out_sentence(visit) == ""

    add_case(study, subject="S", eye=Eye.LEFT, lid=Lid.LOWER)
    (visit,) = visits_of(every_case(study))
    assert left_out_sentence(visit) == "Not shown, as their eye or lid is not known: page-4."


def test_a_click_adds_the_gland_of_the_lids_own_box(study):
    ids, (_, box) = add_page(study)
    editor = editor_of(study, LEAD, ids[1])
    missing = editor.annotation.glands[0].outline
    click = Click(editor.pixels, np.array(missing.centroid.coords[0]), without_gland(editor.annotation), None)
    found = LoadedAssistant(registry().find(ClickAssistant, None)).outline(click, box)
    assert missing.equals(shapely.affinity.translate(STRIPS[1], box.left, box.top))
    assert found.intersection(missing).area / found.union(missing).area > 0.6
