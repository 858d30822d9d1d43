"""The tool that deletes shapes."""

from meibodesk.gui.lids.tools.tool import REMOVAL_COLOUR, LidDrag, LidTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, is_click, stroke_from
from meibodesk.layers import Layer
from meibodesk.lids.edits.basic import delete_shapes
from meibodesk.workflows.cases.editing import Edit

EYELID_IS_CHOSEN = "Nothing was deleted, as the chosen layer is the eyelid. Press 1 to delete glands."


class Delete(LidTool):
    """Deletes the shape under a click, or the shapes inside a lasso."""

    hint = "Click an outline of the chosen layer to delete it, or lasso several."
    uses_layer = True
    picks_shapes = True

    def drag(self, press: Pointer) -> LidDrag:
        stroke = yield from stroke_from(press, Preview(colour=REMOVAL_COLOUR, closed=True))
        is_on_gland = is_click(stroke, press) and self.lid.shape_at(press, Layer.GLANDS)
        if is_on_gland and self.settings.layer is Layer.EYELID:  # all glands lie in it, so this is an easy slip
            return Edit("Delete", self.lid.annotation, if_unchanged=EYELID_IS_CHOSEN)
        remaining = delete_shapes(self.lid.annotation, self.picked_ids(press, stroke))
        nothing_there = f"Nothing was deleted. Only the chosen layer is touched: {self.settings.layer}."
        return Edit("Delete", remaining, if_unchanged=nothing_there)
