"""The foot of the side panel: who is responsible for the open case's drawing, and the buttons that pass it on."""

from PySide6.QtWidgets import QWidget

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import action_button, column, label, row, show_text
from meibodesk.study.terms import Status
from meibodesk.wording import some_of
from meibodesk.workflows.cases.queue import is_anothers


def finishing_approves(desk: Desk) -> bool:
    """Returns whether finishing the open case approves it. A lead who is reading it blind submits, as others do."""
    is_blind = desk.editor is not None and desk.editor.blind is not None
    return desk.person.leads and not is_blind


class VerdictBar(QWidget):
    """The open case's standing, above the buttons to submit or approve it and to send it back."""

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self._desk = desk
        self._actions = actions
        self.standing = label(wrap=True)
        self.finish = action_button(actions["finish"], primary=True)
        self._send_back = action_button(actions["send_back"], "Send back…")
        self.setLayout(column(self.standing, row(self.finish, self._send_back, grow=self.finish), margin=8))
        desk.edited.connect(self._show_standing)
        self._show_standing()

    def _show_standing(self) -> None:
        """Shows the standing, and the buttons that this person may use."""
        approves = finishing_approves(self._desk)
        title = "Approve and go on" if approves else "Submit and go on"
        if approves and self._desk.editor and len(self._desk.editor.versions) > 1:
            title = "Compare and settle"
        self.finish.setText(f"{title} ({self._actions.shortcut_text('finish')})")
        self.finish.setVisible(self._desk.person.may_edit)
        self._send_back.setVisible(approves)
        if editor := self._desk.editor:
            standing = editor.standing
            if is_anothers(editor.case, editor.person):
                show_text(self.standing, f"This case is assigned to {some_of(editor.case.assignees)}.", "warning")
            elif editor.case.status is Status.RETURNED:
                show_text(self.standing, f"Sent back. {standing.text}", "faint")
            else:
                show_text(self.standing, standing.text, "good" if standing.fully_approved else "faint")
        else:
            show_text(self.standing, "", "faint")
