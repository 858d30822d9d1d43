"""The controls for how a lid's picture is displayed: its brightness and contrast, and how its outlines are drawn."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QSlider, QToolButton, QWidgetAction

from meibodesk.gui.core import preferences
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.lids.canvas import LidCanvas
from meibodesk.gui.lids.open_lid import LidToolSettings
from meibodesk.gui.widgets.builders import button, column, form, label, panel
from meibodesk.gui.widgets.display import Display
from meibodesk.gui.widgets.painting import OutlineStyle

# A slider has this many steps on each side of neutral.
SLIDER_STEPS = 100
# The ends of the outlines' sliders, in percent of the usual.
FILL_RANGE = (0, 300)
LINE_WIDTH_RANGE = (50, 400)
USUAL_PERCENT = 100


class DisplayButton(QToolButton):
    """A button that opens sliders for the picture and for its outlines. It also handles the switches for both.

    The outlines' sliders are remembered on this computer. The picture's start neutral, as each study's pictures differ.
    """

    def __init__(self, canvas: LidCanvas, settings: LidToolSettings, actions: Actions) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._canvas = canvas
        self._settings = settings
        self._actions = actions
        self.brightness = self._slider()
        self.contrast = self._slider()
        self.fill = self._outline_slider("fill", FILL_RANGE)
        self.line_width = self._outline_slider("line_width", LINE_WIDTH_RANGE)
        self.setDefaultAction(actions["display"])
        self.setMenu(self._popup())
        actions.bind(canvas, display=self.showMenu, clahe=self._apply)
        actions.bind(canvas, numbers=self._apply_to_outlines, outlines_only=self._apply_to_outlines)
        self._apply()
        self._apply_to_outlines()

    def _slider(self) -> QSlider:
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(-SLIDER_STEPS, SLIDER_STEPS)
        slider.valueChanged.connect(self._apply)
        return slider

    def _outline_slider(self, name: str, limits: tuple[int, int]) -> QSlider:
        key = f"outlines/{name}"
        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setRange(*limits)
        stored = preferences.recall(key)
        slider.setValue(int(stored) if stored.isdecimal() else USUAL_PERCENT)
        slider.valueChanged.connect(lambda value: preferences.remember(key, str(value)))
        slider.valueChanged.connect(self._apply_to_outlines)
        return slider

    def _popup(self) -> QMenu:
        sliders = form(
            {"Brightness": self.brightness, "Contrast": self.contrast, "Fill": self.fill, "Line width": self.line_width}
        )
        note = label("Measurements use the original picture.", "faint")
        menu = QMenu(self)
        contents = QWidgetAction(menu)
        contents.setDefaultWidget(panel(column(sliders, note, button("Reset", self._reset), margin=10)))
        menu.addAction(contents)
        return menu

    def _reset(self) -> None:
        self.brightness.setValue(0)
        self.contrast.setValue(0)
        self.fill.setValue(USUAL_PERCENT)
        self.line_width.setValue(USUAL_PERCENT)

    def _apply_to_outlines(self) -> None:
        fill = 0 if self._actions["outlines_only"].isChecked() else self.fill.value()
        self._settings.style = OutlineStyle(fill / USUAL_PERCENT, self.line_width.value() / USUAL_PERCENT)
        self._settings.shows_numbers = self._actions["numbers"].isChecked()
        self._canvas.redraw()

    def _apply(self) -> None:
        display = Display(
            brightness=self.brightness.value() / SLIDER_STEPS,
            contrast=self.contrast.value() / SLIDER_STEPS,
            clahe=self._actions["clahe"].isChecked(),
        )
        self._canvas.set_display(display)
