"""Writing edits to the study, and holding on to those that cannot be written yet."""

import threading
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from meibodesk.errors import FileError, describe
from meibodesk.formats.json_files import read_json
from meibodesk.study.database import BusyError, RefusedError, StorageError
from meibodesk.study.folder import Study
from meibodesk.study.heads import Head
from meibodesk.workflows.cases.saving.saves import Save, store
from meibodesk.workflows.cases.saving.spool import Spool, delete_file

# How long a save waits for someone else to finish with the database. After that it waits in the outbox instead.
PATIENCE_SECONDS = 0.25


@dataclass(eq=False)
class HeldSave:
    """A save that has not reached the study. `path` is its file, or None if that could not be written.

    With a `refusal`, it is *stuck*: trying again will not help, and a person has to say what becomes of it.
    """

    save: Save
    path: Path | None
    refusal: str = ""


class Outbox:
    """The saves that have not reached the study, in the order in which they were made.

    `last_error` is why the last write failed, where the fault may pass. `damaged_files` do not hold a save any more.
    They are left where they are, for the user to be told of.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self.spool = Spool(study)
        self.held: list[HeldSave] = []
        self.last_error: StorageError | None = None
        self.damaged_files: list[Path] = []
        self._retry_lock = threading.Lock()
        for file in self.spool.files():
            try:
                save = read_json(file.path, Save)
            except FileError:
                self.damaged_files.append(file.path)
                continue
            refusal = ""
            if file.other_folder:
                refusal = f"the edit was made in {file.other_folder}, and this study may be only a copy of that"
            self.held.append(HeldSave(save, file.path, refusal))

    @property
    def waiting(self) -> int:
        """The number of saves that will be written as soon as the study can be."""
        return len(self.held) - len(self.stuck)

    @property
    def stuck(self) -> list[HeldSave]:
        return [held for held in self.held if held.refusal]

    @property
    def is_only_busy(self) -> bool:
        """Whether nothing is wrong, but that someone else is using the database."""
        return isinstance(self.last_error, BusyError)

    @property
    def is_spooled(self) -> bool:
        """Whether every save is in a file too, and not only in memory."""
        return all(held.path for held in self.held)

    def send(self, save: Save) -> list[Head] | None:
        """Writes a save to the study, and returns its rivals. Returns None if it is held instead."""
        refusal = ""
        if not self.waiting:  # a save must not overtake earlier ones
            try:
                return self._write(save)
            except RefusedError as error:
                refusal = describe(error)
            except StorageError as error:
                self.last_error = error
            except Exception as error:  # a fault of MeiboDesk's own must not lose the edit
                self.held.append(HeldSave(save, self.spool.write(save), _unexpected(error)))
                raise
        self.held.append(HeldSave(save, self.spool.write(save), refusal))
        return None

    def retry(self) -> None:
        """Writes the waiting saves in order, until one meets a fault that may pass. It may run in another thread."""
        with self._retry_lock:
            while held := next((held for held in self.held if not held.refusal), None):
                if not self._try(held):
                    return

    def keep(self, saves: Collection[HeldSave]) -> None:
        """Tries at a person's wish to store these saves, stuck or not. Other versions of their cases stay in view."""
        with self._retry_lock:
            for held in saves:
                if held in self.held:
                    held.refusal = ""
                    if not self._try(held, insists=True):
                        return

    def discard(self, saves: Collection[HeldSave]) -> None:
        with self._retry_lock:
            for held in saves:
                if held in self.held:
                    self._forget(held)

    def _try(self, held: HeldSave, *, insists: bool = False) -> bool:
        """Writes a save, or marks it as stuck. Returns False if it has to wait."""
        try:
            self._write(held.save, insists=insists)
        except RefusedError as error:
            held.refusal = describe(error)
        except StorageError as error:
            self.last_error = error
            return False
        except Exception as error:
            held.refusal = _unexpected(error)
            raise
        else:
            self._forget(held)
        return True

    def _write(self, save: Save, *, insists: bool = False) -> list[Head] | None:
        with self._study.writing(PATIENCE_SECONDS) as db:
            return store(db, save, insists=insists)

    def _forget(self, held: HeldSave) -> None:
        if held.path:
            delete_file(held.path)
        self.held.remove(held)


def _unexpected(error: Exception) -> str:
    return f"MeiboDesk met an unexpected {type(error).__name__} while saving it"
