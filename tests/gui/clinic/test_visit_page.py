"""A clinician uses the Visit page."""

from datetime import date
from xml.etree import ElementTree

import pytest
import shapely
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from meibodesk.lids.atrophy.rule import derive_atrophy
from meibodesk.lids.measuring.extras import Extra
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study.assignments import BlindStart
from meibodesk.workflows.clinic.follow_up import BY_POINTS_ALONE, NOT_ALIGNED
from meibodesk.workflows.clinic.overlays import COLOURINGS
from tests.gui.user import LEFT
from tests.support.lab import CLINICIAN, FIRST, SECOND, add_case, add_two_visits, assign_blind, every_case, lid_of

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
    right_upper = lids.tiles[0]
    shown_cases = [tile.view.case.id if tile.view else None for tile in lids.tiles]
    assert shown_cases == [2, None, 3, None]
    assert lids.eye_headings[Eye.RIGHT].text().endswith("meiboscore 4 of 6")
    assert right_upper.standing.text() == "The model's outlines, not approved."

    clinician.chooses(right_upper.takes, "Take 1 of 2")
    assert lids.eye_headings[Eye.RIGHT].text().endswith("meiboscore 3 of 6")
    clinician.chooses(right_upper.grade, "By eye: 3")
    assert every_case(study)[0].details.clinician_grade == 3
    assert right_upper.figures.text().startswith("Grade 3 by eye\nMeiboscore 2")
    assert lids.eye_headings[Eye.RIGHT].text().endswith("meiboscore 4 of 6, one lid by eye")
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
    legends = {}
    painted_legends = set()
    for title in ("Length", "Width", "Tortuosity", "Contrast", "Ghost", "Type", "Certainty"):
        clinician.chooses(lids.colour_by, title)
        legends[title] = lids.legend.legend
        painted_legends.add(pixels_of(lids.legend))
    assert len(painted_legends) == len(COLOURINGS)
    assert [text for _, text in legends["Length"].entries if text] == ["50", "110", "170"]

    picture = lids.tiles[0].picture
    painted_pictures = {pixels_of(picture)}
    for check_box in lids.extras.values():
        QTest.keyClick(check_box, Qt.Key.Key_Space)
        painted_pictures.add(pixels_of(picture))
    assert len(painted_pictures) == 1 + len(Extra)


def test_a_gland_its_row_and_its_bar_are_linked(clinician):
    lids = visit_page(clinician).lids
    picture = lids.tiles[0].picture
    histogram = lids.panel.histogram
    clinician.chooses(lids.colour_by, "Length")

    on_second_gland = picture.view.map(QPointF(140, 60))
    QTest.mouseClick(picture, LEFT, pos=on_second_gland.toPoint())
    assert [index.row() for index in lids.panel.glands.selectionModel().selectedRows()] == [1]
    assert histogram.chart.rules[0].at == pytest.approx(80, abs=1)

    on_last_bar = histogram.on_screen(165, 0.5)
    QTest.mouseClick(histogram.viewport(), LEFT, pos=on_last_bar.toPoint())
    # The second gland may still be highlighted, as the pointer was last seen over it.
    highlighted = [mark.geometry for mark in picture.highlights if mark.geometry != UNEVEN_GLANDS[1]]
    assert highlighted == [UNEVEN_GLANDS[4]]


def test_figures_and_the_report_are_saved(clinician, tmp_path, monkeypatch):
    def save_as(name, button):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        clinician.pushes(button)

    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    save_as("lids.png", button="Save figure")
    save_as("lids.svg", button="Save figure")
    save_as("report.pdf", button="Report")
    clinician.waits()

    assert QImage(str(tmp_path / "lids.png")).width() > 1500
    assert "not approved" in "".join(ElementTree.parse(tmp_path / "lids.svg").getroot().itertext())
    assert opened == [(tmp_path / "report.pdf").as_posix()]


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
    assert [tile.view for tile in page.lids.tiles] == [None, None, None, None]
