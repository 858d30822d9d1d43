"""What a person says of a jaw beside its pictures: which it is, whether in a mirror, how wide, and its true scan."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QDoubleSpinBox, QLayout, QWidget

from meibodesk.errors import MeiboDeskError
from meibodesk.gui.widgets.builders import check_box, choice, choose, chosen, form, row
from meibodesk.jaws.fitting.result import Span, Width
from meibodesk.jaws.numbering import Jaw
from meibodesk.study.cases import Case


class _WidthBox(QDoubleSpinBox):
    """Selects its text as it gets the focus, as digits that are typed into the word for no width are refused."""

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        QTimer.singleShot(0, self, self.selectAll)  # after the click, which places the cursor


class JawDetails(QWidget):
    """The form. Its signals are for the user's own changes."""

    jaw_chosen = Signal()
    width_changed = Signal()

    def __init__(self, scans: Sequence[Case]) -> None:
        super().__init__()
        self.jaw = choice({"Let the model tell": None, "Upper": Jaw.UPPER, "Lower": Jaw.LOWER}, self.jaw_chosen.emit)
        self.mirror = check_box("Occlusal photo taken in a mirror")
        self.mirror.setToolTip("Swaps the numbers of left and right. Your marks tell it too.")
        self.width_mm = _WidthBox(minimum=0, maximum=Span.GUM.limits_mm[1], decimals=1, suffix=" mm")
        self.width_mm.setSpecialValueText("Assumed")  # shown in place of 0
        self.span = choice({span.words: span for span in Span}, self.width_changed.emit)
        self.width_mm.editingFinished.connect(self.width_changed)
        options: dict[str, Case | None] = {"None": None}
        for case in scans:
            options[f"{case.stem} "] = case  # the space keeps a scan named "None" apart from the first option
        self.scan = choice(options)
        self.scan.setToolTip("The pictures are then kept with that scan, and training learns from the pairs.")
        fields: dict[str, QWidget | QLayout] = {
            "Jaw": row(self.jaw, self.mirror, spacing=12, grow=self.jaw),
            "Width": row(self.width_mm, self.span, grow=self.span),
            "Scan of the same jaw": self.scan,
        }
        layout = form(fields)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def suggest_span(self, span: Span) -> None:
        """Chooses what the width is across, unless a width has been typed for another."""
        if not self.width_mm.value():
            choose(self.span, span)

    def measured_width(self) -> Width | None:
        """Raises an error for a width that no jaw has."""
        width = Width(self.width_mm.value(), chosen(self.span))
        least, most = width.span.limits_mm
        if width.mm and not least <= width.mm <= most:
            raise MeiboDeskError(f"A jaw is from {least} to {most} mm wide {width.span.words}.")
        return width if width.mm else None
