"""The actions on the selected cases. Each runs in the background, and the last can be undone."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from meibodesk.errors import MeiboDeskError
from meibodesk.gui.cases.case_list import CaseList
from meibodesk.gui.cases.selection.dialogs import ConcernsDialog, DetailsDialog, TagsDialog
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.background import Background, run_in_steps
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.review.assign_dialog import AssignDialog
from meibodesk.gui.widgets.dialogs import ask_text
from meibodesk.study import people
from meibodesk.study.cases import Case, tags_in_use
from meibodesk.wording import count_of
from meibodesk.workflows.selection import deciding, describing
from meibodesk.workflows.selection.dealing import assign_cases
from meibodesk.workflows.selection.deciding import Inspection
from meibodesk.workflows.selection.outcome import Outcome, undo
from meibodesk.workflows.selection.redrawing import Redrawing


class SelectionCommands(QObject):
    """The handlers of the actions on a selection. `last` is the outcome that can be undone, if any."""

    last_changed = Signal(bool)  # with whether that is still the newest thing that the user did

    def __init__(self, desk: Desk, actions: Actions, cases: CaseList) -> None:
        super().__init__(desk)  # so that closing the desk waits for the work
        self.last: Outcome | None = None
        self._desk = desk
        self._cases = cases
        self._background = Background(self)
        cases.outcome.undo_requested.connect(self.undo)
        handlers = {
            "assign": self._assign,
            "tag": self._tag,
            "set_details": self._set_details,
            "redraw_selected": self._redraw,
            "remove": self._remove,
        }
        for name, handler in handlers.items():
            actions.bind_one(cases, name, partial(self._with_selection, handler))

    def approve(self) -> None:
        self._with_selection(self._inspect)

    def send_back(self) -> None:
        self._with_selection(self._send_back)

    def _with_selection(self, handler: Callable[[list[Case]], None]) -> None:
        self._require_idle()
        if selected := self._desk.selected_cases:
            handler(selected)
        else:
            self._desk.status_message.emit("Select some cases first.")

    def _require_idle(self) -> None:
        if self._background.busy:
            raise MeiboDeskError("The last action on a selection has not ended yet.")
        if self._desk.outbox.held:
            raise MeiboDeskError("Some edits are not in the study yet. Try again once they are saved.")

    def _inspect(self, selected: list[Case]) -> None:
        """Checks the cases, and then approves them."""
        inspections: list[Inspection] = []

        def take_in(more: list[Inspection]) -> None:
            inspections.extend(more)
            self._desk.status_message.emit(f"Checked {len(inspections):,} of {count_of(len(selected), 'case')}…")

        checking = deciding.inspect_cases(self._desk.study, selected)
        run_in_steps(self._background, checking, take_in, partial(self._approve, inspections))

    def _approve(self, inspections: list[Inspection]) -> None:
        overrule = False
        if flagged := [inspection for inspection in inspections if inspection.concerns]:
            clean_count = sum(not each.concerns and not each.obstacle for each in inspections)
            dialog = ConcernsDialog(self._cases, flagged, clean_count)
            if not dialog.confirmed():
                self._desk.status_message.emit("Nothing was approved.")
                return
            overrule = dialog.overrule.isChecked()
        self._run(partial(deciding.approve_cases, self._desk.study, self._desk.person, inspections, overrule=overrule))

    def _send_back(self, selected: list[Case]) -> None:
        reason = ask_text(self._cases, f"What should be changed in {count_of(len(selected), 'case')}?")
        if reason is not None:
            self._run(partial(deciding.send_back_cases, self._desk.study, self._desk.person, selected, reason))

    def _assign(self, selected: list[Case]) -> None:
        desk = self._desk
        with desk.study.reading() as db:
            known_names = [person.name for person in people.everyone(db) if person.may_edit]
        dialog = AssignDialog(self._cases, selected, known_names)
        if dialog.confirmed():
            self._run(partial(assign_cases, desk.study, desk.person, selected, dialog.deal()))

    def _tag(self, selected: list[Case]) -> None:
        desk = self._desk
        with desk.study.reading() as db:
            known_tags = tags_in_use(db)
        dialog = TagsDialog(self._cases, selected, known_tags)
        if dialog.confirmed() and (dialog.added or dialog.ticks.taken_off):
            self._run(
                partial(describing.tag_cases, desk.study, desk.person, selected, dialog.added, dialog.ticks.taken_off)
            )

    def _set_details(self, selected: list[Case]) -> None:
        dialog = DetailsDialog(self._cases, selected)
        if dialog.confirmed() and (changes := dialog.changes()):
            self._run(partial(describing.set_details, self._desk.study, self._desk.person, selected, changes))

    def _redraw(self, selected: list[Case]) -> None:
        redrawing = Redrawing(self._desk.study, [case.id for case in selected])
        if redrawing.request is None:
            self._run(redrawing.outcome)
            return

        began_at = self._users_place()

        def show_outcome(_finished: object) -> None:
            self._show_outcome(began_at, redrawing.outcome())

        self._desk.jobs.start(self._desk.study.folder, redrawing.request, then=show_outcome)

    def _remove(self, selected: list[Case]) -> None:
        """Sets the cases aside. If the open one is among them, the nearest that stays is opened."""
        desk = self._desk
        next_id = self._cases.nearest_outside([case.id for case in selected])

        def show_outcome(outcome: Outcome) -> None:
            self._read_again(outcome)
            if desk.editor is None and next_id is not None:
                desk.open_case(next_id)
            self._announce(outcome)

        self._background.run(partial(describing.remove_selected, desk.study, desk.person, selected), show_outcome)

    def _run(self, action: Callable[[], Outcome]) -> None:
        self._desk.status_message.emit("Working on the selected cases…")
        self._background.run(action, partial(self._show_outcome, self._users_place()))

    def _users_place(self) -> tuple[list[int], str | None]:
        """Returns what is selected, and the user's last edit of the open case. Both change only as they work on."""
        last_edit = self._desk.editor.to_undo if self._desk.editor else None
        return self._desk.selected_ids, last_edit.id if last_edit else None

    def _show_outcome(self, began_at: object, outcome: Outcome) -> None:
        """Shows what was done. Cases that were left alone become the selection, unless the user has gone on."""
        has_gone_on = began_at != self._users_place()
        self._read_again(outcome)
        if outcome.left_alone and len(self._desk.selected_ids) > 1 and not has_gone_on:
            self._cases.select(outcome.left_alone)
        self._announce(outcome, is_newest=not has_gone_on)

    def _read_again(self, outcome: Outcome) -> None:
        self._desk.refresh([*outcome.change.after, *outcome.left_alone])
        self._desk.reload_case()

    def _announce(self, outcome: Outcome, *, is_newest: bool = True) -> None:
        self._set_last(outcome if outcome.change.after else None, outcome.account, is_newest=is_newest)

    def undo(self) -> None:
        """Takes back the last action on a selection, and selects the cases that it had changed."""
        self._require_idle()
        outcome = self.last
        if outcome is None:
            return

        def show_undone(account: str) -> None:
            self._read_again(outcome)
            self._cases.rearrange()  # cases that were removed go back to their places
            self._cases.select(outcome.change.after)
            self._set_last(None, account)

        self._background.run(partial(undo, self._desk.study, outcome), show_undone)

    def _set_last(self, outcome: Outcome | None, account: str, *, is_newest: bool = True) -> None:
        self.last = outcome
        self._cases.outcome.say(account, offers_undo=outcome is not None)
        self._desk.status_message.emit(account)
        self.last_changed.emit(is_newest)
