"""A coloured scan that can be turned, panned and zoomed, and asked what lies under a spot on the screen."""

import time

import numpy as np
import shapely
from OpenGL import GL
from pyqtgraph.opengl import GLViewWidget
from PySide6.QtCore import Signal
from PySide6.QtGui import QMatrix4x4, QResizeEvent, QWheelEvent

from meibodesk.arrays import Array, Mask
from meibodesk.gui.scans.rendering.camera import Viewpoint
from meibodesk.gui.scans.rendering.shown_scan import ShownScan, elements_within
from meibodesk.gui.scans.rendering.surface_item import SurfaceItem
from meibodesk.gui.widgets.builders import single_shot_timer
from meibodesk.jaws.scan import Scan
from meibodesk.jaws.views import BACKGROUND_COLOUR

# The view counts as at rest this long after it last moved.
SETTLE_DELAY_MS = 180
# A scan that takes longer than this to draw is drawn coarsely while it moves.
MAX_FULL_DETAIL_FRAME_SECONDS = 0.025
# Fitting looks at no more than about this many vertices.
FIT_SAMPLE_COUNT = 20_000
# The limits of zooming, as factors from the zoom at which the whole scan fits.
MAX_ZOOM_OUT = 20
MAX_ZOOM_IN = 60
# Qt counts a wheel's turn in eighths of a degree. One notch, of 15 degrees, zooms by about a fifth.
ZOOM_PER_WHEEL_UNIT = 1.0015
# Picking looks among this many of the nearest vertices for one that is not cropped away.
PICK_CANDIDATE_COUNT = 8
# A vertex is in sight for a lasso if it lies behind the surface by no more than some pixels plus some spacings.
LASSO_DEPTH_TOLERANCE_PX = 4
LASSO_CLOUD_TOLERANCE_SPACINGS = 2
LASSO_MESH_TOLERANCE_SPACINGS = 0.3
# A cloud's points are drawn wider than their spacing, so that they close up into a surface.
POINT_SIZE_SPACINGS = 1.5
MIN_POINT_SIZE_PX = 2
MAX_POINT_SIZE_PX = 40
# The near and far planes clear the scan by this factor.
DEPTH_RANGE_MARGIN = 1.01


class ScanView(GLViewWidget):  # type: ignore[misc]  # pyqtgraph has no types
    """An OpenGL view of one scan. `kept` says which vertices are shown; it is empty until colours are set.

    The last frame stays in the framebuffer, so that a brush repaints only the faces that it touches. The depth buffer
    of each frame at rest is read back, and answers what lies under the pointer. Nearness is in millimetres toward the
    viewer, from the camera's centre.
    """

    painted = Signal()  # the whole scan has been drawn again

    def __init__(self) -> None:
        super().__init__()
        self.setBackgroundColor(BACKGROUND_COLOUR)
        self.setUpdateBehavior(self.UpdateBehavior.PartialUpdate)
        self.shown: ShownScan | None = None
        self.camera = Viewpoint()
        self.kept: Mask = np.ones(0, bool)
        self._colours = np.zeros((0, 4), np.uint8)
        self._surface = SurfaceItem()
        self.addItem(self._surface)
        self._depth_buffer: Array | None = None  # None until the current view has been drawn at rest
        self._dabbed_elements: list[Array] = []
        self._needs_full_paint = True
        self._draws_slowly = True
        self._stays_fitted = False  # the scan is fitted again when the widget is resized
        self._settle_timer = single_shot_timer(self, self._redraw, SETTLE_DELAY_MS)

    @property
    def screen_size(self) -> Array:
        """The widget's width and height, each at least 1."""
        return np.array([self.width(), self.height()]).clip(1)

    @property
    def is_moving(self) -> bool:
        return self._settle_timer.isActive()

    @property
    def is_settled(self) -> bool:
        """Whether the current view has been drawn at rest, so that picking needs no new frame."""
        return self._depth_buffer is not None

    def show_scan(self, shown: ShownScan | None) -> None:
        """Replaces the scan. It appears once `set_colours` has been called."""
        self.shown = shown
        self.kept = np.ones(0, bool)
        if shown:
            self._surface.set_scan(shown.scan)
        self._redraw()

    def set_colours(self, colours: Array, kept: Mask) -> None:
        """Gives each vertex an RGB colour, and says which vertices are shown."""
        assert self.shown is not None
        if not np.array_equal(kept, self.kept):
            self.kept = kept
            self._surface.set_elements("fine", elements_within(self.shown.fine, kept))
            self._surface.set_elements("coarse", elements_within(self.shown.coarse, kept))
        elif np.array_equal(colours, self._colours[:, :3]):
            return
        self._colours = np.pad(colours, ((0, 0), (0, 1)))  # rows of four bytes suit every driver
        self._surface.set_colours(self._colours)
        self._redraw()

    def dab(self, vertices: Array, colour: Array) -> None:
        """Colours a few vertices, and repaints only the faces that have them."""
        assert self.shown is not None
        self._colours[vertices, :3] = colour
        self._surface.set_colours(self._colours)
        touched = self.shown.elements_touching(vertices)
        is_kept = self.kept[touched].all(axis=1)
        self._dabbed_elements.append(touched[is_kept])
        self.update()

    def preview_shape(self, reshaped: Scan) -> None:
        """Draws the scan with its vertices moved, until `show_scan` is next called."""
        self._surface.set_scan(reshaped)
        self._redraw()

    def move_camera(self, camera: Viewpoint) -> None:
        self.camera = camera
        self._stays_fitted = False
        self._settle_timer.start()
        self._redraw()

    def fit(self, axes: Array | None = None) -> None:
        """Fills the view with the shown vertices, seen along these axes or else as they are seen already."""
        if self.shown is None or not self.kept.any():
            return
        vertices = self.shown.scan.vertices
        stride = 1 + len(self.kept) // FIT_SAMPLE_COUNT
        sample = vertices[::stride][self.kept[::stride]]
        if len(sample) == 0:
            sample = vertices
        if axes is None:
            axes = self.camera.axes
        self.camera = Viewpoint.fitted(axes, sample, self.screen_size)
        self._stays_fitted = True
        self._redraw()

    def zoom_by(self, factor: float, about: Array | None = None) -> None:
        """Zooms, within limits, about a place on the screen or else about its middle."""
        if self.shown is None:
            return
        scan_width = self.shown.scan.width
        fitting_zoom = self.screen_size.min() / scan_width if scan_width else 1
        new_zoom = np.clip(self.camera.zoom * factor, fitting_zoom / MAX_ZOOM_OUT, fitting_zoom * MAX_ZOOM_IN)
        from_middle = np.zeros(2) if about is None else about - self.screen_size / 2
        self.move_camera(self.camera.zoomed(new_zoom / self.camera.zoom, from_middle))

    def to_screen(self, points: Array) -> Array:
        """Returns the (n, 2) places on the screen of (n, 3) points."""
        places, _ = self.camera.project(points, self.screen_size)
        return places

    def point_at(self, place: Array) -> Array | None:
        """Returns the point of the surface under a place on the screen, or None off the scan."""
        (nearness,) = self._surface_nearness_at(place[None])
        return self.camera.unproject(place, nearness, self.screen_size) if np.isfinite(nearness) else None

    def vertex_at(self, place: Array) -> int | None:
        """Returns the shown vertex nearest to the surface under a place on the screen, or None off the scan."""
        point = self.point_at(place) if self.shown else None
        if self.shown is None or point is None:
            return None
        _, candidates = self.shown.scan.tree.query(point, min(PICK_CANDIDATE_COUNT, len(self.kept)))
        return next((int(vertex) for vertex in np.ravel(candidates) if self.kept[vertex]), None)

    def in_sight(self, points: Array, tolerance_mm: float) -> Mask:
        """Returns which of (n, 3) points lie no further than a tolerance behind the visible surface."""
        places, nearness = self.camera.project(points, self.screen_size)
        return np.asarray(nearness >= self._surface_nearness_at(places) - tolerance_mm)

    def vertices_in(self, loop: Array, reach_through: bool) -> Array:
        """Returns the shown vertices inside a loop on the screen. Hidden ones count only with `reach_through`."""
        assert self.shown is not None
        if len(loop) < 3:
            return np.zeros(0, int)
        scan = self.shown.scan
        places = self.to_screen(scan.vertices)

        # The loop's bounding box rules out most vertices cheaply, before the exact test.
        in_box = ((places >= loop.min(axis=0)) & (places <= loop.max(axis=0))).all(axis=1)
        candidates = np.flatnonzero(in_box & self.kept)
        region = shapely.make_valid(shapely.Polygon(loop))
        shapely.prepare(region)
        inside = candidates[shapely.contains_xy(region, *places[candidates].T)]
        if reach_through:
            return inside

        spacings = LASSO_CLOUD_TOLERANCE_SPACINGS if scan.is_cloud else LASSO_MESH_TOLERANCE_SPACINGS
        tolerance_mm = LASSO_DEPTH_TOLERANCE_PX / self.camera.zoom + self.shown.spacing_mm * spacings
        return inside[self.in_sight(scan.vertices[inside], tolerance_mm)]

    def _surface_nearness_at(self, places: Array) -> Array:
        """Returns the nearness of the visible surface at (n, 2) places. It is minus infinity where there is none."""
        if self._depth_buffer is None:
            # Grabbing the framebuffer draws a frame at rest straight away, which fills the depth buffer.
            self._settle_timer.stop()
            self._needs_full_paint = True
            self.grabFramebuffer()
        if self._depth_buffer is None:  # the view is hidden
            return np.full(len(places), -np.inf)

        # The buffer is in device pixels, and its first row is the bottom of the screen.
        rows, columns = self._depth_buffer.shape
        x, y = (places * [columns, rows] / self.screen_size).astype(int).T
        depth = self._depth_buffer[rows - 1 - y.clip(0, rows - 1), x.clip(0, columns - 1)]
        on_screen = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        # A depth of 0 is the near plane, and 1 is the far plane, where nothing was drawn.
        nearness = (1 - 2 * depth) * self._half_depth_range_mm
        return np.where(on_screen & (depth < 1), nearness, -np.inf)

    @property
    def _half_depth_range_mm(self) -> float:
        """How far the near and the far plane are from the camera's centre."""
        if self.shown is None:
            return 1.0
        return DEPTH_RANGE_MARGIN * (self.shown.radius_mm + float(np.linalg.norm(self.camera.centre)))

    def _invalidate_frame(self) -> None:
        self._needs_full_paint = True
        self._depth_buffer = None

    def _redraw(self) -> None:
        self._invalidate_frame()
        self.update()

    def projectionMatrix(self, *_: object) -> QMatrix4x4:
        right, top = self.screen_size / 2 / self.camera.zoom
        depth = self._half_depth_range_mm
        matrix = QMatrix4x4()
        matrix.ortho(-right, right, -top, top, -depth, depth)
        return matrix

    def viewMatrix(self) -> QMatrix4x4:
        return QMatrix4x4(self.camera.matrix.ravel().tolist())

    def initializeGL(self) -> None:
        self._surface.forget_context()
        super().initializeGL()

    def resizeGL(self, *_: object) -> None:
        self._invalidate_frame()

    def paintGL(self) -> None:
        dabbed_elements = self._dabbed_elements
        self._dabbed_elements = []
        if self._needs_full_paint:
            self._paint_whole_scan()
        elif dabbed_elements:
            self._surface.set_elements("dabbed", np.concatenate(dabbed_elements))
            self._surface.drawn = "dabbed"
            self.drawItemTree()  # unlike pyqtgraph's paintGL, this does not clear the last frame

    def _paint_whole_scan(self) -> None:
        """Draws a new frame. At rest, this also reads the depth buffer and notes how long drawing takes."""
        started = time.perf_counter()
        self._choose_detail(coarse=self.is_moving and self._draws_slowly)
        super().paintGL()
        if not self.is_moving:
            columns, rows = GL.glGetIntegerv(GL.GL_VIEWPORT)[2:].tolist()
            self._depth_buffer = np.empty((rows, columns), np.float32)
            GL.glReadPixels(0, 0, columns, rows, GL.GL_DEPTH_COMPONENT, GL.GL_FLOAT, self._depth_buffer)
            self._draws_slowly = time.perf_counter() - started > MAX_FULL_DETAIL_FRAME_SECONDS
        self._needs_full_paint = False
        self.painted.emit()

    def _choose_detail(self, coarse: bool) -> None:
        """Tells the surface which elements to draw, and how large a cloud's points must then be."""
        shown = self.shown
        if shown is None or len(self.kept) == 0:
            self._surface.drawn = None
            return
        self._surface.drawn = "coarse" if coarse else "fine"
        spacing_mm = shown.spacing_mm
        if coarse:  # points on a surface lie further apart by the square root of how many fewer they are
            spacing_mm *= (len(shown.fine) / len(shown.coarse)) ** 0.5
        size_px = POINT_SIZE_SPACINGS * spacing_mm * self.camera.zoom * self.devicePixelRatio()
        self._surface.point_size_px = float(np.clip(size_px, MIN_POINT_SIZE_PX, MAX_POINT_SIZE_PX))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._stays_fitted:
            self.fit()
        super().resizeEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_PER_WHEEL_UNIT ** event.angleDelta().y(), about=np.array(event.position().toTuple()))
