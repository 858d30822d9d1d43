"""Writing a file so that it is whole or absent, and naming one safely on every system."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from uuid import uuid4

LONGEST_STEM = 200  # bytes; most file systems allow 255 with the suffix
_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write, which takes the place of `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folded(name: str) -> str:
    """Equal for names that Windows or macOS would take for the same file."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


def readable_name(path: Path) -> str:
    """A file's name as text that can be stored, even if its bytes are in no known encoding."""
    return path.name.encode(errors="replace").decode()


def free_stem(wanted: str, taken: Callable[[str], bool]) -> str:
    stem = _FORBIDDEN.sub("_", wanted).encode()[:LONGEST_STEM].decode(errors="ignore") or "_"
    stem = f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem
    return next(free for n in count(1) if not taken(free := stem if n == 1 else f"{stem}-{n}"))
