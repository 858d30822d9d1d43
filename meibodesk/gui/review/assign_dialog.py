"""The dialog in which a lead hands cases out."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QSpinBox, QWidget

from meibodesk.files import folded
from meibodesk.gui.widgets.builders import choice, chosen, form, label, show_text
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.study.assignments import BlindStart
from meibodesk.study.cases import Case
from meibodesk.wording import count_of
from meibodesk.workflows.selection.dealing import Deal

DEAL_EVENLY = "Deal them out evenly, by chance"
ALL_READ_ALL = "Everyone reads every case, blind"
FREE = "Free them, so that they are nobody's"
STARTS = {"An empty picture": BlindStart.EMPTY, "The pre-drawing, which inflates agreement": BlindStart.PREDRAWING}
PEOPLE_HEIGHT_PX = 120


class AssignDialog(Dialog):
    """Asks who is to do some cases, and in which `way`. People are ticked in a list, or typed in as `others`."""

    def __init__(self, parent: QWidget, cases: Sequence[Case], known_names: list[str]) -> None:
        self._case_count = len(cases)
        self.way = choice([DEAL_EVENLY, ALL_READ_ALL, FREE])
        self.people = QListWidget()
        self.people.setFixedHeight(PEOPLE_HEIGHT_PX)
        for name in known_names:
            QListWidgetItem(name, self.people).setCheckState(Qt.CheckState.Unchecked)
        self.others = QLineEdit(placeholderText="Names, separated by commas")
        self.percent_twice = QSpinBox(maximum=100, singleStep=5, suffix="% of the cases")
        self.start = choice(STARTS)
        self.preview = label(look="note")
        self._form = form(
            {
                "How": self.way,
                "To": self.people,
                "And to new people": self.others,
                "Read twice, blind": self.percent_twice,
                "Blind readers start from": self.start,
            }
        )
        replaced = label(look="warning")
        title = f"Assign {count_of(len(cases), 'case')}"
        super().__init__(parent, title, self._form, self.preview, replaced, confirm="Assign")
        self.setMinimumWidth(540)
        show_text(replaced, _warning_on_assigned(cases))

        for signal in (self.people.itemChanged, self.others.textChanged, self.percent_twice.valueChanged):
            signal.connect(self._show_deal)
        self.way.currentIndexChanged.connect(self._show_deal)
        self.check = self._check_enough_people
        self.others.setFocus()
        self._show_deal()

    def deal(self) -> Deal:
        way = chosen(self.way)
        if way == FREE:
            return Deal(names=[])
        share = self.percent_twice.value() / 100 if way == DEAL_EVENLY else 0
        return Deal(self._names(), share, all_read_all=way == ALL_READ_ALL, blind_start=chosen(self.start))

    def _names(self) -> list[str]:
        """Returns the ticked names, and then the typed ones, each once."""
        items = [self.people.item(row) for row in range(self.people.count())]
        ticked = [item.text() for item in items if item.checkState() is Qt.CheckState.Checked]
        names_by_folded: dict[str, str] = {}
        for name in [*ticked, *self.others.text().split(",")]:
            if name.strip():
                names_by_folded.setdefault(folded(name), name.strip())
        return list(names_by_folded.values())

    def _show_deal(self) -> None:
        """Enables the fields that the way of assigning needs, and says what each person will get."""
        way = chosen(self.way)
        deal = self.deal()
        self.people.setEnabled(way != FREE)
        self.others.setEnabled(way != FREE)
        self.percent_twice.setEnabled(way == DEAL_EVENLY)
        self.start.setEnabled(deal.all_read_all or deal.share_read_twice > 0)
        self.preview.setText(_describe(deal, self._case_count) if deal.names else "Nobody gets a case.")

    def _check_enough_people(self) -> None:
        deal = self.deal()
        if chosen(self.way) != FREE and not deal.names:
            raise ValueError("Tick or type at least one name.")
        if (deal.all_read_all or deal.share_read_twice) and len(deal.names) < 2:
            raise ValueError("Blind work needs two people.")


def _describe(deal: Deal, case_count: int) -> str:
    if deal.all_read_all:
        return f"Each gets {count_of(case_count, 'case')}."
    twice_count = deal.count_read_twice(case_count)
    fewest, left_over = divmod(case_count + twice_count, len(deal.names))
    each = f"{fewest:,} or {fewest + 1:,} cases" if left_over else count_of(fewest, "case")
    return f"Each gets {each}." + (f" Two people read {twice_count:,} of them." if twice_count else "")


def _warning_on_assigned(cases: Sequence[Case]) -> str:
    assigned_count = sum(bool(case.assignees) for case in cases)
    if not assigned_count:
        return ""
    warning = f"This replaces the assignments of {count_of(assigned_count, 'case')}."
    if blind_count := sum(case.is_read_blind for case in cases):
        warning += f" It may end the blind reading of {blind_count:,}. What was drawn is kept."
    return warning
