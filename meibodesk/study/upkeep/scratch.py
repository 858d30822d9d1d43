"""Folders for unfinished files. They hold people's data, so what a killed job leaves is deleted by the next."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from meibodesk.paths import with_room

_PREFIX = ".meibodesk-unfinished-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Gives a new, hidden folder in `parent`, which is deleted at the end. A lock beside it shows that it is in use."""
    parent = with_room(parent)
    parent.mkdir(parents=True, exist_ok=True)
    delete_abandoned(parent)
    folder = parent / f"{_PREFIX}{uuid4().hex[:8]}"
    lock = _lock_of(folder)
    lock.acquire()
    try:
        folder.mkdir()
        yield folder
    finally:
        _delete(folder, lock)


def delete_abandoned(parent: Path) -> None:
    """Deletes the scratch folders in `parent` that no running job holds."""
    for folder in {path.with_suffix("") for path in parent.glob(f"{_PREFIX}*")}:
        lock = _lock_of(folder)
        with suppress(OSError):  # which includes the lock's being held
            lock.acquire()
            _delete(folder, lock)


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), timeout=0, thread_local=False)


def _delete(folder: Path, lock: FileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
