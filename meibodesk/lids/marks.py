"""What is drawn over a lid, on screen and on paper, in colours that colour-blind readers can tell apart."""

from dataclasses import dataclass

from shapely import LineString

from meibodesk.layers import Layer, Source
from meibodesk.lids.annotation import Annotation, Shape
from meibodesk.lids.geometry.raster import Outline

LAYER_COLOURS = {
    Layer.EYELID: "#9fdcff",
    Layer.ATROPHY: "#d55e00",
    Layer.GLANDS: "#ffd400",
    Layer.UNREADABLE: "#bbbbbb",
}
GHOST_COLOUR = "#e377c2"
# Glands take the first three in turn, so that a fused or a broken gland shows at a glance. A gland that touches one of
# its colour takes the next that is free.
GLAND_COLOURS = ("#ffd400", "#00b37e", "#2f8cff", "#00e5e5", "#9acd32", "#c8a165")
GLAND_COLOURS_IN_TURN = 3
GHOST_COLOURS = (GHOST_COLOUR, "#a970ff", "#ffd1ef", "#c2187a", "#d9c2ff", "#ff9e9e")
FILL_OPACITIES = {Layer.EYELID: 0, Layer.ATROPHY: 0.22, Layer.GLANDS: 0.19, Layer.UNREADABLE: 0.43}


@dataclass(frozen=True)
class Mark:
    """An area or a line to draw over a picture, in the picture's pixels.

    `colour` is "#rrggbb", and `fill` is the opacity of an area's inside, from 0 to 1. `edged` says whether its border
    is drawn, and `dashed` and `bold` say how.
    """

    geometry: Outline | LineString
    colour: str
    fill: float = 0
    dashed: bool = False
    bold: bool = False
    edged: bool = True


def marks_of(annotation: Annotation) -> dict[str, Mark]:
    """Returns how each shape is shown, by its id and from the bottom layer up. Glands that touch differ in colour."""
    colours = _gland_colours(annotation)
    return {shape.id: mark_of(layer, shape, colours.get(shape.id)) for layer, shape in annotation.every_shape()}


def mark_of(layer: Layer, shape: Shape, colour: str | None = None) -> Mark:
    """Returns how a shape is shown, by default in its layer's colour. Ghosts and a rule's estimates are dashed."""
    return Mark(
        shape.outline,
        colour=colour or LAYER_COLOURS[layer],
        fill=FILL_OPACITIES[layer],
        dashed=bool(shape.ghost) or shape.origin.source is Source.RULE,
        bold=layer is not Layer.GLANDS,
    )


def _gland_colours(annotation: Annotation) -> dict[str, str]:
    """Returns each gland's colour by its id. The older gland of two keeps its own, so that a cut recolours little."""
    colours: dict[str, str] = {}
    for gland in sorted(annotation.glands, key=lambda gland: gland.number):
        if gland.ghost:
            choices = list(GHOST_COLOURS)
        else:
            choices = [GLAND_COLOURS[gland.number % GLAND_COLOURS_IN_TURN], *GLAND_COLOURS]
        neighbour_ids = annotation.layers[Layer.GLANDS].touching[gland.id]
        taken = {colours.get(neighbour_id) for neighbour_id in neighbour_ids}
        colours[gland.id] = next((colour for colour in choices if colour not in taken), choices[0])
    return colours
