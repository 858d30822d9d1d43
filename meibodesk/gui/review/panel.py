"""The Review tab: the open case's comments, other people's versions of it, and its history."""

from functools import lru_cache, partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from meibodesk.gui.core.desk import Desk, Editor
from meibodesk.gui.review.comments_view import CommentsView
from meibodesk.gui.widgets.builders import button, column, fill_table, label, row, show_text, table
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.gui.workspaces.open_case import NamedVersion
from meibodesk.layers import Source
from meibodesk.study.revisions import Revision
from meibodesk.wording import count_of, some_of
from meibodesk.workflows.review import agreement

MODELS_VERSION = "the model's version"
MAX_CACHED_COMPARISONS = 20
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
        # The authors of the versions that the lead has to choose between, by the ids of those revisions.
        self._competing: dict[str | None, list[str]] = {}
        self._compare_blind = lru_cache(MAX_CACHED_COMPARISONS)(partial(agreement.compare_blind, desk.study))

        self.state = label(look="warning")
        self.comments_view = CommentsView(desk)
        self.history = table(["Version", "By", "When"])
        self.changes = label(look="faint", wrap=True)
        self._choose_button = button("Choose this version", self._choose_picked, primary=True)
        self._restore_button = button("Restore", self._restore_picked)
        self._stop_button = button("Stop comparing", self.history.clearSelection)
        layout = column(
            self.state,
            self.comments_view,
            label("History (click to compare)", look="heading"),
            self.history,
            self.changes,
            row(self._choose_button, self._restore_button, self._stop_button),
            margin=8,
            grow=self.history,
        )
        self.setLayout(scrolling(layout))

        self.history.itemSelectionChanged.connect(self._compare_with_picked)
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
        self.comments_view.show_comments(editor)
        self._show_history(editor)
        show_text(self.state, self._describe_state(editor))
        if picked in self._listed:
            self.history.selectRow(self._listed.index(picked))
        self._compare_with_picked()

    def _show_history(self, editor: Editor) -> None:
        """Lists the revisions, with the competing versions first."""
        self._competing = {}
        for head in editor.versions:
            self._competing.setdefault(head.revision_id, []).append(head.author)
        self._listed = sorted(editor.visible_history, key=lambda revision: revision.id not in self._competing)
        rows = [(self._title_of(revision, editor), revision.author, revision.made_at) for revision in self._listed]
        fill_table(self.history, rows)

    def _title_of(self, revision: Revision, editor: Editor) -> str:
        marks = ""
        if revision.id == editor.head.revision_id:
            marks += CURRENT_MARK
        if any(approval.revision_id == revision.id for approval in editor.approvals.values()):
            marks += APPROVED_MARK
        if revision.id in self._competing:
            return f"{marks}{some_of(self._competing[revision.id])}'s version"
        return marks + revision.summary

    def _describe_state(self, editor: Editor) -> str:
        """Returns what this person should know about blind work and competing versions. It is empty with neither."""
        if editor.blind:
            return f"You annotate this case blind, from {editor.blind.blind_start}. Other people's work is hidden."
        paragraphs = []
        if editor.person.leads:
            with editor.study.reading() as db:
                pairs = agreement.blind_pairs(db, editor.case.id)
            paragraphs = [self._compare_blind(*pair).summary() for pair in pairs]
        if editor.versions:
            next_step = (
                "Settle between them, or click one below and choose it."
                if editor.person.leads
                else "The lab lead chooses."
            )
            paragraphs.append(f"This case has {count_of(len(editor.versions), 'separate version')}. {next_step}")
        return "\n\n".join(paragraphs)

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
        can_choose = picked is not None and picked.id in self._competing and person.leads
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
