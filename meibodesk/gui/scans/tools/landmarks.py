"""The tools that place landmarks, distances and contact points. All are stored with the labels."""

import numpy as np

from meibodesk.arrays import lengths
from meibodesk.gui.core import preferences
from meibodesk.gui.scans.tools.tool import ScanDrag, ScanTool
from meibodesk.gui.widgets.dialogs import ask_text
from meibodesk.gui.workspaces.tool import Pointer, Preview, stroke_from
from meibodesk.jaws.edits import landmarks as edits
from meibodesk.jaws.numbering import GUM
from meibodesk.jaws.scan import transform
from meibodesk.workflows.cases.editing import Edit

MIN_DISTANCE_PX = 6  # a shorter drag is a click
MAX_REMEMBERED_NAMES = 50


class PlaceLandmark(ScanTool):
    """Names a point or a distance, and moves or deletes one."""

    hint = "Click for a landmark, or drag for a distance, and name it. Drag a point to move it."
    opposite = "Delete"

    def drag(self, press: Pointer) -> ScanDrag:
        labelling = self.scan.labelling
        ends = [(name, index) for name, points in labelling.landmarks.items() for index in range(len(points))]
        stored = np.array([labelling.landmarks[name][index] for name, index in ends]).reshape(-1, 3)
        handle = self.handle_at(press, transform(self.shown.pose, stored))
        if handle is None:
            return None if press.alt else (yield from self._add(press))
        name, index = ends[handle]
        if press.alt:
            yield from stroke_from(press, Preview())  # waits for the release
            return Edit(f"Delete {name}", edits.without_landmark(labelling, name))
        other_end = np.array(labelling.landmarks[name][index - 1])
        point = yield from self.dragged_point(anchor=transform(self.shown.pose, other_end))
        if point is None:
            return None
        return Edit(f"Move {name}", edits.with_landmark_moved(labelling, name, index, self.stored_point(point)))

    def _add(self, press: Pointer) -> ScanDrag:
        start = self.view.point_at(press.at)
        if start is None:
            return None
        end = yield from self.dragged_point(anchor=start)
        points = [start]
        if end is not None and lengths(end - start) * self.view.camera.zoom >= MIN_DISTANCE_PX:
            points.append(end)
        question = f"Name this distance of {lengths(points[-1] - start):.2f} mm." if points[1:] else "Name this point."
        stored = tuple(map(self.stored_point, points))
        # Earlier names are offered, so that one landmark has one name in every scan's rows.
        earlier = preferences.recall("landmarks").splitlines()
        name = ask_text(self.view, question, suggestions=earlier)
        if not name:
            return None
        edit = Edit(f"Place {name}", edits.with_landmark(self.scan.labelling, name, stored))
        preferences.remember("landmarks", "\n".join([*dict.fromkeys([name, *earlier])][:MAX_REMEMBERED_NAMES]))
        return edit


class MoveContact(ScanTool):
    """Moves one of a tooth's contact points. Where two teeth's points meet, the chosen tooth's is taken."""

    hint = "Click a tooth, and drag its contact points. Yellow ones are estimates."
    opposite = "Estimate again"
    shows_contacts = True

    def drag(self, press: Pointer) -> ScanDrag:
        scan = self.scan
        number = scan.chosen_number
        teeth = scan.measures.teeth if scan.measures else ()
        contacts = next((tooth.contacts for tooth in teeth if tooth.number == number), None)
        handle = None if contacts is None else self.handle_at(press, contacts)
        if contacts is None or handle is None or press.alt:
            yield from stroke_from(press, Preview())
            number = number if handle is not None else self.label_at(press.at) or GUM
            scan.choose_number(number)
            if press.alt and number in scan.labelling.teeth:
                return Edit(f"Estimate the contacts of {number}", edits.with_contacts(scan.labelling, number, None))
            return None
        other = contacts[1 - handle]
        point = yield from self.dragged_point(anchor=other)
        if point is None:
            return None
        first, second = (other, point) if handle else (point, other)
        placed = (self.stored_point(first), self.stored_point(second))
        return Edit(f"Move a contact of {number}", edits.with_contacts(scan.labelling, number, placed))
