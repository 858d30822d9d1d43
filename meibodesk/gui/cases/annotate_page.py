"""The page where cases are corrected: the list of cases, the workspace that suits the open one, and the side tabs."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabWidget

from meibodesk.concerns import Concern
from meibodesk.gui.cases.case_list import CaseList
from meibodesk.gui.cases.details_panel import DetailsPanel
from meibodesk.gui.cases.selection.commands import SelectionCommands
from meibodesk.gui.cases.selection.panel import SelectionPanel, is_one_to_settle
from meibodesk.gui.core.action_table import Needs
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.lids.workspace import LidWorkspace
from meibodesk.gui.review.commands import ReviewCommands
from meibodesk.gui.review.concerns_panel import ConcernsPanel
from meibodesk.gui.review.panel import ReviewPanel
from meibodesk.gui.review.verdict_bar import VerdictBar
from meibodesk.gui.widgets.builders import column, escape_ampersands, panel
from meibodesk.gui.workspaces.open_case import HeldKeys, NamedVersion
from meibodesk.gui.workspaces.workspace import Workspace
from meibodesk.study.revisions import Revision
from meibodesk.study.terms import Kind, Status

ZOOM_STEP = 1.4
# The initial widths of the list, the workspace and the side tabs.
COLUMN_WIDTHS_PX = [260, 800, 330]
PANEL_BESIDE_SHEET_PX = 280
# The sections of the list's right-click menu.
LIST_MENU = (
    ("finish", "send_back", "settle"),
    ("assign", "tag", "set_details", "redraw_selected", "export_selected"),
    ("remove",),
)


def _create_workspace(kind: Kind, desk: Desk, actions: Actions) -> Workspace:
    if kind is Kind.SCAN:
        from meibodesk.gui.scans.workspace import ScanWorkspace  # it imports OpenGL and pyqtgraph, which are slow

        return ScanWorkspace(desk, actions)
    return LidWorkspace(desk, actions)


class AnnotatePage(QSplitter):
    """Shows the open case in the workspace for its kind, and passes that workspace the actions that all kinds share.

    Each of the `workspaces` is created when a case of its kind is first opened. The one for lids is there from the
    start, as it also shows while no case is open. The contact sheet takes the workspace's place. With it, or with
    several cases selected, the side panel and the verdicts are about the selection.
    """

    needs_changed = Signal()  # the page's or the current workspace's `needs_met` may have changed

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.desk = desk
        self._actions = actions
        actions["sheet"].setChecked(False)
        self.cases = CaseList(desk, actions)
        self.selection = SelectionCommands(desk, actions, self.cases)
        self.selection_panel = SelectionPanel(desk, actions)
        self._widths_with_list = COLUMN_WIDTHS_PX
        self._needs_shown = Needs.NOTHING
        # The open case's id and revision when the page last looked, and whether Undo is the selection's since then.
        self._place: tuple[int, str | None] | None = None
        self._undoes_selection = False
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
        self._case_panel = panel(column(self.tabs, self.concerns, self.verdict, spacing=0, grow=self.tabs))
        self._side = panel(column(self._case_panel, self.selection_panel))
        self.selection_panel.hide()
        self.addWidget(self._side)
        self.setStretchFactor(self.indexOf(self._workspace_stack), 1)
        self.setSizes(COLUMN_WIDTHS_PX)
        self.setFocusProxy(self.workspace)

        self._review_commands = ReviewCommands(self, desk, actions, self.cases, self.concerns, self._finish_gesture)
        self._bind_shared_actions()
        self.concerns.pointed_at.connect(self._point_at)
        self.review.comments_view.pointed_at.connect(self._point_at)
        self.cases.menu_requested.connect(lambda place: actions.pop_up(self, LIST_MENU, place))
        self.cases.selection_changed.connect(self._show_selection)
        self.cases.view.doubleClicked.connect(lambda: actions["sheet"].setChecked(False))
        self.selection.last_changed.connect(self._offer_undo_of_selection)
        self.review.compared.connect(self._compare_with)
        desk.case_opened.connect(self._show_case)
        desk.edited.connect(self._follow_edit)
        desk.case_requested.connect(lambda: actions["sheet"].setChecked(False))
        self._update_titles()
        actions["fold_panels"].setChecked(False)

    @property
    def lids(self) -> LidWorkspace:
        """The workspace for lids, for those who point at its own parts, as the tour does."""
        workspace = self.workspaces[Kind.IMAGE]
        assert isinstance(workspace, LidWorkspace)
        return workspace

    @property
    def needs_met(self) -> Needs:
        """The needs of actions that the page meets while it is showing, apart from those of its workspace."""
        if self.cases.view.is_sheet:
            return Needs.CASES
        if len(self.desk.selected_ids) > 1:
            return Needs.CASES | Needs.CANVAS
        return Needs.CASES | Needs.CANVAS | Needs.ONE_CASE

    @property
    def _acts_on_selection(self) -> bool:
        return Needs.ONE_CASE not in self.needs_met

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
            sheet=self._switch_sheet,
            finish=self._finish,
            send_back=self._send_back,
            fold_panels=self._fold_panels,
            undo=self._undo,
            redo=self._redo,
            cancel=self._cancel,
            zoom_in=lambda: self._zoom(1),
            zoom_out=lambda: self._zoom(-1),
            fit=lambda: self.workspace.fit(),
            smaller=lambda: self.workspace.resize_brush(-1),
            larger=lambda: self.workspace.resize_brush(1),
            pan=self._pass_on_held_keys,
            hide_overlays=self._pass_on_held_keys,
            peek=self._pass_on_held_keys,
        )

    def _finish(self) -> None:
        if not self._acts_on_selection:
            self._review_commands.finish_and_go_on()
        elif is_one_to_settle(self.desk):
            self._actions["sheet"].setChecked(False)
            self.cases.select(self.desk.selected_ids)
            self._review_commands.finish_and_go_on()
        elif self.desk.person.leads:
            self.selection.approve()
        else:  # nobody submits what they have not had open
            self._actions["sheet"].setChecked(False)
            self.cases.select_only_open_case()

    def _send_back(self) -> None:
        if self._acts_on_selection:
            self.selection.send_back()
        else:
            self._review_commands.send_back()

    def _switch_sheet(self) -> None:
        """Gives the workspace's room to the contact sheet, or gives it back."""
        is_sheet = self._actions["sheet"].isChecked()
        if is_sheet:
            self._actions["fold_panels"].setChecked(False)
            self.workspace.cancel_gesture()
            self._widths_with_list = self.sizes()
        self._workspace_stack.setHidden(is_sheet)
        self.setStretchFactor(self.indexOf(self.cases), int(is_sheet))
        self.cases.show_as_sheet(is_sheet)
        self._side.updateGeometry()  # the selection's panel can be narrower than the case's
        sheet_widths = [self.width() - PANEL_BESIDE_SHEET_PX, 0, PANEL_BESIDE_SHEET_PX]
        self.setSizes(sheet_widths if is_sheet else self._widths_with_list)
        self.cases.view.scrollTo(self.cases.view.currentIndex())
        self._give_focus()
        self._update_titles()

    def _give_focus(self) -> None:
        focused = self.cases.view if self.cases.view.is_sheet else self.workspace
        self.setFocusProxy(focused)
        focused.setFocus()

    def _show_selection(self) -> None:
        """Shows the side panel that suits the selection."""
        self.desk.holds_list = self._acts_on_selection
        self._case_panel.setHidden(self._acts_on_selection)
        self.selection_panel.setVisible(self._acts_on_selection)
        if self._acts_on_selection:
            self.selection_panel.show_selection()
        if self.needs_met != self._needs_shown:
            self._needs_shown = self.needs_met
            self.needs_changed.emit()

    def _zoom(self, direction: int) -> None:
        if self.cases.view.is_sheet:
            self.cases.view.zoom(direction)
        else:
            self.workspace.zoom_by(ZOOM_STEP**direction)

    def _fold_panels(self) -> None:
        is_folded = self._actions["fold_panels"].isChecked()
        if is_folded:  # Enter must not act on cases that cannot be seen
            self.cases.select_only_open_case()
        self.cases.setHidden(is_folded)
        self._side.setHidden(is_folded)

    def _search(self) -> None:
        self._actions["fold_panels"].setChecked(False)
        self.cases.bar.search.setFocus()

    def _point_at(self, concern: Concern) -> None:
        self._actions["fold_panels"].setChecked(False)  # the list of concerns is in the side panel
        self.workspace.point_at(concern)

    def _undo(self) -> None:
        """Abandons the gesture that is under way. With none, takes back the last edit or action on a selection."""
        editor = self.desk.editor
        if self.workspace.cancel_gesture():
            return
        if self._undo_is_selections:
            self.selection.undo()
        elif editor and (revision := editor.to_undo):
            with self.desk.changing(editor):
                editor.undo()
            self.desk.status_message.emit(f"Undone: {revision.summary}.")
        else:
            self.desk.status_message.emit("You have no edit of this case to undo.")

    @property
    def _undo_is_selections(self) -> bool:
        return self._undoes_selection or self.cases.view.is_sheet

    def _offer_undo_of_selection(self, is_newest: bool) -> None:
        self._undoes_selection = is_newest and self.selection.last is not None
        self._update_titles()

    def _follow_edit(self) -> None:
        """Once someone edits a case or opens another, Undo is about that case. An edit also ends a selection."""
        editor = self.desk.editor
        place = (editor.case.id, editor.head.revision_id) if editor else None
        if place != self._place:
            self._undoes_selection = False
            is_same_case = place and self._place and place[0] == self._place[0]
            if is_same_case and editor and editor.to_undo and not self.cases.view.is_sheet:
                self.cases.select_only_open_case()
        self._place = place
        self._update_titles()

    def _redo(self) -> None:
        editor = self.desk.editor
        if editor and (revision := editor.to_redo):
            with self.desk.changing(editor):
                editor.redo()
            self.desk.status_message.emit(f"Redone: {revision.summary}.")

    def _cancel(self) -> None:
        if self.cases.view.is_sheet:
            self.cases.view.clearSelection()
        elif not self.workspace.cancel_gesture():
            self.workspace.clear_selection()
            self.cases.select_only_open_case()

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
        self._give_focus()
        self.needs_changed.emit()
        if editor and editor.person.may_edit and (editor.versions or editor.case.status is Status.RETURNED):
            self.tabs.setCurrentWidget(self.review)

    def _update_titles(self) -> None:
        """Puts the number of open comments on the Review tab, and names what Undo and Redo would do."""
        editor = self.desk.editor
        comments = editor.comments if editor else []
        open_count = sum(not comment.resolved for comment in comments)
        self.tabs.setTabText(self.tabs.indexOf(self.review), f"Review ({open_count})" if open_count else "Review")
        if not self._undo_is_selections:
            self._actions["undo"].setText(_with_summary("Undo", editor.to_undo if editor else None))
        elif last := self.selection.last:
            self._actions["undo"].setText(escape_ampersands(f"Undo: {last.title}"))
        else:
            self._actions["undo"].setText("Undo")
        self._actions["redo"].setText(_with_summary("Redo", editor.to_redo if editor else None))


def _with_summary(verb: str, revision: Revision | None) -> str:
    return f"{verb}: {revision.summary}" if revision else verb
