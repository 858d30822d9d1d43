"""The tool that selects shapes and edits their vertices."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from meibodesk.arrays import Array
from meibodesk.gui.lids.tools.tool import LidDrag, LidTool
from meibodesk.gui.workspaces.tool import Pointer, Preview, stroke_from
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.lids.edits import vertices
from meibodesk.lids.edits.basic import set_outline
from meibodesk.lids.edits.vertices import Vertex
from meibodesk.lids.geometry.raster import Outline, rings
from meibodesk.workflows.cases.editing import Edit

# An edge is grabbed from this share of the pointer's reach, where a vertex is grabbed from all of it.
EDGE_SHARE_OF_REACH = 1 / 2
# A right click deletes a vertex only on its handle. With all the reach, a thin gland would have no room for its menu.
HANDLE_SHARE_OF_REACH = 1 / 3
# A vertex stays put until the pointer has moved by this share of its reach, so that a click changes nothing.
DRAG_THRESHOLD_OF_REACH = 1 / 3


class Select(LidTool):
    """Moves, adds or deletes a vertex of a selected shape. Anywhere else, it selects by a click or a lasso."""

    hint = (
        "Click or lasso to select; Shift adds. Drag a vertex to move it, or an edge to add one. Right-click deletes it."
    )
    cursor = Qt.CursorShape.ArrowCursor
    uses_layer = True
    picks_shapes = True
    shows_handles = True

    def takes_right_button(self, press: Pointer) -> bool:
        selected = self.lid.selected_shapes() if self.lid.desk.person.may_edit else []
        reach = HANDLE_SHARE_OF_REACH * press.reach
        return any(vertices.vertex_near(shape.outline, press.at, reach) for shape in selected)

    def drag(self, press: Pointer) -> LidDrag:
        may_edit_vertices = self.lid.desk.person.may_edit and not press.shift
        editable = self.lid.selected_shapes() if may_edit_vertices else []
        for shape in editable:
            if vertex := vertices.vertex_near(shape.outline, press.at, press.reach):
                if press.alt:
                    return self._edit("Delete a vertex", shape, vertices.delete_vertex(shape.outline, vertex))
                return (yield from self._move_vertex(press, shape, vertex))
        if not press.alt:
            for shape in editable:
                if edge := vertices.edge_near(shape.outline, press.at, EDGE_SHARE_OF_REACH * press.reach):
                    return (yield from self._add_vertex(press, shape, edge))
        return (yield from self._select(press))

    def _select(self, press: Pointer) -> LidDrag:
        """Selects what is clicked or lassoed. With Shift, one shape is toggled and several are added."""
        stroke = yield from stroke_from(press, Preview(closed=True))
        picked = set(self.picked_ids(press, stroke))
        pointing = self.lid.pointing
        if not press.shift:
            pointing.select(picked)
        elif len(picked) == 1:
            pointing.select(pointing.selection ^ picked)
        else:
            pointing.select(pointing.selection | picked)
        return None

    def _move_vertex(self, press: Pointer, shape: Shape, vertex: Vertex) -> LidDrag:
        # The vertex keeps its offset from the pointer, so that it does not jump when it is grabbed.
        offset = rings(shape.outline)[vertex.ring][vertex.place] - press.at

        def outline_for(point: Array) -> Outline:
            return vertices.move_vertex(shape.outline, vertex, point + offset)

        return self._pull("Move a vertex", press, shape, shape.outline, outline_for)

    def _add_vertex(self, press: Pointer, shape: Shape, edge: Vertex) -> LidDrag:
        """Pulls a new vertex out of an edge. A double click adds it without any pulling."""

        def outline_for(point: Array) -> Outline:
            return vertices.insert_vertex(shape.outline, edge, point)

        start = outline_for(press.at) if press.double else shape.outline
        return self._pull("Add a vertex", press, shape, start, outline_for)

    def _pull(
        self, summary: str, press: Pointer, shape: Shape, start: Outline, outline_for: Callable[[Array], Outline]
    ) -> LidDrag:
        """Shows a shape as `outline_for` makes it at each place of the pointer, and keeps the last outline."""
        outline = start
        while pointer := (yield Preview(outline=outline, replaces=shape.id)):
            has_changed = outline is not shape.outline
            if has_changed or pointer.distance_to(press.at) > DRAG_THRESHOLD_OF_REACH * press.reach:
                outline = outline_for(pointer.at)
        return self._edit(summary, shape, outline)

    def _edit(self, summary: str, shape: Shape, outline: Outline) -> Edit[Annotation]:
        return Edit(summary, set_outline(self.lid.annotation, shape.id, outline))
