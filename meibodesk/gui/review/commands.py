"""Submitting, approving, settling and returning the open case."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtWidgets import QCheckBox, QWidget

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk, Editor
from meibodesk.gui.review.concerns_panel import ConcernsPanel
from meibodesk.gui.review.settling.dialog import SettleDialog
from meibodesk.gui.review.verdict_bar import finishing_approves
from meibodesk.gui.widgets.builders import label
from meibodesk.gui.widgets.dialogs import Dialog, ask_text
from meibodesk.lids.annotation import ANATOMY
from meibodesk.wording import some_of


class CaseNavigator(Protocol):
    """What the review commands need of the list of cases."""

    def open_next_unfinished(self) -> bool:
        """Opens the next listed case that waits for this person, and returns whether there was one."""


class ReviewCommands:
    """The handlers of the Case menu's actions for review.

    `finish_gesture` completes any gesture on the canvas, and returns whether there was one.
    """

    def __init__(
        self,
        owner: QWidget,
        desk: Desk,
        actions: Actions,
        cases: CaseNavigator,
        concerns: ConcernsPanel,
        finish_gesture: Callable[[], bool],
    ) -> None:
        self._owner = owner
        self._desk = desk
        self._cases = cases
        self._concerns = concerns
        self._finish_gesture = finish_gesture
        actions.bind(
            owner,
            submit=lambda: concerns.decide_if_clean("Submit", self._submit),
            approve_layers=lambda: concerns.decide_if_clean("Approve", self._approve_some_layers),
            overrule=self._overrule,
            settle=self._settle,
        )

    def finish_and_go_on(self) -> None:
        """Submits or approves the open case, and opens the next. During a gesture, Enter only ends that gesture."""
        if self._finish_gesture() or self._desk.editor is None:
            return
        if not finishing_approves(self._desk):
            self._concerns.decide_if_clean("Submit", self._submit_and_go_on)
        elif not self._has_versions_to_choose():
            self._concerns.decide_if_clean("Approve", self._approve_and_go_on)

    def _overrule(self) -> None:
        if not self._finish_gesture():
            self._concerns.overrule()

    def _submit_and_go_on(self) -> None:
        self._submit()
        self._go_on("Submitted")

    def _approve_and_go_on(self) -> None:
        editor = self._desk.editor
        if editor is None or self._has_versions_to_choose():  # one may have come while the concerns were shown
            return
        with self._desk.changing(editor):
            editor.approve()
        self._go_on("Approved")

    def _go_on(self, what_was_done: str) -> None:
        """Opens the next unfinished case, and says what was done to the one that is left."""
        editor = self._desk.editor
        if editor is None:
            return
        self._desk.refresh([editor.case.id])  # at once, or a quick second Enter could come round to it again
        message = f"{what_was_done} {editor.case.name}."
        if not self._cases.open_next_unfinished():
            message += " No other case in the list waits for you."
        self._desk.status_message.emit(message)

    def _has_versions_to_choose(self) -> bool:
        """Says whether the lead must settle between versions before approving, and if so has them do that."""
        editor = self._desk.editor
        if editor is None or not editor.versions:
            return False
        self._settle()
        return True

    def _settle(self) -> None:
        editor = self._desk.editor
        if editor is None:
            return
        if len(editor.versions) < 2:
            self._desk.warning.emit(_why_nothing_to_compare(editor))
            return
        dialog = SettleDialog(self._owner, self._desk, editor)
        if dialog.confirmed():
            with self._desk.changing(editor):
                editor.settle(dialog.settlement.result, dialog.settlement.heads, dialog.grade)
            self._desk.status_message.emit(f"Settled {editor.case.name}. Correct it if need be, and then approve it.")

    def _submit(self) -> None:
        if editor := self._desk.editor:
            with self._desk.changing(editor):
                editor.submit()

    def _approve_some_layers(self) -> None:
        """Asks which of the lid's drawn layers to approve."""
        if self._has_versions_to_choose():
            return
        boxes = {layer: QCheckBox(layer.capitalize()) for layer in ANATOMY}
        for layer, box in boxes.items():
            box.setEnabled(layer in self._desk.annotation.layers)
        advice = label("Only approved layers train a model.", look="faint")
        if not Dialog(self._owner, "Approve some layers", advice, *boxes.values(), confirm="Approve").confirmed():
            return
        layers = [layer for layer, box in boxes.items() if box.isChecked()]
        editor = self._desk.editor
        if layers and editor:
            with self._desk.changing(editor):
                editor.approve(layers)

    def send_back(self) -> None:
        reason = ask_text(self._owner, "What should be changed? This can stay empty: pinned comments go back too.")
        if reason is None:
            return
        if editor := self._desk.editor:
            with self._desk.changing(editor):
                editor.send_back(reason)
        self._go_on("Sent back")


def _why_nothing_to_compare(editor: Editor) -> str:
    if editor.versions:
        waited_for = some_of(editor.view.unsubmitted_readers) or "the other reader"
        return f"There is no reading by {waited_for} yet. To go on without it, choose a version under Review."
    return "This case has only one version."
