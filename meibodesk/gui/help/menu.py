"""What the items of the Help menu do."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from meibodesk import __version__
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.help.command_dialogs import CommandPalette, ShortcutSheet
from meibodesk.gui.help.guide import GuideDialog
from meibodesk.gui.help.lab_guide import add_topic
from meibodesk.gui.widgets.dialogs import ask
from meibodesk.study.guide import Example
from meibodesk.wording import RESEARCH_ONLY

ABOUT = f"MeiboDesk {__version__}\n\n{RESEARCH_ONLY}\nNo image or record leaves the lab."


def bind_help(window: StudyWindow, open_example: Callable[[], Example | None]) -> None:
    """Connects the Help menu's actions, except the tour, to what they open. `open_example` returns the open lid."""
    actions = window.commands
    actions.bind(
        window,
        manual=lambda: show_manual(window),
        guide=lambda: GuideDialog(window).confirmed(),
        add_to_guide=lambda: _add_to_guide(window, open_example()),
        shortcuts=lambda: ShortcutSheet(window, actions).confirmed(),
        palette=lambda: CommandPalette(window, actions).run(),
        about=lambda: ask(window, ABOUT, cancel="Close"),
    )


def _add_to_guide(window: StudyWindow, example: Example | None) -> None:
    desk = window.open_desk
    if example and example.case_id in desk.blind_case_ids:
        desk.warning.emit("You read this lid blind, so your drawing cannot go into the guide yet.")
    elif example and add_topic(window, desk, example):
        desk.status_message.emit("Added to the lab's guide, which everyone finds under Help.")


def show_manual(window: QWidget) -> None:
    """Opens the manual's window, or brings it to the front if it is open already."""
    from meibodesk.gui.help.manual_window import ManualWindow  # The main window opens sooner without it.

    manual = window.findChild(ManualWindow) or ManualWindow(window)
    manual.setWindowState(manual.windowState() & ~Qt.WindowState.WindowMinimized)
    manual.show()
    manual.raise_()
    manual.activateWindow()
