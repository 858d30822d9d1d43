"""A panel that scrolls on a small screen, where it would otherwise be squeezed or make the window too tall."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QVBoxLayout

from meibodesk.gui.widgets.builders import column, panel


class _TallArea(QScrollArea):
    """Scrolls up and down only, and so asks for all the width that its contents need."""

    def __init__(self, contents: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self._contents = contents
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(panel(contents))

    def minimumSizeHint(self) -> QSize:
        width = self._contents.minimumSize().width() + self.verticalScrollBar().sizeHint().width()
        return QSize(width, super().minimumSizeHint().height())


def scrolling(contents: QLayout) -> QVBoxLayout:
    """Returns a layout that shows `contents`, with a scroll bar whenever they are too tall for it."""
    return column(_TallArea(contents))
