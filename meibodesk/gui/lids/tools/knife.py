"""The knife, which splits glands."""

from meibodesk.gui.lids.tools.tool import REMOVAL_COLOUR, LidDrag, LidTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, stroke_from
from meibodesk.layers import Layer
from meibodesk.lids.edits.strokes import knife
from meibodesk.workflows.cases.editing import Edit


class Knife(LidTool):
    """Splits every gland that a stroke crosses."""

    hint = "Draw along the seam between fused glands, or across one. Every gland that the stroke crosses is split."
    own_layer = Layer.GLANDS

    def drag(self, press: Pointer) -> LidDrag:
        stroke = yield from stroke_from(press, Preview(colour=REMOVAL_COLOUR))
        cut = knife(self.lid.annotation, stroke)
        return Edit("Knife", cut, if_unchanged="Nothing was cut. Draw right through the gland.")
