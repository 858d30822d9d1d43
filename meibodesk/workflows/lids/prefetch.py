"""Running one lid's networks while the lid before it is outlined and measured. Importing this imports torch.

The networks release Python's global lock and geometry holds it, so these two overlap where two whole lids would not.
"""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import torch

from meibodesk.models.core import devices
from meibodesk.models.core.devices import CPU

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKERS = 2  # one would leave a core idle whenever it waited for Python's lock
WORKERS_FOR_GPU = 8  # they mostly wait for it, and the views of those that wait together make one batch


def prefetch(
    begin: Callable[[Item], Callable[[], Result]], items: Sequence[Item], device: torch.device
) -> Generator[Callable[[], Result], None, None]:
    """Yields, for each item in order, a call that returns its result or raises its error.

    `begin` does the first part of an item's work, and returns a call that does the rest. It runs early and on another
    thread, so it must store nothing. Close the generator to stop the threads. `device` is the one that `begin` uses.
    """
    torch_threads = torch.get_num_threads()
    workers = WORKERS if device == CPU else WORKERS_FOR_GPU
    gains_by_threads = torch_threads >= WORKERS if device == CPU else device.type in devices.THREAD_SAFE_DEVICES
    # The first item has every core, as someone is waiting for it. It also imports what two threads would race for.
    unthreaded_count = 1 if gains_by_threads else len(items)
    for item in items[:unthreaded_count]:
        yield partial(_begin_and_finish, begin, item)
    remaining = items[unthreaded_count:]
    if not remaining:
        return

    pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(max(1, torch_threads // workers),))
    try:
        begun: deque[Future[Callable[[], Result]]] = deque()
        for item in remaining:
            begun.append(pool.submit(begin, item))
            if len(begun) > workers + 1:  # one more than they can work on, so that none stands idle
                yield partial(_wait_and_finish, begun.popleft())
        while begun:
            yield partial(_wait_and_finish, begun.popleft())
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(torch_threads)


def _begin_and_finish(begin: Callable[[Item], Callable[[], Result]], item: Item) -> Result:
    finish = begin(item)
    return finish()


def _wait_and_finish(begun: Future[Callable[[], Result]]) -> Result:
    finish = begun.result()
    return finish()
