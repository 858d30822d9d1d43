"""A reconstruction that can be turned and zoomed. Importing this needs OpenGL."""

import numpy as np
from PySide6.QtGui import QMouseEvent

from meibodesk.arrays import Array
from meibodesk.gui.scans.rendering.scan_view import ScanView
from meibodesk.gui.scans.rendering.shown_scan import ShownScan
from meibodesk.jaws.fitting.result import Reconstruction
from meibodesk.jaws.reconstruction.photos import Aspect, Camera
from meibodesk.jaws.views import inferred_colours

# A reconstruction is first seen from the front and well above, unless its marks are on an occlusal picture.
INITIAL_AXES = Camera(elevation=55).axes


class Turntable(ScanView):
    """A view of a reconstruction, coloured by what is inferred. A drag with any button turns it."""

    def __init__(self) -> None:
        super().__init__()
        self._last_place: Array = np.zeros(2)
        self._tooth_count = 0
        self._is_turned = False  # by the user

    def show_reconstruction(self, reconstruction: Reconstruction | None) -> None:
        if reconstruction is None:
            self.show_scan(None)
            return
        is_first = self.shown is None
        self.show_scan(ShownScan.of(reconstruction.scan, pose=np.eye(4)))  # it is in the standard pose already
        every_vertex = np.ones(len(reconstruction.inferred), bool)
        self.set_colours(inferred_colours(reconstruction.inferred), kept=every_vertex)
        # A jaw that follows a mark is watched from where it was. It is fitted again as teeth come and go.
        tooth_count = len(np.unique(reconstruction.labels))
        if is_first:
            self._is_turned = False
        if is_first or tooth_count != self._tooth_count:
            self.fit(None if self._is_turned else _first_axes(reconstruction))
        self._tooth_count = tooth_count

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_place = np.array(event.position().toTuple())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        place = np.array(event.position().toTuple())
        self._is_turned = True
        self.move_camera(self.camera.orbited(place - self._last_place))
        self._last_place = place


def _first_axes(reconstruction: Reconstruction) -> Array:
    """Looks as an occlusal picture does, so that a tooth moves the same way as its mark."""
    axes = reconstruction.marked_axes
    return axes if axes is not None and Aspect.of(axes) is Aspect.OCCLUSAL else INITIAL_AXES
