"""The window on a lab's laptop."""

import pytest
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QLabel

from tests.support.lab import LEAD, add_two_visits

# What a maximised window gets of 1920 x 1080 at 150%. A screen of 1366 x 768 leaves it a little more.
LAPTOP = QSize(1280, 650)


def clipped_texts(page):
    """Returns the texts of the labels that have less room than they need."""
    clipped = []
    for label in page.findChildren(QLabel):
        if label.isVisible() and label.text():
            needed = label.heightForWidth(label.width()) if label.wordWrap() else label.sizeHint().height()
            if label.height() < needed or label.width() < label.minimumSizeHint().width():
                clipped.append(label.text())
    return clipped


@pytest.mark.parametrize("has_cases", [False, True])
def test_every_page_fits_with_no_label_clipped(start, study, has_cases):
    if has_cases:
        add_two_visits(study)
    user = start().opens(study, LEAD)
    for name, action in user.window.commands.family("page.").items():
        action.trigger()
        user.waits()
        user.window.resize(LAPTOP)
        user.qtbot.wait(50)
        assert user.window.size() == LAPTOP, name
        assert clipped_texts(user.window.pages[name]) == [], name


def test_folded_panels_leave_the_width_to_the_picture_until_something_looks_wrong(user):
    canvas = user.lids.canvas
    user.presses("Ctrl+B")
    user.qtbot.waitUntil(lambda: canvas.width() > 0.9 * user.window.width())
    user.presses("2", "X")
    user.clicks((50, 100))
    user.presses("Return")
    assert user.page.concerns.isVisible()
