"""The empty window: what a newcomer can do first."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from meibodesk.gui.core import preferences
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.widgets.builders import STRETCH, action_button, button, column, label, panel, row
from meibodesk.wording import RESEARCH_ONLY

STEPS = {
    "1  Open": "Drop meibography images, dental scans or a folder of them on this window.",
    "2  Correct": "Glands are outlined and teeth labelled for you. Fix what is wrong; every edit is saved at once.",
    "3  Export": "Write masks, labels and measurements. Your files stay on this computer, unchanged.",
}


MAX_RECENT_SHOWN = 4
PAGE_WIDTH_PX = 760
MAX_LOCATION_WIDTH_PX = 400


class Welcome(QWidget):
    """What the window shows while no study is open: three steps, ways to begin, and the recent studies."""

    def __init__(self, actions: Actions, open_study: Callable[[Path], object]) -> None:
        super().__init__()
        title = column(
            label("MeiboDesk", look="title"), label("Outline and measure meibomian glands and teeth.", look="faint")
        )
        steps = row(*(_step_card(heading, text) for heading, text in STEPS.items()), spacing=10)
        ways_to_begin = row(
            action_button(actions["open_images"], primary=True),
            action_button(actions["open_folder"]),
            action_button(actions["new_study"]),
            action_button(actions["open_study"]),
            action_button(actions["demo"]),
            spacing=10,
        )
        body = panel(column(title, steps, ways_to_begin, _recent_studies(open_study), spacing=22))
        body.setFixedWidth(PAGE_WIDTH_PX)
        notice = row(STRETCH, label(RESEARCH_ONLY, look="faint"), STRETCH)
        centred_body = row(STRETCH, body, STRETCH)
        self.setLayout(column(STRETCH, centred_body, STRETCH, notice, margin=20))


def _step_card(heading: str, text: str) -> QWidget:
    content = column(label(heading, look="heading"), label(text, look="faint", wrap=True), STRETCH, margin=14)
    return panel(content, name="card")


def _recent_studies(open_study: Callable[[Path], object]) -> QLayout:
    """Returns a button for each recent study, with where it is. With no recent study, the layout is empty."""
    layout = column()
    folders = preferences.recent_studies()[:MAX_RECENT_SHOWN]
    if folders:
        layout.addWidget(label("Recent studies", look="heading"))
    for folder in folders:
        link = button(folder.name, partial(open_study, folder))
        metrics = link.fontMetrics()
        location = metrics.elidedText(str(folder.parent), Qt.TextElideMode.ElideMiddle, MAX_LOCATION_WIDTH_PX)
        layout.addLayout(row(link, label(location, look="faint"), STRETCH, spacing=10))
    return layout
