"""Measuring the open lid again after every edit."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.widgets.builders import single_shot_timer
from meibodesk.lids.geometry.raster import Outline
from meibodesk.lids.measuring.measurements import LidMeasures, measure
from meibodesk.workflows.lids.editing import LidEditor
from meibodesk.workflows.lids.results import LidResult

# Within both of these limits, a lid is measured in the window's own thread.
MAX_NEW_GLANDS_MEASURED_AT_ONCE = 8
MAX_PIXELS_MEASURED_AT_ONCE = 3_000_000
# A delay this short only lets the canvas be painted first.
BACKGROUND_DELAY_MS = 1
# Suggesting a grade takes as long as all the measuring, so it waits until the measurements are on screen.
SUGGESTION_DELAY_MS = 50


class LidMeasurer(QObject):
    """Keeps `result` up to date with the desk's open lid. It is None with no lid, and while one is being measured.

    The figures of a gland are cached by its outline, so most edits need very little new work. Those are measured at
    once, which lets the outlines and the figures be painted together. A lid that has just been opened, whose glands
    are all new, is measured in the background.
    """

    measured = Signal()
    suggested = Signal(object)  # carries the model's `Suggestion` of a grade for `result`, or None if it has none

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)  # so that closing the desk stops the timer and the background work
        self.result: LidResult | None = None
        self._desk = desk
        self._measured_outlines: set[Outline] = set()
        self._background = Background(self)
        self._background_timer = single_shot_timer(self, self._measure_in_background, BACKGROUND_DELAY_MS)
        self._suggestion_timer = single_shot_timer(self, self._suggest_in_background, SUGGESTION_DELAY_MS)
        desk.edited.connect(self._measure)

    def _measure(self) -> None:
        self.result = None
        self._background.forget()
        self._suggestion_timer.stop()
        editor = self._desk.lid
        if editor and self._is_quick(editor):
            self._publish(_measuring(editor)())
        else:
            self._background_timer.start()

    def _is_quick(self, editor: LidEditor) -> bool:
        if editor.pixels.size >= MAX_PIXELS_MEASURED_AT_ONCE:
            return False
        new_outlines = _gland_outlines(editor) - self._measured_outlines
        return len(new_outlines) <= MAX_NEW_GLANDS_MEASURED_AT_ONCE

    def _measure_in_background(self) -> None:
        editor = self._desk.lid
        if editor and self.result is None:
            self._background.run(_measuring(editor), self._publish)
        else:
            self.measured.emit()  # with no lid, this empties the panel

    def _publish(self, measures: LidMeasures) -> None:
        if editor := self._desk.lid:
            self.result = editor.result(measures)
            self._measured_outlines = _gland_outlines(editor)
            self.measured.emit()
            self._suggestion_timer.start()

    def _suggest_in_background(self) -> None:
        if result := self.result:
            self._background.run(lambda: result.suggestion, self.suggested.emit)


def _measuring(editor: LidEditor) -> Callable[[], LidMeasures]:
    """Returns a call that measures the lid as it stands now, on whichever thread."""
    return partial(measure, editor.annotation, editor.pixels, box=editor.case.box)


def _gland_outlines(editor: LidEditor) -> set[Outline]:
    return {gland.outline for gland in editor.annotation.glands}
