"""What every tool is given, and what it gives back."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from PySide6.QtCore import Qt

from meibodesk.gui.desk import Desk
from meibodesk.lids.annotation import Annotation, Layer, Shape
from meibodesk.lids.raster import Array, Outline
from meibodesk.lids.strokes import Brush
from meibodesk.workflows.editing import CaseEditor


@dataclass(frozen=True)
class Pointer:
    """`at` and `reach`, the distance that counts as near, are in the picture's pixels.

    `alt` is also the right button, or a pen's eraser.
    """

    at: Array
    reach: float
    alt: bool = False
    shift: bool = False
    double: bool = False


@dataclass(frozen=True)
class Draft:
    """What a gesture shows before it is an edit. `width` is in picture pixels; `outline` stands for `replaces`."""

    line: Array | None = None
    width: float = 0
    colour: str = "#ffffff"
    closed: bool = False
    outline: Outline | None = None
    replaces: str | None = None


# A drag is one generator and one undo step. It is sent each move, then None on release; closing it cancels it.
Drag = Generator[Draft | None, Pointer | None, None]


@dataclass
class Bench:
    """The settings that the tools share."""

    desk: Desk
    ask_text: Callable[[str], str | None]
    layer: Layer = Layer.GLANDS
    brush: Brush = field(default_factory=Brush)
    shown: frozenset[Layer] = frozenset(Layer)

    @property
    def annotation(self) -> Annotation:
        return self.desk.annotation

    @property
    def editor(self) -> CaseEditor:
        assert self.desk.editor is not None
        return self.desk.editor

    def selected(self) -> list[Shape]:
        return [shape for layer, shape in self.annotation.find(self.desk.selection) if layer in self.shown]

    def on_layer(self) -> tuple[Shape, ...]:
        return self.annotation.shapes(self.layer) if self.layer in self.shown else ()

    def shape_at(self, pointer: Pointer) -> Shape | None:
        """Large shapes lie under the glands, so they are picked by their edge unless theirs is the layer in hand."""
        point, near = shapely.Point(pointer.at), []
        for layer, shape in self.annotation.every_shape():
            if layer in self.shown:
                solid = layer in (self.layer, Layer.GLANDS)
                distance = (shape.outline if solid else shape.outline.boundary).distance(point)
                if distance <= pointer.reach:
                    near.append((distance, layer is not self.layer, shape.outline.area, shape))
        return min(near, key=lambda found: found[:3])[3] if near else None

    def edit(self, summary: str, annotation: Annotation, otherwise: str = "") -> None:
        """`otherwise` says why nothing happened."""
        if not self.desk.edit(summary, annotation) and otherwise:
            self.desk.told.emit(otherwise)


class Tool:
    hint = ""
    cursor = Qt.CursorShape.CrossCursor
    has_width = False
    uses_layer = False
    picks = False

    def __init__(self, bench: Bench) -> None:
        self.bench = bench

    def drag(self, press: Pointer) -> Drag:
        raise NotImplementedError

    def hover(self, pointer: Pointer) -> Draft | None:
        return None

    def finish(self) -> bool:
        """Ends a gesture of several clicks, and says whether there was one."""
        return False

    def cancel(self) -> bool:
        return False


def stroke_from(press: Pointer, look: Draft) -> Generator[Draft, Pointer | None, Array]:
    points = [press.at]
    while pointer := (yield replace(look, line=np.array(points))):
        if np.hypot(*(pointer.at - points[-1])) > pointer.reach / 4:
            points.append(pointer.at)
    return np.array(points)


def is_click(stroke: Array, press: Pointer) -> bool:
    return bool(np.ptp(stroke, axis=0).max() < press.reach)
