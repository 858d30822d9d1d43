"""The row of controls above a visit's lids."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSlider, QToolButton, QWidget, QWidgetAction

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.widgets.builders import STRETCH, column, label, panel, row
from meibodesk.gui.widgets.display import Display
from meibodesk.wording import count_of

SLIDER_STEPS = 100  # on each side of neutral
SLIDER_WIDTH_PX = 80
WARNINGS_WIDTH_PX = 480


class LookBar(QWidget):
    """Switches the outlines, sets how the pictures are shown, and has the badge that opens the list of warnings."""

    display_changed = Signal()

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._actions = actions
        self.brightness = QSlider(Qt.Orientation.Horizontal)
        self.brightness.setRange(-SLIDER_STEPS, SLIDER_STEPS)
        self.brightness.setFixedWidth(SLIDER_WIDTH_PX)
        self.all_four = _tool_button(actions["visit.all_four"], "All four")
        self.warnings = label(wrap=True)
        self.warnings.setFixedWidth(WARNINGS_WIDTH_PX)
        self.badge = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.badge.setObjectName("badge")
        self.badge.hide()
        self._menu = QMenu(self.badge)
        self._contents = QWidgetAction(self._menu)
        self._contents.setDefaultWidget(panel(column(self.warnings, margin=12)))
        self.badge.setMenu(self._menu)

        outlines = _tool_button(actions["visit.outlines"], "Outlines")
        others = [_tool_button(actions[name]) for name in ("visit.clahe", "visit.zoom_in", "visit.zoom_out")]
        brightness = row(label("Brightness", look="faint"), self.brightness)
        self.setLayout(row(outlines, brightness, *others, self.all_four, STRETCH, self.badge, spacing=4))
        self.brightness.valueChanged.connect(self.display_changed)
        actions.bind_one(self, "visit.clahe", self.display_changed.emit)

    @property
    def display(self) -> Display:
        is_evened = self._actions["visit.clahe"].isChecked()
        return Display(brightness=self.brightness.value() / SLIDER_STEPS, clahe=is_evened)

    def show_warnings(self, sentences: Sequence[str]) -> None:
        self.warnings.setText("\n\n".join(sentences))
        self.badge.setText(count_of(len(sentences), "warning"))
        self.badge.setVisible(bool(sentences))
        # A menu measures a widget only as it is added.
        self._menu.removeAction(self._contents)
        self._menu.addAction(self._contents)


def _tool_button(action: QAction, text: str = "") -> QToolButton:
    widget = QToolButton()
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    if text:
        action.setIconText(text)
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    widget.setDefaultAction(action)
    return widget
