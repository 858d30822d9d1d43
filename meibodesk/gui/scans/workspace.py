"""The workspace in which a scan is corrected."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from meibodesk.arrays import Array
from meibodesk.concerns import Concern
from meibodesk.gui.core.action_table import Needs
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.scans.distance_panel import DistancePanel
from meibodesk.gui.scans.edit_commands import ScanCommands
from meibodesk.gui.scans.open_scan import OpenScan
from meibodesk.gui.scans.rendering.opengl import in_native_window, opengl_fault
from meibodesk.gui.scans.teeth_panel import TeethPanel
from meibodesk.gui.widgets.builders import column, label, row
from meibodesk.gui.workspaces.open_case import HeldKeys, NamedVersion
from meibodesk.gui.workspaces.workspace import Workspace

if TYPE_CHECKING:  # these fail to import without OpenGL
    from meibodesk.gui.scans.canvas import ScanCanvas
    from meibodesk.gui.scans.tool_bars import ScanToolBars

WITHOUT_OPENGL = (
    "Scans cannot be shown, as {}.\n\nInstall or update the graphics driver; over a remote desktop, turn on its "
    "OpenGL support. Everything else works: scans can still be imported, labelled, approved, exported and trained on."
)
# The actions of the canvas's right-click menu, in sections.
CANVAS_MENU = (("renumber", "shift_left", "shift_right", "to_gum"), ("undo", "redo"), ("view.occlusal", "fit"))


class ScanWorkspace(Workspace):
    """A scan's canvas and tool bars. Its panel shows the teeth, or the distances from another scan.

    Without OpenGL, `canvas` and `bars` are None and `hint` says why. The panel and the commands still work.
    """

    panel: QStackedWidget
    panel_title = "Teeth"

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self.scan = OpenScan(desk, dialog_parent=self)
        self.teeth = TeethPanel(self.scan, actions)
        self.distances = DistancePanel(self.scan)
        self.panel = QStackedWidget()
        self.panel.addWidget(self.teeth)
        self.panel.addWidget(self.distances)

        self.canvas: ScanCanvas | None = None
        self.bars: ScanToolBars | None = None
        self.hint = label(look="faint", wrap=True)
        if fault := opengl_fault():
            self.hint.setText(WITHOUT_OPENGL.format(fault))
            self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self.setLayout(column(self.hint, margin=60))
        else:
            self._add_canvas(actions)

        self._commands = ScanCommands(self, self.scan, actions, self._view_axes)
        self.teeth.chart.renumber_requested.connect(self._commands.renumber)
        actions.bind(self, compare_scans=self.distances.ask_to_compare)
        self.scan.appearance_changed.connect(self._choose_panel)
        self.scan.follow_desk()

    def _add_canvas(self, actions: Actions) -> None:
        """Creates the canvas and its bars, and lays them out."""
        from meibodesk.gui.scans.canvas import ScanCanvas
        from meibodesk.gui.scans.tool_bars import ScanToolBars

        self.canvas = ScanCanvas(self.scan)
        self.distances.canvas = self.canvas
        self.canvas.menu_requested.connect(lambda place: actions.pop_up(self, CANVAS_MENU, place))
        frame = in_native_window(self.canvas)
        self.bars = ScanToolBars(self.scan, self.canvas, self.hint, actions)
        middle = column(self.bars.top, frame, row(self.hint, margin=6), spacing=0, grow=frame)
        self.setLayout(row(self.bars.side, middle, spacing=0))
        self.setFocusProxy(self.canvas)

    def _view_axes(self) -> Array | None:
        return self.canvas.camera.axes if self.canvas else None

    def _choose_panel(self) -> None:
        self.panel.setCurrentWidget(self.distances if self.scan.distances else self.teeth)

    @property
    def needs_met(self) -> Needs:
        return Needs.SCAN

    def cancel_gesture(self) -> bool:
        self.scan.ruler = None
        return self.canvas is not None and self.canvas.cancel_gesture()

    def finish_gesture(self) -> bool:
        # No scan tool takes several clicks, so there is nothing to complete.
        return self.canvas is not None and self.canvas.gesture.is_active

    def point_at(self, concern: Concern) -> None:
        if concern.tooth is not None:
            self.scan.choose_number(concern.tooth)

    def zoom_by(self, factor: float) -> None:
        if self.canvas:
            self.canvas.zoom_by(factor)

    def fit(self) -> None:
        if self.canvas:
            self.canvas.fit()

    def resize_brush(self, direction: int) -> None:
        if self.bars:
            self.bars.resize_brush(direction)

    def hold(self, held: HeldKeys) -> None:
        self.scan.hold(held)

    def compare_with(self, version: NamedVersion | None) -> None:
        self.scan.compare_with(version)
