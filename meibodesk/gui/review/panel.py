"""The Review tab: the open case's comments, other people's versions of it, and its history."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from meibodesk.gui.core.desk import Desk, Editor
from meibodesk.gui.widgets.builders import button, column, fill_table, label, row, show_text, table
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.gui.workspaces.open_case import NamedVersion
from meibodesk.layers import Source
from meibodesk.study.revisions import Revision
from meibodesk.wording import count_of, display_text
from meibodesk.workflows.review import team

MODELS_VERSION = "the model's version"
# In the history, these mark the revision that is on the canvas, and one that has been approved.
CURRENT_MARK = "● "
APPROVED_MARK = "✓ "


class ReviewPanel(QWidget):
    """Lists comments and revisions. Picking a revision compares the canvas with it, and offers to take it."""

    compared = Signal(object)  # carries a NamedVersion, or None to stop comparing

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._listed: list[Revision] = []  # the revision in each row of the history
        self._competing_ids: set[str | None] = set()  # the versions that the lead has to choose between

        self.state = label(look="warning")
        self._comments_title = label("Comments (tick when dealt with)", look="heading")
        self.comments = QListWidget()
        self.comments.setWordWrap(True)
        self.comments.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.comments.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.comments.setMaximumHeight(130)
        self.history = table(["Version", "By", "When"])
        self.changes = label(look="faint", wrap=True)
        self._choose_button = button("Choose this version", self._choose_picked, primary=True)
        self._restore_button = button("Restore", self._restore_picked)
        self._stop_button = button("Stop comparing", self.history.clearSelection)
        layout = column(
            self.state,
            self._comments_title,
            self.comments,
            label("History (click to compare)", look="heading"),
            self.history,
            self.changes,
            row(self._choose_button, self._restore_button, self._stop_button),
            margin=8,
            grow=self.history,
        )
        self.setLayout(scrolling(layout))

        self.history.itemSelectionChanged.connect(self._compare_with_picked)
        # This is queued, as saving a tick rebuilds the list and so deletes the item that is sending the signal.
        self.comments.itemChanged.connect(self._save_ticks, Qt.ConnectionType.QueuedConnection)
        desk.edited.connect(self._show_case)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_case()

    @property
    def picked(self) -> Revision | None:
        """The revision whose row is selected in the history."""
        rows = self.history.selectionModel().selectedRows()
        return self._listed[rows[0].row()] if rows else None

    def _show_case(self) -> None:
        """Fills the tab from the open case, keeping the picked revision. While hidden, it only stops comparing."""
        picked = self.picked
        editor = self._desk.editor
        self.history.clearSelection()
        self.setEnabled(editor is not None)
        if editor is None or not self.isVisible():
            return
        self._show_comments(editor)
        self._show_history(editor)
        show_text(self.state, self._describe_state(editor))
        if picked in self._listed:
            self.history.selectRow(self._listed.index(picked))
        self._compare_with_picked()

    def _show_comments(self, editor: Editor) -> None:
        self.comments.clear()
        for number, comment in enumerate(editor.comments, start=1):
            item = QListWidgetItem(f"{number}. {comment.text}\n{comment.author}, {display_text(comment.made_at)}")
            item.setCheckState(Qt.CheckState.Checked if comment.resolved else Qt.CheckState.Unchecked)
            self.comments.addItem(item)
        self.comments.setVisible(bool(editor.comments))
        self._comments_title.setVisible(bool(editor.comments))

    def _show_history(self, editor: Editor) -> None:
        """Lists the revisions, with the competing versions first."""
        self._competing_ids = {head.revision_id for head in editor.versions}
        self._listed = sorted(editor.visible_history, key=lambda revision: revision.id not in self._competing_ids)
        rows = [(self._title_of(revision, editor), revision.author, revision.made_at) for revision in self._listed]
        fill_table(self.history, rows)

    def _title_of(self, revision: Revision, editor: Editor) -> str:
        marks = ""
        if revision.id == editor.head.revision_id:
            marks += CURRENT_MARK
        if any(approval.revision_id == revision.id for approval in editor.approvals.values()):
            marks += APPROVED_MARK
        if revision.id in self._competing_ids:
            return f"{marks}{revision.author}'s version"
        return marks + revision.summary

    def _describe_state(self, editor: Editor) -> str:
        """Returns what this person should know about blind work and competing versions. It is empty with neither."""
        if editor.blind:
            return f"You annotate this case blind, from {editor.blind.blind_start}. Other people's work is hidden."
        paragraphs = []
        if editor.person.leads:
            with editor.study.reading() as db:
                pairs = team.blind_pairs(db, editor.case.id)
            paragraphs = [team.compare_blind(editor.study, *pair).summary() for pair in pairs]
        if editor.versions:
            next_step = "Click one below to compare, then choose." if editor.person.leads else "The lab lead chooses."
            paragraphs.append(f"This case has {count_of(len(editor.versions), 'separate version')}. {next_step}")
        return "\n\n".join(paragraphs)

    def _save_ticks(self) -> None:
        """Resolves or reopens each comment whose tick differs from what is stored."""
        editor = self._desk.editor
        if editor is None:
            return
        items = [self.comments.item(position) for position in range(self.comments.count())]
        ticks = [item.checkState() is Qt.CheckState.Checked for item in items]
        for comment, is_ticked in zip(editor.comments, ticks, strict=False):
            if is_ticked != comment.resolved:
                with self._desk.changing(editor):
                    editor.resolve(comment.id, resolved=is_ticked)

    def _compare_with_picked(self) -> None:
        """Has the canvas compare with the picked revision. With none picked, only the text compares with the model."""
        picked = self.picked
        self._show_buttons(picked)
        editor = self._desk.editor
        if editor is None:
            return
        if picked:
            name = MODELS_VERSION if picked.source is Source.MODEL else f"{picked.author}'s version"
            version = NamedVersion(name, picked.id)
            self._show_changes(editor, version)
            self.compared.emit(version)
            return
        if editor.predrawing_id:
            self._show_changes(editor, NamedVersion(MODELS_VERSION, editor.predrawing_id))
        else:
            show_text(self.changes, "")
        self.compared.emit(None)

    def _show_changes(self, editor: Editor, version: NamedVersion) -> None:
        show_text(self.changes, f"Against {version.name}: {editor.changes_since_revision(version.revision_id)}.")

    def _show_buttons(self, picked: Revision | None) -> None:
        person = self._desk.person
        can_choose = picked is not None and picked.id in self._competing_ids and person.leads
        self._choose_button.setVisible(can_choose)
        self._restore_button.setVisible(picked is not None and not can_choose and person.may_edit)
        self._stop_button.setVisible(picked is not None)

    def _restore_picked(self) -> None:
        picked = self.picked
        editor = self._desk.editor
        if picked and editor:
            self.history.clearSelection()
            with self._desk.changing(editor):
                editor.restore(picked.id)

    def _choose_picked(self) -> None:
        picked = self.picked
        editor = self._desk.editor
        if picked and editor:
            self.history.clearSelection()
            with self._desk.changing(editor):
                editor.choose(picked.id)
