"""Keeping Python's garbage collector from slowing a process's start."""

import gc
import sys
from importlib import import_module

# Python's default is far lower. Collections that frequent slow the imports, and stall a drag for a tenth of a second.
ALLOCATIONS_PER_COLLECTION = 50_000
_MODEL_LIBRARIES = ("torch", "scipy.ndimage", "scipy.sparse.csgraph", "skimage.morphology", "skimage.segmentation")


def collect_rarely() -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)


def freeze_loaded_objects() -> None:
    """Keeps the collector from ever looking at the objects that exist now, most of which are libraries'."""
    gc.freeze()


def import_model_libraries() -> None:
    """Imports the large libraries that models need, with the collector switched off."""
    if "torch" in sys.modules:
        return
    gc.disable()
    try:
        for name in _MODEL_LIBRARIES:
            import_module(name)
    finally:
        freeze_loaded_objects()
        gc.enable()
