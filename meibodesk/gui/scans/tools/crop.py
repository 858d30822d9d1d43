"""The tool that crops a scan."""

import numpy as np

from meibodesk.gui.scans.tools.tool import ScanDrag, ScanTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, is_click, stroke_from
from meibodesk.jaws.edits import labels as edits
from meibodesk.jaws.labelling import REMOVED
from meibodesk.workflows.cases.editing import Edit


class CropScan(ScanTool):
    """Labels the vertices inside a loop as removed, or as its opposite those outside it."""

    hint = "Draw round what to remove. The original file is never changed."
    opposite = "Keep what is inside"
    can_reach_through = True

    def drag(self, press: Pointer) -> ScanDrag:
        loop = yield from stroke_from(press, Preview(closed=True))
        if is_click(loop, press):
            return None
        keeps_inside = press.alt
        # What is kept always includes its hidden side.
        inside = self.view.vertices_in(loop, reach_through=self.settings.reach_through or keeps_inside)
        removed = inside
        if keeps_inside and len(inside) > 0:  # a loop round nothing must not remove everything
            removed = np.setdiff1d(np.arange(len(self.scan.labels)), inside, assume_unique=True)
        return Edit("Crop", edits.assign(self.scan.labelling, removed, REMOVED), if_unchanged="Nothing is there.")
