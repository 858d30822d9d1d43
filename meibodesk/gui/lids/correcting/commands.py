"""The handlers of the actions that turn a lid, settle its doubt, draw it again and cut its page."""

from PySide6.QtWidgets import QWidget

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.lids.correcting.page_dialog import correct_cut
from meibodesk.gui.lids.correcting.redrawer import Redrawer


def bind_corrections(owner: QWidget, desk: Desk, redrawer: Redrawer, actions: Actions) -> None:
    """Binds those actions, for as long as the page that holds `owner` is open."""
    actions.bind(
        owner,
        turn_left=lambda: _turn(desk, 1),
        turn_right=lambda: _turn(desk, -1),
        upright=lambda: _take_as_upright(desk),
        looks_right=lambda: _confirm_drawing(desk),
        draw_again=redrawer.draw_again,
        cut_page=lambda: correct_cut(owner, desk),
    )


def _turn(desk: Desk, quarter_turns: int) -> None:
    if editor := desk.lid:
        with desk.changing(editor):
            editor.turn(quarter_turns)


def _take_as_upright(desk: Desk) -> None:
    if editor := desk.lid:
        with desk.changing(editor):
            changed = editor.take_as_upright()
        if not changed:
            desk.status_message.emit("The lid is measured this way up already.")


def _confirm_drawing(desk: Desk) -> None:
    editor = desk.editor
    if editor and editor.doubt:
        with desk.changing(editor):
            editor.confirm_drawing()
    else:
        desk.status_message.emit("This drawing is not doubted.")
