"""Plots in the window's theme."""

from collections.abc import Sequence
from html import escape

import pyqtgraph
from PySide6.QtCore import QEvent

from meibodesk.gui.theme import current_theme

SERIES = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#0072b2", "#999999")


class Plot(pyqtgraph.PlotWidget):  # type: ignore[misc]
    """pyqtgraph reads labels as markup, so they are escaped here."""

    def __init__(self, across: str = "", up: str = "") -> None:
        super().__init__(enableMenu=False)
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setMinimumHeight(190)
        self.getPlotItem().setContentsMargins(4, 8, 12, 4)
        self._legend = self.addLegend(offset=(-8, 4), verSpacing=-4)
        self._titles = across, up
        self._tint()

    def name_axes(self, across: str, up: str) -> None:
        self._titles = across, up
        self._tint()

    def line(self, x: Sequence[float], y: Sequence[float], series: int, name: str = "", dots: bool = False) -> None:
        colour = SERIES[series % len(SERIES)]
        marks = {"symbol": "o", "symbolSize": 7, "symbolBrush": colour, "symbolPen": None} if dots else {}
        self.plot(
            list(x),
            list(y),
            pen=pyqtgraph.mkPen(colour, width=2 if dots else 1),
            name=escape(name) or None,
            antialias=True,
            **marks,
        )

    def bars(self, names: Sequence[str], heights: Sequence[float]) -> None:
        if names:
            self.addItem(
                pyqtgraph.BarGraphItem(
                    x=list(range(len(names))), height=list(heights), width=0.5, brush=SERIES[0], pen=None
                )
            )
        self.name_places(names)

    def name_places(self, names: Sequence[str]) -> None:
        self.getAxis("bottom").setTicks([list(enumerate(names))])
        self.setXRange(-0.6, max(len(names), 2) - 0.4)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.PaletteChange and "_titles" in vars(self):
            self._tint()

    def _tint(self) -> None:
        theme = current_theme()
        self.setBackground(theme.base)
        self._legend.setLabelTextColor(theme.text)
        for side, title in zip(("bottom", "left"), self._titles, strict=True):
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(theme.line)
            axis.setTextPen(theme.faint)
            axis.setLabel(escape(title) or None, color=theme.faint)
