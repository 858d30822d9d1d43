"""A clinician uses the Visit page."""

from datetime import date
from xml.etree import ElementTree

import pytest
import shapely
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QPlainTextEdit

from meibodesk.layers import Layer
from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.measuring.extras import Extra
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study.assignments import BlindStart
from meibodesk.study.visit_records import visit_record
from meibodesk.workflows.clinic.editing import MAX_NOTE_LENGTH, enter_note
from meibodesk.workflows.clinic.follow_up import BY_POINTS_ALONE, NOT_ALIGNED
from meibodesk.workflows.clinic.overlays import COLOURINGS
from tests.gui.user import LEFT
from tests.support.lab import (
    CLINICIAN,
    FIRST,
    LEAD,
    SECOND,
    add_case,
    add_two_visits,
    assign_blind,
    every_case,
    lid_of,
    rows_of,
)

# Five glands that are 50, 80, 110, 140 and 170 pixels long.
UNEVEN_GLANDS = [shapely.box(x - 8, 30, x + 8, x / 2 + 40) for x in (80, 140, 200, 260, 320)]


@pytest.fixture
def clinician(start, study):
    """Gives a clinician at a visit that has two takes of the right upper lid, and one of the right lower lid."""
    visit = {"subject": "S", "visit_day": date(2025, 3, 25), "eye": Eye.RIGHT}
    add_case(study, lid_of(atrophy=shapely.box(20, 140, 380, 220)), **visit)
    add_case(study, derive_atrophy(lid_of(UNEVEN_GLANDS), Lid.UPPER), **visit)
    add_case(study, lid_of(atrophy=shapely.box(20, 20, 380, 40)), **visit, lid=Lid.LOWER)
    user = start().opens(study, CLINICIAN)
    user.waits()
    return user


def visit_page(user):
    return user.window.pages["visit"]


def pixels_of(widget):
    image = widget.grab().toImage()
    return bytes(image.constBits())


def test_a_clinician_sees_the_visit_chooses_a_retake_and_grades(clinician, study):
    lids = visit_page(clinician).lids
    right_upper = lids.grid.tiles[0]
    shown_cases = [tile.view.case.id if tile.view else None for tile in lids.grid.tiles]
    assert shown_cases == [2, None, 3, None]
    assert lids.grid.eye_headings[Eye.RIGHT].text().endswith("meiboscore 4 of 6")
    assert lids.standing.text() == "The model's outlines, not approved."

    clinician.chooses(right_upper.takes, "Take 1/2")
    assert lids.grid.eye_headings[Eye.RIGHT].text().endswith("meiboscore 3 of 6")
    clinician.pushes("3", right_upper)
    clinician.waits()
    assert every_case(study)[0].details.clinician_grade == 3
    assert right_upper.figures.text().startswith("Atrophy 40.0%: grade 2")
    assert lids.grid.eye_headings[Eye.RIGHT].text().endswith("meiboscore 4 of 6, one lid by eye")
    assert clinician.window.minimumSizeHint().width() <= 1366  # It fits a small laptop.


def test_subjects_are_listed_before_images_that_have_none_whatever_their_codes(start, study):
    add_case(study, name="alone.png")
    add_case(study, subject="(pilot) 1")
    add_case(study, subject="B")
    user = start().opens(study, CLINICIAN)
    user.waits()
    listed = visit_page(user).subjects.model()
    names = [listed.index(row, 0).data() for row in range(listed.rowCount())]
    assert names == ["(pilot) 1", "B", "(alone)"]


def test_every_overlay_changes_the_picture_and_the_legend_gives_the_range(clinician):
    lids = visit_page(clinician).lids
    lids.side.setCurrentWidget(lids.panel)
    legends = {}
    painted_legends = set()
    for title in ("Length", "Width", "Tortuosity", "Contrast", "Ghost", "Type", "Certainty"):
        clinician.chooses(lids.panel.colour_by, title)
        legends[title] = lids.legend.legend
        painted_legends.add(pixels_of(lids.legend))
    assert len(painted_legends) == len(COLOURINGS)
    assert [text for _, text in legends["Length"].entries if text] == ["50", "110", "170"]

    picture = lids.grid.tiles[0].picture
    painted_pictures = {pixels_of(picture)}
    for check_box in lids.panel.extras.values():
        QTest.keyClick(check_box, Qt.Key.Key_Space)
        painted_pictures.add(pixels_of(picture))
    assert len(painted_pictures) == 1 + len(Extra)


def test_a_gland_its_row_and_its_bar_are_linked(clinician):
    lids = visit_page(clinician).lids
    picture = lids.grid.tiles[0].picture
    histogram = lids.panel.histogram
    lids.side.setCurrentWidget(lids.panel)
    clinician.chooses(lids.panel.colour_by, "Length")
    QTest.mouseClick(picture, LEFT)
    clinician.waits()
    assert [tile.isVisible() for tile in lids.grid.tiles] == [True, False, False, False]

    on_second_gland = picture.view.map(QPointF(140, 60))
    QTest.mouseClick(picture, LEFT, pos=on_second_gland.toPoint())
    assert [index.row() for index in lids.panel.glands.selectionModel().selectedRows()] == [1]
    assert histogram.chart.rules[0].at == pytest.approx(80, abs=1)

    on_last_bar = histogram.on_screen(165, 0.5)
    QTest.mouseClick(histogram.viewport(), LEFT, pos=on_last_bar.toPoint())
    # The second gland may still be highlighted, as the pointer was last seen over it.
    highlighted = [mark.geometry for mark in picture.highlights if mark.geometry != UNEVEN_GLANDS[1]]
    assert highlighted == [UNEVEN_GLANDS[4]]


def test_figures_are_saved(clinician, tmp_path, monkeypatch):
    def save_as(name, button):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        clinician.pushes(button)

    save_as("lids.png", button="Save figure")
    save_as("lids.svg", button="Save figure")

    assert QImage(str(tmp_path / "lids.png")).width() > 1500
    assert "not approved" in "".join(ElementTree.parse(tmp_path / "lids.svg").getroot().itertext())


def grades(study):
    return [case.details.clinician_grade for case in every_case(study)]


def test_hidden_outlines_leave_nothing_of_the_models_answer(clinician):
    lids = visit_page(clinician).lids
    lids.side.setCurrentWidget(lids.panel)
    clinician.presses("O")
    shown = " ".join(label.text() for label in lids.findChildren(QLabel) if label.isVisible())
    assert not any(word in shown.lower() for word in ("atrophy", "meiboscore", "suggests"))
    assert not lids.panel.summary.isVisible()
    assert not visit_page(clinician).change.isEnabled()
    picture = lids.grid.tiles[0].picture
    assert not picture.scene.marks

    painted = {pixels_of(picture)}
    for key in ("L", "+"):
        clinician.presses(key)
        painted.add(pixels_of(picture))
    lids.bar.brightness.setValue(40)
    assert len({*painted, pixels_of(picture)}) == 4


def test_one_key_grades_each_lid_in_turn(clinician, study):
    clinician.presses("2", "0")
    assert grades(study) == [None, 2, 0]
    clinician.presses("A", "Del")
    assert grades(study) == [None, None, 0]


def test_a_warning_about_several_lids_is_said_once(start, study):
    for eye in Eye:
        add_case(study, derive_atrophy(lid_of(), Lid.LOWER), subject="S", eye=eye, lid=Lid.LOWER)
    user = start().opens(study, CLINICIAN)
    user.waits()
    bar = visit_page(user).lids.bar
    assert bar.badge.isVisible()
    assert bar.warnings.text().count("less dependable") == 1


def drags_lid(user, source, target):
    tiles = visit_page(user).lids.grid.tiles
    start, end = (
        tiles[each].picture.mapTo(user.window, tiles[each].picture.rect().center()) for each in (source, target)
    )
    handle = user.window.windowHandle()
    QTest.mousePress(handle, LEFT, pos=start)
    QTest.mouseMove(handle, end)
    QTest.mouseRelease(handle, LEFT, pos=end)


def places(study):
    return [f"{case.details.eye} {case.details.lid}" for case in every_case(study)]


def test_a_dragged_lid_takes_its_new_place_and_its_atrophy_follows(clinician, study):
    drags_lid(clinician, 0, 3)
    clinician.waits()
    assert places(study) == ["OD upper", "OS lower", "OD lower"]
    moved = visit_page(clinician).lids.grid.tiles[3].view
    assert moved.result.annotation.layers[Layer.ATROPHY].lid is Lid.LOWER

    with clinician.answers("Swap"):
        drags_lid(clinician, 3, 2)
    assert places(study) == ["OD upper", "OD lower", "OS lower"]


def test_the_sliders_fade_to_the_outlines_and_to_the_last_visit_which_takes_no_grade(start, study):
    add_two_visits(study)
    user = start().opens(study, CLINICIAN)
    user.waits()
    lids = visit_page(user).lids
    picture = lids.grid.focused.picture
    painted = set()
    for slider in (lids.sliders.outlines, lids.sliders.time):
        for value in (60, 30, 0):
            slider.setValue(value)
            painted.add(pixels_of(picture))
    assert len(painted) == 6
    assert picture.tag == "5 January 2024"

    user.presses("2")
    assert (grades(study), picture.tag) == ([None, None], "")
    user.presses("2")
    assert grades(study) == [None, 2]


def test_typed_measures_join_the_trend_and_the_tables_and_a_wrong_one_is_refused(start, study, cli, tmp_path):
    add_two_visits(study)
    user = start().opens(study, CLINICIAN)
    user.waits()
    page = visit_page(user)
    notes = page.lids.notes
    user.types(notes.fields["Schirmer (mm) OD"].box, "80")
    user.presses("Return")
    assert "is not from 0 to 35 mm" in notes.fault.text()
    user.types(notes.fields["Schirmer (mm) OD"].box, "7,5")
    user.chooses(page.visit, "5 January 2024")
    assert notes.fields["Schirmer (mm) OD"].box.text() == ""
    user.types(notes.fields["Schirmer (mm) OD"].box, "12")
    user.presses("Return")
    assert grades(study) == [None, None]

    change = open_change_tab(user)
    user.chooses(change.measure, "Schirmer (mm), typed")
    assert [list(series.y) for series in change.trend.chart.series] == [[12, 7.5]]
    cli("export", study.folder, "--format", "tables", "--out", tmp_path / "out")
    assert [row["Schirmer (mm)"] for row in rows_of(tmp_path / "out" / "lids.csv")] == ["12", "7.5"]


def test_a_note_is_kept_on_closing_and_beside_what_someone_else_wrote(clinician, study):
    lids = visit_page(clinician).lids
    enter_note(study, lids.visit, "Theirs.", seen="")
    QTest.keyClicks(lids.notes.note, "Mine.")
    clinician.window.close_study()
    with study.reading() as db:
        assert visit_record(db, "S", date(2025, 3, 25)).note == "Theirs.\nMine."


def test_a_visit_goes_to_another_subject_with_its_note(clinician, study):
    page = visit_page(clinician)
    QTest.keyClicks(page.lids.notes.note, "A note.")
    with clinician.answers("Change", lambda dialog: clinician.types(dialog.fields.subject, "T")):
        clinician.window.commands["refile_visit"].trigger()
    clinician.waits()
    assert {case.details.subject for case in every_case(study)} == {"T"}
    assert (page.title.text(), page.lids.notes.note.toPlainText()) == ("T", "A note.")


def test_joining_another_visit_takes_a_second_press_and_only_the_ticked_pictures_move(clinician, study):
    add_case(study, subject="T", visit_day=date(2025, 3, 25))
    clinician.desk.refresh()
    clinician.waits()
    QTest.keyClicks(visit_page(clinician).lids.notes.note, "Of S.")

    def fill(dialog):
        dialog.pictures.item(0).setCheckState(Qt.CheckState.Unchecked)
        clinician.types(dialog.fields.subject, "t")
        clinician.pushes("Change", dialog)
        assert dialog.isVisible()

    with clinician.answers("Change", fill):
        clinician.window.commands["refile_visit"].trigger()
    assert [case.details.subject for case in every_case(study)] == ["S", "T", "T", "T"]
    with study.reading() as db:
        assert [visit_record(db, code, date(2025, 3, 25)).note for code in "ST"] == ["Of S.", ""]


def test_a_visit_opens_at_its_first_ungraded_lid(start, study):
    for eye in Eye:
        add_case(study, subject="S", eye=eye, clinician_grade=2 if eye is Eye.RIGHT else None)
    user = start().opens(study, CLINICIAN)
    user.waits()
    user.presses("0")
    assert grades(study) == [2, 0]


def test_a_note_that_cannot_be_stored_is_shown_before_the_study_closes(clinician):
    visit_page(clinician).lids.notes.note.setPlainText("x" * (MAX_NOTE_LENGTH + 1))
    shown = []
    with clinician.answers("Close", lambda dialog: shown.append(dialog.findChild(QPlainTextEdit).toPlainText())):
        clinician.window.close_study()
    assert len(shown[0]) == MAX_NOTE_LENGTH + 1


def test_the_lead_adds_a_measure(start, study):
    add_two_visits(study)
    user = start().opens(study, LEAD)
    user.presses("Ctrl+2")
    user.waits()

    def fill(dialog):
        for field, text in zip(dialog.rows[-1], ["Osmolarity", "mOsm/L", "250", "400"], strict=False):
            user.types(field, text)

    with user.answers("Save", fill):
        user.window.commands["visit_measures"].trigger()
    assert "Osmolarity (mOsm/L)" in visit_page(user).lids.notes.fields


def open_change_tab(user):
    page = visit_page(user)
    page.tabs.setCurrentWidget(page.change)
    user.waits()
    return page.change


def test_change_over_time_in_each_view_with_a_treatment(start, study):
    add_two_visits(study)
    user = start().opens(study, CLINICIAN)
    change = open_change_tab(user)
    assert "2 lost and 1 shortened" in change.verdict.text()
    assert "or more)" in change.changes.item(0, 5).text()
    (plotted,) = change.trend.chart.series
    assert [change.changes.item(0, column).text() for column in (1, 2)] == [f"{value:.1f}" for value in plotted.y]

    user.chooses(change.mode, "Flicker")
    first_tag = change.left_picture.tag
    user.qtbot.waitUntil(lambda: change.left_picture.tag != first_tag)
    user.chooses(change.mode, "Difference")
    assert change.left_picture.tag.startswith("Dark")

    def add_treatment(dialog):
        QTest.keyClicks(dialog.day, "1 June 2024")
        QTest.keyClicks(dialog.name, "{warm} compress")
        user.pushes("Add", dialog)

    with user.answers("Close", add_treatment):
        user.pushes("Treatments")
    user.waits()
    (rule,) = change.trend.chart.rules
    assert rule.at == date(2024, 6, 1).toordinal()
    assert rule.text == "{warm} compress"


def test_flicker_never_lays_one_visits_outlines_over_a_picture_that_does_not_align(start, study):
    add_two_visits(study)
    add_case(study, subject="S", eye=Eye.RIGHT, visit_day=date(2026, 1, 1))  # It is another lid altogether.
    user = start().opens(study, CLINICIAN)
    change = open_change_tab(user)
    assert change.verdict.text() == NOT_ALIGNED
    user.chooses(change.mode, "Flicker")
    assert change.left_picture.scene.marks == []


def test_clicked_points_align_two_visits_are_kept_and_alone_never_show_a_loss(start, study):
    add_two_visits(study)
    add_case(study, subject="S", eye=Eye.RIGHT, visit_day=date(2026, 1, 1))  # It is another lid altogether.
    user = start().opens(study, CLINICIAN)
    change = open_change_tab(user)

    def click_three_pairs(dialog):
        for x, y in ((0.3, 0.45), (0.7, 0.45), (0.5, 0.6)):
            for picture in dialog.pictures:
                QTest.mouseClick(picture, LEFT, pos=QPointF(x * picture.width(), y * picture.height()).toPoint())

    with user.answers("Align", click_three_pairs):
        user.pushes("Match points")
    user.waits()
    assert change.verdict.text() == BY_POINTS_ALONE
    assert not any(mark.dashed for mark in change.right_picture.scene.marks)

    with user.answers("Align", lambda dialog: user.pushes("Clear", dialog)):
        user.pushes("Match points")
    user.waits()
    assert change.verdict.text() == NOT_ALIGNED


def test_blind_work_is_not_shown_on_the_visit_page(start, study):
    add_case(study)
    assign_blind(study, [1], [FIRST.name, SECOND.name], BlindStart.EMPTY)
    user = start().opens(study, FIRST)
    user.presses("Ctrl+2")
    user.waits()
    page = visit_page(user)
    assert page.isVisible()
    assert [tile.view for tile in page.lids.grid.tiles] == [None, None, None, None]
