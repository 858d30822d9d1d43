"""Starting the window."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from meibodesk import error_log
from meibodesk.errors import MeiboDeskError
from meibodesk.gui import has_display
from meibodesk.gui.core.workers import Workers
from meibodesk.gui.shell.error_dialog import ErrorDialog
from meibodesk.gui.widgets.theme import application_icon
from meibodesk.starting import loading_for_good, remove_qt_import_hook
from meibodesk.study.terms import MARKER, is_study

if TYPE_CHECKING:
    from meibodesk.gui.shell.main_window import MainWindow


# Each time that Qt calls Python to paint, it waits this long for a background thread. Python's own is 5 ms.
THREAD_TURN_SECONDS = 0.0002
NO_DISPLAY = "There is no display for the window. `meibodesk --help` lists the commands that need none."


def run_window(paths: Sequence[Path], demo: bool = False) -> int:
    """Shows the window, on a study, some files or the demo, until it is closed. Returns the exit status."""
    if not has_display():
        raise MeiboDeskError(NO_DISPLAY)
    # Python's own handler cannot run inside Qt's event loop, so Ctrl+C would do nothing.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    has_files_to_draw = any(path.name != MARKER and not is_study(path) for path in paths)
    try:
        window = make_window(to_draw=has_files_to_draw)
    except Exception as error:  # started from the desktop's menu, the program has no terminal to report this in
        dialog = ErrorDialog(None)
        dialog.tell(error_log.record(error))
        dialog.exec()
        return 1
    error_log.watch(window.failed.emit)
    window.show_within_screen()

    # These run once the event loop has started, so that the window appears first.
    if demo:
        QTimer.singleShot(0, window.studies.open_demo)
    else:
        QTimer.singleShot(0, lambda: window.studies.open_paths(paths))
    if not paths:
        QTimer.singleShot(0, window.tour.offer_once)
    return QApplication.exec()


def make_window(to_draw: bool = False) -> "MainWindow":
    """Creates the application and its window. With `to_draw`, a worker starts loading the models at once."""
    sys.setswitchinterval(THREAD_TURN_SECONDS)
    remove_qt_import_hook()
    app = QApplication(["MeiboDesk"])
    app.setStyle("Fusion")
    app.setDesktopFileName("meibodesk")  # by which a Linux desktop finds the menu entry of a window
    app.setWindowIcon(application_icon())
    workers = Workers()
    if to_draw:
        workers.expect_drawing()
    with loading_for_good():
        from meibodesk.gui.shell.main_window import MainWindow  # imported late, so that the worker starts meanwhile

        return MainWindow(workers)
