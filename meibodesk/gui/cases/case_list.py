"""The list of cases, which can also be shown as a contact sheet, and stepping through it."""

from collections.abc import Collection

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPoint, Qt, Signal
from PySide6.QtWidgets import QToolButton, QWidget

from meibodesk.gui.cases.case_rows import CaseRows
from meibodesk.gui.cases.cases_view import CasesView
from meibodesk.gui.cases.outcome_bar import OutcomeBar
from meibodesk.gui.cases.search_bar import SearchBar
from meibodesk.gui.cases.thumbnails import Thumbnails
from meibodesk.gui.core import preferences
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import STRETCH, button, column, label, row
from meibodesk.wording import count_of
from meibodesk.workflows.cases.queue import CAME_BACK, Queue, came_back_to, is_anothers, waits_for


class CaseList(QWidget):
    """The cases that the search and the filter let through.

    The current row and the desk's open case stay in step. On the contact sheet, a click only selects.
    """

    menu_requested = Signal(QPoint)  # a row was right-clicked, at this place on the screen
    selection_changed = Signal()  # the desk has other `selected_ids`

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self.desk = desk
        self.rows = CaseRows(desk)
        self.thumbnails = Thumbnails(desk.study, self)
        self._is_following_desk = False

        self.bar = SearchBar(desk.study)
        self.came_back = button("", self._show_what_came_back, primary=True)
        self.view = CasesView(self.rows, self.thumbnails, desk.person)
        self.outcome = OutcomeBar()
        self._count = label(look="faint")
        select_all = button("Select all", self.view.selectAll)
        select_all.setObjectName("small")
        sheet_button = QToolButton()
        actions["sheet"].setIconText("Sheet")
        sheet_button.setDefaultAction(actions["sheet"])
        sheet_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        sheet_button.setObjectName("small")
        footer = row(self._count, STRETCH, select_all, sheet_button)
        self.setLayout(column(self.bar, self.came_back, self.view, self.outcome, footer, margin=8, grow=self.view))

        self.bar.changed.connect(self.rearrange)
        self.bar.filter.activated.connect(self._open_a_listed_case)
        self.bar.search.returnPressed.connect(self._open_first_row)
        self.view.selectionModel().currentChanged.connect(self._open_row)
        self.view.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.view.customContextMenuRequested.connect(self._request_menu)
        desk.cases_changed.connect(self._on_cases_changed)
        desk.case_opened.connect(self._follow_desk)
        self.rearrange()

    def show_as_sheet(self, is_sheet: bool) -> None:
        """Switches between the sheet and the list. Leaving the sheet opens the case of its current tile."""
        self.bar.lay_out_wide(is_sheet)
        self.view.show_as_sheet(is_sheet)
        if self.view.currentIndex().isValid():
            self._open_row(self.view.currentIndex())
        self._follow_desk()
        if len(self.view.selected_ids()) < 2:
            self.select_only_open_case()

    def select(self, case_ids: Collection[int]) -> None:
        """Selects those of these cases that are listed. In the list, the first of them is opened."""
        rows = [row for case_id in case_ids if (row := self.rows.row_of(case_id)) is not None]
        if rows:
            self.view.setCurrentIndex(self.rows.index(min(rows)))
        self.view.select(case_ids)

    def select_only_open_case(self) -> None:
        self.view.select([] if self.desk.case_id is None else [self.desk.case_id])

    def open_where_left_off(self) -> None:
        """Opens the case that was open when the study was last closed, or else the first in the list.

        Annotators may take turns at one computer, so a case that is another's is passed over.
        """
        desk = self.desk
        last_id = preferences.last_case(desk.study.marker.id)
        last_ids = [last_id] if last_id is not None and self.rows.row_of(last_id) is not None else []
        for case_id in [*last_ids, *self.rows.ids]:
            if not is_anothers(desk.cases[case_id], desk.person):
                desk.open_case(case_id)
                return
        self._open_first_row()

    def nearest_outside(self, case_ids: Collection[int]) -> int | None:
        """Returns the listed case that follows the open one, or else the one before, leaving these out."""
        open_row = self.rows.row_of(self.desk.case_id) or 0
        nearest_first = [*self.rows.ids[open_row:], *reversed(self.rows.ids[:open_row])]
        left_out = set(case_ids)
        return next((case_id for case_id in nearest_first if case_id not in left_out), None)

    def step(self, direction: int) -> bool:
        """Opens the next case for a direction of 1, or the previous for -1. Returns False at the end of the list."""
        current_row = self.rows.row_of(self.desk.case_id)
        if current_row is None:  # the open case is filtered out, so the next one is the first
            current_row = -1
        target_row = current_row + direction
        if 0 <= target_row < len(self.rows.ids):
            self.desk.open_case(self.rows.ids[target_row])
            return True
        end = "last" if direction > 0 else "first"
        self.desk.status_message.emit(f"This is the {end} case in the list.")
        return False

    def open_next_unfinished(self) -> bool:
        """Opens the next listed case that waits for this person, going round from the end to the start.

        Returns whether there was one.
        """
        desk = self.desk
        open_row = self.rows.row_of(desk.case_id) or 0
        for case_id in [*self.rows.ids[open_row:], *self.rows.ids[:open_row]]:
            if case_id != desk.case_id and waits_for(desk.cases[case_id], desk.person):
                desk.open_case(case_id)
                return True
        return False

    def _request_menu(self, position: QPoint) -> None:
        if self.view.indexAt(position).isValid():
            self.menu_requested.emit(self.view.viewport().mapToGlobal(position))

    def rearrange(self) -> None:
        """Lists the cases afresh, as the search, the filter and the order say."""
        self.rows.arrange(self.bar.queue)
        if not self.view.is_sheet:
            self._follow_desk()
        self._share_selection()
        self._count_what_came_back()

    def _on_cases_changed(self, ids: Collection[int] | None) -> None:
        self.rows.update_cases(self.desk.cases if ids is None else ids)
        self._share_selection()
        self._count_what_came_back()
        if self.desk.case_id is None:  # the study's first cases have just arrived
            self.open_where_left_off()

    def _show_what_came_back(self) -> None:
        self.bar.show_queue(Queue(CAME_BACK))
        self._open_first_row()

    def _count_what_came_back(self) -> None:
        count = sum(came_back_to(case, self.desk.person) for case in self.desk.cases.values())
        self.came_back.setText(f"{count_of(count, 'case')} came back to you")
        self.came_back.setVisible(count > 0 and self.bar.queue.filter != CAME_BACK)

    def _on_selection_changed(self) -> None:
        """Opens a row that has come to be the only selected one, as actions would otherwise go to another case."""
        selected_ids = self.view.selected_ids()
        if len(selected_ids) == 1 and (row := self.rows.row_of(selected_ids[0])) is not None:
            self._open_row(self.rows.index(row))
        self._share_selection()

    def _share_selection(self) -> None:
        """Tells the desk what is selected. In the list, the open case stands in for an empty selection."""
        selected_ids = self.view.selected_ids()
        if len(selected_ids) < 2 and not self.view.is_sheet:
            selected_ids = [self.desk.case_id] if self.desk.case_id in self.desk.cases else []
        self.desk.selected_ids = selected_ids
        self._show_count()
        self.selection_changed.emit()

    def _open_a_listed_case(self) -> None:
        """Opens the first case that a chosen filter lists, if it hides the open one."""
        if self.rows.row_of(self.desk.case_id) is None:
            self._open_first_row()

    def _open_first_row(self) -> None:
        if self.rows.ids and not self.view.is_sheet:
            self.desk.open_case(self.rows.ids[0])

    def _open_row(self, index: QModelIndex) -> None:
        if self._is_following_desk or self.view.is_sheet or not index.isValid():
            return
        case_id = self.rows.case(index).id
        if case_id != self.desk.case_id:
            self.desk.open_case(case_id)

    def _follow_desk(self) -> None:
        """Makes the open case's row the current one, if it is listed."""
        open_row = self.rows.row_of(self.desk.case_id)
        if open_row is None:
            self.view.selectionModel().clear()
        elif open_row != self.view.currentIndex().row():
            self._is_following_desk = True
            flags = QItemSelectionModel.SelectionFlag
            selecting = flags.NoUpdate if self.view.is_sheet else flags.ClearAndSelect
            self.view.selectionModel().setCurrentIndex(self.rows.index(open_row), selecting)
            self._is_following_desk = False
        self._share_selection()

    def _show_count(self) -> None:
        open_row = self.rows.row_of(self.desk.case_id)
        total = count_of(len(self.rows.ids), "case")
        self._count.setText(
            total if open_row is None or self.view.is_sheet else f"{open_row + 1:,} of {len(self.rows.ids):,}"
        )
