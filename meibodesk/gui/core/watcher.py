"""Noticing what other people do to the open case."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication

from meibodesk.study.case_view import CaseView, read_view
from meibodesk.study.cases import CaseGoneError
from meibodesk.study.database import StorageError
from meibodesk.workflows.cases.editing import CaseEditor

LOOK_INTERVAL_MS = 1500


class Watcher(QObject):
    """Looks at the open case in the study every little while. `open_editor` returns the editor to watch."""

    outdated = Signal()  # the editor no longer shows the case as it is
    _looked = Signal(object, object)

    def __init__(self, parent: QObject, open_editor: Callable[[], CaseEditor[Any] | None]) -> None:
        super().__init__(parent)
        self._open_editor = open_editor
        self._thread = ThreadPoolExecutor(1)  # its own, as a server that is gone takes seconds to say so
        self._is_looking = False
        self._looked.connect(self._compare, Qt.ConnectionType.QueuedConnection)
        self._timer = QTimer(self, interval=LOOK_INTERVAL_MS)
        self._timer.timeout.connect(self._look)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._thread.shutdown()

    def _look(self) -> None:
        editor = self._open_editor()
        if editor is None or self._is_looking:
            return
        self._is_looking = True
        shown = editor.view
        reading = self._thread.submit(_is_outdated, editor, shown)
        reading.add_done_callback(lambda _: self._looked.emit(shown, reading))

    def _compare(self, shown: CaseView, reading: Future[bool]) -> None:
        self._is_looking = False
        editor = self._open_editor()
        if not self._timer.isActive() or editor is None or editor.view is not shown:
            return
        # A drag must not lose its outlines, and a dialog's decision must be about what was seen before it opened.
        is_in_use = QApplication.mouseButtons() != Qt.MouseButton.NoButton or QApplication.activeModalWidget()
        if reading.result() and not is_in_use:
            self.outdated.emit()


def _is_outdated(editor: CaseEditor[Any], shown: CaseView) -> bool:
    try:
        with editor.study.reading() as db:
            return not read_view(db, shown.case.id, editor.person).looks_the_same(shown)
    except CaseGoneError:
        return True
    except StorageError:  # the next edit will report it
        return False
