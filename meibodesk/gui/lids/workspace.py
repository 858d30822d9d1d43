"""The workspace in which a lid is corrected."""

from meibodesk.concerns import Concern
from meibodesk.gui.core.action_table import Needs
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.lids.assistant import AssistantRunner
from meibodesk.gui.lids.canvas import LidCanvas
from meibodesk.gui.lids.correcting.commands import bind_corrections
from meibodesk.gui.lids.correcting.doubt_bar import DoubtBar
from meibodesk.gui.lids.correcting.page_bar import PageBar
from meibodesk.gui.lids.edit_commands import EditCommands
from meibodesk.gui.lids.gland_stepper import GlandStepper
from meibodesk.gui.lids.measurements_panel import MeasurementsPanel
from meibodesk.gui.lids.measurer import LidMeasurer
from meibodesk.gui.lids.open_lid import OpenLid
from meibodesk.gui.lids.plugin_choices import warn_of_plugin_faults
from meibodesk.gui.lids.tool_bars import LidToolBars
from meibodesk.gui.widgets.builders import column, row
from meibodesk.gui.workspaces.open_case import HeldKeys, NamedVersion
from meibodesk.gui.workspaces.workspace import Workspace
from meibodesk.study.guide import Example

# The actions of the canvas's right-click menu, in sections.
CANVAS_MENU = (
    ("ghost", "gland_type", "mark_gland", "join", "smooth", "simplify", "complete", "delete"),
    ("undo", "redo"),
    ("numbers", "outlines_only", "renumber_glands", "fit"),
)
HOW_TO_BEGIN = "Drop images or scans here, or choose File › Open images or scans."


class LidWorkspace(Workspace):
    """A lid's canvas and tool bars, with its measurements as the panel. It also shows while no case is open."""

    panel: MeasurementsPanel
    panel_title = "Measurements"

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self.lid = OpenLid(desk, dialog_parent=self)
        self.measurer = LidMeasurer(desk)
        self.assistant = AssistantRunner(self.lid)
        self.canvas = LidCanvas(self.lid, self.assistant)
        self._desk = desk
        self._say_why_empty(desk.jobs.busy)
        desk.jobs.busy_changed.connect(self._say_why_empty)
        self.bars = LidToolBars(self.lid, self.canvas, self.assistant, actions)
        self.doubt = DoubtBar(desk, actions)
        self.page_bar = PageBar(desk, actions)
        self.panel = MeasurementsPanel(self.measurer, self.lid.pointing)

        below = row(self.bars.hint, self.bars.assistant, margin=6, grow=self.bars.hint)
        middle = column(self.bars.top, self.doubt, self.canvas, self.page_bar, below, spacing=0, grow=self.canvas)
        self.setLayout(row(self.bars.side, middle, spacing=0))
        self.setFocusProxy(self.canvas)

        self._edit_commands = EditCommands(self, self.lid, actions)
        bind_corrections(self, desk, self.lid.redrawer, actions)
        stepper = GlandStepper(self.lid, self.canvas)
        actions.bind(
            self, next_gland=lambda: stepper.step(1), previous_gland=lambda: stepper.step(-1), fit_image=self.canvas.fit
        )
        self.lid.pointing.selection_changed.connect(self.needs_changed)
        self.canvas.menu_requested.connect(lambda place: actions.pop_up(self, CANVAS_MENU, place))
        warn_of_plugin_faults(desk, owner=self)

    def _say_why_empty(self, is_busy: bool) -> None:
        """Says on the canvas of a study with no case yet that files are being read, or how to add some."""
        if self._desk.case_id is None:
            self.canvas.message = "Reading the files…" if is_busy else HOW_TO_BEGIN
            self.canvas.update()

    @property
    def needs_met(self) -> Needs:
        if self.lid.pointing.selection:
            return Needs.LID | Needs.SELECTION
        return Needs.LID

    def as_example(self) -> Example | None:
        """Returns the open lid as it is drawn now, and the part of it that is in view."""
        editor = self.lid.editor
        if editor is None:
            return None
        return Example(editor.case.id, editor.head.revision_id, self.canvas.visible_bounds)

    def cancel_gesture(self) -> bool:
        return self.canvas.cancel_gesture()

    def finish_gesture(self) -> bool:
        return self.canvas.finish_gesture()

    def clear_selection(self) -> None:
        self.lid.pointing.select([])

    def point_at(self, concern: Concern) -> None:
        self.lid.pointing.select([concern.gland_id] if concern.gland_id else [])
        self.canvas.circle(concern.spot)

    def zoom_by(self, factor: float) -> None:
        self.canvas.zoom_by(factor)

    def fit(self) -> None:
        self.canvas.fit_eyelid()

    def resize_brush(self, direction: int) -> None:
        self.bars.resize_brush(direction)

    def hold(self, held: HeldKeys) -> None:
        self.lid.hold(held)

    def compare_with(self, version: NamedVersion | None) -> None:
        self.lid.compare_with(version)
