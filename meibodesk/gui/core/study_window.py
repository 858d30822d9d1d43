"""The part of the main window that the menus' commands and the tour may use."""

from abc import abstractmethod

from PySide6.QtWidgets import QMainWindow

from meibodesk.gui.core.actions import Actions
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.core.jobs import Jobs
from meibodesk.gui.core.workers import Workers
from meibodesk.gui.widgets.banner import Banner
from meibodesk.gui.widgets.folder_button import FolderButton
from meibodesk.workflows.exporting.requests import Export, ExportScans, ExportTables
from meibodesk.workflows.jobs.requests import Request


class StudyWindow(QMainWindow):
    """A window that shows one study at a time. `desk` is None while no study is open.

    Commands depend on this base class and not on the main window, which imports them.
    """

    def __init__(self, workers: Workers | None) -> None:
        super().__init__()
        self.desk: Desk | None = None
        self.commands = Actions(self)
        self.jobs = Jobs(self, workers)
        self.banner = Banner()
        self.last_export = FolderButton("Show the export")

    @property
    def open_desk(self) -> Desk:
        """The desk, for commands that are enabled only while a study is open."""
        assert self.desk is not None
        return self.desk

    def start_job(self, request: Request) -> None:
        """Queues a job on the open study."""
        self.jobs.start(self.open_desk.study.folder, request)

    def start_export(self, request: Export | ExportScans | ExportTables) -> None:
        """Queues an export of the open study. Once it is written, `last_export` leads to it."""
        self.last_export.hide()
        self.jobs.start(self.open_desk.study.folder, request, lambda _finished: self.last_export.offer(request.out))

    @abstractmethod
    def show_study(self, desk: Desk) -> None:
        """Shows the pages of a study. Any other study must have been closed."""

    @abstractmethod
    def close_study(self) -> bool:
        """Closes the open study, if any. Returns False if the user chose to keep it open."""
