"""The tools that give vertices to the chosen tooth."""

import numpy as np

from meibodesk.arrays import Array
from meibodesk.gui.scans.tools.tool import ScanDrag, ScanTool, places_along
from meibodesk.gui.workspaces.tool import Pointer, Preview, stroke_from
from meibodesk.jaws.edits import labels as edits
from meibodesk.jaws.edits.regions import tooth_around, under_brush
from meibodesk.jaws.numbering import GUM
from meibodesk.jaws.views import PALETTE
from meibodesk.workflows.cases.editing import Edit

# The brush dabs the surface at steps of this share of its radius, so that the dabs overlap into a line.
DAB_SPACING_OF_RADIUS = 0.7


class PaintTooth(ScanTool):
    """Paints the chosen number along the surface, showing the colour as it goes."""

    hint = "Paints the chosen tooth along the surface. Shift-click picks up a tooth's number."
    opposite = "Paint gum"
    has_width = True

    def drag(self, press: Pointer) -> ScanDrag:
        picked_number = self.label_at(press.at) if press.shift else None
        if picked_number is not None:
            self.scan.choose_number(picked_number)
            return None

        number = GUM if press.alt else self.scan.chosen_number
        radius_mm = self.settings.brush_width_mm / 2
        dabs: dict[int, Array] = {}  # the vertices under the brush, by the vertex at its centre
        last_place = press.at
        pointer: Pointer | None = press
        while pointer:
            spacing_px = DAB_SPACING_OF_RADIUS * radius_mm * self.view.camera.zoom
            for centre in self.vertices_at(places_along(np.stack([last_place, pointer.at]), spacing_px)):
                if centre not in dabs:
                    dabs[centre] = under_brush(self.shown.scan, centre, radius_mm)
                    self.view.dab(dabs[centre], PALETTE[number])
            last_place = pointer.at
            pointer = yield Preview()

        if not dabs:
            return None
        dabbed_vertices = np.concatenate(list(dabs.values()))
        painted = np.unique(dabbed_vertices)
        return Edit("Brush", edits.assign(self.scan.labelling, painted, number))


class LassoTooth(ScanTool):
    """Gives the chosen number to the vertices inside a loop."""

    hint = "Draw round a region to give it to the chosen tooth."
    opposite = "Give to the gum"
    can_reach_through = True

    def drag(self, press: Pointer) -> ScanDrag:
        loop = yield from stroke_from(press, Preview(closed=True))
        vertices = self.view.vertices_in(loop, self.settings.reach_through)
        number = GUM if press.alt else self.scan.chosen_number
        return Edit("Lasso", edits.assign(self.scan.labelling, vertices, number), if_unchanged="Nothing changed.")


class GrowTooth(ScanTool):
    """Gives the chosen number to the surface round a click, as far as the crease where the tooth ends."""

    hint = "Choose a number in the chart, then click the middle of the tooth: it grows to its crease."

    def drag(self, press: Pointer) -> ScanDrag:
        yield from stroke_from(press, Preview())  # waits for the release
        number = self.scan.chosen_number
        if number == GUM:
            self.scan.tell("First choose the tooth's number in the chart.")
            return None
        seed = self.view.vertex_at(press.at)
        if seed is None:
            return None
        # The tooth may spread over gum, over itself and over the tooth that was clicked, but over no other.
        labels = self.scan.labels
        barred = ~np.isin(labels, [GUM, number, labels[seed]])
        grown = edits.assign(self.scan.labelling, tooth_around(self.shown.scan, seed, barred), number)
        return Edit("Grow a tooth", grown, if_unchanged="That tooth reaches its crease already.")
