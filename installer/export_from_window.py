"""Opens MeiboDesk's window on a study, and exports as a user does: with Ctrl+E and then Enter. check.py runs it."""

import sys
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from meibodesk import error_log
from meibodesk.gui.shell.application import make_window
from meibodesk.progress import Failure

DIALOG_POLL_MS = 100
ACTIVATION_TIMEOUT_MS = 60_000


def confirm_any_dialog() -> None:
    if dialog := QApplication.activeModalWidget():
        QTest.keyClick(dialog, Qt.Key.Key_Return)


def main(study: Path) -> None:
    window = make_window()
    error_log.watch(error_log.record)
    events: list[object] = []
    window.jobs.event_received.connect(events.append)
    window.show()
    window.studies.open_study(study)
    window.activateWindow()
    if not QTest.qWaitForWindowActive(window, ACTIVATION_TIMEOUT_MS):
        sys.exit("the window did not get the keyboard")

    # A dialog runs its own event loop, from which only a timer can call back.
    timer = QTimer(interval=DIALOG_POLL_MS)
    timer.timeout.connect(confirm_any_dialog)
    timer.start()
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    timer.stop()
    if not window.jobs.busy:
        sys.exit("Ctrl+E started no export")

    while window.jobs.busy:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    window.close()
    if failures := [event.message for event in events if isinstance(event, Failure)]:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
