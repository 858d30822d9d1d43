"""The rows of the case list: Qt's model of them. Only rows on screen cost anything."""

from collections import Counter
from collections.abc import Collection
from html import escape

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QStringListModel, Qt

from meibodesk.gui.cases.short_names import count_words
from meibodesk.gui.core.desk import Desk
from meibodesk.study.cases import Case
from meibodesk.workflows.cases.queue import Queue

ModelIndex = QModelIndex | QPersistentModelIndex


class CaseRows(QStringListModel):
    """The listed cases. `ids` has the case in each row.

    Qt's own list holds an empty string for each. A view asks for the number of rows once for every row that it lays
    out, which takes a tenth of a second in a large study if Python has to answer.
    """

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.ids: list[int] = []
        self._desk = desk
        self._queue = Queue()
        self._rows_by_id: dict[int, int] = {}
        self._word_counts: Counter[str] | None = None

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        """Returns a row's name, or as its tool tip its whole name with any doubt."""
        if role == Qt.ItemDataRole.ToolTipRole:
            case = self.case(index)
            lines = [escape(line) for line in (case.name, case.doubt) if line]
            return f"<p>{'<br>'.join(lines)}</p>"
        return self.case(index).name if role == Qt.ItemDataRole.DisplayRole else None

    def case(self, index: ModelIndex) -> Case:
        return self._desk.cases[self.ids[index.row()]]

    def row_of(self, case_id: int | None) -> int | None:
        """Returns a case's row, or None if it is not listed."""
        return None if case_id is None else self._rows_by_id.get(case_id)

    @property
    def word_counts(self) -> Counter[str]:
        """In how many of the listed cases' names each word is."""
        if self._word_counts is None:
            self._word_counts = count_words(self._desk.cases[case_id].name for case_id in self.ids)
        return self._word_counts

    def arrange(self, queue: Queue) -> None:
        """Lists the cases afresh, as this queue filters and orders them."""
        self._queue = queue
        self._list([case.id for case in queue.arrange(self._desk.cases.values(), self._desk.person)])

    def _list(self, ids: list[int]) -> None:
        self.ids = ids
        self._word_counts = None
        self._rows_by_id = {case_id: row for row, case_id in enumerate(self.ids)}
        self.setStringList([""] * len(ids))

    def update_cases(self, changed_ids: Collection[int]) -> None:
        """Repaints the rows of these cases, and adds any that have come to belong in the list.

        A row goes only if its case is removed or dropped, so that someone working down the list keeps their place.
        """
        if not self._rows_by_id.keys() <= self._desk.cases.keys():
            self._list([case_id for case_id in self.ids if case_id in self._desk.cases])
        for case_id in sorted(changed_ids):
            if case_id not in self._rows_by_id and self._queue.admits(self._desk.cases[case_id], self._desk.person):
                self._insert(case_id, self._row_for(self._desk.cases[case_id]))
        if changed_rows := [self._rows_by_id[case_id] for case_id in changed_ids if case_id in self._rows_by_id]:
            self.dataChanged.emit(self.index(min(changed_rows)), self.index(max(changed_rows)))

    def _row_for(self, case: Case) -> int:
        """Returns where a new row goes: after the other lids of its page, or else at the end."""
        if case.is_on_page:
            for row in reversed(range(len(self.ids))):
                listed = self._desk.cases[self.ids[row]]
                if (listed.original, listed.image) == (case.original, case.image):
                    return row + 1
        return len(self.ids)

    def _insert(self, case_id: int, row: int) -> None:
        self.ids.insert(row, case_id)
        if self._word_counts is not None:
            self._word_counts.update(count_words([self._desk.cases[case_id].name]))
        self._rows_by_id.update((moved_id, new_row) for new_row, moved_id in enumerate(self.ids[row:], row))
        self.insertRow(row)
