"""Measures the clinician's pages: `python -m benchmarks.clinic [visit|speed|grades...]`, on a display.

`visit` times the way from a dropped patient to their saved report.
`speed` times a report and the switching of overlays, on a real subject. `grades` finds what predicts MGD-1K's grades.
"""

import sys
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog

from benchmarks.common import MGD1K, graded_lids, labelled, report, run_command, scratch_study
from benchmarks.window_driver import open_window, pause, timed, use_own_settings, wait_until
from meibodesk.formats.json_files import read_json
from meibodesk.gui.clinic.arriving.whose_dialog import WhoseDialog
from meibodesk.gui.clinic.reports.preview import ReportDialog
from meibodesk.gui.clinic.visit_page import VisitPage
from meibodesk.gui.core import preferences
from meibodesk.gui.shell.main_window import MainWindow
from meibodesk.study.folder import Study
from meibodesk.workflows.clinic.overlays import COLOURINGS
from meibodesk.workflows.cohorts.findings import Findings
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Predraw, Rank
from meibodesk.workflows.lids.drawing import Drawer
from tests.support.lab import LEAD, add_case, finish

SUBJECT_WITH_FOUR_LIDS = "1112"  # of MGD-1K's validation split
VISIT_YEARS = (2023, 2024, 2025)
REPORT_RUNS = 5
SECONDS_BETWEEN_PATIENTS = 15
PATIENTS = [
    ("as the window opens", "val", SUBJECT_WITH_FOUR_LIDS, "A", date(2025, 1, 1)),
    ("a new patient", "train", "1096", "B", date(2025, 1, 1)),
    ("a new patient", "train", "1207", "C", date(2025, 1, 1)),
    ("a returning patient", "train", "1071", "C", date(2025, 7, 1)),
]

Shown = TypeVar("Shown", bound=QDialog)


def add_visits(study: Study) -> None:
    """Adds the subject S, who has the same four real lids at each visit."""
    drawer = Drawer.load("cpu", chosen=None)
    for row in graded_lids("val"):
        if row["subject"] != SUBJECT_WITH_FOUR_LIDS:
            continue
        pixels, _ = labelled("val", row["image"])
        for year in VISIT_YEARS:
            annotation = drawer.draw(pixels).annotation
            add_case(study, annotation, pixels, subject="S", eye=row["eye"], lid=row["lid"], visit_day=date(year, 1, 1))


def time_report(study: Study) -> None:
    command = ("report", study.folder, "--subject", "S", "--out", study.folder / "r.pdf")
    seconds = [run_command(*command).seconds for _ in range(REPORT_RUNS)]
    report("Seconds for a report, start-up included", np.median(seconds), at_most=3)


def time_overlays(study: Study) -> None:
    """Times each colouring of the Visit page's lids, and each extra overlay as it is switched on and off."""
    window = open_window(study.folder)
    window.commands["page.visit"].trigger()
    pause(3000)
    page = window.pages["visit"]
    assert isinstance(page, VisitPage)
    lids = page.lids.panel

    milliseconds = []
    for title in COLOURINGS:
        lids.colour_by.setCurrentText(title)
        milliseconds.append(timed(lids.colour_by.activated.emit, 0))
    for check_box in lids.extras.values():
        milliseconds.append(timed(check_box.toggle))
        milliseconds.append(timed(check_box.toggle))
    report("Overlay switch on four lids (ms), median", np.median(milliseconds))
    report("Overlay switch on four lids (ms), slowest", max(milliseconds), at_most=50)
    window.close()


def speed(study: Study) -> None:
    add_visits(study)
    time_report(study)
    time_overlays(study)


def when_dialog_opens(kind: type[Shown], answer: Callable[[Shown], bool]) -> None:
    """Keeps calling `answer` with the modal dialog of this kind, until it says that it is done."""

    def look() -> None:
        dialog = QApplication.activeModalWidget()
        if not (isinstance(dialog, kind) and answer(dialog)):
            QTimer.singleShot(5, look)

    look()


def seconds_to_report(window: MainWindow, paths: list[Path], subject: str, day: date) -> float:
    """Times a user who answers at once. A person's typing would hide a part of the wait."""

    def say_whose(dialog: WhoseDialog) -> bool:
        dialog.fields.subject.setText(subject)
        dialog.fields.day.setText(str(day))
        dialog.accept()
        return True

    def save(dialog: ReportDialog) -> bool:
        is_previewed = dialog.save_button.isEnabled()
        dialog.save_button.click()
        return is_previewed

    saved = preferences.reports_folder() / f"{subject} {day} patient.pdf"
    when_dialog_opens(WhoseDialog, say_whose)
    when_dialog_opens(ReportDialog, save)
    started = time.perf_counter()
    window.open_desk.visit_dropped.emit(paths)
    wait_until(lambda: window.jobs.busy)
    window.commands["patient_report"].trigger()
    wait_until(saved.exists)
    return time.perf_counter() - started


def visit(study: Study) -> None:
    """Adds real patients one after another, the first of them the moment that the window opens. The last two are one."""
    window = open_window(study.folder)
    window.commands["page.visit"].trigger()
    for title, split, code, subject, day in PATIENTS:
        paths = [MGD1K / split / "images" / row["image"] for row in graded_lids(split) if row["subject"] == code]
        seconds = seconds_to_report(window, paths, subject, day)
        report(f"Seconds from the drop to a saved report: {title}, {len(paths)} lids", seconds, at_most=6)
        pause(SECONDS_BETWEEN_PATIENTS * 1000)
    window.close()


def grades(study: Study) -> None:
    """Ranks the predictors of the clinician's grade, from the model's outlines of lids that it did not learn from."""
    for split in ("val", "test"):
        finish(study, Import([MGD1K / split / "images"], LEAD, table=MGD1K / split / "grades.csv"))
    finish(study, Predraw())
    findings = read_json(finish(study, Rank("clinician_grade")).path, Findings)

    print(findings.verdict)
    for note in findings.notes:
        print(note)
    for row in findings.tables[-1].texts:
        print(" | ".join(row))


TRIALS = {"visit": visit, "speed": speed, "grades": grades}


def main(*names: str) -> None:
    for name in names or TRIALS:
        with scratch_study() as study:
            use_own_settings(study.folder.parent)
            TRIALS[name](study)


if __name__ == "__main__":
    main(*sys.argv[1:])
