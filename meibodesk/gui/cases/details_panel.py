"""The Details tab: whose lid or scan the open case is, and how it was taken and traced."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from meibodesk.formats.tables import cells
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk, Editor
from meibodesk.gui.widgets.builders import (
    STRETCH,
    action_button,
    choice,
    choose,
    chosen,
    column,
    form,
    label,
    row,
    show_text,
)
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import Extent
from meibodesk.lids.edits.basic import set_extent
from meibodesk.lids.terms import Eye, Lid
from meibodesk.study.cases import Case
from meibodesk.workflows.cases.details import detail_of
from meibodesk.workflows.cases.editing import Edit
from meibodesk.workflows.lids.editing import LidEditor


class TypedDetail(NamedTuple):
    """A detail that is typed in. `parse` raises a ValueError whose text completes a sentence about the input."""

    title: str
    placeholder: str
    parse: Callable[[str], object]


def _parse_unambiguous_date(text: str) -> object:
    return cells.parse_date(text, None)


# Both tables are keyed by the name of the detail, as `CaseEditor.set_details` takes it.
TYPED_DETAILS = {
    "subject": TypedDetail("Subject", "A code, not a name", str),
    "visit_day": TypedDetail("Visit", "Not set: type YYYY-MM-DD", _parse_unambiguous_date),
    "device": TypedDetail("Device", "The camera or scanner", str),
    "mm_per_pixel": TypedDetail("mm per pixel", "Unknown: sizes are in pixels", cells.parse_scale),
    "excluded": TypedDetail("Excluded", "A reason, which the methods quote", str),
}
DETAIL_OPTIONS: dict[str, Mapping[str, object]] = {
    "eye": {"Unknown": None, "OD (right)": Eye.RIGHT, "OS (left)": Eye.LEFT},
    "lid": {"Unknown": None, "Upper": Lid.UPPER, "Lower": Lid.LOWER},
    "clinician_grade": {"Not graded": None, "0": 0, "1": 1, "2": 2, "3": 3},
}
EXTENTS = {"The whole lid": Extent.WHOLE, "The central band": Extent.CENTRAL, "A drawn region": Extent.REGION}


class _Row(NamedTuple):
    """A row of the form."""

    title: str
    field: QWidget | QLayout
    lids_only: bool = False


class DetailsPanel(QWidget):
    """A form with the open case's details. Each is saved as soon as it is entered."""

    def __init__(self, desk: Desk, actions: Actions) -> None:
        super().__init__()
        self._desk = desk
        self._actions = actions
        self.typed = {name: QLineEdit(placeholderText=detail.placeholder) for name, detail in TYPED_DETAILS.items()}
        self.chosen = {
            name: choice(options, partial(self._save_chosen, name)) for name, options in DETAIL_OPTIONS.items()
        }
        self.extent = choice(EXTENTS, self._set_extent)
        self.extent.setEnabled(desk.person.may_edit)
        self._file_summary = label(look="faint", wrap=True)
        self._lid_source = label(look="faint", wrap=True)
        self._others_grades = label(look="faint", wrap=True)
        self._tags = label(wrap=True)
        self._facts = label(look="faint", wrap=True)
        self._input_error = label(look="warning")

        self._rows = [
            self._typed_row("subject"),
            self._typed_row("visit_day"),
            _Row("Eye", self.chosen["eye"], lids_only=True),
            _Row("Lid", column(self.chosen["lid"], self._lid_source, spacing=2), lids_only=True),
            _Row(
                "Grade by eye", column(self.chosen["clinician_grade"], self._others_grades, spacing=2), lids_only=True
            ),
            self._typed_row("device"),
            self._typed_row("mm_per_pixel", lids_only=True),
            _Row("Glands traced in", self.extent, lids_only=True),
            self._typed_row("excluded"),
            _Row("Tags", row(self._tags, action_button(actions["tag"], "Change…"), grow=self._tags)),
        ]
        self._form = form({each.title: each.field for each in self._rows})
        parts = (self._file_summary, self._form, self._input_error, self._facts, STRETCH)
        self.setLayout(scrolling(column(*parts, margin=8, spacing=10)))

        for name, field in self.typed.items():
            field.editingFinished.connect(partial(self._save_typed, name))
        desk.edited.connect(self._show_case)
        desk.case_opened.connect(self._discard_typing)
        self._show_case()

    def _typed_row(self, name: str, lids_only: bool = False) -> _Row:
        return _Row(TYPED_DETAILS[name].title, self.typed[name], lids_only)

    def _discard_typing(self) -> None:
        for field in self.typed.values():
            field.setModified(False)

    def _save_typed(self, name: str) -> None:
        """Saves what has been typed in a field, or says why it cannot be read. An empty field clears the detail."""
        field = self.typed[name]
        if not field.isModified():
            return
        text = field.text().strip()
        try:
            value = TYPED_DETAILS[name].parse(text) if text else None
        except ValueError as fault:
            show_text(self._input_error, f"'{text}' {fault}.")
            return
        field.setModified(False)
        self._save(name, value)

    def _save_chosen(self, name: str) -> None:
        self._save(name, chosen(self.chosen[name]))

    def _save(self, name: str, value: object) -> None:
        if editor := self._desk.editor:
            with self._desk.changing(editor):
                editor.set_details(**{name: value})

    def _set_extent(self) -> None:
        """Sets where the glands are traced. For a drawn region, it takes up the tool that draws one."""
        extent = chosen(self.extent)
        if extent is Extent.REGION:
            self._actions["layer.glands"].trigger()
            self._actions["tool.extent"].trigger()
        else:
            with_extent = set_extent(self._desk.annotation, Layer.GLANDS, extent)
            self._desk.apply(self._desk.lid, Edit("Set the traced region", with_extent))

    def _show_case(self) -> None:
        """Fills the form from the open case, but leaves alone any field that is being typed in."""
        editor = self._desk.editor
        self.setEnabled(editor is not None)
        show_text(self._input_error, "")
        if editor is None:
            return
        case = editor.case
        for name, field in self.typed.items():
            if not field.isModified():
                field.setText(_text_of(case, name))
        for name, box in self.chosen.items():
            choose(box, getattr(case.details, name))
        glands = self._desk.annotation.layers.get(Layer.GLANDS)
        choose(self.extent, glands.extent if glands else None)
        self._tags.setText(", ".join(case.tags) or "None")
        for position, each in enumerate(self._rows):
            if each.lids_only:
                self._form.setRowVisible(position, case.scan is None)
        self._file_summary.setText(_describe_file(editor))
        show_text(self._lid_source, "Recognised from the picture" if case.lid_source is Source.MODEL else "")
        show_text(self._others_grades, _describe_grades(editor))
        self.typed["excluded"].setEnabled(editor.blind is None)  # the other readers would see it
        show_text(self._facts, "\n".join(f"{name}: {value}" for name, value in case.details.facts.items()))


def _text_of(case: Case, name: str) -> str:
    return str(detail_of(case, name) or "")


def _describe_grades(editor: Editor) -> str:
    """Says who gave which grade, unless this person alone has given one."""
    grades = editor.view.grades
    if grades.keys() <= {editor.person.name}:
        return ""
    return ", ".join(f"{name} gave {grade}" for name, grade in grades.items())


def _describe_file(editor: Editor) -> str:
    case = editor.case
    if isinstance(editor, LidEditor):
        height, width = case.framing.box.size
        summary = f"{width} × {height} pixels, {8 * editor.pixels.itemsize} bits"
        if case.is_on_page:
            summary += f", cut from {case.image}"
        if case.quarter_turns:
            summary += f", shown turned by {90 * case.quarter_turns}° anticlockwise"
        return summary
    assert case.scan is not None
    faces = f"{case.scan.faces:,} faces" if case.scan.faces else "no faces"
    return f"{case.scan.vertices:,} vertices, {faces}; one unit is {case.scan.mm_per_unit:g} mm"
