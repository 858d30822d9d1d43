"""The list of what looks wrong, which stands between a person and submitting or approving a case."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QWidget

from meibodesk.concerns import Concern
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import action_button, column, label

LIST_HEIGHT_PX = 80


class ConcernsPanel(QWidget):
    """Holds back a decision on a case that has concerns, and lists them. The list shrinks as they are mended.

    It is hidden until a decision is held back, and again once nothing is left or another case opens.
    """

    pointed_at = Signal(Concern)  # the workspace should show this concern's place

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self._desk = desk
        self._actions = actions
        self._concerns: list[Concern] = []
        self._held_decision: Callable[[], object] | None = None

        self._heading = label(look="warning")
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setFixedHeight(LIST_HEIGHT_PX)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys stay with the canvas
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._overrule_button = action_button(actions["overrule"])
        self.setLayout(column(self._heading, self.list, self._overrule_button, margin=8))

        self.list.clicked.connect(lambda index: self._point_at(index.row()))
        desk.case_opened.connect(self._close)
        desk.edited.connect(self._follow_edit)
        self.hide()

    def decide_if_clean(self, verb: str, decision: Callable[[], object]) -> None:
        """Makes the decision if nothing looks wrong. Otherwise it goes to the next concern, and offers to overrule."""
        self._list_concerns()
        if not self._concerns:
            self._close()
            decision()
            return
        self._held_decision = decision
        self._overrule_button.setText(f"{verb} anyway ({self._actions.shortcut_text('overrule')})")
        self.show()
        self._point_at((self.list.currentRow() + 1) % len(self._concerns))

    def overrule(self) -> None:
        """Makes the decision that is held back. What has not been listed yet cannot be overruled."""
        decision = self._held_decision
        if decision is None:
            self._actions["finish"].trigger()
            return
        self._close()
        decision()

    def _list_concerns(self) -> None:
        """Checks the open case. If its concerns have changed, stepping through them starts again."""
        concerns = self._desk.editor.concerns() if self._desk.editor else []
        if concerns == self._concerns:
            return
        self._concerns = concerns
        self.list.clear()
        self.list.addItems([concern.text for concern in concerns])
        if len(concerns) == 1:
            self._heading.setText("One thing looks wrong.")
        else:
            next_key = self._actions.shortcut_text("finish")
            self._heading.setText(f"{len(concerns)} things look wrong. {next_key} shows each in turn.")

    def _point_at(self, row: int) -> None:
        self.list.setCurrentRow(row)
        self.pointed_at.emit(self._concerns[row])

    def _follow_edit(self) -> None:
        if self._held_decision is None:
            return
        self._list_concerns()
        if not self._concerns:
            self._close()

    def _close(self) -> None:
        self._held_decision = None
        self._concerns = []
        self.list.clear()
        self.hide()
