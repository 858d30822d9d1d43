"""The tool that deletes shapes."""

from meibodesk.gui.lids.tools.tool import REMOVAL_COLOUR, LidDrag, LidTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, stroke_from
from meibodesk.lids.edits.basic import delete_shapes
from meibodesk.workflows.cases.editing import Edit


class Delete(LidTool):
    """Deletes the shape under a click, or the shapes inside a lasso."""

    hint = "Click an outline of the chosen layer to delete it, or lasso several."
    uses_layer = True
    picks_shapes = True

    def drag(self, press: Pointer) -> LidDrag:
        stroke = yield from stroke_from(press, Preview(colour=REMOVAL_COLOUR, closed=True))
        remaining = delete_shapes(self.lid.annotation, self.picked_ids(press, stroke))
        nothing_there = f"Nothing was deleted. Only the chosen layer is touched: {self.settings.layer}."
        return Edit("Delete", remaining, if_unchanged=nothing_there)
