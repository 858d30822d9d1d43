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
from meibodesk.gui.widgets.path_field import file_filter
from meibodesk.progress import VisitAdded
from meibodesk.study.folder import Study
from meibodesk.workflows.clinic.arriving.pictures import ArrivedPicture, read_arrivals

NO_PICTURE = "There is no picture of a lid among these. Scans and other files go on the Annotate page."

# The pictures that could be read, and what there is to say of the other files.
_Arrivals = tuple[list[ArrivedPicture], list[str]]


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
    failed = Signal()  # the job has ended with no visit

    def __init__(self, page: QWidget, desk: Desk) -> None:
        super().__init__(page)
        self._page = page
        self._desk = desk
        self._reading = Background(desk)
        self._preparing = Background(desk)
        self._is_adding = False
        self._when_added: Callable[[], object] = lambda: None
        desk.jobs.event_received.connect(self._on_job_event)
        desk.jobs.busy_changed.connect(self._on_jobs_changed)

    def choose_files(self) -> None:
        kinds = file_filter("Pictures", IMAGE_SUFFIXES)
        names, _ = QFileDialog.getOpenFileNames(
            self._page, "One patient's pictures", preferences.recall("visits"), kinds
        )
        if names:
            preferences.remember("visits", str(Path(names[0]).parent))
            self.ask_whose([Path(name) for name in names])

    def ask_whose(self, paths: Sequence[Path], when_added: Callable[[list[Path]], object] | None = None) -> None:
        """Reads the files, and then asks. `when_added` is given those of them that the user has had filed."""
        if self._is_adding or self._reading.busy:
            raise MeiboDeskError("The last patient's pictures are still being added. Try again in a moment.")
        self._desk.jobs.workers.expect_drawing()  # it starts up while the user answers
        self._reading.run(partial(_read, self._desk.study, paths), partial(self._ask, when_added))

    def _ask(self, when_added: Callable[[list[Path]], object] | None, arrivals: _Arrivals) -> None:
        desk = self._desk
        pictures, messages = arrivals
        self._preparing.run(_prepare_reports, lambda _: None)
        dialog = WhoseDialog(self._page, desk, pictures, messages) if pictures else None
        if dialog is None:
            desk.warning.emit(" ".join([*messages, NO_PICTURE]))
        if dialog is None or not dialog.confirmed():
            if not desk.jobs.busy:
                desk.jobs.workers.dismiss_spare()
            return
        request = dialog.request()
        preferences.remember(f"{desk.study.marker.id}/camera", request.camera)
        self._when_added = partial(when_added, request.paths) if when_added else lambda: None
        self._is_adding = True
        self.began.emit(request.subject)
        desk.jobs.start(desk.study.folder, request)

    def _on_job_event(self, event: object) -> None:
        if isinstance(event, VisitAdded):
            self._is_adding = False
            self._when_added()
            # The page may open a dialog, which must not hold up the reading of the worker's events.
            QTimer.singleShot(0, self, partial(self.added.emit, event.subject, event.day))

    def _on_jobs_changed(self, is_busy: bool) -> None:
        if self._is_adding and not is_busy:
            self._is_adding = False
            self.failed.emit()
