"""Trying again, off the window's thread, to save the edits that wait in the outbox."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, Signal

from meibodesk.gui.widgets.builders import single_shot_timer
from meibodesk.workflows.cases.outbox import Outbox

RETRY_INTERVAL_MS = 400
# Edits that wait only because someone else is saving are not worth a warning before this time has passed.
ORDINARY_WAIT_SECONDS = 5


class Saver(QObject):
    """Empties an outbox as soon as its study can be written."""

    changed = Signal()  # the edits that are held may have changed
    caught_up = Signal()  # no edit waits any more

    def __init__(self, parent: QObject, outbox: Outbox) -> None:
        super().__init__(parent)
        self.outbox = outbox
        self._thread = ThreadPoolExecutor(1)
        self._last_retry: Future[None] | None = None
        self._timer = single_shot_timer(self, self._retry, RETRY_INTERVAL_MS)
        self._waiting_since = 0.0

    @property
    def is_in_trouble(self) -> bool:
        """Whether edits wait, and not just for a moment."""
        is_ordinary = self.outbox.is_only_busy and time.monotonic() - self._waiting_since < ORDINARY_WAIT_SECONDS
        return bool(self.outbox.waiting) and not is_ordinary

    def watch(self) -> None:
        """Starts retrying if edits wait. Call it after anything that may have added one."""
        if self.outbox.waiting and not self._timer.isActive():
            self._waiting_since = time.monotonic()
            self._timer.start(0)
        self.changed.emit()

    def stop(self) -> None:
        self._timer.stop()
        self._thread.shutdown()

    def _retry(self) -> None:
        if self.outbox.waiting:
            self._timer.start(RETRY_INTERVAL_MS)
            self._start_retry()
        else:
            self.caught_up.emit()
        self.changed.emit()

    def _start_retry(self) -> None:
        """Retries in a thread, as a server that is gone takes seconds to say so. One retry runs at a time."""
        previous = self._last_retry
        if previous and not previous.done():
            return
        self._last_retry = self._thread.submit(self.outbox.retry)
        if previous:
            previous.result()  # raises here any unexpected error that the thread met
