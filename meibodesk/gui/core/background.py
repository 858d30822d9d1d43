"""Work that is too slow for the window's thread and too quick for a worker process."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

Result = TypeVar("Result")
Item = TypeVar("Item")

# How long `run_in_steps` works before it hands over what it has.
STEP_SECONDS = 0.1

# Background work shares one thread, as two threads that first import a library together can break its import.
_SHARED_THREAD = ThreadPoolExecutor(1)


@dataclass(frozen=True)
class _Task:
    """Work that has been submitted, and how to pass its result on once it has one."""

    future: Future[Any]
    deliver: Callable[[], object]


class Background(QObject):
    """Runs functions off the window's thread, and passes on the result of only the latest.

    One with its `own_thread` holds up no other work, and must import nothing.
    """

    _future_done = Signal(object)

    def __init__(self, parent: QObject, *, own_thread: bool = False) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1) if own_thread else _SHARED_THREAD
        self._latest: _Task | None = None
        self._future_done.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._latest is not None

    def run(self, work: Callable[[], Result], then: Callable[[Result], object]) -> None:
        """Starts `work`, and later calls `then` with its result in the window's thread.

        An error in `work` is raised in the window's thread too.
        """
        self.forget()
        future: Future[Result] = self._thread.submit(work)
        self._latest = _Task(future, deliver=lambda: then(future.result()))
        future.add_done_callback(self._future_done.emit)

    def forget(self) -> None:
        """Drops the latest work. If it has begun, it runs to its end and its result is ignored."""
        if task := self._latest:
            self._latest = None
            task.future.cancel()

    def stop(self) -> None:
        """Drops the latest work, and waits until nothing is running."""
        self.forget()
        self._thread.submit(lambda: None).result()  # this runs only after all earlier work

    def _deliver(self, future: object) -> None:
        task = self._latest
        if task and task.future is future:
            self._latest = None
            task.deliver()


def run_in_steps(
    background: Background, work: Iterator[Item], each: Callable[[list[Item]], object], end: Callable[[], object]
) -> None:
    """Runs through a slow iterator in the background, in short steps, so that it shows progress and can be dropped.

    On the window's thread, `each` is given the items of every step, and `end` is called after the last.
    """

    def run_step() -> tuple[list[Item], bool]:
        """Returns the items of one step, and whether the work is finished."""
        items = []
        deadline = time.monotonic() + STEP_SECONDS
        for item in work:
            items.append(item)
            if time.monotonic() > deadline:
                return items, False
        return items, True

    def after_step(result: tuple[list[Item], bool]) -> None:
        items, finished = result
        each(items)
        if finished:
            end()
        else:
            background.run(run_step, after_step)

    background.run(run_step, after_step)
