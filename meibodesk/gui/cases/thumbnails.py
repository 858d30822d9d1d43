"""The pictures of the list and of the contact sheet, which are loaded in the background when they are first wanted."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from itertools import count

from PySide6.QtCore import QObject, QSize, Qt, QThreadPool, Signal
from PySide6.QtGui import QImage

from meibodesk.errors import EXPECTED_ERRORS
from meibodesk.gui.widgets.builders import single_shot_timer
from meibodesk.study.cases import Case
from meibodesk.study.folder import Study
from meibodesk.workflows.cases.thumbnails import drawn_thumbnail, drawn_thumbnail_name, thumbnail, thumbnail_name

MAX_CACHED_BYTES = 100_000_000
# With more requests waiting than this, most have been scrolled past. They are dropped, and the rest are made again.
MAX_WAITING_REQUESTS = 100
# A picture with outlines is stored at one of these sizes, so that its lines stay near one pixel wide on screen.
DRAWN_SIDES_PX = (256, 384, 576, 864)
READY_INTERVAL_MS = 40

_Key = tuple[str, int, int]  # a thumbnail's name, and the width and the height that it is fitted to


class Thumbnails(QObject):
    """A cache of cases' pictures, filled by one background thread, the latest request first.

    Each is fitted to a size in the screen's own pixels. It is None until it has been loaded, and a null image if it
    cannot be read.
    """

    ready = Signal(object)  # carries the ids of the cases whose pictures have been loaded, or None to ask again for all
    _loaded = Signal(int, object, QImage)

    def __init__(self, study: Study, parent: QObject) -> None:
        super().__init__(parent)
        self._study = study
        self._images: OrderedDict[_Key, QImage] = OrderedDict()
        self._cached_bytes = 0
        self._requested: set[_Key] = set()
        self._ready_ids: set[int] = set()
        self._has_dropped = False
        self._priorities = count()
        self._pool = QThreadPool(self, maxThreadCount=1)
        self._ready_timer = single_shot_timer(self, self._announce, READY_INTERVAL_MS)
        self._loaded.connect(self._store)

    @property
    def busy(self) -> bool:
        return bool(self._requested) or self._ready_timer.isActive()

    def bare(self, case: Case, size: QSize) -> QImage | None:
        return self._fitted(case.id, thumbnail_name(case), size, partial(thumbnail, self._study, case))

    def drawn(self, case: Case, size: QSize) -> QImage | None:
        """Returns the picture with the case's outlines or labels."""
        side_px = next((side for side in DRAWN_SIDES_PX if side >= size.width()), DRAWN_SIDES_PX[-1])
        read = partial(drawn_thumbnail, self._study, case, side_px)
        return self._fitted(case.id, drawn_thumbnail_name(case, side_px), size, read)

    def stop(self) -> None:
        """Drops the waiting requests, and returns once the thread has finished with the study."""
        self._pool.clear()
        self._pool.waitForDone()

    def _fitted(self, case_id: int, name: str, size: QSize, read: Callable[[], bytes]) -> QImage | None:
        key = (name, size.width(), size.height())
        if key in self._images:
            self._images.move_to_end(key)
            return self._images[key]
        if key not in self._requested:
            if len(self._requested) > MAX_WAITING_REQUESTS:
                self._pool.clear()
                self._requested.clear()
                self._has_dropped = True
            self._requested.add(key)
            self._pool.start(partial(self._load, case_id, key, size, read), next(self._priorities))
        return None

    def _load(self, case_id: int, key: _Key, size: QSize, read: Callable[[], bytes]) -> None:
        try:
            stored = QImage.fromData(read())
        except EXPECTED_ERRORS:
            stored = QImage()  # opening the case says what is wrong
        if not stored.isNull():
            stored = stored.scaled(size, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
        self._loaded.emit(case_id, key, stored)

    def _store(self, case_id: int, key: _Key, image: QImage) -> None:
        self._ready_ids.add(case_id)
        self._requested.discard(key)
        if key not in self._images:  # it may have been asked for again, after its request was thought dropped
            self._images[key] = image
            self._cached_bytes += image.sizeInBytes()
        while self._cached_bytes > MAX_CACHED_BYTES:
            _, longest_unseen = self._images.popitem(last=False)
            self._cached_bytes -= longest_unseen.sizeInBytes()
        if not self._ready_timer.isActive():
            self._ready_timer.start()

    def _announce(self) -> None:
        self.ready.emit(None if self._has_dropped else self._ready_ids)
        self._ready_ids = set()
        self._has_dropped = False
