"""Keeping Python's garbage collector, and Qt's watch on imports, from slowing a process's start."""

import builtins
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

# Python's default is far lower. Collections that frequent slow the imports, and stall a drag for a tenth of a second.
ALLOCATIONS_PER_COLLECTION = 50_000
_MODEL_LIBRARIES = ("torch", "scipy.ndimage", "scipy.sparse.csgraph", "skimage.morphology", "skimage.segmentation")


def collect_rarely() -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)


def freeze_loaded_objects() -> None:
    """Keeps the collector from ever looking at the objects that exist now, most of which are libraries'."""
    gc.freeze()


@contextmanager
def loading_for_good() -> Iterator[None]:
    """Switches the collector off while things are made that last as long as the process, and then freezes them."""
    gc.disable()
    try:
        yield
    finally:
        freeze_loaded_objects()
        gc.enable()


def import_model_libraries() -> None:
    """Imports the large libraries that models need."""
    if "torch" in sys.modules:
        return
    with loading_for_good():
        for name in _MODEL_LIBRARIES:
            import_module(name)


def remove_qt_import_hook() -> None:
    """Puts back Python's own `__import__`, which PySide replaces as it loads.

    PySide's reads the source of every module that is imported, for the sake of `from __feature__ import`.
    MeiboDesk has no use for that.
    """
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
