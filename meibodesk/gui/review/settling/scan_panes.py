"""Two labellings of a scan, seen from above the crowns, for comparing."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from meibodesk.arrays import Array, Mask
from meibodesk.differences import Difference, Side
from meibodesk.gui.core.background import Background
from meibodesk.gui.review.settling.panes import Bounds, Comparison, Panes
from meibodesk.gui.widgets.display import colour_image
from meibodesk.gui.widgets.painting import paint_tag
from meibodesk.gui.workspaces.markers import DIFFERENCE_COLOUR
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.views import NO_VERTEX, PALETTE, PLASTER_COLOUR, OcclusalView, occlusal_view, rgb
from meibodesk.workflows.scans.editing import ScanEditor
from meibodesk.workflows.scans.stored import case_scan

PICTURE_WIDTH_PX = 640


class ScanPanes(Panes[Labelling]):
    """Colours each version's teeth, and in the overlaid pane the vertices that they label differently."""

    overlaid_title = "Pink where they differ"

    def __init__(self, editor: ScanEditor, background: Background) -> None:
        super().__init__()
        assert editor.case.scan is not None
        self._vertex_count = editor.case.scan.vertices
        self._view: OcclusalView | None = None
        for pane in self.panes:
            pane.message = "Reading the scan…"
        pose = editor.at(editor.versions[0].revision_id).matrix
        background.run(partial(_look_at_crowns, editor, pose), self._show_view)

    def _show_view(self, view: OcclusalView) -> None:
        self._view = view
        if self.comparison:
            self.show_comparison(self.comparison)
            self.look_at(self.comparison.current)

    def show_comparison(self, comparison: Comparison[Labelling]) -> None:
        super().show_comparison(comparison)
        if self._view is None:
            return
        first, second, result = (each.labels(self._vertex_count) for each in (*comparison.versions, comparison.result))
        plaster = np.broadcast_to(rgb(PLASTER_COLOUR), (self._vertex_count, 3))
        differing = np.where((first != second)[:, None], rgb(DIFFERENCE_COLOUR), plaster)
        for pane, colours in zip(
            self.panes, (PALETTE[first], PALETTE[second], differing, PALETTE[result]), strict=True
        ):
            pane.set_image(colour_image(self._view.coloured(plaster if comparison.hides_drawings else colours)))

    def whole_bounds(self, comparison: Comparison[Labelling]) -> Bounds | None:
        return _bounds(self._view.vertex != NO_VERTEX) if self._view else None

    def bounds_of(self, comparison: Comparison[Labelling], difference: Difference) -> Bounds | None:
        return _bounds(self._pixels_of(comparison, difference)) if self._view else None

    def difference_at(self, comparison: Comparison[Labelling], x: float, y: float) -> Difference | None:
        if self._view is None or not (0 <= y < self._view.vertex.shape[0] and 0 <= x < self._view.vertex.shape[1]):
            return None
        return next(
            (each for each in comparison.differences if self._pixels_of(comparison, each)[int(y), int(x)]), None
        )

    def _pixels_of(self, comparison: Comparison[Labelling], difference: Difference) -> Mask:
        """Returns which pixels show a tooth of the difference, in either version."""
        first, second = (self._label_picture(version) for version in comparison.versions)
        first_teeth, second_teeth = (list(map(int, teeth)) for teeth in difference.parts)
        return np.isin(first, first_teeth) | np.isin(second, second_teeth)

    def _label_picture(self, labelling: Labelling) -> Array:
        assert self._view is not None
        return np.where(self._view.vertex == NO_VERTEX, 0, labelling.labels(self._vertex_count)[self._view.vertex])

    def paint_side(self, painter: QPainter, comparison: Comparison[Labelling], side: Side) -> None:
        self._paint_numbers(painter, comparison.versions[side])

    def paint_overlaid(self, painter: QPainter, comparison: Comparison[Labelling]) -> None:
        """Paints nothing, as the picture itself is coloured."""

    def paint_result(self, painter: QPainter, comparison: Comparison[Labelling]) -> None:
        self._paint_numbers(painter, comparison.result)

    def _paint_numbers(self, painter: QPainter, labelling: Labelling) -> None:
        labels = self._label_picture(labelling)
        for tooth in labelling.teeth:
            rows, columns = np.nonzero(labels == tooth)
            if len(rows):
                middle = painter.transform().map(QPointF(columns.mean(), rows.mean()))
                paint_tag(painter, str(tooth), middle, centred=True, padding=1)


def _look_at_crowns(editor: ScanEditor, pose: Array | None) -> OcclusalView:
    return occlusal_view(case_scan(editor.study, editor.case), pose, PICTURE_WIDTH_PX)


def _bounds(shown: Mask) -> Bounds | None:
    rows, columns = np.nonzero(shown)
    if not len(rows):
        return None
    return float(columns.min()), float(rows.min()), columns.max() + 1.0, rows.max() + 1.0
