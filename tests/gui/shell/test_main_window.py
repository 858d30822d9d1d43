"""The window as a whole."""

import subprocess
import sys

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QApplication, QLabel

from meibodesk.gui.widgets.picture_view import PictureView
from meibodesk.gui.widgets.theme import THEMES, current_theme
from tests.support.lab import LEAD, add_case


def test_the_guide_is_one_key_away_and_illustrated(user):
    pictures = []

    def look(guide):
        pictures.extend(view.grab() for view in guide.findChildren(PictureView) if view.isVisible())

    with user.answers("Close", look):
        user.presses("F1")
    assert len(pictures) == 6


def test_the_light_theme_is_remembered(user, start):
    user.window.commands["light_theme"].trigger()
    start()
    assert current_theme() == THEMES["light"]


def test_no_stray_window_flashes_up_and_no_label_reads_markup(start, study):
    add_case(study, subject="<b>bold</b>")
    user = start()
    strays = []

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            if event.type() is QEvent.Type.Show and watched.isWidgetType() and watched.isWindow():
                strays.append(watched)
            return False

    watcher = Watcher()
    QApplication.instance().installEventFilter(watcher)
    user.opens(study, LEAD).presses("Ctrl+2", "Ctrl+3", "Ctrl+4", "Ctrl+5")
    QApplication.instance().removeEventFilter(watcher)
    assert strays == []
    text_formats = {label.textFormat() for label in user.window.findChildren(QLabel) if label.text()}
    assert text_formats == {Qt.TextFormat.PlainText}


def test_the_window_does_not_import_torch():
    every_command = "from meibodesk.cli.commands import load_commands; load_commands('--help')"
    probe = f"import sys, meibodesk.gui.shell.main_window; {every_command}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0


def test_once_the_window_is_made_an_import_reads_no_source_and_garbage_is_collected():
    probe = """
import gc, linecache
from meibodesk.gui.shell.application import make_window
window = make_window()
import colorsys
assert colorsys.__file__ not in linecache.cache
assert gc.isenabled()
"""
    subprocess.run([sys.executable, "-c", probe], check=True)
