"""The bars round a scan's canvas: the tools beside it, and their settings and the standard views above it."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDoubleSpinBox, QLabel, QToolBar, QToolButton

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.scans.canvas import ScanCanvas
from meibodesk.gui.scans.open_scan import OpenScan
from meibodesk.gui.scans.tools.table import SCAN_TOOLS
from meibodesk.gui.widgets.builders import spacer

MIN_BRUSH_WIDTH_MM = 0.2
MAX_BRUSH_WIDTH_MM = 12
# Each press of [ or ] changes the brush's width by one part in this many, and by at least MIN_BRUSH_STEP_MM.
BRUSH_STEP_DIVISOR = 5
MIN_BRUSH_STEP_MM = 0.1


class ScanToolBars:
    """The bars round the canvas, which the workspace lays out. They choose the tool and set `scan.settings`."""

    def __init__(self, scan: OpenScan, canvas: ScanCanvas, hint: QLabel, actions: Actions) -> None:
        self._scan = scan
        self._canvas = canvas
        self._hint = hint
        self._actions = actions

        self.side = QToolBar(orientation=Qt.Orientation.Vertical, iconSize=QSize(22, 22))
        self.side.addActions([actions[f"scan_tool.{name}"] for name in SCAN_TOOLS])
        self.side.addSeparator()
        self.side.addActions([actions["undo"], actions["redo"]])

        self.top = QToolBar(iconSize=QSize(20, 20), toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._add_tool_settings()
        self.top.addWidget(spacer())
        self._add_standard_views()
        self.top.addSeparator()
        actions["compare_scans"].setIconText("Compare…")
        self.top.addAction(actions["compare_scans"])

        actions["scan_tool.turn"].setChecked(True)
        actions.bind_family(canvas, "scan_tool.", self._switch_tool)
        actions.bind(canvas, through=self._store_settings, opposite=self._store_settings)
        self.brush_width.valueChanged.connect(self._store_settings)
        self._switch_tool()
        self._store_settings()

    def resize_brush(self, direction: int) -> None:
        """Makes the brush a step wider for a direction of 1, or a step narrower for -1."""
        width_mm = self.brush_width.value()
        step_mm = max(MIN_BRUSH_STEP_MM, width_mm / BRUSH_STEP_DIVISOR)
        self.brush_width.setValue(width_mm + direction * step_mm)

    def _add_tool_settings(self) -> None:
        """Adds the brush's width and the tools' switches, which show only for the tools that use them."""
        self.brush_width = QDoubleSpinBox(
            minimum=MIN_BRUSH_WIDTH_MM, maximum=MAX_BRUSH_WIDTH_MM, decimals=1, singleStep=0.5, suffix=" mm"
        )
        self.brush_width.setValue(self._scan.settings.brush_width_mm)
        self.brush_width.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.brush_width.setToolTip("The brush's width, changed by [ and ]")

        self._actions["through"].setIconText("Reach through")

        # A widget in a tool bar is hidden by way of the action that adding it returns.
        self._brush_item = self.top.addWidget(self.brush_width)
        self._opposite_item = self._add_switch("opposite")
        self._through_item = self._add_switch("through")

    def _add_switch(self, name: str) -> QAction:
        button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        button.setDefaultAction(self._actions[name])
        return self.top.addWidget(button)

    def _add_standard_views(self) -> None:
        for name, action in self._actions.family("view.").items():
            action.setIconText(name.capitalize())
            self.top.addAction(action)
            self._actions.bind_one(self._canvas, f"view.{name}", partial(self._canvas.show_standard_view, name))

    def _switch_tool(self) -> None:
        """Gives the canvas the checked tool, and shows that tool's hint and settings."""
        name = self._actions.checked_in_family("scan_tool.")
        if name is None:  # one tool has been turned off, and the next is not on yet
            return
        tool = SCAN_TOOLS[name](self._scan, self._canvas)
        self._canvas.set_tool(tool)
        self._hint.setText(tool.hint)
        self._brush_item.setVisible(tool.has_width)
        self._through_item.setVisible(tool.can_reach_through)
        self._opposite_item.setVisible(bool(tool.opposite))
        self._actions["opposite"].setIconText(tool.opposite)
        self._actions["opposite"].setChecked(False)  # it means something else for each tool

    def _store_settings(self) -> None:
        self._scan.settings.brush_width_mm = self.brush_width.value()
        self._scan.settings.reach_through = self._actions["through"].isChecked()
        self._scan.settings.opposite = self._actions["opposite"].isChecked()
        self._canvas.overlay.update()
