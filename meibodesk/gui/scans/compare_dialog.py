"""The dialog that asks which scan to compare the open one with, and on what to superimpose the two."""

from collections.abc import Sequence

from PySide6.QtWidgets import QLineEdit, QWidget

from meibodesk.gui.widgets.builders import choice, chosen, form, label
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.jaws.comparing.regions import Region
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import Jaw
from meibodesk.study.cases import Case
from meibodesk.workflows.jobs.requests import CompareScans, RegistrationMethod

METHODS = {"FPFH with RANSAC, then ICP": RegistrationMethod.FPFH, "R-PointHop, then ICP": RegistrationMethod.POINT_HOP}
ADVICE = "Superimpose on what has not moved: movements are measured against it. What is cropped away is left out."


class CompareDialog(Dialog):
    """`others` are the study's other scans. Those of the same subject are offered first."""

    def __init__(self, parent: QWidget, case: Case, labelling: Labelling, others: Sequence[Case]) -> None:
        self._case = case
        self._labelling = labelling
        subject = case.details.subject
        in_order = sorted(others, key=lambda other: subject is None or other.details.subject != subject)
        self.other = choice({_title_of(other): other for other in in_order})
        regions = list(Region) if labelling.teeth else [Region.WHOLE]
        if labelling.teeth and labelling.jaw is not Jaw.UPPER:
            regions.remove(Region.PALATE)
        self.region = choice({region.capitalize(): region for region in regions}, self._ask_for_teeth)
        self.teeth = QLineEdit(placeholderText="Their numbers, such as 16 17 26 27")
        self.method = choice(METHODS)
        fields = {"Compare with": self.other, "Superimpose on": self.region, "Teeth": self.teeth}
        self._form = form({**fields, "Register by": self.method})
        super().__init__(parent, "Compare two scans", self._form, label(ADVICE, "faint", wrap=True), confirm="Compare")
        self._ask_for_teeth()
        self.check = self.request

    def request(self) -> CompareScans:
        region = chosen(self.region)
        teeth = self._typed_teeth() if region is Region.TEETH else ()
        return CompareScans(self._case.id, chosen(self.other).id, chosen(self.method), region, teeth)

    def _ask_for_teeth(self) -> None:
        self._form.setRowVisible(self.teeth, chosen(self.region) is Region.TEETH)

    def _typed_teeth(self) -> tuple[int, ...]:
        numbers = {str(number): number for number in self._labelling.teeth}
        words = self.teeth.text().replace(",", " ").split()
        if not words:
            raise ValueError("Type the numbers of the teeth that have not moved.")
        if unknown := [word for word in words if word not in numbers]:
            raise ValueError(f"This scan has no tooth {unknown[0]}.")
        return tuple(numbers[word] for word in dict.fromkeys(words))


def _title_of(case: Case) -> str:
    parts = (case.stem, case.details.subject, case.details.visit_day)
    return ", ".join(str(part) for part in parts if part)
