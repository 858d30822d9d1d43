"""The page where cases are corrected: the list of cases, the workspace that suits the open one, and the side tabs."""

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget

from meibodesk.concerns import Concern
from meibodesk.gui.cases.case_list import CaseList
from meibodesk.gui.cases.details_panel import DetailsPanel
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.lids.workspace import LidWorkspace
from meibodesk.gui.review.commands import ReviewCommands
from meibodesk.gui.review.concerns_panel import ConcernsPanel
from meibodesk.gui.review.panel import ReviewPanel
from meibodesk.gui.review.verdict_bar import VerdictBar
from meibodesk.gui.widgets.builders import column, panel
from meibodesk.gui.workspaces.open_case import HeldKeys, NamedVersion
from meibodesk.gui.workspaces.workspace import Workspace
from meibodesk.study.revisions import Revision
from meibodesk.study.terms import Kind, Status

ZOOM_STEP = 1.4
# The initial widths of the list, the workspace and the side tabs.
COLUMN_WIDTHS_PX = [260, 800, 330]
# The sections of the list's right-click menu.
ACTIONS_ON_ONE_CASE = ("submit", "send_back")
ACTIONS_ON_SELECTION = ("assign", "remove")


def _create_workspace(kind: Kind, desk: Desk, actions: Actions) -> Workspace:
    if kind is Kind.SCAN:
        from meibodesk.gui.scans.workspace import ScanWorkspace  # it imports OpenGL and pyqtgraph, which are slow

        return ScanWorkspace(desk, actions)
    return LidWorkspace(desk, actions)


class AnnotatePage(QSplitter):
    """Shows the open case in the workspace for its kind, and passes that workspace the actions that all kinds share.

    Each of the `workspaces` is created when a case of its kind is first opened. The one for lids is there from the
    start, as it also shows while no case is open.
    """

    needs_changed = Signal()  # the current workspace's `needs_met` may have changed

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.desk = desk
        self._actions = actions
        self.cases = CaseList(desk)
        self.workspaces: dict[Kind, Workspace] = {}
        self._workspace_stack = QStackedWidget()
        self._panel_stack = QStackedWidget()
        self.workspace = self._workspace_for(Kind.IMAGE)

        self.details = DetailsPanel(desk, actions)
        self.review = ReviewPanel(desk)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._panel_stack, self.workspace.panel_title)
        self.tabs.addTab(self.details, "Details")
        self.tabs.addTab(self.review, "Review")
        self.concerns = ConcernsPanel(desk, actions)
        self.verdict = VerdictBar(desk, actions)

        self.addWidget(self.cases)
        self.addWidget(self._workspace_stack)
        self._side = panel(column(self.tabs, self.concerns, self.verdict, spacing=0, grow=self.tabs))
        self.addWidget(self._side)
        self.setStretchFactor(self.indexOf(self._workspace_stack), 1)
        self.setSizes(COLUMN_WIDTHS_PX)
        self.setFocusProxy(self.workspace)

        self._review_commands = ReviewCommands(self, desk, actions, self.cases, self.concerns, self._finish_gesture)
        self._bind_shared_actions()
        self.concerns.pointed_at.connect(self._point_at)
        self.cases.menu_requested.connect(self._show_list_menu)
        self.review.compared.connect(self._compare_with)
        desk.case_opened.connect(self._show_case)
        desk.edited.connect(self._update_titles)
        self._update_titles()
        actions["fold_panels"].setChecked(False)

    @property
    def lids(self) -> LidWorkspace:
        """The workspace for lids, for those who point at its own parts, as the tour does."""
        workspace = self.workspaces[Kind.IMAGE]
        assert isinstance(workspace, LidWorkspace)
        return workspace

    def _workspace_for(self, kind: Kind) -> Workspace:
        if kind not in self.workspaces:
            workspace = _create_workspace(kind, self.desk, self._actions)
            workspace.needs_changed.connect(self.needs_changed)
            self._workspace_stack.addWidget(workspace)
            self._panel_stack.addWidget(workspace.panel)
            self.workspaces[kind] = workspace
        return self.workspaces[kind]

    def _bind_shared_actions(self) -> None:
        """Binds the actions that work on any kind of case. Each looks up the current workspace when it is triggered."""
        self._actions.bind(
            self,
            next_case=lambda: self.cases.step(1),
            previous_case=lambda: self.cases.step(-1),
            search=self._search,
            fold_panels=self._fold_panels,
            undo=self._undo,
            redo=self._redo,
            cancel=self._cancel,
            zoom_in=lambda: self.workspace.zoom_by(ZOOM_STEP),
            zoom_out=lambda: self.workspace.zoom_by(1 / ZOOM_STEP),
            fit=lambda: self.workspace.fit(),
            smaller=lambda: self.workspace.resize_brush(-1),
            larger=lambda: self.workspace.resize_brush(1),
            pan=self._pass_on_held_keys,
            hide_overlays=self._pass_on_held_keys,
            peek=self._pass_on_held_keys,
        )

    def _show_list_menu(self, place: QPoint) -> None:
        is_one_case = self.cases.selected_ids() == [self.desk.case_id]
        sections = [ACTIONS_ON_ONE_CASE, ACTIONS_ON_SELECTION] if is_one_case else [ACTIONS_ON_SELECTION]
        self._actions.pop_up(self, sections, place)

    def _fold_panels(self) -> None:
        is_folded = self._actions["fold_panels"].isChecked()
        self.cases.setHidden(is_folded)
        self._side.setHidden(is_folded)

    def _search(self) -> None:
        self._actions["fold_panels"].setChecked(False)
        self.cases.search.setFocus()

    def _point_at(self, concern: Concern) -> None:
        self._actions["fold_panels"].setChecked(False)  # the list of concerns is in the side panel
        self.workspace.point_at(concern)

    def _undo(self) -> None:
        """Abandons the gesture that is under way or, if there is none, takes back the last edit."""
        editor = self.desk.editor
        if not self.workspace.cancel_gesture() and editor:
            with self.desk.changing(editor):
                editor.undo()

    def _redo(self) -> None:
        if editor := self.desk.editor:
            with self.desk.changing(editor):
                editor.redo()

    def _cancel(self) -> None:
        if not self.workspace.cancel_gesture():
            self.workspace.clear_selection()

    def _finish_gesture(self) -> bool:
        return self.workspace.finish_gesture()

    def _pass_on_held_keys(self) -> None:
        held = HeldKeys(
            pan=self._actions["pan"].isChecked(),
            hide_overlays=self._actions["hide_overlays"].isChecked(),
            peek=self._actions["peek"].isChecked(),
        )
        # Every workspace is told, as the key may be released on a case of another kind.
        for workspace in self.workspaces.values():
            workspace.hold(held)

    def _compare_with(self, version: NamedVersion | None) -> None:
        for workspace in self.workspaces.values():
            workspace.compare_with(version if workspace is self.workspace else None)

    def _show_case(self) -> None:
        """Turns to the workspace for the case that has been opened, and to the Review tab if that needs attention."""
        editor = self.desk.editor
        self.workspace = self._workspace_for(editor.case.kind if editor else Kind.IMAGE)
        self._compare_with(None)
        self._workspace_stack.setCurrentWidget(self.workspace)
        self._panel_stack.setCurrentWidget(self.workspace.panel)
        self.tabs.setTabText(self.tabs.indexOf(self._panel_stack), self.workspace.panel_title)
        self.setFocusProxy(self.workspace)
        self.workspace.setFocus()
        self.needs_changed.emit()
        if editor and editor.person.may_edit and (editor.versions or editor.case.status is Status.RETURNED):
            self.tabs.setCurrentWidget(self.review)

    def _update_titles(self) -> None:
        """Puts the number of open comments on the Review tab, and names what Undo and Redo would do."""
        editor = self.desk.editor
        comments = editor.comments if editor else []
        open_count = sum(not comment.resolved for comment in comments)
        self.tabs.setTabText(self.tabs.indexOf(self.review), f"Review ({open_count})" if open_count else "Review")
        self._actions["undo"].setText(_with_summary("Undo", editor.to_undo if editor else None))
        self._actions["redo"].setText(_with_summary("Redo", editor.to_redo if editor else None))


def _with_summary(verb: str, revision: Revision | None) -> str:
    return f"{verb}: {revision.summary}" if revision else verb
