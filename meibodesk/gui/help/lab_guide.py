"""The part of the tracing guide that the lab writes itself, with its own example lids."""

from collections.abc import Callable

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLineEdit, QListWidget, QPlainTextEdit, QWidget

from meibodesk.errors import FileError
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import STRETCH, button, check_box, column, form, label, panel, row, show_text
from meibodesk.gui.widgets.dialogs import Dialog, ask
from meibodesk.gui.widgets.display import Display
from meibodesk.gui.widgets.painting import paint_annotation
from meibodesk.gui.widgets.picture_view import PictureView
from meibodesk.lids.annotation import Annotation
from meibodesk.study import guide
from meibodesk.study.guide import Example, Topic
from meibodesk.study.revisions import annotation_at
from meibodesk.workflows.lids.stored import case_pixels

LIST_WIDTH_PX = 240
TEXT_HEIGHT_PX = 110  # under an example
EMPTY = "The lab has written no guide of its own yet."
HOW_TO_ADD = "To add an example, open a lid, zoom to what matters, and choose Help › Add this lid to the lab's guide."
BLIND_WARNING = "Whoever later reads this lid blind may remember it from the guide."


class LabGuide(QWidget):
    """Lists the lab's topics, and shows the chosen one. A lead can add, reword, move and delete them."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.topics: list[Topic] = []
        self._annotation = Annotation()
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.picture = PictureView(self._paint)
        self.outlines = check_box("Show the outlines")
        self.outlines.setChecked(True)
        self.text = QPlainTextEdit(readOnly=True)
        self._topic_buttons = [
            button("Edit…", self._edit),
            button("Move up", self._move_up),
            button("Delete", self._delete),
        ]
        add = button("Add a topic…", self._add)
        editing = panel(column(row(add, *self._topic_buttons, STRETCH), label(HOW_TO_ADD, look="faint", wrap=True)))
        self.list.setFixedWidth(LIST_WIDTH_PX)
        topic = column(self.picture, self.outlines, self.text, grow=self.picture)
        body = row(self.list, topic, grow=topic)
        self.setLayout(column(body, editing, margin=8, grow=body))
        editing.setVisible(desk.person.leads)

        self.list.currentRowChanged.connect(self._show_topic)
        self.outlines.toggled.connect(self.picture.redraw)
        self._list_topics(current_row=0)

    @property
    def _current(self) -> Topic:
        return self.topics[self.list.currentRow()]

    def _list_topics(self, current_row: int) -> None:
        self.list.clear()
        with self._desk.study.reading() as db:
            self.topics = guide.topics(db)
        self.list.addItems([topic.title for topic in self.topics])
        self.list.setCurrentRow(min(current_row, len(self.topics) - 1))
        for each in self._topic_buttons:
            each.setEnabled(bool(self.topics))
        if not self.topics:
            self._show_topic(-1)

    def _show_topic(self, position: int) -> None:
        topic = self.topics[position] if position >= 0 else None
        example = topic.example if topic else None
        self.text.setPlainText(topic.text if topic else EMPTY)
        self.text.setMaximumHeight(TEXT_HEIGHT_PX if example else self.maximumHeight())
        self.picture.setVisible(example is not None)
        self.outlines.setVisible(example is not None)
        if example:
            self._show_example(example)

    def _show_example(self, example: Example) -> None:
        """Shows an example lid, or why it cannot be shown."""
        self.picture.set_image(None)
        case = self._desk.cases.get(example.case_id)
        if case is None:
            self.picture.message = "This example has been removed from the study."
            return
        if case.id in self._desk.blind_case_ids:
            self.picture.message = "You read this lid blind, so it is hidden until that has ended."
            return
        try:
            pixels = case_pixels(self._desk.study, case)
        except FileError as error:
            self.picture.message = str(error)
            return
        with self._desk.study.reading() as db:
            self._annotation = annotation_at(db, example.revision_id)
        box = case.framing.box
        self.picture.set_image(Display().image(box.of(pixels)), (box.left, box.top), case.quarter_turns)
        self.picture.fit(example.region)

    def _paint(self, painter: QPainter) -> None:
        if self.outlines.isChecked():
            paint_annotation(painter, self._annotation)

    def _add(self) -> None:
        if add_topic(self, self._desk, example=None):
            self._list_topics(current_row=len(self.topics))

    def _edit(self) -> None:
        topic = self._current

        def store(title: str, text: str) -> None:
            with self._desk.study.writing() as db:
                guide.reword_topic(db, self._desk.person, topic, title, text)

        if TopicDialog(self, store, topic.title, topic.text).confirmed():
            self._list_topics(self.list.currentRow())

    def _move_up(self) -> None:
        with self._desk.study.writing() as db:
            guide.move_topic_up(db, self._desk.person, self._current.id)
        self._list_topics(max(0, self.list.currentRow() - 1))

    def _delete(self) -> None:
        if ask(self, f"Delete the topic '{self._current.title}'? This cannot be undone.", "Delete"):
            with self._desk.study.writing() as db:
                guide.delete_topic(db, self._desk.person, self._current.id)
            self._list_topics(self.list.currentRow())


class TopicDialog(Dialog):
    """Asks for a topic's title and text, and gives them to `store`. It stays open if that fails."""

    def __init__(
        self, parent: QWidget, store: Callable[[str, str], None], title: str = "", text: str = "", note: str = ""
    ) -> None:
        self._store = store
        self.title = QLineEdit(title)
        self.text = QPlainTextEdit(text, tabChangesFocus=True)
        remark = label(look="faint", wrap=True)
        fields = form({"Title": self.title, "Text": self.text})
        super().__init__(parent, "A topic of the lab's guide", fields, remark, confirm="Save", grow=fields)
        show_text(remark, note)
        self.check = self._check_and_store

    def _check_and_store(self) -> None:
        if not self.title.text().strip():
            raise ValueError("Give the topic a title.")
        self._store(self.title.text().strip(), self.text.toPlainText().strip())


def add_topic(parent: QWidget, desk: Desk, example: Example | None) -> bool:
    """Asks for the words of a new topic, and returns whether one was added."""

    def store(title: str, text: str) -> None:
        with desk.study.writing() as db:
            guide.add_topic(db, desk.person, title, text, example)

    note = f"The guide will show the lid as it is drawn and zoomed now. {BLIND_WARNING}" if example else ""
    return TopicDialog(parent, store, note=note).confirmed()
