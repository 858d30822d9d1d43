"""The list in which the user chooses the columns of a de-identified export."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableWidgetItem, QWidget

from meibodesk.gui.widgets.builders import column, fill_table, label, show_text, table
from meibodesk.workflows.exporting.shared_columns import SharedColumn

MAX_NAME_WIDTH = 200  # pixels
MAX_SAMPLES_WIDTH = 260
MIN_TABLE_HEIGHT = 230


class ColumnChoice(QWidget):
    """Lists the lab's columns with a tick for each that is shared. A tick that the user has changed stays so."""

    def __init__(self) -> None:
        super().__init__()
        self.is_ready = False
        self._columns: Sequence[SharedColumn] = ()
        self._changed_ticks: dict[str, bool] = {}
        self._advice = label(look="faint", wrap=True)
        self.table = table(["Column", "For example", "Why it is left out, or what is changed"])
        self.table.setMinimumHeight(MIN_TABLE_HEIGHT)
        self.warning = label(look="warning")
        self.warning.hide()
        self.setLayout(column(self._advice, self.table, self.warning, grow=self.table))
        self.table.itemChanged.connect(self._note_tick)

    def wait(self) -> None:
        """Says that the columns are being read, until `show_columns` is called."""
        self.is_ready = False
        self.table.setEnabled(False)
        self._advice.setText("Reading the columns…")

    def show_columns(self, columns: Sequence[SharedColumn]) -> None:
        self._columns = columns
        self.table.blockSignals(True)
        rows = [[shared.name, "; ".join(shared.samples), _as_sentence(shared.remark)] for shared in columns]
        fill_table(self.table, rows)
        for index, shared in enumerate(columns):
            item = self.table.item(index, 0)
            assert item is not None
            item.setCheckState(Qt.CheckState.Checked if self._is_ticked(shared) else Qt.CheckState.Unchecked)
        self.table.blockSignals(False)
        self.table.resizeColumnToContents(0)  # now with the ticks
        for index, limit in enumerate((MAX_NAME_WIDTH, MAX_SAMPLES_WIDTH)):
            self.table.setColumnWidth(index, min(limit, self.table.columnWidth(index) + 14))
        self.table.setEnabled(True)

        advice = "Tick the lab's columns to include." if columns else "The lab has given no columns of its own."
        self._advice.setText(f"{advice} Subjects get codes, dates become days, and excluded lids are left out.")
        self._warn()
        self.is_ready = True

    def names(self, *, ticked: bool) -> tuple[str, ...]:
        """Returns the names of the columns that are ticked, or of those that are not."""
        return tuple(shared.name for shared in self._columns if self._is_ticked(shared) == ticked)

    def _is_ticked(self, shared: SharedColumn) -> bool:
        return self._changed_ticks.get(shared.name, shared.is_safe)

    def _note_tick(self, item: QTableWidgetItem) -> None:
        self._changed_ticks[self._columns[item.row()].name] = item.checkState() is Qt.CheckState.Checked
        self._warn()

    def _warn(self) -> None:
        risky = ", ".join(shared.name for shared in self._columns if self._is_ticked(shared) and not shared.is_safe)
        show_text(self.warning, f"You have included what may identify someone: {risky}." if risky else "")


def _as_sentence(phrase: str) -> str:
    return phrase[:1].upper() + phrase[1:]
