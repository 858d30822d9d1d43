"""The window. It runs no model: the worker process does."""

import os
import sys


def has_display() -> bool:
    """Without one, Qt would abort the process."""
    return sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"} & os.environ.keys())
