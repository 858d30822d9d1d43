"""The Visit page's tab for a subject's scans."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QWidget

from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.scans.jaw_table import JawTable
from meibodesk.gui.widgets.builders import column, label, row
from meibodesk.gui.widgets.display import colour_image
from meibodesk.gui.widgets.picture_view import PictureView
from meibodesk.jaws.numbering import Jaw
from meibodesk.jaws.views import PALETTE, occlusal_picture
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.workflows.clinic.visits import visit_title
from meibodesk.workflows.scans.results import JawResult
from meibodesk.workflows.scans.stored import case_scan

PICTURE_WIDTH_PX = 700

_Scans = dict[Jaw, tuple[Case, JawResult]]


def _pictures(study: Study, scans: _Scans) -> dict[Jaw, QImage]:
    pictures = {}
    for jaw, (case, result) in scans.items():
        labelling = result.labelling
        scan = labelling.apply_sculpting(case_scan(study, case))
        colours = PALETTE[labelling.labels(len(scan.vertices))]
        pictures[jaw] = colour_image(occlusal_picture(scan, labelling.matrix, colours, PICTURE_WIDTH_PX))
    return pictures


class JawsView(QWidget):
    """Shows the newest scan of each jaw, above the measurements of all the subject's scans."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._background = Background(desk)
        self._cases: Sequence[Case] = ()
        self.scans = JawTable(desk)
        self.titles = {jaw: label(look="subtitle") for jaw in Jaw}
        self.pictures = {jaw: PictureView() for jaw in Jaw}
        pictures = row(*(column(self.titles[jaw], self.pictures[jaw], grow=self.pictures[jaw]) for jaw in Jaw))
        layout = column(pictures, self.scans, margin=8)
        layout.setStretchFactor(pictures, 3)
        layout.setStretchFactor(self.scans, 2)
        self.setLayout(layout)
        self.scans.measured.connect(self._load_pictures)

    def show_scans(self, cases: Sequence[Case]) -> None:
        """Turns to a subject's scans. Nothing is read until the tab is seen."""
        in_order = sorted(cases, key=lambda case: str(case.details.visit_day or ""))
        if in_order != self._cases:
            self._cases = in_order
            self._background.forget()
            self._show_pictures({}, {})
        if self.isVisible():
            self.scans.show_scans(self._cases)

    def showEvent(self, event: QShowEvent) -> None:
        self.scans.show_scans(self._cases)
        self._load_pictures()

    def _load_pictures(self) -> None:
        results = [(case, result) for case, result in self.scans.results if case in self._cases and not case.excluded]
        newest = {result.labelling.jaw: (case, result) for case, result in results if result.labelling.jaw}
        self._background.run(partial(_pictures, self._desk.study, newest), partial(self._show_pictures, newest))

    def _show_pictures(self, scans: _Scans, pictures: dict[Jaw, QImage]) -> None:
        for jaw in Jaw:
            title = f"{jaw.capitalize()} jaw"
            if jaw in scans:
                case, result = scans[jaw]
                kind = ", reconstructed" if result.about["reconstructed"] else ""
                title += f": {visit_title(case.details.visit_day)}{kind}"
            self.titles[jaw].setText(title)
            self.pictures[jaw].set_image(pictures.get(jaw))
            self.pictures[jaw].fit()
