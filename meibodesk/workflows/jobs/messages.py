"""Requests and events as they pass between the window and a worker process.

A message is one line: the name of its class, a space, and its fields as JSON.
"""

import ctypes
import os
import sys
from functools import cache
from pathlib import Path
from typing import BinaryIO, get_args

from pydantic import TypeAdapter

from meibodesk.progress import Event
from meibodesk.workflows.jobs.requests import Request
from meibodesk.workflows.lids.redrawing.messages import RedrawMessage
from meibodesk.workflows.plugins.clicks import ClickMessage

Message = Event | Request | ClickMessage | RedrawMessage

_CLASS_BY_NAME = {message_class.__name__: message_class for message_class in get_args(Message)}
_WINDOWS_STREAM_BY_DESCRIPTOR = {0: -10, 1: -11}  # STD_INPUT_HANDLE and STD_OUTPUT_HANDLE


@cache
def _adapter(class_name: str) -> TypeAdapter[Message]:
    return TypeAdapter(_CLASS_BY_NAME[class_name])


def to_line(message: Message) -> bytes:
    class_name = type(message).__name__
    return class_name.encode() + b" " + _adapter(class_name).dump_json(message) + b"\n"


def from_line(line: bytes) -> Message:
    """Returns the message in a line that `to_line` wrote."""
    class_name, _, fields = line.partition(b" ")
    return _adapter(class_name.decode()).validate_json(fields)


def reserve_output() -> BinaryIO:
    """Returns this process's standard output as an unbuffered file, for messages alone.

    From then on, whatever a library prints goes to standard error, and cannot land among the messages.
    """
    if sys.stderr is None:  # as under Windows' pythonw.exe, when the window has none to pass on
        sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
    _redirect(sys.stdout.fileno(), to=sys.stderr.fileno())
    return output


def reserve_input() -> BinaryIO:
    """Returns this process's standard input as a file for messages alone, and puts the null device in its place.

    Some libraries, such as SciPy's OpenBLAS, look at standard input as they load. On Windows they then wait for any
    thread that is reading it, which may be for ever. Nor can a plugin or its child process swallow a message.
    """
    messages = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    with Path(os.devnull).open("rb") as nothing:
        _redirect(sys.stdin.fileno(), to=nothing.fileno())
    return messages


def _redirect(standard_descriptor: int, *, to: int) -> None:
    os.dup2(to, standard_descriptor)
    if sys.platform == "win32":
        import msvcrt

        # Windows has its own record of the standard streams, which libraries and child processes go by. `dup2` updates
        # it only in a console program, and the application runs in pythonw.exe.
        stream = _WINDOWS_STREAM_BY_DESCRIPTOR[standard_descriptor]
        ctypes.windll.kernel32.SetStdHandle(stream, ctypes.c_void_p(msvcrt.get_osfhandle(standard_descriptor)))
