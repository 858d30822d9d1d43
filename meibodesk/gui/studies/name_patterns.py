"""Filling in many cases' subjects, visits, eyes and lids from a pattern in their file names."""

from PySide6.QtWidgets import QWidget

from meibodesk.errors import MeiboDeskError
from meibodesk.gui.core import preferences
from meibodesk.gui.core.study_window import StudyWindow
from meibodesk.gui.studies.import_dialog import DATE_ORDERS
from meibodesk.gui.widgets.builders import choice, chosen, editable_choice, fill_table, form, label, table
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.progress import CaseChanged
from meibodesk.study.cases import Case
from meibodesk.study.terms import Details
from meibodesk.workflows.importing.name_patterns import PATTERN_ADVICE, SUGGESTED_PATTERNS, NamePattern, fill_from_names

MAX_NAMES_PREVIEWED = 200


def fill_details_from_names(window: StudyWindow) -> None:
    """Asks for a pattern, and fills in the missing details of every case whose name fits it."""
    desk = window.open_desk
    cases = list(desk.cases.values())
    dialog = PatternDialog(window, cases)
    if not dialog.confirmed():
        return
    preferences.remember("pattern", dialog.pattern.currentText())
    events = fill_from_names(desk.study, cases, dialog.name_pattern(), chosen(dialog.dates))
    changed_count = sum(isinstance(event, CaseChanged) for event in events)
    desk.status_message.emit(f"Read {changed_count:,} of {len(cases):,} names.")
    desk.reload_all()


class PatternDialog(Dialog):
    """Asks for a pattern, and shows what it reads from the cases' names as it is typed."""

    def __init__(self, parent: QWidget, cases: list[Case]) -> None:
        self._names = [case.name for case in cases]
        # Of suggestions that fit equally many names, the first reads the most from them.
        offered = preferences.recall("pattern") or max(SUGGESTED_PATTERNS, key=self._count_fitting)
        self.pattern = editable_choice([offered, *(pattern for pattern in SUGGESTED_PATTERNS if pattern != offered)])
        self.pattern.setCurrentText(offered)
        self.dates = choice(DATE_ORDERS, self._show_preview)
        self.preview = table(["File", "Subject", "Visit", "Eye", "Lid", ""])
        self.outcome = label(wrap=True)
        fields = form({"Pattern": self.pattern, "Dates": self.dates})
        parts = (label(PATTERN_ADVICE, look="faint", wrap=True), fields, self.preview, self.outcome)
        super().__init__(parent, "Subjects and visits from file names", *parts, confirm="Fill in", grow=self.preview)
        self.resize(820, 520)
        self.pattern.currentTextChanged.connect(self._show_preview)
        self.check = self.name_pattern
        self._show_preview()

    def name_pattern(self) -> NamePattern:
        """Returns the typed pattern, or raises a ValueError that says what is wrong with it."""
        try:
            return NamePattern(self.pattern.currentText())
        except MeiboDeskError as error:
            raise ValueError(str(error)) from None

    def _count_fitting(self, pattern: str) -> int:
        readings = NamePattern(pattern).read(self._names[:MAX_NAMES_PREVIEWED], None)
        return sum(isinstance(reading, Details) for reading in readings)

    def _show_preview(self) -> None:
        """Lists what the pattern reads from the first names, and counts how many of all the names fit."""
        try:
            readings = self.name_pattern().read(self._names, chosen(self.dates))
        except ValueError as fault:
            self.outcome.setText(str(fault))
            fill_table(self.preview, [])
            return
        previewed = zip(self._names[:MAX_NAMES_PREVIEWED], readings, strict=False)
        fill_table(self.preview, [_cells_of(name, reading) for name, reading in previewed])
        fitting_count = sum(isinstance(reading, Details) for reading in readings)
        self.outcome.setText(f"{fitting_count:,} of {len(readings):,} names fit. What a case already has is kept.")
        self.confirm_button.setEnabled(fitting_count > 0)


def _cells_of(name: str, reading: Details | str) -> list[object]:
    """Returns a row of the preview. A reading that is text says why the name does not fit."""
    if isinstance(reading, str):
        return [name, "", "", "", "", reading]
    return [name, reading.subject, reading.visit_day, reading.eye, reading.lid, ""]
