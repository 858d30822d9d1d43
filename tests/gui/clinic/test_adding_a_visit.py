"""From a patient's pictures to their report, in the window."""

from datetime import date

import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QWindow
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from meibodesk.gui.core import preferences
from meibodesk.lids.terms import Eye
from meibodesk.workflows.clinic.arriving import watching
from meibodesk.workflows.clinic.visits import SITES
from tests.gui.user import JOB_TIMEOUT_MS, LEFT
from tests.support.lab import (
    CLINICIAN,
    LEAD,
    add_case,
    add_two_visits,
    every_case,
    picture_of,
    save,
    save_patients_lids,
)
from tests.support.pdf_text import text_of_pdf


class ActionCounter(QObject):
    """Counts what a person does: a drop, a click or a double click, Enter, and each run of typed characters."""

    def __init__(self):
        super().__init__()
        self.actions = []

    def eventFilter(self, target, event):
        if event.type() is QEvent.Type.Drop and target.isWidgetType():
            self.actions.append("drop")
        if not isinstance(target, QWindow):  # each event is offered to its window first, and only once
            return False
        if event.type() is QEvent.Type.MouseButtonPress:
            self.actions.append("click")
        elif event.type() is QEvent.Type.MouseButtonDblClick:
            self.actions[-2:] = ["double click"]
        elif event.type() is QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Return:
            self.actions.append("enter")
        elif event.type() is QEvent.Type.KeyPress and self.actions[-1:] != ["typing"]:
            self.actions.append("typing")
        return False


@pytest.fixture
def counted():
    counter = ActionCounter()
    QApplication.instance().installEventFilter(counter)
    yield counter.actions
    QApplication.instance().removeEventFilter(counter)


@pytest.fixture
def clinician(start, study):
    add_case(study, subject="Known", eye=Eye.RIGHT, visit_day=date(2024, 1, 5))
    user = start().opens(study, CLINICIAN)
    user.waits()
    return user


def clicks(widget, where=None, event=QTest.mouseClick):
    """Clicks through the widget's window, as a mouse does."""
    window = widget.window()
    event(window.windowHandle(), LEFT, pos=widget.mapTo(window, where or widget.rect().center()))


def waits_for_job(user):
    user.qtbot.waitUntil(lambda: user.window.jobs.busy, timeout=JOB_TIMEOUT_MS)


def waits_for_preview(user, dialog):
    user.qtbot.waitUntil(dialog.save_button.isEnabled, timeout=JOB_TIMEOUT_MS)


def waits_until_closed(user, dialog):
    user.qtbot.waitUntil(dialog.isHidden, timeout=JOB_TIMEOUT_MS)


def types_a_code(dialog):
    for key in ("P", "7", Qt.Key.Key_Return):
        QTest.keyClick(dialog.windowHandle(), key)


def picks_the_known(dialog):
    known = dialog.fields.known
    clicks(known.viewport(), known.visualRect(known.model().index(0, 0)).center(), QTest.mouseDClick)
    assert dialog.isVisible(), "the date is yet to be checked"
    QTest.keyClick(dialog.windowHandle(), Qt.Key.Key_Return)


@pytest.mark.parametrize(
    ("answer", "subject", "expected_actions"),
    [
        (types_a_code, "P7", ["drop", "typing", "enter", "click", "click"]),
        (picks_the_known, "Known", ["drop", "double click", "enter", "click", "click"]),
    ],
)
def test_a_saved_report_takes_five_actions(clinician, counted, tmp_path, answer, subject, expected_actions):
    user = clinician
    page = user.window.pages["visit"]
    save_patients_lids(tmp_path / "export")
    with user.answers(None, answer):
        user.drops(tmp_path / "export")
        waits_for_job(user)

    def saves(dialog):
        waits_for_preview(user, dialog)
        clicks(dialog.save_button)
        waits_until_closed(user, dialog)

    with user.answers(None, saves):
        clicks(page.report_button)  # while the lids are still being drawn
        user.waits()
    assert counted == expected_actions

    (report,) = preferences.reports_folder().iterdir()
    assert report.name.startswith(subject)
    text = " ".join(text_of_pdf(report))
    assert "Left eye, lower lid" in text
    assert ("Before and now" in text) == (subject == "Known")
    user.waits()
    assert list(page.lids.grid.views) == SITES
    assert page.lids.visit.day == date.today()

    assert not page.lids.shows_outlines
    user.presses("1", "1", "2")
    assert not page.lids.shows_outlines
    user.presses("2")
    assert page.lids.shows_outlines


def test_names_that_give_two_patients_are_pointed_out_and_cancelling_files_nothing(clinician, study, tmp_path):
    paths = [save(tmp_path / f"{code}_OD.png", picture_of()[:, shift:]) for shift, code in enumerate(["A1", "B2"], 1)]
    seen = []

    def looks(dialog):
        dialog.pattern.setCurrentText("{subject}_{eye}")
        seen.append((dialog.fields.subject.text(), dialog.caution.text()))
        dialog.files.item(0).setCheckState(Qt.CheckState.Unchecked)
        seen.append((dialog.fields.subject.text(), dialog.caution.text()))

    with clinician.answers("Cancel", looks):
        clinician.drops(*paths)
        clinician.waits()
    assert seen[0][0] == ""
    assert "several subjects: A1 and B2" in seen[0][1]
    assert seen[1] == ("B2", "")
    assert len(every_case(study)) == 1


def test_a_watched_folder_offers_new_pictures_and_files_them_only_when_told_whose(
    clinician, study, tmp_path, monkeypatch
):
    user = clinician
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0)
    bar = user.window.pages["visit"].watch_bar
    folder = save(tmp_path / "device" / "old.png", picture_of()[1:]).parent
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    user.window.commands["watch_folder"].trigger()
    user.qtbot.waitUntil(preferences.watch_ledger(study.marker.id).exists)
    save_patients_lids(tmp_path / "elsewhere")[0].replace(folder / "OD_upper.png")
    user.qtbot.waitUntil(lambda: bar.message.text() == "1 new picture: OD_upper.png.", timeout=10_000)
    assert len(every_case(study)) == 1

    with user.answers(None, types_a_code):
        user.pushes("Say whose")
        waits_for_job(user)
    user.waits()
    assert [case.details.subject for case in every_case(study)] == ["Known", "P7"]
    user.qtbot.wait(1200)
    assert bar.isHidden()


def test_a_typed_name_is_printed_and_stored_nowhere(clinician, study, tmp_path, monkeypatch):
    user = clinician
    printed = tmp_path / "printed.pdf"

    def print_to_file(dialog):
        dialog.printer().setOutputFileName(str(printed))
        return True

    monkeypatch.setattr(QPrintDialog, "exec", print_to_file)
    for button in ("Save", "Print"):

        def finishes(dialog, button=button):
            user.types(dialog.name, "Quixby Zoltan")
            waits_for_preview(user, dialog)
            if button == "Print":
                user.pushes("Print", dialog)
            else:
                clicks(dialog.save_button)
            waits_until_closed(user, dialog)

        with user.answers(None, finishes):
            user.pushes("Full record")
    (report,) = preferences.reports_folder().iterdir()
    assert "Quixby Zoltan" in text_of_pdf(report)[0]
    assert len(text_of_pdf(printed)) == 1
    user.window.close_study()
    stored = [path for path in tmp_path.parent.rglob("*") if path.is_file() and path.suffix in (".ini", ".log")]
    stored += [path for path in study.folder.rglob("*") if path.is_file()]
    assert not [path for path in stored if b"Quixby" in path.read_bytes()]


def test_the_lead_gives_the_clinics_name_logo_and_words(start, study, cli, tmp_path, monkeypatch):
    add_two_visits(study)
    user = start().opens(study, LEAD)
    user.presses("Ctrl+2")
    logo = save(tmp_path / "logo.png", picture_of())
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(logo), ""))

    def fill_letterhead(dialog):
        user.types(dialog.clinic, "Augenklinik Nord")
        user.pushes("Choose", dialog.logo)
        user.pushes("Choose", dialog.grades[2])

    def reword(dialog):
        dialog.fields["title"].setText("Ihre Liddrüsen")
        dialog.fields["grade"].setText("Grad")
        user.pushes("Save", dialog)
        assert dialog.isVisible()  # the sentence has lost its value
        dialog.fields["grade"].setText("Grad {grade}")

    for name, fill in (("letterhead", fill_letterhead), ("patient_sentences", reword)):
        with user.answers("Save", fill):
            user.window.commands[name].trigger()
    cli("report", study.folder, "--subject", "S", "--for", "patient", "--out", tmp_path / "report.pdf")
    first_page = text_of_pdf(tmp_path / "report.pdf")[0]
    assert all(text in first_page for text in ("Ihre Liddrüsen", "Augenklinik Nord", "Grad 3"))


def test_stopping_a_visit_never_turns_to_another_patient(clinician, study, tmp_path):
    with clinician.answers(None, types_a_code):
        clinician.drops(*save_patients_lids(tmp_path / "export"))
        waits_for_job(clinician)
    clinician.window.jobs.cancel()
    clinician.waits()
    clinician.presses("3")
    assert clinician.window.pages["visit"].title.text() != "Known"
    assert every_case(study)[0].details.clinician_grade is None
