"""The fields that say whose a visit is, and of which day."""

from collections import defaultdict
from datetime import date

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from meibodesk.files import folded, natural_order
from meibodesk.formats.tables.cells import parse_date
from meibodesk.gui.clinic.subject_list import SubjectList
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import column, label, row
from meibodesk.wording import count_of
from meibodesk.workflows.clinic.arriving.pictures import check_visit
from meibodesk.workflows.clinic.visits import visit_title

MIN_LIST_HEIGHT_PX = 90


class VisitFields(QWidget):
    """A field for the subject's code over the known subjects that match it, and a field for the date."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._days_by_code: dict[str, set[date | None]] = defaultdict(set)
        names = set()
        for case in desk.cases.values():
            if case.details.subject:
                names.add(case.details.subject)
                self._days_by_code[folded(case.details.subject)].add(case.details.visit_day)
        self.known = SubjectList("Type a code, or double-click one below")
        self.known.set_names(sorted(names, key=natural_order))
        self.known.setMinimumHeight(MIN_LIST_HEIGHT_PX)
        self.known.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.subject = self.known.search
        self.standing = label(look="faint")
        self.day = QLineEdit(placeholderText="Year-month-day")
        self.day_source = label(look="faint", wrap=True)
        date_row = row(label("Date"), self.day)
        parts = (label("Subject", look="heading"), self.subject, self.known, self.standing, date_row, self.day_source)
        self.setLayout(column(*parts, grow=self.known))

        self.subject.textChanged.connect(self._say_if_known)
        self.known.clicked.connect(self._take_name)
        self.known.doubleClicked.connect(self._pick)
        self.known.selectionModel().currentChanged.connect(self._follow_keys)
        self.day.textEdited.connect(self.day_source.clear)

    def read(self) -> tuple[str, date]:
        """Returns the subject and the day. Raises an error that says what is wrong with either."""
        try:
            day = parse_date(self.day.text().strip(), None)
        except ValueError as fault:
            raise ValueError(f"The date '{self.day.text()}' {fault}.") from None
        subject = self.subject.text().strip()
        check_visit(subject, day)
        return subject, day

    def caution_on_joining(self) -> str:
        """Returns a sentence if the subject has a visit on that day, as a slip would then mix two patients."""
        subject, day = self.read()
        if day not in self._days_by_code.get(folded(subject), ()):
            return ""
        return f"{subject} has a visit on {day} already, and these pictures would join it."

    def _take_name(self, index: QModelIndex) -> None:
        self.subject.setText(index.data())

    def _pick(self, index: QModelIndex) -> None:
        """Takes a name and goes on to the date, which may be only a guess and so must be seen."""
        self._take_name(index)
        self.day.setFocus()
        self.day.selectAll()

    def _follow_keys(self, index: QModelIndex) -> None:
        """Takes the name that the arrow keys go to. Qt's own choice of a row, as the list is entered, is not one."""
        if self.known.hasFocus() and self.known.selectionModel().isSelected(index):
            self._take_name(index)

    def _say_if_known(self) -> None:
        code = folded(self.subject.text().strip())
        if code not in self._days_by_code:
            self.standing.setText("A new subject." if code else "")
            return
        days = self._days_by_code[code]
        last = max(filter(None, days), default=None)
        latest = f", the last on {visit_title(last)}" if last else ""
        self.standing.setText(f"Known: {count_of(len(days), 'visit')}{latest}.")
