"""Makes every picture of the manual, by doing its walks in the real window on generated data. It takes some minutes.

xvfb-run -s "-screen 0 1440x900x24" .venv/bin/python -m installer.make_pictures [WALK...]
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QDialog, QPushButton, QWidget
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from meibodesk.gui.casts.dialog import ReconstructDialog
from meibodesk.gui.shell.application import make_window
from meibodesk.study.assignments import BlindStart
from meibodesk.study.folder import Study
from meibodesk.study.terms import Person, Role
from meibodesk.workflows.importing.request import Import
from meibodesk.workflows.jobs.requests import Demo, Predraw
from meibodesk.workflows.lids.editing import LidEditor
from tests.gui.user import JOB_TIMEOUT_MS, User
from tests.support import practice_files
from tests.support.lab import add_generated, assign_blind, editor_of, finish, without_gland

PICTURES = Path(__file__).resolve().parent.parent / "docs" / "pictures"
WINDOW_SIZE = (1280, 760)
SETTLING_MS = 5000  # for thumbnails and measurements, which arrive in the background
MAX_FILE_BYTES = 350_000
TRAINING_MINUTES = 1.5

LEAD = Person("Lead", Role.LEAD)
READERS = [Person("Reader A", Role.ANNOTATOR), Person("Reader B", Role.ANNOTATOR)]


def pause(milliseconds: int) -> None:
    """Lets the window run for a while. `qtbot.wait` would hold up Python's other threads."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def photograph(user: User, name: str, widget: QWidget | None = None) -> None:
    """Saves a picture of a widget, or of the whole window, once it has come to rest."""
    pause(SETTLING_MS)
    user.window.statusBar().clearMessage()  # it may name a folder of this computer
    picture = ImageQt.fromqpixmap((widget or user.window).grab()).convert("RGB")
    # A palette of 256 colours keeps the file small.
    with_palette = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    path = PICTURES / f"{name}.png"
    with_palette.save(path, optimize=True)
    if path.stat().st_size > MAX_FILE_BYTES:
        sys.exit(f"{path} is larger than {MAX_FILE_BYTES} bytes")


def add_cohort(study: Study, files: Path, subjects: int) -> None:
    practice_files.save_cohort(files, subjects)
    finish(study, Import([files / "lids"], LEAD, table=files / "subjects.csv"))
    finish(study, Predraw())


def first_lid(user: User, study: Study, _files: Path) -> None:
    finish(study, Demo(LEAD))
    finish(study, Predraw())
    user.opens(study, READERS[0])
    shown = next(case for case in user.desk.cases.values() if case.name == "demo-1_2025-03-17_OD_upper.png")
    user.desk.open_case(shown.id)
    photograph(user, "window")


def review(user: User, study: Study, files: Path) -> None:
    add_cohort(study, files, subjects=12)
    user.opens(study, LEAD)
    user.presses("Ctrl+G")
    photograph(user, "sheet")
    user.presses("Ctrl+G")

    def delete_glands(editor: LidEditor, places: list[int]) -> None:
        for place in places:
            editor.apply("Delete", without_gland(editor.annotation, place))
        editor.submit()

    assign_blind(study, [1], [reader.name for reader in READERS], BlindStart.PREDRAWING)
    delete_glands(editor_of(study, READERS[0]), [4, 11])
    delete_glands(editor_of(study, READERS[1]), [16])
    user.desk.reload_all()
    with user.answers("Cancel", lambda dialog: photograph(user, "settle", dialog)):
        user.window.commands["settle"].trigger()


def patient(user: User, study: Study, files: Path) -> None:
    user.opens(study, Person("Examiner", Role.CLINICIAN))
    user.presses("Ctrl+2")
    for day, loss in (("2024-03-11", 0.1), ("2025-03-17", 0.35)):
        practice_files.save_visit(files / day, day, loss)
        with user.answers(None, _type_code(user)):
            user.drops(files / day)
            user.waits()
        user.waits()
        user.presses("1", "1", "2", "1")
        user.waits()
    photograph(user, "visit")

    def when_laid_out(dialog: QDialog) -> None:
        (save_button,) = (button for button in dialog.findChildren(QPushButton) if button.text() == "Save")
        while not save_button.isEnabled():
            pause(500)
        photograph(user, "report", dialog)

    with user.answers("Close", when_laid_out):
        user.presses("Ctrl+P")


def _type_code(user: User) -> Callable[[QDialog], None]:
    def fill(dialog: QDialog) -> None:
        user.types(dialog.focusWidget(), "P017")
        dialog.accept()

    return fill


def fiji_project(user: User, study: Study, files: Path) -> None:
    practice_files.save_fiji_project(files, count=4)
    user.opens(study, LEAD)
    with user.answers("Import", lambda dialog: photograph(user, "fiji", dialog)):
        user.drops(files)
        user.qtbot.waitUntil(lambda: user.window.jobs.busy, timeout=JOB_TIMEOUT_MS)
    user.waits()


def new_device(user: User, study: Study, _files: Path) -> None:
    add_generated(study, 30, change=practice_files.as_new_device)
    user.opens(study, LEAD)
    user.presses("Ctrl+5")
    page = user.window.pages["train"]
    page.form.minutes.setValue(TRAINING_MINUTES)
    user.pushes("Train", page)
    user.waits()
    photograph(user, "train")


def jaw(user: User, study: Study, files: Path) -> None:
    practice_files.save_jaw(files)
    user.opens(study, LEAD)
    user.drops(files / "jaw.ply")
    user.qtbot.waitUntil(lambda: bool(user.desk.scan and user.desk.scan.annotation.teeth), timeout=JOB_TIMEOUT_MS)
    user.waits()
    photograph(user, "scan")

    dialog = ReconstructDialog(user.window, user.desk)
    dialog.show()
    dialog.open_pictures([files / "occlusal.png", files / "front.png"], sketch=False)
    user.qtbot.waitUntil(lambda: dialog.draft is not None, timeout=JOB_TIMEOUT_MS)
    photograph(user, "reconstruct", dialog)
    dialog.done(0)


def paper(user: User, study: Study, files: Path) -> None:
    add_cohort(study, files, subjects=24)
    user.opens(study, LEAD)
    user.presses("Ctrl+3")
    user.waits()
    settings = user.window.pages["cohort"].settings
    user.chooses(settings.kind, "Compare groups")
    user.chooses(settings.lab_column, "group")
    photograph(user, "cohort")


WALKS = {walk.__name__: walk for walk in (first_lid, review, patient, fiji_project, new_device, jaw, paper)}


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as home:
        # Neither the name nor the settings of whoever runs this may show.
        os.environ.update(XDG_CONFIG_HOME=home, XDG_DATA_HOME=home, LOGNAME=LEAD.name)
        window = make_window()
        window.resize(*WINDOW_SIZE)
        window.show()
        window.activateWindow()
        qt_api.set_qt_api("pyside6")
        user = User(QtBot(None), window)
        for name in names or WALKS:
            with Study.open_or_create(Path(home, name, "Dry eye")) as study:
                WALKS[name](user, study, Path(home, name, "files"))
                window.close_study()
        window.close()


if __name__ == "__main__":
    main(sys.argv[1:])
