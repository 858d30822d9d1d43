"""Doubts, turning, drawing again and cutting a page, with a mouse and a keyboard."""

import numpy as np
import pytest
import shapely
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from meibodesk.gui.clinic.lids_view import LidsView
from meibodesk.gui.cohorts.cohort_page import CohortPage
from meibodesk.layers import Layer, Origin, Source
from meibodesk.lids.annotation import Annotation, Tracing
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study.terms import Status
from tests.gui.user import JOB_TIMEOUT_MS, LEFT
from tests.support.lab import CLINICIAN, LEAD, add_case, editor_of, every_case, picture_of, without_gland
from tests.support.pages import DOUBT, add_page, doubt


def test_a_doubt_is_shown_in_place_of_the_grade_until_the_drawing_looks_right(start, study):
    doubt(study, add_case(study))
    user = start().opens(study, LEAD)
    rows = user.page.cases.rows
    assert DOUBT in user.lids.doubt.text.text()
    assert DOUBT in rows.index(0).data(Qt.ItemDataRole.ToolTipRole)
    assert (user.reads("Meiboscore"), user.reads("Glands")) == ("?", "5")
    user.chooses(user.page.cases.bar.filter, "Doubted")
    assert rows.ids == [1]
    user.presses("Ctrl+3")
    user.waits()
    assert "1 of the drawings is doubted." in user.window.findChild(CohortPage).scope.text()

    user.presses("Ctrl+1")
    user.pushes("Looks right")
    assert user.reads("Meiboscore") == "0"
    assert every_case(study)[0].doubt == ""


def test_a_dark_picture_opens_well_exposed_and_is_measured_as_it_is(start, study):
    add_case(study, pixels=picture_of() // 10)
    user = start().opens(study, LEAD)
    assert user.sees((50, 100)).lightness() > 100
    assert user.reads("Mean contrast") == "6.0"


@pytest.mark.parametrize(("keys", "quarter_turns"), [(",", 1), ("..", 2), (".", 3)])
def test_tools_work_on_a_turned_lid_of_a_page(start, study, keys, quarter_turns):
    ids, (_, box) = add_page(study)
    user = start().opens(study, LEAD)
    user.presses("D", *keys)
    user.qtbot.wait(5)
    assert every_case(study)[1].quarter_turns == quarter_turns

    def at(x, y):
        return box.left + x, box.top + y

    rightward = user.on_window(at(300, 100)) - user.on_window(at(100, 100))
    assert tuple(np.sign(rightward.toTuple())) == {1: (0, -1), 2: (-1, 0), 3: (0, 1)}[quarter_turns]

    user.presses("X")
    user.clicks(at(140, 100))
    assert len(user.glands) == 3
    user.presses("C")
    user.drags(at(180, 100), at(220, 100))
    assert len(user.glands) == 4
    user.presses("E")
    user.clicks(at(140, 100))
    assert user.glands[-1].outline.contains(shapely.Point(at(140, 60)))
    assert len(editor_of(study, LEAD, ids[0]).annotation.glands) == 5


def test_a_turn_changes_no_figure_until_that_way_is_said_to_be_up(user):
    user.presses(",")
    assert user.reads("Central glands") == "3"
    user.pushes("This way is up")
    assert user.reads("Central glands") == "5"
    user.presses("Ctrl+Z")
    assert user.reads("Central glands") == "3"


def test_a_lasso_draws_a_missed_lid_and_the_slider_its_glands_and_neither_loses_work(start, study):
    generated = generate_lid(9003, Lid.UPPER, loss=0.1)
    add_case(study, Annotation({Layer.EYELID: Tracing(Origin(Source.MODEL, "test model"))}), generated.pixels)
    user = start().opens(study, LEAD)
    redrawer = user.lids.lid.redrawer
    true_eyelid = generated.annotation.eyelid
    lasso = np.array(true_eyelid.convex_hull.buffer(25).simplify(15).exterior.coords)

    def waits_for_model():
        user.qtbot.waitUntil(lambda: not redrawer.activity, timeout=JOB_TIMEOUT_MS)

    user.pushes("Lasso the lid", user.lids.doubt)
    user.drags(*lasso)
    waits_for_model()
    drawn = user.desk.annotation
    assert drawn.eyelid.intersection(true_eyelid).area / drawn.eyelid.union(true_eyelid).area > 0.7
    assert len(drawn.glands) > 10

    largest = max(drawn.glands, key=lambda gland: gland.outline.area)
    user.points_at(largest.outline.representative_point().coords[0])
    user.presses("G")
    corrected = user.desk.annotation
    assert corrected != drawn
    user.presses("]", "]")
    waits_for_model()
    assert user.lids.bars.gland_size.slider.value() == 2
    assert user.desk.annotation.eyelid == drawn.eyelid
    assert user.glands != corrected.glands
    assert corrected.find([largest.id]) == user.desk.annotation.find([largest.id])
    assert "Kept 1 gland" in user.told
    user.presses("Ctrl+Z", "Ctrl+Z")
    assert user.desk.annotation == corrected
    assert user.lids.bars.gland_size.slider.value() == 0

    with user.answers("Cancel"):
        user.drags(*lasso)
    assert not redrawer.activity
    with user.answers("Draw again"):
        user.drags(*lasso)
    waits_for_model()
    assert not user.desk.annotation.find([largest.id])
    user.presses("Ctrl+Z")
    assert user.desk.annotation == corrected


def drag_on(page, start, end):
    first, last = (page.view.map(QPointF(*point)).toPoint() for point in (start, end))
    QTest.mousePress(page, LEFT, pos=first)
    QTest.mouseMove(page, last)
    QTest.mouseRelease(page, LEFT, pos=last)


def test_boxes_are_resized_removed_and_added_and_then_drawn(start, study, monkeypatch):
    ids, boxes = add_page(study, 3)
    user = start().opens(study, LEAD)
    started = []
    monkeypatch.setattr(user.desk.jobs, "start", lambda _, request: started.append(request))

    def recut(dialog):
        page = dialog.page
        assert page.boxes == boxes
        drag_on(page, (boxes[0].left, 200), (boxes[0].left + 30, 200))
        inside_second = (boxes[1].left + 99, 200)
        drag_on(page, inside_second, inside_second)
        QTest.keyClick(page, Qt.Key.Key_Delete)
        drag_on(page, (700, 400), (900, 550))

    with user.answers("Save", recut):
        user.pushes("Show the page")
    resized, kept, added = every_case(study)
    assert resized.box.left == pytest.approx(boxes[0].left + 30, abs=2)
    assert (kept.id, kept.box, kept.status) == (ids[2], boxes[2], Status.PREDRAWN)
    assert added.box == pytest.approx((700, 400, 900, 550), abs=2)
    assert user.page.cases.rows.ids == [resized.id, kept.id, added.id]
    assert [request.first for request in started] == [resized.id]


def test_the_box_of_a_corrected_lid_cannot_be_removed(start, study):
    ids, boxes = add_page(study)
    editor = editor_of(study, LEAD, ids[0])
    editor.apply("Delete", without_gland(editor.annotation))
    user = start().opens(study, LEAD)

    def remove_and_save(dialog):
        user.pushes("Remove the box", dialog)
        user.pushes("Save", dialog)
        assert dialog.isVisible()

    with user.answers("Cancel", remove_and_save):
        user.pushes("Show the page")
    assert [case.box for case in every_case(study)] == boxes


def test_a_cut_lid_asks_for_its_eye_and_says_whose_word_the_lid_is(start, study):
    add_page(study)
    user = start().opens(study, LEAD)
    bar = user.lids.page_bar
    assert bar.text.text() == "Cut from a page. Say which eye it is. The model takes it for the upper lid."
    user.chooses(bar.eye, "Left eye (OS)")
    user.chooses(bar.lid, "Lower lid")
    assert bar.text.text() == "Cut from a page."
    assert [(case.details.eye, case.details.lid) for case in every_case(study)] == [
        (Eye.LEFT, Lid.LOWER),
        (None, Lid.UPPER),
    ]


def test_a_clinician_places_a_pages_lids_and_settles_a_doubt_on_the_visit_page(start, study):
    ids, _ = add_page(study, 4, subject="S")
    doubt(study, ids[0])
    user = start().opens(study, CLINICIAN)
    user.presses("Ctrl+2")
    user.waits()
    lids = user.window.findChild(LidsView).grid
    first = lids.tiles[0]
    assert [tile.view.case.id for tile in lids.tiles] == ids
    assert first.doubt.toolTip() == DOUBT
    assert "Atrophy" not in first.figures.text()

    for tile in (first, lids.tiles[2]):
        user.pushes("Right eye", tile)
        user.waits()
    headings = [heading.text() for heading in lids.eye_headings.values()]
    assert headings == ["Right eye (OD): no sum while a lid is doubted", "Eye not known"]
    user.pushes("Looks right", first)
    user.waits()
    assert first.figures.text().startswith("Atrophy 0.0%: grade 0")
    assert lids.eye_headings[Eye.RIGHT].text() == "Right eye (OD): meiboscore 0 of 6"
