"""Failures that are put before a user."""

from pathlib import Path


class MeiboDeskError(Exception):
    """Its message is one line in the user's words."""


class FileError(MeiboDeskError):
    def __init__(self, path: Path, cause: object) -> None:
        self.cause = " ".join(str(cause).split())
        super().__init__(f"{path}: {self.cause}")


EXPECTED = (MeiboDeskError, OSError)


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
