"""The page where lids are corrected: the queue, the canvas and the side panels."""

from PySide6.QtWidgets import QLineEdit, QSplitter, QTabWidget

from meibodesk.gui.actions import Actions
from meibodesk.gui.canvas import Canvas
from meibodesk.gui.case_list import CaseList
from meibodesk.gui.desk import Desk
from meibodesk.gui.details_panel import DetailsPanel
from meibodesk.gui.edit_commands import EditCommands
from meibodesk.gui.measurements_panel import MeasurementsPanel
from meibodesk.gui.review_commands import ReviewCommands
from meibodesk.gui.review_panel import ReviewPanel
from meibodesk.gui.tool_bars import ToolBars
from meibodesk.gui.tools.tool import Bench
from meibodesk.gui.widgets import Dialog, action_button, column, label, panel, row, show_text
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.measurements import LidMeasures
from meibodesk.study.cases import Status

ZOOM_STEP = 1.4


class AnnotatePage(QSplitter):
    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.desk, self._actions = desk, actions
        self.cases, self.canvas = CaseList(desk), Canvas(Bench(desk, self._ask_text))
        self.canvas.message = "Drop images here, or choose File › Open images."
        self.bars = ToolBars(self.canvas, actions)
        self.measurements, self.details, self.review = (
            MeasurementsPanel(desk),
            DetailsPanel(desk, actions),
            ReviewPanel(desk),
        )
        self._commands = EditCommands(self.canvas, actions), ReviewCommands(self.canvas, self.cases, actions)
        self.tabs = QTabWidget()
        for title, part in (("Measurements", self.measurements), ("Details", self.details), ("Review", self.review)):
            self.tabs.addTab(part, title)
        self.standing = label(wrap=True)
        self.finish = action_button(actions["finish"], primary=True)
        self._send_back = action_button(actions["send_back"], "Send back…")
        verdict = column(self.standing, row(self.finish, self._send_back, grow=self.finish), margin=8)

        middle = column(self.bars.top, self.canvas, row(self.bars.hint, margin=6), spacing=0, grow=self.canvas)
        self.addWidget(self.cases)
        self.addWidget(panel(row(self.bars.side, middle, spacing=0)))
        self.addWidget(panel(column(self.tabs, verdict, spacing=0)))
        self.setStretchFactor(1, 1)
        self.setSizes([260, 800, 330])
        self.setFocusProxy(self.canvas)
        self._connect()

    def _connect(self) -> None:
        canvas, actions = self.canvas, self._actions
        actions.bind(
            self,
            next_case=lambda: self.cases.step(1),
            previous_case=lambda: self.cases.step(-1),
            search=self.cases.search.setFocus,
            zoom_in=lambda: canvas.zoom_by(ZOOM_STEP),
            zoom_out=lambda: canvas.zoom_by(1 / ZOOM_STEP),
            fit_lid=canvas.fit_lid,
            fit_image=canvas.fit,
            pan=lambda: canvas.hold_pan(actions["pan"].isChecked()),
            hide_overlays=self._hold,
            peek=self._hold,
        )
        self.review.compared.connect(self._compare)
        self.desk.edited.connect(self._show_standing)
        self.desk.case_opened.connect(self._arrive)
        self._show_standing()

    def _hold(self) -> None:
        look = self.canvas.look
        look.hidden, look.peeking = (self._actions[name].isChecked() for name in ("hide_overlays", "peek"))
        self.canvas.redraw()

    def _compare(self, version: tuple[str, Annotation] | None) -> None:
        self.canvas.look.compared = version
        self.canvas.redraw()

    def _arrive(self) -> None:
        self.canvas.setFocus()
        editor = self.desk.editor
        if editor and editor.person.may_edit and (editor.versions or editor.case.status is Status.RETURNED):
            self.tabs.setCurrentWidget(self.review)

    def _show_standing(self) -> None:
        editor, person = self.desk.editor, self.desk.person
        approving = person.leads and not (editor and editor.blind)
        self.finish.setText(f"{'Approve' if approving else 'Submit'} and go on ({self._actions.keys('finish')})")
        self.finish.setVisible(person.may_edit)
        self._send_back.setVisible(approving)
        result = editor and editor.result(LidMeasures())
        show_text(
            self.standing, result.standing if result else "", "good" if result and result.fully_approved else "faint"
        )
        unresolved = sum(not comment.resolved for comment in editor.comments) if editor else 0
        self.tabs.setTabText(2, f"Review ({unresolved})" if unresolved else "Review")

    def _ask_text(self, question: str) -> str | None:
        answer = QLineEdit()
        return (
            answer.text().strip() if Dialog(self, "MeiboDesk", label(question, wrap=True), answer).confirmed() else None
        )
