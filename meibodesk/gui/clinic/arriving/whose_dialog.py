"""The one question that is asked of a patient's pictures: whose they are."""

from collections.abc import Sequence
from datetime import date

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from meibodesk.errors import MeiboDeskError
from meibodesk.files import folded
from meibodesk.gui.clinic.arriving.visit_fields import VisitFields
from meibodesk.gui.core import preferences
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import column, editable_choice, form, label, row, show_text
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.display import Display
from meibodesk.study.cases import device_scales
from meibodesk.study.terms import Details
from meibodesk.wording import some_of
from meibodesk.workflows.clinic.arriving.pictures import ArrivedPicture, day_of, pattern_of, subjects_in
from meibodesk.workflows.importing.name_patterns import PATTERN_ADVICE, SUGGESTED_PATTERNS, NamePattern
from meibodesk.workflows.jobs.requests import AddVisit

PREVIEW_SIZE = QSize(150, 76)
DIALOG_SIZE = QSize(860, 520)
FIELDS_WIDTH_PX = 330


class WhoseDialog(Dialog):
    """Shows the pictures, each with a tick, beside the subject, the date and the device.

    What the files say fills the subject and the date, until the user types in them.
    """

    def __init__(self, parent: QWidget, desk: Desk, pictures: Sequence[ArrivedPicture], faults: Sequence[str]) -> None:
        self._study = desk.study
        self._pictures = pictures
        self._suggested = ("", "")  # the subject and the date that were last filled in from the files
        self.fields = VisitFields(desk)
        self.files = QListWidget()
        self.files.setIconSize(PREVIEW_SIZE)
        self.files.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.files.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.files.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self._items = [QListWidgetItem(QPixmap(Display().image(each.preview)), "", self.files) for each in pictures]
        for item in self._items:
            item.setCheckState(Qt.CheckState.Checked)
        with desk.study.reading() as db:
            self.camera = editable_choice(list(device_scales(db)), "Optional")
        self.camera.setCurrentText(preferences.recall(f"{desk.study.marker.id}/camera"))
        self.pattern = editable_choice(SUGGESTED_PATTERNS, "Optional")
        self.pattern.setToolTip(f"{PATTERN_ADVICE} It is remembered for the device.")
        self.caution = label(look="caution", wrap=True)
        unread = label(look="warning")

        self.fields.setFixedWidth(FIELDS_WIDTH_PX)
        files = column(self.files, form({"Device": self.camera, "Pattern of names": self.pattern}))
        body = row(files, self.fields, spacing=14, grow=files)
        parts = (body, self.caution, unread)
        super().__init__(parent, "Whose pictures are these?", *parts, confirm="Add the visit", grow=body)
        self.resize(DIALOG_SIZE)
        show_text(unread, some_of(faults))
        self.check = self._check
        self.fields.subject.textChanged.connect(self._show_caution)
        self.files.itemChanged.connect(self._suggest)
        self.camera.currentTextChanged.connect(self._recall_pattern)
        self.pattern.currentTextChanged.connect(self._read_names)
        self._recall_pattern()
        self._read_names()
        self.fields.subject.setFocus()
        self.fields.subject.selectAll()

    def request(self) -> AddVisit:
        """Returns the job that the fields ask for. Raises an error that says what is wrong with them."""
        subject, day = self.fields.read()
        self._name_pattern()
        if not self._ticked:
            raise MeiboDeskError("Tick at least one picture.")
        for picture in self._ticked:
            if obstacle := picture.obstacle(subject, day):
                raise MeiboDeskError(f"Untick {picture.path.name}, as {obstacle}.")
        paths = [picture.path for picture in self._ticked]
        seen = tuple(picture.fingerprint for picture in self._ticked)
        return AddVisit(paths, subject, day, self._camera_name, self.pattern.currentText().strip(), seen=seen)

    @property
    def _camera_name(self) -> str | None:
        return self.camera.currentText().strip() or None

    @property
    def _ticked(self) -> list[ArrivedPicture]:
        pairs = zip(self._pictures, self._items, strict=True)
        return [picture for picture, item in pairs if item.checkState() is Qt.CheckState.Checked]

    def _name_pattern(self) -> NamePattern | None:
        text = self.pattern.currentText().strip()
        return NamePattern(text) if text else None

    @property
    def _usable_pattern(self) -> NamePattern | None:
        try:
            return self._name_pattern()
        except MeiboDeskError:  # it is still being typed
            return None

    def _details_of(self, pictures: Sequence[ArrivedPicture]) -> list[Details]:
        return [picture.read_by(self._usable_pattern) for picture in pictures]

    def _recall_pattern(self) -> None:
        with self._study.reading() as db:
            self.pattern.setCurrentText(pattern_of(db, self._camera_name))

    def _read_names(self) -> None:
        for picture, item, details in zip(self._pictures, self._items, self._details_of(self._pictures), strict=True):
            item.setText(f"{picture.path.name}\n{_account_of(details)}\nSaved {picture.saved_at:%Y-%m-%d %H:%M}")
        self._suggest()

    def _suggest(self) -> None:
        """Fills in the subject and the date from the ticked files, where the user has not given their own."""
        fields = self.fields
        subjects = subjects_in(self._details_of(self._ticked))
        subject = subjects[0] if len(subjects) == 1 else ""
        day_text, source = _suggested_day(self._ticked, self._usable_pattern)
        if fields.subject.text() == self._suggested[0]:
            fields.subject.setText(subject)
        if fields.day.text() == self._suggested[1]:
            fields.day.setText(day_text)
            fields.day_source.setText(source)
        self._suggested = (subject, day_text)
        self._show_caution()

    def _show_caution(self) -> None:
        named = subjects_in(self._details_of(self._ticked))
        typed = folded(self.fields.subject.text().strip())
        caution = ""
        if len(named) > 1:
            caution = f"The files' names give several subjects: {some_of(named)}. Untick those of other patients."
        elif named and typed and typed != folded(named[0]):
            caution = f"The files' names give another subject: {named[0]}."
        show_text(self.caution, caution)

    def _check(self) -> None:
        self.request()
        self.require_second_press(f"{self.caution.text()} {self.fields.caution_on_joining()}".strip())


def _account_of(details: Details) -> str:
    """Says what a file or its name tells of it."""
    lid = f"{details.lid} lid" if details.lid else None
    known = [details.subject, details.visit_day, details.eye or "eye not named", lid]
    return ", ".join(str(value) for value in known if value)


def _suggested_day(pictures: Sequence[ArrivedPicture], pattern: NamePattern | None) -> tuple[str, str]:
    """Returns the text for the date's field, and a sentence on where that comes from."""
    try:
        day = day_of(pictures, pattern)
    except MeiboDeskError as error:
        return "", str(error)
    if day is None:
        return str(date.today()), "Today, as the files give no date."
    return str(day), "From the files."
