"""Starting worker processes. This module imports little, so that a worker can start while the window does."""

import sys
from functools import cache

from PySide6.QtCore import QObject, QProcess, QProcessEnvironment, Signal

from meibodesk.device_reports import DEVICE_VARIABLE
from meibodesk.gui.core import preferences
from meibodesk.progress import DeviceInUse


class DeviceNews(QObject):
    """Passes on what any worker, of whichever page or dialog, says of the device that it uses."""

    received = Signal(object)  # carries a `DeviceInUse`

    def __init__(self) -> None:
        super().__init__()
        self.latest_title = ""
        self.received.connect(self._remember)

    def _remember(self, news: DeviceInUse) -> None:
        self.latest_title = news.title


@cache
def device_news() -> DeviceNews:
    return DeviceNews()


def start_worker(process: QProcess, module: str, *arguments: str) -> None:
    """Runs a module of `workflows.jobs` in a process, with the user's choice of device."""
    environment = QProcessEnvironment.systemEnvironment()
    if preferences.device() != "auto":
        environment.insert(DEVICE_VARIABLE, preferences.device())
    process.setProcessEnvironment(environment)
    # With -P, no module is imported from whatever folder the user happens to be in.
    process.start(sys.executable, ["-P", "-m", f"meibodesk.workflows.jobs.{module}", *arguments])


class Workers(QObject):
    """The source of worker processes.

    Importing the models' libraries takes seconds. When a job that draws is expected, a `spare` worker is started
    early, and spends those seconds before its job is known.
    """

    spare: QProcess | None = None

    def expect_drawing(self) -> None:
        """Starts a spare worker, unless there is one."""
        if self.spare is None:
            self.spare = self._start("--with-models")

    def take(self, for_drawing: bool) -> QProcess:
        """Returns a worker that is waiting for a job: the spare, if it suits and is still alive, or a new one."""
        spare = self.spare
        if for_drawing and spare and spare.state() is not QProcess.ProcessState.NotRunning:
            self.spare = None
            return spare
        return self._start()

    def dismiss_spare(self) -> None:
        if spare := self.spare:
            self.spare = None
            spare.kill()
            spare.waitForFinished()
            spare.deleteLater()

    def _start(self, *options: str) -> QProcess:
        process = QProcess(self)
        start_worker(process, "worker", *options)
        return process
