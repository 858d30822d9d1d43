"""Submitting, approving, returning, assigning and removing cases."""

from collections.abc import Callable, Collection
from typing import Protocol

from PySide6.QtWidgets import QCheckBox, QWidget

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.review.assign_dialog import AssignDialog
from meibodesk.gui.review.concerns_panel import ConcernsPanel
from meibodesk.gui.review.verdict_bar import finishing_approves
from meibodesk.gui.widgets.builders import label
from meibodesk.gui.widgets.dialogs import Dialog, ask_text
from meibodesk.lids.annotation import ANATOMY
from meibodesk.study import people
from meibodesk.study.removal import remove_cases
from meibodesk.wording import count_of, some_of
from meibodesk.workflows.review.team import assign_cases


class CaseNavigator(Protocol):
    """What the review commands need of the list of cases."""

    def open_next_unfinished(self) -> bool:
        """Opens the next listed case that waits for this person, and returns whether there was one."""

    def selected_ids(self) -> list[int]: ...

    def nearest_outside(self, case_ids: Collection[int]) -> int | None:
        """Returns the listed case that follows the open one, or else the one before, leaving these out."""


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
            finish=self._finish_and_go_on,
            submit=lambda: concerns.decide_if_clean("Submit", self._submit),
            approve_layers=lambda: concerns.decide_if_clean("Approve", self._approve_some_layers),
            overrule=self._overrule,
            send_back=self._send_back,
            assign=self._assign,
            remove=self._remove,
        )

    def _finish_and_go_on(self) -> None:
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
        """Says whether the lead must choose a version before approving, and if so tells them."""
        editor = self._desk.editor
        if editor is None or not editor.versions:
            return False
        self._desk.warning.emit("This case has several versions. Choose one under Review, then approve it.")
        return True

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

    def _send_back(self) -> None:
        reason = ask_text(self._owner, "What should be changed? Pinned comments go back with the case too.")
        if reason is None:
            return
        if editor := self._desk.editor:
            with self._desk.changing(editor):
                editor.send_back(reason)
        self._go_on("Sent back")

    def _assign(self) -> None:
        desk = self._desk
        case_ids = self._cases.selected_ids()
        with desk.study.reading() as db:
            known_names = [person.name for person in people.everyone(db) if person.may_edit]
        dialog = AssignDialog(self._owner, len(case_ids), known_names)
        if dialog.confirmed():
            assign_cases(desk.study, desk.person, case_ids, dialog.names(), blind=dialog.blind_start)
            desk.reload_all()
            people_named = some_of(dialog.names()) or "nobody"
            desk.status_message.emit(f"Assigned {count_of(len(case_ids), 'case')} to {people_named}.")

    def _remove(self) -> None:
        """Sets the selected cases aside, and opens the nearest that stays."""
        desk = self._desk
        case_ids = self._cases.selected_ids()
        if not case_ids:
            return
        next_id = self._cases.nearest_outside(case_ids)
        remove_cases(desk.study, desk.person, case_ids)
        desk.reload_all()
        if desk.editor is None and next_id is not None:
            desk.open_case(next_id)
        desk.status_message.emit(f"Removed {count_of(len(case_ids), 'case')}. Case › Removed cases restores that.")
