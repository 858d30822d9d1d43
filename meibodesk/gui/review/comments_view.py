"""The open case's comments with their replies, in the Review tab."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from meibodesk.concerns import Concern
from meibodesk.gui.core.desk import Desk, Editor
from meibodesk.gui.widgets.builders import STRETCH, button, column, label, row
from meibodesk.gui.widgets.dialogs import ask_text
from meibodesk.study.comments import Comment
from meibodesk.wording import display_text

LIST_HEIGHT_PX = 150


class CommentsView(QWidget):
    """Lists the comments, each with a box to tick once it is dealt with. Clicking one shows its spot."""

    pointed_at = Signal(Concern)

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._listed: list[Comment] = []
        self._title = label("Comments (tick when dealt with)", look="heading")
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.list.setFixedHeight(LIST_HEIGHT_PX)
        self._reply = button("Reply…", self._ask_for_reply)
        self.setLayout(
            column(self._title, self.list, row(self._reply, button("Comment…", self._ask_for_comment), STRETCH))
        )

        # This is queued, as saving a tick rebuilds the list and so deletes the item that is sending the signal.
        self.list.itemChanged.connect(self._save_ticks, Qt.ConnectionType.QueuedConnection)
        self.list.clicked.connect(lambda index: self._point_at(self._listed[index.row()]))

    def show_comments(self, editor: Editor) -> None:
        """Lists a case's comments. The current one stays so, and is at first the latest."""
        if editor.comments != self._listed:
            current_id = self._listed[self.list.currentRow()].id if self._listed else None
            self._listed = editor.comments
            self.list.clear()
            for number, comment in enumerate(self._listed, start=1):
                item = QListWidgetItem(_text_of(number, comment))
                item.setCheckState(Qt.CheckState.Checked if comment.resolved else Qt.CheckState.Unchecked)
                self.list.addItem(item)
            ids = [comment.id for comment in self._listed]
            self.list.setCurrentRow(ids.index(current_id) if current_id in ids else len(ids) - 1)
        for part in (self._title, self.list, self._reply):
            part.setVisible(bool(self._listed))

    def _point_at(self, comment: Comment) -> None:
        if comment.spot:
            self.pointed_at.emit(Concern(comment.text, comment.spot))

    def _ask_for_comment(self) -> None:
        editor = self._desk.editor
        if editor and (text := ask_text(self, "Comment on this case:")):
            with self._desk.changing(editor):
                editor.comment(text, None)

    def _ask_for_reply(self) -> None:
        editor = self._desk.editor
        comment = self._listed[self.list.currentRow()]
        if editor and (text := ask_text(self, f"Reply to {comment.author}, who wrote: {comment.text}")):
            with self._desk.changing(editor):
                editor.reply(comment.id, text)

    def _save_ticks(self) -> None:
        """Resolves or reopens each comment whose tick differs from what is stored."""
        editor = self._desk.editor
        if editor is None:
            return
        ticks = [
            self.list.item(position).checkState() is Qt.CheckState.Checked for position in range(self.list.count())
        ]
        for comment, is_ticked in zip(self._listed, ticks, strict=True):
            if is_ticked != comment.resolved:
                with self._desk.changing(editor):
                    editor.resolve(comment.id, resolved=is_ticked)


def _text_of(number: int, comment: Comment) -> str:
    between = f"{comment.author} to {comment.for_reader}" if comment.for_reader else comment.author
    lines = [f"{number}. {comment.text}", f"{between}, {display_text(comment.made_at)}"]
    lines += [f"› {reply.author}: {reply.text}" for reply in comment.replies]
    return "\n".join(lines)
