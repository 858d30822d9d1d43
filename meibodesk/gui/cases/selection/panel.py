"""The side panel for a selection of cases, which stands in for the one that is about the open case."""

from collections import Counter

from PySide6.QtWidgets import QWidget

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import STRETCH, action_button, column, label, row
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.wording import count_of
from meibodesk.workflows.cases.queue import is_ready_to_settle

HOW_TO_SELECT = "Click a case, and Ctrl+click or Shift+click for more. A double click opens one. + and − zoom."
# The titles of the panel's buttons, by the names of their actions.
ANYONES_BUTTONS = {"tag": "Tag…", "set_details": "Set subject, visit or device…", "export_selected": "Export…"}
LEADS_BUTTONS = {"assign": "Assign…", "redraw_selected": "Draw again", "remove": "Remove"}


def is_one_to_settle(desk: Desk) -> bool:
    """Says whether a lead has selected a single case, and it has versions to settle between."""
    selected = desk.selected_cases
    return desk.person.leads and len(selected) == 1 and is_ready_to_settle(selected[0], desk.person)


class SelectionPanel(QWidget):
    """Says what is selected, and has a button for each thing that this person can do to it."""

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self._desk = desk
        self._finish_key = actions.shortcut_text("finish")
        self.title = label(look="subtitle")
        self._summary = label(look="faint", wrap=True)
        titles = ANYONES_BUTTONS | LEADS_BUTTONS if desk.person.leads else ANYONES_BUTTONS
        buttons = [action_button(actions[name], title) for name, title in titles.items()]
        self._approve = action_button(actions["finish"], primary=True)
        self._buttons = QWidget()
        self._buttons.setLayout(column(*buttons))
        self._verdicts = QWidget()
        send_back = action_button(actions["send_back"], "Send back…")
        self._verdicts.setLayout(row(self._approve, send_back, margin=8, grow=self._approve))
        about = scrolling(column(self.title, self._summary, self._buttons, STRETCH, margin=8, spacing=10))
        self.setLayout(column(about, self._verdicts, spacing=0, grow=about))
        self._verdicts.setVisible(desk.person.leads)

    def show_selection(self) -> None:
        selected = self._desk.selected_cases
        self.title.setText(f"{count_of(len(selected), 'case')} selected" if selected else "Nothing is selected")
        person = self._desk.person
        counts = Counter("to settle" if is_ready_to_settle(case, person) else case.status for case in selected)
        lines = [f"{count:,} {status}" for status, count in counts.most_common()]
        self._summary.setText("\n".join(lines) or HOW_TO_SELECT)
        verb = "Settle" if is_one_to_settle(self._desk) else f"Approve {len(selected):,}"
        self._approve.setText(f"{verb} ({self._finish_key})" if selected else "Approve")
        self._buttons.setEnabled(bool(selected))
        self._verdicts.setEnabled(bool(selected))
