"""Times the way from a dropped patient to their saved report: `python -m benchmarks.visit`, on a display."""

import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QDialog

from benchmarks.common import MGD1K, graded_lids, report, scratch_study
from benchmarks.window_driver import open_window, pause, use_own_settings, wait_until
from meibodesk.gui.clinic.arriving.whose_dialog import WhoseDialog
from meibodesk.gui.clinic.reports.preview import ReportDialog
from meibodesk.gui.core import preferences
from meibodesk.gui.shell.main_window import MainWindow
from meibodesk.study.folder import Study

SECONDS_BETWEEN_PATIENTS = 15
# A title, the split and the subject in MGD-1K, and the visit to file them under. The last two are one person.
PATIENTS = [
    ("as the window opens", "val", "1112", "A", date(2025, 1, 1)),
    ("a new patient", "train", "1096", "B", date(2025, 1, 1)),
    ("a new patient", "train", "1207", "C", date(2025, 1, 1)),
    ("a returning patient", "train", "1071", "C", date(2025, 7, 1)),
]

Shown = TypeVar("Shown", bound=QDialog)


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


def time_visits(study: Study) -> None:
    """Adds real patients one after another, the first of them the moment that the window opens."""
    window = open_window(study.folder)
    window.commands["page.visit"].trigger()
    for title, split, code, subject, day in PATIENTS:
        paths = [MGD1K / split / "images" / row["image"] for row in graded_lids(split) if row["subject"] == code]
        seconds = seconds_to_report(window, paths, subject, day)
        report(f"Seconds from the drop to a saved report: {title}, {len(paths)} lids", seconds, at_most=6)
        pause(SECONDS_BETWEEN_PATIENTS * 1000)
    window.close()


def main() -> None:
    with scratch_study() as study:
        use_own_settings(study.folder.parent)
        time_visits(study)


if __name__ == "__main__":
    main()
