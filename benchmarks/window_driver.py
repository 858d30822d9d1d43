"""Opens the real window, works it with the mouse, and times its answers, for the benchmarks that need a display."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QEventLoop, QPointF, Qt, QTimer, SignalInstance
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from benchmarks.common import run_as_installed
from meibodesk.gui.shell.application import make_window
from meibodesk.gui.shell.main_window import MainWindow


class DragTimes(NamedTuple):
    """How long the window took to show each move of a drag, and to deal with the button's release."""

    frames_ms: list[float]
    release_ms: float


def use_own_settings(folder: Path) -> None:
    """Has this process and its children keep their settings in the folder, and run as an installed MeiboDesk does."""
    run_as_installed()
    for variable in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        os.environ[variable] = str(folder)


def open_window(study_folder: Path) -> MainWindow:
    """Shows the window at the size of a full HD screen, with the study open."""
    window = make_window()
    window.resize(1920, 1080)
    window.show()
    window.studies.open_study(study_folder)
    return window


def pause(milliseconds: int) -> None:
    """Lets the window run for a while. `QTest.qWait` would hold up Python's other threads."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(is_done: Callable[[], object]) -> None:
    while not is_done():
        pause(5)


def timed(action: Callable[..., object], *arguments: object, until: SignalInstance | None = None) -> float:
    """Calls `action`, and returns the milliseconds until its effect is on screen and any signal `until` has come."""
    loop = QEventLoop()
    is_waiting = until is not None

    def stop_waiting() -> None:
        nonlocal is_waiting
        is_waiting = False
        loop.quit()

    started = time.perf_counter()
    if until is not None:
        until.connect(stop_waiting, Qt.ConnectionType.SingleShotConnection)
    action(*arguments)
    if is_waiting:  # the signal may have come during the action
        loop.exec()
    # The second pass handles the events that the first one posted, such as a repaint.
    QApplication.processEvents()
    QApplication.processEvents()
    return 1000 * (time.perf_counter() - started)


def timed_drag(
    canvas: QWidget,
    points: Iterable[QPointF],
    button: Qt.MouseButton = Qt.MouseButton.LeftButton,
    until: SignalInstance | None = None,
) -> DragTimes:
    """Drags the mouse through points of the canvas. The release is timed until any signal `until` has come."""
    window = canvas.window()
    handle = window.windowHandle()
    positions = [canvas.mapTo(window, point).toPoint() for point in points]
    no_keys = Qt.KeyboardModifier.NoModifier

    QTest.mousePress(handle, button, no_keys, positions[0])
    frames_ms = [timed(QTest.mouseMove, handle, position) for position in positions[1:]]
    release_ms = timed(QTest.mouseRelease, handle, button, no_keys, positions[-1], until=until)
    return DragTimes(frames_ms, release_ms)
