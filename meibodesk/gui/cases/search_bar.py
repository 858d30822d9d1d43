"""The search, the filter and the order of the list of cases, and the searches that have been saved."""

from dataclasses import asdict
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QLineEdit, QMenu, QToolButton, QWidget

from meibodesk.gui.widgets.builders import choice, choose, chosen, column, escape_ampersands, row
from meibodesk.gui.widgets.dialogs import ask_text
from meibodesk.gui.widgets.theme import current_theme, icon
from meibodesk.study import searches
from meibodesk.study.folder import Study
from meibodesk.workflows.cases.queue import FILTERS, ORDERS, Queue


class SearchBar(QWidget):
    """The fields that make a `Queue`."""

    changed = Signal()

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        self.search = QLineEdit(placeholderText="Name, subject, person or tag", clearButtonEnabled=True)
        self.filter = choice(list(FILTERS), self.changed.emit)
        self.order = choice(list(ORDERS), self.changed.emit)
        self.saved = QMenu(self)
        saved_button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        saved_button.setToolTip("Saved searches")
        saved_button.setIcon(icon("bookmark-outline", current_theme().accent))
        saved_button.setMenu(self.saved)
        self._lines = column(row(self.search, saved_button, spacing=2), row(self.filter, self.order))
        self.setLayout(self._lines)
        self.search.textChanged.connect(self.changed)
        self.saved.aboutToShow.connect(self._list_saved)

    @property
    def queue(self) -> Queue:
        return Queue(chosen(self.filter), chosen(self.order), self.search.text())

    def show_queue(self, queue: Queue) -> None:
        choose(self.filter, queue.filter)
        choose(self.order, queue.order)
        self.search.setText(queue.search)
        self.changed.emit()

    def lay_out_wide(self, is_wide: bool) -> None:
        """Puts the fields on one line, or on two."""
        self._lines.setDirection(QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom)

    def _list_saved(self) -> None:
        with self._study.reading() as db:
            saved = searches.saved_searches(db)
        self.saved.clear()
        for title, search in saved.items():
            self.saved.addAction(escape_ampersands(title), partial(self.show_queue, Queue(**search)))
        self.saved.addSeparator()
        self.saved.addAction("Save this search…", self._save)
        if saved:
            deleting = self.saved.addMenu("Delete")
            for title in saved:
                deleting.addAction(escape_ampersands(title), partial(self._delete, title))

    def _save(self) -> None:
        if title := ask_text(self, "A name for this search, filter and order. The whole team will see it."):
            with self._study.writing() as db:
                searches.save_search(db, title, asdict(self.queue))

    def _delete(self, title: str) -> None:
        with self._study.writing() as db:
            searches.delete_search(db, title)
