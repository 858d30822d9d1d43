"""A table of scans with their arch widths and Bolton's ratios, as the Visit and the Cohort page show it."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from meibodesk.errors import FileError
from meibodesk.gui.core.background import Background, run_in_steps
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import column, fill_table, label, show_text, table
from meibodesk.jaws.measurements import ARCH_WIDTHS, BOLTON_KINDS
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.study.terms import Status
from meibodesk.wording import count_of
from meibodesk.workflows.scans.measuring import JawMeasurer
from meibodesk.workflows.scans.results import JawResult

HEADINGS = [
    *("Scan", "Subject", "Visit", "Jaw", "Teeth"),
    *(f"{name.capitalize()}s\nmm".replace(" ", "\n") for name in ARCH_WIDTHS.values()),
    *(f"Bolton,\n{name}\n%" for name in BOLTON_KINDS),
    "Labels",
]
ADVICE = "Click a scan to open it. Bolton's ratios use contact points, which are estimates until someone places them."
_CAUTIONS = {"doubted": "doubt", "reconstructed": "reconstructed", "excluded": "excluded"}  # by their cells

Measured = tuple[Case, JawResult | FileError]


def _measure(study: Study, cases: Sequence[Case], hidden_ids: set[int]) -> Iterator[Measured]:
    yield from JawMeasurer(study, hidden_ids).results(cases)


class JawTable(QWidget):
    """Measures scans in the background, and lists them as they come. `results` are those that could be read."""

    measured = Signal()  # all are in

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._background = Background(desk)
        self._cases: Sequence[Case] | None = None
        self._listed: list[Measured] = []
        self.table = table(HEADINGS)
        self.state = label(look="faint", wrap=True)
        self.setLayout(column(self.table, self.state, grow=self.table))
        self.table.cellClicked.connect(lambda row, _: desk.case_requested.emit(self._listed[row][0].id))

    @property
    def results(self) -> list[tuple[Case, JawResult]]:
        return [(case, result) for case, result in self._listed if isinstance(result, JawResult)]

    def show_scans(self, cases: Sequence[Case]) -> None:
        """Lists these scans. Reading meshes is slow, so it does nothing if they are as they were."""
        if cases == self._cases:
            return
        self._cases = cases
        self._listed = []
        fill_table(self.table, [])
        self._take_in([])
        work = _measure(self._desk.study, cases, self._desk.blind_case_ids)
        run_in_steps(self._background, work, self._take_in, self._finish)

    def _take_in(self, more: list[Measured]) -> None:
        self._listed += more
        show_text(self.state, f"Measured {len(self._listed):,} of {count_of(len(self._cases or ()), 'scan')}…")

    def _finish(self) -> None:
        fill_table(self.table, [_cells_of(*measured) for measured in self._listed], padding=4)
        show_text(self.state, ADVICE)
        self.measured.emit()


def _cells_of(case: Case, result: JawResult | FileError) -> list[object]:
    whose = [case.stem, case.details.subject, case.details.visit_day]
    if isinstance(result, FileError):
        return [*whose, *[None] * (len(HEADINGS) - len(whose) - 1), result.cause]
    arch_widths = result.measures.arch_widths if result.measures else {}
    values = [*map(arch_widths.get, ARCH_WIDTHS.values()), *map(result.bolton.get, BOLTON_KINDS)]
    figures = [None if value is None else f"{value:.1f}" for value in values]
    return [*whose, result.labelling.jaw, len(result.labelling.teeth), *figures, _standing_of(result)]


def _standing_of(result: JawResult) -> str:
    about = result.about
    words = [word for word, name in _CAUTIONS.items() if about[name]]
    words.append("approved" if about["status"] is Status.APPROVED else "not approved")
    return ", ".join(words).capitalize()
