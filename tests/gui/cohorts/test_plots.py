"""The plot that every page shares."""

from meibodesk.formats.charts import Chart, Series
from meibodesk.gui.widgets.plots import Plot


def test_ticks_below_one_are_not_multiplied_when_a_chart_replaces_another(qtbot):
    plot = Plot()
    qtbot.addWidget(plot)
    plot.show()
    for _ in range(2):
        plot.show_chart(Chart("Minutes", "Loss", [Series("line", [0, 0.6], [0.1, 0.3])]))
    for side in ("bottom", "left"):
        axis = plot.getAxis(side)
        assert axis.tickStrings([0.2], axis.autoSIPrefixScale * axis.scale, 0.1) == ["0.2"]
