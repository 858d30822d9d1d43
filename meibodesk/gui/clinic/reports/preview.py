"""The dialog that previews a report, and then prints or saves it."""

from collections.abc import Callable
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QFileDialog, QLabel, QLineEdit, QScrollArea, QWidget

from meibodesk.arrays import Array
from meibodesk.errors import EXPECTED_ERRORS, MeiboDeskError, describe
from meibodesk.files import free_stem, safe_stem
from meibodesk.formats.charts import Paper
from meibodesk.gui.clinic.reports.printer import ask_for_printer, print_pages
from meibodesk.gui.core import preferences
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import (
    STRETCH,
    button,
    check_box,
    choice,
    choose,
    chosen,
    column,
    form,
    label,
    panel,
    row,
    show_text,
    single_shot_timer,
)
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.gui.widgets.display import colour_image
from meibodesk.study.folder import Study
from meibodesk.wording import count_of
from meibodesk.workflows.clinic.reports.contents import Contents
from meibodesk.workflows.clinic.visits import Visit
from meibodesk.workflows.jobs.requests import MAX_PRINTED_NAME_LENGTH, Printing, Reader

if TYPE_CHECKING:
    from meibodesk.workflows.clinic.reports.writing import LaidOutReport

Result = TypeVar("Result")

SCREEN_DOTS_PER_INCH = 88
PRINTER_DOTS_PER_INCH = 300
REDRAW_AFTER_MS = 500
PAGES_WIDTH_PX = 800
SIDE_WIDTH_PX = 260
SHARE_OF_WINDOW = 0.96
TITLES = {Reader.PATIENT: "Report for the patient", Reader.RECORD: "Report for the record"}


class _Report:
    """One visit's report. Its methods are slow, and run in the background."""

    def __init__(self, study: Study, subject: str, day: date | None, hidden_ids: set[int]) -> None:
        # To a report, `date.min` is the undated visit, and None would be the latest.
        self._read = partial(Contents, study, subject, day or date.min, hidden_ids)
        self._last: LaidOutReport | None = None

    @cached_property
    def _contents(self) -> Contents:
        """It is read once, so that what is saved is what was previewed."""
        return self._read()

    def _laid_out(self, printing: Printing) -> "LaidOutReport":
        from meibodesk.workflows.clinic.reports.writing import LaidOutReport  # imports matplotlib

        if self._last is None or self._last.printing != printing:
            self._last = LaidOutReport(self._contents, printing)
        return self._last

    @property
    def warning(self) -> str:
        return self._last.warning if self._last else ""

    def pictures(self, printing: Printing, dots_per_inch: float) -> list[Array]:
        return self._laid_out(printing).pictures(dots_per_inch)

    def save(self, printing: Printing, path: Path) -> Path:
        self._laid_out(printing).save(path)
        return path


class ReportDialog(Dialog):
    """Shows the pages beside their options. It closes once the report is saved or printed."""

    def __init__(self, parent: QWidget, desk: Desk, visit: Visit, reader: Reader) -> None:
        assert visit.subject is not None
        self._desk = desk
        self._reader = reader
        self._stem = safe_stem(f"{visit.subject} {visit.day or 'undated'} {reader}")
        self._report = _Report(desk.study, visit.subject, visit.day, desk.blind_case_ids)
        self._background = Background(desk)
        self.pages: list[QLabel] = []
        self._pages_column = column(margin=10, spacing=10)
        self._pages_column.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        pages = QScrollArea(widgetResizable=True)
        pages.setWidget(panel(self._pages_column))

        self.name = QLineEdit(placeholderText="Printed, and not kept in the study", maxLength=MAX_PRINTED_NAME_LENGTH)
        self.paper = choice({"A4": Paper.A4, "Letter": Paper.LETTER}, self._remember_paper)
        choose(self.paper, _usual_paper())
        self.pixel_sizes = check_box("Sizes in pixels, with no scale")
        self.state = label(wrap=True)
        self.save_button = button("Save", self._save, primary=True)
        self._buttons = [self.save_button, button("Save as…", self._save_as), button("Print…", self._print)]
        where = label(f"Save puts it in {_short_name(preferences.reports_folder())}.", look="faint", wrap=True)
        where.setToolTip(str(preferences.reports_folder()))
        options = form({"Name": self.name, "Paper": self.paper})
        side = panel(column(options, self.pixel_sizes, self.state, STRETCH, where, *self._buttons))
        side.setFixedWidth(SIDE_WIDTH_PX)
        body = row(pages, side, spacing=12, grow=pages)
        super().__init__(parent, TITLES[reader], body, confirm=None, grow=body)
        self.pixel_sizes.setVisible(reader is Reader.RECORD)
        largest = parent.window().size() * SHARE_OF_WINDOW
        self.resize(min(PAGES_WIDTH_PX + SIDE_WIDTH_PX + 50, largest.width()), largest.height())

        self._redraw_timer = single_shot_timer(self, self._preview, REDRAW_AFTER_MS)
        self.name.textEdited.connect(self._redraw_timer.start)
        self.pixel_sizes.toggled.connect(self._preview)
        self.finished.connect(self._redraw_timer.stop)
        self.finished.connect(self._background.forget)
        self.save_button.setDefault(True)
        self.name.setFocus()
        self._enable_buttons(False)
        self._preview()

    @property
    def _printing(self) -> Printing:
        return Printing(self._reader, chosen(self.paper), self.name.text().strip(), self.pixel_sizes.isChecked())

    def _enable_buttons(self, enabled: bool) -> None:
        for widget in self._buttons:
            widget.setEnabled(enabled)

    def _run(self, doing: str, work: Callable[[], Result], then: Callable[[Result], object]) -> None:
        """Works in the background. An expected error is shown here, as the window's banner is behind the dialog."""

        def attempt() -> Callable[[], object]:
            try:
                return partial(then, work())
            except EXPECTED_ERRORS as error:
                return partial(self._show_state, describe(error), look="warning")

        self._redraw_timer.stop()
        self._show_state(doing, look="faint", is_busy=True)
        self._background.run(attempt, lambda outcome: outcome())

    def _show_state(self, text: str, look: str, *, is_busy: bool = False) -> None:
        show_text(self.state, text, look)
        if not is_busy:
            self._enable_buttons(bool(self.pages))
            self._enable_options(True)

    def _enable_options(self, enabled: bool) -> None:
        for widget in (self.name, self.paper, self.pixel_sizes):
            widget.setEnabled(enabled)

    def _remember_paper(self) -> None:
        preferences.remember("paper", chosen(self.paper))
        self._preview()

    def _preview(self) -> None:
        dots_per_inch = SCREEN_DOTS_PER_INCH * self.devicePixelRatio()
        self._run("Laying out…", partial(self._report.pictures, self._printing, dots_per_inch), self._show_pages)

    def _show_pages(self, pictures: list[Array]) -> None:
        while len(self.pages) > len(pictures):
            self.pages.pop().deleteLater()
        while len(self.pages) < len(pictures):
            self.pages.append(QLabel())
            self._pages_column.addWidget(self.pages[-1])
        for page, pixels in zip(self.pages, pictures, strict=True):
            pixmap = QPixmap(colour_image(pixels))
            pixmap.setDevicePixelRatio(self.devicePixelRatio())
            page.setPixmap(pixmap)
        warning = self._report.warning
        self._show_state(warning or f"{count_of(len(pictures), 'page')}.", look="warning" if warning else "faint")

    def _finish_by(self, doing: str, work: Callable[[], Result], then: Callable[[Result], object]) -> None:
        """Runs the last piece of work, which no new preview may displace."""
        self._enable_buttons(False)
        self._enable_options(False)
        self._run(doing, work, then)

    def _free_path(self) -> Path:
        folder = preferences.reports_folder()
        return folder / f"{free_stem(self._stem, lambda stem: (folder / f'{stem}.pdf').exists())}.pdf"

    def _save(self) -> None:
        self._save_to(self._free_path())

    def _save_as(self) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Save the report", str(self._free_path()), "PDF (*.pdf)")
        if not name:
            return
        path = Path(name if name.lower().endswith(".pdf") else f"{name}.pdf")
        if path != Path(name) and path.exists():  # the file dialog has asked only about the name that was typed
            self._show_state(f"{path.name} exists already. Choose another name.", look="warning")
            return
        preferences.remember("reports", str(path.parent))
        self._save_to(path)

    def _save_to(self, path: Path) -> None:
        self._finish_by("Saving…", partial(self._report.save, self._printing, path), self._close_as_saved)

    def _close_as_saved(self, path: Path) -> None:
        self._desk.status_message.emit(f"Saved the report as {path}.")
        self.accept()

    def _print(self) -> None:
        printer = ask_for_printer(self, chosen(self.paper))
        if printer is None:
            return

        def send(pictures: list[Array]) -> None:
            try:
                print_pages(printer, pictures)
            except MeiboDeskError as error:
                self._show_state(str(error), look="warning")
                return
            self._desk.status_message.emit("Sent the report to the printer.")
            self.accept()

        self._finish_by("Printing…", partial(self._report.pictures, self._printing, PRINTER_DOTS_PER_INCH), send)


def _usual_paper() -> Paper:
    """Returns the paper that was last chosen on this computer, or else that of its country."""
    stored = preferences.recall("paper")
    if stored in list(Paper):
        return Paper(stored)
    uses_letter = QLocale.system().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
    return Paper.LETTER if uses_letter else Paper.A4


def _short_name(folder: Path) -> str:
    return " › ".join(folder.parts[-3:])
