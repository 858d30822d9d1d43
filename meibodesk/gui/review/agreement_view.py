"""The table of how well each two people agree in their blind readings."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from meibodesk.gui.core.background import Background, run_in_steps
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import column, fill_table, label, show_text, table
from meibodesk.layers import Layer
from meibodesk.lids.annotation import ANATOMY
from meibodesk.study.assignments import BlindStart
from meibodesk.study.readings import Reading
from meibodesk.wording import count_of
from meibodesk.workflows.review.agreement import BlindPair, TeamAgreement, compare_blind, team_agreement

COMPARED_LAYERS = (*ANATOMY, Layer.TEETH)
# The table's columns. One for a figure is hidden if no row has that figure.
PAIR_HEADINGS = ["People", "Began from", "Cases"]
FIGURE_HEADINGS = [*(f"{layer.capitalize()} IoU" for layer in COMPARED_LAYERS), "Glands matched", "Meiboscore kappa"]
HOW_TO_MEASURE = "To measure agreement, have a share of the cases read twice when you deal them out."

ReadingPair = tuple[Reading, Reading]


class AgreementView(QWidget):
    """Compares pairs of readings in the background, each once, and sums them up by people."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._study = desk.study
        self._background = Background(desk)
        self._pairs: Sequence[ReadingPair] = []
        self._comparisons: dict[ReadingPair, BlindPair] = {}
        self._advice = label(look="faint", wrap=True)
        self.table = table([*PAIR_HEADINGS, *FIGURE_HEADINGS])
        self.setLayout(column(self._advice, self.table, margin=6, grow=self.table))

    def show_pairs(self, pairs: Sequence[ReadingPair]) -> None:
        self._pairs = pairs
        new_pairs = [pair for pair in pairs if pair not in self._comparisons]
        comparing = (compare_blind(self._study, *pair) for pair in new_pairs)
        run_in_steps(self._background, comparing, self._take_in, self._show_agreement)

    def stop(self) -> None:
        self._background.forget()

    def _take_in(self, compared: list[BlindPair]) -> None:
        self._comparisons.update({(pair.first, pair.second): pair for pair in compared})
        remaining_count = sum(pair not in self._comparisons for pair in self._pairs)
        show_text(self._advice, f"Comparing {count_of(remaining_count, 'more case')}…")

    def _show_agreement(self) -> None:
        """Fills the table, with a caution or a hint above it."""
        agreements = list(team_agreement([self._comparisons[pair] for pair in self._pairs]))
        rows = [_cells_of(agreement) for agreement in agreements]
        fill_table(self.table, rows)
        for position in range(len(PAIR_HEADINGS), self.table.columnCount()):
            self.table.setColumnHidden(position, all(cells[position] is None for cells in rows))

        advice = ""
        if not agreements:
            advice = HOW_TO_MEASURE
        elif any(agreement.start is BlindStart.PREDRAWING for agreement in agreements):
            advice = "Beginning from the pre-drawing inflates agreement."
        show_text(self._advice, advice)


def _cells_of(agreement: TeamAgreement) -> list[object]:
    ious = [agreement.iou.get(layer) for layer in COMPARED_LAYERS]
    matched = None if agreement.matched_share is None else f"{agreement.matched_share:.0%}"
    return [" and ".join(agreement.people), agreement.start, agreement.cases, *ious, matched, agreement.kappa]
