"""Preparing training batches in other processes, while a GPU works on the one before.

Threads would not do: a step is thousands of short calls, and after each it would wait for Python's lock.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from numpy.random import Generator
from torch import nn
from torch.utils.data import DataLoader, Dataset

from meibodesk.arrays import Array
from meibodesk.models.core import distributed
from meibodesk.models.core.processes import START_METHOD, use_one_core

Batch = TypeVar("Batch")
# Makes a random batch of the given size, as arrays. It is sent to other processes, and so must hold no network.
Prepare = Callable[[Generator, int], Batch]

MAX_PROCESSES = 6  # each loads torch, which takes about 0.3 GB
BATCHES_AHEAD_PER_PROCESS = 4  # evens out batches that take longer than others


class Feed(nn.Module, Generic[Batch]):
    """A recipe's source of batches. It is a module only so that the trainer finds it, even within a plugin's recipe.

    With no `process_count`, each batch is prepared when it is asked for.
    """

    def __init__(self, prepare: Prepare[Batch]) -> None:
        super().__init__()
        self.prepare = prepare
        self.process_count = 0
        self._batches: Iterator[Batch] | None = None
        self._batch_size = 0

    def take(self, rng: Generator, batch_size: int) -> Batch:
        if self.process_count == 0:
            return self.prepare(rng, batch_size)
        if self._batches is None or batch_size != self._batch_size:
            self._batch_size = batch_size
            self._batches = self._start(_Batches(self.prepare, batch_size, seed=int(rng.integers(2**63))))
        return next(self._batches)

    def _start(self, batches: "_Batches[Batch]") -> Iterator[Batch]:
        loader = DataLoader(
            batches,
            batch_size=None,
            sampler=count(),
            prefetch_factor=BATCHES_AHEAD_PER_PROCESS,
            num_workers=self.process_count,
            collate_fn=_unchanged,  # as tensors they would need shared memory, which containers have little of
            worker_init_fn=use_one_core,
            multiprocessing_context=START_METHOD,
        )
        return _received_ahead(iter(loader))

    def stop(self) -> None:
        """Ends the processes, as a loader does once nothing refers to it."""
        self._batches = None
        self.process_count = 0


@dataclass(frozen=True)
class _Batches(Dataset[Batch]):
    """An endless series of batches. Each depends on its number alone, and not on the process that makes it."""

    prepare: Prepare[Batch]
    batch_size: int
    seed: int

    def __getitem__(self, number: int) -> Batch:
        return self.prepare(np.random.default_rng([self.seed, number]), self.batch_size)


def _received_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Yields the batches, each of which a thread takes from its pipe meanwhile. For megabytes, that takes a while."""
    with ThreadPoolExecutor(1) as receiver:
        coming = receiver.submit(next, batches)
        while True:
            batch = coming.result()
            coming = receiver.submit(next, batches)
            yield batch


def _unchanged(batch: Batch) -> Batch:
    return batch


@contextmanager
def feeding_ahead(recipe: nn.Module) -> Iterator[None]:
    """Has a recipe's feeds work ahead on this process's share of the cores, for the length of the block."""
    feeds = [module for module in recipe.modules() if isinstance(module, Feed)]
    own_cores = (os.cpu_count() or 1) // distributed.world_size()
    for feed in feeds:
        feed.process_count = max(1, min(own_cores, MAX_PROCESSES))
    try:
        yield
    finally:
        for feed in feeds:
            feed.stop()


def stacked(examples: Sequence[Sequence[Array]]) -> list[Array]:
    """Stacks examples such as (picture, target) into one array for each part, with the examples along axis 0."""
    return [np.stack(part) for part in zip(*examples, strict=True)]


def random_record(paths: Sequence[Path], rng: Generator) -> Array:
    """Reads a random record of a random file of them. No file stays open, as macOS allows a process only 256."""
    records = np.load(paths[int(rng.integers(len(paths)))], mmap_mode="r")
    (record,) = records[rng.integers(len(records), size=1)]  # a copy, where a plain index would give a view of the file
    return np.asarray(record)
