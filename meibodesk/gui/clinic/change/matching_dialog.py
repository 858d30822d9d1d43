"""The dialog in which a person helps to align two visits, by clicking the same places in both pictures."""

from dataclasses import replace
from functools import partial

import numpy as np
import shapely
from PySide6.QtWidgets import QWidget

from meibodesk.arrays import Array
from meibodesk.formats.charts import Scene
from meibodesk.gui.clinic.scene_view import SceneView
from meibodesk.gui.widgets.builders import STRETCH, button, label, row
from meibodesk.gui.widgets.dialogs import Dialog
from meibodesk.lids.comparing.alignment import MIN_MATCHING_POINTS, MatchingPoints
from meibodesk.lids.marks import Mark
from meibodesk.wording import count_of
from meibodesk.workflows.clinic.overlays import lid_scene
from meibodesk.workflows.clinic.visits import LidView

ADVICE = (
    "Click a place that you recognise, such as a gland's end or fork, first in one picture and then in the other. "
    f"Match at least {MIN_MATCHING_POINTS}, spread over the lid."
)
# The two points of a pair have the same colour.
PAIR_COLOURS = ("#ffd400", "#ff3b30", "#2f8cff", "#00b37e", "#e377c2", "#ffffff")
POINT_RADIUS_SHARE = 0.008  # of the lid's width
PICTURE_SIZE = (520, 340)


class MatchingDialog(Dialog):
    """Shows both pictures as they were taken. A second click in one picture moves its point that has no partner yet."""

    def __init__(self, parent: QWidget, earlier: LidView, later: LidView, points: MatchingPoints | None) -> None:
        self.pictures = (SceneView(), SceneView())
        self._points: tuple[list[Array], list[Array]] = (
            (list(points.earlier), list(points.later)) if points else ([], [])
        )
        self._progress = label(look="faint")
        for side, (picture, view) in enumerate(zip(self.pictures, (earlier, later), strict=True)):
            picture.setMinimumSize(*PICTURE_SIZE)
            picture.show_scene(replace(lid_scene(view, colouring=None), marks=[]), tag=str(view.case.details.visit_day))
            picture.clicked.connect(partial(self._add_point, side))

        both = row(*self.pictures)
        tools = row(self._progress, STRETCH, button("Undo", self._undo), button("Clear", self._clear))
        super().__init__(parent, "Match points", label(ADVICE, wrap=True), both, tools, confirm="Align", grow=both)
        self.check = self._check_points
        self._show_points()

    def points(self) -> MatchingPoints:
        """Returns the pairs that are complete."""
        count = min(map(len, self._points))
        earlier, later = (np.reshape(points[:count], (-1, 2)) for points in self._points)
        return MatchingPoints(earlier, later)

    def _check_points(self) -> None:
        if any(self._points) and not self.points().fix_a_warp:
            raise ValueError(f"Match at least {MIN_MATCHING_POINTS} places that do not lie on one line, or clear them.")

    def _add_point(self, side: int, point: Array) -> None:
        pair_count = min(map(len, self._points))
        self._points[side][pair_count:] = [point]
        self._show_points()

    def _undo(self) -> None:
        """Takes away the last pair, complete or not."""
        remaining = max(1, *map(len, self._points)) - 1
        for points in self._points:
            del points[remaining:]
        self._show_points()

    def _clear(self) -> None:
        for points in self._points:
            points.clear()
        self._show_points()

    def _show_points(self) -> None:
        for picture, points in zip(self.pictures, self._points, strict=True):
            assert picture.scene is not None
            picture.highlights = _marks_of(points, picture.scene)
            picture.update()
        progress = f"{count_of(len(self.points().earlier), 'place')} matched."
        if len(self._points[0]) != len(self._points[1]):
            progress += " Now click the same place in the other picture."
        self._progress.setText(progress)


def _marks_of(points: list[Array], scene: Scene) -> list[Mark]:
    left, _, right, _ = scene.bounds
    radius = POINT_RADIUS_SHARE * (right - left)
    marks = []
    for number, point in enumerate(points):
        colour = PAIR_COLOURS[number % len(PAIR_COLOURS)]
        marks.append(Mark(shapely.Point(point).buffer(radius), colour, fill=0.4, bold=True))
    return marks
