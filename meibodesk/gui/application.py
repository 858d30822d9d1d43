"""Starting the window."""

import logging
import signal
import sys
from collections.abc import Sequence
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from meibodesk.errors import MeiboDeskError
from meibodesk.gui import has_display, preferences
from meibodesk.gui.main_window import MainWindow
from meibodesk.gui.theme import icon


def run_window(paths: Sequence[Path], demo: bool = False) -> int:
    if not has_display():
        raise MeiboDeskError(
            "There is no display for the window. `meibodesk --help` lists the commands that need none."
        )
    preferences.log_path().parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(
        handlers=[RotatingFileHandler(preferences.log_path(), maxBytes=10**6, backupCount=1, encoding="utf-8")]
    )
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = make_window()
    sys.excepthook = lambda _kind, error, _trace: window.show_error(error)
    window.show()
    QTimer.singleShot(0, window.studies.open_demo if demo else lambda: window.studies.open_paths(paths))
    return QApplication.exec()


def make_window() -> MainWindow:
    app = QApplication(["MeiboDesk"])
    app.setStyle("Fusion")
    window = MainWindow()
    app.setWindowIcon(icon("eye-outline", "#2a7fc9"))
    return window
