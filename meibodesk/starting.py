"""Keeping Python's collector of garbage from slowing a process's start."""

import gc
import sys
from importlib import import_module

RARE_COLLECTIONS = 50_000  # frequent ones slow the imports, and stall a drag for a tenth of a second
_FOR_MODELS = ("torch", "scipy.ndimage", "scipy.sparse.csgraph", "skimage.morphology", "skimage.segmentation")


def collect_rarely() -> None:
    gc.set_threshold(RARE_COLLECTIONS)


def import_model_libraries() -> None:
    """Their objects last as long as the process, so the collector need never look at them."""
    if "torch" not in sys.modules:
        gc.disable()
        try:
            for name in _FOR_MODELS:
                import_module(name)
        finally:
            gc.freeze()
            gc.enable()
