"""Spreading work that holds Python's lock over other processes. Importing this does not import torch."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing import get_context, parent_process
from threading import Thread
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

START_METHOD = "spawn"  # the one way that every system has, and that is safe beside a GPU
# The processes give way to the one that drives the GPU, which would otherwise queue for a core at every step.
NICENESS = 10
MAX_JOB_PROCESSES = 16  # each takes up to 0.4 GB
MIN_JOBS_PER_PROCESS = 4  # of a few seconds each; fewer would not pay for a process's start
ITEMS_PER_HELPER = 3  # so that a helper still has work when this process comes back from an item of its own
MAX_WAITING_PER_HELPER = 8  # results that are held in memory behind one that is not ready

Item = TypeVar("Item")
Result = TypeVar("Result")


def use_one_core(_process_number: int = 0) -> None:
    """Sets up a helping process."""
    cv2.setNumThreads(1)
    threadpool_limits(1)  # the idle threads of NumPy's matrix library spin, on the other processes' cores
    if hasattr(os, "nice"):  # Windows has none, and favours a thread that has waited in any case
        os.nice(NICENESS)


def _set_up_for_jobs() -> None:
    use_one_core()
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's processes would otherwise wait for ever once theirs is killed, as a worker is when its study closes."""
    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def helper_pool(count: int) -> ProcessPoolExecutor:
    """Returns a pool of processes that each use one core, and end with this one."""
    return ProcessPoolExecutor(count, get_context(START_METHOD), initializer=_set_up_for_jobs)


def shared_with_helpers(
    work: Callable[[Item], Result],
    helpers_work: Callable[[Item], Result],
    items: Sequence[Item],
    helper_count: int,
    warm_up: Callable[[], None],
) -> Generator[Result, None, None]:
    """Yields each item's result in order: that of `work` in this process, or of `helpers_work` in another.

    The helpers first do `warm_up`, which may take seconds, and nobody waits for them meanwhile. All that they are
    given and return must be fit to pickle.
    """
    pool = helper_pool(helper_count)
    try:
        warming = [pool.submit(warm_up) for _ in range(helper_count)]
        waiting: deque[tuple[Item, Future[Result]]] = deque()

        def next_result() -> Result:
            item, future = waiting.popleft()
            # A helper may be killed, as when memory runs out.
            return work(item) if isinstance(future.exception(), BrokenProcessPool) else future.result()

        def begun(item: Item) -> Future[Result]:
            ready_count = sum(helper.done() and not helper.exception() for helper in warming)
            if sum(not future.done() for _, future in waiting) < ITEMS_PER_HELPER * ready_count:
                with suppress(BrokenProcessPool):
                    return pool.submit(helpers_work, item)
            finished: Future[Result] = Future()
            finished.set_result(work(item))
            return finished

        for item in items:
            waiting.append((item, begun(item)))
            while waiting and (waiting[0][1].done() or len(waiting) > MAX_WAITING_PER_HELPER * helper_count):
                yield next_result()
        while waiting:
            yield next_result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_on_all_cores(jobs: Sequence[Callable[[], None]]) -> Generator[None, None, None]:
    """Runs jobs that can be pickled, and yields once for each. Closing the generator cancels those not yet begun."""
    process_count = min(os.cpu_count() or 1, MAX_JOB_PROCESSES, len(jobs) // MIN_JOBS_PER_PROCESS)
    if process_count < 2:
        for job in jobs:
            yield job()
        return
    pool = helper_pool(process_count)
    try:
        for future in [pool.submit(job) for job in jobs]:
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
