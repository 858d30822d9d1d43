"""The tool that joins the pieces of a gland."""

from meibodesk.gui.lids.tools.tool import LidDrag, LidTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, stroke_from
from meibodesk.layers import Layer
from meibodesk.lids.edits.strokes import glands_crossed, join
from meibodesk.workflows.cases.editing import Edit


class Join(LidTool):
    """Makes one gland of those that a stroke touches."""

    hint = "Draw from one piece to the other. The pieces that the stroke touches become one gland."
    own_layer = Layer.GLANDS

    def drag(self, press: Pointer) -> LidDrag:
        stroke = yield from stroke_from(press, Preview())
        piece_ids = [gland.id for gland in glands_crossed(self.lid.annotation, stroke)]
        joined = join(self.lid.annotation, piece_ids)
        return Edit("Join", joined, if_unchanged="Nothing was joined. Touch two pieces or more.")
