"""The view of the listed cases, which shows them as rows or as a contact sheet."""

from collections.abc import Iterable

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QListView

from meibodesk.gui.cases.case_painters import RowPainter, TilePainter
from meibodesk.gui.cases.case_rows import CaseRows
from meibodesk.gui.cases.thumbnails import Thumbnails
from meibodesk.study.terms import Person

# The widths that tiles can be zoomed to. Each is then stretched, so that whole tiles fill a line.
TILE_WIDTHS_PX = (150, 220, 320, 480)
SCROLL_STEP_PX = 30


class CasesView(QListView):
    """Shows `rows`. Their order and their selection are the same in the list and on the sheet."""

    def __init__(self, rows: CaseRows, thumbnails: Thumbnails, person: Person) -> None:
        super().__init__(uniformItemSizes=True)
        self._rows = rows
        self._row_painter = RowPainter(rows, thumbnails, person)
        self._tile_painter = TilePainter(rows, thumbnails, person)
        self._zoom_level = 1
        self.setModel(rows)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(SCROLL_STEP_PX)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        # Qt then scrolls by moving what is painted. Otherwise it would have every tile painted again.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        thumbnails.ready.connect(self._repaint_cases)
        self.show_as_sheet(False)

    @property
    def is_sheet(self) -> bool:
        return self.isWrapping()

    def show_as_sheet(self, is_sheet: bool) -> None:
        self.setFlow(QListView.Flow.LeftToRight if is_sheet else QListView.Flow.TopToBottom)
        self.setWrapping(is_sheet)
        self.setSelectionRectVisible(is_sheet)
        self.setItemDelegate(self._tile_painter if is_sheet else self._row_painter)
        # In the list, a click leaves the keys with the canvas.
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if is_sheet else Qt.FocusPolicy.TabFocus)
        # A scroll bar that came and went would change the tiles' width, and so whether it is needed.
        policy = Qt.ScrollBarPolicy.ScrollBarAlwaysOn if is_sheet else Qt.ScrollBarPolicy.ScrollBarAsNeeded
        self.setVerticalScrollBarPolicy(policy)
        self._fit_tiles()

    def zoom(self, direction: int) -> None:
        """Makes the tiles a step larger for a direction of 1, or smaller for -1."""
        self._zoom_level = min(max(self._zoom_level + direction, 0), len(TILE_WIDTHS_PX) - 1)
        self._fit_tiles()
        self.scrollTo(self.currentIndex())

    def keyboardSearch(self, _search: str) -> None:
        """Does nothing. Qt would have a stray letter replace the selection with a case whose name starts so."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), self.palette().base())
        self._tile_painter.uncovered = event.region()
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.is_sheet:
            self._fit_tiles()

    def _fit_tiles(self) -> None:
        width = self.viewport().width() - 2  # Qt wraps a line that is exactly full
        column_count = max(1, width // TILE_WIDTHS_PX[self._zoom_level])
        self._tile_painter.tile_width = max(width // column_count, TILE_WIDTHS_PX[0])
        self.doItemsLayout()

    def _repaint_cases(self, case_ids: Iterable[int] | None) -> None:
        if case_ids is None:
            self.viewport().update()
            return
        for case_id in case_ids:
            if (row := self._rows.row_of(case_id)) is not None:
                self.update(self._rows.index(row))

    def selected_ids(self) -> list[int]:
        """Returns the ids of the selected cases, in the list's order."""
        rows: set[int] = set()
        for block in self.selectionModel().selection().toList():
            rows.update(range(block.top(), block.bottom() + 1))
        return [self._rows.ids[row] for row in sorted(rows)]

    def select(self, case_ids: Iterable[int]) -> None:
        """Selects those of these cases that are listed, and no others."""
        listed = {row for case_id in case_ids if (row := self._rows.row_of(case_id)) is not None}
        firsts = sorted(row for row in listed if row - 1 not in listed)
        lasts = sorted(row for row in listed if row + 1 not in listed)
        selection = QItemSelection()
        for first, last in zip(firsts, lasts, strict=True):
            selection.select(self._rows.index(first), self._rows.index(last))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
