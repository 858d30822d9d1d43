"""The bar that offers the pictures which have arrived in a watched folder."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog, QFrame

from meibodesk.errors import EXPECTED_ERRORS, FileError, describe
from meibodesk.gui.clinic.arriving.adder import VisitAdder
from meibodesk.gui.core import preferences
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import button, label, row
from meibodesk.gui.widgets.dialogs import ask
from meibodesk.wording import count_of, some_of
from meibodesk.workflows.clinic.arriving.watching import FolderWatch

LOOK_INTERVAL_MS = 1000
ANOTHER_FOLDER = "Watch another folder…"
STOP = "Stop watching"
MAX_NAMES_LENGTH = 120

_Offer = dict[Path, str]  # the pictures on offer, each with its signature


class WatchBar(QFrame):
    """Is hidden until there is something to say. The folder is remembered for this study, on this computer."""

    def __init__(self, desk: Desk, adder: VisitAdder) -> None:
        super().__init__()
        self._desk = desk
        self._adder = adder
        self._setting = f"{desk.study.marker.id}/watched"
        self._ledger = preferences.watch_ledger(desk.study.marker.id)
        self._watch: FolderWatch | None = None
        self._offered: _Offer = {}
        # A folder on a network may take long to answer, and must then hold up no other work.
        self._background = Background(self, own_thread=True)
        self.message = label(wrap=True)
        self._buttons = [button("Say whose they are…", self._add, primary=True), button("Ignore them", self._ignore)]
        self.setObjectName("banner")
        self.setLayout(row(self.message, *self._buttons, margin=6, grow=self.message))
        self.hide()
        timer = QTimer(desk, interval=LOOK_INTERVAL_MS)
        timer.timeout.connect(self._look)
        timer.start()
        desk.closing.connect(self._background.forget)
        if folder := preferences.recall(self._setting):
            self._watch = FolderWatch(Path(folder), self._ledger)

    def choose_folder(self) -> None:
        if self._watch:
            answer = ask(self, f"MeiboDesk watches {self._watch.folder} for new pictures.", ANOTHER_FOLDER, STOP)
            if answer == STOP:
                self.watch(None)
            if answer != ANOTHER_FOLDER:
                return
        if name := QFileDialog.getExistingDirectory(self, "The folder that the device exports to"):
            self.watch(Path(name))

    def watch(self, folder: Path | None) -> None:
        """Watches a folder from now on, or none. What is in it already is not offered."""
        if folder and self._desk.study.folder.resolve().is_relative_to(folder.resolve()):
            raise FileError(folder, "the study is in this folder, so it cannot be watched")
        self._background.forget()
        self._ledger.unlink(missing_ok=True)
        preferences.remember(self._setting, str(folder) if folder else None)
        self._watch = FolderWatch(folder, self._ledger) if folder else None
        self._show({}, "")
        self._desk.status_message.emit(f"Watching {folder} for new pictures." if folder else "No folder is watched.")
        self._look()

    def _look(self) -> None:
        watch = self._watch
        if watch and not self._background.busy:
            self._background.run(lambda: _news_of(watch), lambda news: self._show(*news))

    def _show(self, offered: _Offer, message: str) -> None:
        self._offered = offered
        self.message.setText(message)
        for widget in self._buttons:
            widget.setVisible(bool(offered))
        self.setVisible(bool(message))

    def _add(self) -> None:
        self._adder.ask_whose(list(self._offered), when_added=partial(self._mark_handled, self._offered))

    def _ignore(self) -> None:
        self._mark_handled(self._offered, list(self._offered))

    def _mark_handled(self, offered: _Offer, paths: list[Path]) -> None:
        if self._watch:
            self._background.forget()  # a look that is under way would offer them again
            self._watch.mark_handled(offered[path] for path in paths)
            self._show({}, "")


def _news_of(watch: FolderWatch) -> tuple[_Offer, str]:
    """Looks into the folder. Returns the pictures to offer, and what to say of them or of the folder."""
    try:
        ready = watch.look(time.monotonic())
    except EXPECTED_ERRORS as error:
        return {}, describe(error)
    batch = watch.first_batch(ready)
    sentences = []
    if batch:
        names = some_of([path.name for path in batch])[:MAX_NAMES_LENGTH]
        sentences.append(f"{count_of(len(batch), 'new picture')}: {names}.")
    if lost := [path.name for path in watch.overwritten]:
        sentences.append(f"The device wrote over {some_of(lost)} before anyone had said whose that was.")
    if later_count := len(ready) - len(batch):
        sentences.append(f"{later_count} more will follow.")
    if unfinished_count := watch.new_count - len(ready):
        sentences.append(f"The device is still writing {count_of(unfinished_count, 'picture')}.")
    return watch.signatures_of(batch), " ".join(sentences)
