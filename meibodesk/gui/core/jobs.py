"""Running jobs in worker processes, one after another, without ever waiting for them."""

import json
import logging
from collections import deque
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QProcess, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from meibodesk.gui.core.workers import Workers, device_news
from meibodesk.gui.widgets.builders import STRETCH, button, label, row, single_shot_timer
from meibodesk.progress import DeviceInUse, Failure, Finished, PluginFault, Produced, Progress
from meibodesk.study.terms import Person
from meibodesk.workflows.jobs.messages import from_line, to_line
from meibodesk.workflows.jobs.requests import AddVisit, Predraw, Request
from meibodesk.workflows.plugins.registry import registry

# How long a cancelled worker has to stop by itself before it is killed.
CANCEL_TIMEOUT_MS = 8000
# The same when a study is being closed, where the window has to wait for it.
CLOSE_TIMEOUT_MS = 1500
WORKER_DIED = "The background work stopped unexpectedly. What it had finished is saved; start it again to go on."


@dataclass
class _Job:
    """A request in the queue. `finished` is its last event, once the worker has sent that."""

    study: Path
    request: Request
    then: Callable[[Finished], object] | None  # what to call if the job runs to its end
    finished: Finished | None = None
    cancelled: bool = False


class Jobs(QObject):
    """A queue of jobs. The first is running, in a process of its own, and the others wait."""

    event_received = Signal(object)  # carries each event of the running job
    busy_changed = Signal(bool)
    person: Person | None = None  # who has the study open, and whose role decides what a job may do
    process: QProcess  # the running job's; it exists only while `busy`

    def __init__(self, parent: QObject, workers: Workers | None = None) -> None:
        super().__init__(parent)
        self._queue: deque[_Job] = deque()
        self.workers = workers or Workers()
        self.workers.setParent(self)
        self._kill_timer = single_shot_timer(self, self._kill, CANCEL_TIMEOUT_MS)

    @property
    def busy(self) -> bool:
        return bool(self._queue)

    def start(self, study: Path, request: Request, then: Callable[[Finished], object] | None = None) -> None:
        """Queues a job on the study in this folder. `then` is called if the job runs to its end."""
        self._queue.append(_Job(study, request, then))
        if len(self._queue) == 1:
            self._launch_first()

    def produce(self, study: Path, request: Request, then: Callable[[Produced], object]) -> None:
        """Queues a job that makes a file or a folder. `then` is called if the job made it."""

        def on_finished(event: Finished) -> None:
            if isinstance(event, Produced):
                then(event)

        self.start(study, request, on_finished)

    def cancel(self) -> None:
        """Asks the running job to stop, and drops those that wait."""
        if not self._queue:
            return
        running = self._queue[0]
        running.cancelled = True
        self._queue = deque([running])
        self.process.closeWriteChannel()  # a worker stops when its input ends
        self._kill_timer.start()

    def stop_now(self) -> None:
        """Cancels every job, and returns once no worker is left.

        Every job saves as it goes, so killing one that is slow to stop loses nothing that is finished.
        """
        self.cancel()
        if self.busy and not self.process.waitForFinished(CLOSE_TIMEOUT_MS):
            self._kill()
            self.process.waitForFinished()
        self.workers.dismiss_spare()

    def _kill(self) -> None:
        self.process.kill()

    def _launch_first(self) -> None:
        """Gives the first job of the queue to a worker, which reads a line for the study and one for the request."""
        job = self._queue[0]
        self.process = self.workers.take(for_drawing=isinstance(job.request, Predraw | AddVisit))
        self.process.readyReadStandardOutput.connect(self._read_events)
        self.process.finished.connect(self._on_worker_exit)
        name_and_role = astuple(self.person) if self.person else None
        study_line = json.dumps([str(job.study), name_and_role]).encode() + b"\n"
        self.process.write(study_line + to_line(job.request))
        self.busy_changed.emit(True)
        self.event_received.emit(Progress("Starting"))

    def _read_events(self) -> None:
        while self.process.canReadLine():
            event = from_line(bytes(self.process.readLine().data()))
            if isinstance(event, PluginFault) and event.message in registry().faults.values():
                continue  # the window has met this fault itself, and has told the user
            if isinstance(event, DeviceInUse):
                device_news().received.emit(event)
            if isinstance(event, Finished):
                self._queue[0].finished = event
            self.event_received.emit(event)

    def _on_worker_exit(self, exit_code: int, status: QProcess.ExitStatus) -> None:
        """Reports a crash, launches the next job, and calls the `then` of the job that has ended."""
        self._read_events()
        self._kill_timer.stop()
        job = self._queue.popleft()
        self.process.deleteLater()

        failed = exit_code != 0 or status is QProcess.ExitStatus.CrashExit
        if failed and not job.cancelled and not job.finished:
            logging.getLogger(__name__).error("The worker ended with %s", exit_code)
            self.event_received.emit(Failure(WORKER_DIED))

        if self._queue:
            self._launch_first()
        else:
            self.busy_changed.emit(False)
        if job.finished and job.then and not job.cancelled:
            job.then(job.finished)
        # This comes last, as `then` may have queued the job that the spare worker is waiting for.
        if not self._queue:
            self.workers.dismiss_spare()


class JobBar(QWidget):
    """The progress of the running job, with a button to stop it. It is hidden while there is none."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._activity = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(150)
        stop = button("Stop", jobs.cancel)
        stop.setObjectName("small")
        self.setLayout(row(STRETCH, self._activity, self._bar, stop))
        self.hide()
        jobs.busy_changed.connect(self.setVisible)
        jobs.event_received.connect(self._show_progress)

    def _show_progress(self, event: object) -> None:
        """Shows an event if it is one of progress. With no total, the bar only shows that something is going on."""
        if not isinstance(event, Progress):
            return
        if event.total:
            self._activity.setText(f"{event.doing} {100 * event.done // event.total}%")
        else:
            self._activity.setText(f"{event.doing}…")
        self._bar.setRange(0, event.total)
        self._bar.setValue(event.done)
