"""Failures that are put before a user."""

import errno
import os
import sys
from pathlib import Path

from meibodesk.paths import as_shown, is_too_long_for_windows

IN_USE = "the file is open in another program, such as Excel, or is protected; close it there and try again"
TOO_LONG = "the path is too long for this system; use a shorter name, or a folder that lies less deep"


class MeiboDeskError(Exception):
    """A failure that was foreseen. Its message is one line in the user's words."""


class FileError(MeiboDeskError):
    """A failure with one file or folder. The message is the path and then `cause`, which is made one line."""

    def __init__(self, path: Path, cause: object) -> None:
        self.path = path
        self.cause = " ".join(str(cause).split())
        super().__init__(f"{as_shown(path)}: {self.cause}")


# The errors that are shown to the user as they are. Any other is a fault of MeiboDesk's own, and is logged.
EXPECTED_ERRORS = (MeiboDeskError, OSError)


def describe(error: Exception) -> str:
    """Returns an error's message. One from the operating system is given without its number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{as_shown(error.filename)}: {cause_of(error)}" if error.filename else error.strerror
    return str(error)


def cause_of(error: OSError) -> str:
    """Returns why a file could not be used, without its name. Where Windows' own words mislead, these are plainer."""
    if error.errno == errno.ENAMETOOLONG:
        return TOO_LONG
    if sys.platform == "win32" and error.filename:
        path = str(error.filename)
        if isinstance(error, PermissionError) and os.path.isfile(path):  # noqa: PTH113  It never raises.
            return IN_USE
        if isinstance(error, FileNotFoundError) and is_too_long_for_windows(path):
            return TOO_LONG
    return error.strerror or str(error)
