"""Taking one patient's pictures from their files to a drawn visit."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from meibodesk.errors import MeiboDeskError
from meibodesk.formats.pictures.images import IMAGE_SUFFIXES
from meibodesk.gui.clinic.arriving.whose_dialog import WhoseDialog
from meibodesk.gui.core import preferences
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import single_shot_timer
from meibodesk.gui.widgets.path_field import file_filter
from meibodesk.progress import VisitAdded
from meibodesk.study.folder import Study
from meibodesk.workflows.clinic.arriving.pictures import ArrivedPicture, read_arrivals
from meibodesk.workflows.jobs.requests import AddVisit

NO_PICTURE = "There is no picture of a lid among these. Scans and other files go on the Annotate page."
# The models are made ready this long after the page is shown, and after a visit. By then the page has been drawn, and
# any report has been laid out, so that neither has to share the processor.
READY_AFTER_SHOWING_MS = 3000
READY_AFTER_A_VISIT_MS = 8000

# The pictures that could be read, and what there is to say of the other files.
_Arrivals = tuple[list[ArrivedPicture], list[str]]
_WhenAdded = Callable[[list[Path]], object]


def _read(study: Study, paths: Sequence[Path]) -> _Arrivals:
    messages = []
    pictures = []
    for found in read_arrivals(study, paths):
        if isinstance(found, ArrivedPicture):
            pictures.append(found)
        else:
            messages.append(found.message)
    return pictures, messages


def _prepare_reports() -> None:
    from meibodesk.workflows.clinic.reports.writing import prepare  # imports matplotlib

    prepare()


class VisitAdder(QObject):
    """Asks whose some pictures are, and runs the job that files and draws them, for one visit at a time."""

    began = Signal(str)  # carries the subject's code as it was typed
    added = Signal(str, object)  # carries the code as the study spells it, and the day
    failed = Signal(str, object)  # the job has stopped early; it carries the code and the day that were asked for

    def __init__(self, page: QWidget, desk: Desk) -> None:
        super().__init__(page)
        self._page = page
        self._desk = desk
        self._reading = Background(desk)
        self._preparing = Background(desk)
        self._adding: AddVisit | None = None
        self._when_added: Callable[[], object] = lambda: None
        self._ready_timer = single_shot_timer(desk, self._get_ready)
        desk.jobs.event_received.connect(self._on_job_event)
        desk.jobs.busy_changed.connect(self._on_jobs_changed)

    def expect_visits(self, is_expecting: bool) -> None:
        """While visits are expected, a worker waits with the models' libraries loaded. That spares each two seconds."""
        if is_expecting:
            self._ready_timer.start(READY_AFTER_SHOWING_MS)
            return
        self._ready_timer.stop()
        if not self._desk.jobs.busy:
            self._desk.jobs.workers.dismiss_spare()

    def _get_ready(self) -> None:
        self._desk.jobs.workers.expect_drawing()
        self._preparing.run(_prepare_reports, lambda _: None)

    def choose_files(self) -> None:
        kinds = file_filter("Pictures", IMAGE_SUFFIXES)
        names, _ = QFileDialog.getOpenFileNames(
            self._page, "One patient's pictures", preferences.recall("visits"), kinds
        )
        if names:
            preferences.remember("visits", str(Path(names[0]).parent))
            self.ask_whose([Path(name) for name in names])

    def ask_whose(self, paths: Sequence[Path], when_added: _WhenAdded | None = None) -> None:
        """Reads the files, and then asks. `when_added` is given those of them that the user has had filed."""
        if self._adding or self._reading.busy:
            raise MeiboDeskError("The last patient's pictures are still being added. Try again in a moment.")
        self._reading.run(partial(_read, self._desk.study, paths), partial(self._ask, when_added))
        self._ready_timer.stop()
        self._get_ready()

    def _ask(self, when_added: _WhenAdded | None, arrivals: _Arrivals) -> None:
        desk = self._desk
        pictures, messages = arrivals
        dialog = WhoseDialog(self._page, desk, pictures, messages) if pictures else None
        if dialog is None:
            desk.warning.emit(" ".join([*messages, NO_PICTURE]))
        if dialog is None or not dialog.confirmed():
            return
        request = dialog.request()
        preferences.remember(f"{desk.study.marker.id}/camera", request.camera)
        self._when_added = partial(when_added, request.paths) if when_added else lambda: None
        self._adding = request
        self.began.emit(request.subject)
        desk.jobs.start(desk.study.folder, request)

    def _on_job_event(self, event: object) -> None:
        if isinstance(event, VisitAdded):
            self._adding = None
            self._when_added()
            # The page may open a dialog, which must not hold up the reading of the worker's events.
            QTimer.singleShot(0, self, partial(self.added.emit, event.subject, event.day))

    def _on_jobs_changed(self, is_busy: bool) -> None:
        if not is_busy and self._page.isVisible():
            self._ready_timer.start(READY_AFTER_A_VISIT_MS)
        if self._adding and not is_busy:
            request = self._adding
            self._adding = None
            self.failed.emit(request.subject, request.day)
