"""The base class of the tools for scans."""

from collections.abc import Generator
from itertools import pairwise

import numpy as np

from meibodesk.arrays import Array, lengths
from meibodesk.gui.scans.open_scan import OpenScan
from meibodesk.gui.scans.rendering.scan_view import ScanView
from meibodesk.gui.scans.rendering.shown_scan import ShownScan
from meibodesk.gui.workspaces.tool import Drag, Pointer, Preview, Tool
from meibodesk.jaws.labelling import Labelling, Point, point_of
from meibodesk.jaws.scan import transform

HANDLE_REACH = 2  # times the pointer's own

ScanDrag = Drag[Labelling]


class ScanTool(Tool[Labelling]):
    """A tool that works on the open scan. Its pointer and its strokes are in the screen's pixels."""

    can_reach_through = False  # the switch for reaching through to the hidden side is offered
    shows_contacts = False  # the teeth's contact points are drawn while it is in hand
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

    def stored_point(self, posed: Array) -> Point:
        """Returns a point of the shown scan along the scan's own axes, where a change of pose leaves it alone."""
        return point_of(transform(np.linalg.inv(self.shown.pose), posed))

    def handle_at(self, press: Pointer, handles: Array) -> int | None:
        """Returns the index of the one of some posed points that is nearest to a press, if any is within reach."""
        if not len(handles):
            return None
        distances = lengths(self.view.to_screen(handles) - press.at)
        return int(distances.argmin()) if distances.min() <= HANDLE_REACH * press.reach else None

    def dragged_point(self, anchor: Array) -> Generator[Preview, Pointer | None, Array | None]:
        """Follows a drag over the surface with a ruler from `anchor`, and returns the last point that it was on."""
        point = None
        while pointer := (yield Preview()):
            under = self.view.point_at(pointer.at)
            if under is not None:
                point = under
                self.scan.ruler = np.array([anchor, point])
        self.scan.ruler = None
        return point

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
