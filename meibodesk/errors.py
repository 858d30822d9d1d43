"""Failures that are put before a user."""

from pathlib import Path


class MeiboDeskError(Exception):
    """A failure that was foreseen. Its message is one line in the user's words."""


class FileError(MeiboDeskError):
    """A failure with one file or folder. The message is the path and then `cause`, which is made one line."""

    def __init__(self, path: Path, cause: object) -> None:
        self.path = path
        self.cause = " ".join(str(cause).split())
        super().__init__(f"{path}: {self.cause}")


# The errors that are shown to the user as they are. Any other is a fault of MeiboDesk's own, and is logged.
EXPECTED_ERRORS = (MeiboDeskError, OSError)


def describe(error: Exception) -> str:
    """Returns an error's message. One from the operating system is given without its number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
