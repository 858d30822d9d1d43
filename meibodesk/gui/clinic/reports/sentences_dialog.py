"""The dialog in which the lead rewords or translates the patient's report."""

from dataclasses import replace

from PySide6.QtWidgets import QLineEdit, QWidget

from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import column, grid, label
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.study.letterhead import read_letterhead, store_letterhead
from meibodesk.workflows.clinic.reports.sentences import SENTENCES, check_sentence

ADVICE = "Type your own words beside any text, in any language. Keep what is in braces: it stands for a value."


class SentencesDialog(Dialog):
    """Has a field for each of the report's sentences, by its key. An empty one keeps the usual sentence."""

    def __init__(self, parent: QWidget, desk: Desk) -> None:
        self._desk = desk
        with desk.study.reading() as db:
            self._seen = read_letterhead(db)
        self.fields = {key: QLineEdit(self._seen.sentences.get(key, "")) for key in SENTENCES}
        layout = grid(12, 8)
        for position, (key, sentence) in enumerate(SENTENCES.items()):
            layout.addWidget(label(sentence.use, look="faint", wrap=True), position, 0)
            layout.addWidget(label(sentence.text, wrap=True), position, 1)
            layout.addWidget(self.fields[key], position, 2)
        for position, stretch in enumerate((1, 3, 3)):
            layout.setColumnStretch(position, stretch)
        sentences = scrolling(column(layout, margin=4))
        advice = label(ADVICE, look="faint", wrap=True)
        super().__init__(parent, "The patient's report", advice, sentences, confirm="Save", grow=sentences)
        self.resize(1000, 560)
        self.check = self._store

    def _store(self) -> None:
        reworded = {key: field.text().strip() for key, field in self.fields.items() if field.text().strip()}
        for key, text in reworded.items():
            check_sentence(key, text)
        with self._desk.study.writing() as db:
            store_letterhead(db, self._desk.person, replace(self._seen, sentences=reworded), self._seen)
