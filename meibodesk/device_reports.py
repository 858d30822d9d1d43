"""Telling the user which device the models run on, from wherever that is decided. This imports no torch."""

import sys
from collections.abc import Callable

from meibodesk.progress import DeviceInUse

# The device that "auto" stands for, if it is set. The window passes the user's choice to its workers in it.
DEVICE_VARIABLE = "MEIBODESK_DEVICE"
PROCESSOR = "the processor"

device_listeners: list[Callable[[DeviceInUse], object]] = []
_given_warnings: set[str] = set()


def report_device(title: str) -> None:
    for listener in device_listeners:
        listener(DeviceInUse(title))


def report_fallback(warning: str) -> None:
    """Says once why the processor has taken over: to the listeners, and on stderr for commands and notebooks."""
    if warning in _given_warnings:
        return
    _given_warnings.add(warning)
    print(warning, file=sys.stderr)
    for listener in device_listeners:
        listener(DeviceInUse(PROCESSOR, warning))
