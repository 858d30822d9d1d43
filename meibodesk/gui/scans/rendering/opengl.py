"""Finding out whether scans can be shown. This module itself imports without OpenGL."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QOffscreenSurface, QOpenGLContext, QShowEvent
from PySide6.QtWidgets import QWidget

from meibodesk.gui.widgets.builders import column, make_native

MIN_OPENGL_VERSION = (2, 1)


def opengl_fault() -> str | None:
    """Returns why OpenGL cannot be used, as a clause for the user, or None if it can."""
    context = QOpenGLContext()
    surface = QOffscreenSurface()
    surface.create()
    if not context.create() or not context.makeCurrent(surface):
        return "this display offers no OpenGL"
    context.doneCurrent()
    if context.isOpenGLES() or context.format().version() < MIN_OPENGL_VERSION:
        major, minor = MIN_OPENGL_VERSION
        return f"this display offers no desktop OpenGL of version {major}.{minor} or newer"
    try:
        import pyqtgraph.opengl  # noqa: F401
    except (ImportError, AttributeError, OSError) as error:
        return f"the OpenGL library did not load ({error})"
    return None


def in_native_window(view: QWidget) -> QWidget:
    """Returns a frame round an OpenGL view that is a native window of its own. Every such view must have one.

    Without it, Qt rebuilds the main window for OpenGL, even for a view in a dialog. That slows the window, and leaves
    the views that it already has black.
    """
    frame = _NativeFrame()
    frame.setLayout(column(view))
    make_native(frame)
    return frame


class _NativeFrame(QWidget):
    """Repaints its window whenever a part of that is uncovered.

    Once a window holds an OpenGL view, Qt no longer does so. On a desktop that keeps no copy of each window, as is
    usual over a remote connection, every closed menu would stay on the screen.
    """

    def showEvent(self, event: QShowEvent) -> None:
        self.window().windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Expose:
            self.window().update()
        return False
