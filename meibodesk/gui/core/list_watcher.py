"""Noticing what other people do to the cases in the list."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from meibodesk.study.cases import list_marks
from meibodesk.study.database import StorageError
from meibodesk.study.folder import Study

LOOK_INTERVAL_MS = 10_000

_Marks = dict[int, tuple[object, ...]]


class ListWatcher(QObject):
    """Looks at all the cases every little while, except while `is_paused` says not to."""

    changed = Signal(object)  # carries the ids of the cases that are new, gone or different
    _looked = Signal(object)

    def __init__(self, parent: QObject, study: Study, is_paused: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._study = study
        self._is_paused = is_paused
        self._marks = self._read() or {}
        self._is_looking = False
        self._thread = ThreadPoolExecutor(1)  # its own, as a server that is gone takes seconds to say so
        self._looked.connect(self._compare, Qt.ConnectionType.QueuedConnection)
        self._timer = QTimer(self, interval=LOOK_INTERVAL_MS)
        self._timer.timeout.connect(self._look)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._thread.shutdown()

    def _look(self) -> None:
        if not self._is_looking and not self._is_paused():
            self._is_looking = True
            self._thread.submit(self._read).add_done_callback(self._looked.emit)

    def _read(self) -> _Marks | None:
        try:
            with self._study.reading() as db:
                return list_marks(db)
        except StorageError:  # the next edit will report it
            return None

    def _compare(self, reading: Future[_Marks | None]) -> None:
        self._is_looking = False
        marks = reading.result()
        if marks is None or self._is_paused() or not self._timer.isActive():
            return
        changed_ids = [each for each in marks.keys() | self._marks.keys() if marks.get(each) != self._marks.get(each)]
        self._marks = marks
        if changed_ids:
            self.changed.emit(changed_ids)
