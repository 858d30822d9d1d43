"""A widget that shows a `Chart` in the window's theme."""

from html import escape

import numpy as np
import pyqtgraph
from PySide6.QtCore import QEvent, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent

from meibodesk.arrays import Array
from meibodesk.formats.charts import Chart, ReferenceLine, Series
from meibodesk.gui.widgets.theme import current_theme, translucent

# How near to a dot the pointer must be to pick it, in pixels.
PICK_RADIUS = 9
# A series with more dots than this gets smaller ones.
MAX_LARGE_DOTS = 1500
# The room on each side of a bar's centre, as a share of the bar's width.
BAR_CLEARANCE = 0.7
# The room above a chart that starts from zero, as a share of the height of its data.
HEADROOM = 0.25
HEADROOM_WITH_LEGEND = 0.5


def _axis_range(values: list[float]) -> tuple[float, float]:
    """Returns the ends of an axis that shows these values. A lone value is put in the middle, with zero at one end.

    Given two equal ends, pyqtgraph would keep the scale of whichever chart it showed before.
    """
    low = min(values)
    high = max(values)
    if low != high:
        return low, high
    reach = abs(low) or 1
    return low - reach, high + reach


class Plot(pyqtgraph.PlotWidget):  # type: ignore[misc]
    """Shows one `chart`. It cannot be zoomed or panned.

    `picked` gives the `cases` of the dot or bar that is clicked. `pointed` gives those under the pointer as it moves,
    which may be none. pyqtgraph reads labels as HTML, so their text is escaped.
    """

    picked = Signal(list)
    pointed = Signal(list)

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setMouseEnabled(x=False, y=False)
        self.hideButtons()
        self.setMinimumHeight(150)
        self.getPlotItem().setContentsMargins(4, 8, 12, 4)
        for side in ("bottom", "left"):
            # Only once: on an axis that has a title, this very call makes pyqtgraph show 0.6 as 600.
            self.getAxis(side).enableAutoSIPrefix(False)
        self._legend = self.addLegend(offset=(8, 1), colCount=6, horSpacing=8)
        self.show_chart(Chart())

    def sizeHint(self) -> QSize:
        """Asks for a modest size. pyqtgraph's own is so large that it squeezes whatever shares the page."""
        return QSize(320, 200)

    def show_chart(self, chart: Chart) -> None:
        """Replaces whatever is on show. An empty `Chart` clears the plot."""
        self.chart = chart
        self.clear()
        self.setBackground(current_theme().base)
        self._legend.setLabelTextColor(current_theme().text)
        self._set_up_axes(chart)
        for series in chart.series:
            self._add_series(series)
        for rule in chart.rules:
            self._add_rule(rule)
        self._set_ranges(chart)

    def _set_up_axes(self, chart: Chart) -> None:
        """Gives the axes their titles, their ticks and the theme's colours."""
        theme = current_theme()
        for side, title in (("bottom", chart.x_title), ("left", chart.y_title)):
            axis = self.getAxis(side)
            axis.setPen(theme.line)
            axis.setTextPen(theme.faint)
            axis.setLabel(escape(title), color=theme.faint)
            axis.setStyle(maxTickLevel=1, showValues=bool(chart.series))
        # With None, pyqtgraph chooses the ticks itself.
        named_ticks = [list(chart.x_tick_labels.items())] if chart.x_tick_labels else None
        self.getAxis("bottom").setTicks(named_ticks)
        # pyqtgraph would drop a name that reaches past either end of the axis.
        self.getAxis("bottom").setStyle(hideOverlappingLabels=not named_ticks)

    def _add_series(self, series: Series) -> None:
        """Draws one series, in the way that its kind asks for."""
        x = np.asarray(series.x, float)
        y = np.asarray(series.y, float)
        colour = series.colour_code
        name = escape(series.name) or None  # Only a series with a name is listed in the legend.
        if series.kind == "bars" and len(x):
            no_edge = pyqtgraph.mkPen(None)
            self.addItem(pyqtgraph.BarGraphItem(x=x, height=y, width=series.width, brush=colour, pen=no_edge))
        elif series.kind == "spans":
            low, high = np.array(series.spans).T
            ink = current_theme().text
            line = pyqtgraph.mkPen(ink, width=2)
            self.addItem(pyqtgraph.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, beam=0.08, pen=line))
            self.plot(x, y, symbol="o", symbolSize=7, symbolBrush=ink, symbolPen=None)
        elif series.kind == "dots":
            size = 4 if len(x) > MAX_LARGE_DOTS else 7
            self.addItem(pyqtgraph.ScatterPlotItem(x, y, size=size, brush=translucent(colour, 170), pen=None))
        elif series.kind == "joined dots" or (series.kind == "line" and len(x) == 1):  # One point makes no line.
            line = pyqtgraph.mkPen(colour, width=2)
            dots = {"symbol": "o", "symbolSize": 8, "symbolBrush": colour, "symbolPen": None}
            self.plot(x, y, pen=line, name=name, antialias=True, **dots)
        elif series.kind == "line":
            self.plot(x, y, pen=colour, name=name, antialias=True)

    def _add_rule(self, rule: ReferenceLine) -> None:
        theme = current_theme()
        dashes = pyqtgraph.mkPen(theme.faint, style=Qt.PenStyle.DashLine)
        line = pyqtgraph.InfiniteLine(rule.at, angle=90 if rule.upright else 0, pen=dashes)
        # The label takes its text as a format string, so braces are doubled. It attaches itself to the line.
        text = rule.text.replace("{", "{{").replace("}", "}}")
        pyqtgraph.InfLineLabel(line, text, position=0.88, color=theme.text)
        self.addItem(line)

    def _set_ranges(self, chart: Chart) -> None:
        """Sets the axes to show every series and every rule."""
        x_values = [rule.at for rule in chart.rules if rule.upright]
        y_values = [rule.at for rule in chart.rules if not rule.upright]
        for series in chart.series:
            if len(series.x):
                clearance = series.width * BAR_CLEARANCE if series.kind == "bars" else 0
                x_values += [min(series.x) - clearance, max(series.x) + clearance]
            y_values += [*series.y, *np.ravel(series.spans)]
        if not x_values or not y_values:
            return

        # Names along the bottom are wider than numbers, and need more room at the ends.
        self.setXRange(*_axis_range(x_values), padding=0.12 if chart.x_tick_labels else 0.03)
        if chart.from_zero:
            high = max(y_values)
            low = min([0, *y_values])
            share = HEADROOM_WITH_LEGEND if any(series.name for series in chart.series) else HEADROOM
            headroom = share * (high - low) if high != low else 1
            self.setYRange(low, high + headroom, padding=0)
        else:
            self.setYRange(*_axis_range(y_values), padding=0.05)

    def on_screen(self, x: float, y: float) -> QPointF:
        """Returns the position on the widget of a point of the chart."""
        in_scene = self.getViewBox().mapViewToScene(QPointF(x, y))
        return QPointF(self.mapFromScene(in_scene))

    def cases_at(self, position: QPointF) -> list[int]:
        """Returns the `cases` of the bar or the nearest dot at a position on the widget, if there is one."""
        candidates = []
        for series in self.chart.series:
            if series.cases:
                distances = self._distances(series, position)
                nearest = int(distances.argmin())
                candidates.append((distances[nearest], list(series.cases[nearest])))
        distance, cases = min(candidates, default=(np.inf, []))
        return cases if distance <= PICK_RADIUS else []

    def _distances(self, series: Series, position: QPointF) -> Array:
        """Returns the distance in pixels to each dot. For a bar it is 0 anywhere in its column, and else infinite."""
        view_box = self.getViewBox()
        point = view_box.mapSceneToView(self.mapToScene(position.toPoint()))
        x_offsets = np.abs(np.asarray(series.x) - point.x())
        if series.kind == "bars":
            return np.where(x_offsets <= series.width / 2, 0, np.inf)
        y_offsets = np.asarray(series.y) - point.y()
        x_per_pixel, y_per_pixel = view_box.viewPixelSize()
        return np.asarray(np.hypot(x_offsets / x_per_pixel, y_offsets / y_per_pixel))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cases := self.cases_at(event.position()):
            self.picked.emit(cases)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        cases = self.cases_at(event.position())
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if cases else Qt.CursorShape.ArrowCursor)
        self.pointed.emit(cases)

    def changeEvent(self, event: QEvent) -> None:
        """Shows the chart again in a new theme."""
        # Qt also sends this event while the widget is being made, before it has a chart.
        if event.type() is QEvent.Type.PaletteChange and "chart" in vars(self):
            self.show_chart(self.chart)
