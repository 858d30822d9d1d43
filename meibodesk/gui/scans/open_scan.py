"""The open scan: its mesh, its labels, the chosen tooth, and the settings that the scan tools share."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from meibodesk.arrays import Array, Mask
from meibodesk.errors import FileError
from meibodesk.gui.core.background import Background
from meibodesk.gui.core.desk import Desk
from meibodesk.gui.scans.rendering.shown_scan import ShownScan
from meibodesk.gui.workspaces.open_case import OpenCase
from meibodesk.jaws.labelling import REMOVED, Labelling
from meibodesk.jaws.measurements import JawMeasures, measure_jaw
from meibodesk.jaws.numbering import GUM, jaw_of
from meibodesk.jaws.scan import Scan
from meibodesk.study.cases import Case
from meibodesk.workflows.cases.editing import Edit
from meibodesk.workflows.scans.editing import ScanEditor
from meibodesk.workflows.scans.fits import Comparison
from meibodesk.workflows.scans.stored import case_scan


@dataclass
class ScanToolSettings:
    """What the user has set in the tool bar. It carries over from one scan to the next."""

    brush_width_mm: float = 2.5
    reach_through: bool = False  # a lasso also takes the vertices on the hidden side
    opposite: bool = False  # the tool does what it would with Alt held


@dataclass(frozen=True, eq=False)
class Distances:
    """The result of comparing the open scan with another."""

    other_name: str
    comparison: Comparison  # how well the two scans fit, and how the teeth have moved
    values_mm: Array  # for each vertex: positive outside the other scan, and not finite with no counterpart there
    span_mm: float  # the distance at which the colours reach their ends


class _Original(NamedTuple):
    """A case's scan as its file has it, before any posing or sculpting."""

    case_id: int
    scan: Scan


class _PosedCase(NamedTuple):
    """What the shown mesh depends on. When this changes, the mesh is prepared again."""

    case_id: int
    pose: tuple[tuple[float, ...], ...] | None


class OpenScan(OpenCase[Labelling]):
    """Follows the desk's open scan, reading its mesh and measuring its teeth in the background."""

    scan_changed = Signal()  # `shown` is another scan, the same in another pose, or None
    reshaped = Signal()  # `shown` is the same scan, sculpted differently
    tooth_chosen = Signal()
    measured = Signal()

    def __init__(self, desk: Desk, dialog_parent: QWidget) -> None:
        super().__init__(desk, dialog_parent)
        self.settings = ScanToolSettings()
        self.shown: ShownScan | None = None  # None while it is being read, or if `read_error` says why it cannot be
        self.read_error = ""
        self.labelling = Labelling()
        self.labels: Array = np.zeros(0, np.uint8)  # for each vertex: a tooth's number, GUM or REMOVED
        self.chosen_number = GUM  # the number that the tools give, and that the commands act on
        self.measures: JawMeasures | None = None
        self.distances: Distances | None = None
        self.ruler: Array | None = None  # (2, 3): the ends of the distance that was last measured
        self.shows_inferred = False  # a reconstruction is coloured by what was seen and what was inferred
        self._original: _Original | None = None
        self._posed_case: _PosedCase | None = None
        self._reader = Background(self)
        self._measurer = Background(self)
        desk.edited.connect(self.follow_desk)

    @property
    def editor(self) -> ScanEditor | None:
        return self.desk.scan

    @property
    def uncropped(self) -> Mask:
        """Which vertices have not been cropped away."""
        return np.asarray(self.labels != REMOVED)

    def apply(self, edit: Edit[Labelling]) -> bool:
        """Makes an edit as one undo step, and says what it did."""
        editor = self.editor
        if editor is None:
            return False
        before = editor.annotation
        changed = super().apply(edit)
        if changed:
            self.tell(f"{edit.summary}: {editor.changes_since(before)}.")
        return changed

    def choose_number(self, number: int) -> None:
        self.chosen_number = number
        self.tooth_chosen.emit()

    def show_distances(self, distances: Distances | None) -> None:
        """Colours the scan by its distances from another. None goes back to the teeth's colours."""
        self.distances = distances
        self.appearance_changed.emit()

    def show_inferred(self, wanted: bool) -> None:
        self.shows_inferred = wanted
        self.appearance_changed.emit()

    def follow_desk(self) -> None:
        """Brings the labels, the mesh and the measurements up to date with the desk's open case."""
        editor = self.editor
        before = self.labelling
        self._copy_labels(editor)
        if editor is None or self.labelling != before:
            self.distances = None

        posed_case = _PosedCase(editor.case.id, self.labelling.pose) if editor else None
        was_sculpted = self.labelling.sculpting != before.sculpting
        if posed_case != self._posed_case or (was_sculpted and self.shown is None):
            self._posed_case = posed_case
            self._start_reading(editor)
        elif was_sculpted and self.shown and self._original:
            # Only a reconstruction can be sculpted, and that is small enough to prepare at once.
            self.shown = ShownScan.of(self.labelling.apply_sculpting(self._original.scan), self.shown.pose)
            self.reshaped.emit()
        self._start_measuring()
        self.appearance_changed.emit()

    def _copy_labels(self, editor: ScanEditor | None) -> None:
        """Takes the labels from the editor, and drops a chosen number that belongs to the other jaw."""
        self.labelling = editor.annotation if editor else Labelling()
        size = editor.case.scan if editor else None
        self.labels = self.labelling.labels(size.vertices if size else 0)
        jaw = self.labelling.jaw
        if jaw and self.chosen_number != GUM and jaw_of(self.chosen_number) is not jaw:
            self.chosen_number = GUM

    def _start_reading(self, editor: ScanEditor | None) -> None:
        """Drops the mesh and what was measured on it, and has the open scan's mesh prepared in the background."""
        self.shown = None
        self.read_error = ""
        self.ruler = None
        self.distances = None
        self._reader.forget()
        if editor:
            self._reader.run(partial(self._read, editor.case, self.labelling), self._on_read)
        else:
            self._original = None
        self.scan_changed.emit()

    def _read(self, case: Case, labelling: Labelling) -> ShownScan | FileError:
        """Prepares a case's mesh, in the background thread. Its file is not read again for a new pose."""
        original = self._original
        if original is None or original.case_id != case.id:
            try:
                original = _Original(case.id, case_scan(self.desk.study, case))
            except FileError as error:
                return error
        self._original = original
        return ShownScan.of(labelling.apply_sculpting(original.scan), labelling.matrix)

    def _on_read(self, outcome: ShownScan | FileError) -> None:
        if isinstance(outcome, FileError):
            self.read_error = str(outcome)
        else:
            self.shown = outcome
        self.scan_changed.emit()
        self._start_measuring()

    def _start_measuring(self) -> None:
        self._measurer.forget()
        if self.shown and self.labelling.pose:  # heights and widths mean nothing outside the standard pose
            self._measurer.run(partial(measure_jaw, self.shown.scan, self.labelling), self._on_measured)
        else:
            self._on_measured(None)

    def _on_measured(self, measures: JawMeasures | None) -> None:
        self.measures = measures
        self.measured.emit()
