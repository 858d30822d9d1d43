"""The window on a lab's laptop."""

import numpy as np
import pytest
from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel, QPushButton

from meibodesk.gui.core import preferences
from meibodesk.gui.core.action_table import ENTRIES, Needs
from meibodesk.study.assignments import BlindStart
from tests.support.lab import FIRST, LEAD, SECOND, add_two_visits, assign_blind, editor_of, without_gland

# What a maximised window gets of 1920 x 1080 at 150%. A screen of 1366 x 768 leaves it a little more.
LAPTOP = QSize(1280, 650)


# These actions open the system's own dialog for files, or a small panel that is no dialog.
WITHOUT_OUR_DIALOG = {"open_images", "open_folder", "new_study", "open_study", "back_up", "restore_backup", "display"}
WITHOUT_OUR_DIALOG |= {"add_visit", "watch_folder"}


def clipped_texts(page):
    """Returns the texts of the labels and the buttons that have less room than they need."""
    clipped = []
    for label in page.findChildren(QLabel):
        if label.isVisible() and label.text():
            needed = label.heightForWidth(label.width()) if label.wordWrap() else label.sizeHint().height()
            if label.height() < needed or label.width() < label.minimumSizeHint().width():
                clipped.append(label.text())
    for button in [*page.findChildren(QPushButton), *page.findChildren(QCheckBox)]:
        if button.isVisible() and button.width() < button.sizeHint().width():
            clipped.append(button.text())
    return clipped


@pytest.fixture(params=["dark, with cases", "light, with cases", "dark, empty", "light, empty"])
def on_laptop(request, start, study):
    preferences.remember("theme", request.param.partition(",")[0])
    if request.param.endswith("cases"):
        add_two_visits(study)
        assign_blind(study, [1], [FIRST.name, SECOND.name], BlindStart.PREDRAWING)
        for place, reader in enumerate((FIRST, SECOND)):
            editor = editor_of(study, reader)
            editor.apply("Delete", without_gland(editor.annotation, place))
    user = start().opens(study, LEAD)
    user.window.resize(LAPTOP)
    return user


def test_every_page_fits_with_no_text_clipped(on_laptop):
    user = on_laptop
    for name in [*(f"page.{page}" for page in user.window.commands.family("page.")), "page.annotate", "sheet"]:
        user.window.commands[name].trigger()
        user.waits()
        user.window.resize(LAPTOP)
        user.qtbot.wait(50)
        assert user.window.size() == LAPTOP, name
        assert clipped_texts(user.window) == [], name


def test_every_dialog_fits_with_no_text_clipped(on_laptop):
    user = on_laptop
    faults = {}

    def look_at_dialog():
        dialog = QApplication.activeModalWidget()
        if dialog and dialog.isVisible():
            is_too_large = dialog.size().boundedTo(LAPTOP) != dialog.size()
            faults[name] = [*clipped_texts(dialog), *([dialog.size()] if is_too_large else [])]
            dialog.reject()

    timer = QTimer(interval=50)
    timer.timeout.connect(look_at_dialog)
    timer.start()
    for name, entry in ENTRIES.items():
        opens_dialog = entry.title.endswith("…") or name in ("guide", "about")
        if opens_dialog and name not in WITHOUT_OUR_DIALOG:
            is_for_visits = Needs.VISIT in entry.needs and bool(user.desk.cases)
            user.window.commands["page.visit" if is_for_visits else "page.annotate"].trigger()
            user.window.commands[name].trigger()
    timer.stop()
    assert len(faults) >= 15
    assert {name: found for name, found in faults.items() if found} == {}


def test_the_table_of_glands_shows_only_whole_columns(user):
    table = user.lids.panel.glands
    user.reads("Glands")
    user.window.resize(LAPTOP)
    user.qtbot.wait(50)
    ends = np.cumsum([table.columnWidth(column) for column in range(table.rows.columnCount())])
    assert 0 <= table.viewport().width() - ends[ends <= table.viewport().width()].max() < table.rows.columnCount()


def test_folded_panels_leave_the_width_to_the_picture_until_something_looks_wrong(user):
    canvas = user.lids.canvas
    user.presses("Ctrl+B")
    user.qtbot.waitUntil(lambda: canvas.width() > 0.9 * user.window.width())
    user.presses("2", "X")
    user.clicks((50, 100))
    user.presses("Return")
    assert user.page.concerns.isVisible()


def test_a_window_as_high_as_the_screen_is_maximised_so_that_its_status_line_shows(user):
    room = user.window.screen().availableSize()
    user.window.resize(room.width(), room.height() - 100)
    user.window.show_within_screen()
    assert not user.window.isMaximized()
    user.window.resize(room)
    user.window.show_within_screen()
    assert user.window.isMaximized()
