"""The tool that redraws a stretch of an outline."""

from meibodesk.gui.lids.tools.tool import LidDrag, LidTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, stroke_from
from meibodesk.lids.edits.strokes import reshape
from meibodesk.workflows.cases.editing import Edit


class Reshape(LidTool):
    """Replaces the stretch of an outline between two crossings of a stroke. Selected shapes are tried first."""

    hint = "Cross an outline, draw where it should run, and cross it again. That stretch is replaced."
    uses_layer = True

    def drag(self, press: Pointer) -> LidDrag:
        stroke = yield from stroke_from(press, Preview())
        before = self.lid.annotation
        reshaped = reshape(before, stroke, self.lid.selected_shapes())
        if reshaped is before:
            reshaped = reshape(before, stroke, self.lid.shapes_on_layer())
        advice = f"Nothing changed. Cross one outline twice, on the chosen layer: {self.settings.layer}."
        return Edit("Reshape", reshaped, if_unchanged=advice)
