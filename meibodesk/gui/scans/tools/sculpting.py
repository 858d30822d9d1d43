"""The tools that reshape the surface of a reconstruction."""

from abc import abstractmethod

import numpy as np

from meibodesk.arrays import Array
from meibodesk.gui.scans.rendering.shown_scan import ShownScan
from meibodesk.gui.scans.tools.tool import ScanDrag, ScanTool, places_along
from meibodesk.gui.workspaces.tool import Pointer, Preview
from meibodesk.jaws.edits import sculpting
from meibodesk.jaws.edits.labels import assign
from meibodesk.jaws.labelling import Labelling
from meibodesk.jaws.numbering import GUM
from meibodesk.jaws.scan import Scan
from meibodesk.workflows.cases.editing import Edit

# The brush acts again once the pointer has moved by this share of its width.
MIN_MOVE_OF_WIDTH = 0.2
# A longer move is filled with dabs, which are at most this many such moves apart.
DAB_SPACING_IN_MOVES = 1.5

ONLY_RECONSTRUCTIONS = "Only a reconstruction can be reshaped. A scan is a measurement, and stays as it is."


class SculptingTool(ScanTool):
    """A brush that moves vertices, showing the new shape as it goes. A subclass says what one dab does."""

    has_width = True
    summary: str  # the name of its edit in the history

    @abstractmethod
    def dab(self, mesh: Scan, centre: int, press: Pointer) -> Scan:
        """Returns the mesh after one touch of the brush on a vertex."""

    def drag(self, press: Pointer) -> ScanDrag:
        editor = self.scan.editor
        if editor is None or editor.source is None:
            self.scan.tell(ONLY_RECONSTRUCTIONS)
            return None

        before = self.shown
        min_move_px = MIN_MOVE_OF_WIDTH * self.settings.brush_width_mm * self.view.camera.zoom
        mesh = self._dab_at(before.scan, [press.at], press)
        last_place = press.at
        while pointer := (yield Preview()):
            if pointer.distance_to(last_place) >= min_move_px:
                places = places_along(np.stack([last_place, pointer.at]), DAB_SPACING_IN_MOVES * min_move_px)
                mesh = self._dab_at(mesh, places[1:], press)  # the first place has had its dab
                last_place = pointer.at

        return Edit(self.summary, _with_shape(self.scan.labelling, before, mesh))

    def _dab_at(self, mesh: Scan, places: list[Array], press: Pointer) -> Scan:
        """Dabs the mesh under each of these places on the screen, and shows and returns the result."""
        for centre in self.vertices_at(places):
            mesh = self.dab(mesh, centre, press)
        self.view.preview_shape(mesh)
        return mesh


class PushOrPull(SculptingTool):
    """Pulls the surface outward, or as its opposite pushes it in."""

    hint = "Rub the surface to pull it out."
    opposite = "Push in"
    summary = "Push or pull"

    def dab(self, mesh: Scan, centre: int, press: Pointer) -> Scan:
        return sculpting.pulled(mesh, centre, self.settings.brush_width_mm / 2, outward=not press.alt)


class SmoothSurface(SculptingTool):
    """Evens out the surface under the brush."""

    hint = "Rub the surface to smooth it."
    summary = "Smooth"

    def dab(self, mesh: Scan, centre: int, press: Pointer) -> Scan:
        return sculpting.smoothed(mesh, centre, self.settings.brush_width_mm / 2)


class RemoveTooth(ScanTool):
    """Takes a tooth off a reconstruction, and leaves gum in its place."""

    hint = "Click a tooth that the patient does not have."

    def drag(self, press: Pointer) -> ScanDrag:
        editor = self.scan.editor
        if editor is None or editor.source is None:
            self.scan.tell(ONLY_RECONSTRUCTIONS)
            return None
        number = self.label_at(press.at)
        while (yield Preview()):
            pass
        if not number:
            self.scan.tell("There is no tooth there.")
            return None
        on_tooth = self.scan.labels == number
        healed = _with_shape(self.scan.labelling, self.shown, sculpting.smoothed_away(self.shown.scan, on_tooth))
        return Edit(f"Remove tooth {number}", assign(healed, np.flatnonzero(on_tooth), GUM))


def _with_shape(labelling: Labelling, before: ShownScan, mesh: Scan) -> Labelling:
    """Returns the labelling sculpted so that the scan that is shown becomes the `mesh`."""
    # The shifts are stored along the scan's own axes, so the pose's rotation is undone.
    return labelling.sculpted((mesh.vertices - before.scan.vertices) @ before.pose[:3, :3])
