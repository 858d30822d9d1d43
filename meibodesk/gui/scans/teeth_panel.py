"""The panel beside a scan: its jaw, its tooth chart, the arch's widths and a row for each tooth."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.scans.open_scan import OpenScan
from meibodesk.gui.scans.source_panel import SourcePanel
from meibodesk.gui.scans.tooth_chart import ToothChart
from meibodesk.gui.widgets.builders import (
    action_button,
    choice,
    choose,
    chosen,
    column,
    fill_table,
    grid,
    label,
    row,
    show_text,
    table,
)
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.jaws.checks import teeth_out_of_order
from meibodesk.jaws.edits.labels import with_jaw
from meibodesk.jaws.edits.landmarks import landmark_text
from meibodesk.jaws.measurements import ARCH_WIDTHS, ToothMeasures
from meibodesk.jaws.numbering import GUM, Jaw, name_of
from meibodesk.layers import Source
from meibodesk.wording import some_of
from meibodesk.workflows.cases.editing import Edit

JAWS = {"Jaw unknown": None, "Upper jaw": Jaw.UPPER, "Lower jaw": Jaw.LOWER}
# The text of each button under the chart, by the name of its action.
NUMBERING_BUTTONS = {"shift_left": "‹ Shift", "renumber": "Renumber…", "shift_right": "Shift ›"}


class TeethPanel(QWidget):
    """The open scan's teeth and measurements. Clicking a tooth in the chart or the table chooses it."""

    def __init__(self, scan: OpenScan, actions: Actions) -> None:
        super().__init__()
        self._scan = scan
        self._listed_numbers: list[int] = []  # the tooth in each row of the table
        may_edit = scan.desk.person.may_edit

        self.source = SourcePanel(scan)
        self.jaw = choice(JAWS, self._set_jaw)
        self.jaw.setEnabled(may_edit)
        self.chart = ToothChart(scan)
        self._chosen_name = label(look="faint")
        self._chosen_name.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row()
        if may_edit:
            for name, text in NUMBERING_BUTTONS.items():
                buttons.addWidget(action_button(actions[name], text))
        self.arch_widths = {name: label() for name in ARCH_WIDTHS.values()}
        self.table = table(["Tooth", "Contact\nwidth, mm", "Height,\nmm", "Labelled by"])
        self.table.setToolTip("~ marks an estimated width. In exported tables, the column is contact_width_mm.")
        self.doubt = label(look="warning")
        self._looks_right = action_button(actions["looks_right"], "Looks right")
        self.disorder = label(look="warning")
        self.disorder.hide()
        self.landmarks = label(wrap=True)
        above = (self.doubt, self._looks_right, self.source, self.jaw, self.chart, self._chosen_name, buttons)
        parts = (*above, self.disorder, self._arch_width_grid(), self.landmarks, self.table)
        self.setLayout(scrolling(column(*parts, margin=8, grow=self.table)))

        self.table.cellClicked.connect(self._choose_row)
        scan.measured.connect(self._show_measures)
        scan.tooth_chosen.connect(self._show_chosen)
        scan.appearance_changed.connect(self._show_doubt_and_landmarks)

    def _show_doubt_and_landmarks(self) -> None:
        doubt = self._scan.editor.doubt if self._scan.editor else ""
        show_text(self.doubt, f"Doubted. {doubt}" if doubt else "")
        self._looks_right.setVisible(bool(doubt))
        lines = [landmark_text(name, points) for name, points in self._scan.labelling.landmarks.items()]
        show_text(self.landmarks, "\n".join(lines))

    def _arch_width_grid(self) -> QGridLayout:
        cells = grid(10, 2)
        for position, (name, value) in enumerate(self.arch_widths.items()):
            cells.addWidget(label(f"Arch at the {name}s", look="faint"), position, 0)
            cells.addWidget(value, position, 1, Qt.AlignmentFlag.AlignRight)
        return cells

    def _choose_row(self, row_index: int, _column_index: int) -> None:
        self._scan.choose_number(self._listed_numbers[row_index])

    def _set_jaw(self) -> None:
        if jaw := chosen(self.jaw):
            self._scan.apply(Edit(f"Make it the {jaw} jaw", with_jaw(self._scan.labelling, jaw)))
        choose(self.jaw, self._scan.labelling.jaw)  # a jaw that is known cannot be made unknown

    def _show_measures(self) -> None:
        """Shows the jaw, the arch's widths and the teeth's rows, or dashes and no rows if nothing is measured."""
        measures = self._scan.measures
        choose(self.jaw, self._scan.labelling.jaw)
        for name, value in self.arch_widths.items():
            width_mm = measures.arch_widths.get(name) if measures else None
            value.setText(f"{width_mm:.1f} mm" if width_mm else "–")
        misplaced = some_of([str(number) for number in teeth_out_of_order(measures)]) if measures else ""
        show_text(self.disorder, f"The numbers are out of order along the arch at {misplaced}." if misplaced else "")
        teeth = measures.teeth if measures else ()
        self._listed_numbers = [tooth.number for tooth in teeth]
        fill_table(self.table, [self._cells_of(tooth) for tooth in teeth], padding=4)
        self._show_chosen()

    def _cells_of(self, tooth: ToothMeasures) -> list[object]:
        estimated = "" if self._scan.labelling.parts[tooth.number].contacts else "~"
        width = None if tooth.contact_width is None else f"{estimated}{tooth.contact_width:.1f}"
        return [tooth.number, width, f"{tooth.height:.1f}", self._labelled_by(tooth.number)]

    def _labelled_by(self, number: int) -> str:
        part = self._scan.labelling.parts[number]
        source = self._scan.editor.source if self._scan.editor else None
        if source:
            return f"reconstructed, {source.evidence_for(number, part.vertices)}"
        if part.origin.source is Source.MODEL and part.certainty is not None:
            return f"model, {part.certainty:.0%} sure"
        return part.origin.source

    def _show_chosen(self) -> None:
        """Names the chosen tooth under the chart, and selects its row."""
        number = self._scan.chosen_number
        name = name_of(number).capitalize()
        if number != GUM and number not in self._scan.labelling.parts:
            name += ", not labelled"
        self._chosen_name.setText(name)
        if number in self._listed_numbers:
            self.table.selectRow(self._listed_numbers.index(number))
        else:
            self.table.clearSelection()
