"""The base class of the tools for lids."""

from meibodesk.arrays import Array
from meibodesk.gui.lids.assistant import AssistantRunner
from meibodesk.gui.lids.open_lid import OpenLid
from meibodesk.gui.workspaces.tool import Drag, Pointer, Tool, is_click
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation
from meibodesk.lids.edits.strokes import lassoed

LidDrag = Drag[Annotation]

# Red, for the preview of a stroke that cuts, erases or deletes.
REMOVAL_COLOUR = "#ff6b6b"


class LidTool(Tool[Annotation]):
    """A tool that works on the open lid, in the picture's pixels. Its flags say what the canvas and the bars show."""

    uses_layer = False  # it works on the chosen layer
    own_layer: Layer | None = None  # the one layer that it works on, whichever is chosen
    uses_assistant = False  # the choice of click assistant is offered, and the assistant is loaded early
    uses_redrawer = False  # the glands' size is offered, and the model is loaded early
    picks_shapes = False  # the shape under the pointer is highlighted
    shows_handles = False  # the vertices of the selected shapes are marked

    def __init__(self, lid: OpenLid, assistant: AssistantRunner) -> None:
        self.lid = lid
        self.settings = lid.settings
        self.assistant = assistant

    @property
    def layer(self) -> Layer | None:
        """The only layer whose shapes the tool touches. None for a tool that touches no single layer."""
        return self.settings.layer if self.uses_layer else self.own_layer

    def takes_right_button(self, press: Pointer) -> bool:
        """Returns whether a press of the right button begins a drag, as one with Alt does. If not, it opens a menu."""
        return False

    def picked_ids(self, press: Pointer, stroke: Array) -> list[str]:
        """Returns the ids of the chosen layer's shapes that are under a click, or inside a lasso."""
        if is_click(stroke, press):
            shape = self.lid.shape_at(press, self.settings.layer)
            return [shape.id] if shape else []
        return [shape.id for shape in lassoed(self.lid.shapes_on_layer(), stroke)]
