"""The window's side of a process that keeps a model loaded, and answers requests in order."""

from PySide6.QtCore import QObject, QProcess, Signal

from meibodesk.gui.core.workers import device_news, start_worker
from meibodesk.progress import DeviceInUse
from meibodesk.workflows.jobs.messages import Message, from_line, to_line


class ResidentWorker(QObject):
    """Starts, talks to and stops a `workflows.jobs.resident` process, and never waits for an answer."""

    received = Signal(object)  # with each message from the process
    died = Signal()  # the process has ended, and no receiver of its last messages has stopped it

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._process: QProcess | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def start(self, *arguments: str) -> None:
        """Starts the process. Requests may be sent at once, and wait until it has loaded."""
        self._process = QProcess(self)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        self._process.readyReadStandardOutput.connect(self._read_messages)
        self._process.finished.connect(self._on_exit)
        start_worker(self._process, "resident", *arguments)

    def send(self, request: Message) -> None:
        assert self._process is not None
        self._process.write(to_line(request))

    def stop(self) -> None:
        """Ends the process, if there is one. Nothing more is received from it."""
        process = self._process
        self._process = None
        if process:
            process.blockSignals(True)  # its end is intended, and must not be reported as a failure
            process.kill()
            process.waitForFinished()
            process.deleteLater()

    def _read_messages(self) -> None:
        """Passes on each line that the process has sent. A receiver may stop the process."""
        while self._process and self._process.canReadLine():
            message = from_line(bytes(self._process.readLine().data()))
            receiver = device_news() if isinstance(message, DeviceInUse) else self
            receiver.received.emit(message)

    def _on_exit(self) -> None:
        ended_process = self._process
        self._read_messages()
        if self._process is ended_process:
            self.stop()
            self.died.emit()
