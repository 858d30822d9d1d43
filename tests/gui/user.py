"""Someone at the window, who has only a mouse and a keyboard."""

from contextlib import contextmanager
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from meibodesk.gui.core import preferences
from meibodesk.gui.core.background import Background
from meibodesk.study.terms import Kind
from meibodesk.workflows.lids.columns import LID_MEASURES

LEFT = Qt.MouseButton.LeftButton
RIGHT = Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier
ALT = Qt.KeyboardModifier.AltModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier

JOB_TIMEOUT_MS = 240_000
# After a job, the desk reads the changed cases with a short delay, and a page may then start more work.
FOLLOW_UP_MS = 200
# A drag moves the pointer this many times between two of its points.
MOVES_PER_SEGMENT = 5


class User:
    """Drives a window with real Qt events. Points are in a lid's pixels, or in a posed scan's millimetres."""

    def __init__(self, qtbot, window):
        self.qtbot = qtbot
        self.window = window

    def opens(self, study, person):
        preferences.remember_person(study.marker.id, person)
        assert self.window.studies.open_study(study.folder)
        self.qtbot.wait(5)  # lets the new page be laid out
        return self

    @property
    def desk(self):
        return self.window.desk

    @property
    def page(self):
        """The Annotate page."""
        return self.window.annotate

    @property
    def lids(self):
        """The workspace for lids."""
        return self.page.workspaces[Kind.IMAGE]

    @property
    def scans(self):
        """The workspace for scans."""
        return self.page.workspaces[Kind.SCAN]

    @property
    def glands(self):
        return self.desk.annotation.glands

    @property
    def selection(self):
        """The ids of the lid's selected shapes."""
        return self.lids.lid.pointing.selection

    @property
    def told(self):
        """The message in the status line."""
        return self.window.statusBar().currentMessage()

    def reads(self, title):
        """Returns the text of one of the lid's measurements, once it has been measured."""
        self.qtbot.waitUntil(lambda: self.lids.measurer.result is not None)
        key = next(measure.key for measure in LID_MEASURES if measure.title == title)
        return self.lids.panel.values[key].text()

    def sees(self, point):
        """Returns the colour that the lid's canvas has at a point."""
        canvas = self.lids.canvas
        on_canvas = canvas.view.map(QPointF(*point)).toPoint()
        return canvas.grab().toImage().pixelColor(on_canvas)

    def presses(self, *keys, event=QTest.keyClick):
        """Presses one key after another, each written like "Ctrl+Z"."""
        for text in keys:
            combination = QKeySequence(text)[0]
            event(self.window.windowHandle(), combination.key(), combination.keyboardModifiers())

    @contextmanager
    def holds(self, key):
        self.presses(key, event=QTest.keyPress)
        yield
        self.presses(key, event=QTest.keyRelease)

    def on_window(self, point):
        """Returns where in the window a point of the open lid or scan is shown."""
        canvas = self.page.workspace.canvas
        if self.desk.scan:
            (place,) = canvas.to_screen(point[None])
            on_canvas = QPointF(*place)
        else:
            on_canvas = canvas.view.map(QPointF(*point))
        return canvas.mapTo(self.window, on_canvas).toPoint()

    def points_at(self, point):
        QTest.mouseMove(self.window.windowHandle(), self.on_window(point))

    def drags(self, *points, modifier=PLAIN, before_release=lambda: None):
        """Drags with the left button through some points, in straight lines."""
        path = [points[0]]
        for start, end in pairwise(points):
            path.extend(np.linspace(start, end, MOVES_PER_SEGMENT + 1)[1:])
        places = [self.on_window(point) for point in path]

        handle = self.window.windowHandle()
        QTest.mouseMove(handle, places[0])
        QTest.mousePress(handle, LEFT, modifier, places[0])
        for place in places[1:]:
            QTest.mouseMove(handle, place)
        before_release()
        QTest.mouseRelease(handle, LEFT, modifier, places[-1])

    def clicks(self, point, modifier=PLAIN):
        self.drags(point, modifier=modifier)

    def right_clicks(self, point):
        self.points_at(point)
        QTest.mouseClick(self.window.windowHandle(), RIGHT, PLAIN, self.on_window(point))

    def pushes(self, text, within=None):
        """Clicks the one visible button whose text begins like this, in the window or `within` another widget."""
        buttons = (within or self.window).findChildren(QAbstractButton)
        (button,) = (button for button in buttons if button.isVisible() and button.text().startswith(text))
        assert button.isEnabled()
        QTest.mouseClick(button, LEFT)

    def drops(self, *paths):
        """Drops files on the window."""
        carried = QMimeData()
        carried.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        dragging = (Qt.DropAction.CopyAction, carried, LEFT, PLAIN)
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(), *dragging))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(), *dragging))

    def picks_row(self, table, row):
        first_cell = table.visualRect(table.model().index(row, 0))
        QTest.mouseClick(table.viewport(), LEFT, pos=first_cell.center())

    def types(self, field, text):
        """Replaces the text in a field."""
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)

    @contextmanager
    def answers(self, push, fill=lambda dialog: None, after=()):
        """Answers the modal dialog that the block opens: calls `fill` with it, and pushes the button named `push`.

        `push` is None if `fill` closes the dialog itself. `after` names a button for each dialog that comes before
        it, and `fill` is called with those too. Every dialog must close.
        """
        buttons = [*after, push]
        closed = []

        def answer_any_dialog():
            dialog = QApplication.activeModalWidget()
            if dialog is None or not dialog.isActiveWindow():
                return
            try:
                fill(dialog)
                if button := buttons[len(closed)]:
                    self.pushes(button, dialog)
                closed.append(not dialog.isVisible())
            finally:
                if dialog.isVisible():  # left open, it would block the test for ever
                    dialog.reject()

        # A modal dialog runs its own event loop, from which only a timer can call back.
        timer = QTimer(interval=10)
        timer.timeout.connect(answer_any_dialog)
        timer.start()
        yield
        timer.stop()
        assert closed == [True] * len(buttons)
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)

    @contextmanager
    def is_refused(self):
        """Has the window show an error that the block raises, as the application does. A test would fail of it."""
        with self.qtbot.captureExceptions() as raised:
            yield
        ((_, error, _),) = raised
        self.window.failed.emit(error)
        self.qtbot.wait(5)

    def says(self, text):
        """Types an answer to the question that the block brings up."""
        return self.answers("OK", lambda dialog: QTest.keyClicks(dialog.focusWidget(), text))

    def chooses(self, box, text):
        """Picks an option of a drop-down box, and waits for whatever that starts."""
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        assert box.currentText() == text
        box.window().activateWindow()  # With no window manager, the closed list would stay active and keep the keys.
        self.waits()

    def waits(self):
        """Waits until no job or background work has been running for a moment."""

        def is_idle():
            runners = [self.window.jobs, self.desk.training_jobs, *self.desk.findChildren(Background)]
            return not any(runner.busy for runner in runners)

        self.qtbot.wait(5)
        while not is_idle():
            self.qtbot.waitUntil(is_idle, timeout=JOB_TIMEOUT_MS)
            self.qtbot.wait(FOLLOW_UP_MS)
