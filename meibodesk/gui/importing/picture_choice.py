"""The choice of which of an import's pictures to preview."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from meibodesk.gui.widgets.builders import button, row


class PictureChoice(QWidget):
    """A drop-down `box` of pictures' names, with buttons for the previous one and the next."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.box.addItems(list(names))
        previous_button = button("‹", partial(self._step, -1))
        next_button = button("›", partial(self._step, 1))
        self.setLayout(row(self.box, previous_button, next_button, grow=self.box))

    def _step(self, step: int) -> None:
        self.box.setCurrentIndex((self.box.currentIndex() + step) % self.box.count())
