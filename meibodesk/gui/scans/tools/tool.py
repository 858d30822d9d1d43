"""The base class of the tools for scans."""

from itertools import pairwise

import numpy as np

from meibodesk.arrays import Array
from meibodesk.gui.scans.open_scan import OpenScan
from meibodesk.gui.scans.rendering.scan_view import ScanView
from meibodesk.gui.scans.rendering.shown_scan import ShownScan
from meibodesk.gui.workspaces.tool import Drag, Tool
from meibodesk.jaws.labelling import Labelling

ScanDrag = Drag[Labelling]


class ScanTool(Tool[Labelling]):
    """A tool that works on the open scan. Its pointer and its strokes are in the screen's pixels."""

    can_reach_through = False  # the switch for reaching through to the hidden side is offered
    opposite = ""  # the title of the switch that has the tool do what it does with Alt held, if it has one

    def __init__(self, scan: OpenScan, view: ScanView) -> None:
        self.scan = scan
        self.settings = scan.settings
        self.view = view

    @property
    def shown(self) -> ShownScan:
        """The posed mesh. A drag begins only once there is one."""
        assert self.scan.shown is not None
        return self.scan.shown

    def label_at(self, place: Array) -> int | None:
        """Returns the tooth's number or GUM under a place on the screen, or None off the scan."""
        vertex = self.view.vertex_at(place)
        return None if vertex is None else int(self.scan.labels[vertex])

    def vertices_at(self, places: list[Array]) -> list[int]:
        """Returns the vertex under each of these places on the screen, leaving out those that are off the scan."""
        vertices = [self.view.vertex_at(place) for place in places]
        return [vertex for vertex in vertices if vertex is not None]


def places_along(stroke: Array, spacing_px: float) -> list[Array]:
    """Returns a stroke's points, with more between them so that no gap is as wide as the spacing."""
    places = [stroke[0]]
    for start, end in pairwise(stroke):
        count_between = int(np.hypot(*(end - start)) / max(spacing_px, 1))
        places.extend(np.linspace(start, end, count_between + 2)[1:])
    return places
