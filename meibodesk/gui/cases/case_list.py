"""The list of cases, with its search, filter and order, and stepping through it."""

from collections.abc import Collection

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPoint, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListView, QWidget

from meibodesk.gui.cases.case_rows import CasePainter, CaseRows
from meibodesk.gui.cases.thumbnails import Thumbnails
from meibodesk.gui.core import preferences
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import STRETCH, button, choice, chosen, column, label, row
from meibodesk.wording import count_of
from meibodesk.workflows.cases.queue import FILTERS, ORDERS, Queue, waits_for


class CaseList(QWidget):
    """The cases that the search and the filter let through. Its current row and the desk's open case stay in step."""

    menu_requested = Signal(QPoint)  # a row was right-clicked, at this place on the screen

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.rows = CaseRows(desk)
        self.thumbnails = Thumbnails(desk.study, self)
        self._is_following_desk = False

        self.search = QLineEdit(placeholderText="Search names, subjects, people", clearButtonEnabled=True)
        self.filter = choice(list(FILTERS), self._rearrange)
        self.order = choice(list(ORDERS), self._rearrange)
        self.view = self._list_view()
        self._count = label(look="faint")
        select_all = button("Select all", self.view.selectAll)
        select_all.setStyleSheet("padding: 1px 8px")
        footer = row(self._count, STRETCH, select_all)
        self.setLayout(column(self.search, row(self.filter, self.order), self.view, footer, margin=8))
        select_all.setVisible(desk.person.leads)  # only a lead can do anything with several cases

        self.search.textChanged.connect(self._rearrange)
        self.search.returnPressed.connect(self._open_first_row)
        self.thumbnails.ready.connect(self.view.viewport().update)
        self.view.selectionModel().currentChanged.connect(self._open_row)
        desk.cases_changed.connect(self._on_cases_changed)
        desk.case_opened.connect(self._follow_desk)
        self._rearrange()

    def _list_view(self) -> QListView:
        view = QListView(uniformItemSizes=True)
        view.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        view.setModel(self.rows)
        view.setItemDelegate(CasePainter(self.rows, self.thumbnails))
        view.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._request_menu)
        return view

    def open_where_left_off(self) -> None:
        """Opens the case that was open when the study was last closed, or else the first in the list."""
        last_id = preferences.last_case(self.desk.study.marker.id)
        if last_id is not None and self.rows.row_of(last_id) is not None:
            self.desk.open_case(last_id)
        else:
            self._open_first_row()

    def selected_ids(self) -> list[int]:
        ids = []
        for block in self.view.selectionModel().selection().toList():
            ids.extend(self.rows.ids[block.top() : block.bottom() + 1])
        return ids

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

    def _rearrange(self) -> None:
        self.rows.arrange(Queue(chosen(self.filter), chosen(self.order), self.search.text()))
        self._follow_desk()

    def _on_cases_changed(self, ids: Collection[int] | None) -> None:
        self.rows.update_cases(self.desk.cases if ids is None else ids)
        self._show_count()
        if self.desk.case_id is None:  # the study's first cases have just arrived
            self.open_where_left_off()

    def _open_first_row(self) -> None:
        if self.rows.ids:
            self.desk.open_case(self.rows.ids[0])

    def _open_row(self, index: QModelIndex) -> None:
        if self._is_following_desk or not index.isValid():
            return
        case_id = self.rows.case(index).id
        if case_id != self.desk.case_id:
            self.desk.open_case(case_id)

    def _follow_desk(self) -> None:
        """Makes the open case's row the current one, if it is listed."""
        open_row = self.rows.row_of(self.desk.case_id)
        if open_row is not None and open_row != self.view.currentIndex().row():
            self._is_following_desk = True
            only_this_row = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.view.selectionModel().setCurrentIndex(self.rows.index(open_row), only_this_row)
            self._is_following_desk = False
        self._show_count()

    def _show_count(self) -> None:
        open_row = self.rows.row_of(self.desk.case_id)
        total = count_of(len(self.rows.ids), "case")
        self._count.setText(total if open_row is None else f"{open_row + 1:,} of {total}")
