"""Drawing and measuring many picture files as fast as the computer allows. Importing this imports torch."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import psutil
import torch

from meibodesk.errors import FileError
from meibodesk.files import digest, readable_name
from meibodesk.formats.mask_layout import mask_files
from meibodesk.formats.pictures.images import read_picture
from meibodesk.lids.geometry.raster import Size
from meibodesk.models.core.devices import CPU
from meibodesk.models.core.processes import shared_with_helpers
from meibodesk.progress import Failure
from meibodesk.starting import collect_rarely, freeze_loaded_objects
from meibodesk.workflows.lids.drawing import Drawer
from meibodesk.workflows.lids.loose_lids import begin_analysis
from meibodesk.workflows.lids.prefetch import prefetch
from meibodesk.workflows.lids.results import LidResult
from meibodesk.workflows.plugins.registry import PluginError, registry

PICTURES_PER_HELPER = 100  # fewer would not pay for the seconds that a helping process takes to start
BYTES_PER_HELPER = 10**9  # of free memory, which is about twice what one takes


class Order(NamedTuple):
    """A picture to analyse, with the `white` to read it by and the scale that the user gave, if any."""

    path: Path
    white: float | None
    mm_per_pixel: float | None


class Analysed(NamedTuple):
    """A picture whose lids are ready to be written. `masks` has the content of each lid's mask files."""

    path: Path
    digest: str
    notes: Sequence[str]
    results: list[LidResult]
    masks: list[dict[str, bytes]]


Outcome = Analysed | Failure
# Draws the outlines, and returns a call that does the rest. That one calls no plugin, so any thread may make it.
_Outlining = Callable[[], Callable[[], Analysed]]


def analyse_each(orders: Sequence[Order], drawer: Drawer, model: Path | None) -> Generator[Outcome, None, None]:
    """Yields the outcome of each order, in turn. `model` is what the drawer was loaded with."""
    helper_count = _helper_count(drawer, len(orders))
    if helper_count < 1:
        return _on_threads(orders, drawer)
    return _on_processes(orders, drawer, model, helper_count)


def _helper_count(drawer: Drawer, picture_count: int) -> int:
    # A helper would load a plugin's pre-drawer a second time, and report a plugin's faults again.
    if drawer.lids.device != CPU or not drawer.uses_own_pre_drawer or registry().faults:
        return 0
    room = psutil.virtual_memory().available // BYTES_PER_HELPER
    return min(torch.get_num_threads() - 1, picture_count // PICTURES_PER_HELPER, room)


def _on_threads(orders: Sequence[Order], drawer: Drawer) -> Generator[Outcome, None, None]:
    """Outlines one picture, while other threads run the networks on the next and make the one before ready.

    Outlining holds Python's lock, and so sets the pace however many cores there are.
    """
    waiting: deque[Future[Analysed] | Failure] = deque()
    begun = prefetch(partial(_begin, drawer), orders, drawer.lids.device)
    with ThreadPoolExecutor(1) as helper, closing(begun):
        for order, outline in zip(orders, begun, strict=True):
            outlined = _outlined(order, outline)
            waiting.append(outlined if isinstance(outlined, Failure) else helper.submit(outlined))
            if len(waiting) > 1:
                yield _outcome_of(waiting.popleft())
        yield from map(_outcome_of, waiting)


def _outcome_of(waiting: Future[Analysed] | Failure) -> Outcome:
    return waiting if isinstance(waiting, Failure) else waiting.result()


def _on_processes(
    orders: Sequence[Order], drawer: Drawer, model: Path | None, helper_count: int
) -> Generator[Outcome, None, None]:
    """Has this process and each helper analyse whole pictures, each on its own share of the cores."""
    thread_count = torch.get_num_threads()
    opencv_thread_count = cv2.getNumThreads()
    torch.set_num_threads(thread_count - helper_count)
    cv2.setNumThreads(1)
    try:
        work = partial(_analyse, drawer)
        helpers_work = partial(_analyse_in_helper, model)
        yield from shared_with_helpers(work, helpers_work, orders, helper_count, partial(_warm_up, model))
    finally:
        torch.set_num_threads(thread_count)
        cv2.setNumThreads(opencv_thread_count)


@cache
def _helpers_drawer(model: Path | None) -> Drawer:
    torch.set_num_threads(1)
    collect_rarely()
    drawer = Drawer.load("cpu", model)
    freeze_loaded_objects()
    return drawer


def _warm_up(model: Path | None) -> None:
    _helpers_drawer(model)


def _analyse_in_helper(model: Path | None, order: Order) -> Outcome:
    return _analyse(_helpers_drawer(model), order)


def _analyse(drawer: Drawer, order: Order) -> Outcome:
    outlined = _outlined(order, lambda: _begin(drawer, order)())
    return outlined if isinstance(outlined, Failure) else outlined()


def _outlined(order: Order, outline: _Outlining) -> Callable[[], Analysed] | Failure:
    try:
        return outline()
    except FileError as error:
        return Failure(str(error))
    except PluginError as error:
        return Failure(f"{order.path}: {error}")


def _begin(drawer: Drawer, order: Order) -> _Outlining:
    """Reads a picture, and runs the networks on it."""
    picture = read_picture(order.path, order.white)
    finish_analysis = begin_analysis(picture, readable_name(order.path), drawer, order.mm_per_pixel)

    def make_ready(results: list[LidResult]) -> Analysed:
        for result in results:
            _ = result.faults, result.suggestion, result.thirds  # each is cached
        masks = [mask_files(result.annotation, Size(*picture.pixels.shape)) for result in results]
        return Analysed(order.path, digest(order.path), picture.notes, results, masks)

    return lambda: partial(make_ready, finish_analysis())
