"""Messages that float over a page, so that nothing moves under the pointer when one comes or goes."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from meibodesk.gui.widgets.builders import column, make_native

# It is narrow enough to leave the panels on both sides of a canvas free.
SHARE_OF_PAGE_WIDTH = 0.39
MIN_WIDTH_PX = 400
# It clears the line under a canvas, and the buttons at the foot of a page.
BOTTOM_MARGIN_PX = 56


class Floating(QWidget):
    """Stacks some bars near the bottom of `page`, over its contents. It shows while any of the bars does."""

    def __init__(self, page: QWidget, *bars: QWidget) -> None:
        super().__init__(page)
        self._page = page
        self._bars = bars
        self._column = column(*bars, spacing=1)
        self.setLayout(self._column)
        for watched in (page, *bars):
            watched.installEventFilter(self)
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kinds = (QEvent.Type.Resize, QEvent.Type.ShowToParent, QEvent.Type.HideToParent, QEvent.Type.LayoutRequest)
        if event.type() in kinds:
            self._place()
        return False

    def _place(self) -> None:
        if all(bar.isHidden() for bar in self._bars):
            self.hide()
            return
        width = max(MIN_WIDTH_PX, round(SHARE_OF_PAGE_WIDTH * self._page.width()))
        self._column.invalidate()  # a bar's new text has not been laid out yet
        height = self._column.totalHeightForWidth(width)
        self.setGeometry(
            (self._page.width() - width) // 2, self._page.height() - height - BOTTOM_MARGIN_PX, width, height
        )
        make_native(self)  # a scan's canvas is a native window, which only another one can cover
        self.raise_()
        self.show()
