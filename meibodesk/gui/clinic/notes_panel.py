"""The Notes tab of the Visit page: the lab's own measures of a visit, and the clinician's note."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from meibodesk.errors import EXPECTED_ERRORS, MeiboDeskError, describe
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import column, grid, label, panel, show_text, single_shot_timer
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.lids.terms import Eye
from meibodesk.study.case_view import OutdatedViewError
from meibodesk.study.visit_measures import VisitMeasure, visit_measures
from meibodesk.study.visit_records import VisitRecord, visit_record
from meibodesk.workflows.clinic.editing import enter_note, enter_value, facts_of
from meibodesk.workflows.clinic.visits import Visit

SAVE_NOTE_AFTER_MS = 700
FIELD_WIDTH_PX = 62
NEEDS_A_VISIT = "These need the visit's subject and date."


@dataclass
class _Field:
    """Where one value is typed. `seen` is the text that the study had for it."""

    measure: VisitMeasure
    box: QLineEdit
    seen: str = ""


class NotesPanel(QWidget):
    """Stores each value as its field is left, and the note as it is typed. `fields` are by the names of their facts."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._visit = Visit(None, None, {})
        self._measures: Sequence[VisitMeasure] = ()
        self._seen_note = ""
        self.fields: dict[str, _Field] = {}
        self.fault = label(look="warning")
        self.fault.hide()
        self.note = QPlainTextEdit(
            placeholderText="It is printed on the patient's report, and on the full record.", tabChangesFocus=True
        )
        self._advice = label(look="faint", wrap=True)
        self._form = QWidget()
        heading = label("Your note", look="heading")
        self._column = column(self._advice, self._form, self.fault, heading, self.note, margin=4, grow=self.note)
        self.setLayout(scrolling(self._column))
        self._note_timer = single_shot_timer(self, self._save_and_show_faults, SAVE_NOTE_AFTER_MS)
        self.note.textChanged.connect(self._note_timer.start)
        desk.closing.connect(self._save_before_leaving)

    def show_visit(self, visit: Visit) -> None:
        """Shows what is recorded of a visit. If it is the one on show, whatever is being typed stays."""
        is_another = (visit.subject, visit.day) != (self._visit.subject, self._visit.day)
        if is_another:
            self._save_before_leaving()
            show_text(self.fault, "")
        self._visit = visit
        self.reload(keeps_typing=not is_another)

    def reload(self, *, keeps_typing: bool = True) -> None:
        with self._desk.study.reading() as db:
            measures = visit_measures(db)
        if measures != self._measures:
            self._make_fields(measures)
        record = self._read_record()
        facts = facts_of(self._visit, record)
        for name, field in self.fields.items():
            if not keeps_typing or field.box.text() == field.seen:
                field.seen = facts.get(name, "")
                field.box.setText(field.seen)
        if not keeps_typing or self.note.toPlainText() == self._seen_note:
            self._seen_note = record.note
            if self.note.toPlainText() != record.note:  # setting it would move the cursor
                self.note.setPlainText(record.note)
        has_record = bool(self._visit.subject and self._visit.day)
        self._form.setEnabled(has_record)
        self.note.setEnabled(has_record)
        show_text(self._advice, NEEDS_A_VISIT if self._visit.cases and not has_record else "")

    def _read_record(self) -> VisitRecord:
        if not (self._visit.subject and self._visit.day):
            return VisitRecord()
        with self._desk.study.reading() as db:
            return visit_record(db, self._visit.subject, self._visit.day)

    def _make_fields(self, measures: Sequence[VisitMeasure]) -> None:
        self._measures = measures
        self.fields = {}
        layout = grid(6, 4)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setColumnStretch(0, 1)
        for measure in sorted(measures, key=lambda measure: measure.for_each_eye):
            if measure.for_each_eye and not any(field.measure.for_each_eye for field in self.fields.values()):
                _add_row(layout, label(), [label(eye, look="faint") for eye in Eye])
            boxes = [self._make_field(measure, name) for name in measure.columns.values()]
            _add_row(layout, label(measure.heading, wrap=True), boxes)
        form = panel(layout)
        self._column.replaceWidget(self._form, form)
        self._form.deleteLater()
        self._form = form
        boxes = [field.box for field in self.fields.values()]
        for before, after in zip(boxes, [*boxes[1:], self.note], strict=False):
            QWidget.setTabOrder(before, after)

    def _make_field(self, measure: VisitMeasure, name: str) -> QLineEdit:
        box = QLineEdit(placeholderText=f"{measure.low:g}–{measure.high:g}", alignment=Qt.AlignmentFlag.AlignRight)
        box.setFixedWidth(FIELD_WIDTH_PX)
        box.setAccessibleName(name)
        box.editingFinished.connect(self._save_and_show_faults)
        self.fields[name] = _Field(measure, box)
        return box

    def require_saved(self) -> None:
        """Stores what has been typed. Raises an error if any of it cannot be."""
        if faults := self._save_and_show_faults():
            raise MeiboDeskError(faults)

    def _save_before_leaving(self) -> None:
        """Stores what has been typed. Whatever cannot be stored is shown one last time, to be copied."""
        faults = self._save_and_show_faults()
        if not faults:
            return
        parts: list[QWidget] = [label(faults, wrap=True)]
        if self.note.toPlainText() != self._seen_note:
            parts.append(QPlainTextEdit(plainText=self.note.toPlainText(), readOnly=True))
        for field in self.fields.values():
            field.box.setText(field.seen)
        self.note.setPlainText(self._seen_note)
        Dialog(self, f"Not saved for {self._visit.subject}", *parts, confirm=None).confirmed()

    def _save_and_show_faults(self) -> str:
        self._note_timer.stop()
        faults = []
        saves: list[Callable[[], None]] = [partial(self._save_value, name) for name in self.fields]
        for save in [*saves, self._save_note]:
            try:
                save()
            except EXPECTED_ERRORS as error:
                faults.append(describe(error))
        show_text(self.fault, " ".join(faults))
        return " ".join(faults)

    def _save_value(self, name: str) -> None:
        field = self.fields[name]
        typed = field.box.text().strip()
        if typed == field.seen:
            return
        try:
            value = field.measure.parse(typed) if typed else ""
        except ValueError as fault:
            raise MeiboDeskError(f"{name}: '{typed}' {fault}.") from None
        try:
            enter_value(self._desk.study, self._visit, name, value, field.seen)
        except OutdatedViewError:
            field.seen = self._read_record().facts.get(name, "")
            field.box.setText(field.seen)
            raise
        field.seen = value
        field.box.setText(value)

    def _save_note(self) -> None:
        typed = self.note.toPlainText()
        if typed == self._seen_note:
            return
        try:
            enter_note(self._desk.study, self._visit, typed, self._seen_note)
        except OutdatedViewError:
            # Neither person's words are lost: the two notes are joined, for this person to tidy.
            self._seen_note = self._read_record().note
            self.note.setPlainText(f"{self._seen_note}\n{typed}")
            self._desk.warning.emit("Someone else has just changed this visit's note. Yours now follows theirs.")
            self._save_note()
            return
        self._seen_note = typed


def _add_row(layout: QGridLayout, title: QWidget, cells: Sequence[QWidget]) -> None:
    grid_row = layout.rowCount()
    for grid_column, widget in enumerate([title, *cells]):
        layout.addWidget(widget, grid_row, grid_column)
