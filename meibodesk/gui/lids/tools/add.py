"""The tool that adds a gland."""

from meibodesk.gui.lids.tools.tool import LidDrag, LidTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, is_click, stroke_from
from meibodesk.layers import Layer
from meibodesk.lids.edits.new_glands import gland_along
from meibodesk.lids.marks import LAYER_COLOURS
from meibodesk.workflows.cases.editing import Edit

NO_ROOM = "There is no room here: it lies outside the eyelid or on a neighbour."


class AddGland(LidTool):
    """Has the click assistant outline the gland under a click, or makes a gland along a stroke."""

    hint = "Click a missed gland to outline it. Or draw along a gland, missed or badly drawn; [ and ] set its width."
    own_layer = Layer.GLANDS
    has_width = True
    uses_assistant = True

    def drag(self, press: Pointer) -> LidDrag:
        style = Preview(width=self.settings.brush.width, colour=LAYER_COLOURS[Layer.GLANDS])
        stroke = yield from stroke_from(press, style)
        if is_click(stroke, press):
            self.assistant.click(press.at)  # it makes the edit itself, as its answer may come later
            return None
        with_gland = gland_along(self.lid.annotation, stroke, self.settings.brush)
        return Edit("Draw a gland", with_gland, if_unchanged=NO_ROOM)
