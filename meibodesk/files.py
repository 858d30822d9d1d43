"""Writing a file so that it is whole or absent, and naming one safely on every system."""

import hashlib
import os
import re
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from meibodesk.errors import FileError
from meibodesk.paths import is_windows_device, with_room

MAX_STEM_BYTES = 200  # most file systems allow 255 with the suffix
# What Windows forbids in a name, and the leading dot that hides a file elsewhere.
_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.')
# Windows moves no file that is open. Virus scanners and sync programs open each new one, but only for a moment.
MOVE_ATTEMPTS = 20 if sys.platform == "win32" else 1
SECONDS_BETWEEN_MOVES = 0.05


@contextmanager
def replacing(path: Path, within: Path | None = None) -> Iterator[Path]:
    """Gives a temporary path to write to. That file takes the place of `path` if the block ends without an error.

    Missing folders are made, but never `within` or one above it: someone has renamed or moved that one.
    """
    _make_parents(path, within)
    temporary = with_room(path.parent) / f".{uuid4().hex}{path.suffix}"
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written)  # Without this, a power cut could leave an empty file under the final name.
        move_into_place(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _make_parents(path: Path, within: Path | None) -> None:
    if within is None:
        path.parent.mkdir(parents=True, exist_ok=True)
        return
    folder = within
    for name in path.parent.relative_to(within).parts:
        folder = folder / name
        folder.mkdir(exist_ok=True)


def move_into_place(temporary: Path, path: Path) -> None:
    """Gives a file or folder its final name, in place of any file of that name. An error names `path`."""
    for attempt in range(1, MOVE_ATTEMPTS + 1):
        try:
            temporary.replace(path)
            return
        except OSError as error:
            if not isinstance(error, PermissionError) or attempt == MOVE_ATTEMPTS:
                error.filename = str(path)
                raise
        time.sleep(SECONDS_BETWEEN_MOVES)


def require_closed(path: Path) -> None:
    """Raises `OSError` if Windows keeps a file from being changed, as it does one that is open in Excel.

    A job calls this before it begins, so that it does not fail at its end.
    """
    if sys.platform == "win32" and path.is_file():
        path.open("rb+").close()


def write_whole(path: Path, content: bytes, within: Path | None = None) -> None:
    """Writes a file so that no reader ever sees a part of it. Its folders are made as `replacing` makes them."""
    with replacing(path, within) as temporary:
        temporary.write_bytes(content)


def digest(path: Path) -> str:
    """Returns the SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folded(name: str) -> str:
    """Returns a form of a name that is equal for names that Windows or macOS would take for the same file."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def readable_name(path: Path) -> str:
    """Returns a file's name as text that can be stored, even if its bytes are in no known encoding."""
    return path.name.encode(errors="replace").decode()


def safe_stem(wanted: str) -> str:
    """Returns the nearest stem to `wanted` that is a valid file name on Windows, macOS and Linux."""
    allowed = _FORBIDDEN.sub("_", wanted)
    stem = allowed.encode()[:MAX_STEM_BYTES].decode(errors="ignore")  # the cut may fall inside a character
    if not stem or is_windows_device(stem):
        return f"_{stem}"
    return stem


def safe_folder_name(wanted: str) -> str:
    """Returns a safe stem that needs no suffix after it. Windows would drop a dot or a space from its end."""
    return re.sub(r"[. ]$", "_", safe_stem(wanted))


def make_folder(folder: Path) -> None:
    """Creates a folder that the user has named, with its parents, unless it exists.

    On Windows it refuses a name that Windows would take for a device's or would change, and names one that works.
    """
    if sys.platform == "win32":
        for name in folder.relative_to(folder.anchor).parts:
            is_changed = name.endswith((".", " ")) and name != ".."
            if is_changed or is_windows_device(name):
                raise FileError(folder, f"Windows cannot name a folder '{name}'; '{safe_folder_name(name)}' would do")
    with_room(folder).mkdir(parents=True, exist_ok=True)


def free_stem(wanted: str, taken: Callable[[str], bool]) -> str:
    """Returns the safe form of `wanted` or, if that is taken, the first free one of `wanted-2`, `wanted-3`, …"""
    stem = safe_stem(wanted)
    candidate = stem
    number = 1
    while taken(candidate):
        number += 1
        candidate = f"{stem}-{number}"
    return candidate


def natural_order(text: str) -> list[tuple[str, int]]:
    """Returns a sort key that ignores letter case and compares numbers by value, so lid2 comes before lid10."""
    pieces = re.findall(r"(\D*)(\d{0,30})", text.casefold())
    return [(words, int(digits or 0)) for words, digits in pieces]
