"""The part of the tracing guide that every lab has.

Its pictures are of a generated lid, whose faults are made with the editor's own operations.

Lengths here are in pixels of that lid's picture.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLayout

from meibodesk.arrays import Array
from meibodesk.gui.core.actions import Actions
from meibodesk.gui.widgets.builders import STRETCH, column, grid, label
from meibodesk.gui.widgets.display import Display
from meibodesk.gui.widgets.painting import paint_annotation, pen, polygon_of
from meibodesk.gui.widgets.picture_view import PictureView
from meibodesk.gui.widgets.scrolling import scrolling
from meibodesk.layers import Layer
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.lids.edits import basic as edits
from meibodesk.lids.edits import strokes
from meibodesk.lids.geometry.centreline import centreline
from meibodesk.lids.geometry.raster import largest_polygon
from meibodesk.lids.synthetic.generated import generate_lid
from meibodesk.lids.terms import Lid

LID_SEED = 9101
TOPICS_PER_ROW = 3
STROKE_COLOUR = "#ff4040"
# A close-up shows this much on each side of the stroke's middle.
CLOSE_UP_HALF_WIDTH = 150
CLOSE_UP_HALF_HEIGHT = 110

# Growing two neighbours by this much, and shrinking them again, fills the gap between them.
FUSING_DISTANCE = 14
BREAK_BRUSH = strokes.Brush(34)
JOIN_STROKE_HALF_LENGTH = 28
CLICK_RING_RADIUS = 5


@dataclass(frozen=True)
class _Topic:
    """One picture of the guide, with its text. In `text`, an action's name in braces stands for that action's keys.

    A topic with a `stroke`, which holds the points that the user would draw, is shown as a close-up around it.
    """

    title: str
    text: str
    annotation: Annotation
    layers: Sequence[Layer] = (Layer.GLANDS,)
    stroke: Array | None = None

    def paint(self, painter: QPainter) -> None:
        paint_annotation(painter, self.annotation, self.layers)
        if self.stroke is not None:
            painter.setPen(pen(STROKE_COLOUR, 3))
            painter.drawPolyline(polygon_of(self.stroke))

    @property
    def bounds(self) -> Sequence[float]:
        """The region to show, as left, top, right and bottom."""
        if self.stroke is None:
            return self.annotation.eyelid.bounds
        x, y = self.stroke.mean(axis=0).tolist()
        return x - CLOSE_UP_HALF_WIDTH, y - CLOSE_UP_HALF_HEIGHT, x + CLOSE_UP_HALF_WIDTH, y + CLOSE_UP_HALF_HEIGHT


def basic_guide(actions: Actions) -> QLayout:
    """Returns the guide's pictures and texts, with the keys that the user has set."""
    lid = generate_lid(LID_SEED, Lid.UPPER, loss=0.35)
    image = Display().image(lid.pixels)
    cells = grid(14, 14)
    for index, topic in enumerate(_topics(lid.annotation)):
        view = PictureView(topic.paint)
        view.setFixedSize(330, 140)
        view.set_image(image)
        view.fit(topic.bounds)
        title = label(topic.title, look="heading")
        text = label(_with_keys(topic.text, actions), look="faint", wrap=True)
        grid_row, grid_column = divmod(index, TOPICS_PER_ROW)
        cells.addLayout(column(view, title, text, STRETCH, spacing=3), grid_row, grid_column)
    return scrolling(column(cells, label("These pictures are generated.", look="faint"), STRETCH, margin=8))


def _with_keys(text: str, actions: Actions) -> str:
    """Replaces each action's name in braces with the keys that the action has."""
    return re.sub(r"\{(.+?)\}", lambda match: actions.shortcut_text(match[1]), text)


def _topics(correct: Annotation) -> list[_Topic]:
    """Returns the guide's topics. The faults are made in the middle gland of a correctly drawn lid."""
    normal_glands = [gland for gland in correct.glands if not gland.ghost]
    normal_glands.sort(key=lambda gland: gland.outline.centroid.x)
    gland = normal_glands[len(normal_glands) // 2]
    neighbour = normal_glands[len(normal_glands) // 2 + 1]
    line = centreline(largest_polygon(gland.outline))
    middle = line[len(line) // 2]
    along_gland = np.array([0, JOIN_STROKE_HALF_LENGTH])

    return [
        _Topic(
            "Eyelid",
            "From the gland openings at the margin to the far edge of the tarsal plate. "
            "Keep to one convention in a study.",
            correct,
            layers=[Layer.EYELID],
        ),
        _Topic(
            "Atrophy",
            "From where the normal glands end to the far edge. Gaps between neighbours are not atrophy. "
            "Pull its line with {tool.atrophy}.",
            correct,
            layers=[Layer.EYELID, Layer.ATROPHY],
        ),
        _Topic(
            "Glands and ghosts",
            "One outline for each gland. A ghost is faint but still visible: "
            "outline it, mark it with {ghost}, and keep it out of atrophy.",
            _with_a_ghost(correct, candidate=normal_glands[3]),
        ),
        _Topic(
            "Fused",
            "Two glands in one outline. With the knife ({tool.knife}), draw along the seam.",
            _fused(correct, gland, neighbour),
            stroke=(_top_middle_and_bottom(gland) + _top_middle_and_bottom(neighbour)) / 2,
        ),
        _Topic(
            "Broken",
            "One gland in two pieces. With Join ({tool.join}), draw from one to the other.",
            strokes.erase(correct, np.array([middle]), BREAK_BRUSH, [gland.id]),
            stroke=np.stack([middle - along_gland, middle + along_gland]),
        ),
        _Topic(
            "Missed or false",
            "Click a missed gland with Add ({tool.add}), or a false one with Delete ({tool.delete}). "
            "Hold {hide_overlays} to see the bare picture.",
            edits.delete_shapes(correct, [gland.id]),
            stroke=_ring_around(middle),
        ),
    ]


def _with_a_ghost(annotation: Annotation, candidate: Shape) -> Annotation:
    """Returns the annotation, with `candidate` marked as a ghost if it has no ghost already."""
    if any(gland.ghost for gland in annotation.glands):
        return annotation
    return edits.change_shapes(annotation, [candidate.id], lambda gland: replace(gland, ghost=True))


def _fused(annotation: Annotation, gland: Shape, neighbour: Shape) -> Annotation:
    """Returns the annotation with two neighbouring glands in one outline."""
    both = gland.outline.union(neighbour.outline).buffer(FUSING_DISTANCE).buffer(-FUSING_DISTANCE)
    return edits.delete_shapes(edits.set_outline(annotation, gland.id, both), [neighbour.id])


def _top_middle_and_bottom(gland: Shape) -> Array:
    """Returns the two ends and the middle of a gland's centreline, from the top of the picture down."""
    line = centreline(largest_polygon(gland.outline))
    points = line[[0, len(line) // 2, -1]]
    return np.asarray(points[np.argsort(points[:, 1], kind="stable")])


def _ring_around(point: Array) -> Array:
    """Returns the points of a small closed ring, which stands for a click."""
    angles = np.linspace(0, 6.3, 13)  # Twelve steps make just over a full turn.
    return np.asarray(point + CLICK_RING_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)]))
