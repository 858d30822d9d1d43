"""A table with a row for each gland, linked to a picture of the lid by hover and by selection."""

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import QAbstractItemDelegate, QStyleOptionViewItem, QTableView

from meibodesk.gui.core.pointing import ShapeSelection
from meibodesk.gui.widgets.builders import style_as_list
from meibodesk.gui.widgets.theme import current_theme
from meibodesk.lids.terms import GlandType
from meibodesk.workflows.lids.added_columns import GLAND_TYPE
from meibodesk.workflows.lids.columns import GLAND_MEASURES, in_units
from meibodesk.workflows.lids.results import Column, GlandResult

ModelIndex = QModelIndex | QPersistentModelIndex

CELL_INDENT_PX = 4
COLUMN_PADDING_PX = 12
MIN_HEIGHT_PX = 130  # the headings, three rows and a scroll bar
_CENTRED_VERTICALLY = int(Qt.AlignmentFlag.AlignVCenter)


class GlandRows(QAbstractTableModel):
    """The measurements of a lid's glands, sorted by the column that the user last clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.glands: list[GlandResult] = []
        self.columns: list[Column[GlandResult]] = []
        self._scaled = False
        self._sort_column_name = "gland"
        self._descending = False
        # By row and column. It keeps a plugin's measurement from running each time that its cell is painted.
        self._text_cache: dict[tuple[int, int], str] = {}

    def show(self, glands: list[GlandResult], scaled: bool) -> None:
        """Replaces the rows. Sizes are in millimetres if `scaled`, and otherwise in pixels."""
        self.beginResetModel()
        self._scaled = scaled
        number, *others, gland_type = in_units(GLAND_MEASURES, scaled)
        self.columns = [number, gland_type, *others]
        self.glands = self._sorted(glands)
        self._text_cache = {}
        self.endResetModel()

    def _sorted(self, glands: list[GlandResult]) -> list[GlandResult]:
        """Sorts glands by the chosen column, or by the first if that is not shown. Unknown values count as lowest."""
        columns_by_name = {column.name: column for column in self.columns}
        column = columns_by_name.get(self._sort_column_name, self.columns[0])

        def sort_key(gland: GlandResult) -> tuple[bool, object]:
            value = column.value(gland)
            return value is not None, value or 0

        return sorted(glands, key=sort_key, reverse=self._descending)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if self.columns:
            self._sort_column_name = self.columns[column].name
            self._descending = order is Qt.SortOrder.DescendingOrder
            self.show(self.glands, self._scaled)

    def id_at(self, row: int) -> str:
        """Returns the id of the shape in a row."""
        return self.glands[row].gland.shape.id

    def text_at(self, row: int, column: int) -> str:
        if (row, column) not in self._text_cache:
            self._text_cache[row, column] = _cell_text(self.columns[column], self.glands[row])
        return self._text_cache[row, column]

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.glands)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        if orientation is not Qt.Orientation.Horizontal:
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{self.columns[section].title}\n{self.columns[section].unit}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return self.columns[section].meaning
        return None

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):  # several types do not fit in a cell
            return self.text_at(index.row(), index.column())
        return None


def _cell_text(column: Column[GlandResult], row: GlandResult) -> str:
    """Returns a cell's text. A ghost is named under Type too, as its own column is out of view at the right."""
    text = column.text(row)
    if column.name != GLAND_TYPE.name or not row.gland.shape.ghost:
        return text
    return f"ghost+{text}" if row.gland.types else "ghost"


class _CellPainter(QAbstractItemDelegate):
    """Paints a cell directly. Qt's own delegate queries the model seven times a cell, which is slow after an edit."""

    def __init__(self, rows: GlandRows, pointing: ShapeSelection) -> None:
        super().__init__(rows)
        self._rows = rows
        self._pointing = pointing

    def sizeHint(self, option: QStyleOptionViewItem, index: ModelIndex) -> QSize:
        return QSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        shape_id = self._rows.id_at(index.row())
        if shape_id in self._pointing.selection:
            painter.fillRect(option.rect, QColor(current_theme().selected))
        elif shape_id == self._pointing.hovered:
            painter.fillRect(option.rect, QColor(current_theme().hover))
        text = self._rows.text_at(index.row(), index.column())
        cell = option.rect.adjusted(CELL_INDENT_PX, 0, 0, 0)
        fitting_text = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, cell.width())
        painter.drawText(cell, _CENTRED_VERTICALLY, fitting_text)


class GlandTable(QTableView):
    """The glands' rows. Selecting or pointing at a row changes `pointing`, and the rows follow its changes."""

    def __init__(self, pointing: ShapeSelection) -> None:
        super().__init__()
        self.pointing = pointing
        self.rows = GlandRows()
        self._is_copying_selection = False
        self.setModel(self.rows)
        self.setItemDelegate(_CellPainter(self.rows, pointing))
        style_as_list(self)
        self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.horizontalHeader().setSortIndicatorShown(False)
        self.setMouseTracking(True)
        self.setMinimumHeight(MIN_HEIGHT_PX)
        self.entered.connect(self._hover_row)
        self.selectionModel().selectionChanged.connect(self._select_glands_of_rows)
        self.rows.modelReset.connect(self._select_rows_of_glands)
        pointing.selection_changed.connect(self._select_rows_of_glands)
        pointing.hovered_changed.connect(self.viewport().update)

    def show_glands(self, glands: list[GlandResult], scaled: bool) -> None:
        """Replaces the rows. Sizes are in millimetres if `scaled`, and otherwise in pixels."""
        self.rows.show(glands, scaled)
        self._fit_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Widens the columns so that whole ones fill the view, wherever it is scrolled to by a page."""
        texts = [GlandType.SHORTENED if each.name == GLAND_TYPE.name else each.title for each in self.rows.columns]
        needed = [self.fontMetrics().horizontalAdvance(text) + COLUMN_PADDING_PX for text in texts]
        for position, width in enumerate(_in_whole_pages(needed, self.viewport().width())):
            self.setColumnWidth(position, width)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointing.hover(None)

    def _hover_row(self, index: QModelIndex) -> None:
        self.pointing.hover(self.rows.id_at(index.row()))

    def _select_glands_of_rows(self) -> None:
        if not self._is_copying_selection:
            self.pointing.select(self.rows.id_at(index.row()) for index in self.selectionModel().selectedRows())

    def _select_rows_of_glands(self) -> None:
        """Selects the rows of the selected glands, and scrolls to the row if there is just one."""
        selected_rows = [row for row in range(self.rows.rowCount()) if self.rows.id_at(row) in self.pointing.selection]
        last_column = self.rows.columnCount() - 1
        selection = QItemSelection()
        for row in selected_rows:
            selection.select(self.rows.index(row, 0), self.rows.index(row, last_column))

        # The selection may hold shapes that have no row, such as the eyelid, so it must not be copied back.
        self._is_copying_selection = True
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._is_copying_selection = False

        if len(selected_rows) == 1:
            leftmost_visible_column = max(0, self.columnAt(0))
            self.scrollTo(self.rows.index(selected_rows[0], leftmost_visible_column))


def _in_whole_pages(widths: list[int], page_width: int) -> list[int]:
    """Puts as many widths on each page as fit, and shares out among them the room that is left."""
    pages: list[list[int]] = []
    for width in widths:
        if not pages or sum(pages[-1]) + width > page_width:
            pages.append([])
        pages[-1].append(width)
    return [width + max(0, page_width - sum(page)) // len(page) for page in pages for width in page]
